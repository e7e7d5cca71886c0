#include "analysis/validate/random_alerts.h"

#include "analysis/stats/distributions.h"
#include "base/memory.h"

#include <stdlib.h>

/* Later than this quantile of the uneventful spells' lengths, an episode could be compared with
 * little but other episodes, so it is compared at that point instead. */
#define LATEST_COMPARED 0.9

/* Seconds since the start of a spell. */
struct moments {
    double *items;
    size_t count, capacity;
};

struct donors {
    struct moments lengths, uneventful_lengths;
    struct moments warning_starts, warning_ends; /* a warning lasts a horizon from an alert */
};

static void add_donor(struct donors *donors, const struct watch *watch,
                      const struct watched_spell *watched, bool is_episode, const bool *paged)
{
    int64_t start = watched_start(watch, watched), end = watched_end(watch, watched);
    int64_t warned_until = NO_TIME;

    LIST_APPEND(&donors->lengths, (double)(end - start));
    if (!is_episode)
        LIST_APPEND(&donors->uneventful_lengths, (double)(end - start));
    for (size_t set = watched->first; set < watched->first + watched->count; set++) {
        int64_t time = watch->times.items[set];

        if (!paged[set])
            continue;
        if (time <= warned_until)
            donors->warning_ends.count--;
        else
            LIST_APPEND(&donors->warning_starts, (double)(time - start));
        warned_until = LESSER(time + watch->horizon, end);
        LIST_APPEND(&donors->warning_ends, (double)(warned_until - start));
    }
}

static size_t count_before(const struct moments *sorted, double moment)
{
    size_t low = 0, high = sorted->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (sorted->items[middle] < moment)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of the spells that last so long. */
static double share_warned(const struct donors *donors, double moment)
{
    size_t lasting = donors->lengths.count - count_before(&donors->lengths, moment);
    size_t warned =
        count_before(&donors->warning_starts, moment) - count_before(&donors->warning_ends, moment);

    return lasting ? share_of(warned, lasting) : 0;
}

double random_alerts_share_caught(const struct watch *watch, const struct spell_tally *tallies,
                                  const bool *paged)
{
    struct donors donors = {0};
    struct moments *all[] = {&donors.lengths, &donors.uneventful_lengths, &donors.warning_starts,
                             &donors.warning_ends};
    double latest = INFINITY, caught = 0, episodes = 0;

    for (size_t i = 0; i < watch->spells.count; i++) {
        if (tallies[i].sets)
            add_donor(&donors, watch, &watch->spells.items[i], tallies[i].is_episode, paged);
    }
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i]->count)
            sort_numbers(all[i]->items, all[i]->count);
    }
    if (donors.uneventful_lengths.count)
        latest = sorted_quantile(donors.uneventful_lengths.items, donors.uneventful_lengths.count,
                                 LATEST_COMPARED);
    for (size_t i = 0; i < watch->spells.count; i++) {
        const struct watched_spell *watched = &watch->spells.items[i];

        episodes += tallies[i].is_episode;
        if (!tallies[i].is_episode || !watched->count)
            continue;
        int64_t moment = watched->spell.event - watched_start(watch, watched);

        caught += share_warned(&donors, fmin((double)moment, latest));
    }
    for (size_t i = 0; i < COUNT_OF(all); i++)
        free(all[i]->items);
    return caught / episodes;
}
