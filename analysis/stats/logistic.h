/* logistic.h - unpenalised logistic regression on a few dense columns, by Newton's method. */
#pragma once

#include "analysis/stats/estimate.h"

enum { LOGISTIC_MOST_COLUMNS = 256 };

struct logistic_data {
    size_t rows, columns;
    const double *x;      /* row after row. The intercept is added: give no column of ones */
    const double *y;      /* from 0 to 1 */
    const double *weight; /* how many cases each row stands for, or NULL for one */
    const double *offset; /* added to each row's log-odds, or NULL */
    /* For standard errors that allow for likeness within a cluster: each row's cluster, below
     * `clusters`. Or NULL. */
    const uint32_t *cluster;
    size_t clusters;
};

/* Fills columns + 1 coefficients, the intercept first, with Wald intervals. False, and no
 * estimates, if columns are collinear or the outcomes are perfectly separated. */
bool logistic_fit(const struct logistic_data *data, struct estimate *coefficients);
