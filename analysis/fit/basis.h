/* basis.h - the terms that each family of models may give a weight to. Nothing here looks at an
 * outcome, so it is worked out once for all folds. */
#pragma once

#include "analysis/fit/cases.h"
#include "base/arena.h"
#include "scoring/models/term_model.h"

/* A code or a term that fewer stays have is left out: it cannot be learnt, and it might point to a
 * patient. */
enum { FEWEST_STAYS = 20 };

struct terms {
    struct term *items;
    size_t count, capacity;
};

/* The ranges and common values of the usable features, as a model with no terms. */
struct term_model basis_inputs(const struct cases *cases, struct arena *arena);

enum basis { BASIS_PUBLISHED, BASIS_SPLINE, BASIS_COUNT };

/* Each term's weight is its scale: the penalty on it is divided by the square of that. */
struct terms basis_terms(enum basis basis, const struct term_model *inputs, struct arena *arena);
