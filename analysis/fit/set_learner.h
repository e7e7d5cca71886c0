/* set_learner.h - fits boosted trees to sets of observations. */
#pragma once

#include "analysis/fit/learners.h"
#include "analysis/fit/sets.h"
#include "analysis/stats/calibration.h"
#include "analysis/stats/random.h"

enum { SET_TREES = 240, SET_DEPTH = USUAL_DEPTH };

/* A patient's sets are much alike, and few come before an event, so a sample of them teaches as
 * much as all. Its events are over-represented, which calibration then undoes. */
struct set_sample {
    struct sampled_set {
        uint32_t row, patient;
        float target; /* 1 just before an event, and falling away before it */
    } * items;
    size_t count, capacity;
};

struct set_sample set_sample_draw(const struct sets *sets, struct random *random);

struct set_fit {
    struct term_model inputs; /* with no terms */
    struct fit trees;
};

/* To the patients who are marked. They must include some with an event and some without. */
struct set_fit set_fit_new(const struct sets *sets, const struct set_sample *sample,
                           const bool *patients, struct random *random, struct arena *arena);

/* The model that would be served, with the line applied to its logit. */
struct term_model set_fit_model(const struct set_fit *fit, struct platt line, struct arena *arena);
