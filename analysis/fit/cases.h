/* cases.h - the stays that a readmission model is fitted to. */
#pragma once

#include "base/error.h"
#include "scoring/models/features.h"
#include "scoring/result.h"

struct training_case {
    struct features features;
    double risk_now;  /* by the model in use */
    uint32_t patient; /* below `patients` */
    bool readmitted;
    bool short_history;
    uint64_t stay_key;    /* see training_stays.h */
    uint32_t outcome_row; /* in the outcomes file, if there is one */
};

/* Why a discharge of an inpatient with diabetes is no case. */
enum exclusion {
    EXCLUDED_NOT_SCORED,
    EXCLUDED_NO_OUTCOME,
    EXCLUDED_AMBIGUOUS,
    EXCLUDED_FOLLOW_UP,
    EXCLUDED_LOST,
    EXCLUDED_INCOMPLETE,
    EXCLUSION_COUNT
};

extern const struct wording exclusion_wording[EXCLUSION_COUNT];

struct cases {
    struct training_case *items;
    size_t count, capacity;
    size_t patients, readmissions, short_histories;
    uint64_t usable; /* FEATURE_BITs of what a model may use */
    size_t excluded[EXCLUSION_COUNT];

    bool outcomes_from_file;
    size_t unused_outcomes; /* rows of that file that match no case */
};

/* For `patients` in struct predictions. */
static inline size_t cases_clusters(const struct cases *cases)
{
    return cases->patients < cases->count ? cases->patients : 0;
}

struct engine;
struct outcome_file;

struct case_source {
    struct engine *engine;
    const struct outcome_file *outcomes; /* NULL to find them in the feed */
    int64_t feed_end;
    bool standard_fields; /* use no local observations */
};

/* Fails if there are too few of either outcome to learn from. Free the cases either way. */
MUST_CHECK bool cases_collect(const struct case_source *source, struct cases *cases,
                              struct error *err);
void cases_free(struct cases *cases);
