#include "analysis/phenotype/study.h"

#include "analysis/phenotype/rules.h"

struct reader {
    struct study *study;
    struct error *err;
};

static bool read_cohort(struct reader *reader, const struct yaml_node *node, bool trains_model,
                        struct rule **rule)
{
    if (!node)
        return true;
    *rule = arena_alloc(&reader->study->arena, sizeof **rule);
    return rule_read(*rule, reader->study, node, trains_model, reader->err);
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

    if (!node)
        return true;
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
    struct study *study = reader->study;

    if (!check_section(node, MOST_ALGORITHMS, reader->err))
        return false;
    if (!node->count)
        return YAML_FAIL(node, reader->err, "algorithms lists no rules");
    study->algorithms.items =
        arena_zeroed(&study->arena, node->count, sizeof *study->algorithms.items);
    study->algorithms.count = node->count;
    for (size_t i = 0; i < node->count; i++) {
        if (!rule_read(&study->algorithms.items[i], study, &node->items[i], false, reader->err))
            return false;
    }
    return true;
}

static bool read_exclusions(struct reader *reader, struct yaml_list list)
{
    for (size_t i = 0; i < list.count; i++) {
        struct code_set *set = rules_find_set(reader->study, &list.items[i], reader->err);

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
           rules_read_choices(yaml_find(node, "tables"), omop_record_table_names, &model->tables,
                              err) &&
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
    rules_start(study);

    const struct yaml_node *root = yaml_load_file(&study->arena, path, err);

    return root && yaml_check_keys(root, keys, err) && yaml_require(root, "algorithms", err) &&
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
    for (size_t i = 0; i < study->imports.count; i++)
        generated_free(&study->imports.items[i]->cohort);
    arena_free(&study->arena);
}
