/* learners.h - the ways of fitting a model. Each fits one for every setting of a grid, because the
 * next setting can start from the work done for the last. */
#pragma once

#include "analysis/fit/design_matrix.h"

#include <math.h>

struct fit {
    double intercept;
    struct terms terms;
};

/* The matrix must have both outcomes. `fits` starts zeroed, and what they hold goes in the arena.
 */
typedef void learner(const struct design_matrix *matrix, const double *settings, size_t count,
                     struct fit *fits, struct arena *arena);

/* Logistic regression. The settings are ridge penalties, which are 1 / C, in falling order. */
learner fit_logistic;

/* One tree, split by Gini impurity. The settings are depths. */
learner fit_tree;

/* Real AdaBoost (SAMME.R) on stumps. The settings are numbers of stumps, in rising order. */
learner fit_adaboost;

/* The mean of a ridge logistic model and of gradient-boosted trees. The settings are numbers of
 * trees, in rising order. */
learner fit_blend;

/* Adds the fit, times `scale`, to `sum`. Terms with the same factors become one. */
void fit_add(struct fit *sum, const struct fit *fit, double scale, struct arena *arena);

/* The model that would be served: rounded, and with only the inputs that it uses. */
struct term_model fit_to_model(const struct fit *fit, const struct term_model *inputs,
                               struct arena *arena);

/* Minus the log of the probability that the logit gives to what happened. */
static inline double log_loss(double logit, bool outcome)
{
    double against = outcome ? -logit : logit;

    return fmax(against, 0) + log1p(exp(-fabs(against)));
}
