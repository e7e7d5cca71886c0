/* folds.h - deals people out into the folds of a cross-validation. */
#pragma once

#include "analysis/stats/random.h"

/* Shuffles the people, and deals those of the highest kind first, so that each fold has an even
 * share of each kind. Those of kind 0 are not dealt, and get `fold_count` for their fold. */
void folds_deal(const uint8_t *kinds, size_t count, unsigned fold_count, struct random *random,
                uint8_t *folds);
