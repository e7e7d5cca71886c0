/* Evaluates a model of levels quickly. Its terms are put back into the trees that they came from,
 * so that a patient costs one path through each tree, and not a test of every term. */
#include "scoring/models/term_model.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

/* The levels from `first` on, counting round from the last to UNKNOWN_LEVEL. */
struct level_test {
    uint8_t feature, first;
    uint16_t count;
};

/* A typical patient fails the test. One who passes gains `effect` over them, if typical below. */
struct fork {
    struct level_test test;
    float effect;
    uint32_t next[2]; /* on failing, and on passing; or 0 */
};

struct term_trees {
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
    struct level_test test = {factor->feature, (uint8_t)first,
                              (uint16_t)(LEVEL_COUNT - first + factor->unknown_is_above)};
    bool turned = passes(test, typical);

    *side = turned == factor->negated;
    if (!turned)
        return test;
    return (struct level_test){test.feature, (uint8_t)(test.first + test.count),
                               (uint16_t)(LEVEL_COUNT - test.count)};
}

struct path {
    struct level_test tests[MOST_FACTORS];
    bool sides[MOST_FACTORS];
    size_t length;
};

static bool fits_tree(const struct term_trees *trees, uint32_t at, const struct path *path)
{
    for (size_t i = 0; at && i < path->length; i++) {
        if (memcmp(&trees->forks.items[at].test, &path->tests[i], sizeof path->tests[i]) != 0)
            return false;
        at = trees->forks.items[at].next[path->sides[i]];
    }
    return true;
}

/* Into the latest tree, or else a new one. There must be room for its forks. Returns the last. */
static uint32_t add_path(struct term_trees *trees, const struct path *path, struct arena *arena)
{
    uint32_t at = 0;

    if (!trees->roots.count || !fits_tree(trees, trees->roots.items[trees->roots.count - 1], path))
        ARENA_APPEND(arena, &trees->roots, 0);
    for (size_t i = 0; i < path->length; i++) {
        uint32_t *link = at ? &trees->forks.items[at].next[path->sides[i - 1]]
                            : &trees->roots.items[trees->roots.count - 1];

        if (!*link) {
            assert(trees->forks.count < trees->forks.capacity);
            *link = (uint32_t)trees->forks.count++;
            trees->forks.items[*link].test = path->tests[i];
        }
        at = *link;
    }
    return at;
}

/* A fork comes after its parent, so one pass from the end sums each before it is needed. */
static void set_effects(struct term_trees *trees, struct side_weights weights)
{
    for (size_t at = trees->forks.count; at-- > 1;) {
        struct fork *fork = &trees->forks.items[at];

        for (int side = 0; side < 2; side++)
            weights.items[at][side] += weights.items[fork->next[side]][0];
        fork->effect = (float)(weights.items[at][1] - weights.items[at][0]);
    }
    for (size_t i = 0; i < trees->roots.count; i++)
        trees->typical_logit += weights.items[trees->roots.items[i]][0];
}

void term_model_plan_trees(struct term_model *model, struct arena *arena)
{
    struct term_trees *trees = arena_zeroed(arena, 1, sizeof *trees);
    uint8_t typical[MOST_FEATURES] = {0};
    size_t room = 1;

    for (unsigned feature = 0; feature < model->table->count; feature++) {
        if (term_model_usually_knows(model, feature))
            typical[feature] = term_model_median_level(model, feature);
    }
    for (size_t t = 0; t < model->term_count; t++)
        room += model->terms[t].factor_count;

    struct side_weights weights = {xcalloc(room, sizeof *weights.items)};

    *trees = (struct term_trees){{arena_zeroed(arena, room, sizeof(struct fork)), 1, room},
                                 .typical_logit = model->intercept};
    for (const struct term *term = model->terms; term < model->terms + model->term_count; term++) {
        struct path path = {.length = term->factor_count};

        for (size_t i = 0; i < path.length; i++)
            path.tests[i] = test_for(model, &term->factors[i], typical, &path.sides[i]);
        weights.items[add_path(trees, &path, arena)][path.sides[path.length - 1]] += term->weight;
    }
    set_effects(trees, weights);
    free(weights.items);
    model->trees = trees;
}

/* The trees are walked side by side and with no branches, so no step waits for the one before. */
double term_model_walk(const struct term_model *model, const uint8_t *levels,
                       double effects[MOST_FEATURES])
{
    enum { BATCH = 512 };
    const struct term_trees *trees = model->trees;
    double logit = trees->typical_logit;
    uint32_t walking[BATCH];

    memset(effects, 0, model->table->count * sizeof *effects);
    for (size_t done = 0; done < trees->roots.count; done += BATCH) {
        size_t count = LESSER(trees->roots.count - done, BATCH);

        memcpy(walking, trees->roots.items + done, count * sizeof *walking);
        while (count) {
            size_t left = 0;

            for (size_t i = 0; i < count; i++) {
                const struct fork *fork = &trees->forks.items[walking[i]];
                unsigned passed = passes(fork->test, levels);

                effects[fork->test.feature] += fork->effect * (float)(int)passed;
                walking[left] = fork->next[passed];
                left += walking[left] != 0;
            }
            count = left;
        }
    }
    for (unsigned feature = 0; feature < model->table->count; feature++)
        logit += effects[feature];
    return logit;
}
