#include "scoring/publish/currency.h"

#include "scoring/scores/score.h"

/* How many results from a fast clock are looked past. */
enum { MOST_AHEAD = 64 };
/* The same for withdrawn ones. A change of zone leaves a day of a monitor's. */
enum { MOST_WITHDRAWN = 2000 };

int64_t latest_complete_time(const struct stay *stay, uint32_t score_number, int64_t from,
                             int64_t now)
{
    struct kind_list complete = {0};
    struct readings found = {.time = now + 1};
    struct chain chain;
    int64_t death = stay_death_time(stay);

    if (!stay_may_have_results(stay, score_number))
        return NO_TIME;
    kind_list_add(&complete, kind_of(GROUP_COMPLETE_RESULT, score_number));
    for (int step = 0;
         step < MOST_AHEAD && stay_latest(stay, kinds_in(&complete), from, found.time - 1, &found);
         step++) {
        chain_unpack(stay->workspace, readings_next_entry(&found)->payload, &chain);
        /* What a monitor sends after a death says nothing of a patient who was found alive. */
        if (!chain.is_ahead && !(chain.was_historical && death != NO_TIME && found.time > death))
            return found.time;
    }
    return NO_TIME;
}

bool latest_unwithdrawn(const struct stay *stay, uint32_t score_number, struct span span,
                        struct chain *chain)
{
    const struct kind_list kinds = chain_kinds(score_number);
    struct readings found = {.time = span.to + 1};

    if (!stay_may_have_results(stay, score_number))
        return false;
    for (int step = 0; step < MOST_WITHDRAWN &&
                       stay_latest(stay, kinds_in(&kinds), span.from, found.time - 1, &found);
         step++) {
        chain_unpack(stay->workspace, readings_next_entry(&found)->payload, chain);
        chain->time = found.time;
        if (chain->status != STATUS_WITHDRAWN)
            return true;
    }
    return false;
}

bool is_followed_by_alert(const struct timed_result *result, int64_t now)
{
    const struct kind_list kinds = chain_kinds(result->score_number);
    struct readings found = {0};
    struct finding finding;
    struct chain chain;

    if (!stay_latest(result->stay, kinds_in(&kinds), result->time + 1, now, &found))
        return false;
    chain_unpack(result->stay->workspace, readings_next_entry(&found)->payload, &chain);
    chain_finding(result->stay->workspace, &chain, &finding);
    return !chain.was_historical && finding_escalates(&finding);
}

static bool has_charted_pulse(const struct stay *stay, int64_t from, int64_t to)
{
    const struct kind_list pulses = readings_of(CONCEPT_PULSE, CHARTED);
    struct readings found;
    struct reading pulse;

    stay_latest(stay, kinds_in(&pulses), from, to, &found);
    while (readings_next(&found, &pulse)) {
        if (!pulse.rejection && pulse.value > 0)
            return true;
    }
    return false;
}

/* A monitor goes on sending after a death. A nurse who charts a pulse puts the death in doubt, and
 * one who does so over a day later disproves it. */
static bool shows_life(const struct timed_result *result, int64_t death)
{
    const struct stay *stay = result->stay;
    struct readings found;

    return has_charted_pulse(stay, death + DAY + 1, result->time) ||
           (stay_latest(stay, CHARTED_VITAL_KINDS, result->time, result->time, &found) &&
            has_charted_pulse(stay, GREATER(death + 1, result->time - HOUR), result->time));
}

/* The end of a visit is not the patient's leaving if they are in another stay, as after a transfer
 * or a day case. Its last results then hold until that stay has one. */
static bool holds_in_other_stay(const struct timed_result *result, int64_t now)
{
    const struct stay *stay = result->stay;
    struct history_walk walk =
        history_walk(stay->workspace, stay->patient, KIND_BIT(HISTORY_REGISTERED_STAY), NO_TIME,
                     LESSER(now, stay_last_visit(stay)->end + TRANSFER_TAKES));

    for (int tried = 0; result->time > now - CONTINUES_WITHIN && tried < MOST_VISITS_BETWEEN &&
                        history_next(&walk);
         tried++) {
        struct visit *visit = visit_load(stay->workspace, walk.visit_key);

        if (visit == stay->visit || visit == stay->partner || visit_last_moment(visit) < now)
            continue;

        const struct stay other = stay_open(stay->workspace, stay->config, visit);
        return latest_complete_time(&other, result->score_number, result->time + 1, now) == NO_TIME;
    }
    return false;
}

/* In the hour that autumn repeats, a time that looks later may be the earlier. */
static bool is_superseded(const struct timed_result *result, int64_t now)
{
    const struct timezone_rules *zone = result->stay->config->zone;
    int64_t later = latest_complete_time(result->stay, result->score_number, result->time + 1, now);

    if (later == NO_TIME)
        return false;

    int64_t offset = timezone_offset(zone, later);
    return offset != timezone_offset(zone, result->time) ||
           offset <= timezone_offset(zone, result->time + HOUR);
}

struct currency currency_of(const struct timed_result *result, int64_t now)
{
    const struct visit *last = stay_last_visit(result->stay);
    int64_t death = stay_death_time(result->stay);
    bool outlasts_visit = result->score && result->score->is_superseded;
    struct currency currency = {0};

    if (death != NO_TIME && result->time > death) {
        currency.flags = FLAG_BIT(FLAG_AFTER_DEATH);
        currency.historical =
            shows_life(result, death) ? 0 : HISTORICAL_BIT(HISTORICAL_DIED_BEFORE);
    } else if (outlasts_visit && (death == NO_TIME || death > now)) {
        if (last->stage == STAGE_ENDED && result->time < now - LABORATORY_RESULT_HOLDS)
            currency.historical = HISTORICAL_BIT(HISTORICAL_VISIT_ENDED);
    } else if (last->stage == STAGE_ENDED && result->time > last->end) {
        currency.flags = FLAG_BIT(FLAG_AFTER_DISCHARGE);
    } else if (death != NO_TIME && death <= now) {
        currency.historical = HISTORICAL_BIT(HISTORICAL_DIED_SINCE);
    } else if (last->stage == STAGE_ENDED && last->end < now && !holds_in_other_stay(result, now)) {
        currency.historical = HISTORICAL_BIT(HISTORICAL_VISIT_ENDED);
    }
    if (outlasts_visit ? result->score->is_superseded(result->stay, result->time, now)
                       : is_superseded(result, now))
        currency.historical |= HISTORICAL_BIT(HISTORICAL_LATER_RESULT);
    return currency;
}
