/* tree.h - grows one tree from histograms, for every learner that uses trees.
 *
 * Each row brings a pull and a weight. A split is the one that most raises the sum, over its two
 * sides, of pull^2 / (weight + penalty). With pull = weight * outcome that is the Gini criterion;
 * with the log loss's gradient and curvature it is that of gradient boosting. */
#pragma once

#include "analysis/fit/learners.h"

struct moments {
    double pull, weight;
};

struct tree_rules {
    size_t depth;        /* up to MOST_FACTORS */
    double least_weight; /* of a leaf; above 0 */
    double penalty;
    double (*leaf_value)(struct moments sum, const struct tree_rules *rules);
};

struct forester;

/* Borrows the matrix. Splits are on its columns of one factor, between whole numbers. */
struct forester *forester_new(const struct matrix *matrix);
void forester_free(struct forester *forester);

/* Returns the tree as terms, and sets each row's value to that of its leaf. */
struct fit forester_grow(struct forester *forester, const struct moments *rows,
                         const struct tree_rules *rules, double *values, struct arena *arena);
