/* publish.h - the --json and --html options of every command that makes a report. */
#pragma once

#include "analysis/report/report.h"
#include "base/options.h"

struct publish_options {
    bool json;
    const char *html;
};

/* Two rows for a command's table of options. */
#define PUBLISH_OPTION_ROWS(options)                                                               \
    {"json", 0, NULL, "print every figure as JSON, not the summary", .flag = &(options)->json},    \
    {                                                                                              \
        "html", 0, "FILE", "also write a printable page with plots", .string = &(options)->html    \
    }

/* Prints the summary or the JSON, writes the page if asked to, and frees the report. Returns the
 * exit status. */
int publish_report(struct report *report, const struct publish_options *options);

/* Writes a whole file, or standard output for "-". Logs the cause of a failure. */
MUST_CHECK bool publish_file(const char *path, struct text contents);

/* The same for patient data: the file must be new, and only its owner can read it. */
MUST_CHECK bool publish_private_file(const char *path, struct text contents);
