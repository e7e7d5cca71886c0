#include "analysis/report/table.h"

#include "base/markup.h"
#include "base/memory.h"

#include <stdlib.h>

enum { WIDEST_LINE = 120 };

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

/* Breaks only at spaces, so that a path or a digest can still be copied. */
static void add_wrapped(struct buffer *out, const char *text, size_t indent)
{
    size_t reached = indent;

    for (struct text rest = text_of(text); rest.length;) {
        struct text word = text_split(&rest, ' ');

        if (reached > indent && reached + 1 + markup_width(word) > WIDEST_LINE) {
            buffer_printf(out, "\n%*s", (int)indent, "");
            reached = indent;
        }
        buffer_printf(out, " %.*s", TEXT_ARGS(word));
        reached += 1 + markup_width(word);
    }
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

        if (table->columns == 2 && column == 1 && !table->to_right[column]) {
            buffer_add_char(out, ' ');
            add_wrapped(out, table->items[i], strlen("  ") + widths[0] + strlen(" "));
        } else {
            buffer_printf(out, "  %*s%s%*s", before, "", table->items[i], spare - before, "");
        }
        if (!ends_row(table, i))
            continue;
        while (out->length && out->bytes[out->length - 1] == ' ')
            out->length--;
        buffer_add_char(out, '\n');
    }
}

/* Only such a cell may break within a word: otherwise a narrow column breaks its short words too.
 */
static bool has_long_word(const char *text)
{
    enum { LONGEST_KEPT_WHOLE = 14 };

    for (struct text rest = text_of(text); rest.length;) {
        if (markup_width(text_split(&rest, ' ')) > LONGEST_KEPT_WHOLE)
            return true;
    }
    return false;
}

/* What follows a figure in brackets can then take a line of its own. */
static void add_figure_html(struct buffer *out, const char *text)
{
    const char *brackets = strstr(text, " (");
    char *figure = xstrndup(text, brackets ? (size_t)(brackets - text) + 1 : strlen(text));

    markup_add_html(out, figure);
    if (brackets)
        markup_add_element(out, "span", brackets + 1);
    free(figure);
}

/* On a phone a wide table is stacked, and each cell then shows its column's heading. */
static void add_cell_html(struct buffer *out, const struct table *table, size_t cell, bool is_wide)
{
    size_t column = cell % table->columns;
    const char *tag = cell < table->columns ? "th" : "td", *text = table->items[cell];
    bool is_indented = column == 0 && text[0] == ' ';

    buffer_printf(out, "<%s%s", tag,
                  table->to_right[column] ? " class=n"
                  : is_indented           ? " class=sub"
                                          : "");
    if (is_wide && cell >= table->columns) {
        buffer_add_string(out, " data-column=\"");
        markup_add_html(out, table->items[column]);
        buffer_add_char(out, '"');
    }
    buffer_add_string(out, has_long_word(text) ? " data-long-word>" : ">");
    if (table->to_right[column] && cell >= table->columns)
        add_figure_html(out, text);
    else
        markup_add_html(out, text);
    buffer_printf(out, "</%s>\n", tag);
}

void table_add_html(struct buffer *out, const struct table *table)
{
    enum { MOST_ON_A_PHONE = 4, MOST_ROWS_KEPT_WHOLE = 20 };
    bool is_wide = table->columns > MOST_ON_A_PHONE;

    buffer_printf(out, "<div class=\"table%s%s\"><table><thead>", is_wide ? " wide" : "",
                  table->count / table->columns > MOST_ROWS_KEPT_WHOLE ? " long" : "");
    for (size_t i = 0; i < table->count; i++) {
        if (i % table->columns == 0)
            buffer_add_string(out, i == table->columns ? "</thead><tbody><tr>" : "<tr>");
        add_cell_html(out, table, i, is_wide);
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
