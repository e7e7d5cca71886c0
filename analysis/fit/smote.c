/* Each row's nearest are found once, in every fold apart. Those outside any one fold are then the
 * nearest of the other folds' lists. */
#include "analysis/fit/smote.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    NEIGHBOURS = 5,
    /* With more rows than this, neighbours come from a share of them, so that time stays linear. */
    MOST_COMPARED = 10000,
};

struct neighbour {
    float distance;
    uint32_t row;
};

struct nearest {
    struct neighbour items[NEIGHBOURS]; /* nearest first */
    size_t count;
};

struct smote {
    const struct design_matrix *all;
    const uint8_t *folds;
    unsigned fold_count;
    bool outcome; /* the rarer one */
    struct {
        uint32_t *items;
        size_t count, capacity;
    } rare;
    struct nearest *nearest; /* by rare row, then by fold */
};

static inline void offer(struct nearest *nearest, struct neighbour neighbour)
{
    size_t at = nearest->count;

    if (at == NEIGHBOURS && neighbour.distance >= nearest->items[--at].distance)
        return;
    nearest->count = at + 1;
    for (; at > 0 && nearest->items[at - 1].distance > neighbour.distance; at--)
        nearest->items[at] = nearest->items[at - 1];
    nearest->items[at] = neighbour;
}

static float dot(const struct row *row, const float *dense)
{
    float sum = 0;

    for (size_t k = 0; k < row->count; k++)
        sum += row->entries[k].value * dense[row->entries[k].column];
    return sum;
}

static void scatter(const struct row *row, float scale, float *dense)
{
    for (size_t k = 0; k < row->count; k++)
        dense[row->entries[k].column] += scale * row->entries[k].value;
}

static void find_neighbours(struct smote *smote)
{
    const struct row *rows = smote->all->rows.items;
    const uint32_t *rare = smote->rare.items;
    size_t stride = smote->rare.count / MOST_COMPARED + 1;
    size_t columns = smote->all->columns.count + 1;
    float *dense = xcalloc(columns, sizeof *dense);
    float *norms = xcalloc(smote->rare.count, sizeof *norms);

    for (size_t a = 0; a < smote->rare.count; a++) {
        memset(dense, 0, columns * sizeof *dense);
        scatter(&rows[rare[a]], 1, dense);
        norms[a] = dot(&rows[rare[a]], dense);
        for (size_t b = a % stride; b < a; b += stride) {
            float distance = norms[a] + norms[b] - 2 * dot(&rows[rare[b]], dense);

            offer(&smote->nearest[a * smote->fold_count + smote->folds[rare[b]]],
                  (struct neighbour){distance, rare[b]});
            offer(&smote->nearest[b * smote->fold_count + smote->folds[rare[a]]],
                  (struct neighbour){distance, rare[a]});
        }
    }
    free(dense);
    free(norms);
}

struct smote *smote_new(const struct design_matrix *all, const uint8_t *folds, unsigned fold_count)
{
    struct smote *smote = xmalloc(sizeof *smote);

    *smote = (struct smote){all, folds, fold_count, design_matrix_base_logit(all) < 0};
    for (uint32_t i = 0; i < all->rows.count; i++) {
        if (all->rows.items[i].outcome == smote->outcome)
            LIST_APPEND(&smote->rare, i);
    }
    smote->nearest = xcalloc(smote->rare.count * fold_count, sizeof *smote->nearest);
    find_neighbours(smote);
    return smote;
}

void smote_free(struct smote *smote)
{
    if (!smote)
        return;
    free(smote->rare.items);
    free(smote->nearest);
    free(smote);
}

static uint32_t draw_neighbour(const struct smote *smote, size_t rare, unsigned held_out,
                               struct random *random)
{
    struct nearest nearest = {0};

    for (unsigned fold = 0; fold < smote->fold_count; fold++) {
        const struct nearest *in_fold = &smote->nearest[rare * smote->fold_count + fold];

        for (size_t k = 0; fold != held_out && k < in_fold->count; k++)
            offer(&nearest, in_fold->items[k]);
    }
    return nearest.count ? nearest.items[random_below(random, nearest.count)].row
                         : smote->rare.items[rare];
}

void smote_add_rows(const struct smote *smote, unsigned held_out, struct design_matrix *training,
                    struct random *random, struct arena *arena)
{
    const struct row *rows = smote->all->rows.items;
    size_t columns = training->columns.count, common = 0;
    float *dense = xcalloc(columns + 1, sizeof *dense);
    struct nonzero *entries = xcalloc(columns + 1, sizeof *entries);

    for (size_t i = 0; i < training->rows.count; i++)
        common += training->rows.items[i].outcome != smote->outcome;
    while (training->rows.count < 2 * common) {
        size_t rare = random_below(random, smote->rare.count), count = 0;
        float along = (float)random_uniform(random);

        if (smote->folds[smote->rare.items[rare]] == held_out)
            continue;
        scatter(&rows[smote->rare.items[rare]], 1 - along, dense);
        scatter(&rows[draw_neighbour(smote, rare, held_out, random)], along, dense);
        for (uint32_t column = 0; column < columns; column++) {
            entries[count] = (struct nonzero){column, fminf(dense[column], 1)};
            count += dense[column] != 0;
            dense[column] = 0;
        }
        design_matrix_add_row(training, entries, count, smote->outcome, arena);
    }
    free(dense);
    free(entries);
}
