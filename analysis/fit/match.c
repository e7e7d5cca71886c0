/* Compares held-out probabilities with NEWS2, by the measures of `validate feed`. */
#include "analysis/fit/holdout.h"

#include "analysis/stats/auc.h"
#include "base/memory.h"

#include <stdlib.h>

/* Cut-offs are whole numbers of these. */
#define CUTOFF_STEPS 100000

enum { EARLY_HOURS = 48, EARLY_STEP = 2, LATER_STEP = 12, STAY_PARTS = 64 };

/* The held-out stays' part of a score's watch. It borrows the times and the versions. */
struct pager_test {
    struct watch watch;
    double *values;
};

static struct pager_test pager_test_of(const struct held_out *held_out,
                                       const struct target_cases *cases)
{
    const struct watch *whole = &cases->watch;
    struct pager_test test = {*whole, xcalloc(whole->times.count, sizeof(double))};

    test.watch.spells.items = NULL;
    test.watch.spells.count = test.watch.spells.capacity = 0;
    for (size_t s = 0; s < whole->spells.count; s++) {
        if (held_out->stays[cases->places.items[s].stay])
            LIST_APPEND(&test.watch.spells, whole->spells.items[s]);
    }
    for (size_t i = 0, row; i < whole->times.count; i++) {
        const struct result_version *version = whole->versions.items[i];

        if (cases == held_out->sets->news2)
            test.values[i] = version->points == NO_POINTS ? NAN : (double)version->points;
        else
            test.values[i] = row_of_version(version, &row) ? held_out->risks[row] : NAN;
    }
    return test;
}

static void pager_test_free(struct pager_test *test)
{
    free(test->watch.spells.items);
    free(test->values);
}

static struct episode_figures figures_at(const struct pager_test *test, double cutoff)
{
    return episodes_measure(&test->watch, test->values, cutoff);
}

/* The highest that catches so many, or the lowest of all. */
static double cutoff_catching(const struct pager_test *test, size_t caught)
{
    unsigned low = 1, high = CUTOFF_STEPS;

    while (high - low > 1) {
        unsigned middle = (low + high) / 2;

        *(figures_at(test, (double)middle / CUTOFF_STEPS).caught >= caught ? &low : &high) = middle;
    }
    return (double)low / CUTOFF_STEPS;
}

static void compare_alerts(const struct held_out *held_out, double cutoff, struct match *match)
{
    const struct sets *sets = held_out->sets;
    struct pager_test news2 = pager_test_of(held_out, sets->news2);
    struct pager_test own = pager_test_of(held_out, sets->own);
    double lowest = 1;

    match->pagings[PACE_OF_PAGER].repeat = sets->own->watch.repeat;
    match->pagings[PACE_OF_HORIZON].repeat = sets->horizon;
    for (struct paging *paging = match->pagings; paging < match->pagings + PACE_COUNT; paging++) {
        news2.watch.repeat = own.watch.repeat = paging->repeat;
        paging->news2 = figures_at(&news2, NEWS2_CUTOFF);
        paging->matched_cutoff = cutoff_catching(&own, GREATER(paging->news2.caught, 1));
        paging->matched = figures_at(&own, paging->matched_cutoff);
        lowest = fmin(lowest, paging->matched_cutoff);
    }
    match->cutoff = isnan(cutoff) ? lowest : cutoff;
    for (struct paging *paging = match->pagings; paging < match->pagings + PACE_COUNT; paging++) {
        own.watch.repeat = paging->repeat;
        paging->own = figures_at(&own, match->cutoff);
    }
    pager_test_free(&news2);
    pager_test_free(&own);
}

static size_t part_of_stay(float hours)
{
    float part = hours < EARLY_HOURS
                     ? hours / EARLY_STEP
                     : (float)EARLY_HOURS / EARLY_STEP + (hours - EARLY_HOURS) / LATER_STEP;

    return (size_t)fminf(fmaxf(part, 0), STAY_PARTS - 1);
}

/* The mean of each part's own AUC, weighted by its events. Frees the parts. */
static double mean_auc(struct predictions parts[STAY_PARTS])
{
    double sum = 0, weight = 0;

    for (struct predictions *part = parts; part < parts + STAY_PARTS; part++) {
        predictions_sort(part);

        double auc = auc_delong(part).value, events = (double)predictions_events(part);

        sum += isnan(auc) ? 0 : auc * events;
        weight += isnan(auc) ? 0 : events;
        predictions_free(part);
    }
    return sum / weight;
}

/* In the order of the cases. */
static struct predictions gather(const struct held_out *held_out, bool of_news2,
                                 double *same_hour_auc)
{
    const struct sets *sets = held_out->sets;
    struct predictions all = {.patients = sets->cases.patients}, parts[STAY_PARTS] = {0};

    for (const struct feed_case *item = sets_first(sets); item < sets_end(sets); item++) {
        struct prediction prediction = item->prediction;
        size_t row = row_of_case(item);

        if (!held_out->stays[item->stay])
            continue;
        prediction.value = of_news2 ? sets_news2(sets, row) : held_out->risks[row];
        LIST_APPEND(&all, prediction);
        if (!isnan(sets->timings[row].since_start))
            LIST_APPEND(&parts[part_of_stay(sets->timings[row].since_start)], prediction);
    }
    *same_hour_auc = mean_auc(parts);
    predictions_renumber(&all);
    return all;
}

struct match match_play(const struct held_out *held_out, double cutoff)
{
    struct match match = {0};
    struct predictions news2 = gather(held_out, true, &match.news2_same_hour_auc);

    match.predictions = gather(held_out, false, &match.same_hour_auc);
    match.sets = news2.count;
    match.patients = news2.patients ? news2.patients : news2.count;
    match.event_sets = predictions_events(&news2);
    match.gain = auc_difference(&match.predictions, &news2);
    predictions_sort(&news2);
    predictions_sort(&match.predictions);
    match.auc = auc_delong(&match.predictions);
    match.news2_auc = auc_delong(&news2);
    predictions_free(&news2);
    compare_alerts(held_out, cutoff, &match);
    return match;
}
