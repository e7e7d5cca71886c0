#include "analysis/phenotype/cohort.h"

#include "analysis/report/figure.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* One person's kept rows, in order of day. There is at least one. */
struct run {
    const struct extract *extract;
    const struct rule *rule;
    struct coded_row *rows;
    size_t count;
};

static bool on_visit(const struct run *run, const struct coded_row *row)
{
    return row->visit != NOT_FOUND &&
           run->extract->visit_kinds[row->visit] & run->rule->visit_kinds;
}

static bool is_primary(const struct run *run UNUSED, const struct coded_row *row)
{
    return row->primary;
}

static bool in_period(const struct run *run, const struct coded_row *row)
{
    return row->day * DAY >= run->rule->from && row->day * DAY <= run->rule->until;
}

static bool old_enough(const struct run *run, const struct coded_row *row)
{
    int born = run->extract->people.items[row->person].birth_year;

    return born && calendar_split(row->day * DAY).year - born >= run->rule->min_age;
}

/* The start of the person's last observation period to begin by that day, or NO_DAY if all begin
 * later. For someone with no period, the first visit. */
static int32_t observed_from(const struct extract *extract, uint32_t person, int32_t day)
{
    const struct coded_row *periods = extract->periods.items;
    size_t low = 0, high = extract->periods.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (periods[middle].person < person ||
            (periods[middle].person == person && periods[middle].day <= day))
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 0 && periods[low - 1].person == person)
        return periods[low - 1].day;
    if (low < extract->periods.count && periods[low].person == person)
        return NO_DAY;
    return extract->first_visits ? extract->first_visits[person] : NO_DAY;
}

static bool after_washout(const struct run *run)
{
    int64_t start = observed_from(run->extract, run->rows->person, run->rows->day);

    return run->rows->day - start >= run->rule->washout_days;
}

static bool on_enough_dates(const struct run *run)
{
    return run->count >= (size_t)run->rule->min_count;
}

static bool close_together(const struct run *run)
{
    size_t span = (size_t)run->rule->min_count - 1;

    for (size_t i = span; i < run->count; i++) {
        if (run->rows[i].day - run->rows[i - span].day <= run->rule->within_days)
            return true;
    }
    return false;
}

/* The last three ask about a person's rows together, once those of one date are one. */
enum criterion { HAS_CODE, VISIT, PRIMARY, PERIOD, AGE, WASHOUT, COUNT, WINDOW, CRITERION_COUNT };

static const struct {
    bool (*keeps_row)(const struct run *run, const struct coded_row *row);
    bool (*keeps_person)(const struct run *run);
} criteria[CRITERION_COUNT] = {
    [VISIT] = {on_visit},
    [PRIMARY] = {is_primary},
    [PERIOD] = {in_period},
    [AGE] = {old_enough},
    [WASHOUT] = {.keeps_person = after_washout},
    [COUNT] = {.keeps_person = on_enough_dates},
    [WINDOW] = {.keeps_person = close_together},
};

static bool rule_uses(const struct rule *rule, enum criterion criterion)
{
    const bool used[CRITERION_COUNT] = {
        [HAS_CODE] = true,
        [VISIT] = rule->visit_kinds != 0,
        [PRIMARY] = rule->primary,
        [PERIOD] = rule->from != NO_TIME || rule->until != END_OF_TIME,
        [AGE] = rule->min_age > 0,
        [WASHOUT] = rule->washout_days > 0,
        [COUNT] = rule->min_count > 1,
        [WINDOW] = rule->min_count > 1 && rule->within_days != NO_LIMIT,
    };

    return rule->codes && used[criterion];
}

static void describe_date(struct buffer *out, const char *lead, int64_t time)
{
    if (time != NO_TIME && time != END_OF_TIME)
        buffer_printf(out, " %s %s", lead, figure_date(time).text);
}

static void describe_criterion(const struct rule *rule, enum criterion criterion,
                               struct buffer *out)
{
    switch (criterion) {
    case HAS_CODE:
        buffer_printf(out, "has %s", rule->codes->name);
        break;
    case VISIT:
        buffer_add_string(out, "on an ");
        omop_add_visit_kinds(out, rule->visit_kinds, " or ");
        buffer_add_string(out, " visit");
        break;
    case PRIMARY:
        buffer_add_string(out, "as the primary diagnosis");
        break;
    case PERIOD:
        buffer_add_string(out, "dated");
        describe_date(out, "from", rule->from);
        describe_date(out, "until", rule->until);
        break;
    case AGE:
        buffer_printf(out, "at age %" PRId64 " or over", rule->min_age);
        break;
    case WASHOUT:
        buffer_printf(out, "first after %" PRId64 " days of observation", rule->washout_days);
        break;
    case COUNT:
        buffer_printf(out, "on at least %" PRId64 " dates", rule->min_count);
        break;
    default:
        buffer_printf(out, "within %" PRId64 " days", rule->within_days);
    }
}

/* Moves the rows that stay to the start of the run, and shortens it. */
static void apply_to_run(struct run *run, enum criterion criterion)
{
    size_t kept = 0;

    for (size_t i = 0; i < run->count; i++) {
        bool keep = criteria[criterion].keeps_row
                        ? criteria[criterion].keeps_row(run, &run->rows[i])
                        : !kept || run->rows[i].day != run->rows[kept - 1].day;

        if (keep)
            run->rows[kept++] = run->rows[i];
    }
    run->count = kept;
    if (criteria[criterion].keeps_person && !criteria[criterion].keeps_person(run))
        run->count = 0;
}

/* Counts, for each criterion, the people who get past it. */
static void apply_criteria(const struct extract *extract, const struct rule *rule, bool *has,
                           size_t passed[CRITERION_COUNT])
{
    const struct coded_rows *rows = &extract->rows[rule->codes - extract->study->sets];
    struct coded_rows own = {0};
    size_t next = 0;

    for (uint32_t person = 0; person < extract->people.count; person++) {
        for (own.count = 0; next < rows->count && rows->items[next].person == person; next++)
            LIST_APPEND(&own, rows->items[next]);

        struct run run = {extract, rule, own.items, has[person] ? own.count : 0};

        for (enum criterion criterion = 0; run.count && criterion < CRITERION_COUNT; criterion++) {
            if (criterion != HAS_CODE && rule_uses(rule, criterion))
                apply_to_run(&run, criterion);
            passed[criterion] += run.count > 0;
        }
        has[person] = run.count > 0;
    }
    free(own.items);
}

static void add_step(struct cohort *cohort, struct buffer *criterion, size_t people)
{
    struct attrition_step step = {xstrdup(buffer_string(criterion)), people};

    LIST_APPEND(&cohort->attrition, step);
    cohort->size = people;
    buffer_free(criterion);
}

static struct cohort cohort_of_everyone(const struct extract *extract, const char *name)
{
    struct cohort cohort = {name, xmalloc(extract->people.count)};
    struct buffer criterion = {0};

    memset(cohort.has, true, extract->people.count);
    buffer_add_string(&criterion, "everyone");
    add_step(&cohort, &criterion, extract->people.count);
    return cohort;
}

static void cohort_free(struct cohort *cohort)
{
    for (size_t i = 0; i < cohort->attrition.count; i++)
        free(cohort->attrition.items[i].criterion);
    free(cohort->attrition.items);
    free(cohort->has);
}

static struct cohort cohort_build(const struct extract *extract, const struct rule *rule);

/* NOLINTBEGIN(misc-no-recursion): rules nest, no deeper than YAML_MOST_DEPTH. */

/* Keeps those who meet any of the rules, or else those who meet none. It is one step. */
static void narrow_by_any(struct cohort *cohort, const struct extract *extract,
                          const struct rule_list *rules, bool wanted)
{
    bool *meets = xcalloc(extract->people.count, sizeof *meets);
    struct buffer criterion = {0};
    size_t people = 0;

    buffer_add_string(&criterion, wanted ? "any of:" : "none of:");
    for (size_t i = 0; i < rules->count; i++) {
        struct cohort part = cohort_build(extract, &rules->items[i]);

        for (size_t person = 0; person < extract->people.count; person++)
            meets[person] |= part.has[person];
        for (size_t k = 1; k < part.attrition.count; k++)
            buffer_printf(&criterion, "%s%s", k == 1 ? " (" : ", ",
                          part.attrition.items[k].criterion);
        buffer_add_char(&criterion, ')');
        cohort_free(&part);
    }
    for (size_t person = 0; person < extract->people.count; person++) {
        cohort->has[person] &= meets[person] == wanted;
        people += cohort->has[person];
    }
    add_step(cohort, &criterion, people);
    free(meets);
}

static void narrow(struct cohort *cohort, const struct extract *extract, const struct rule *rule)
{
    size_t passed[CRITERION_COUNT] = {0};

    if (rule->codes)
        apply_criteria(extract, rule, cohort->has, passed);
    for (enum criterion criterion = 0; criterion < CRITERION_COUNT; criterion++) {
        struct buffer words = {0};

        if (rule_uses(rule, criterion)) {
            describe_criterion(rule, criterion, &words);
            add_step(cohort, &words, passed[criterion]);
        }
    }
    for (size_t i = 0; i < rule->all_of.count; i++)
        narrow(cohort, extract, &rule->all_of.items[i]);
    if (rule->any_of.count)
        narrow_by_any(cohort, extract, &rule->any_of, true);
    if (rule->none_of.count)
        narrow_by_any(cohort, extract, &rule->none_of, false);
}

static struct cohort cohort_build(const struct extract *extract, const struct rule *rule)
{
    struct cohort cohort = cohort_of_everyone(extract, rule->name);

    narrow(&cohort, extract, rule);
    return cohort;
}
/* NOLINTEND(misc-no-recursion) */

static struct cohort build_if_defined(const struct extract *extract, const struct rule *rule)
{
    return rule ? cohort_build(extract, rule) : (struct cohort){0};
}

struct cohorts cohorts_build(const struct extract *extract)
{
    const struct study *study = extract->study;
    struct cohorts cohorts = {
        .algorithms = xcalloc(study->algorithms.count, sizeof *cohorts.algorithms),
        .algorithm_count = study->algorithms.count,
        .xspec = build_if_defined(extract, study->xspec),
        .xsens = build_if_defined(extract, study->xsens),
        .prevalence = build_if_defined(extract, study->prevalence),
        .evaluation = study->evaluation ? cohort_build(extract, study->evaluation)
                                        : cohort_of_everyone(extract, "evaluation"),
    };

    for (size_t i = 0; i < cohorts.algorithm_count; i++)
        cohorts.algorithms[i] = cohort_build(extract, &study->algorithms.items[i]);
    return cohorts;
}

void cohorts_free(struct cohorts *cohorts)
{
    for (size_t i = 0; i < cohorts->algorithm_count; i++)
        cohort_free(&cohorts->algorithms[i]);
    free(cohorts->algorithms);
    cohort_free(&cohorts->xspec);
    cohort_free(&cohorts->xsens);
    cohort_free(&cohorts->prevalence);
    cohort_free(&cohorts->evaluation);
}
