#include "cli/text_table.h"

#include "base/memory.h"

#include <stdlib.h>

enum { GAP = 2 };

struct text_table text_table_new(const char *const *headings)
{
    struct text_table table = {0};

    for (; headings[table.column_count]; table.column_count++)
        buffer_add_string(text_table_cell(&table), headings[table.column_count]);
    return table;
}

struct buffer *text_table_cell(struct text_table *table)
{
    LIST_APPEND(&table->starts, table->text.length);
    return &table->text;
}

static struct text cell_at(const struct text_table *table, size_t index)
{
    size_t end =
        index + 1 < table->starts.count ? table->starts.items[index + 1] : table->text.length;

    return text_skip(text_head(buffer_text(&table->text), end), table->starts.items[index]);
}

/* In characters. */
static size_t width_of(struct text text)
{
    size_t width = 0;

    for (size_t i = 0; i < text.length; i++)
        width += (text.at[i] & 0xC0) != 0x80;
    return width;
}

void text_table_finish(struct text_table *table, struct buffer *out)
{
    size_t *widths = xcalloc(table->column_count, sizeof *widths);
    size_t owed = 0; /* spaces, so that no line ends with any */

    for (size_t i = 0; i < table->starts.count; i++) {
        size_t *width = &widths[i % table->column_count];

        *width = GREATER(*width, width_of(cell_at(table, i)));
    }
    for (size_t i = 0; i < table->starts.count; i++) {
        struct text cell = cell_at(table, i);

        for (; cell.length && owed; owed--)
            buffer_add_char(out, ' ');
        buffer_add(out, cell);
        owed += widths[i % table->column_count] - width_of(cell) + GAP;
        if ((i + 1) % table->column_count == 0) {
            buffer_add_char(out, '\n');
            owed = 0;
        }
    }
    free(widths);
    free(table->starts.items);
    buffer_free(&table->text);
}
