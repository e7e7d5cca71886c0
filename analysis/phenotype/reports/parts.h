/* parts.h - what the phenotype reports have in common. */
#pragma once

#include "analysis/phenotype/confusion.h"
#include "analysis/phenotype/reports/counts.h"
#include "analysis/phenotype/reports/reports.h"

/* Starts a report on the study, which count_finish() ends. */
struct report *parts_start(const char *title, const struct extract *extract);

void parts_add_code_sets(struct report *report, const struct extract *extract);
/* Of every cohort that the study defines. */
void parts_add_attrition(struct report *report, const struct extract *extract,
                         const struct cohorts *cohorts);
/* The JSON of the cohorts that are not algorithms. */
void parts_json_cohorts(struct json *json, const struct extract *extract,
                        const struct cohorts *cohorts);
/* Opens the algorithm's object, and writes its size and attrition. */
void parts_json_open_algorithm(struct json *json, const struct cohort *algorithm);

/* These take a performance for each algorithm. */
void parts_add_measures(struct report *report, const struct cohorts *cohorts,
                        const struct performance *performances, size_t least);
void parts_add_confusion(struct report *report, const struct cohorts *cohorts,
                         const struct performance *performances, size_t least);
void parts_add_forest(struct report *report, const struct cohorts *cohorts,
                      const struct performance *performances, enum measure measure, size_t least);

/* The stratum's name, with its site if it has one. */
void parts_stratum_cell(struct report *report, const struct stratum *stratum);
/* Opens the stratum's object, and writes what was settled when it was sampled. */
void parts_json_open_stratum(struct json *json, const struct stratum *stratum);
