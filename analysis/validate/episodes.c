#include "analysis/validate/episodes.h"

#include "analysis/stats/distributions.h"
#include "analysis/validate/feed/feed_log.h"
#include "base/hash.h"
#include "base/memory.h"
#include "scoring/alerts/rules.h"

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
    free(watch->versions.items);
}

struct trial_pager {
    const struct watch *watch;
    const double *values;
    double cutoff;
    struct alert_rules rules;
    bool *paged;
    struct finding finding;
};

/* What the pager would send, were the score's bands cut at the cut-off. */
static enum alert_kind show_set(struct trial_pager *pager, struct episode *run, size_t set)
{
    const struct watch *watch = pager->watch;
    struct finding *finding = &pager->finding;
    int64_t now = watch->times.items[set], time = now;

    if (watch->versions.count) {
        version_restore(watch->versions.items[set], finding);
        time = watch->versions.items[set]->time;
    }
    if (!isnan(pager->cutoff)) {
        finding->band.escalates = pager->values[set] >= pager->cutoff;
        finding->band.rank *= finding->has_value;
        finding->flags &= FLAG_BIT(FLAG_NEWS2_ESCALATES);
    }
    return alert_decide(&pager->rules, run, finding, time, now);
}

int64_t watched_start(const struct watch *watch, const struct watched_spell *watched)
{
    return LESSER(watched->spell.start, watch->times.items[watched->first]);
}

int64_t watched_end(const struct watch *watch, const struct watched_spell *watched)
{
    return GREATER(watched->spell.end, watch->times.items[watched->first + watched->count - 1]);
}

static double days_watched(const struct watch *watch, const struct watched_spell *watched)
{
    if (!watched->count)
        return 0;
    int64_t start = GREATER(watched_start(watch, watched), watch->from);

    return (double)GREATER(watched_end(watch, watched) - start, 0) / DAY;
}

static struct spell_tally tally_spell(struct trial_pager *pager,
                                      const struct watched_spell *watched)
{
    const struct watch *watch = pager->watch;
    int64_t event = watched->spell.event;
    struct spell_tally tally = {.days = days_watched(watch, watched), .caught_at = END_OF_TIME};
    struct episode run = {0};
    bool is_near = false;

    for (size_t set = watched->first; set < watched->first + watched->count; set++) {
        int64_t time = watch->times.items[set];
        bool in_time = time < event && event - time <= watch->horizon;
        bool counts = time >= watch->from;

        is_near |= in_time;
        if (pager->values[set] == UNSEEN)
            continue;
        enum alert_kind kind = show_set(pager, &run, set);
        bool pages = kind != ALERT_NONE && kind != ALERT_CLEARED;

        if (pager->paged)
            pager->paged[set] = pages;
        tally.sets += counts;
        tally.alerts += counts && pages;
        tally.repeats += counts && kind == ALERT_REPEAT;
        tally.chances += in_time;
        if (pages && in_time)
            tally.caught_at = LESSER(tally.caught_at, time);
    }
    tally.is_episode = event >= watch->from && (event <= watched->spell.end || is_near);
    return tally;
}

/* A patient who is sent home and comes straight back can have two spells before one event. */
static void join_episodes(const struct watch *watch, struct spell_tally *tallies)
{
    struct id_lookup events = {0};
    struct spell_tally **firsts = xcalloc(watch->spells.count, sizeof(struct spell_tally *));

    for (size_t i = 0; i < watch->spells.count; i++) {
        const struct spell *spell = &watch->spells.items[i].spell;

        if (!tallies[i].is_episode)
            continue;
        struct text event = {(const char *)&spell->event, sizeof spell->event};
        struct spell_tally **first =
            &firsts[id_lookup_add(&events, hash_text(event, spell->patient))];

        if (!*first) {
            *first = &tallies[i];
            continue;
        }
        (*first)->chances += tallies[i].chances;
        (*first)->caught_at = LESSER((*first)->caught_at, tallies[i].caught_at);
        tallies[i].is_episode = false;
    }
    id_lookup_free(&events);
    free(firsts);
}

struct spell_tally *episodes_tally(const struct watch *watch, const double *values, double cutoff,
                                   bool *paged)
{
    struct spell_tally *tallies = xcalloc(watch->spells.count, sizeof *tallies);
    struct trial_pager pager = {
        watch, values, cutoff, {isnan(cutoff) ? watch->from_rank : 0, watch->repeat}};

    pager.paged = paged;
    assert(watch->versions.count == watch->times.count ||
           (!watch->versions.count && !isnan(cutoff)));
    for (size_t i = 0; i < watch->spells.count; i++)
        tallies[i] = tally_spell(&pager, &watch->spells.items[i]);
    join_episodes(watch, tallies);
    return tallies;
}

size_t watch_patient_limit(const struct watch *watch)
{
    size_t limit = 0;

    for (size_t i = 0; i < watch->spells.count; i++)
        limit = GREATER(limit, watch->spells.items[i].spell.patient + (size_t)1);
    return limit;
}

static void sum_catches(struct episode_figures *figures, const struct watch *watch,
                        const struct spell_tally *tallies)
{
    struct predictions catches = {.patients = watch_patient_limit(watch)};
    double *leads = xcalloc(watch->spells.count, sizeof *leads);

    for (size_t i = 0; i < watch->spells.count; i++) {
        const struct spell *spell = &watch->spells.items[i].spell;
        const struct spell_tally *tally = &tallies[i];

        if (!tally->is_episode)
            continue;
        LIST_APPEND(&catches, ((struct prediction){0, spell->patient, tally_is_caught(tally)}));
        figures->unobserved += !tally->chances;
        if (tally_is_caught(tally))
            leads[figures->caught++] = (double)(spell->event - tally->caught_at) / HOUR;
    }
    figures->episodes = catches.count;
    figures->share_caught = event_rate(&catches).estimate;
    if (figures->caught) {
        sort_numbers(leads, figures->caught);
        figures->median_lead_hours = sorted_quantile(leads, figures->caught, 0.5);
        figures->lead_quartiles[0] = sorted_quantile(leads, figures->caught, 0.25);
        figures->lead_quartiles[1] = sorted_quantile(leads, figures->caught, 0.75);
    }
    predictions_free(&catches);
    free(leads);
}

static struct estimate alert_rate(const struct watch *watch, const struct spell_tally *tallies)
{
    size_t limit = watch_patient_limit(watch);
    struct ratio_terms *patients = xcalloc(limit, sizeof *patients);

    for (size_t i = 0; i < watch->spells.count; i++) {
        struct ratio_terms *patient = &patients[watch->spells.items[i].spell.patient];

        patient->above += 100 * (double)tallies[i].alerts;
        patient->below += tallies[i].days;
    }
    struct estimate rate = estimate_ratio(patients, limit);

    free(patients);
    rate.low = rate.low < 0 ? 0 : rate.low;
    return rate;
}

struct episode_figures episodes_sum(const struct watch *watch, const struct spell_tally *tallies)
{
    struct episode_figures figures = {
        .median_lead_hours = NAN, .caught_at_random = NAN, .lead_quartiles = {NAN, NAN}};

    for (size_t i = 0; i < watch->spells.count; i++) {
        figures.alerts += tallies[i].alerts;
        figures.repeats += tallies[i].repeats;
        figures.patient_days += tallies[i].days;
    }
    sum_catches(&figures, watch, tallies);
    figures.alert_rate = alert_rate(watch, tallies);
    figures.alerts_per_100_days = figures.alert_rate.value;
    figures.alerts_per_catch = share_of(figures.alerts, figures.caught);
    return figures;
}

struct episode_figures episodes_measure(const struct watch *watch, const double *values,
                                        double cutoff)
{
    struct spell_tally *tallies = episodes_tally(watch, values, cutoff, NULL);
    struct episode_figures figures = episodes_sum(watch, tallies);

    free(tallies);
    return figures;
}
