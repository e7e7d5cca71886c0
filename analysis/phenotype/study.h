/* study.h - a study file: code sets, the algorithms under test, and how to train the diagnostic
 * model. docs/phenotypes.md defines each key. */
#pragma once

#include "analysis/cohort/generate.h"
#include "analysis/phenotype/code_set.h"
#include "analysis/phenotype/visit_kinds.h"

/* An ATLAS definition that a rule names. */
struct imported {
    const char *path;
    struct definition definition;
    struct generated cohort; /* made by cohorts_build(), before any rule is run */
    bool trains_model;
};

struct rule {
    struct definition definition;   /* of the whole record, with an inclusion rule for each step */
    const struct imported *leading; /* if the first step is to be in this cohort */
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

/* It must not move, since its rules point into it. */
struct study {
    const char *path, *name;
    struct code_set *sets;
    size_t set_count;
    struct {
        struct imported **items;
        size_t count, capacity;
    } imports;
    struct {
        struct rule *items;
        size_t count;
    } algorithms;
    struct rule *xspec, *xsens, *prevalence, *evaluation; /* each may be NULL */
    double stated_prevalence;                             /* if it is a number, else 0 */
    struct model_options model;

    struct concept_set *visit_kinds; /* one for each kind */
    struct test_list primary_tests;
    bool has_washout;
    struct arena arena;
};

/* Call study_free() whether or not this succeeds. */
MUST_CHECK bool study_load(struct study *study, const char *path, struct error *err);
void study_free(struct study *study);
