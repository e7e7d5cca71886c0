/* The parameters and triggers of a chart file, and their tables. */
#include "parsers/decimal.h"
#include "scoring/charts/chart_file.h"
#include "scoring/charts/points.h"

enum { MOST_POINTS = 100, MOST_TABLES = 32, MOST_WINDOW_MINUTES = 7 * 24 * 60 };

struct ranged_list {
    struct ranged *items;
    size_t count, capacity;
};

static bool read_band_name(const struct chart_file *file, const struct yaml_node *node, int *rank)
{
    const char *name = NULL;

    if (!node || !yaml_string(node, &name, file->err))
        return !node;
    for (size_t i = 0; i < file->chart->band_count; i++) {
        *rank = file->chart->bands[i].band.rank;
        if (strcmp(file->chart->bands[i].band.name, name) == 0)
            return true;
    }
    return CHART_FAIL(file, node, "this chart has no band '%s'", name);
}

/* What a row gives: points, or for a trigger a band and a note. */
static bool read_outcome(const struct chart_file *file, const struct parameter *parameter,
                         struct ranged *row)
{
    static const char *const keys[2][2][7] = {
        {{"from", "over", "to", "under", "points"}, {"is", "points"}},
        {{"from", "over", "to", "under", "band", "note"}, {"is", "band", "note"}}};
    const struct yaml_node *node = row->node;
    const struct yaml_node *values = yaml_find(node, "is");
    int64_t points = 0;

    if (!yaml_check_keys(node, keys[parameter->role == IS_TRIGGER][values != NULL], file->err))
        return false;
    if (values && !yaml_list(values).count)
        return CHART_FAIL(file, node, "'is' needs a value");
    if (parameter->role == IS_TRIGGER)
        return read_band_name(file, yaml_find(node, "band"), &row->points) &&
               yaml_string(yaml_find(node, "note"), &row->note, file->err);
    if (!yaml_require(node, "points", file->err) ||
        !yaml_integer(yaml_find(node, "points"), 0, MOST_POINTS, &points, file->err))
        return false;
    row->points = (int)points;
    return true;
}

static bool read_omitted_row(const struct chart_file *file, const struct yaml_node *node,
                             struct parameter *parameter)
{
    struct yaml_list codes = yaml_list(yaml_find(node, "is"));
    struct ranged row = {.node = node};

    if (!read_outcome(file, parameter, &row) || !yaml_require(node, "is", file->err))
        return false;
    for (size_t i = 0; i < codes.count; i++) {
        enum omission omission = omission_named(text_of(codes.items[i].text));

        if (!omission || omissions[omission].concept != parameter->concept)
            return CHART_FAIL(file, node,
                              "'%s' cannot stand for %s: there are NCO, U0 and U4 for systolic_bp, "
                              "and asleep for consciousness",
                              codes.items[i].text, concepts[parameter->concept].name);
        if (parameter->omitted_points[omission] != NO_POINTS)
            return CHART_FAIL(file, node, "%s is there twice", codes.items[i].text);
        parameter->omitted_points[omission] = row.points;
        parameter->most_points = GREATER(parameter->most_points, row.points);
    }
    return true;
}

static bool read_omitted(const struct chart_file *file, struct yaml_list rows,
                         struct parameter *parameter)
{
    for (size_t i = 0; i < OMISSION_COUNT; i++)
        parameter->omitted_points[i] = NO_POINTS;
    for (size_t i = 0; i < rows.count; i++) {
        if (!read_omitted_row(file, &rows.items[i], parameter))
            return false;
    }
    return true;
}

/* Words for what raised the band, with the answer if there is one to tell apart. */
static const char *trigger_reason(const struct chart_file *file, enum concept concept,
                                  const char *answer)
{
    const char *label = concept == CONCEPT_ON_OXYGEN ? "oxygen" : concepts[concept].label;

    return chart_join(file->arena, "Trigger: ", label,
                      answer ? chart_join(file->arena, " (", answer, ")") : "");
}

static bool read_row(const struct chart_file *file, const struct yaml_node *node,
                     const struct parameter *parameter, struct ranged_list *rows)
{
    const char *const *answers = concepts[parameter->concept].answers;
    struct yaml_list values = yaml_list(yaml_find(node, "is"));
    struct ranged row = {.node = node};

    if (!read_outcome(file, parameter, &row))
        return false;
    for (size_t i = 0; i < values.count; i++) {
        if (!chart_read_value(file, &values.items[i], parameter->concept, &row.range.least))
            return false;
        if (row.range.least % parameter->step)
            return CHART_FAIL(file, node, "%s is finer than round_to", values.items[i].text);
        row.range.most = row.range.least;
        ARENA_APPEND(file->arena, rows, row);
        if (parameter->role == IS_TRIGGER && !row.note && row.points > LOWEST_RANK && answers)
            rows->items[rows->count - 1].note =
                trigger_reason(file, parameter->concept, answers[row.range.least]);
    }
    if (values.count)
        return true;
    if (!chart_read_range(file, node, parameter->concept, parameter->step, &row.range))
        return false;
    ARENA_APPEND(file->arena, rows, row);
    return true;
}

static bool read_table(const struct chart_file *file, const struct yaml_node *node,
                       struct parameter *parameter, struct points_table *table)
{
    struct yaml_list list = yaml_list(yaml_find(node, "rows"));
    struct ranged_list rows = {0};

    if (!chart_read_conditions(file, yaml_find(node, "when"), &table->when))
        return false;
    for (size_t i = 0; i < list.count; i++) {
        if (!read_row(file, &list.items[i], parameter, &rows))
            return false;
    }
    if (rows.count == 0)
        return CHART_FAIL(file, node, "%s has no rows", concepts[parameter->concept].name);
    if (!chart_check_cover(file, rows.items, rows.count, parameter->concept, parameter->step,
                           chart_domain(file->chart, parameter->concept)))
        return false;
    table->rows = arena_alloc(file->arena, rows.count * sizeof *table->rows);
    for (; table->row_count < rows.count; table->row_count++) {
        const struct ranged *row = &rows.items[table->row_count];

        table->rows[table->row_count] = (struct points_row){row->range, row->points, row->note};
        parameter->most_points = GREATER(parameter->most_points, row->points);
    }
    return true;
}

static bool read_step(const struct chart_file *file, const struct yaml_node *node,
                      struct parameter *parameter)
{
    struct decimal step = {1};

    if (node && concepts[parameter->concept].type != VALUE_QUANTITY)
        return CHART_FAIL(file, node, "%s is not a measurement, so it is not rounded",
                          concepts[parameter->concept].name);
    if (node && (!decimal_parse(text_of(node->text), &step) || step.millionths <= 0))
        return CHART_FAIL(file, node, "round_to must be a number over 0, such as 1 or 0.1");
    parameter->step = step.millionths;
    return true;
}

static bool read_input(const struct chart_file *file, const struct yaml_node *node,
                       struct parameter *parameter)
{
    enum concept *concept = &parameter->concept;

    if (!chart_read_concept(file, node, node->text, concept))
        return false;
    if (*concept == CONCEPT_AGE || *concept == CONCEPT_HOURS_SINCE_BIRTH)
        return CHART_FAIL(file, node, "%s can choose a table, with 'when', but earns no points",
                          concepts[*concept].name);
    if (*concept == CONCEPT_RESPIRATORY_SUPPORT && parameter->role != IS_ALTERNATIVE)
        return CHART_FAIL(file, node, "%s goes in the or_higher of on_oxygen", node->text);
    if (chart_has_setting(file->chart, *concept))
        return CHART_FAIL(file, node, "%s is a setting, so it cannot earn points", node->text);
    return parameter->role != EARNS_POINTS || !chart_parameter(file->chart, *concept) ||
           CHART_FAIL(file, node, "%s is a parameter twice", node->text);
}

static bool read_parameter(const struct chart_file *file, const struct yaml_node *node,
                           struct parameter *parameter)
{
#define COMMON_KEYS "input", "round_to", "window_minutes", "rows", "tables", "omitted"
    static const char *const keys[][9] = {
        [EARNS_POINTS] = {COMMON_KEYS, "lines", "or_higher"},
        [IS_ALTERNATIVE] = {COMMON_KEYS},
        [IS_TRIGGER] = {COMMON_KEYS, "expected", "one_band_higher_from"}};
    static const char *const table_keys[] = {"when", "rows", NULL};
    const struct yaml_node *several = yaml_find(node, "tables");
    struct yaml_list tables = several ? yaml_list(several) : (struct yaml_list){node, 1};
    int64_t minutes = 60;

    if (!yaml_check_keys(node, keys[parameter->role], file->err) ||
        !yaml_require(node, "input", file->err) ||
        !read_input(file, yaml_find(node, "input"), parameter) ||
        !read_omitted(file, yaml_list(yaml_find(node, "omitted")), parameter) ||
        !read_step(file, yaml_find(node, "round_to"), parameter) ||
        !yaml_integer(yaml_find(node, "window_minutes"), 1, MOST_WINDOW_MINUTES, &minutes,
                      file->err))
        return false;
    if (several && (yaml_find(node, "rows") || tables.count == 0 || tables.count > MOST_TABLES))
        return CHART_FAIL(file, several, "give either rows, or from 1 to %d tables", MOST_TABLES);
    parameter->window = minutes * MINUTE;
    parameter->tables = arena_zeroed(file->arena, tables.count, sizeof *parameter->tables);
    for (; parameter->table_count < tables.count; parameter->table_count++) {
        const struct yaml_node *table = &tables.items[parameter->table_count];

        if ((several && !yaml_check_keys(table, table_keys, file->err)) ||
            !read_table(file, table, parameter, &parameter->tables[parameter->table_count]))
            return false;
    }
    return true;
}

static bool read_alternatives(const struct chart_file *file, const struct yaml_node *node,
                              struct parameter *parameter)
{
    struct yaml_list list = yaml_list(node);

    if (list.count > MOST_ALTERNATIVES)
        return CHART_FAIL(file, node, "or_higher takes at most %d inputs", MOST_ALTERNATIVES);
    parameter->alternatives = arena_zeroed(file->arena, list.count, sizeof *parameter);
    for (; parameter->alternative_count < list.count; parameter->alternative_count++) {
        const struct yaml_node *item = &list.items[parameter->alternative_count];
        struct parameter *other = &parameter->alternatives[parameter->alternative_count];

        other->role = IS_ALTERNATIVE;
        if (!read_parameter(file, item, other) || !chart_check_tables(file, item, other))
            return false;
        if (other->concept == parameter->concept ||
            is_oxygen_detail(other->concept) != (parameter->concept == CONCEPT_ON_OXYGEN))
            return CHART_FAIL(file, item, "%s cannot go under %s", concepts[other->concept].name,
                              concepts[parameter->concept].name);
        parameter->most_points = GREATER(parameter->most_points, other->most_points);
        other->reason =
            chart_join(file->arena, "The points for ", concepts[parameter->concept].label,
                       chart_join(file->arena, " come from ", concepts[other->concept].label, ""));
    }
    return true;
}

bool chart_read_parameters(const struct chart_file *file, const struct yaml_node *list)
{
    struct chart *chart = file->chart;
    struct yaml_list entries = yaml_list(list);

    if (entries.count == 0 || entries.count > MOST_PARAMETERS)
        return CHART_FAIL(file, list, "a chart has from 1 to %d parameters", MOST_PARAMETERS);
    for (; chart->parameter_count < entries.count; chart->parameter_count++) {
        if (!read_parameter(file, &entries.items[chart->parameter_count],
                            &chart->parameters[chart->parameter_count]))
            return false;
    }
    for (size_t i = 0; i < entries.count; i++) {
        if (!chart_check_tables(file, &entries.items[i], &chart->parameters[i]) ||
            !read_alternatives(file, yaml_find(&entries.items[i], "or_higher"),
                               &chart->parameters[i]))
            return false;
    }
    return true;
}

static bool read_trigger(const struct chart_file *file, const struct yaml_node *node,
                         struct trigger *trigger)
{
    trigger->parameter.role = IS_TRIGGER;
    trigger->one_higher_from = NO_LIMIT;
    if (!read_parameter(file, node, &trigger->parameter))
        return false;
    trigger->parameter.reason = trigger_reason(file, trigger->parameter.concept, NULL);
    return chart_check_tables(file, node, &trigger->parameter) &&
           yaml_bool(yaml_find(node, "expected"), &trigger->is_expected, file->err) &&
           yaml_integer(yaml_find(node, "one_band_higher_from"), 0, INT16_MAX,
                        &trigger->one_higher_from, file->err);
}

bool chart_read_triggers(const struct chart_file *file, const struct yaml_node *list)
{
    struct chart *chart = file->chart;
    struct yaml_list entries = yaml_list(list);

    if (entries.count > MOST_TRIGGERS)
        return CHART_FAIL(file, list, "there can be at most %d triggers", MOST_TRIGGERS);
    for (; chart->trigger_count < entries.count; chart->trigger_count++) {
        if (!read_trigger(file, &entries.items[chart->trigger_count],
                          &chart->triggers[chart->trigger_count]))
            return false;
    }
    return true;
}
