/* parts.h - what the phenotype reports have in common. */
#pragma once

#include "analysis/phenotype/reports/counts.h"
#include "analysis/phenotype/reports/reports.h"

/* What may be shown of the study's cohorts, and of the strata, which may be NULL. */
struct disclosure parts_disclosure(const struct extract *extract, const struct cohorts *cohorts,
                                   const struct strata *strata);

/* Starts a report on the study, which count_finish() ends. */
struct report *parts_start(const char *title, const struct extract *extract,
                           struct disclosure disclosure);

/* An algorithm's name for a table or a plot. A long one is numbered and cut short, and
 * parts_add_long_names() gives it whole. */
struct figure parts_label(const struct cohorts *cohorts, size_t algorithm);
void parts_add_long_names(struct report *report, const struct cohorts *cohorts);

void parts_add_code_sets(struct report *report, const struct extract *extract,
                         struct disclosure disclosure);
/* Of every cohort that the study defines. */
void parts_add_attrition(struct report *report, const struct extract *extract,
                         const struct cohorts *cohorts, struct disclosure disclosure);
/* The JSON of the cohorts that are not algorithms. */
void parts_json_cohorts(struct json *json, const struct extract *extract,
                        const struct cohorts *cohorts);
/* Opens the algorithm's object, and writes its size and attrition. */
void parts_json_open_algorithm(struct json *json, const struct cohort *algorithm);

/* The stratum's algorithms, with its site if it has one. */
void parts_stratum_cell(struct report *report, const struct cohorts *cohorts,
                        const struct stratum *stratum);
/* Opens the stratum's object, and writes what was known when it was sampled. */
void parts_json_open_stratum(struct json *json, const struct stratum *stratum);

/* The cohort's people who are in the evaluation cohort too. */
size_t parts_evaluated(const struct extract *extract, const struct cohorts *cohorts,
                       const struct cohort *cohort);
