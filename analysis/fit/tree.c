#include "analysis/fit/tree.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

/* A column that may be split on. Its bin 0 is never summed: it is what the others leave. */
struct chosen {
    const struct column *column;
    uint32_t first_cell; /* where bin 1 is in a histogram */
};

struct forester {
    struct columns columns;
    struct arena arena;
    struct chosen *chosen; /* every column, those in use first */
    size_t chosen_count, cell_count;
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
    double least, most;        /* that its leaves may be, by the directions of the splits above */
    struct moments *histogram; /* NULL at the greatest depth */
};

struct split {
    double gain;
    const struct column *column;
    unsigned bin; /* rows in this bin and higher ones go above */
    bool unknown_is_above;
    struct moments above;
};

static void list_cells(struct forester *forester)
{
    const struct chosen *chosen = forester->chosen;
    uint16_t *restrict cells = forester->cells;
    size_t count = forester->chosen_count, at = 0;

    forester->cell_count = 0;
    for (size_t c = 0; c < count; c++) {
        forester->chosen[c].first_cell = (uint32_t)forester->cell_count;
        forester->cell_count += chosen[c].column->bins;
    }
    assert(forester->cell_count <= UINT16_MAX);
    for (size_t i = 0; i < forester->columns.rows; i++) {
        for (size_t c = 0; c < count; c++) {
            unsigned bin = chosen[c].column->row_bins[i];

            cells[at] = (uint16_t)(chosen[c].first_cell + bin - 1);
            at += bin != 0;
        }
        forester->row_starts[i + 1] = at;
    }
}

struct forester *forester_new(struct columns columns)
{
    struct forester *forester = xcalloc(1, sizeof *forester);
    struct arena *arena = &forester->arena;
    size_t cell_count = 0, entries = 0;

    forester->columns = columns;
    forester->chosen = arena_zeroed(arena, columns.count + 1, sizeof(struct chosen));
    forester->chosen_count = columns.count;
    for (size_t c = 0; c < columns.count; c++) {
        forester->chosen[c].column = &columns.items[c];
        cell_count += columns.items[c].bins;
        for (size_t i = 0; i < columns.rows; i++)
            entries += columns.items[c].row_bins[i] != 0;
    }
    forester->cells = arena_alloc(arena, (entries + 1) * sizeof *forester->cells);
    forester->row_starts = arena_zeroed(arena, columns.rows + 1, sizeof(size_t));
    forester->order = arena_zeroed(arena, columns.rows, sizeof(uint32_t));
    forester->spare = arena_zeroed(arena, columns.rows, sizeof(uint32_t));
    forester->histograms =
        arena_zeroed(arena, MOST_FACTORS * cell_count + 1, sizeof(struct moments));
    list_cells(forester);
    return forester;
}

void forester_free(struct forester *forester)
{
    arena_free(&forester->arena);
    free(forester);
}

void forester_draw_columns(struct forester *forester, double share, struct random *random)
{
    random_shuffle(random, forester->chosen, forester->columns.count, sizeof *forester->chosen);
    forester->chosen_count = (size_t)ceil(share * (double)forester->columns.count);
    list_cells(forester);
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

double newton_step(struct moments sum, const struct tree_rules *rules)
{
    return rules->rate * sum.pull / (sum.weight + rules->penalty);
}

static double value_in(const struct node *node, struct moments sum, const struct tree_rules *rules)
{
    return fmin(fmax(rules->leaf_value(sum, rules), node->least), node->most);
}

/* How much the side above a split would exceed the side below. */
static double rise_of(const struct node *node, struct moments above, const struct tree_rules *rules)
{
    return value_in(node, above, rules) - value_in(node, less(node->sum, above), rules);
}

/* A split of the known from the unknown has none. */
static int direction_of(const struct split *split)
{
    return split->column->zero_is_unknown && split->bin == 1 ? 0 : split->column->direction;
}

static void consider(const struct node *node, const struct tree_rules *rules, struct split split,
                     struct split *best)
{
    const double noise = 1e-9;
    struct moments below = less(node->sum, split.above);

    if (split.above.weight < rules->least_weight || below.weight < rules->least_weight)
        return;
    split.gain = merit(split.above, rules) + merit(below, rules) - merit(node->sum, rules);
    if (split.gain > best->gain + noise &&
        (!direction_of(&split) || direction_of(&split) * rise_of(node, split.above, rules) > 0))
        *best = split;
}

/* What the bins from 1 on leave. */
static struct moments zero_bin(const struct node *node, const struct chosen *chosen)
{
    struct moments rest = node->sum;

    for (unsigned bin = 0; bin < chosen->column->bins; bin++)
        rest = less(rest, node->histogram[chosen->first_cell + bin]);
    return rest;
}

static struct split best_split(const struct forester *forester, const struct node *node)
{
    const struct tree_rules *rules = forester->rules;
    struct split best = {0};
    bool has_learnt_unknown = true;

    for (size_t c = 0; c < forester->chosen_count; c++) {
        const struct chosen *chosen = &forester->chosen[c];
        const struct column *column = chosen->column;
        struct moments above = {0};
        struct moments unknown = column->zero_is_unknown ? zero_bin(node, chosen) : above;
        bool has_unknown = unknown.weight > 1e-6;

        for (unsigned bin = column->bins; bin > 0; bin--) {
            add_to(&above, node->histogram[chosen->first_cell + bin - 1]);
            consider(node, rules, (struct split){0, column, bin, false, above}, &best);
            if (!has_unknown || bin == 1)
                continue;

            struct moments with_unknown = above;

            add_to(&with_unknown, unknown);
            consider(node, rules, (struct split){0, column, bin, true, with_unknown}, &best);
        }
        if (best.column == column)
            has_learnt_unknown = has_unknown || !column->zero_is_unknown;
    }
    /* Where nothing shows what an unknown value means, it is taken for the worse. */
    if (!has_learnt_unknown)
        best.unknown_is_above = rise_of(node, best.above, rules) > 0;
    return best;
}

/* Puts the rows below the split first, keeping their order. Returns where the others start. */
static size_t partition(struct forester *forester, const struct node *node, struct split split)
{
    const uint8_t *bins = split.column->row_bins;
    uint32_t *order = forester->order, *spare = forester->spare;
    size_t below = node->start, above = 0;

    for (size_t at = node->start; at < node->end; at++) {
        uint32_t i = order[at];
        /* Taking 1 away turns bin 0 into the highest. */
        bool goes_above =
            (uint8_t)(bins[i] - split.unknown_is_above) >= split.bin - split.unknown_is_above;

        order[below] = spare[above] = i;
        below += !goes_above;
        above += goes_above;
    }
    memcpy(order + below, spare, above * sizeof *spare);
    return below;
}

/* The test that the rows above the split pass. */
static struct factor test_of(struct split split)
{
    struct factor factor = split.column->factor;

    factor.low = factor.high = split.column->edges[split.bin - 1];
    factor.unknown_is_above = split.unknown_is_above;
    return factor;
}

/* Keeps every leaf of the side that must be lower under every leaf of the other. */
static void keep_direction(const struct tree_rules *rules, int direction, struct node sides[2])
{
    double middle =
        (value_in(&sides[0], sides[0].sum, rules) + value_in(&sides[1], sides[1].sum, rules)) / 2;

    sides[direction < 0].most = sides[direction > 0].least = middle;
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

    if (!node->histogram || !split.column) {
        double value = value_in(node, node->sum, rules);

        for (size_t at = node->start; at < node->end; at++)
            forester->values[forester->order[at]] = value;
        return value;
    }

    size_t middle = partition(forester, node, split), depth = node->depth + 1;
    struct node sides[2] = {
        {node->start, middle, depth, less(node->sum, split.above), node->least, node->most},
        {middle, node->end, depth, split.above, node->least, node->most}};
    bool smaller = node->end - middle < middle - node->start;
    double values[2];

    if (direction_of(&split))
        keep_direction(rules, direction_of(&split), sides);
    if (depth < rules->depth)
        share_histogram(forester, node, &sides[smaller], &sides[!smaller]);
    forester->path[node->depth] = test_of(split);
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
    struct node root = {0, forester->columns.rows, .least = -INFINITY, .most = INFINITY,
                        .histogram = forester->histograms};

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
