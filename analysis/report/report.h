/* report.h - a command's findings, described once. From them come the terminal summary and one
 * self-contained, printable HTML page.
 *
 * All text is plain, and may come from outside: each form escapes it. Parts appear in the order
 * given, but for the verdicts, which are gathered at the top. */
#pragma once

#include "analysis/report/plot.h"
#include "base/json.h"

struct report;

struct report *report_new(const char *title);
void report_free(struct report *report);

/* A line under the title that says what the data were. */
PRINTF_LIKE(2) void report_subtitle(struct report *report, const char *format, ...);

enum report_verdict { VERDICT_GOOD, VERDICT_CAUTION, VERDICT_POOR, VERDICT_UNKNOWN };

/* "good", "caution", "poor" or "unknown". */
const char *report_verdict_name(enum report_verdict verdict);

/* A short headline, then a few plain sentences. A report may have several. */
PRINTF_LIKE(4)
void report_verdict(struct report *report, enum report_verdict verdict, const char *headline,
                    const char *format, ...);

PRINTF_LIKE(2) void report_heading(struct report *report, const char *format, ...);
PRINTF_LIKE(2) void report_subheading(struct report *report, const char *format, ...);
PRINTF_LIKE(2) void report_paragraph(struct report *report, const char *format, ...);
/* Small print, such as a method or how to read a table. On the page only. */
PRINTF_LIKE(2) void report_note(struct report *report, const char *format, ...);

/* Starts a table. `columns` holds the headings, split by |; one that starts with > is set to the
 * right, for numbers: "Unit|>Visits|>AUC". Cells then fill it row by row, until any other part. */
void report_table(struct report *report, const char *columns);
PRINTF_LIKE(2) void report_cell(struct report *report, const char *format, ...);

/* On the page only. Plots that follow one another stand side by side. Nothing is kept. */
void report_plot(struct report *report, const struct plot *plot);

/* While this is on, parts are left out of the terminal summary. */
void report_page_only(struct report *report, bool page_only);

/* The writer of the --json form, inside its outer object. */
struct json *report_json(struct report *report);

enum report_form { REPORT_TEXT, REPORT_HTML, REPORT_JSON };

void report_write(struct report *report, enum report_form form, struct buffer *out);
