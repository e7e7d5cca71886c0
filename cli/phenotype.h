/* phenotype.h - what the subcommands of acuity phenotype share. */
#pragma once

#include "analysis/phenotype/reports/reports.h"
#include "cli/publish.h"

/* A study, applied to an export. Zero it, and let the options fill in the first two. */
struct phenotyping {
    const char *folder;
    struct publish_options publish;
    struct study study;
    struct extract extract;
    struct cohorts cohorts;
    struct error error;
};

/* Where sample writes, and review reads, unless told otherwise. */
#define REVIEW_FOLDER "review"

#define OMOP_OPTION_ROW(run)                                                                       \
    {                                                                                              \
        "omop", 0, "DIR", "the folder of OMOP CSV tables; required", .string = &(run)->folder      \
    }

/* Reads the command line, whose first operand is the study file. */
struct operands phenotyping_options(struct phenotyping *run, const struct usage *usage, int argc,
                                    char **argv);

/* Reads the export and builds the cohorts of the loaded study. */
MUST_CHECK bool phenotyping_read(struct phenotyping *run, struct extract_needs needs);

/* Publishes the report, or logs run->error if it is NULL. Frees all, and gives the exit status. */
int phenotyping_finish(struct phenotyping *run, struct report *report);

/* Writes a file that only its owner can read. It never replaces a file,
 * which could hold a reviewer's work. */
MUST_CHECK bool phenotyping_save(struct phenotyping *run, const char *path, struct text contents);

int phenotype_cohort(int argc, char **argv);
int phenotype_evaluate(int argc, char **argv);
int phenotype_sample(int argc, char **argv);
int phenotype_review(int argc, char **argv);
