/* diagnostic.h - PheValuator's diagnostic model (Swerdel, Hripcsak and Ryan 2019). It learns from
 * the surest cases and non-cases, and gives everyone a probability of being a case. */
#pragma once

#include "analysis/phenotype/cohort.h"
#include "analysis/stats/estimate.h"
#include "analysis/stats/predictions.h"

enum { FEWEST_TO_TRAIN = 100 };

struct predictor {
    const char *name; /* borrowed from the extract */
    double coefficient;
    double in_cases, in_non_cases; /* the shares of the training people who have it */
};

struct diagnostic_model {
    /* For each person, corrected to the prevalence. */
    double *probability;
    /* For each person, from a fit that never saw them, and not corrected. */
    double *unseen_log_odds;

    size_t cases, non_cases, feature_count;
    double prevalence, penalty;
    double intercept, correction; /* the first includes the second */
    struct {
        struct predictor *items; /* those with a coefficient, the largest first */
        size_t count, capacity;
    } predictors;
    struct lasso_trial trials[LASSO_MOST_TRIALS];
    size_t trial_count;
    struct predictions held_out; /* of the training people, sorted and not corrected */

    /* Of those; and between people with the same kinds of visit, if visits are hidden. */
    struct estimate auc, auc_alike;
    bool is_weak; /* too weak to stand in for reviewers */
};

/* The extract must have its features. Call diagnostic_free() whether or not this succeeds. */
MUST_CHECK bool diagnostic_fit(struct diagnostic_model *model, const struct extract *extract,
                               const struct cohorts *cohorts, uint64_t seed, struct error *err);
void diagnostic_free(struct diagnostic_model *model);
