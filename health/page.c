/* page.c - the status page: the state and its problems, the leading figures, and then the rest. */
#include "base/embed.h"
#include "base/markup.h"
#include "health/advice.h"
#include "health/forms.h"
#include "health/words.h"

#include <stdlib.h>

EMBED_FILE(status_page_head, "conf/status-page.html")

enum { BAR_STEP = 5, BAR_WIDTH = 4, PLOT_HEIGHT = 40 };

struct headline {
    const char *style, *words;
};

static struct headline headline_of(const struct health *health)
{
    static const char *const words[HEALTH_STATE_COUNT] = {
        [HEALTH_OK] = "All is well",
        [HEALTH_WARNING] = "Needs attention",
        [HEALTH_FAILING] = "Failing: the figures may be out of date",
        [HEALTH_STOPPED] = "Stopped",
    };

    if (health->state == HEALTH_OK && health->is_standby)
        return (struct headline){"waiting", "Standing by: another daemon is active"};
    if (health->state == HEALTH_OK && health->awaits_first_message)
        return (struct headline){"waiting", "Waiting for the first message"};
    return (struct headline){health_state_names[health->state], words[health->state]};
}

static void add_site_time(struct buffer *out, const struct health *health)
{
    int offset = timezone_offset(health->zone, health->now);
    struct civil_time now = calendar_split(health->now + offset);

    buffer_printf(out, "%04d-%02d-%02d %02d:%02d:%02d (UTC", now.year, now.month, now.day, now.hour,
                  now.minute, now.second);
    if (offset)
        buffer_printf(out, "%c%02d:%02d", offset < 0 ? '-' : '+', abs(offset) / (int)HOUR,
                      abs(offset) / (int)MINUTE % 60);
    buffer_add_char(out, ')');
}

static void add_advice(struct buffer *out, const char *advice)
{
    struct buffer html = {0};

    markup_add_html(&html, advice);
    buffer_add_string(out, "<p class=\"advice\">");
    for (struct text rest = buffer_text(&html); rest.length;) {
        buffer_add(out, text_split(&rest, '`'));
        if (rest.length) {
            struct text code = text_split(&rest, '`');

            buffer_printf(out, "<code>%.*s</code>", TEXT_ARGS(code));
        }
    }
    buffer_add_string(out, "</p>\n");
    buffer_free(&html);
}

static void add_banner(struct buffer *out, const struct health *health)
{
    struct headline headline = headline_of(health);

    buffer_printf(out,
                  "<title>%s - acuityd</title>\n</head>\n<body>\n<header><h1>acuityd</h1><p>As of ",
                  headline.words);
    add_site_time(out, health);
    buffer_printf(out, "</p></header>\n<main>\n<div id=\"state\" class=\"%s\" role=\"status\">\n",
                  headline.style);
    markup_add_element(out, "h2", headline.words);
    if (health->awaits_first_message)
        markup_add_element(out, "p", "No message has come since acuityd started.");
    for (size_t i = 0; i < health->problems.count; i++) {
        const struct health_problem *problem = &health->problems.items[i];

        buffer_add_string(out, "<p class=\"problem\">");
        markup_add_html(out, problem->words);
        buffer_printf(out, " <small>%s</small></p>\n", problem->name);
        if (health_ends_a_run(health, i))
            add_advice(out, advice_for(problem->name));
    }
    buffer_add_string(out, "</div>\n");
}

static void add_plot(struct buffer *out, const struct health_plot *plot)
{
    double most = 0;

    for (int i = 0; i < PLOT_STEPS; i++)
        most = fmax(most, plot->values[i]);
    buffer_printf(out,
                  "<figure><figcaption>%s <small>peak %.0f</small></figcaption>\n"
                  "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" aria-hidden=\"true\">",
                  plot->title, most, PLOT_STEPS * BAR_STEP, PLOT_HEIGHT);
    for (int i = 0; i < PLOT_STEPS; i++) {
        bool known = !isnan(plot->values[i]);
        /* Rounded up, so that a little never looks like none. */
        int height = known ? (int)ceil(PLOT_HEIGHT * plot->values[i] / fmax(most, 1)) : PLOT_HEIGHT;

        buffer_printf(out, "<rect%s x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"></rect>",
                      known ? "" : " class=\"unknown\"", i * BAR_STEP, PLOT_HEIGHT - height,
                      known ? BAR_WIDTH : BAR_STEP, height);
    }
    buffer_add_string(out, "</svg>\n<p><span>24 hours ago</span><span>now</span></p></figure>\n");
}

static void add_plots(struct buffer *out, const struct health *health)
{
    buffer_add_string(out, "<section id=\"plots\"><h2>The last day</h2>\n<div>\n");
    for (size_t i = 0; i < health->plots.count; i++)
        add_plot(out, &health->plots.items[i]);
    buffer_add_string(out, "</div>\n<p class=\"note\">Each bar is half an hour. Grey is the time "
                           "before acuityd last started.</p></section>\n");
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

/* A NULL row is the headings. A cell repeats its own, for a screen too narrow for a table. */
static void add_row(struct buffer *out, const struct health_table *table,
                    const struct health_row *row, int64_t now)
{
    const char *tag = row ? "td" : "th";
    struct short_words scratch;

    buffer_add_string(out, row && row->troubled ? "<tr class=\"troubled\">" : "<tr>");
    for (size_t i = 0; i < table->column_count; i++) {
        const struct health_column *column = &table->layout->columns[i];

        if (!column->heading)
            continue;
        buffer_printf(out, "<%s%s data-heading=\"%s\">", tag,
                      cell_is_words(column->kind) ? " class=\"words\"" : "", column->heading);
        markup_add_html(out, row ? cell_words(&row->cells[i], column->kind, now, &scratch)
                                 : column->heading);
        buffer_printf(out, "</%s>", tag);
    }
    buffer_add_string(out, "</tr>\n");
}

static void add_as_grid(struct buffer *out, const struct health_table *table, int64_t now)
{
    buffer_add_string(out, "<table>\n<thead>");
    add_row(out, table, NULL, now);
    buffer_add_string(out, "</thead>\n");
    for (size_t i = 0; i < table->rows.count; i++)
        add_row(out, table, &table->rows.items[i], now);
    buffer_add_string(out, "</table>\n");
}

static void add_contents(struct buffer *out, const struct health_table *table, int64_t now)
{
    const struct health_layout *layout = table->layout;

    if (!layout->if_empty)
        add_as_list(out, table, now);
    else if (table->rows.count)
        add_as_grid(out, table, now);
    else
        markup_add_element(out, "p", layout->if_empty);
    if (layout->note && table->rows.count)
        markup_add_element(out, "p class=\"note\"", layout->note);
}

static bool is_troubled(const struct health_table *table)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        if (table->rows.items[i].troubled)
            return true;
    }
    return false;
}

static void add_leading(struct buffer *out, const struct health_table *table, int64_t now)
{
    buffer_printf(out, "<section id=\"%s\" class=\"leading\">\n", table->layout->key);
    markup_add_element(out, "h2", table->layout->title);
    add_contents(out, table, now);
    buffer_add_string(out, "</section>\n");
}

static void add_folded(struct buffer *out, const struct health_table *table, int64_t now, bool open)
{
    buffer_printf(out, "<details id=\"%s\"%s><summary>", table->layout->key,
                  open || is_troubled(table) ? " open=\"\"" : "");
    markup_add_element(out, "h2", table->layout->title);
    buffer_add_string(out, "</summary>\n");
    add_contents(out, table, now);
    buffer_add_string(out, "</details>\n");
}

static void write_page(struct buffer *out, const struct health *health, bool unfolded)
{
    buffer_add(out, status_page_head());
    add_banner(out, health);
    for (size_t i = 0; i < health->tables.count; i++) {
        if (health->tables.items[i]->layout->leads)
            add_leading(out, health->tables.items[i], health->now);
    }
    add_plots(out, health);
    buffer_add_string(out, unfolded ? "<nav><a href=\"./\">Fold the details away</a></nav>\n"
                                    : "<nav><a href=\"all\">Keep every section open</a></nav>\n");
    for (size_t i = 0; i < health->tables.count; i++) {
        if (!health->tables.items[i]->layout->leads)
            add_folded(out, health->tables.items[i], health->now, unfolded);
    }
    buffer_add_string(out, "</main>\n</body>\n</html>\n");
}

void health_write_page(struct buffer *out, const struct health *health)
{
    write_page(out, health, false);
}

void health_write_unfolded_page(struct buffer *out, const struct health *health)
{
    write_page(out, health, true);
}
