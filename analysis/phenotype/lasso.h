/* lasso.h - L1-penalised logistic regression on features that are 0 or 1.
 *
 * It minimises sum(ln(1 + e^z) - y z) + penalty * sum(|b|) with a free intercept, by coordinate
 * descent inside Newton steps (Friedman, Hastie and Tibshirani 2010).
 *
 * It cannot use stats/newton.h. That needs a smooth loss, and this penalty has a corner at 0, which
 * is what leaves features out. It also factorises the whole information matrix, which for 20,000
 * features would take 3 GB, where a sweep here visits only the cells that are 1. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The rows in which a feature is 1, each once. */
struct index_list {
    uint32_t *items;
    size_t count, capacity;
};

struct lasso_data {
    const struct index_list *columns;
    size_t column_count;
    const bool *is_case;  /* for each row; both values must occur */
    const uint8_t *folds; /* for each row, below LASSO_FOLDS */
    size_t row_count;
};

struct lasso_model {
    double penalty;
    double intercept;
    double *coefficients; /* for each column */
};

struct lasso_trial {
    double penalty;
    double loss; /* mean log loss of the rows, each while it was held out */
};

enum { LASSO_FOLDS = 5, LASSO_MOST_TRIALS = 40 };

struct lasso_choice {
    struct lasso_model model; /* fitted on every row, at the penalty with the least loss */
    double *held_out;         /* each row's log odds from the fold that never saw it */
    struct lasso_trial trials[LASSO_MOST_TRIALS];
    size_t trial_count;
};

/* A penalty above 0 is the only one tried; 0 searches for the best. */
struct lasso_choice lasso_cross_validate(const struct lasso_data *data, double penalty);
void lasso_choice_free(struct lasso_choice *choice);
