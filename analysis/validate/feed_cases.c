#include "analysis/validate/feed_cases.h"

#include "base/memory.h"
#include "scoring/models/models.h"
#include "scoring/registry.h"
#include "scoring/scores/score.h"

#include <stdio.h>
#include <stdlib.h>

struct target target_of(int index)
{
    static const follower followers[] = {
        [OUTCOME_ADMISSION] = follow_admission,
        [OUTCOME_DETERIORATION] = follow_deterioration,
        [OUTCOME_READMISSION] = follow_readmission,
    };

    if (index == TARGET_GAPS_RETURN)
        return (struct target){"gaps_return", "GAPS after discharge", SCORE_GAPS, follow_return,
                               28 * DAY};
    const struct score *score = built_in_score((enum score_id)index);

    return (struct target){score->name, score->title, (enum score_id)index,
                           followers[score->outcome], score->horizon};
}

/* In the order shown. */
static const char *const sex_labels[] = {"female", "male", "other or unknown"};
static const struct {
    int below;
    const char *label;
} age_bands[] = {
    {45, "under 45"}, {65, "45-64"}, {80, "65-79"}, {INT32_MAX, "80 and over"}, {0, "unknown"}};

struct collector {
    struct feed_cases *cases;
    const struct feed_scope *scope;
    struct course course;
    int64_t patient_key;
    uint32_t patient; /* the file's patients come first, then the feed's */
    uint8_t *matches; /* how many stays with a result have each row's visit number, up to 2 */
};

static uint32_t age_group(const struct stay *stay, int64_t time)
{
    uint32_t band = 0;
    int years;

    if (!stay_age(stay, time, &years))
        return COUNT_OF(age_bands) - 1;
    while (years >= age_bands[band].below)
        band++;
    return band;
}

/* The facility is named only if there are several. */
static struct text unit_label(const struct collector *collector, const struct stay *stay,
                              int64_t time)
{
    const struct feed_log *log = collector->course.log;
    uint32_t unit = course_unit(&collector->course, stay, time);

    if (unit == NOT_FOUND)
        return TEXT("unknown");
    struct text label = log->units.items[unit];
    size_t suffix = log->facilities.count == 1 ? log->facilities.items[0].length + 3 : 0;

    if (suffix && label.length > suffix && label.at[label.length - 1] == ')')
        label.length -= suffix;
    return label;
}

static void place_in_groups(const struct collector *collector, const struct stay *stay,
                            int64_t time, struct feed_case *item)
{
    struct text_lookup *labels = collector->cases->labels;
    struct civil_time local = calendar_split(time + timezone_offset(stay->config->zone, time));
    char month[32];

    snprintf(month, sizeof month, "%04d-%02d", local.year, local.month);
    item->groups[BY_SEX] = stay->patient->sex == 'F' ? 0 : stay->patient->sex == 'M' ? 1 : 2;
    item->groups[BY_AGE] = age_group(stay, time);
    item->groups[BY_UNIT] = text_lookup_add(&labels[BY_UNIT], unit_label(collector, stay, time));
    item->groups[BY_MONTH] = text_lookup_add(&labels[BY_MONTH], text_of(month));
}

static uint32_t outcome_row(const struct collector *collector, const struct stay *stay)
{
    const struct outcome_file *file = collector->scope->outcomes;
    uint32_t row = outcome_file_find(file, stay->visit->number);

    return row == NOT_FOUND && stay->partner ? outcome_file_find(file, stay->partner->number) : row;
}

/* The file gives the outcome; the feed still shows when it was known. */
static void take_from_file(const struct collector *collector, const struct stay *stay,
                           struct follow_up *follow_up, uint32_t *patient)
{
    uint32_t row = outcome_row(collector, stay);

    if (follow_up->omission == OMIT_OTHER_COHORT || follow_up->omission == OMIT_IN_INTENSIVE_CARE)
        return;
    if (row == NOT_FOUND || collector->matches[row] > 1) {
        follow_up->omission = row == NOT_FOUND ? OMIT_NOT_IN_FILE : OMIT_AMBIGUOUS;
        return;
    }
    const struct known_outcome *known = &collector->scope->outcomes->items[row];

    follow_up->omission = OMIT_NONE;
    follow_up->happened = known->happened;
    if (known->patient != NOT_FOUND)
        *patient = known->patient;
}

static bool is_in_time(const struct result_version *version, const struct follow_up *follow_up)
{
    return version->arrival < follow_up->known && version->issued <= follow_up->closed &&
           version->latest_input <= follow_up->occurred && version->time <= follow_up->occurred;
}

/* An incomplete result counts by its least value. NAN if it has none. */
static double value_of(const struct result_version *version, int target,
                       const struct models *models)
{
    if (version->score != SCORE_NEWS2 && version->score != SCORE_GAPS)
        return version->probability;
    if (version->points == NO_POINTS)
        return NAN;
    if (target == SCORE_NEWS2)
        return version->points;
    return (target == SCORE_GAPS ? gaps_admission_probability
                                 : gaps_return_probability)(models, version->points);
}

static enum omit_reason judge(const struct result_version *version,
                              const struct follow_up *follow_up)
{
    if (version->status == STATUS_WITHDRAWN)
        return OMIT_WITHDRAWN;
    if (follow_up->omission == OMIT_OTHER_COHORT)
        return OMIT_OTHER_COHORT;
    if (version->status == STATUS_NOT_SCORED)
        return OMIT_NOT_SCORED;
    if (follow_up->omission)
        return follow_up->omission;
    return is_in_time(version, follow_up) ? OMIT_NONE : OMIT_LATE;
}

static void count_omission(const struct collector *collector, struct tally *tally)
{
    tally->patients += !tally->results || tally->last_patient != collector->patient;
    tally->last_patient = collector->patient;
    tally->results++;
}

/* Of one result's versions, takes the last that came in time; failing that, judges the first. */
static void add_result(const struct collector *collector, const struct stay *stay, int index,
                       const struct result_version *versions, size_t count)
{
    const struct feed_scope *scope = collector->scope;
    struct target_cases *cases = &collector->cases->targets[index];
    struct target target = target_of(index);
    const struct result_version *version = versions + count;
    struct follow_up follow_up;

    do {
        version--;
        follow_up = target.follow(&collector->course, stay, version->time, target.horizon);
    } while (version > versions && !is_in_time(version, &follow_up));
    if (version->time < scope->since || version->time > scope->until)
        return;

    struct feed_case item = {{value_of(version, index, stay->config->models), collector->patient},
                             .points = version->points,
                             .complete = version->status == STATUS_COMPLETE,
                             .escalates = version->escalates};
    bool from_file = scope->outcomes && scope->outcomes_target == index;

    if (from_file)
        take_from_file(collector, stay, &follow_up, &item.prediction.patient);
    enum omit_reason omission = judge(version, &follow_up);

    if (!omission && isnan(item.prediction.value))
        omission = OMIT_NO_VALUE;
    if (omission && omission != OMIT_OTHER_COHORT)
        count_omission(collector, &cases->omitted[omission]);
    if (omission)
        return;
    item.prediction.outcome = follow_up.happened;
    place_in_groups(collector, stay, version->time, &item);
    LIST_APPEND(cases, item);
    cases->undisposed += target.follow == follow_admission && !from_file && !follow_up.happened &&
                         visit_departure(stay->visit) == DEPARTURE_UNKNOWN;
}

/* NEWS2 has a result for each time, and every other score one for the visit. */
static int compare_results(const struct result_version *a, const struct result_version *b)
{
    if (a->score != b->score)
        return a->score - b->score;
    return a->score == SCORE_NEWS2 ? (a->time > b->time) - (a->time < b->time) : 0;
}

/* A message that withdraws a result and issues it anew leaves it standing. */
static int by_result_and_arrival(const void *left, const void *right)
{
    const struct result_version *a = left, *b = right;
    int order = compare_results(a, b);

    if (order || a->arrival == b->arrival)
        return order ? order : b->status - a->status;
    return a->arrival < b->arrival ? -1 : 1;
}

static void collect(void *context, struct stay *stay)
{
    struct collector *collector = context;
    const struct visit_log *entry = feed_log_visit(collector->course.log, stay->visit->record.key);
    struct result_version *versions = entry->versions.items;
    size_t count = entry->versions.count;

    if (!count)
        return;
    if (stay->patient->record.key != collector->patient_key) {
        collector->patient_key = stay->patient->record.key;
        collector->patient = (uint32_t)collector->cases->patients++;
        course_load(&collector->course, stay);
    }
    qsort(versions, count, sizeof *versions, by_result_and_arrival);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_results(&versions[start], &versions[end]) == 0)
            end++;
        add_result(collector, stay, versions[start].score, versions + start, end - start);
        if (versions[start].score == SCORE_GAPS)
            add_result(collector, stay, TARGET_GAPS_RETURN, versions + start, end - start);
    }
}

static void count_matches(struct collector *collector, const struct stay *stay)
{
    const struct visit_log *entry = feed_log_visit(collector->course.log, stay->visit->record.key);
    uint32_t row = outcome_file_find(collector->scope->outcomes, stay->visit->number);
    enum score_id score = target_of(collector->scope->outcomes_target).score;

    for (size_t i = 0; i < entry->versions.count && row != NOT_FOUND; i++) {
        if (entry->versions.items[i].score == score) {
            collector->matches[row] = collector->matches[row] ? 2 : 1;
            return;
        }
    }
}

/* Learns what must be known of the whole feed before any stay is judged. */
static void look_over(void *context, struct stay *stay)
{
    struct collector *collector = context;
    int64_t lag = follow_admission_lag(stay);

    collector->course.admission_lag = GREATER(collector->course.admission_lag, lag);
    if (collector->scope->outcomes)
        count_matches(collector, stay);
}

bool feed_cases_collect(struct feed_cases *cases, struct feed_log *log, struct engine *engine,
                        const struct feed_scope *scope, struct error *err)
{
    const struct outcome_file *file = scope->outcomes;
    struct collector collector = {cases,
                                  scope,
                                  {log, LESSER(feed_span_end(&log->span), scope->until)},
                                  .matches = xcalloc(file ? file->count : 0, 1)};

    *cases = (struct feed_cases){.patients = file ? file->patients.count : 0};
    for (size_t i = 0; i < COUNT_OF(sex_labels); i++)
        text_lookup_add(&cases->labels[BY_SEX], text_of(sex_labels[i]));
    for (size_t i = 0; i < COUNT_OF(age_bands); i++)
        text_lookup_add(&cases->labels[BY_AGE], text_of(age_bands[i].label));

    bool read = registry_each_visit(engine, look_over, &collector, err) &&
                registry_each_visit(engine, collect, &collector, err);

    course_free(&collector.course);
    free(collector.matches);
    return read;
}

void feed_cases_free(struct feed_cases *cases)
{
    for (int i = 0; i < TARGET_COUNT; i++)
        free(cases->targets[i].items);
    for (int i = 0; i < DIMENSION_COUNT; i++)
        text_lookup_free(&cases->labels[i]);
}
