/* contest.h - compares the candidate models by cross-validation, and fits each to all the stays. */
#pragma once

#include "analysis/fit/learners.h"
#include "analysis/stats/calibration.h"

enum { FOLDS = 5, GRID = 3, CANDIDATE_COUNT = 8 };

struct candidate {
    const char *name, *label;
    enum basis basis;
    bool smote;
    learner *learn;
    const char *setting_name;
    double settings[GRID];
};

extern const struct candidate candidates[CANDIDATE_COUNT];

/* Every figure is of stays that the model was not fitted to. */
struct trial {
    const struct candidate *candidate;
    struct {
        double auc, loss; /* the mean log loss, once calibrated */
    } grid[GRID];
    size_t chosen; /* the setting with the least loss */

    struct estimate auc;
    struct calibration uncalibrated;
    /* Each fold is calibrated on the other folds. These are sorted. */
    struct predictions predictions;
    struct calibration calibration;
    double brier, loss;

    /* Fitted to all the stays, and calibrated. It has no terms if it found no signal. */
    struct term_model model;
    double importance[FEATURE_COUNT]; /* each input's share of how far it moves the logit */
};

static inline bool trial_beats_chance(const struct trial *trial)
{
    return trial->model.term_count > 0 && trial->auc.low > 0.5;
}

struct contest {
    struct arena arena;
    struct trial trials[CANDIDATE_COUNT];
    size_t count;
    const struct trial *best; /* that with the least loss */
};

struct contest_options {
    uint64_t seed;
    const struct candidate *only; /* or NULL for all */
    void (*progress)(const char *label, size_t done, size_t total);
};

/* At least FOLDS patients must have each outcome. */
void contest_run(struct contest *contest, const struct cases *cases,
                 const struct contest_options *options);
void contest_free(struct contest *contest);

/* Each case's fold. A patient's stays share one, and the folds have even shares of both outcomes.
 */
uint8_t *folds_by_patient(const struct cases *cases, uint64_t seed, struct arena *arena);

/* Fills in the trial's figures from each setting's out-of-fold logits. Returns the Platt line for
 * the chosen one, which is flat if its logits do not rise with the outcome. */
struct platt trial_judge(struct trial *trial, const struct cases *cases, const uint8_t *folds,
                         double *const logits[GRID]);
