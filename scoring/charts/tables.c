/* The parameters of a chart file, and their tables of points. */
#include "parsers/decimal.h"
#include "scoring/charts/chart_file.h"
#include "scoring/charts/points.h"

enum { MOST_POINTS = 100, MOST_TABLES = 32, MOST_WINDOW_MINUTES = 7 * 24 * 60 };

struct ranged_list {
    struct ranged *items;
    size_t count, capacity;
};

static bool read_row(const struct chart_file *file, const struct yaml_node *node,
                     const struct parameter *parameter, struct ranged_list *rows)
{
    static const char *const range_keys[] = {"from", "over", "to", "under", "points", NULL};
    static const char *const value_keys[] = {"is", "points", NULL};
    struct yaml_list values = yaml_list(yaml_find(node, "is"));
    struct ranged row = {.node = node};
    int64_t points = 0;

    if (!yaml_check_keys(node, yaml_find(node, "is") ? value_keys : range_keys, file->err) ||
        !yaml_require(node, "points", file->err) ||
        !yaml_integer(yaml_find(node, "points"), 0, MOST_POINTS, &points, file->err))
        return false;
    if (yaml_find(node, "is") && !values.count)
        return CHART_FAIL(file, node, "'is' needs a value");
    row.points = (int)points;
    for (size_t i = 0; i < values.count; i++) {
        if (!chart_read_value(file, &values.items[i], parameter->concept, &row.range.least))
            return false;
        if (row.range.least % parameter->step)
            return CHART_FAIL(file, node, "%s is finer than round_to", values.items[i].text);
        row.range.most = row.range.least;
        ARENA_APPEND(file->arena, rows, row);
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

        table->rows[table->row_count] = (struct points_row){row->range, row->points};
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
                       enum concept *concept)
{
    if (!chart_read_concept(file, node, node->text, concept))
        return false;
    if (*concept == CONCEPT_AGE)
        return CHART_FAIL(file, node, "age can choose a table, with 'when', but earns no points");
    if (chart_has_setting(file->chart, *concept))
        return CHART_FAIL(file, node, "%s is a setting, so it cannot earn points", node->text);
    return !chart_parameter(file->chart, *concept) ||
           CHART_FAIL(file, node, "%s is a parameter twice", node->text);
}

static bool read_parameter(const struct chart_file *file, const struct yaml_node *node,
                           struct parameter *parameter)
{
    static const char *const keys[] = {"input",  "round_to", "window_minutes", "lines", "rows",
                                       "tables", NULL};
    static const char *const table_keys[] = {"when", "rows", NULL};
    const struct yaml_node *several = yaml_find(node, "tables");
    struct yaml_list tables = several ? yaml_list(several) : (struct yaml_list){node, 1};
    int64_t minutes = 60;

    if (!yaml_check_keys(node, keys, file->err) || !yaml_require(node, "input", file->err) ||
        !read_input(file, yaml_find(node, "input"), &parameter->concept) ||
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

static bool is_listed(const struct conditions *conditions, enum concept concept)
{
    for (size_t i = 0; i < conditions->count; i++) {
        if (conditions->items[i].concept == concept)
            return true;
    }
    return false;
}

/* Lists what the parameter's tables depend on, each with its domain. */
static bool list_dependencies(const struct chart_file *file, const struct yaml_node *node,
                              const struct parameter *parameter, struct conditions *all)
{
    for (size_t i = 0; i < parameter->table_count; i++) {
        for (size_t k = 0; k < parameter->tables[i].when.count; k++) {
            enum concept concept = parameter->tables[i].when.items[k].concept;
            struct parameter *other = chart_parameter(file->chart, concept);

            if (other ? other->tables[0].when.count
                      : concept != CONCEPT_AGE && !chart_has_setting(file->chart, concept))
                return CHART_FAIL(file, node,
                                  "a table cannot depend on %s: only on age, a setting, or a "
                                  "parameter that depends on nothing",
                                  concepts[concept].name);
            if (other)
                other->is_condition = true;
            if (is_listed(all, concept))
                continue;
            if (all->count == MOST_CONDITIONS)
                return CHART_FAIL(file, node, "tables can depend on at most %d things",
                                  MOST_CONDITIONS);
            all->items[all->count++] =
                (struct condition){concept, chart_domain(file->chart, concept)};
        }
    }
    return true;
}

static bool check_one_applies(const struct chart_file *file, const struct yaml_node *node,
                              const struct parameter *parameter, const struct conditions *patient)
{
    struct buffer words = {0};
    size_t count = 0;

    for (size_t i = 0; i < parameter->table_count; i++)
        count += conditions_may_hold(&parameter->tables[i].when, patient);
    if (count == 1)
        return true;
    for (size_t i = 0; i < patient->count; i++) {
        const struct condition *fact = &patient->items[i];

        buffer_printf(&words, "%s %s is ", i ? " and" : " when", concepts[fact->concept].name);
        chart_add_value(&words, fact->concept, fact->range.least);
    }
    error_set(file->err, "%s for %s%s", count ? "tables overlap" : "there is no table",
              concepts[parameter->concept].name, buffer_string(&words));
    buffer_free(&words);
    return yaml_blame(node, file->err);
}

/* The least value over `value` at which some table starts or stops applying. */
static int64_t next_edge(const struct parameter *parameter, enum concept concept, int64_t value)
{
    int64_t next = NO_LIMIT + 1;

    for (size_t i = 0; i < parameter->table_count; i++) {
        for (size_t k = 0; k < parameter->tables[i].when.count; k++) {
            const struct condition *condition = &parameter->tables[i].when.items[k];
            int64_t edge =
                condition->range.least > value ? condition->range.least : condition->range.most + 1;

            if (condition->concept == concept && edge > value)
                next = LESSER(next, edge);
        }
    }
    return next;
}

/* Tries every sort of patient that the tables tell apart, as an odometer counts. */
static bool check_tables(const struct chart_file *file, const struct yaml_node *node,
                         const struct parameter *parameter)
{
    struct conditions domains = {0};

    if (!list_dependencies(file, node, parameter, &domains))
        return false;

    struct conditions patient = domains;
    size_t turned = 0;
    do {
        for (size_t i = 0; i < patient.count; i++)
            patient.items[i].range.most = patient.items[i].range.least;
        if (!check_one_applies(file, node, parameter, &patient))
            return false;
        for (turned = 0; turned < domains.count; turned++) {
            struct condition *fact = &patient.items[turned];

            fact->range.least = next_edge(parameter, fact->concept, fact->range.least);
            if (fact->range.least <= domains.items[turned].range.most)
                break;
            fact->range.least = domains.items[turned].range.least;
        }
    } while (turned < domains.count);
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
        if (!check_tables(file, &entries.items[i], &chart->parameters[i]))
            return false;
    }
    return true;
}
