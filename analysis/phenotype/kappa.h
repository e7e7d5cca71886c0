/* kappa.h - Cohen's kappa, with the large-sample standard error of Fleiss, Cohen and Everitt. */
#pragma once

#include "analysis/stats/estimate.h"

enum { KAPPA_MOST_CATEGORIES = 4 };

struct rating_table {
    size_t categories;
    size_t counts[KAPPA_MOST_CATEGORIES][KAPPA_MOST_CATEGORIES]; /* [first rater][second] */
};

struct agreement {
    size_t pairs;
    double observed;       /* the share of pairs that agree */
    struct estimate kappa; /* none if both raters only ever gave one and the same answer */
};

struct agreement kappa_measure(const struct rating_table *table);
