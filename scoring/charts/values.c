/* Values, ranges and conditions in a chart file. */
#include "base/order.h"
#include "parsers/decimal.h"
#include "scoring/charts/chart_file.h"

#include <stdlib.h>

bool chart_read_concept(const struct chart_file *file, const struct yaml_node *node,
                        const char *name, enum concept *concept)
{
    if (concept_find(text_of(name), concept) && concepts[*concept].type != VALUE_TIME &&
        (concept_is_observed(*concept) || *concept == CONCEPT_HOURS_SINCE_BIRTH ||
         *concept == CONCEPT_RESPIRATORY_SUPPORT))
        return true;
    return CHART_FAIL(file, node, "'%s' is not a concept that a chart can use, such as pulse",
                      name);
}

static bool is_quantity(enum concept concept)
{
    return concepts[concept].type == VALUE_QUANTITY && concept != CONCEPT_AGE;
}

bool chart_read_value(const struct chart_file *file, const struct yaml_node *node,
                      enum concept concept, int64_t *value)
{
    const struct concept_row *row = &concepts[concept];
    struct decimal number;
    int index = 0;
    bool yes = false;

    if (row->type == VALUE_ANSWER || row->is_yes_no) {
        bool is_read = row->is_yes_no ? yaml_bool(node, &yes, file->err)
                                      : yaml_choice(node, row->answers, &index, file->err);

        *value = index + yes;
        return is_read;
    }
    if (node->kind != YAML_SCALAR || !decimal_parse(text_of(node->text), &number) ||
        (!is_quantity(concept) && number.millionths % MILLIONTHS))
        return CHART_FAIL(file, node, "%s must be a%s number, not '%s'", node->key,
                          is_quantity(concept) ? "" : " whole", node->text);
    *value = is_quantity(concept) ? number.millionths : number.millionths / MILLIONTHS;
    return true;
}

bool chart_read_possible_value(const struct chart_file *file, const struct yaml_node *node,
                               enum concept concept, int64_t *value)
{
    struct range domain = chart_domain(file->chart, concept);

    return chart_read_value(file, node, concept, value) &&
           ((*value >= domain.least && *value <= domain.most) ||
            CHART_FAIL(file, node, "%s cannot be %s on this chart", concepts[concept].name,
                       node->text));
}

/* One end of a range, which has a key that includes its value and another that does not. */
static bool read_end(const struct chart_file *file, const struct yaml_node *map,
                     const char *const keys[2], enum concept concept, int64_t step, int64_t *end)
{
    const struct yaml_node *included = yaml_find(map, keys[0]);
    const struct yaml_node *excluded = yaml_find(map, keys[1]);
    const struct yaml_node *node = included ? included : excluded;

    if (included && excluded)
        return CHART_FAIL(file, excluded, "give either %s or %s, not both", keys[0], keys[1]);
    if (!node)
        return true;
    if (!chart_read_value(file, node, concept, end))
        return false;
    if (*end % step)
        return CHART_FAIL(file, node, "%s is finer than round_to", node->text);
    *end += excluded ? step : 0;
    return true;
}

bool chart_read_range(const struct chart_file *file, const struct yaml_node *map,
                      enum concept concept, int64_t step, struct range *range)
{
    *range = (struct range){-NO_LIMIT, NO_LIMIT};
    return read_end(file, map, (const char *const[]){"from", "over"}, concept, step,
                    &range->least) &&
           read_end(file, map, (const char *const[]){"to", "under"}, concept, -step,
                    &range->most) &&
           (range->least <= range->most ||
            CHART_FAIL(file, map, "this range ends before it starts"));
}

static bool read_condition(const struct chart_file *file, const struct yaml_node *node,
                           struct condition *condition)
{
    static const char *const keys[] = {"from", "over", "to", "under", NULL};

    if (!chart_read_concept(file, node, node->key, &condition->concept))
        return false;
    if (is_quantity(condition->concept))
        return CHART_FAIL(file, node, "a condition cannot be on a measurement such as %s",
                          node->key);
    if (node->kind == YAML_MAP)
        return yaml_check_keys(node, keys, file->err) &&
               chart_read_range(file, node, condition->concept, 1, &condition->range);
    if (!chart_read_possible_value(file, node, condition->concept, &condition->range.least))
        return false;
    condition->range.most = condition->range.least;
    return true;
}

bool chart_read_conditions(const struct chart_file *file, const struct yaml_node *map,
                           struct conditions *conditions)
{
    conditions->count = 0;
    if (!map)
        return true;
    if (!yaml_map(map, file->err))
        return false;
    if (map->count > MOST_CONDITIONS)
        return CHART_FAIL(file, map, "there can be at most %d conditions", MOST_CONDITIONS);
    for (size_t i = 0; i < map->count; i++) {
        if (!read_condition(file, &map->items[i], &conditions->items[conditions->count++]))
            return false;
    }
    return true;
}

struct range chart_domain(const struct chart *chart, enum concept concept)
{
    const struct concept_row *row = &concepts[concept];
    struct range answers = {0, -1};

    if (concept == CONCEPT_AGE)
        return chart->ages;
    if (concept == CONCEPT_HOURS_SINCE_BIRTH)
        return (struct range){0, NO_LIMIT};
    if (row->is_yes_no)
        return (struct range){0, 1};
    if (row->type != VALUE_ANSWER)
        return row->ranges && row->type == VALUE_WHOLE ? (struct range){row->least, row->most}
                                                       : (struct range){-NO_LIMIT, NO_LIMIT};
    while (row->answers[answers.most + 1])
        answers.most++;
    return answers;
}

void chart_add_value(struct buffer *out, enum concept concept, int64_t value)
{
    if (concepts[concept].is_yes_no)
        buffer_add_string(out, value ? "yes" : "no");
    else
        concept_add_value(out, concept, concept == CONCEPT_AGE ? value * MILLIONTHS : value);
}

static bool fail_near(const struct chart_file *file, const struct yaml_node *node,
                      const char *cause, enum concept concept, int64_t value)
{
    struct buffer shown = {0};

    chart_add_value(&shown, concept, value);
    error_set(file->err, "%s %s", cause, buffer_string(&shown));
    buffer_free(&shown);
    return yaml_blame(node, file->err);
}

bool chart_check_cover(const struct chart_file *file, struct ranged *rows, size_t count,
                       enum concept concept, int64_t step, struct range domain)
{
    qsort(rows, count, sizeof *rows, by_leading_int64);
    if (rows[0].range.least > domain.least)
        return fail_near(file, rows[0].node, "there is a gap: nothing covers values under", concept,
                         rows[0].range.least);
    for (size_t i = 1; i < count; i++) {
        int64_t last = rows[i - 1].range.most;

        if (rows[i].range.least <= last)
            return CHART_FAIL(file, rows[i].node, "this overlaps line %d", rows[i - 1].node->line);
        if (rows[i].range.least > last + step)
            return fail_near(
                file, rows[i].node,
                step == 1 && is_quantity(concept)
                    ? "there is a gap, unless round_to is set: nothing covers values just over"
                    : "there is a gap: nothing covers the value after",
                concept, last);
    }
    return rows[count - 1].range.most >= domain.most ||
           fail_near(file, rows[count - 1].node, "there is a gap: nothing covers values over",
                     concept, rows[count - 1].range.most);
}
