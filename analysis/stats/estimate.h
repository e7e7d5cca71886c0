/* estimate.h - a figure with its two-sided 95% interval. What cannot be estimated is NAN. */
#pragma once

#include "base/json.h"

#include <math.h>

struct estimate {
    double value, low, high;
    double se; /* NAN unless the interval comes from one */
};

#define NO_ESTIMATE ((struct estimate){NAN, NAN, NAN, NAN})

static inline double share_of(size_t part, size_t whole)
{
    return whole ? (double)part / (double)whole : NAN;
}

/* value ± 1.96 se. */
struct estimate estimate_normal(double value, double se);

/* x of n, with the exact (Clopper-Pearson) interval. The counts need not be whole. */
struct estimate estimate_proportion(double x, double n);

/* The interval is the middle 95% of the draws, which are sorted in place. */
struct estimate estimate_from_draws(double value, double *draws, size_t count);

/* The first less the second, which are independent. The interval is built from theirs (Zou and
 * Donner, Stat Med 2008), so it stays lopsided where they are. */
struct estimate estimate_difference(struct estimate first, struct estimate second);

/* One sum over independent patients divided by another (Cochran, Sampling Techniques, 6.3). */
struct ratio_terms {
    double above, below;
};

struct estimate estimate_ratio(const struct ratio_terms *patients, size_t count);

/* Writes the members "estimate", "se" (if there is one) and "ci", with null for NAN. */
void estimate_json_members(struct json *json, struct estimate estimate);
/* The same as an object of its own. */
void estimate_json(struct json *json, const char *key, struct estimate estimate);
