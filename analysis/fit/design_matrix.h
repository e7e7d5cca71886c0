/* design_matrix.h - the values of a basis's terms for some stays, with the zeros left out. */
#pragma once

#include "analysis/fit/basis.h"

struct nonzero {
    uint32_t column;
    float value;
};

struct row {
    const struct nonzero *entries; /* by rising column */
    uint32_t count;
    bool outcome;
};

/* It owns its list of rows, and borrows the rest. */
struct design_matrix {
    struct terms columns;
    struct {
        struct row *items;
        size_t count, capacity;
    } rows;
};

/* A row for each case, in order. Terms that too few stays have are dropped. */
struct design_matrix design_matrix_build(struct terms terms, const struct term_model *inputs,
                                         const struct cases *cases, const struct encoded *encoded,
                                         struct arena *arena);

/* Keeps a copy of the entries in the arena. */
void design_matrix_add_row(struct design_matrix *matrix, const struct nonzero *entries,
                           size_t count, bool outcome, struct arena *arena);

/* The rows that are not in the fold. */
struct design_matrix design_matrix_without_fold(const struct design_matrix *all,
                                                const uint8_t *folds, unsigned fold);

/* The log-odds of the outcome over all rows. */
double design_matrix_base_logit(const struct design_matrix *matrix);

void design_matrix_free(struct design_matrix *matrix);
