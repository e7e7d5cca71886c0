/* study.h - a study file: code sets, the algorithms under test, and how to train the diagnostic
 * model. docs/phenotypes.md defines each key. */
#pragma once

#include "analysis/phenotype/code_set.h"

struct rule_list {
    struct rule *items;
    size_t count;
};

enum { NO_LIMIT = -1 };

/* A person is in the cohort if every part that is set holds. */
struct rule {
    const char *name;
    const struct code_set *codes; /* or NULL, and then only the lists apply */
    unsigned visit_kinds;         /* enum visit_kind; 0 for any row */
    bool primary;
    int64_t from, until; /* times; NO_TIME and END_OF_TIME if not set */
    int64_t min_age, washout_days, min_count, within_days;
    struct rule_list all_of, any_of, none_of;
};

enum { MOST_CODE_SETS = 1000, MOST_ALGORITHMS = 200, MOST_CUT_POINTS = 20 };

struct model_options {
    unsigned tables; /* a bit for each enum omop_table that gives features */
    double penalty;  /* 0 to choose it by cross-validation */
    bool hold_out;   /* score those who trained the model by the fold that left them out */
    int64_t most_cases, most_non_cases, most_evaluated;
    double cut_points[MOST_CUT_POINTS];
    size_t cut_point_count;
};

struct study {
    const char *path, *name;
    struct code_set *sets;
    size_t set_count;
    struct rule_list algorithms;
    struct rule *xspec, *xsens, *prevalence, *evaluation; /* each may be NULL */
    double stated_prevalence;                             /* if it is a number, else 0 */
    struct model_options model;
    bool needs_visit_kinds, needs_washout, needs_age;
    struct arena arena;
};

/* Call study_free() whether or not this succeeds. */
MUST_CHECK bool study_load(struct study *study, const char *path, struct error *err);
void study_free(struct study *study);
