#include "analysis/fit/tree.h"

#include "base/memory.h"
#include "scoring/models/model.h"

#include <stdlib.h>

#define BLEND_PENALTY 10.0
#define LEARNING_RATE 0.2

struct grove {
    struct forester *forester;
    struct moments *moments;
    double *values;
};

/* Every row starts with a weight of 1. */
static struct grove grove_new(const struct matrix *matrix)
{
    struct grove grove = {forester_new(matrix), xcalloc(matrix->rows.count, sizeof *grove.moments),
                          xcalloc(matrix->rows.count, sizeof *grove.values)};

    for (size_t i = 0; i < matrix->rows.count; i++)
        grove.moments[i] = (struct moments){matrix->rows.items[i].outcome, 1};
    return grove;
}

static void grove_free(struct grove *grove)
{
    forester_free(grove->forester);
    free(grove->moments);
    free(grove->values);
}

/* Half a case of each outcome keeps a pure leaf's log-odds finite. */
static double leaf_log_odds(struct moments sum, const struct tree_rules *rules UNUSED)
{
    return log((sum.pull + 0.5) / (sum.weight - sum.pull + 0.5));
}

void fit_tree(const struct matrix *matrix, const double *settings, size_t count, struct fit *fits,
              struct arena *arena)
{
    struct grove grove = grove_new(matrix);

    for (size_t s = 0; s < count; s++) {
        struct tree_rules rules = {(size_t)settings[s], FEWEST_STAYS, 0, leaf_log_odds};

        fits[s] = forester_grow(grove.forester, grove.moments, &rules, grove.values, arena);
    }
    grove_free(&grove);
}

/* Raises the weight of the rows that the stump got wrong, and keeps the mean weight at 1. */
static void reweigh(const struct matrix *matrix, struct grove *grove)
{
    double total = 0;

    for (size_t i = 0; i < matrix->rows.count; i++) {
        double half = (matrix->rows.items[i].outcome ? -0.5 : 0.5) * grove->values[i];

        grove->moments[i].weight *= exp(half);
        total += grove->moments[i].weight;
    }

    double scale = (double)matrix->rows.count / total;

    for (size_t i = 0; i < matrix->rows.count; i++) {
        double weight = grove->moments[i].weight * scale;

        grove->moments[i] = (struct moments){matrix->rows.items[i].outcome * weight, weight};
    }
}

void fit_adaboost(const struct matrix *matrix, const double *settings, size_t count,
                  struct fit *fits, struct arena *arena)
{
    static const struct tree_rules rules = {1, FEWEST_STAYS, 0, leaf_log_odds};
    struct grove grove = grove_new(matrix);
    struct fit sum = {0};

    for (size_t s = 0, stumps = 0; s < count; s++) {
        for (; stumps < (size_t)settings[s]; stumps++) {
            struct fit stump =
                forester_grow(grove.forester, grove.moments, &rules, grove.values, arena);

            fit_add(&sum, &stump, 1, arena);
            reweigh(matrix, &grove);
        }
        fit_add(&fits[s], &sum, 1, arena);
    }
    grove_free(&grove);
}

static double newton_step(struct moments sum, const struct tree_rules *rules)
{
    return LEARNING_RATE * sum.pull / (sum.weight + rules->penalty);
}

static struct fit boost(const struct matrix *matrix, struct grove *grove, double *logits,
                        struct arena *arena)
{
    static const struct tree_rules rules = {
        .depth = 4, .least_weight = 10, .penalty = 30, .leaf_value = newton_step};

    for (size_t i = 0; i < matrix->rows.count; i++) {
        double p = logistic(logits[i]);

        grove->moments[i] = (struct moments){matrix->rows.items[i].outcome - p, p * (1 - p)};
    }

    struct fit tree = forester_grow(grove->forester, grove->moments, &rules, grove->values, arena);

    for (size_t i = 0; i < matrix->rows.count; i++)
        logits[i] += grove->values[i];
    return tree;
}

void fit_blend(const struct matrix *matrix, const double *settings, size_t count, struct fit *fits,
               struct arena *arena)
{
    struct grove grove = grove_new(matrix);
    double *logits = xcalloc(matrix->rows.count, sizeof *logits);
    struct fit smooth = {0}, trees = {matrix_base_logit(matrix)};

    fit_logistic(matrix, (double[]){BLEND_PENALTY}, 1, &smooth, arena);
    for (size_t i = 0; i < matrix->rows.count; i++)
        logits[i] = trees.intercept;
    for (size_t s = 0, grown = 0; s < count; s++) {
        for (; grown < (size_t)settings[s]; grown++) {
            struct fit tree = boost(matrix, &grove, logits, arena);

            fit_add(&trees, &tree, 1, arena);
        }
        fit_add(&fits[s], &smooth, 0.5, arena);
        fit_add(&fits[s], &trees, 0.5, arena);
    }
    free(logits);
    grove_free(&grove);
}
