/* log_odds.h - from a probability to its log-odds, and back. */
#pragma once

#include <math.h>

static inline double logit(double p)
{
    return log(p / (1 - p));
}

static inline double logistic(double log_odds)
{
    return 1 / (1 + exp(-log_odds));
}
