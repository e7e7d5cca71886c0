#include "base/markup.h"
#include "base/memory.h"
#include "health/advice.h"
#include "health/forms.h"
#include "health/words.h"

#include <stdlib.h>

/* Past this many, only the troubled rows are listed. */
enum { MOST_ROWS = 12, LABEL_WIDTH = 28, ADVICE_INDENT = 4 };

static void add_problem(struct buffer *out, const struct health_problem *problem)
{
    buffer_printf(out, "%s: ", problem->name);
    buffer_add_printable(out, text_of(problem->words));
    buffer_add_char(out, '\n');
}

void health_write_summary(struct buffer *out, const struct health *health)
{
    buffer_printf(out, "%s\n", health_verdict(health));
    for (size_t i = 0; i < health->problems.count; i++)
        add_problem(out, &health->problems.items[i]);
}

static void add_as_list(struct buffer *out, const struct health_table *table, int64_t now)
{
    struct short_words scratch;

    for (size_t i = 0; i < table->column_count; i++) {
        const struct health_column *column = &table->layout->columns[i];
        const struct health_cell *cell = &table->rows.items[0].cells[i];

        if (!column->heading)
            continue;
        buffer_printf(out, "  %-*s", LABEL_WIDTH, column->heading);
        buffer_add_printable(out, text_of(cell_words(cell, column->kind, now, &scratch)));
        buffer_add_char(out, '\n');
    }
}

/* A NULL row is the headings. Widens any column that is too narrow, so a first pass measures. */
static void add_line(struct buffer *out, const struct health_table *table,
                     const struct health_row *row, int64_t now, size_t *widths)
{
    struct short_words scratch;
    size_t gap = 1;

    buffer_add_char(out, row && row->troubled ? '!' : ' ');
    for (size_t i = 0; i < table->column_count; i++) {
        const struct health_column *column = &table->layout->columns[i];

        if (!column->heading)
            continue;

        struct text words = text_of(row ? cell_words(&row->cells[i], column->kind, now, &scratch)
                                        : column->heading);
        size_t width = markup_width(words);
        bool left = cell_is_words(column->kind);

        widths[i] = GREATER(widths[i], width);
        buffer_printf(out, "%*s", (int)(gap + (left ? 0 : widths[i] - width)), "");
        buffer_add_printable(out, words);
        gap = 2 + (left ? widths[i] - width : 0);
    }
    buffer_add_char(out, '\n');
}

static void add_lines(struct buffer *out, const struct health_table *table, int64_t now,
                      size_t *widths)
{
    size_t left_out = 0;

    add_line(out, table, NULL, now, widths);
    for (size_t i = 0; i < table->rows.count; i++) {
        if (i < MOST_ROWS || table->rows.items[i].troubled)
            add_line(out, table, &table->rows.items[i], now, widths);
        else
            left_out++;
    }
    if (left_out)
        buffer_printf(out, "  and %zu more, which --json lists\n", left_out);
}

static void add_as_grid(struct buffer *out, const struct health_table *table, int64_t now)
{
    size_t *widths = xcalloc(table->column_count, sizeof *widths);
    size_t start = out->length;

    add_lines(out, table, now, widths);
    out->length = start;
    add_lines(out, table, now, widths);
    free(widths);
}

void health_write_text(struct buffer *out, const struct health *health)
{
    buffer_printf(out, "acuityd: %s\n", health_verdict(health));
    if (health->awaits_first_message)
        buffer_add_string(out, "No message has come since it started.\n");
    for (size_t i = 0; i < health->problems.count; i++) {
        add_problem(out, &health->problems.items[i]);
        if (health_ends_a_run(health, i))
            markup_add_wrapped(out, advice_for(health->problems.items[i].name), ADVICE_INDENT);
    }
    for (size_t i = 0; i < health->tables.count; i++) {
        const struct health_table *table = health->tables.items[i];

        buffer_printf(out, "\n%s\n", table->layout->title);
        if (!table->layout->if_empty)
            add_as_list(out, table, health->now);
        else if (table->rows.count)
            add_as_grid(out, table, health->now);
        else
            buffer_printf(out, "  %s\n", table->layout->if_empty);
    }
}
