/* covid_model.h - the NEWS2-COVID logistic models of Carr 2021:
 *
 *     x = clamp(transform(raw));  S = sum(coefficient * (x - mean) / scale)
 *     logit = intercept + shrink_intercept + shrink_slope * S */
#pragma once

#include "scoring/concept.h"

enum covid_input {
    COVID_NEWS2,
    COVID_OXYGEN_FLOW,
    COVID_SPO2,
    COVID_AGE,
    COVID_CRP,
    COVID_EGFR,
    COVID_UREA,
    COVID_NEUTROPHILS,
    COVID_NLR,
    COVID_INPUT_COUNT
};

/* The concept that names each input and gives its unit. */
extern const enum concept covid_input_concepts[COVID_INPUT_COUNT];

enum transform { TRANSFORM_NONE, TRANSFORM_SQRT, TRANSFORM_LOG, TRANSFORM_COUNT };

/* Everything after `transform` is on the transformed scale. */
struct covid_term {
    enum covid_input input;
    enum transform transform;
    double least, most; /* the training range */
    double mean, scale, coefficient;
};

struct covid_model {
    double intercept, shrink_intercept, shrink_slope;
    struct covid_term terms[COVID_INPUT_COUNT];
    size_t term_count;
};

double covid_transform(enum transform transform, double raw);

/* The shrunk logit, from raw values by enum covid_input. Sets a bit of *clamped, by that enum too,
 * for each value that was moved into the training range. */
double covid_logit(const struct covid_model *model, const double *raw, unsigned *clamped);
