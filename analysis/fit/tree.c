#include "analysis/fit/tree.h"

#include "base/memory.h"

#include <stdlib.h>

/* A column's values fall into bins 0 to `bins`. Bin 0 is never summed: it is what the others leave.
 */
struct column {
    uint32_t first_cell; /* where bin 1 is in a histogram */
    unsigned bins;
    uint8_t *row_bins;
};

struct forester {
    const struct matrix *matrix;
    struct arena arena;
    struct column *columns;
    size_t cell_count;
    uint16_t *cells;    /* the histogram cells that each row adds to */
    size_t *row_starts; /* into those */
    uint32_t *order, *spare;
    struct moments *histograms; /* one for each depth */

    /* The tree in hand. */
    const struct moments *rows;
    const struct tree_rules *rules;
    double *values;
    struct fit fit;
    struct arena *fit_arena;
    struct factor path[MOST_FACTORS];
};

/* The rows from order[start] up to order[end]. */
struct node {
    size_t start, end, depth;
    struct moments sum;
    struct moments *histogram; /* NULL at the greatest depth */
};

struct split {
    double gain;
    size_t column;
    unsigned bin; /* rows in this bin and higher ones go above */
    struct moments above;
};

static unsigned bin_count(const struct term *term)
{
    const struct factor *factor = &term->factors[0];

    if (term->factor_count != 1)
        return 0;
    if (factor->feature >= FEATURE_FIRST_CODE)
        return 1;
    return (unsigned)fmin(ceil(factor->high - factor->low), UINT8_MAX);
}

static void bin_rows(struct forester *forester)
{
    const struct matrix *matrix = forester->matrix;
    size_t entries = 0, at = 0;

    for (size_t i = 0; i < matrix->rows.count; i++)
        entries += matrix->rows.items[i].count;
    forester->cells = arena_alloc(&forester->arena, (entries + 1) * sizeof *forester->cells);
    for (size_t i = 0; i < matrix->rows.count; i++) {
        const struct row *row = &matrix->rows.items[i];

        for (size_t k = 0; k < row->count; k++) {
            struct column *column = &forester->columns[row->entries[k].column];
            unsigned bin = (unsigned)lrintf(row->entries[k].value * (float)column->bins);

            if (bin == 0)
                continue;
            column->row_bins[i] = (uint8_t)bin;
            forester->cells[at++] = (uint16_t)(column->first_cell + bin - 1);
        }
        forester->row_starts[i + 1] = at;
    }
}

struct forester *forester_new(const struct matrix *matrix)
{
    struct forester *forester = xcalloc(1, sizeof *forester);
    struct arena *arena = &forester->arena;
    size_t rows = matrix->rows.count;

    forester->matrix = matrix;
    forester->columns = arena_zeroed(arena, matrix->columns.count + 1, sizeof(struct column));
    for (size_t c = 0; c < matrix->columns.count; c++) {
        unsigned bins = bin_count(&matrix->columns.items[c]);

        forester->columns[c] = (struct column){(uint32_t)forester->cell_count, bins,
                                               bins ? arena_zeroed(arena, rows, 1) : NULL};
        forester->cell_count += bins;
    }
    forester->row_starts = arena_zeroed(arena, rows + 1, sizeof(size_t));
    forester->order = arena_zeroed(arena, rows, sizeof(uint32_t));
    forester->spare = arena_zeroed(arena, rows, sizeof(uint32_t));
    forester->histograms =
        arena_zeroed(arena, MOST_FACTORS * forester->cell_count + 1, sizeof(struct moments));
    bin_rows(forester);
    return forester;
}

void forester_free(struct forester *forester)
{
    arena_free(&forester->arena);
    free(forester);
}

static inline void add_to(struct moments *sum, struct moments more)
{
    sum->pull += more.pull;
    sum->weight += more.weight;
}

static inline struct moments less(struct moments whole, struct moments part)
{
    return (struct moments){whole.pull - part.pull, whole.weight - part.weight};
}

static void fill_histogram(const struct forester *forester, const struct node *node)
{
    struct moments *restrict histogram = node->histogram;

    memset(histogram, 0, forester->cell_count * sizeof *histogram);
    for (size_t at = node->start; at < node->end; at++) {
        uint32_t i = forester->order[at];
        struct moments row = forester->rows[i];

        for (size_t k = forester->row_starts[i]; k < forester->row_starts[i + 1]; k++)
            add_to(&histogram[forester->cells[k]], row);
    }
}

static double merit(struct moments sum, const struct tree_rules *rules)
{
    return sum.pull * sum.pull / (sum.weight + rules->penalty);
}

static struct split best_split(const struct forester *forester, const struct node *node)
{
    const struct tree_rules *rules = forester->rules;
    const double noise = 1e-9;
    struct split best = {0};

    for (size_t c = 0; c < forester->matrix->columns.count; c++) {
        const struct column *column = &forester->columns[c];
        struct moments above = {0};

        for (unsigned bin = column->bins; bin > 0; bin--) {
            add_to(&above, node->histogram[column->first_cell + bin - 1]);

            struct moments below = less(node->sum, above);

            if (above.weight < rules->least_weight || below.weight < rules->least_weight)
                continue;

            double gain = merit(above, rules) + merit(below, rules) - merit(node->sum, rules);

            if (gain > best.gain + noise)
                best = (struct split){gain, c, bin, above};
        }
    }
    return best;
}

/* Puts the rows below the split first, keeping their order. Returns where the others start. */
static size_t partition(struct forester *forester, const struct node *node, struct split split)
{
    const uint8_t *bins = forester->columns[split.column].row_bins;
    size_t below = node->start, above = 0;

    for (size_t at = node->start; at < node->end; at++) {
        uint32_t i = forester->order[at];
        bool goes_above = bins[i] >= split.bin;

        forester->order[below] = forester->spare[above] = i;
        below += !goes_above;
        above += goes_above;
    }
    memcpy(forester->order + below, forester->spare, above * sizeof *forester->spare);
    return below;
}

/* The test that the rows above the split pass. */
static struct factor test_of(const struct forester *forester, struct split split)
{
    struct factor factor = forester->matrix->columns.items[split.column].factors[0];
    double width = (factor.high - factor.low) / forester->columns[split.column].bins;

    factor.low = factor.high = floor(factor.low + (split.bin - 0.5) * width);
    return factor;
}

/* A term adds what its side of a split differs by from the other. So a tree needs one for each
 * split and not for each leaf, and the terms near the root, which trees share, are short. */
static void add_term(struct forester *forester, size_t length, double weight)
{
    struct factor *factors = arena_alloc(forester->fit_arena, length * sizeof *factors);

    memcpy(factors, forester->path, length * sizeof *factors);
    ARENA_APPEND(forester->fit_arena, &forester->fit.terms,
                 ((struct term){weight, factors, length}));
}

/* Sums the smaller side's histogram. The larger side takes what is left of its parent's. */
static void share_histogram(const struct forester *forester, const struct node *parent,
                            struct node *smaller, struct node *larger)
{
    smaller->histogram = forester->histograms + smaller->depth * forester->cell_count;
    larger->histogram = parent->histogram;
    fill_histogram(forester, smaller);
    for (size_t k = 0; k < forester->cell_count; k++)
        larger->histogram[k] = less(larger->histogram[k], smaller->histogram[k]);
}

/* Returns the value of the leaf that is below every split. */
static double grow(struct forester *forester,
                   const struct node *node) /* NOLINT(misc-no-recursion) */
{
    const struct tree_rules *rules = forester->rules;
    struct split split = node->histogram ? best_split(forester, node) : (struct split){0};

    if (!node->histogram || split.gain == 0) {
        double value = rules->leaf_value(node->sum, rules);

        for (size_t at = node->start; at < node->end; at++)
            forester->values[forester->order[at]] = value;
        return value;
    }

    size_t middle = partition(forester, node, split), depth = node->depth + 1;
    struct node sides[2] = {{node->start, middle, depth, less(node->sum, split.above)},
                            {middle, node->end, depth, split.above}};
    bool smaller = node->end - middle < middle - node->start;
    double values[2];

    if (depth < rules->depth)
        share_histogram(forester, node, &sides[smaller], &sides[!smaller]);
    forester->path[node->depth] = test_of(forester, split);
    for (int turn = 0; turn < 2; turn++) {
        bool above = turn == 0 ? smaller : !smaller;

        forester->path[node->depth].negated = !above;
        values[above] = grow(forester, &sides[above]);
    }
    forester->path[node->depth].negated = false;
    add_term(forester, depth, values[1] - values[0]);
    return values[0];
}

struct fit forester_grow(struct forester *forester, const struct moments *rows,
                         const struct tree_rules *rules, double *values, struct arena *arena)
{
    struct node root = {0, forester->matrix->rows.count, .histogram = forester->histograms};

    forester->rows = rows;
    forester->rules = rules;
    forester->values = values;
    forester->fit = (struct fit){0};
    forester->fit_arena = arena;
    for (uint32_t i = 0; i < root.end; i++) {
        forester->order[i] = i;
        add_to(&root.sum, rows[i]);
    }
    fill_histogram(forester, &root);
    forester->fit.intercept = grow(forester, &root);
    return forester->fit;
}
