#include "analysis/report/report.h"

#include "analysis/report/table.h"
#include "base/embed.h"
#include "base/markup.h"
#include "base/memory.h"
#include "base/version.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

EMBED_FILE(report_style, "conf/report.css")

struct forms {
    struct buffer text, html;
};

struct report {
    char *title;
    struct forms subtitles, verdicts, body;
    struct {
        struct buffer html;
        size_t entries, section, subsection;
    } contents;
    struct table table;
    bool in_plots, page_only;
    struct buffer json_bytes;
    struct json json;
};

static const struct {
    const char *class, *label;
} verdicts[] = {
    [VERDICT_GOOD] = {"good", "Good"},
    [VERDICT_CAUTION] = {"caution", "Caution"},
    [VERDICT_POOR] = {"poor", "Poor"},
    [VERDICT_UNKNOWN] = {"unknown", "Not known"},
};

/* Sets `text` to the enclosing function's format and arguments, formatted. The caller frees it. */
#define FORMAT_INTO(text, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        if (vasprintf(&(text), format, arguments) < 0)                                             \
            out_of_memory();                                                                       \
        va_end(arguments);                                                                         \
    } while (0)

struct report *report_new(const char *title)
{
    struct report *report = xcalloc(1, sizeof *report);

    report->title = xstrdup(title);
    report->json.out = &report->json_bytes;
    return report;
}

static void free_forms(struct forms *forms)
{
    buffer_free(&forms->text);
    buffer_free(&forms->html);
}

void report_free(struct report *report)
{
    free(report->title);
    free_forms(&report->subtitles);
    free_forms(&report->verdicts);
    free_forms(&report->body);
    buffer_free(&report->contents.html);
    table_free(&report->table);
    buffer_free(&report->json_bytes);
    free(report);
}

static void end_part(struct report *report)
{
    if (report->in_plots)
        buffer_add_string(&report->body.html, "</div>\n");
    report->in_plots = false;
    if (!report->table.columns)
        return;
    table_add_html(&report->body.html, &report->table);
    if (!report->page_only) {
        buffer_add_char(&report->body.text, '\n');
        table_add_text(&report->body.text, &report->table);
    }
    table_free(&report->table);
}

void report_subtitle(struct report *report, const char *format, ...)
{
    char *text;

    FORMAT_INTO(text, format);
    markup_add_wrapped(&report->subtitles.text, text, 0);
    markup_add_element(&report->subtitles.html, "p class=subtitle", text);
    free(text);
}

const char *report_verdict_name(enum report_verdict verdict)
{
    return verdicts[verdict].class;
}

void report_verdict(struct report *report, enum report_verdict verdict, const char *headline,
                    const char *format, ...)
{
    struct forms *forms = &report->verdicts;
    struct buffer labelled = {0};
    char *text;

    FORMAT_INTO(text, format);
    buffer_printf(&labelled, "[%s] %s", verdicts[verdict].label, headline);
    buffer_add_char(&forms->text, '\n');
    markup_add_wrapped(&forms->text, buffer_string(&labelled), 0);
    buffer_free(&labelled);
    markup_add_wrapped(&forms->text, text, 2);
    buffer_printf(&forms->html, "<section class=\"verdict %s\">", verdicts[verdict].class);
    markup_add_element(&forms->html, "span", verdicts[verdict].label);
    markup_add_element(&forms->html, "h2", headline);
    markup_add_element(&forms->html, "p", text);
    buffer_add_string(&forms->html, "</section>\n");
    free(text);
}

/* A browser cannot give the contents their pages, so on paper a section is found by its number. */
static void add_heading_html(struct report *report, bool is_sub, const char *text)
{
    struct buffer *html = &report->body.html, *list = &report->contents.html;
    char number[48];

    is_sub = is_sub && report->contents.section;
    report->contents.subsection = is_sub ? report->contents.subsection + 1 : 0;
    report->contents.section += !is_sub;
    report->contents.entries++;
    if (is_sub)
        snprintf(number, sizeof number, "%zu.%zu", report->contents.section,
                 report->contents.subsection);
    else
        snprintf(number, sizeof number, "%zu", report->contents.section);
    buffer_printf(html, "<h%d id=s%s data-number=%s>", 2 + is_sub, number, number);
    markup_add_html(html, text);
    buffer_printf(html, "</h%d>\n", 2 + is_sub);
    buffer_printf(list, "<li%s><a href=\"#s%s\" data-number=%s>", is_sub ? " class=sub" : "",
                  number, number);
    markup_add_html(list, text);
    buffer_add_string(list, "</a></li>\n");
}

enum prose { HEADING, SUBHEADING, PARAGRAPH };

/* Takes the text. */
static void add_prose(struct report *report, enum prose kind, char *text)
{
    struct buffer *out = &report->body.text;

    end_part(report);
    if (kind == PARAGRAPH)
        markup_add_element(&report->body.html, "p", text);
    else
        add_heading_html(report, kind == SUBHEADING, text);
    if (!report->page_only) {
        buffer_add_char(out, '\n');
        markup_add_wrapped(out, text, 0);
        for (size_t i = LESSER(markup_width(text_of(text)), 80); kind == HEADING && i > 0; i--)
            buffer_add_string(out, i > 1 ? "-" : "-\n");
    }
    free(text);
}

void report_heading(struct report *report, const char *format, ...)
{
    char *text;

    FORMAT_INTO(text, format);
    add_prose(report, HEADING, text);
}

void report_subheading(struct report *report, const char *format, ...)
{
    char *text;

    FORMAT_INTO(text, format);
    add_prose(report, SUBHEADING, text);
}

void report_paragraph(struct report *report, const char *format, ...)
{
    char *text;

    FORMAT_INTO(text, format);
    add_prose(report, PARAGRAPH, text);
}

void report_note(struct report *report, const char *format, ...)
{
    char *text;

    FORMAT_INTO(text, format);
    end_part(report);
    markup_add_element(&report->body.html, "p class=note", text);
    free(text);
}

void report_table(struct report *report, const char *columns)
{
    end_part(report);
    table_start(&report->table, columns);
}

void report_cell(struct report *report, const char *format, ...)
{
    char *text;

    FORMAT_INTO(text, format);
    table_add_cell(&report->table, text_of(text));
    free(text);
}

void report_plot(struct report *report, const struct plot *plot)
{
    if (!report->in_plots) {
        end_part(report);
        buffer_add_string(&report->body.html, "<div class=plots>\n");
        report->in_plots = true;
    }
    plot_add_html(&report->body.html, plot);
}

void report_page_only(struct report *report, bool page_only)
{
    if (report->table.columns)
        end_part(report);
    report->page_only = page_only;
}

struct json *report_json(struct report *report)
{
    return &report->json;
}

static void write_html(const struct report *report, struct buffer *out)
{
    enum { FEWEST_FOR_CONTENTS = 3 };

    buffer_add_string(out, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
                           "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
                           "<meta http-equiv=Content-Security-Policy "
                           "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n");
    markup_add_element(out, "title", report->title);
    buffer_printf(out, "<style>\n%.*s</style>\n<main>\n", TEXT_ARGS(report_style()));
    markup_add_element(out, "h1", report->title);
    buffer_add(out, buffer_text(&report->subtitles.html));
    buffer_add(out, buffer_text(&report->verdicts.html));
    if (report->contents.entries >= FEWEST_FOR_CONTENTS)
        buffer_printf(out, "<nav><h2>Contents</h2>\n<ul>\n%.*s</ul></nav>\n",
                      TEXT_ARGS(buffer_text(&report->contents.html)));
    buffer_add(out, buffer_text(&report->body.html));
    buffer_add_string(out, "<footer>Made by acuity " ACUITYD_VERSION ". These figures inform a "
                           "clinical safety review; they are not an approval.</footer>\n"
                           "</main>\n</html>\n");
}

void report_write(struct report *report, enum report_form form, struct buffer *out)
{
    end_part(report);
    if (form == REPORT_HTML) {
        write_html(report, out);
    } else if (form == REPORT_JSON) {
        buffer_add_char(out, '{');
        buffer_add(out, buffer_text(&report->json_bytes));
        buffer_add_string(out, "}\n");
    } else {
        markup_add_wrapped(out, report->title, 0);
        buffer_add(out, buffer_text(&report->subtitles.text));
        buffer_add(out, buffer_text(&report->verdicts.text));
        buffer_add(out, buffer_text(&report->body.text));
    }
}
