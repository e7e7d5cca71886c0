/* correction.h - each algorithm's performance, corrected for the errors of the diagnostic model.
 *
 * PheValuator takes the model's probabilities for the truth. But the model is itself a test that
 * errs: it gives even xSpec well under 100%, so a flawless algorithm would get a low PPV. The share
 * of cases behind an imperfect test is given by the formula of Rogan and Gladen (1978):
 *
 *     (share positive - that among non-cases) / (that among cases - that among non-cases)
 *
 * Two errors remain, and pull opposite ways. Other cases are milder than xSpec, and people who are
 * wrongly coded often have a look-alike illness. So the ranges are drawn between limits. */
#pragma once

#include "analysis/phenotype/diagnostic.h"
#include "analysis/phenotype/ranking.h"

#define CORRECTION_LEVEL 0.9

struct correction {
    struct performance *performances; /* for each algorithm, with ranges at CORRECTION_LEVEL */
    struct ranking ranking;
};

/* Over the whole evaluation cohort. The model must not be weak. */
struct correction correction_run(const struct extract *extract, const struct cohorts *cohorts,
                                 const struct diagnostic_model *model, uint64_t seed);
void correction_free(struct correction *correction);
