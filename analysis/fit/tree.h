/* tree.h - grows one tree from histograms, for every learner that uses trees.
 *
 * Each row brings a pull and a weight. A split is the one that most raises the sum, over its two
 * sides, of pull^2 / (weight + penalty). With pull = weight * outcome that is the Gini criterion;
 * with the log loss's gradient and curvature it is that of gradient boosting. */
#pragma once

#include "analysis/fit/learners.h"
#include "analysis/stats/random.h"

struct moments {
    double pull, weight;
};

struct tree_rules {
    size_t depth;        /* up to MOST_FACTORS */
    double least_weight; /* of a leaf; above 0 */
    double penalty;
    double (*leaf_value)(struct moments sum, const struct tree_rules *rules);
    double rate; /* for newton_step() */
};

/* The leaf value of gradient boosting. */
double newton_step(struct moments sum, const struct tree_rules *rules);

/* Something to split on. Each row's value falls into one of the bins from 0 to `bins`. */
struct column {
    struct factor factor; /* its test, but for the number */
    unsigned bins;
    const double *edges; /* bin b and those after it are above edges[b - 1] */
    const uint8_t *row_bins;
    bool zero_is_unknown; /* bin 0 then goes to whichever side of a split suits it */
    int direction;        /* 1 or -1 if a higher value may only raise, or only lower, the leaves */
};

struct columns {
    struct column *items;
    size_t count, capacity;
    size_t rows;
};

/* The matrix's columns of one factor, with bins between whole numbers. */
struct columns design_matrix_columns(const struct design_matrix *matrix, struct arena *arena);

struct forester;

/* Borrows what the columns point to. */
struct forester *forester_new(struct columns columns);
void forester_free(struct forester *forester);

/* From now on, splits are only on a random share of the columns, and on at least one. */
void forester_draw_columns(struct forester *forester, double share, struct random *random);

/* Returns the tree as terms, and sets each row's value to that of its leaf. */
struct fit forester_grow(struct forester *forester, const struct moments *rows,
                         const struct tree_rules *rules, double *values, struct arena *arena);

/* Gradient boosting of the log loss. */
struct booster {
    struct forester *forester;
    size_t rows;
    const float *targets; /* from 0 to 1; borrowed */
    double intercept;     /* the logit before any tree */
    double *logits, *values;
    struct moments *moments;
};

struct booster booster_new(struct columns columns, const float *targets);
void booster_free(struct booster *booster);

/* Returns the next tree. */
struct fit booster_grow(struct booster *booster, const struct tree_rules *rules,
                        struct arena *arena);
