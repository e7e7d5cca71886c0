#include "scoring/rescore.h"

#include "scoring/scores/news2.h"

#include <stdlib.h>

struct times {
    int64_t *items;
    size_t count, capacity;
};

static void add_standing_times(const struct stay *stay, struct span span, struct times *times)
{
    struct moment moment = {span.from - 1};

    while ((moment = timeline_earliest(stay->timelines[0], NEWS2_KINDS, moment.time + 1, span.to))
               .count)
        ARENA_APPEND(&stay->workspace->arena, times, moment.time);
}

static void add_set_times(const struct stay *stay, struct times *times)
{
    struct stay own = stay_own_part(stay);
    struct readings found = {.time = NO_TIME};
    struct reading reading;

    while (stay_earliest(&own, READINGS_OF(VITAL_SIGNS), found.time + 1, END_OF_TIME, &found)) {
        while (readings_next(&found, &reading)) {
            if (times->count == 0 || times->items[times->count - 1] != reading.set_time)
                ARENA_APPEND(&stay->workspace->arena, times, reading.set_time);
        }
    }
}

/* The standing results within reach of a changed reading. Spans are joined first, so that many
 * readings which reach the same results cost no more than one. */
static void add_reached_times(const struct stay *stay, struct times *times)
{
    const struct visit_changes *changes = &stay->visit->changes;
    int64_t from = changes->concepts & NEWS2_LOOKS_FORWARD_TO ? NO_TIME : changes->earliest;

    if (!timeline_latest(stay->timelines[0], NEWS2_KINDS, from, END_OF_TIME).count)
        return;

    struct span *spans =
        arena_alloc(&stay->workspace->arena, changes->readings.count * sizeof *spans);
    for (size_t i = 0; i < changes->readings.count; i++)
        spans[i] = news2_reach(stay, changes->readings.items[i]);
    qsort(spans, changes->readings.count, sizeof *spans, by_leading_time);

    int64_t done = NO_TIME;
    for (size_t i = 0; i < changes->readings.count; i++) {
        if (spans[i].to > done)
            add_standing_times(stay, (struct span){GREATER(spans[i].from, done + 1), spans[i].to},
                               times);
        done = GREATER(done, spans[i].to);
    }
}

/* The latest complete result makes the earlier ones history, so it must first be seen to stand. */
static void confirm_latest(const struct issuer *issuer, const struct stay *stay, struct times times)
{
    for (size_t i = times.count - 1; times.items[i] > times.items[0]; i--) {
        int64_t time = times.items[i];
        struct moment latest =
            timeline_latest(stay->timelines[0], KIND_BIT(KIND_COMPLETE_NEWS2), time, END_OF_TIME);

        if (latest.count && latest.time > time)
            return;
        if (latest.count)
            issuer_review(issuer, stay, SCORE_NEWS2, time);
    }
}

static void review_each(const struct issuer *issuer, const struct stay *stay, struct times times)
{
    if (times.count > 1) {
        qsort(times.items, times.count, sizeof *times.items, by_leading_time);
        confirm_latest(issuer, stay, times);
    }
    for (size_t i = 0; i < times.count; i++) {
        if (i == 0 || times.items[i] != times.items[i - 1])
            issuer_review(issuer, stay, SCORE_NEWS2, times.items[i]);
    }
}

static void rescore_news2(const struct issuer *issuer, const struct stay *stay)
{
    const struct visit_changes *changes = &stay->visit->changes;
    struct times times = {changes->sets.items, changes->sets.count, changes->sets.capacity};

    if (changes->everything) {
        add_standing_times(stay, (struct span){NO_TIME, END_OF_TIME}, &times);
        add_set_times(stay, &times);
    } else if (changes->readings.count) {
        add_reached_times(stay, &times);
    }
    review_each(issuer, stay, times);
}

/* A result that went out as history, with no alert, is issued again if it is current after all. */
static void revive_news2(const struct issuer *issuer, const struct stay *stay)
{
    struct readings complete;
    struct times times = {0};

    if (!stay->visit->changes.uncovers && !(stay->partner && stay->partner->changes.uncovers))
        return;
    if (!stay_latest(stay, KIND_BIT(KIND_COMPLETE_NEWS2), NO_TIME, END_OF_TIME, &complete))
        complete.time = NO_TIME;
    add_standing_times(stay, (struct span){complete.time, END_OF_TIME}, &times);
    review_each(issuer, stay, times);
}

static void rescore_visit(const struct issuer *issuer, const struct stay *stay)
{
    const struct visit *visit = stay->visit;

    if (visit->retired || !(visit->changes.details || visit->changes.concepts))
        return;
    for (enum score_id score = SCORE_NEWS2 + 1; score < SCORE_COUNT; score++) {
        if (visit->changes.details || scores[score]->affected(stay, standing_time(visit, score)))
            issuer_review(issuer, stay, score, NO_TIME);
    }
}

struct placed_result {
    int64_t time;
    size_t place;
    struct issued_result *issued;
};

static int by_time_then_place(const void *a, const void *b)
{
    int order = by_leading_time(a, b);

    return order ? order
           : ((const struct placed_result *)a)->place < ((const struct placed_result *)b)->place
               ? -1
               : 1;
}

static void sort_results(struct arena *arena, struct issued_result **results, size_t count)
{
    if (count < 2)
        return;

    struct placed_result *placed = arena_alloc(arena, count * sizeof *placed);
    for (size_t i = 0; i < count; i++)
        placed[i] = (struct placed_result){results[i]->result.time, i, results[i]};
    qsort(placed, count, sizeof *placed, by_time_then_place);
    for (size_t i = 0; i < count; i++)
        results[i] = placed[i].issued;
}

static void each_touched(const struct issuer *issuer, const struct ledger *ledger,
                         void (*rescore_stay)(const struct issuer *, const struct stay *))
{
    for (size_t i = 0; i < ledger->touched.count; i++) {
        if (ledger->touched.items[i]->record.deleted)
            continue;

        struct stay stay = stay_open(ledger->workspace, ledger->config, ledger->touched.items[i]);
        rescore_stay(issuer, &stay);
    }
}

void rescore(const struct issuer *issuer, const struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->orphans.count; i++)
        issuer_withdraw_orphan(issuer, &ledger->orphans.items[i]);
    /* NEWS2 comes first, because other scores use it. */
    each_touched(issuer, ledger, rescore_news2);
    each_touched(issuer, ledger, revive_news2);
    each_touched(issuer, ledger, rescore_visit);
    sort_results(&ledger->workspace->arena, issuer->output->results.items,
                 issuer->output->results.count);
}
