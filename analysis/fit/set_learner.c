#include "analysis/fit/set_learner.h"

#include "analysis/fit/tree.h"
#include "base/memory.h"

#include <stdlib.h>

enum { MOST_BINS = 32, FEWEST_AT_EXTREME = 5 };
#define LEAST_APART (30 * MINUTE)
#define OTHERS_FOR_EACH_NEAR 6
#define SHARE_OF_COLUMNS 0.2

/* In horizons before the event. A patient who is 13 hours from one is much like one who is 11, and
 * a target that falls gradually learns from both. One who is days from an event already differs a
 * little from those who never have one, so the target stops short of 0. */
#define TARGET_FALLS_FROM 0.2
#define TARGET_FALLS_TO 1.8
#define DISTANT_TARGET 0.1F

_Static_assert(SET_TREES *((1 << SET_DEPTH) - 1) <= MOST_TERMS, "a model must fit in its file");

static float target_of(const struct sets *sets, const struct feed_case *item)
{
    double horizons = sets->timings[row_of_case(item)].to_event * HOUR / (double)sets->horizon;

    if (isnan(horizons))
        return item->prediction.outcome;
    if (isinf(horizons))
        return 0;

    double falling = (TARGET_FALLS_TO - horizons) / (TARGET_FALLS_TO - TARGET_FALLS_FROM);

    return fminf(fmaxf((float)falling, DISTANT_TARGET), 1);
}

struct set_sample set_sample_draw(const struct sets *sets, struct random *random)
{
    const struct feed_case *last = NULL;
    struct set_sample sample = {0};
    size_t near = 0, kept = 0;

    /* A monitored patient must not outweigh the rest. */
    for (const struct feed_case *item = sets_first(sets); item < sets_end(sets); item++) {
        if (last && last->stay == item->stay && item->time - last->time < LEAST_APART)
            continue;
        last = item;
        LIST_APPEND(&sample,
                    ((struct sampled_set){(uint32_t)row_of_case(item), item->prediction.patient,
                                          target_of(sets, item)}));
        near += sample.items[sample.count - 1].target > DISTANT_TARGET;
    }

    double share = OTHERS_FOR_EACH_NEAR * (double)near / (double)(sample.count - near);
    double owed = random_uniform(random);

    /* At even steps, which covers each stay better than chance would. */
    for (size_t i = 0; i < sample.count; i++) {
        bool is_near = sample.items[i].target > DISTANT_TARGET;

        owed += is_near ? 0 : fmin(share, 1);
        if (!is_near && owed < 1)
            continue;
        owed -= !is_near;
        sample.items[kept++] = sample.items[i];
    }
    sample.count = kept;
    return sample;
}

typedef size_t level_counts[LEVEL_COUNT];

static double value_at(unsigned feature, unsigned level)
{
    return deterioration_table.level_value(feature, (uint8_t)level);
}

/* Over every set, since the sample has too many of the sick to show what is typical. */
static void summarise_inputs(const struct sets *sets, const bool *patients,
                             struct term_input *inputs)
{
    level_counts *counts = xcalloc(DETERIORATION_FEATURES, sizeof *counts);
    size_t total = 0;

    for (const struct feed_case *item = sets_first(sets); item < sets_end(sets); item++) {
        const uint8_t *levels = sets->rows.items[row_of_case(item)].levels;

        if (!patients[item->prediction.patient])
            continue;
        total++;
        for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++)
            counts[feature][levels[feature]]++;
    }
    for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++) {
        struct term_input *input = &inputs[feature];
        size_t known = total - counts[feature][UNKNOWN_LEVEL], below = 0;

        for (unsigned level = 1; level < LEVEL_COUNT; below += counts[feature][level++]) {
            if (!counts[feature][level])
                continue;

            double value = value_at(feature, level);

            input->median = below <= known / 2 ? value : input->median;
            input->mean += value * (double)counts[feature][level] / (double)known;
        }
        input->mean = rounded(input->mean);
        input->known = rounded(share_of(known, total));
    }
    free(counts);
}

/* The first level, going by `step`, that enough patients have reached, or UNKNOWN_LEVEL. */
static unsigned level_reached(const level_counts patients, int level, int step)
{
    for (size_t reached = 0; level > UNKNOWN_LEVEL && level < LEVEL_COUNT; level += step) {
        reached += patients[level];
        if (reached >= FEWEST_AT_EXTREME)
            return (unsigned)level;
    }
    return UNKNOWN_LEVEL;
}

/* A true extreme is one person's, such as the age of the oldest, and the model file gives it. */
static void set_range(struct term_input *input, unsigned feature, const struct set_sample *sample,
                      const uint8_t *levels, size_t patient_count)
{
    struct {
        uint8_t lowest, highest;
    } *ranges = xcalloc(patient_count, sizeof *ranges);
    level_counts lowest = {0}, highest = {0};

    for (size_t i = 0; i < sample->count; i++) {
        uint32_t patient = sample->items[i].patient;

        if (levels[i] == UNKNOWN_LEVEL)
            continue;
        if (ranges[patient].lowest == UNKNOWN_LEVEL || levels[i] < ranges[patient].lowest)
            ranges[patient].lowest = levels[i];
        ranges[patient].highest = GREATER(ranges[patient].highest, levels[i]);
    }
    for (size_t patient = 0; patient < patient_count; patient++) {
        lowest[ranges[patient].lowest]++;
        highest[ranges[patient].highest]++;
    }
    free(ranges);
    input->least = fmin(value_at(feature, level_reached(lowest, 1, 1)), input->median);
    input->most =
        fmax(value_at(feature, level_reached(highest, LEVEL_COUNT - 1, -1)), input->median);
}

static bool is_common(const struct set_sample *sample, const uint8_t *levels)
{
    size_t patients = 0;
    uint32_t last = UINT32_MAX;

    for (size_t i = 0; i < sample->count && patients < FEWEST_STAYS; i++) {
        if (levels[i] != UNKNOWN_LEVEL && sample->items[i].patient != last) {
            last = sample->items[i].patient;
            patients++;
        }
    }
    return patients == FEWEST_STAYS;
}

/* The share of the known values that lie below a bin. Bins are narrowest at the two ends, where the
 * sick are. */
static double share_below(unsigned bin)
{
    return pow(sin(M_PI_2 * (bin - 1) / MOST_BINS), 2);
}

/* Turns the levels into bins, in place. */
static struct column column_of(unsigned feature, uint8_t *levels, size_t rows, struct arena *arena)
{
    double *edges = arena_zeroed(arena, MOST_BINS, sizeof *edges);
    level_counts counts = {0};
    uint8_t bins[LEVEL_COUNT] = {0};
    unsigned count = 1, next = 2, previous = 0;
    size_t below = 0;

    for (size_t i = 0; i < rows; i++)
        counts[levels[i]]++;
    edges[0] = -INFINITY;
    for (unsigned level = 1; level < LEVEL_COUNT; below += counts[level++]) {
        double share = share_of(below, rows - counts[UNKNOWN_LEVEL]);

        if (!counts[level])
            continue;
        if (next <= MOST_BINS && share >= share_below(next))
            edges[count++] = value_at(feature, (previous + level - 1) / 2);
        while (next <= MOST_BINS && share >= share_below(next))
            next++;
        bins[level] = (uint8_t)count;
        previous = level;
    }
    for (size_t i = 0; i < rows; i++)
        levels[i] = bins[levels[i]];
    return (struct column){{(uint8_t)feature},
                           count,
                           edges,
                           levels,
                           true,
                           deterioration_feature_rows[feature].direction};
}

static struct columns columns_of(const struct sets *sets, const struct set_sample *sample,
                                 struct term_model *model, struct term_input *inputs,
                                 struct arena *arena)
{
    struct columns columns = {.rows = sample->count};
    uint8_t *all = arena_alloc(arena, DETERIORATION_FEATURES * sample->count);

    for (size_t i = 0; i < sample->count; i++) {
        for (size_t feature = 0; feature < DETERIORATION_FEATURES; feature++)
            all[feature * sample->count + i] =
                sets->rows.items[sample->items[i].row].levels[feature];
    }
    for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++) {
        uint8_t *levels = all + feature * sample->count;

        if (!is_common(sample, levels))
            continue;
        term_model_use(model, feature);
        set_range(&inputs[feature], feature, sample, levels, sets->cases.patients);
        ARENA_APPEND(arena, &columns, column_of(feature, levels, sample->count, arena));
    }
    return columns;
}

static struct fit boost(struct columns columns, const float *targets, struct random *random,
                        struct arena *arena)
{
    static const struct tree_rules rules = {SET_DEPTH, .least_weight = 30, .penalty = 200,
                                            .leaf_value = newton_step, .rate = 0.06};
    struct booster booster = booster_new(columns, targets);
    struct fit sum = {booster.intercept};

    for (size_t grown = 0; grown < SET_TREES; grown++) {
        forester_draw_columns(booster.forester, SHARE_OF_COLUMNS, random);

        struct fit tree = booster_grow(&booster, &rules, arena);

        sum.intercept += tree.intercept;
        for (size_t i = 0; i < tree.terms.count; i++)
            ARENA_APPEND(arena, &sum.terms, tree.terms.items[i]);
    }
    booster_free(&booster);
    return sum;
}

struct set_fit set_fit_new(const struct sets *sets, const struct set_sample *sample,
                           const bool *patients, struct random *random, struct arena *arena)
{
    struct term_input *inputs = arena_zeroed(arena, DETERIORATION_FEATURES, sizeof *inputs);
    struct set_fit fit = {{&deterioration_table, .inputs = inputs}};
    struct arena scratch = {0};
    struct set_sample part = {arena_zeroed(&scratch, sample->count, sizeof *part.items)};
    float *targets = arena_zeroed(&scratch, sample->count, sizeof *targets);

    for (size_t i = 0; i < sample->count; i++) {
        if (!patients[sample->items[i].patient])
            continue;
        targets[part.count] = sample->items[i].target;
        part.items[part.count++] = sample->items[i];
    }
    summarise_inputs(sets, patients, inputs);
    fit.trees =
        boost(columns_of(sets, &part, &fit.inputs, inputs, &scratch), targets, random, arena);
    arena_free(&scratch);
    return fit;
}

struct term_model set_fit_model(const struct set_fit *fit, struct platt line, struct arena *arena)
{
    struct fit scaled = {line.intercept + line.slope * fit->trees.intercept};

    for (size_t i = 0; i < fit->trees.terms.count; i++) {
        ARENA_APPEND(arena, &scaled.terms, fit->trees.terms.items[i]);
        scaled.terms.items[i].weight *= line.slope;
    }

    struct term_model model = fit_to_model(&scaled, &fit->inputs, arena);

    /* A vital sign that no tree asks for is still one that a complete set has. */
    model.used = fit->inputs.used;
    return model;
}
