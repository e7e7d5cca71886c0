#include "analysis/phenotype/rules.h"

#include "analysis/cohort/circe/circe.h"
#include "analysis/cohort/compose.h"
#include "analysis/report/figure.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

enum { MOST_DAYS = 200 * 366, MOST_AGE = 150, MOST_WINDOWS = 20 };

struct reader {
    struct study *study;
    struct arena *arena;
    struct error *err;
    bool trains_model;
    struct buffer words; /* of the step being made */
};

/* A line of the attrition table. */
struct step {
    struct inclusion_rule rule;
    bool implied; /* by the next, which asks for the same rows and more */
};

struct steps {
    struct step *items;
    size_t count, capacity;
    const struct imported *leading;
};

struct code_set *rules_find_set(struct study *study, const struct yaml_node *node,
                                struct error *err)
{
    const char *name = "";

    if (!yaml_string(node, &name, err))
        return NULL;
    for (size_t i = 0; i < study->set_count; i++) {
        if (strcmp(study->sets[i].name, name) == 0)
            return &study->sets[i];
    }
    (void)YAML_FAIL(node, err, "code_sets has no '%s'", name);
    return NULL;
}

bool rules_read_choices(const struct yaml_node *node, const char *const *choices, unsigned *bits,
                        struct error *err)
{
    struct yaml_list list = yaml_list(node);

    if (node && !list.count)
        return YAML_FAIL(node, err, "%s is empty", node->key);
    if (node)
        *bits = 0;
    for (size_t i = 0; i < list.count; i++) {
        int index = 0;

        if (!yaml_choice(&list.items[i], choices, &index, err))
            return false;
        *bits |= 1U << index;
    }
    return true;
}

static struct test one_of(struct arena *arena, enum omop_column column, const uint64_t *ids,
                          size_t count)
{
    struct test test = {(int)column, TEST_CONCEPTS, .column_optional = true,
                        .concepts = arena_zeroed(arena, 1, sizeof *test.concepts)};

    test.concepts->as_given = true;
    for (size_t i = 0; i < count; i++)
        ARENA_APPEND(arena, &test.concepts->items, (struct concept_item){ids[i]});
    return test;
}

void rules_start(struct study *study)
{
    static const uint64_t statuses[] = {OMOP_PRIMARY_AT_ADMISSION, OMOP_PRIMARY,
                                        OMOP_PRIMARY_AT_DISCHARGE};
    /* Exports made before there was a status say it in the type: the primary or first position of
     * an inpatient, outpatient or carrier claim's header or detail, or of any record. */
    static const uint64_t types[] = {38000183, 38000184, 38000199, 38000200, 38000215,
                                     38000230, 45756835, 45756843, 44786627, 44786628};
    struct arena *arena = &study->arena;

    ARENA_APPEND(arena, &study->primary_tests,
                 one_of(arena, COLUMN_STATUS, statuses, COUNT_OF(statuses)));
    ARENA_APPEND(arena, &study->primary_tests, one_of(arena, COLUMN_TYPE, types, COUNT_OF(types)));
    study->primary_tests.items[0].or_next = true;
    study->visit_kinds = arena_alloc(arena, VISIT_KIND_COUNT * sizeof *study->visit_kinds);
    visit_kinds_start(study->visit_kinds, arena);
}

/* Names the step with reader->words, which it empties. */
static void add_step(struct reader *reader, struct steps *steps, struct group group, bool implied)
{
    struct step step = {{arena_copy(reader->arena, buffer_text(&reader->words)).at, group},
                        implied};

    ARENA_APPEND(reader->arena, steps, step);
    reader->words.length = 0;
}

/* A step that keeps the people who have any of the rows. It implies the one before. */
static void add_rows_step(struct reader *reader, struct steps *steps, struct criterion rows)
{
    if (steps->count)
        steps->items[steps->count - 1].implied = true;
    add_step(reader, steps, compose_group(reader->arena, compose_dates(rows, 1, ANY_TIME)), false);
}

static void describe_steps(struct buffer *out, const struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", steps->items[i].rule.name);
}

static struct imported *import(struct reader *reader, const struct yaml_node *node)
{
    struct study *study = reader->study;
    const char *name = "", *slash = strrchr(study->path, '/');
    struct buffer path = {0};
    struct imported *imported = NULL;

    if (!yaml_string(node, &name, reader->err))
        return NULL;
    if (slash && *name != '/')
        buffer_add(&path, (struct text){study->path, (size_t)(slash + 1 - study->path)});
    buffer_add_string(&path, name);

    const char *full = arena_copy(reader->arena, buffer_text(&path)).at;

    buffer_free(&path);
    for (size_t i = 0; i < study->imports.count; i++) {
        if (strcmp(study->imports.items[i]->path, full) == 0)
            return study->imports.items[i];
    }
    imported = arena_zeroed(reader->arena, 1, sizeof *imported);
    imported->path = full;
    if (!circe_load(&imported->definition, full, reader->arena, reader->err)) {
        yaml_blame(node, reader->err);
        return NULL;
    }
    ARENA_APPEND(reader->arena, &study->imports, imported);
    return imported;
}

static bool start_from_definition(struct reader *reader, const struct yaml_node *node,
                                  struct criterion *rows, struct steps *steps)
{
    if (yaml_find(node, "codes") || yaml_find(node, "visit") || yaml_find(node, "primary"))
        return YAML_FAIL(node, reader->err,
                         "a rule with a definition cannot have codes, visit or primary");

    struct imported *imported = import(reader, yaml_find(node, "definition"));

    if (!imported)
        return false;
    imported->trains_model |= reader->trains_model;
    *rows = criterion_of((struct selection){0});
    rows->cohort = &imported->cohort.eras;
    steps->leading = imported;
    buffer_printf(&reader->words, "in cohort %s", imported->definition.name);
    add_rows_step(reader, steps, *rows);
    return true;
}

static void keep_visits(struct reader *reader, unsigned kinds, struct criterion *rows)
{
    for (unsigned kind = 0; kind < VISIT_KIND_COUNT; kind++) {
        struct test test = {FIELD_VISIT_CONCEPT, TEST_CONCEPTS, .or_next = kinds >> kind > 1,
                            .concepts = &reader->study->visit_kinds[kind]};

        if (kinds >> kind & 1)
            ARENA_APPEND(reader->arena, &rows->tests, test);
    }
    buffer_add_string(&reader->words, "on an ");
    visit_kinds_describe(&reader->words, kinds, " or ");
    buffer_add_string(&reader->words, " visit");
}

static bool start_from_codes(struct reader *reader, const struct yaml_node *node,
                             struct criterion *rows, struct steps *steps)
{
    const struct test_list *primary_tests = &reader->study->primary_tests;
    struct error *err = reader->err;
    struct code_set *set = yaml_require(node, "codes", err)
                               ? rules_find_set(reader->study, yaml_find(node, "codes"), err)
                               : NULL;
    unsigned kinds = 0;
    bool primary = false;

    if (!set || !rules_read_choices(yaml_find(node, "visit"), visit_kind_names, &kinds, err) ||
        !yaml_bool(yaml_find(node, "primary"), &primary, err))
        return false;
    if (primary && set->rows.selection.table != OMOP_CONDITION)
        return YAML_FAIL(node, err, "only conditions can be primary, and '%s' is in %s", set->name,
                         omop_tables[set->rows.selection.table].name);
    set->defines_cohort = true;
    set->hidden_from_model |= reader->trains_model;
    set->asked_for_visit |= kinds != 0;
    set->asked_for_primary |= primary;
    *rows = set->rows;
    rows->tests.capacity = rows->tests.count; /* so that more tests go in a copy */
    buffer_printf(&reader->words, "has %s", set->name);
    add_rows_step(reader, steps, *rows);
    if (kinds) {
        keep_visits(reader, kinds, rows);
        add_rows_step(reader, steps, *rows);
    }
    if (primary) {
        for (size_t i = 0; i < primary_tests->count; i++)
            ARENA_APPEND(reader->arena, &rows->tests, primary_tests->items[i]);
        buffer_add_string(&reader->words, "as the primary diagnosis");
        add_rows_step(reader, steps, *rows);
    }
    return true;
}

static bool read_date(struct reader *reader, const struct yaml_node *node, double *day)
{
    struct tm parts = {0};

    if (!node)
        return true;

    const char *end = strptime(node->text, "%Y-%m-%d", &parts);
    struct civil_time civil = {parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};

    if (!end || *end || civil.year < 1000 || !calendar_is_valid(civil))
        return YAML_FAIL(node, reader->err, "%s must be a date such as 2024-01-31", node->key);
    *day = (double)calendar_join(civil) / DAY;
    buffer_printf(&reader->words, "%s %s %s", reader->words.length ? "" : "dated", node->key,
                  figure_date(calendar_join(civil)).text);
    return true;
}

static bool read_dates_and_age(struct reader *reader, const struct yaml_node *node,
                               struct criterion *rows, struct steps *steps)
{
    struct test dates = {FIELD_START, .low = -INFINITY, .high = INFINITY};
    int64_t age = 0;

    if (!read_date(reader, yaml_find(node, "from"), &dates.low) ||
        !read_date(reader, yaml_find(node, "until"), &dates.high) ||
        !yaml_integer(yaml_find(node, "min_age"), 0, MOST_AGE, &age, reader->err))
        return false;
    if (reader->words.length) {
        ARENA_APPEND(reader->arena, &rows->tests, dates);
        add_rows_step(reader, steps, *rows);
    }
    if (age) {
        ARENA_APPEND(reader->arena, &rows->tests,
                     ((struct test){FIELD_AGE, .low = (double)age, .high = INFINITY}));
        buffer_printf(&reader->words, "at age %" PRId64 " or over", age);
        add_rows_step(reader, steps, *rows);
    }
    return true;
}

static bool read_days(struct reader *reader, const struct yaml_node *node, struct window *window)
{
    int64_t days[] = {-ENDLESS, ENDLESS};

    if (node->kind != YAML_LIST || node->count != 2)
        return YAML_FAIL(node, reader->err,
                         "days must be a first and a last day, such as [-30, 0] or [1, any]");
    for (size_t i = 0; i < 2; i++) {
        if (!text_is_any_case(text_of(node->items[i].text), "any") &&
            !yaml_integer(&node->items[i], -MOST_DAYS, MOST_DAYS, &days[i], reader->err))
            return false;
    }
    *window = (struct window){(int32_t)days[0], (int32_t)days[1]};
    return days[0] <= days[1] ||
           YAML_FAIL(node, reader->err, "days must give the earlier day first");
}

static void describe_window(struct buffer *out, struct window window)
{
    if (window.from != -ENDLESS)
        buffer_printf(out, " from day %d", window.from);
    if (window.to != ENDLESS)
        buffer_printf(out, " %s day %d", window.from == -ENDLESS ? "by" : "to", window.to);
}

static bool read_history(struct reader *reader, const struct yaml_node *node, struct criterion rows,
                         struct steps *steps)
{
    int64_t washout = 0, count = 1, within = -1;

    if (!yaml_integer(yaml_find(node, "washout_days"), 0, MOST_DAYS, &washout, reader->err) ||
        !yaml_integer(yaml_find(node, "min_count"), 1, MOST_DAYS, &count, reader->err) ||
        !yaml_integer(yaml_find(node, "within_days"), 0, MOST_DAYS, &within, reader->err))
        return false;
    if (washout) {
        reader->study->has_washout = true;
        buffer_printf(&reader->words, "first after %" PRId64 " days of observation", washout);
        add_rows_step(reader, steps, compose_washout(reader->arena, rows, (int32_t)washout));
    }
    if (count > 1) {
        buffer_printf(&reader->words, "on at least %" PRId64 " dates", count);
        add_step(reader, steps, compose_group(reader->arena, compose_dates(rows, count, ANY_TIME)),
                 false);
    }
    if (count > 1 && within >= 0) {
        struct group soon = compose_group(
            reader->arena, compose_dates(rows, count, (struct window){0, (int32_t)within}));

        buffer_printf(&reader->words, "within %" PRId64 " days", within);
        add_rows_step(reader, steps, compose_around(reader->arena, rows, soon));
    }
    return true;
}

static bool read_list(const struct yaml_node *node, struct yaml_list *list, struct error *err)
{
    *list = yaml_list(node);
    return !node || list->count || YAML_FAIL(node, err, "%s lists no rules", node->key);
}

/* NOLINTBEGIN(misc-no-recursion): rules nest, no deeper than YAML_MOST_DEPTH. */
static bool read_rows(struct reader *reader, const struct yaml_node *node, struct criterion *rows,
                      struct steps *steps);

/* One entry of `with` or `without`. */
static bool read_window(struct reader *reader, const struct yaml_node *node, bool wanted,
                        struct criterion *rows, struct steps *steps)
{
    static const char *const keys[] = {"codes",     "definition", "days",    "visit",
                                       "primary",   "from",       "until",   "min_age",
                                       "min_count", "with",       "without", NULL};
    struct steps inner = {0};
    struct criterion others;
    struct window window;
    int64_t count = 1;

    if (!yaml_check_keys(node, keys, reader->err) || !yaml_require(node, "days", reader->err) ||
        !read_days(reader, yaml_find(node, "days"), &window) ||
        !yaml_integer(yaml_find(node, "min_count"), 1, MOST_DAYS, &count, reader->err) ||
        !read_rows(reader, node, &others, &inner))
        return false;

    struct correlation correlation = compose_dates(others, count, window);

    if (!wanted) {
        correlation.least = 0;
        correlation.most = count - 1;
    }
    buffer_printf(&reader->words, "%s (", wanted ? "with" : "without");
    describe_steps(&reader->words, &inner);
    if (count > 1)
        buffer_printf(&reader->words, ", on at least %" PRId64 " dates", count);
    buffer_add_char(&reader->words, ')');
    describe_window(&reader->words, window);
    *rows = compose_around(reader->arena, *rows, compose_group(reader->arena, correlation));
    add_rows_step(reader, steps, *rows);
    return true;
}

static bool read_windows(struct reader *reader, const struct yaml_node *node, bool wanted,
                         struct criterion *rows, struct steps *steps)
{
    struct yaml_list list;

    if (!read_list(node, &list, reader->err))
        return false;
    if (list.count > MOST_WINDOWS)
        return YAML_FAIL(node, reader->err, "%s has over %d entries", node->key, MOST_WINDOWS);
    for (size_t i = 0; i < list.count; i++) {
        if (!read_window(reader, &list.items[i], wanted, rows, steps))
            return false;
    }
    return true;
}

/* The keys that choose rows, as opposed to people. `steps` starts empty. */
static bool read_rows(struct reader *reader, const struct yaml_node *node, struct criterion *rows,
                      struct steps *steps)
{
    return (yaml_find(node, "definition") ? start_from_definition
                                          : start_from_codes)(reader, node, rows, steps) &&
           read_dates_and_age(reader, node, rows, steps) &&
           read_windows(reader, yaml_find(node, "with"), true, rows, steps) &&
           read_windows(reader, yaml_find(node, "without"), false, rows, steps);
}

static bool read_steps(struct reader *reader, const struct yaml_node *node, struct steps *steps);

static bool read_all_of(struct reader *reader, const struct yaml_node *node, struct steps *steps)
{
    struct yaml_list list;

    if (!read_list(node, &list, reader->err))
        return false;
    for (size_t i = 0; i < list.count; i++) {
        struct steps part = {0};

        if (!read_steps(reader, &list.items[i], &part))
            return false;
        for (size_t k = 0; k < part.count; k++)
            ARENA_APPEND(reader->arena, steps, part.items[k]);
    }
    return true;
}

static struct group all_steps(struct reader *reader, const struct steps *steps)
{
    struct group all = {0};

    for (size_t i = 0; i < steps->count; i++) {
        if (!steps->items[i].implied)
            ARENA_APPEND(reader->arena, &all.groups, steps->items[i].rule.group);
    }
    all.least = all.most = (int64_t)all.groups.count;
    return all;
}

/* Keeps those who meet any of the rules, or else those who meet none. It is one step. */
static bool read_any_of(struct reader *reader, const struct yaml_node *node, bool wanted,
                        struct steps *steps)
{
    struct group any = {wanted, wanted ? INT64_MAX : 0};
    struct yaml_list list;

    if (!read_list(node, &list, reader->err))
        return false;
    if (!list.count)
        return true;

    struct steps *parts = arena_zeroed(reader->arena, list.count, sizeof *parts);

    for (size_t i = 0; i < list.count; i++) {
        if (!read_steps(reader, &list.items[i], &parts[i]))
            return false;
        ARENA_APPEND(reader->arena, &any.groups, all_steps(reader, &parts[i]));
    }
    buffer_add_string(&reader->words, wanted ? "any of:" : "none of:");
    for (size_t i = 0; i < list.count; i++) {
        buffer_add_string(&reader->words, " (");
        describe_steps(&reader->words, &parts[i]);
        buffer_add_char(&reader->words, ')');
    }
    add_step(reader, steps, any, false);
    return true;
}

static bool read_steps(struct reader *reader, const struct yaml_node *node, struct steps *steps)
{
    static const char *const keys[] = {"all_of",       "any_of",    "none_of",     "codes",
                                       "definition",   "visit",     "primary",     "from",
                                       "until",        "min_age",   "with",        "without",
                                       "washout_days", "min_count", "within_days", NULL};
    const struct yaml_node *all = yaml_find(node, "all_of"), *any = yaml_find(node, "any_of"),
                           *no = yaml_find(node, "none_of");
    size_t lists = (size_t)(all != NULL) + (any != NULL) + (no != NULL);
    struct criterion rows;

    return yaml_check_keys(node, keys, reader->err) &&
           ((lists && lists == node->count) ||
            (read_rows(reader, node, &rows, steps) && read_history(reader, node, rows, steps))) &&
           read_all_of(reader, all, steps) && read_any_of(reader, any, true, steps) &&
           read_any_of(reader, no, false, steps);
}
/* NOLINTEND(misc-no-recursion) */

bool rule_read(struct rule *rule, struct study *study, const struct yaml_node *node,
               bool trains_model, struct error *err)
{
    struct reader reader = {study, &study->arena, err, trains_model};
    struct steps steps = {0};
    bool ok = read_steps(&reader, node, &steps);

    *rule = (struct rule){{node->key, .whole_record = true}, steps.leading};
    for (size_t i = 0; i < steps.count; i++)
        ARENA_APPEND(reader.arena, &rule->definition.rules, steps.items[i].rule);
    buffer_free(&reader.words);
    return ok;
}
