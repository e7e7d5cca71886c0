#include "base/embed.h"
#include "health/forms.h"
#include "health/words.h"
#include "parsers/calendar.h"
#include "parsers/markup.h"

EMBED_FILE(status_page_head, "conf/status-page.html")

static const char *const headlines[HEALTH_STATE_COUNT] = {
    [HEALTH_OK] = "All is well",
    [HEALTH_WARNING] = "Running, but it needs attention",
    [HEALTH_FAILING] = "Failing: the figures below may be out of date",
    [HEALTH_STOPPED] = "Stopped",
};

static void add_banner(struct buffer *out, const struct health *health)
{
    struct civil_time now = calendar_split(health->now);

    buffer_printf(
        out,
        "<header><h1>acuityd</h1><p>As of %04d-%02d-%02d %02d:%02d:%02d UTC</p></header>\n"
        "<main>\n<div id=\"state\" class=\"%s\" role=\"status\">\n",
        now.year, now.month, now.day, now.hour, now.minute, now.second,
        health_state_names[health->state]);
    markup_add_element(out, "h2", headlines[health->state]);
    for (size_t i = 0; i < health->problems.count; i++) {
        buffer_add_string(out, "<p>");
        markup_add_html(out, health->problems.items[i].words);
        buffer_printf(out, " <small>%s</small></p>\n", health->problems.items[i].name);
    }
    buffer_add_string(out, "</div>\n");
}

static void add_as_list(struct buffer *out, const struct health_table *table, int64_t now)
{
    struct short_words scratch;

    buffer_add_string(out, "<dl>\n");
    for (size_t i = 0; i < table->column_count; i++) {
        const struct health_column *column = &table->layout->columns[i];

        if (!column->heading)
            continue;
        buffer_add_string(out, "<div>");
        markup_add_element(out, "dt", column->heading);
        markup_add_element(out, "dd",
                           cell_words(&table->rows.items[0].cells[i], column->kind, now, &scratch));
        buffer_add_string(out, "</div>\n");
    }
    buffer_add_string(out, "</dl>\n");
}

/* A NULL row is the headings. */
static void add_row(struct buffer *out, const struct health_table *table,
                    const struct health_row *row, int64_t now)
{
    struct short_words scratch;

    buffer_add_string(out, row && row->troubled ? "<tr class=\"troubled\">" : "<tr>");
    for (size_t i = 0; i < table->column_count; i++) {
        const struct health_column *column = &table->layout->columns[i];
        bool words = cell_is_words(column->kind);

        if (column->heading && row)
            markup_add_element(out, words ? "td class=\"words\"" : "td",
                               cell_words(&row->cells[i], column->kind, now, &scratch));
        else if (column->heading)
            markup_add_element(out, words ? "th class=\"words\"" : "th", column->heading);
    }
    buffer_add_string(out, "</tr>\n");
}

static void add_as_grid(struct buffer *out, const struct health_table *table, int64_t now)
{
    buffer_add_string(out, "<div class=\"grid\" tabindex=\"0\"><table>\n<thead>");
    add_row(out, table, NULL, now);
    buffer_add_string(out, "</thead>\n");
    for (size_t i = 0; i < table->rows.count; i++)
        add_row(out, table, &table->rows.items[i], now);
    buffer_add_string(out, "</table></div>\n");
}

void health_write_page(struct buffer *out, const struct health *health)
{
    buffer_add(out, status_page_head());
    add_banner(out, health);
    for (size_t i = 0; i < health->tables.count; i++) {
        const struct health_table *table = health->tables.items[i];
        const struct health_layout *layout = table->layout;

        buffer_printf(out, "<section id=\"%s\">\n", layout->key);
        markup_add_element(out, "h2", layout->title);
        if (!layout->if_empty)
            add_as_list(out, table, health->now);
        else if (table->rows.count)
            add_as_grid(out, table, health->now);
        else
            markup_add_element(out, "p", layout->if_empty);
        if (layout->note && table->rows.count)
            markup_add_element(out, "p class=\"note\"", layout->note);
        buffer_add_string(out, "</section>\n");
    }
    buffer_add_string(out, "</main>\n</body>\n</html>\n");
}
