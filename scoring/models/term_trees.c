/* Evaluates a model of levels quickly. Its terms are put back into the trees that they came from,
 * so that a patient costs one path through each tree, and not a test of every term. */
#include "scoring/models/term_model.h"

#include <assert.h>

/* How many trees are walked at once. Empty ones make up the last group. */
enum { ABREAST = 6 };

/* The levels from `first` on, counting round from the last to UNKNOWN_LEVEL. A typical patient
 * fails each test, so none takes in every level. A zeroed one is failed by all. */
struct level_test {
    uint8_t feature, first, count;
    uint8_t unused; /* four bytes are quicker to index */
};

/* One who passes the test gains `effect` over a typical patient, if typical below. */
struct fork {
    struct level_test test;
    float effect;
    uint32_t next[2]; /* on failing, and on passing; or 0 */
};

struct forest {
    struct {
        struct fork *items; /* the first is unused */
        size_t count, capacity;
    } forks;
    struct {
        uint32_t *items;
        size_t count, capacity;
    } roots;
    double typical_logit;
};

/* Each tree is filled out to the full depth. Its root is at 1, and place n leads to 2n on failing
 * its test and to 2n + 1 on passing. */
struct term_trees {
    struct level_test *tests; /* 2^depth for each tree */
    float *gains;             /* twice as many: what is gained on reaching a place */
    size_t count;
    unsigned depth;
    double typical_logit;
};

/* The weights of the terms that end on each side of a fork. */
struct side_weights {
    double (*items)[2];
};

static inline bool passes(struct level_test test, const uint8_t *levels)
{
    return (uint8_t)(levels[test.feature] - test.first) < test.count;
}

/* The first level whose value is above the number, or LEVEL_COUNT. */
static unsigned level_above(const struct term_model *model, unsigned feature, double number)
{
    unsigned low = 1, high = LEVEL_COUNT;

    while (low < high) {
        unsigned middle = (low + high) / 2;

        if (model->table->level_value(feature, (uint8_t)middle) > number)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

uint8_t term_model_median_level(const struct term_model *model, unsigned feature)
{
    unsigned above = level_above(model, feature, model->inputs[feature].median);

    return (uint8_t)GREATER(above - 1, 1);
}

/* Sets *side to whether the factor holds of those who pass. */
static struct level_test test_for(const struct term_model *model, const struct factor *factor,
                                  const uint8_t *typical, bool *side)
{
    unsigned first = level_above(model, factor->feature, factor->low);
    unsigned count = LEVEL_COUNT - first + factor->unknown_is_above;
    bool turned = (uint8_t)(typical[factor->feature] - first) < count;

    *side = turned == factor->negated;
    return (struct level_test){factor->feature, (uint8_t)(turned ? first + count : first),
                               (uint8_t)(turned ? LEVEL_COUNT - count : count)};
}

struct path {
    struct level_test tests[MOST_FACTORS];
    bool sides[MOST_FACTORS];
    size_t length;
};

static bool fits_tree(const struct forest *forest, uint32_t at, const struct path *path)
{
    for (size_t i = 0; at && i < path->length; i++) {
        if (memcmp(&forest->forks.items[at].test, &path->tests[i], sizeof path->tests[i]) != 0)
            return false;
        at = forest->forks.items[at].next[path->sides[i]];
    }
    return true;
}

/* Into the latest tree, or else a new one. There must be room for its forks. Returns the last. */
static uint32_t add_path(struct forest *forest, const struct path *path, struct arena *arena)
{
    uint32_t at = 0;

    if (!forest->roots.count ||
        !fits_tree(forest, forest->roots.items[forest->roots.count - 1], path))
        ARENA_APPEND(arena, &forest->roots, 0);
    for (size_t i = 0; i < path->length; i++) {
        uint32_t *link = at ? &forest->forks.items[at].next[path->sides[i - 1]]
                            : &forest->roots.items[forest->roots.count - 1];

        if (!*link) {
            assert(forest->forks.count < forest->forks.capacity);
            *link = (uint32_t)forest->forks.count++;
            forest->forks.items[*link].test = path->tests[i];
        }
        at = *link;
    }
    return at;
}

/* A fork comes after its parent, so one pass from the end sums each before it is needed. */
static void set_effects(struct forest *forest, struct side_weights weights)
{
    for (size_t at = forest->forks.count; at-- > 1;) {
        struct fork *fork = &forest->forks.items[at];

        for (int side = 0; side < 2; side++)
            weights.items[at][side] += weights.items[fork->next[side]][0];
        fork->effect = (float)(weights.items[at][1] - weights.items[at][0]);
    }
    for (size_t i = 0; i < forest->roots.count; i++)
        forest->typical_logit += weights.items[forest->roots.items[i]][0];
}

static struct forest forest_of(const struct term_model *model, struct arena *arena)
{
    uint8_t typical[MOST_FEATURES] = {0};
    size_t room = 1;

    for (unsigned feature = 0; feature < model->table->count; feature++) {
        if (term_model_usually_knows(model, feature))
            typical[feature] = term_model_median_level(model, feature);
    }
    for (size_t t = 0; t < model->term_count; t++)
        room += model->terms[t].factor_count;

    struct side_weights weights = {arena_zeroed(arena, room, sizeof *weights.items)};
    struct forest forest = {{arena_zeroed(arena, room, sizeof(struct fork)), 1, room},
                            .typical_logit = model->intercept};

    for (const struct term *term = model->terms; term < model->terms + model->term_count; term++) {
        struct path path = {.length = term->factor_count};

        for (size_t i = 0; i < path.length; i++)
            path.tests[i] = test_for(model, &term->factors[i], typical, &path.sides[i]);
        weights.items[add_path(&forest, &path, arena)][path.sides[path.length - 1]] += term->weight;
    }
    set_effects(&forest, weights);
    return forest;
}

/* The unused first fork fills out the short branches: all fail it, and it leads to itself. */
static void lay_out(const struct forest *forest, size_t tree, struct term_trees *trees)
{
    uint32_t forks[2 << MOST_FACTORS] = {0, forest->roots.items[tree]};
    const size_t size = (size_t)1 << trees->depth;

    for (size_t at = 1; at < size; at++) {
        const struct fork *fork = &forest->forks.items[forks[at]];

        trees->tests[tree * size + at] = fork->test;
        trees->gains[2 * (tree * size + at) + 1] = fork->effect;
        memcpy(&forks[2 * at], fork->next, sizeof fork->next);
    }
}

void term_model_plan_trees(struct term_model *model, struct arena *arena)
{
    struct arena scratch = {0};
    const struct forest forest = forest_of(model, &scratch);
    struct term_trees *trees = arena_alloc(arena, sizeof *trees);
    unsigned depth = 1;

    for (size_t t = 0; t < model->term_count; t++)
        depth = GREATER(depth, (unsigned)model->terms[t].factor_count);

    size_t places = (forest.roots.count + ABREAST) << depth;

    *trees = (struct term_trees){arena_zeroed(arena, places, sizeof *trees->tests),
                                 arena_zeroed(arena, 2 * places, sizeof *trees->gains),
                                 forest.roots.count, depth, forest.typical_logit};
    for (size_t tree = 0; tree < trees->count; tree++)
        lay_out(&forest, tree, trees);
    model->trees = trees;
    arena_free(&scratch);
}

/* Several trees are walked side by side and with no branches, so no step waits for the one before.
 */
static inline void walk_trees(const struct term_trees *trees, unsigned depth, const uint8_t *levels,
                              double *restrict effects)
{
    const size_t size = (size_t)1 << depth;

    for (size_t first = 0; first < trees->count; first += ABREAST) {
        const struct level_test *tests = trees->tests + first * size;
        const float *gains = trees->gains + first * 2 * size;
        size_t at[ABREAST] = {[0 ... ABREAST - 1] = 1};

        for (unsigned level = 0; level < depth; level++) {
#pragma GCC unroll ABREAST
            for (size_t i = 0; i < ABREAST; i++) {
                const struct level_test test = tests[i * size + at[i]];

                at[i] += at[i] + passes(test, levels);
                effects[test.feature] += gains[i * 2 * size + at[i]];
            }
        }
    }
}

double term_model_walk(const struct term_model *model, const uint8_t *levels,
                       double effects[MOST_FEATURES])
{
    double logit = model->trees->typical_logit;

    memset(effects, 0, model->table->count * sizeof *effects);
    if (model->trees->depth == USUAL_DEPTH)
        walk_trees(model->trees, USUAL_DEPTH, levels, effects);
    else
        walk_trees(model->trees, model->trees->depth, levels, effects);
    for (unsigned feature = 0; feature < model->table->count; feature++)
        logit += effects[feature];
    return logit;
}
