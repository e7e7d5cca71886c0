#include "scoring/alerts/reprieves.h"

#include "scoring/alerts/rivals.h"

/* Returns the result as it is listed, or NULL if it does not escalate. */
static struct current *reprieve(const struct present *present, struct current_results *currents,
                                struct current *result, enum reprieve why)
{
    if (!finding_escalates(&result->finding))
        return NULL;
    for (size_t i = 0; i < currents->results.count; i++) {
        struct current *known = currents->results.items[i];

        if (known->visit == result->visit && known->chain.time == result->chain.time)
            return known;
    }
    result->reprieve = why;
    ARENA_APPEND(&present->workspace->arena, &currents->results, result);
    return result;
}

static void reprieve_behind(const struct present *present, struct current_results *currents,
                            struct visit *visit, int64_t superseding)
{
    for (size_t i = visit->reminders.count; i-- > 0;) {
        const struct reminder *reminder = &visit->reminders.items[i];
        struct current *result = reminder->kind == REMINDER_BEHIND && reminder->time < superseding
                                     ? present_recall(present, currents->score, visit, reminder)
                                     : NULL;

        if (result && reprieve(present, currents, result, REPRIEVE_SLOW_CLOCK))
            result->lag = reminder->until - reminder->time;
    }
}

/* A visit with a rival is judged apart from it, until it has gone so long without a set that it is
 * more likely a duplicate which nobody closed. Returns its latest result that escalates, or NULL.
 */
static const struct current *reprieve_rival(const struct present *present,
                                            struct current_results *currents,
                                            const struct visit *visit)
{
    bool is_rival[MOST_PRESENT_VISITS], has_rival = false;
    struct current_results apart = {currents->score};
    const struct current *latest = NULL;

    for (size_t i = 0; i < present->visit_count; i++)
        has_rival |= is_rival[i] = visits_are_rivals(present->workspace, visit, present->visits[i]);
    if (!has_rival || visit_last_moment(visit) <= present->now)
        return NULL;
    for (size_t i = 0; i < present->visit_count; i++) {
        if (!is_rival[i])
            present_gather(present, &apart, present->visits[i]);
    }
    for (size_t i = 0; i < apart.results.count; i++) {
        struct current *result = apart.results.items[i];

        if (result->visit == visit && result->chain.time + PRESENT_AFTER_SET >= present->now) {
            result = reprieve(present, currents, result, REPRIEVE_MERGE);
            latest = latest ? latest : result;
        }
    }
    return latest;
}

void reprieves_add(const struct present *present, struct current_results *currents)
{
    const struct current *superseding = current_superseding(currents);

    if (superseding) {
        const struct stay stay = stay_open(present->workspace, present->config, superseding->visit);

        for (size_t side = 0; side < stay.timeline_count; side++)
            reprieve_behind(present, currents, stay_visit_on(&stay, side), superseding->chain.time);
    }
    for (size_t i = 0; present->patient->merged_keys.count && i < present->visit_count; i++) {
        const struct current *result = reprieve_rival(present, currents, present->visits[i]);

        /* An order in the other bed does not stop this one's alerts. */
        if (result && currents->exclusion != REASON_NONE)
            currents->exclusion = present_exclusion(present, currents->score, result);
    }
}
