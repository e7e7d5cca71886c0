#include "analysis/fit/tree.h"

#define BLEND_PENALTY 10.0

static unsigned bin_count(const struct term *term)
{
    const struct factor *factor = &term->factors[0];

    if (term->factor_count != 1)
        return 0;
    if (factor->feature >= FEATURE_FIRST_CODE)
        return 1;
    return (unsigned)fmin(ceil(factor->high - factor->low), UINT8_MAX);
}

struct columns design_matrix_columns(const struct design_matrix *matrix, struct arena *arena)
{
    struct columns columns = {.rows = matrix->rows.count};
    uint8_t **row_bins = arena_zeroed(arena, matrix->columns.count + 1, sizeof *row_bins);
    unsigned *bins = arena_zeroed(arena, matrix->columns.count + 1, sizeof *bins);

    for (size_t c = 0; c < matrix->columns.count; c++) {
        struct factor factor = matrix->columns.items[c].factors[0];

        bins[c] = bin_count(&matrix->columns.items[c]);
        if (bins[c] == 0)
            continue;

        double *edges = arena_zeroed(arena, bins[c], sizeof *edges);

        for (unsigned bin = 0; bin < bins[c]; bin++)
            edges[bin] = floor(factor.low + (bin + 0.5) * ((factor.high - factor.low) / bins[c]));
        row_bins[c] = arena_zeroed(arena, columns.rows, 1);
        ARENA_APPEND(arena, &columns, ((struct column){factor, bins[c], edges, row_bins[c]}));
    }
    for (size_t i = 0; i < columns.rows; i++) {
        const struct row *row = &matrix->rows.items[i];

        for (const struct nonzero *entry = row->entries; entry < row->entries + row->count;
             entry++) {
            if (bins[entry->column])
                row_bins[entry->column][i] =
                    (uint8_t)lrintf(entry->value * (float)bins[entry->column]);
        }
    }
    return columns;
}

struct grove {
    struct arena arena;
    struct forester *forester;
    struct moments *moments;
    double *values;
};

/* Every row starts with a weight of 1. */
static struct grove grove_new(const struct design_matrix *matrix)
{
    struct grove grove = {0};

    grove.forester = forester_new(design_matrix_columns(matrix, &grove.arena));
    grove.moments = arena_zeroed(&grove.arena, matrix->rows.count, sizeof *grove.moments);
    grove.values = arena_zeroed(&grove.arena, matrix->rows.count, sizeof *grove.values);
    for (size_t i = 0; i < matrix->rows.count; i++)
        grove.moments[i] = (struct moments){matrix->rows.items[i].outcome, 1};
    return grove;
}

static void grove_free(struct grove *grove)
{
    forester_free(grove->forester);
    arena_free(&grove->arena);
}

/* Half a case of each outcome keeps a pure leaf's log-odds finite. */
static double leaf_log_odds(struct moments sum, const struct tree_rules *rules UNUSED)
{
    return log((sum.pull + 0.5) / (sum.weight - sum.pull + 0.5));
}

void fit_tree(const struct design_matrix *matrix, const double *settings, size_t count,
              struct fit *fits, struct arena *arena)
{
    struct grove grove = grove_new(matrix);

    for (size_t s = 0; s < count; s++) {
        struct tree_rules rules = {(size_t)settings[s], FEWEST_STAYS, 0, leaf_log_odds};

        fits[s] = forester_grow(grove.forester, grove.moments, &rules, grove.values, arena);
    }
    grove_free(&grove);
}

/* Raises the weight of the rows that the stump got wrong, and keeps the mean weight at 1. */
static void reweigh(const struct design_matrix *matrix, struct grove *grove)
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

void fit_adaboost(const struct design_matrix *matrix, const double *settings, size_t count,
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

void fit_blend(const struct design_matrix *matrix, const double *settings, size_t count,
               struct fit *fits, struct arena *arena)
{
    static const struct tree_rules rules = {
        .depth = 4, .least_weight = 10, .penalty = 30, .leaf_value = newton_step, .rate = 0.2};
    struct arena scratch = {0};
    float *targets = arena_zeroed(&scratch, matrix->rows.count, sizeof *targets);

    for (size_t i = 0; i < matrix->rows.count; i++)
        targets[i] = matrix->rows.items[i].outcome;

    struct booster booster = booster_new(design_matrix_columns(matrix, &scratch), targets);
    struct fit smooth = {0}, trees = {booster.intercept};

    fit_logistic(matrix, (double[]){BLEND_PENALTY}, 1, &smooth, arena);
    for (size_t s = 0, grown = 0; s < count; s++) {
        for (; grown < (size_t)settings[s]; grown++) {
            struct fit tree = booster_grow(&booster, &rules, arena);

            fit_add(&trees, &tree, 1, arena);
        }
        fit_add(&fits[s], &smooth, 0.5, arena);
        fit_add(&fits[s], &trees, 0.5, arena);
    }
    booster_free(&booster);
    arena_free(&scratch);
}
