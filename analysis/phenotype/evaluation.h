/* evaluation.h - each algorithm judged against the diagnostic model's probabilities. */
#pragma once

#include "analysis/phenotype/confusion.h"
#include "analysis/phenotype/diagnostic.h"

enum training_group { GROUP_XSPEC, GROUP_XSENS_ONLY, GROUP_OUTSIDE, GROUP_COUNT };
enum { PROBABILITY_BINS = 20 };

struct group_summary {
    size_t people;
    double expected_cases;
    size_t uncertain; /* with a probability from 0.3 to 0.7 */
    size_t bins[PROBABILITY_BINS];
};

struct evaluation {
    size_t people;
    double expected_cases;
    struct group_summary groups[GROUP_COUNT];
    /* For each algorithm: by expected value, and at each of the study's cut-points. */
    struct performance *expected;
    struct performance (*at_cut_point)[MOST_CUT_POINTS];
};

/* Over the evaluation cohort, or a random sample of it if the study limits its size. */
struct evaluation evaluation_run(const struct extract *extract, const struct cohorts *cohorts,
                                 const struct diagnostic_model *model, uint64_t seed);
void evaluation_free(struct evaluation *evaluation);
