/* assessment.h - every measure of one set of predictions, and the ways to show them. */
#pragma once

#include "analysis/report/figure.h"
#include "analysis/report/report.h"
#include "analysis/stats/calibration.h"
#include "analysis/validate/episodes.h"

enum {
    /* Fewer patients than this with an outcome, or without it, are neither measured nor shown. */
    SMALL_COUNT = 5,
    USUAL_REPLICATES = 10000,
    MOST_CUTOFFS = 12,
    CUTOFF_PLACES = MOST_CUTOFFS + 1, /* a score may add its own */
    CUTOFFS_ABREAST = 3,
};

struct resampling {
    size_t replicates;
    size_t most_rows; /* with more, there is no bootstrap */
    uint64_t seed;
};

struct assessment_plan {
    bool points; /* the values are points, so calibration is not measured */
    double thresholds[CUTOFF_PLACES];
    const char *threshold_names[CUTOFF_PLACES]; /* needed only for points */
    size_t threshold_count;
    size_t main_threshold; /* the one that groups are compared at */
    struct resampling resampling;
    bool rows_share_outcomes; /* several can come before one event, so they do not count events */
};

struct assessment {
    const struct predictions *predictions;
    struct assessment_plan plan;
    size_t events, patients, patients_with, patients_without;

    /* The rest is set only if both of those are at least SMALL_COUNT. */
    bool measured;
    size_t distinct_values;
    size_t certain_and_wrong; /* a probability of 0 before an event, or of 1 before none */
    struct estimate auc, auc_resampled;
    struct cutoff cutoffs[CUTOFF_PLACES];

    /* The caller may set these afterwards, for a score that repeats. */
    const struct episode_figures *episodes; /* one for each cut-off */
    const struct watch *watch;

    /* These need probabilities. */
    double brier;
    struct calibration calibration;
    struct platt platt_on_logit, platt_on_probability;
    struct hosmer_lemeshow hosmer_lemeshow;
};

/* Sorts the predictions, renumbers their patients, and borrows them. */
void assessment_make(struct assessment *assessment, struct predictions *predictions,
                     const struct assessment_plan *plan);

/* Says which outcome is too rare, for an assessment that was not measured. */
void assessment_add_shortage(struct buffer *out, const struct assessment *assessment);

/* Writes members of the object that is open. */
void assessment_json(struct json *json, const struct assessment *assessment);

/* A table of the measures, with a column for each assessment. The first must be measured. */
void assessment_add_measures(struct report *report, const struct assessment *const *assessments,
                             const char *const *names, size_t count);
struct figure assessment_cutoff_name(const struct assessment *assessment, size_t cutoff);
/* With a column for each of up to CUTOFFS_ABREAST, from the one that is `first`. */
void assessment_start_cutoff_table(struct report *report, const struct assessment *assessment,
                                   const char *title, size_t first);
void assessment_add_cutoffs(struct report *report, const struct assessment *assessment);
void assessment_add_plots(struct report *report, const struct assessment *assessment);

/* What the measures mean, once for each page. */
void assessment_add_glossary(struct report *report);
