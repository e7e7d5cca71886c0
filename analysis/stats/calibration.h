/* calibration.h - how near probabilities are to the rates that follow. The predictions must be
 * sorted probabilities. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/stats/predictions.h"

double brier_score(const struct predictions *predictions);

/* The first's less the second's. Each has the same rows in the same order, sorted or not. */
struct estimate brier_difference(const struct predictions *first, const struct predictions *second);

/* The log-odds, with 0 and 1 moved just inside so that it is finite. */
double bounded_logit(double probability);

/* A fit that has no solution, as when the values split the outcomes perfectly, has no estimate. */
struct calibration {
    struct estimate in_the_large;     /* a, in logit P(y) = a + logit p */
    struct estimate intercept, slope; /* a and b, in logit P(y) = a + b logit p */
    double observed, expected;
    struct estimate ratio; /* observed / expected */
};

struct calibration calibration_measure(const struct predictions *predictions);

/* The recalibrated probability is logistic(intercept + slope * x). */
struct platt {
    double intercept, slope;
};

enum platt_input { PLATT_ON_LOGIT, PLATT_ON_PROBABILITY };

/* Platt's fit, to smoothed outcomes. Both members are NAN if it has no solution. */
struct platt platt_fit(const struct predictions *predictions, enum platt_input input);

/* On the logit. If the outcome does not rise with it, the line is flat, at the rate of events. */
struct platt platt_fit_rising(const struct predictions *predictions);

/* For a line that was fitted on the logit. */
double platt_apply(struct platt line, double probability);

enum { RISK_GROUPS = 10 };

struct risk_group {
    double upper; /* its highest probability */
    size_t count, observed;
    double expected;
};

/* Tenths of risk, merged where they would split a tie. */
struct hosmer_lemeshow {
    struct risk_group groups[RISK_GROUPS];
    size_t group_count;
    double statistic;
    double p_external, p_fitted; /* for a model fitted elsewhere, or on these rows */
};

struct hosmer_lemeshow hosmer_lemeshow_test(const struct predictions *predictions);

/* The rate of events in the group that begins at row `start`. */
struct estimate risk_group_rate(const struct predictions *predictions, size_t start,
                                const struct risk_group *group);

enum { CURVE_POINTS = 50 };

struct curve_point {
    double predicted, observed;
};

/* The smooth calibration curve across the middle 98% of predictions: a logistic fit to a natural
 * cubic spline of their log-odds. False if they are too few or too alike for one. */
bool calibration_curve(const struct predictions *predictions,
                       struct curve_point curve[CURVE_POINTS]);

void curve_json(struct json *json, const char *key, const struct curve_point *points, size_t count);
