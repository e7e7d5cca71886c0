/* Sums up what the training stays hold of each feature. */
#include "analysis/fit/basis.h"

#include "analysis/stats/distributions.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct levels {
    struct level *items; /* each share is a count, until the end */
    size_t count, capacity;
};

static void summarise_number(const struct cases *cases, enum feature feature,
                             struct term_input *input)
{
    double *numbers = xcalloc(cases->count, sizeof *numbers);
    double sum = 0;
    size_t known = 0;

    for (size_t i = 0; i < cases->count; i++) {
        if (features_know(&cases->items[i].features, feature))
            sum += numbers[known++] = cases->items[i].features.numbers[feature];
    }
    sort_numbers(numbers, known);
    if (known)
        *input = (struct term_input){numbers[0], numbers[known - 1], rounded(sum / (double)known),
                                     numbers[known / 2]};
    free(numbers);
}

static int compare_codes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct code));
}

static size_t count_codes(const struct cases *cases, enum feature feature, struct levels *levels)
{
    struct code *codes = xcalloc(cases->count, sizeof *codes);
    size_t known = 0;

    for (size_t i = 0; i < cases->count; i++) {
        if (features_know(&cases->items[i].features, feature))
            codes[known++] = *features_code(&cases->items[i].features, feature);
    }
    qsort(codes, known, sizeof *codes, compare_codes);
    for (size_t i = 0; i < known; i++) {
        if (i == 0 || compare_codes(&codes[i - 1], &codes[i]) != 0)
            LIST_APPEND(levels, (struct level){codes[i]});
        levels->items[levels->count - 1].share++;
    }
    free(codes);
    return known;
}

static size_t count_conditions(const struct cases *cases, enum feature feature,
                               struct levels *levels)
{
    size_t known = 0;

    for (int condition = 0; condition < MOST_LEVELS; condition++)
        LIST_APPEND(levels, (struct level){.condition = condition});
    for (size_t i = 0; i < cases->count; i++) {
        const struct features *features = &cases->items[i].features;

        known += features_know(features, feature);
        for (uint64_t set = features_set(features, feature); set; set &= set - 1)
            levels->items[__builtin_ctzll(set)].share++;
    }
    return known;
}

static int commonest_first(const void *a, const void *b)
{
    const struct level *x = a, *y = b;

    if (x->share != y->share)
        return x->share < y->share ? 1 : -1;
    return x->condition != y->condition ? x->condition - y->condition
                                        : compare_codes(&x->code, &y->code);
}

static void summarise_levels(const struct cases *cases, enum feature feature, struct arena *arena,
                             struct term_input *input)
{
    struct levels all = {0};
    struct level *common = arena_zeroed(arena, MOST_LEVELS, sizeof *common);
    size_t known = feature < FEATURE_FIRST_SET ? count_codes(cases, feature, &all)
                                               : count_conditions(cases, feature, &all);

    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, commonest_first);
    input->levels = common;
    for (size_t i = 0; i < LESSER(all.count, MOST_LEVELS); i++) {
        if (all.items[i].share < FEWEST_STAYS)
            break;
        common[i] = all.items[i];
        common[i].share = rounded(common[i].share / (double)known);
        input->level_count++;
    }
    free(all.items);
}

struct term_model basis_inputs(const struct cases *cases, struct arena *arena)
{
    struct term_input *inputs = arena_zeroed(arena, FEATURE_COUNT, sizeof *inputs);
    struct term_model model = {&readmission_table, .inputs = inputs};

    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        struct term_input *input = &inputs[feature];

        if (!(cases->usable & FEATURE_BIT(feature)))
            continue;
        if (feature < FEATURE_FIRST_CODE)
            summarise_number(cases, feature, input);
        else
            summarise_levels(cases, feature, arena, input);
        if (input->most > input->least || input->level_count > (feature < FEATURE_FIRST_SET))
            model.used |= FEATURE_BIT(feature);
    }
    return model;
}
