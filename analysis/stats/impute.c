/* Rows with the same gaps share a k-d tree, so a search passes over most of the table. */
#include "analysis/stats/impute.h"

#include "base/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LEAF_ROWS = 24 };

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

static int by_gaps(const void *left, const void *right, void *forest)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;

    return compare(known_in(forest, a), known_in(forest, b), a, b);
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

/* The distance to the nearest point of a box. A row is a box with no width. */
static inline double distance_to(const struct search *search, const double *least,
                                 const double *most)
{
    double sum = 0;

    for (size_t i = 0; i < search->shared_count; i++) {
        size_t j = search->shared[i];
        double x = search->target[j], raised = x > least[j] ? x : least[j];
        double gap = (x - (raised < most[j] ? raised : most[j])) * search->forest->weights[j];

        sum += gap * gap;
    }
    return sum / (double)search->shared_count;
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

static void descend(struct search *search, const struct node *node) // NOLINT(*-recursion)
{
    const struct forest *forest = search->forest;
    struct neighbour best[2];

    for (size_t i = node->start; !node->children[0] && i < node->end; i++) {
        const double *row = row_values(forest, forest->order[i]);
        struct neighbour neighbour = {distance_to(search, row, row), forest->order[i]};

        if (is_nearer(neighbour, search->furthest))
            offer(search, neighbour);
    }
    if (!node->children[0])
        return;
    for (int side = 0; side < 2; side++) {
        const struct node *child = &forest->nodes.items[node->children[side]];

        best[side] =
            (struct neighbour){distance_to(search, child->least, child->most), child->earliest};
    }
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
    /* The fullest rows come last, and are usually the most. */
    for (size_t i = forest->trees.count; i-- > 0;)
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
    double means[IMPUTE_MOST_COLUMNS];

    memcpy(forest.values, values, rows * columns * sizeof(double));
    for (size_t j = 0; j < columns; j++) {
        forest.weights[j] = 1 / scales[j];
        means[j] = column_mean(&forest, rows, j);
    }
    for (size_t i = 0; i < rows; i++) {
        if (known_in(&forest, i) == (1U << columns) - 1)
            continue;
        if (!forest.trees.count)
            plant(&forest, rows);
        fill_row(&forest, i, means, values + i * columns);
    }
    free(forest.values);
    free(forest.order);
    free(forest.nodes.items);
    free(forest.trees.items);
}
