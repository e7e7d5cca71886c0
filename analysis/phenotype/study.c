#include "analysis/phenotype/study.h"

#include "parsers/calendar.h"

#include <time.h>

enum { MOST_DAYS = 200 * 366, MOST_AGE = 150 };

struct reader {
    struct study *study;
    struct error *err;
    bool trains_model; /* the rule being read is xspec or xsens, or is inside one */
};

static struct code_set *find_set(struct reader *reader, const struct yaml_node *node)
{
    const char *name = "";

    if (!yaml_string(node, &name, reader->err))
        return NULL;
    for (size_t i = 0; i < reader->study->set_count; i++) {
        if (strcmp(reader->study->sets[i].name, name) == 0)
            return &reader->study->sets[i];
    }
    (void)YAML_FAIL(node, reader->err, "code_sets has no '%s'", name);
    return NULL;
}

/* Reads one word or a list of them, as a bit for each. */
static bool read_choices(const struct yaml_node *node, const char *const *choices, unsigned *bits,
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

static bool read_date(const struct yaml_node *node, int64_t *time, struct error *err)
{
    struct tm parts = {0};

    if (!node)
        return true;

    const char *end = strptime(node->text, "%Y-%m-%d", &parts);
    struct civil_time civil = {parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};

    if (!end || *end || civil.year < 1000 || !calendar_is_valid(civil))
        return YAML_FAIL(node, err, "%s must be a date such as 2024-01-31", node->key);
    *time = calendar_join(civil);
    return true;
}

/* Notes what a rule will need of the tables. */
static bool use_codes(struct reader *reader, const struct yaml_node *node, struct rule *rule)
{
    struct code_set *set = find_set(reader, yaml_find(node, "codes"));

    if (!set)
        return false;
    if (rule->primary && set->table != OMOP_CONDITION)
        return YAML_FAIL(node, reader->err, "only conditions can be primary, and '%s' is in %s",
                         set->name, omop_table_names[set->table]);
    rule->codes = set;
    set->defines_cohort = true;
    set->hidden_from_model |= reader->trains_model;
    set->columns |= (unsigned)rule->primary << COLUMN_STATUS;
    set->columns |= (unsigned)(rule->visit_kinds != 0) << COLUMN_VISIT;
    reader->study->needs_visit_kinds |= rule->visit_kinds != 0;
    reader->study->needs_washout |= rule->washout_days > 0;
    reader->study->needs_age |= rule->min_age > 0;
    return true;
}

static bool read_criteria(struct reader *reader, const struct yaml_node *node, struct rule *rule)
{
    struct error *err = reader->err;

    return yaml_require(node, "codes", err) &&
           read_choices(yaml_find(node, "visit"), visit_kind_names, &rule->visit_kinds, err) &&
           yaml_bool(yaml_find(node, "primary"), &rule->primary, err) &&
           read_date(yaml_find(node, "from"), &rule->from, err) &&
           read_date(yaml_find(node, "until"), &rule->until, err) &&
           yaml_integer(yaml_find(node, "min_age"), 0, MOST_AGE, &rule->min_age, err) &&
           yaml_integer(yaml_find(node, "washout_days"), 0, MOST_DAYS, &rule->washout_days, err) &&
           yaml_integer(yaml_find(node, "min_count"), 1, MOST_DAYS, &rule->min_count, err) &&
           yaml_integer(yaml_find(node, "within_days"), 0, MOST_DAYS, &rule->within_days, err) &&
           use_codes(reader, node, rule);
}

static bool read_rule(struct reader *reader, const struct yaml_node *node, struct rule *rule);

/* NOLINTBEGIN(misc-no-recursion): rules nest, no deeper than YAML_MOST_DEPTH. */
static bool read_rules(struct reader *reader, const struct yaml_node *node, struct yaml_list list,
                       struct rule_list *rules)
{
    if (node && !list.count)
        return YAML_FAIL(node, reader->err, "%s lists no rules", node->key);
    rules->items = arena_zeroed(&reader->study->arena, list.count + 1, sizeof *rules->items);
    rules->count = list.count;
    for (size_t i = 0; i < list.count; i++) {
        if (!read_rule(reader, &list.items[i], &rules->items[i]))
            return false;
    }
    return true;
}

static bool read_rule(struct reader *reader, const struct yaml_node *node, struct rule *rule)
{
    /* The lists come first, in the order of `lists`. */
    static const char *const keys[] = {
        "all_of", "any_of",  "none_of",      "codes",     "visit",       "primary", "from",
        "until",  "min_age", "washout_days", "min_count", "within_days", NULL};
    struct rule_list *lists[] = {&rule->all_of, &rule->any_of, &rule->none_of};
    size_t list_count = 0;

    *rule = (struct rule){node->key, .from = NO_TIME, .until = END_OF_TIME, .min_count = 1,
                          .within_days = NO_LIMIT};
    if (!yaml_check_keys(node, keys, reader->err))
        return false;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const struct yaml_node *list = yaml_find(node, keys[i]);

        list_count += list != NULL;
        if (!read_rules(reader, list, yaml_list(list), lists[i]))
            return false;
    }
    return (list_count && list_count == node->count) || read_criteria(reader, node, rule);
}
/* NOLINTEND(misc-no-recursion) */

static bool read_cohort(struct reader *reader, const struct yaml_node *node, bool trains_model,
                        struct rule **rule)
{
    if (!node)
        return true;
    reader->trains_model = trains_model;
    *rule = arena_alloc(&reader->study->arena, sizeof **rule);
    return read_rule(reader, node, *rule);
}

static bool read_share(const struct yaml_node *node, double *share, struct error *err)
{
    return yaml_number(node, share, err) &&
           ((*share > 0 && *share < 1) ||
            YAML_FAIL(node, err, "%s must be above 0 and below 1", node->key));
}

static bool read_prevalence(struct reader *reader, const struct yaml_node *node)
{
    if (node && node->kind == YAML_SCALAR)
        return read_share(node, &reader->study->stated_prevalence, reader->err);
    return read_cohort(reader, node, false, &reader->study->prevalence);
}

static bool check_section(const struct yaml_node *node, size_t most, struct error *err)
{
    return yaml_map(node, err) &&
           (node->count <= most ||
            YAML_FAIL(node, err, "%s has over %zu entries", node->key, most));
}

static bool read_sets(struct reader *reader, const struct yaml_node *node)
{
    struct study *study = reader->study;

    if (!check_section(node, MOST_CODE_SETS, reader->err))
        return false;
    study->sets = arena_zeroed(&study->arena, node->count + 1, sizeof *study->sets);
    study->set_count = node->count;
    for (size_t i = 0; i < node->count; i++) {
        if (!code_set_read(&study->sets[i], &node->items[i], &study->arena, reader->err))
            return false;
    }
    return true;
}

static bool read_algorithms(struct reader *reader, const struct yaml_node *node)
{
    return check_section(node, MOST_ALGORITHMS, reader->err) &&
           read_rules(reader, node, (struct yaml_list){node->items, node->count},
                      &reader->study->algorithms);
}

static bool read_exclusions(struct reader *reader, struct yaml_list list)
{
    for (size_t i = 0; i < list.count; i++) {
        struct code_set *set = find_set(reader, &list.items[i]);

        if (!set)
            return false;
        set->hidden_from_model = true;
    }
    return true;
}

static bool read_cut_points(const struct yaml_node *node, struct model_options *model,
                            struct error *err)
{
    struct yaml_list list = yaml_list(node);

    if (!node)
        return true;
    if (list.count > MOST_CUT_POINTS)
        return YAML_FAIL(node, err, "cut_points has over %d entries", MOST_CUT_POINTS);
    model->cut_point_count = list.count;
    for (size_t i = 0; i < list.count; i++) {
        if (!read_share(&list.items[i], &model->cut_points[i], err))
            return false;
    }
    return true;
}

static bool read_model(const struct yaml_node *node, struct model_options *model, struct error *err)
{
    static const char *const keys[] = {"tables",         "penalty",    "most_cases",
                                       "most_non_cases", "cut_points", "most_evaluated",
                                       "hold_out",       NULL};
    const struct yaml_node *penalty = yaml_find(node, "penalty");

    *model = (struct model_options){
        .tables = 1 << OMOP_CONDITION | 1 << OMOP_PROCEDURE | 1 << OMOP_DRUG |
                  1 << OMOP_MEASUREMENT | 1 << OMOP_VISIT,
        .most_cases = 5000,
        .most_non_cases = 100000,
        .most_evaluated = INT32_MAX,
        .cut_points = {0.5},
        .cut_point_count = 1,
    };
    return yaml_check_keys(node, keys, err) &&
           read_choices(yaml_find(node, "tables"), omop_table_names, &model->tables, err) &&
           yaml_bool(yaml_find(node, "hold_out"), &model->hold_out, err) &&
           yaml_number(penalty, &model->penalty, err) &&
           (!penalty || model->penalty > 0 || YAML_FAIL(penalty, err, "penalty must be above 0")) &&
           yaml_integer(yaml_find(node, "most_cases"), 100, INT32_MAX, &model->most_cases, err) &&
           yaml_integer(yaml_find(node, "most_non_cases"), 100, INT32_MAX, &model->most_non_cases,
                        err) &&
           yaml_integer(yaml_find(node, "most_evaluated"), 1, INT32_MAX, &model->most_evaluated,
                        err) &&
           read_cut_points(yaml_find(node, "cut_points"), model, err);
}

bool study_load(struct study *study, const char *path, struct error *err)
{
    static const char *const keys[] = {"name",       "code_sets",  "algorithms", "xspec", "xsens",
                                       "prevalence", "evaluation", "exclude",    "model", NULL};
    struct reader reader = {study, err};

    *study = (struct study){path, .name = path};

    const struct yaml_node *root = yaml_load_file(&study->arena, path, err);

    return root && yaml_check_keys(root, keys, err) && yaml_require(root, "code_sets", err) &&
           yaml_require(root, "algorithms", err) &&
           yaml_string(yaml_find(root, "name"), &study->name, err) &&
           read_sets(&reader, yaml_find(root, "code_sets")) &&
           read_algorithms(&reader, yaml_find(root, "algorithms")) &&
           read_cohort(&reader, yaml_find(root, "xspec"), true, &study->xspec) &&
           read_cohort(&reader, yaml_find(root, "xsens"), true, &study->xsens) &&
           read_cohort(&reader, yaml_find(root, "evaluation"), false, &study->evaluation) &&
           read_prevalence(&reader, yaml_find(root, "prevalence")) &&
           read_exclusions(&reader, yaml_list(yaml_find(root, "exclude"))) &&
           read_model(yaml_find(root, "model"), &study->model, err);
}

void study_free(struct study *study)
{
    arena_free(&study->arena);
}
