#include "health/advice.h"
#include "health/forms.h"

static void add_label_value(struct buffer *out, const char *value)
{
    struct buffer printable = {0};

    buffer_add_printable(&printable, text_of(value));
    for (const char *at = buffer_string(&printable); *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add_char(out, '\\');
        buffer_add_char(out, *at);
    }
    buffer_free(&printable);
}

static void add_sample(struct buffer *out, const struct health_table *table,
                       const struct health_row *row, const char *metric, const char *part,
                       double value)
{
    char separator = '{';

    if (isnan(value) || row->has_no_metrics)
        return;
    buffer_printf(out, "acuityd_%s", metric);
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->layout->columns[i].kind != CELL_NAME)
            continue;
        buffer_printf(out, "%c%s=\"", separator, table->layout->columns[i].key);
        add_label_value(out, row->cells[i].words);
        buffer_add_char(out, '"');
        separator = ',';
    }
    if (part)
        buffer_printf(out, "%c%s", separator, part);
    buffer_printf(out, "%s %.15g\n", part || separator == ',' ? "}" : "", value);
}

static void add_column(struct buffer *out, const struct health_table *table, size_t index)
{
    const struct health_column *column = &table->layout->columns[index];
    const char *metric = column->metric;
    const char *last_word = strrchr(metric, '_');
    bool counts = last_word && strcmp(last_word, "_total") == 0;

    if (column->help)
        buffer_printf(out, "# HELP acuityd_%s %s\n# TYPE acuityd_%s %s\n", metric, column->help,
                      metric, counts ? "counter" : "gauge");
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct health_row *row = &table->rows.items[i];
        const struct health_cell *cell = &row->cells[index];

        if (column->kind == CELL_RANGE) {
            add_sample(out, table, row, metric, "bound=\"least\"", cell->number);
            add_sample(out, table, row, metric, "bound=\"most\"", cell->most);
        } else {
            add_sample(out, table, row, metric, column->part, cell->number);
        }
    }
}

static void add_problems(struct buffer *out, const struct health *health)
{
    const struct advice_list *all = advice_all();

    buffer_add_string(out, "# HELP acuityd_problem Whether the status shows the problem.\n"
                           "# TYPE acuityd_problem gauge\n");
    for (size_t i = 0; i < all->count; i++)
        buffer_printf(out, "acuityd_problem{name=\"%s\"} %d\n", all->items[i].problem,
                      health_has_problem(health, all->items[i].problem));
}

void health_write_metrics(struct buffer *out, const struct health *health)
{
    add_problems(out, health);
    for (size_t i = 0; i < health->tables.count; i++) {
        const struct health_table *table = health->tables.items[i];

        for (size_t column = 0; column < table->column_count; column++) {
            if (table->layout->columns[column].metric)
                add_column(out, table, column);
        }
    }
}
