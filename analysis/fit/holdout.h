/* holdout.h - fits a deterioration model, and tests it against NEWS2 on what it has not seen.
 *
 * The patients of the latest stays are set aside. The rest are cross-validated, which gives the
 * calibration and the cut-off. A model fitted to them is then tested on the latest stays, with both
 * of those fixed, as it would be in use. */
#pragma once

#include "analysis/fit/set_learner.h"
#include "analysis/validate/episodes.h"
#include "scoring/models/training_stays.h"

enum { HOLDOUT_FOLDS = 5, NEWS2_CUTOFF = 5 };

/* How soon a pager repeats an alert: as the site's does, and once in each horizon. The first counts
 * what staff would get. The second counts the patients whom they would be called to, and does not
 * reward a score for wavering, which gives it more chances to catch an event by luck. */
enum pace { PACE_OF_PAGER, PACE_OF_HORIZON, PACE_COUNT };

struct paging {
    int64_t repeat;
    struct episode_figures news2;
    struct episode_figures own;     /* at the model's cut-off */
    struct episode_figures matched; /* at the highest cut-off that catches as many as NEWS2 here */
    double matched_cutoff;
};

/* The share of NEWS2's alerts that are saved, for as many episodes caught. */
static inline double paging_saves(const struct paging *paging)
{
    return 1 - share_of(paging->matched.alerts, paging->news2.alerts);
}

/* The model and NEWS2, on the same sets and stays. */
struct match {
    size_t patients, sets, event_sets;
    struct estimate auc, news2_auc, gain;
    /* Of sets that are equally far into their stays, so that time since admission cannot help. */
    double same_hour_auc, news2_same_hour_auc;
    struct paging pagings[PACE_COUNT];
    double cutoff;
    struct predictions predictions; /* sorted */
};

struct holdout {
    size_t stays, patients, patients_with_event;
    int64_t latest_from;
    struct match others, latest; /* other patients, and the latest stays */
    struct calibration latest_calibration;
    double cutoff;

    /* Why no model may be saved, or NULL; in which case the rest is set. */
    const char *shortfall;
    struct term_model model;
    struct training_stays training_stays;
    double importance[MEASURE_COUNT]; /* each one's share of how far they move the logit */
    double fit_seconds;               /* the processor time of the last fit */

    struct arena arena;
};

struct holdout_options {
    uint64_t seed;
    double cutoff; /* or NAN, for the one that catches as many as NEWS2 */
    bool refits;   /* the saved model also learns from the latest stays */
    void (*progress)(const char *label, size_t done, size_t total);
};

/* Fails if there are too few events. Free the holdout either way. */
MUST_CHECK bool holdout_run(struct holdout *holdout, struct sets *sets,
                            const struct holdout_options *options, struct error *err);
void holdout_free(struct holdout *holdout);

/* Held-out stays, and the probability that each of their rows was given. */
struct held_out {
    const struct sets *sets;
    const bool *stays;
    const double *risks;
};

/* With a NAN for `cutoff`, the highest that catches as many as NEWS2 at each pace is taken. */
struct match match_play(const struct held_out *held_out, double cutoff);
