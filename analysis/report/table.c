#include "analysis/report/table.h"

#include "base/memory.h"
#include "parsers/markup.h"

#include <stdlib.h>

void table_add_cell(struct table *table, struct text text)
{
    struct buffer printable = {0};

    buffer_add_printable(&printable, text);
    LIST_APPEND(table, xstrdup(buffer_string(&printable)));
    buffer_free(&printable);
}

void table_start(struct table *table, const char *headings)
{
    for (struct text rest = text_of(headings);
         rest.length && table->columns < TABLE_MOST_COLUMNS;) {
        struct text heading = text_split(&rest, '|');
        bool to_right = text_starts_with(heading, TEXT(">"));

        table->to_right[table->columns++] = to_right;
        table_add_cell(table, text_skip(heading, to_right));
    }
}

static bool ends_row(const struct table *table, size_t cell)
{
    return (cell + 1) % table->columns == 0 || cell + 1 == table->count;
}

void table_add_text(struct buffer *out, const struct table *table)
{
    size_t widths[TABLE_MOST_COLUMNS] = {0};

    for (size_t i = 0; i < table->count; i++) {
        size_t *width = &widths[i % table->columns];

        *width = GREATER(*width, markup_width(text_of(table->items[i])));
    }
    for (size_t i = 0; i < table->count; i++) {
        size_t column = i % table->columns;
        int spare = (int)(widths[column] - markup_width(text_of(table->items[i])));
        int before = table->to_right[column] ? spare : 0;

        buffer_printf(out, "  %*s%s%*s", before, "", table->items[i], spare - before, "");
        if (!ends_row(table, i))
            continue;
        while (out->length && out->bytes[out->length - 1] == ' ')
            out->length--;
        buffer_add_char(out, '\n');
    }
}

void table_add_html(struct buffer *out, const struct table *table)
{
    static const char *const openings[2][2] = {{"td", "td class=n"}, {"th", "th class=n"}};

    buffer_add_string(out, "<div class=table><table><thead>");
    for (size_t i = 0; i < table->count; i++) {
        size_t column = i % table->columns;

        if (column == 0)
            buffer_add_string(out, i == table->columns ? "</thead><tbody><tr>" : "<tr>");
        markup_add_element(out, openings[i < table->columns][table->to_right[column]],
                           table->items[i]);
        if (ends_row(table, i))
            buffer_add_string(out, "</tr>");
    }
    buffer_add_string(out, "</table></div>\n");
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->items[i]);
    free(table->items);
    *table = (struct table){0};
}
