/* term_model.h - the one form that every readmission model takes:
 *
 *     logit = intercept + sum over terms of (weight * product of the term's factors)
 *
 * A factor runs from 0 to 1. A logistic model has a factor a term, a spline has several ramps on
 * one input, and a tree has a term for each split, whose factors are the tests on the way to it. */
#pragma once

#include "base/arena.h"
#include "scoring/models/features.h"

enum { MOST_LEVELS = 64, MOST_FACTORS = 8, MOST_TERMS = 10000 };

/* A code or a condition that was common in the training data. */
struct level {
    struct code code; /* of a code */
    int condition;    /* of a set: its row in TABLE_CONDITIONS */
    double share;     /* of the training stays */
};

/* What the training data held of one feature. */
struct term_input {
    double least, most, mean, median;
    const struct level *levels;
    size_t level_count;
};

/* Of a number: a ramp, 0 up to `low` and 1 from `high`; if those are equal, 1 above them. Of a code
 * or a set: 1 if it has the level. */
struct factor {
    enum feature feature;
    bool negated; /* 1 less the above */
    uint8_t level;
    double low, high;
};

struct term {
    double weight;
    const struct factor *factors;
    size_t factor_count;
};

struct term_model {
    uint64_t used;                   /* FEATURE_BITs */
    const struct term_input *inputs; /* by enum feature */
    double intercept;
    const struct term *terms;
    size_t term_count;
    const struct term_plan *plan; /* from term_model_plan() */
};

/* Readies a model for the logit and the effects, once its terms are set. */
void term_model_plan(struct term_model *model, struct arena *arena);

bool factors_equal(const struct term *a, const struct term *b);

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
