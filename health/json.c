#include "base/json.h"
#include "health/advice.h"
#include "health/forms.h"
#include "health/words.h"

static void add_cell(struct json *json, const struct health_column *column,
                     const struct health_cell *cell)
{
    if (cell_is_words(column->kind)) {
        json_string(json, column->key, cell->words);
    } else if (isnan(cell->number)) {
        json_null(json, column->key);
    } else if (column->kind == CELL_TIME) {
        json_time(json, column->key, (int64_t)cell->number);
    } else if (column->kind == CELL_YES_NO) {
        json_bool(json, column->key, cell->number != 0);
    } else if (column->kind == CELL_RANGE) {
        json_open_array(json, column->key);
        json_number(json, NULL, cell->number);
        json_number(json, NULL, cell->most);
        json_close_array(json);
    } else {
        json_number(json, column->key, cell->number);
    }
}

static void add_table(struct json *json, const struct health_table *table)
{
    const struct health_layout *layout = table->layout;
    bool is_list = layout->if_empty != NULL;

    if (is_list)
        json_open_array(json, layout->key);
    for (size_t row = 0; row < table->rows.count; row++) {
        json_open_object(json, is_list ? NULL : layout->key);
        for (size_t i = 0; i < table->column_count; i++)
            add_cell(json, &layout->columns[i], &table->rows.items[row].cells[i]);
        json_close_object(json);
    }
    if (is_list)
        json_close_array(json);
}

void health_write_json(struct buffer *out, const struct health *health)
{
    struct json json = {.out = out};

    json_open_object(&json, NULL);
    json_string(&json, "state", health_verdict(health));
    json_time(&json, "time", health->now);
    json_open_array(&json, "problems");
    for (size_t i = 0; i < health->problems.count; i++) {
        const struct health_problem *problem = &health->problems.items[i];

        json_open_object(&json, NULL);
        json_string(&json, "name", problem->name);
        json_string(&json, "severity", health_state_names[problem->severity]);
        json_string(&json, "text", problem->words);
        json_string(&json, "advice", advice_for(problem->name));
        json_close_object(&json);
    }
    json_close_array(&json);
    for (size_t i = 0; i < health->tables.count; i++)
        add_table(&json, health->tables.items[i]);
    json_close_object(&json);
    buffer_add_char(out, '\n');
}
