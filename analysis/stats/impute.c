/* Rows with the same gaps share a k-d tree, so a search passes over most of the table. */
#include "analysis/stats/impute.h"

#include "base/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LEAF_ROWS = 32 };

struct node {
    size_t start, end;  /* in `order` */
    size_t children[2]; /* 0 for a leaf */
    size_t earliest;    /* row */
    double least[IMPUTE_MOST_COLUMNS], most[IMPUTE_MOST_COLUMNS];
};

struct tree {
    unsigned known; /* a bit for each column that its rows have */
    size_t root;
};

struct forest {
    double *values; /* as given, so imputed values never count */
    size_t columns;
    double weights[IMPUTE_MOST_COLUMNS];
    size_t *order;
    double *by_column; /* the values in that order, a column at a time, each `stride` long */
    size_t stride;
    size_t split; /* the column being sorted by */
    struct {
        struct node *items;
        size_t count, capacity;
    } nodes;
    struct {
        struct tree *items;
        size_t count, capacity;
    } trees;
};

static const double *row_values(const struct forest *forest, size_t row)
{
    return forest->values + row * forest->columns;
}

static unsigned known_in(const struct forest *forest, size_t row)
{
    unsigned known = 0;

    for (size_t j = 0; j < forest->columns; j++)
        known |= isnan(row_values(forest, row)[j]) ? 0 : 1U << j;
    return known;
}

static int compare(double a, double b, size_t row_a, size_t row_b)
{
    return a != b ? (a > b) - (a < b) : (row_a > row_b) - (row_a < row_b);
}

/* Rows with few values come first. They are often the nearest, being judged on so little, and a
 * near neighbour that is found early spares most of the search. */
static double gap_rank(const struct forest *forest, size_t row)
{
    unsigned known = known_in(forest, row);

    return (unsigned)__builtin_popcount(known) << IMPUTE_MOST_COLUMNS | known;
}

static int by_gaps(const void *left, const void *right, void *forest)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;

    return compare(gap_rank(forest, a), gap_rank(forest, b), a, b);
}

static int by_split(const void *left, const void *right, void *context)
{
    const struct forest *forest = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;

    return compare(row_values(forest, a)[forest->split], row_values(forest, b)[forest->split], a,
                   b);
}

static struct node bound_rows(const struct forest *forest, size_t start, size_t end)
{
    struct node node = {start, end, .earliest = forest->order[start]};

    memcpy(node.least, row_values(forest, node.earliest), forest->columns * sizeof(double));
    memcpy(node.most, node.least, sizeof node.most);
    for (size_t i = start; i < end; i++) {
        const double *row = row_values(forest, forest->order[i]);

        node.earliest = forest->order[i] < node.earliest ? forest->order[i] : node.earliest;
        for (size_t j = 0; j < forest->columns; j++) {
            node.least[j] = row[j] < node.least[j] ? row[j] : node.least[j];
            node.most[j] = row[j] > node.most[j] ? row[j] : node.most[j];
        }
    }
    return node;
}

static size_t widest_column(const struct forest *forest, const struct node *node)
{
    size_t widest = 0;
    double best = -1;

    for (size_t j = 0; j < forest->columns; j++) {
        double width = (node->most[j] - node->least[j]) * forest->weights[j];

        if (width > best) {
            best = width;
            widest = j;
        }
    }
    return widest;
}

static size_t grow(struct forest *forest, size_t start, size_t end) // NOLINT(*-recursion)
{
    size_t index = forest->nodes.count, middle = (start + end) / 2;

    LIST_APPEND(&forest->nodes, bound_rows(forest, start, end));
    if (end - start <= LEAF_ROWS)
        return index;
    forest->split = widest_column(forest, &forest->nodes.items[index]);
    qsort_r(forest->order + start, end - start, sizeof(size_t), by_split, forest);
    size_t children[] = {grow(forest, start, middle), grow(forest, middle, end)};

    memcpy(forest->nodes.items[index].children, children, sizeof children);
    return index;
}

static void plant(struct forest *forest, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        forest->order[i] = i;
    qsort_r(forest->order, rows, sizeof(size_t), by_gaps, forest);
    for (size_t start = 0, end = 0; start < rows; start = end) {
        struct tree tree = {known_in(forest, forest->order[start])};

        while (end < rows && known_in(forest, forest->order[end]) == tree.known)
            end++;
        if (!tree.known)
            continue;
        tree.root = grow(forest, start, end);
        LIST_APPEND(&forest->trees, tree);
    }
    forest->stride = rows + LEAF_ROWS;
    forest->by_column = xcalloc(forest->stride, forest->columns * sizeof(double));
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < forest->columns; j++)
            forest->by_column[j * forest->stride + i] = row_values(forest, forest->order[i])[j];
    }
}

struct neighbour {
    double distance;
    size_t row;
};

struct search {
    const struct forest *forest;
    const double *target;
    struct neighbour nearest[IMPUTE_MOST_COLUMNS][IMPUTE_NEIGHBOURS]; /* for each gap */
    /* Of the tree in hand: the columns that it shares with the target, and the gaps it can fill. */
    size_t shared[IMPUTE_MOST_COLUMNS], shared_count;
    size_t fills[IMPUTE_MOST_COLUMNS], fill_count;
    struct neighbour furthest; /* of those kept for these gaps */
};

static inline bool is_nearer(struct neighbour a, struct neighbour b)
{
    return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
}

/* The best that any row of the node could be. */
static inline struct neighbour best_in(const struct search *search, const struct node *node)
{
    const double *least = node->least, *most = node->most;
    double sum = 0;

    for (size_t i = 0; i < search->shared_count; i++) {
        size_t j = search->shared[i];
        double x = search->target[j], raised = x > least[j] ? x : least[j];
        double gap = (x - (raised < most[j] ? raised : most[j])) * search->forest->weights[j];

        sum += gap * gap;
    }
    return (struct neighbour){sum / (double)search->shared_count, node->earliest};
}

static void find_furthest(struct search *search)
{
    search->furthest = (struct neighbour){0};
    for (size_t i = 0; i < search->fill_count; i++) {
        struct neighbour last = search->nearest[search->fills[i]][IMPUTE_NEIGHBOURS - 1];

        if (is_nearer(search->furthest, last))
            search->furthest = last;
    }
}

static void offer(struct search *search, struct neighbour neighbour)
{
    if (!is_nearer(neighbour, search->furthest))
        return;
    for (size_t i = 0; i < search->fill_count; i++) {
        struct neighbour *nearest = search->nearest[search->fills[i]];

        for (size_t k = IMPUTE_NEIGHBOURS; k-- > 0 && is_nearer(neighbour, nearest[k]);) {
            if (k + 1 < IMPUTE_NEIGHBOURS)
                nearest[k + 1] = nearest[k];
            nearest[k] = neighbour;
        }
    }
    find_furthest(search);
}

/* The sums run a fixed length, past a short leaf's end, so that the compiler can vectorise them. */
static void scan_leaf(struct search *search, const struct node *leaf)
{
    const struct forest *forest = search->forest;
    double sums[LEAF_ROWS] = {0}, shared = (double)search->shared_count;
    double reach = search->furthest.distance * shared * (1 + 1e-9);

    for (size_t k = 0; k < search->shared_count; k++) {
        size_t j = search->shared[k];
        const double *column = forest->by_column + j * forest->stride + leaf->start;
        double x = search->target[j], weight = forest->weights[j];

        for (size_t i = 0; i < LEAF_ROWS; i++)
            sums[i] += ((x - column[i]) * weight) * ((x - column[i]) * weight);
    }
    for (size_t i = 0; i < leaf->end - leaf->start; i++) {
        if (sums[i] <= reach)
            offer(search, (struct neighbour){sums[i] / shared, forest->order[leaf->start + i]});
    }
}

static void descend(struct search *search, const struct node *node) // NOLINT(*-recursion)
{
    const struct forest *forest = search->forest;

    if (!node->children[0]) {
        scan_leaf(search, node);
        return;
    }
    struct neighbour best[] = {best_in(search, &forest->nodes.items[node->children[0]]),
                               best_in(search, &forest->nodes.items[node->children[1]])};

    for (int turn = 0, side = is_nearer(best[1], best[0]); turn < 2; turn++, side = !side) {
        if (is_nearer(best[side], search->furthest))
            descend(search, &forest->nodes.items[node->children[side]]);
    }
}

static void search_tree(struct search *search, const struct tree *tree, unsigned known)
{
    if (!(tree->known & known) || !(tree->known & ~known))
        return;
    search->shared_count = search->fill_count = 0;
    for (size_t j = 0; j < search->forest->columns; j++) {
        if (tree->known & known & 1U << j)
            search->shared[search->shared_count++] = j;
        else if (tree->known & 1U << j)
            search->fills[search->fill_count++] = j;
    }
    find_furthest(search);
    descend(search, &search->forest->nodes.items[tree->root]);
}

static void fill_row(const struct forest *forest, size_t row, const double *means, double *out)
{
    struct search search = {forest, row_values(forest, row)};
    unsigned known = known_in(forest, row);

    for (size_t j = 0; j < forest->columns; j++) {
        for (size_t k = 0; k < IMPUTE_NEIGHBOURS; k++)
            search.nearest[j][k].distance = INFINITY;
    }
    for (size_t i = 0; i < forest->trees.count; i++)
        search_tree(&search, &forest->trees.items[i], known);
    for (size_t j = 0; j < forest->columns; j++) {
        double sum = 0;
        size_t k = 0;

        for (; k < IMPUTE_NEIGHBOURS && isfinite(search.nearest[j][k].distance); k++)
            sum += row_values(forest, search.nearest[j][k].row)[j];
        if (isnan(out[j]))
            out[j] = k ? sum / (double)k : means[j];
    }
}

static double column_mean(const struct forest *forest, size_t rows, size_t column)
{
    double sum = 0, count = 0;

    for (size_t i = 0; i < rows; i++) {
        if (!isnan(row_values(forest, i)[column])) {
            sum += row_values(forest, i)[column];
            count++;
        }
    }
    return sum / count;
}

void impute_nearest(double *values, size_t rows, size_t columns, const double *scales)
{
    struct forest forest = {xcalloc(rows, columns * sizeof(double)), columns,
                            .order = xcalloc(rows, sizeof(size_t))};
    double means[IMPUTE_MOST_COLUMNS] = {0};

    memcpy(forest.values, values, rows * columns * sizeof(double));
    for (size_t j = 0; j < columns; j++) {
        forest.weights[j] = 1 / scales[j];
        means[j] = column_mean(&forest, rows, j);
    }
    for (size_t i = 0; i < rows; i++) {
        if (known_in(&forest, i) == (1U << columns) - 1)
            continue;
        if (!forest.by_column)
            plant(&forest, rows);
        fill_row(&forest, i, means, values + i * columns);
    }
    free(forest.values);
    free(forest.order);
    free(forest.by_column);
    free(forest.nodes.items);
    free(forest.trees.items);
}
