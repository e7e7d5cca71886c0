/* phenotype.h - what the subcommands of acuity phenotype share. */
#pragma once

#include "analysis/phenotype/reports/reports.h"
#include "cli/analysis/provenance.h"
#include "cli/analysis/publish.h"
#include "parsers/csv/csv_writer.h"

#include <stdio.h>

/* A study, applied to an export. Zero it, and let phenotyping_options() fill in the first six. */
struct phenotyping {
    const char *omop, *vocabulary;
    bool allows_missing_tables;
    int64_t least_shown;
    struct publish_options publish;
    struct provenance_of_report made;
    struct omop_source *source;
    struct study study;
    struct extract extract;
    struct cohorts cohorts;
    struct error error;
};

/* Where sample writes, and review reads, unless told otherwise. */
#define REVIEW_FOLDER "review"

#define OMOP_OPTION_ROWS(run)                                                                      \
    {"omop", 0, "PATH", "the OMOP tables: a folder, a zip or an SQLite file; required",            \
     .string = &(run)->omop},                                                                      \
        {"vocabulary", 0, "PATH", "the concept tables, if they lie elsewhere",                     \
         .string = &(run)->vocabulary},                                                            \
        {"allow-missing-tables", 0, NULL, "take a table that is not there as empty",               \
         .flag = &(run)->allows_missing_tables},                                                   \
    {                                                                                              \
        "min-cell-count", 0, "N", "withhold smaller counts, but not in JSON; default: 5",          \
            .integer = &(run)->least_shown                                                         \
    }

/* Reads the command line, whose first operand is the study file. */
struct operands phenotyping_options(struct phenotyping *run, const struct usage *usage, int argc,
                                    char **argv);

MUST_CHECK bool phenotyping_open(struct phenotyping *run);
/* Opens and reads the export, and builds the cohorts of the loaded study. */
MUST_CHECK bool phenotyping_read(struct phenotyping *run, struct extract_needs needs);

/* Publishes the report, or logs run->error if it is NULL. Frees all, and gives the exit status. */
int phenotyping_finish(struct phenotyping *run, struct report *report);

/* Makes a file that only its owner can read. It never replaces a file, which could hold a
 * reviewer's work. NULL after a failure. */
FILE *phenotyping_create(struct phenotyping *run, const char *path);
/* Removes the file if any of it could not be written. */
MUST_CHECK bool phenotyping_close(struct phenotyping *run, const char *path, FILE *file);
/* Both at once. */
MUST_CHECK bool phenotyping_save(struct phenotyping *run, const char *path, struct text contents);

/* Runs ATLAS definitions, finishes the run, and gives the exit status. `members` may be NULL. */
int phenotype_run_definitions(struct phenotyping *run, struct operands paths, const char *members);

int phenotype_cohort(int argc, char **argv);
int phenotype_evaluate(int argc, char **argv);
int phenotype_sample(int argc, char **argv);
int phenotype_review(int argc, char **argv);
