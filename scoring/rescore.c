#include "scoring/rescore.h"

#include "base/order.h"
#include "scoring/publish/currency.h"
#include "scoring/reach.h"
#include "scoring/state/chain.h"
#include "scoring/state/records/jobs.h"

#include <stdlib.h>

/* How many results, latest first, are worked out in the search for a complete one. */
enum { MOST_CURRENT = 16 };

static bool repeats(const struct score *score)
{
    return score->cadence != EACH_VISIT;
}

/* Most stays have no business with the scores for children, pregnancy and kidney injury. */
static bool concerns(const struct score *score, const struct stay *stay)
{
    return !score->may_apply || score->may_apply(score, stay) ||
           stay_may_have_results(stay, score_number(score->name));
}

static size_t allowance(const struct publisher *publisher)
{
    return (size_t)GREATER(publisher->reviews_left, 0);
}

static void leave_to_job(const struct publisher *publisher, struct visit *visit, struct span span)
{
    bool imported =
        publisher->mode == ENGINE_IMPORT && (!visit->cause.sent || visit->cause.imported);

    if (span.from <= span.to) {
        visit->review_from =
            visit->review_to == NO_TIME ? span.from : LESSER(visit->review_from, span.from);
        visit->review_to = GREATER(visit->review_to, span.to);
    }
    /* A rebuild stays one, though live messages add to it. */
    if (!visit->cause.rebuilds || publisher->cause.rebuilds) {
        visit->cause = publisher->cause;
        visit->cause.imported = imported;
    }
    visit->record.changed = true;
    jobs_add(publisher->workspace, (struct job){JOB_VISIT, visit->record.key});
}

#define NO_SPAN ((struct span){END_OF_TIME, NO_TIME})

static bool has_complete_at(const struct stay *stay, const struct score *score, int64_t time)
{
    return latest_complete_time(stay, score_number(score->name), time, time) != NO_TIME;
}

/* The results that can alert: the latest complete one, and those since. Charted sets are sought
 * apart, since a monitor's partial results can be many. */
static void review_current(struct publisher *publisher, const struct stay *stay,
                           const struct score *score)
{
    const struct kinds searches[] = {READING_KINDS, CHARTED_KINDS};

    for (size_t i = 0; i < COUNT_OF(searches); i++) {
        int64_t time = END_OF_TIME + 1;

        for (int step = 0; step < MOST_CURRENT; step++) {
            time = reach_latest_time(stay, score, searches[i], time - 1);
            if (time == NO_TIME)
                break;
            publisher_review(publisher, stay, score, time);
            if (time <= publisher->cause.sent && has_complete_at(stay, score, time))
                return;
            /* A rebuild leaves old results alone, but for the very latest. */
            if (publisher->cause.rebuilds && time < stay->visit->review_from)
                break;
        }
    }
}

/* The latest complete result makes the earlier ones history, so it must first be seen to stand. */
static void confirm_latest(struct publisher *publisher, const struct stay *stay,
                           const struct score *score, struct times times)
{
    uint32_t number = score_number(score->name);

    for (size_t i = times.count - 1; i > 0; i--) {
        int64_t latest = latest_complete_time(stay, number, times.items[i], publisher->cause.sent);

        if (latest > times.items[i])
            return;
        if (latest == times.items[i])
            publisher_review(publisher, stay, score, latest);
    }
}

static void review_each(struct publisher *publisher, const struct stay *stay,
                        const struct score *score, struct times times)
{
    if (times.count > 1)
        confirm_latest(publisher, stay, score, times);
    for (size_t i = 0; i < times.count; i++)
        publisher_review(publisher, stay, score, times.items[i]);
}

static void review_changed(struct publisher *publisher, const struct stay *stay,
                           const struct score *score)
{
    struct span hull = NO_SPAN;
    struct times times = {0};

    if (reach_changed_times(stay, score, allowance(publisher), &times, &hull)) {
        review_each(publisher, stay, score, times);
        if (stay->visit->changes.current)
            review_current(publisher, stay, score);
        return;
    }
    leave_to_job(publisher, stay->visit, hull);
    if (allowance(publisher))
        review_current(publisher, stay, score);
}

/* A result that went out as history, with no alert, is issued again if it is current after all. */
static void revive(struct publisher *publisher, const struct stay *stay, const struct score *score)
{
    uint32_t number = score_number(score->name);
    const struct kind_list kinds = chain_kinds(number);
    struct moment moment = {END_OF_TIME + 1};
    struct chain chain;

    if (!stay->visit->changes.uncovers && !(stay->partner && stay->partner->changes.uncovers))
        return;
    if (!allowance(publisher)) {
        leave_to_job(publisher, stay->visit, NO_SPAN);
        return;
    }

    int64_t from = latest_complete_time(stay, number, NO_TIME, publisher->cause.sent);
    for (int step = 0; step < MOST_CURRENT; step++) {
        moment = timeline_latest(stay->timelines[0], kinds_in(&kinds), from, moment.time - 1);
        if (moment.count == 0)
            return;
        chain_unpack(stay->workspace, moment.entries[moment_find(moment, kinds_in(&kinds))].payload,
                     &chain);
        if (chain.was_historical)
            publisher_review(publisher, stay, score, moment.time);
    }
}

/* The earliest of the stay's results that the work in hand has issued, notices among them or not;
 * or END_OF_TIME. */
static int64_t earliest_issued(const struct publisher *publisher, const struct stay *stay,
                               const struct score *score, bool with_notices)
{
    int64_t earliest = END_OF_TIME;

    for (size_t i = 0; i < publisher->output->results.count; i++) {
        const struct issued_result *issued = publisher->output->results.items[i];

        if (issued->score == score &&
            (with_notices || issued->result.finding.status != STATUS_NOT_SCORED) &&
            (issued->visit_key == stay->visit->record.key ||
             issued->visit_key == stay->visit->partner_key))
            earliest = LESSER(earliest, issued->result.time);
    }
    return earliest;
}

static bool has_total_on_show(const struct visit *visit, uint32_t score)
{
    for (size_t i = 0; visit && i < visit->shown.count; i++) {
        if (visit->shown.items[i].score_number == score && !visit->shown.items[i].stopped)
            return true;
    }
    return false;
}

/* A set that is entered late, or a rebuild, can send a total from before scoring stopped. The
 * notice must follow it, or that total would stay on show. */
static void follow_with_notice(struct publisher *publisher, const struct stay *stay,
                               const struct score *score)
{
    uint32_t number = score_number(score->name);
    struct kind_list stops = readings_of(CONCEPT_END_OF_LIFE, CHARTED);
    struct readings found = {0};
    struct chain latest;

    kind_list_add_readings(&stops, CONCEPT_PREGNANT, CHARTED);
    if (!stay_latest(stay, kinds_in(&stops), NO_TIME, END_OF_TIME, &found))
        return;
    found.time = earliest_issued(publisher, stay, score, true);
    for (int step = 0; step < MOST_CURRENT &&
                       stay_earliest(stay, kinds_in(&stops), found.time + 1, END_OF_TIME, &found);
         step++)
        publisher_review(publisher, stay, score, found.time);
    if (publisher->mode == ENGINE_IMPORT ||
        earliest_issued(publisher, stay, score, false) == END_OF_TIME ||
        !has_total_on_show(stay->visit->shown.count ? stay->visit : stay->partner, number) ||
        !latest_unwithdrawn(stay, number, ALL_TIME, &latest) ||
        latest.status != STATUS_NOT_SCORED || latest.was_historical)
        return;
    publisher->repeats_notice = true;
    publisher_review(publisher, stay, score, latest.time);
    publisher->repeats_notice = false;
}

static void review_visit(struct publisher *publisher, const struct stay *stay,
                         const struct score *score)
{
    const struct visit *visit = stay->visit;

    if (visit->retired || !(visit->changes.details ||
                            (visit->changes.readings.count && reach_includes_visit(stay, score))))
        return;
    if (allowance(publisher))
        publisher_review(publisher, stay, score, NO_TIME);
    else
        leave_to_job(publisher, stay->visit, NO_SPAN);
}

struct placed_result {
    int64_t time;
    size_t place;
    struct issued_result *issued;
};

static int by_time_then_place(const void *a, const void *b)
{
    int order = by_leading_int64(a, b);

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

typedef void (*score_action)(struct publisher *publisher, const struct stay *stay,
                             const struct score *score);

static void each_score(struct publisher *publisher, struct visit *visit, bool repeating,
                       score_action act)
{
    const struct scoring_config *config = publisher->config;

    if (visit_is_gone(visit))
        return;

    struct stay stay = publisher_open_stay(publisher, visit);
    for (size_t i = 0; i < config->score_count; i++) {
        if (repeats(config->scores[i]) == repeating && concerns(config->scores[i], &stay))
            act(publisher, &stay, config->scores[i]);
    }
}

void rescore(struct publisher *publisher, struct changes *changes)
{
    const struct visit_list *touched = &changes->touched;

    for (size_t i = 0; i < changes->orphans.count; i++)
        publisher_withdraw_orphan(publisher, &changes->orphans.items[i]);
    reach_later_visits(changes);
    for (size_t i = 0; i < touched->count; i++) {
        if (touched->items[i]->transfers.count)
            leave_to_job(publisher, touched->items[i], NO_SPAN);
        each_score(publisher, touched->items[i], true, review_changed);
    }
    for (size_t i = 0; i < touched->count; i++)
        each_score(publisher, touched->items[i], true, revive);
    for (size_t i = 0; i < touched->count; i++)
        each_score(publisher, touched->items[i], true, follow_with_notice);
    /* These come last, because they may use the others. */
    for (size_t i = 0; i < touched->count; i++)
        each_score(publisher, touched->items[i], false, review_visit);
    sort_results(&changes->workspace->arena, publisher->output->results.items,
                 publisher->output->results.count);
}

/* Reviews each score from the start of what is left, up to a time that suits them all. */
static void review_next(struct publisher *publisher, struct visit *visit)
{
    const struct scoring_config *config = publisher->config;
    struct stay stay = publisher_open_stay(publisher, visit);
    struct span span = {visit->review_from, visit->review_to};
    struct times times[MOST_SCORES] = {0};
    size_t limit = GREATER(allowance(publisher), 1);

    for (size_t i = 0; i < config->score_count; i++) {
        if (repeats(config->scores[i]) && concerns(config->scores[i], &stay))
            span.to = reach_times_in(&stay, config->scores[i], span, limit, &times[i]);
    }
    for (size_t i = 0; i < config->score_count; i++) {
        times_sort(&times[i]);
        for (size_t k = 0; k < times[i].count && times[i].items[k] <= span.to; k++)
            publisher_review(publisher, &stay, config->scores[i], times[i].items[k]);
    }
    visit->review_from = span.to + 1;
    if (span.to == visit->review_to)
        visit->review_from = visit->review_to = NO_TIME;
}

bool rescore_continue(struct publisher *publisher, struct changes *changes, struct visit *visit)
{
    struct stay stay = stay_open(publisher->workspace, publisher->config, visit);
    struct visit *last = stay_last_visit(&stay);

    changes_touch(changes, visit);
    changes_touch(changes, last);
    visit->changes.afresh = last->changes.afresh = publisher->cause.rebuilds;
    if (visit->review_to != NO_TIME && !visit_is_gone(visit)) {
        if (last != visit)
            each_score(publisher, last, true, review_current);
        each_score(publisher, visit, true, review_current);
        review_next(publisher, visit);
    }
    if (visit->review_to != NO_TIME && !visit_is_gone(visit))
        return false;
    changes_note_details(changes, visit);
    visit->changes.uncovers = true;
    return true;
}
