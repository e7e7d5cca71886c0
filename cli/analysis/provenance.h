/* provenance.h - what a report was made from, so that a reader can make it again. */
#pragma once

#include "analysis/report/report.h"
#include "base/options.h"

struct settings;

struct provenance_of_report {
    const char *command; /* such as "acuity validate feed" */
    int argc;
    char **argv; /* the first is the command's own name */
    struct operands files;
    const char *other_file; /* or NULL */
    bool from_store;
    const struct settings *settings; /* or NULL, if the command has none */
    struct operands more_files;      /* others that it read, which the command line may not name */
    const char *exports[2]; /* or NULL; folders or archives, too large to read again for a digest */
};

/* Adds a section, and "provenance" to the JSON: the version, the command line, each file with its
 * size and SHA-256, and the configuration. */
void provenance_add(struct report *report, const struct provenance_of_report *made);
