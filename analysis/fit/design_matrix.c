#include "analysis/fit/design_matrix.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static bool is_common(const struct term *term, const struct term_model *inputs,
                      const struct encoded *encoded, size_t count)
{
    uint64_t features = term_features(term);
    size_t stays = 0;

    for (size_t i = 0; i < count && stays < FEWEST_STAYS; i++)
        stays += !(encoded[i].assumed & features) && term_value(inputs, term, &encoded[i]) != 0;
    return stays == FEWEST_STAYS;
}

struct design_matrix design_matrix_build(struct terms terms, const struct term_model *inputs,
                                         const struct cases *cases, const struct encoded *encoded,
                                         struct arena *arena)
{
    struct design_matrix matrix = {0};
    struct nonzero *entries = xcalloc(terms.count + 1, sizeof *entries);

    for (size_t t = 0; t < terms.count; t++) {
        if (is_common(&terms.items[t], inputs, encoded, cases->count))
            ARENA_APPEND(arena, &matrix.columns, terms.items[t]);
    }
    for (size_t i = 0; i < cases->count; i++) {
        size_t count = 0;

        for (uint32_t column = 0; column < matrix.columns.count; column++) {
            double value = term_value(inputs, &matrix.columns.items[column], &encoded[i]);

            entries[count] = (struct nonzero){column, (float)value};
            count += value != 0;
        }
        design_matrix_add_row(&matrix, entries, count, cases->items[i].readmitted, arena);
    }
    free(entries);
    return matrix;
}

void design_matrix_add_row(struct design_matrix *matrix, const struct nonzero *entries,
                           size_t count, bool outcome, struct arena *arena)
{
    struct nonzero *copy = arena_alloc(arena, (count + 1) * sizeof *copy);

    memcpy(copy, entries, count * sizeof *copy);
    LIST_APPEND(&matrix->rows, ((struct row){copy, (uint32_t)count, outcome}));
}

struct design_matrix design_matrix_without_fold(const struct design_matrix *all,
                                                const uint8_t *folds, unsigned fold)
{
    struct design_matrix part = {all->columns};

    for (size_t i = 0; i < all->rows.count; i++) {
        if (folds[i] != fold)
            LIST_APPEND(&part.rows, all->rows.items[i]);
    }
    return part;
}

double design_matrix_base_logit(const struct design_matrix *matrix)
{
    size_t events = 0;

    for (size_t i = 0; i < matrix->rows.count; i++)
        events += matrix->rows.items[i].outcome;
    return log((double)events / (double)(matrix->rows.count - events));
}

void design_matrix_free(struct design_matrix *matrix)
{
    free(matrix->rows.items);
}
