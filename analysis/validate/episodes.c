#include "analysis/validate/episodes.h"

#include "analysis/stats/distributions.h"
#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

void watch_add(struct watch *watch, const struct spell *spell, int64_t time)
{
    struct watched_spell *last =
        watch->spells.count ? &watch->spells.items[watch->spells.count - 1] : NULL;

    if (last && last->spell.stay == spell->stay && last->spell.start == spell->start &&
        last->spell.event == spell->event)
        last->count++;
    else
        LIST_APPEND(&watch->spells, ((struct watched_spell){*spell, watch->times.count, 1}));
    LIST_APPEND(&watch->times, time);
}

void watch_free(struct watch *watch)
{
    free(watch->spells.items);
    free(watch->times.items);
}

struct episode_figures episodes_measure(const struct watch *watch, const double *values,
                                        double cutoff)
{
    struct episode_figures figures = {0};
    double *leads = xcalloc(watch->spells.count, sizeof *leads);
    size_t *chances = xcalloc(watch->spells.count, sizeof *chances);
    const int64_t *times = watch->times.items;

    for (size_t s = 0; s < watch->spells.count; s++) {
        const struct watched_spell *watched = &watch->spells.items[s];
        const struct spell *spell = &watched->spell;
        size_t end = watched->first + watched->count, in_time = 0;
        int64_t alerted = NO_TIME, caught = NO_TIME;

        for (size_t i = watched->first; i < end; i++) {
            bool is_in_time = spell->event - times[i] <= watch->horizon;

            in_time += is_in_time;
            if (values[i] < cutoff)
                alerted = NO_TIME;
            if (values[i] < cutoff || times[i] - alerted < watch->repeat)
                continue;
            alerted = times[i];
            figures.alerts++;
            if (is_in_time && caught == NO_TIME)
                caught = times[i];
        }
        figures.patient_days += (double)(GREATER(spell->end, times[end - 1]) -
                                         LESSER(spell->start, times[watched->first])) /
                                DAY;
        if (spell->event <= spell->end || in_time)
            chances[figures.episodes++] = in_time;
        if (caught != NO_TIME)
            leads[figures.caught++] = (double)(spell->event - caught) / HOUR;
    }
    for (size_t i = 0; i < figures.episodes; i++)
        figures.caught_at_random +=
            (1 - pow(1 - share_of(figures.alerts, watch->times.count), (double)chances[i])) /
            (double)figures.episodes;
    sort_numbers(leads, figures.caught);
    figures.median_lead_hours = figures.caught ? sorted_quantile(leads, figures.caught, 0.5) : NAN;
    figures.alerts_per_100_days = 100 * (double)figures.alerts / figures.patient_days;
    figures.alerts_per_catch = share_of(figures.alerts, figures.caught);
    free(leads);
    free(chances);
    return figures;
}
