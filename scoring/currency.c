#include "scoring/currency.h"

#include "scoring/state/chain.h"

/* How many results from a fast clock are looked past. */
enum { MOST_AHEAD = 64 };

int64_t latest_complete_time(const struct stay *stay, uint32_t score_number, int64_t from,
                             int64_t now)
{
    struct kind_list complete = {0};
    struct readings found = {.time = now + 1};
    struct chain chain;

    kind_list_add(&complete, kind_of(GROUP_COMPLETE_RESULT, score_number));
    for (int step = 0;
         step < MOST_AHEAD && stay_latest(stay, kinds_in(&complete), from, found.time - 1, &found);
         step++) {
        chain_unpack(stay->workspace, readings_next_entry(&found)->payload, &chain);
        if (!chain.is_ahead)
            return found.time;
    }
    return NO_TIME;
}

bool is_followed_by_alert(const struct timed_result *result, int64_t now)
{
    const struct kind_list kinds = chain_kinds(result->score_number);
    struct readings found;
    struct finding finding;
    struct chain chain;

    if (!stay_latest(result->stay, kinds_in(&kinds), result->time + 1, now, &found))
        return false;
    chain_unpack(result->stay->workspace, readings_next_entry(&found)->payload, &chain);
    chain_finding(result->stay->workspace, &chain, &finding);
    return !chain.was_historical && finding_escalates(&finding);
}

/* A monitor goes on sending after a death. A nurse who charts a pulse puts the death in doubt. */
static bool shows_life(const struct timed_result *result, int64_t death)
{
    const struct kind_list pulses = readings_of(CONCEPT_PULSE, CHARTED);
    struct readings found;
    struct reading pulse;

    if (!stay_latest(result->stay, CHARTED_VITAL_KINDS, result->time, result->time, &found))
        return false;
    stay_latest(result->stay, kinds_in(&pulses), GREATER(death + 1, result->time - HOUR),
                result->time, &found);
    while (readings_next(&found, &pulse)) {
        if (!pulse.rejection && pulse.value > 0)
            return true;
    }
    return false;
}

uint64_t currency_flags(const struct timed_result *result, int64_t now)
{
    const uint64_t historical = FLAG_BIT(FLAG_HISTORICAL);
    const struct visit *last = stay_last_visit(result->stay);
    int64_t death = stay_death_time(result->stay);
    uint64_t flags = 0;

    if (death != NO_TIME && result->time > death)
        flags = FLAG_BIT(FLAG_AFTER_DEATH) | (shows_life(result, death) ? 0 : historical);
    else if (last->stage == STAGE_ENDED && result->time > last->end)
        flags = FLAG_BIT(FLAG_AFTER_DISCHARGE);
    else if ((death != NO_TIME && death <= now) || (last->stage == STAGE_ENDED && last->end < now))
        flags = historical;
    if (latest_complete_time(result->stay, result->score_number, result->time + 1, now) != NO_TIME)
        flags |= historical;
    return flags;
}
