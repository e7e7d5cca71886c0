#include "scoring/alerts/due.h"

/* A fast clock defers nothing, and a set that only seems old is not chased at once. */
static bool interval_of(const struct score *score, const struct current *set,
                        struct interval *interval)
{
    const struct visit *visit = set->visit;
    int64_t ahead = set->chain.is_ahead && set->chain.time == visit->last_set_time
                        ? set->chain.time - visit->last_set_arrived
                        : 0;

    if (!score->interval(score, &set->finding, set->chain.time, interval))
        return false;
    interval->from += set->lag - ahead;
    interval->due += set->lag - ahead;
    return true;
}

/* The latest set counts, on whichever chart; and of two charts, the one that allows less time. */
static void consider_set(struct due *due, size_t score, const struct current_results *currents)
{
    const struct current *set = current_complete(currents);
    struct interval interval;

    if (!set || !interval_of(currents->score, set, &interval))
        return;
    if (!due->set || set->chain.time > due->set->chain.time ||
        (set->chain.time == due->set->chain.time && interval.due < due->interval.due))
        *due = (struct due){score, set, interval, set};
}

/* Any other current result can bring the time forward, and none defers it. The interval goes on
 * from the complete set, so that it is chased once; but another bed's sets must not start it anew.
 */
static void hasten(struct due *due, size_t score, const struct current_results *currents,
                   const struct current *result)
{
    bool has_time = due->interval.due != END_OF_TIME;
    struct interval interval;

    if (!finding_has_figures(&result->finding) ||
        (!has_time && !finding_escalates(&result->finding)) ||
        (due->set && !result->reprieve && result->chain.time <= due->set->chain.time) ||
        !interval_of(currents->score, result, &interval) || interval.due >= due->interval.due)
        return;
    if (has_time && result->reprieve != REPRIEVE_MERGE)
        interval.from = due->interval.from;
    *due = (struct due){score, due->set, interval, result};
}

static bool is_in_intensive_care(const struct present *present, const struct visit *visit)
{
    return name_list_has(&present->config->intensive_care_wards, visit->ward);
}

static void consider_others(struct due *due, struct present *present, size_t score)
{
    const struct current_results *currents = present_results(present, score);
    const struct current *superseding = current_superseding(currents);

    if (currents->exclusion != REASON_NONE || !currents->results.count)
        return;
    for (size_t i = 0; i < present->visit_count; i++) {
        struct visit *visit = present->visits[i];

        for (size_t k = 0; k < visit->reminders.count; k++) {
            const struct reminder *reminder = &visit->reminders.items[k];
            const struct current *result =
                reminder->kind == REMINDER_INCOMPLETE &&
                        (!superseding || reminder->time > superseding->chain.time)
                    ? present_recall(present, currents->score, visit, reminder)
                    : NULL;

            if (result)
                hasten(due, score, currents, result);
        }
    }
    for (size_t i = currents->results.count; i-- > 0;) {
        const struct current *result = currents->results.items[i];

        if (result->reprieve != REPRIEVE_MERGE || !is_in_intensive_care(present, result->visit))
            hasten(due, score, currents, result);
    }
}

static bool may_go_overdue(const struct present *present, const struct due *due)
{
    const struct visit *stay = present->stay;

    /* A set that is charted during leave shows that the patient is back. */
    return stay && !is_in_intensive_care(present, stay) &&
           (stay->leave_began == NO_TIME || (due->set && due->interval.from > stay->leave_began));
}

bool present_due(struct present *present, uint64_t scores, struct due *due)
{
    const struct scoring_config *config = present->config;
    size_t applicable = MOST_SCORES;
    bool has_any_set = false;
    int64_t since = present->stay ? present->stay->admitted : NO_TIME;

    *due = (struct due){.interval.due = END_OF_TIME};
    for (size_t i = 0; i < config->score_count; i++) {
        if (!(scores >> i & 1) || !config->scores[i]->interval)
            continue;

        const struct current_results *currents = present_results(present, i);
        const struct current *latest = currents->results.count ? currents->results.items[0] : NULL;

        consider_set(due, i, currents);
        has_any_set |= current_complete(currents) != NULL;
        if (currents->exclusion != REASON_NONE)
            continue;
        applicable = LESSER(applicable, i);
        /* Scoring has begun again since this notice. */
        if (latest && latest->finding.status == STATUS_NOT_SCORED && since != NO_TIME)
            since = GREATER(since, latest->chain.time);
    }
    if (applicable == MOST_SCORES)
        return false;
    if (!due->set && !has_any_set && since != NO_TIME)
        *due = (struct due){applicable, NULL, {since, since + FIRST_SET_WITHIN}};
    for (size_t i = applicable; i < config->score_count; i++) {
        if (scores >> i & 1 && config->scores[i]->interval)
            consider_others(due, present, i);
    }
    due->is_expected = may_go_overdue(present, due);
    return due->interval.due != END_OF_TIME;
}
