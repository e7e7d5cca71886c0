/* term_model.h - the one form that every trained model takes:
 *
 *     logit = intercept + sum over terms of (weight * product of the term's factors)
 *
 * A factor runs from 0 to 1. A logistic model has a factor a term, a spline has several ramps on
 * one input, and a tree has a term for each split, whose factors are the tests on the way to it. */
#pragma once

#include "base/arena.h"
#include "scoring/models/features.h"

#include <math.h>

enum { MOST_FEATURES = 128, MOST_LEVELS = 64, MOST_FACTORS = 8, MOST_TERMS = 10000 };

/* The features that one score's models can use. The numbers come first. */
struct feature_table {
    unsigned count, numbers;
    const char *(*name)(unsigned feature);
    /* Set if every feature is a number that is held as a level, which rises with it. Such a feature
     * can be unknown, its factors are tests and never ramps, and no average stands in for it. */
    double (*level_value)(unsigned feature, uint8_t level);
};

enum { UNKNOWN_LEVEL = 0, LEVEL_COUNT = 256 };

extern const struct feature_table readmission_table;

/* To the four decimal places that a model file holds. */
static inline double rounded(double number)
{
    return round(number * 1e4) / 1e4 + 0.0; /* the sum turns -0 into 0 */
}

/* A code or a condition that was common in the training data. */
struct level {
    struct code code; /* of a code */
    int condition;    /* of a set: its row in TABLE_CONDITIONS */
    double share;     /* of the training stays */
};

/* What the training data held of one feature. */
struct term_input {
    double least, most, mean, median;
    double known; /* of one that is held as a level: the share of the cases that had it */
    const struct level *levels;
    size_t level_count;
};

/* Of a number: a ramp, 0 up to `low` and 1 from `high`; if those are equal, 1 above them. Of a code
 * or a set: 1 if it has the level. */
struct factor {
    uint8_t feature;
    bool negated;          /* 1 less the above */
    bool unknown_is_above; /* otherwise an unknown level is below every number */
    uint8_t level;
    double low, high;
};

struct term {
    double weight;
    const struct factor *factors;
    size_t factor_count;
};

/* An arena aligns no further than this. */
typedef unsigned __int128 feature_bits __attribute__((aligned(8)));

struct term_model {
    const struct feature_table *table;
    feature_bits used;               /* a bit for each feature that is an input */
    const struct term_input *inputs; /* by feature */
    double intercept;
    const struct term *terms;
    size_t term_count;
    const struct term_plan *plan;   /* from term_model_plan() */
    const struct term_trees *trees; /* the same, for a model of levels */
};

static inline bool term_model_uses(const struct term_model *model, unsigned feature)
{
    return model->used >> feature & 1;
}

static inline void term_model_use(struct term_model *model, unsigned feature)
{
    model->used |= (feature_bits)1 << feature;
}

/* Readies a model for the logit and the effects, once its terms are set. */
void term_model_plan(struct term_model *model, struct arena *arena);

bool factors_equal(const struct term *a, const struct term *b);

/* Models of levels */

/* Training grows trees to this depth, and a walk is quickest for it. */
enum { USUAL_DEPTH = 5 };

/* What term_model_plan() does for one. */
void term_model_plan_trees(struct term_model *model, struct arena *arena);

/* Returns the logit, and sets what each feature adds to it, against a typical patient: one who has
 * the median of each feature that is usually known, and none of the others. */
double term_model_walk(const struct term_model *model, const uint8_t *levels,
                       double effects[MOST_FEATURES]);

static inline bool term_model_usually_knows(const struct term_model *model, unsigned feature)
{
    return model->inputs[feature].known >= 0.5;
}

uint8_t term_model_median_level(const struct term_model *model, unsigned feature);

/* Readmission models */

/* A stay's features, as one model's inputs see them. */
struct encoded {
    uint64_t assumed;    /* FEATURE_BITs of those for which the training average stands in */
    uint64_t unfamiliar; /* of those, the codes that are no level of the model's */
    uint64_t outside;    /* numbers beyond the training range, which count as its nearest end */
    union {
        double number;
        uint64_t levels; /* a bit for each level that the stay has */
    } values[FEATURE_COUNT];
};

void term_model_encode(const struct term_model *model, const struct features *features,
                       struct encoded *encoded);

/* The FEATURE_BITs of its factors. */
uint64_t term_features(const struct term *term);

double term_value(const struct term_model *model, const struct term *term,
                  const struct encoded *encoded);

double term_model_logit(const struct term_model *model, const struct encoded *encoded);

/* How much each input adds to the logit, against a typical stay's: the median of a number, and the
 * training mix of codes or conditions. */
struct effects {
    double features[FEATURE_COUNT];
    double conditions[MOST_LEVELS]; /* of those that the stay has, by row in TABLE_CONDITIONS */
};

/* Returns the logit too. */
double term_model_effects(const struct term_model *model, const struct encoded *encoded,
                          struct effects *effects);
