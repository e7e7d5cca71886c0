#include "scoring/state/readings/bedside.h"

#include "scoring/doubt.h"
#include "scoring/state/readings/adoption.h"
#include "scoring/state/readings/filing.h"
#include "scoring/state/readings/orders.h"
#include "scoring/state/readings/sets.h"
#include "scoring/state/stated.h"
#include "scoring/state/visits/lifecycle.h"
#include "scoring/state/visits/listing.h"
#include "scoring/state/visits/visit_match.h"

/* How far two senders' clocks may differ before their messages count as out of order. */
#define CLOCK_SKEW (2 * MINUTE)

struct result_message {
    struct changes *changes;
    const struct patient *patient;
    const struct subject *subject;
    uint32_t number_used;
    bool at_bedside;
};

static bool is_at_bedside(const struct subject *subject)
{
    for (size_t i = 0; i < subject->observations.count; i++) {
        if (concept_is_vital_sign(subject->observations.items[i].values[0].concept))
            return true;
    }
    return subject->orders.count || subject->cancelled_requests.count;
}

static struct visit *find_visit(const struct result_message *to, int64_t time)
{
    return visit_match_for_result(to->changes, to->patient, &to->subject->visit, time,
                                  to->at_bedside);
}

/* Takes what the message says of its visit, unless that is another visit than the one found. */
static struct visit *enter(const struct result_message *to, struct visit *found, int64_t time)
{
    struct changes *changes = to->changes;
    const struct visit_facts *stated = &to->subject->visit;
    bool is_named = !found ||
                    (is_stated(stated->number) && text_equal(stated->number, found->number)) ||
                    found == visit_match_find(changes, to->patient, stated, time);
    struct visit *visit = found;

    if (is_named) {
        visit = visit_match_take(changes, to->patient, found, stated, time);
        lifecycle_apply(changes, visit, to->subject, time);
    } else {
        lifecycle_hear(changes, visit, time);
        if (is_stated(stated->number) || is_stated(stated->account))
            adoption_note_guest(changes, visit,
                                is_stated(stated->number) ? stated->number : stated->account, time);
    }
    if (!visit->number_used)
        visit->number_used = to->number_used;
    visit->changes.stated = stated;
    listing_update(changes);
    adopt_readings(changes, visit);
    return visit;
}

void bedside_file(struct changes *changes, struct visit *visit,
                  const struct observation *observations, size_t count)
{
    if (count == 0)
        return;

    struct stay stay = stay_open(changes->workspace, changes->config, visit);
    struct visit *last = stay_last_visit(&stay);
    int64_t death = stay_death_time(&stay);

    file_observations(changes, visit, observations, count);
    for (size_t i = 0; i < count && (death != NO_TIME || last->stage == STAGE_ENDED); i++) {
        int64_t time = observations[i].time;

        if (!observation_is_vital_sign(&observations[i]) ||
            observations[i].flags & READING_LABORATORY)
            continue;
        if (death != NO_TIME && time > death)
            changes->doubts |= DOUBT_BIT(DOUBT_AFTER_DEATH);
        else if (last->stage == STAGE_ENDED && time > last->end)
            changes->doubts |= DOUBT_BIT(DOUBT_AFTER_DISCHARGE);
        if (last->stage == STAGE_ENDED && time > last->end &&
            reading_flags_are_charted(observations[i].flags)) {
            last->seen_after_end =
                GREATER(last->seen_after_end, LESSER(time, changes_now(changes)));
            changes_touch(changes, last);
        }
    }
}

/* Each observation goes to the visit for its own time, and a set stays together. */
static size_t run_in_one_visit(const struct result_message *to, const struct visit *visit,
                               const struct observation *observations, size_t count)
{
    size_t length = 1;

    for (int64_t checked = observations[0].time; length < count; length++) {
        int64_t time = observations[length].time;

        if (time >= checked - SET_SPAN && time <= checked + SET_SPAN)
            continue;
        if (find_visit(to, time) != visit)
            break;
        checked = time;
    }
    return length;
}

static void apply_observations(const struct result_message *to)
{
    const struct observation *observations = to->subject->observations.items;

    for (size_t left = to->subject->observations.count, length = 0; left > 0;
         left -= length, observations += length) {
        struct visit *visit = enter(to, find_visit(to, observations->time), observations->time);

        length = run_in_one_visit(to, visit, observations, left);
        bedside_file(to->changes, visit, observations, length);
    }
}

static bool sets_something(const struct subject *subject)
{
    for (size_t i = 0; i < subject->orders.count; i++) {
        if (subject->orders.items[i].has_setting)
            return true;
    }
    return false;
}

/* An order belongs to the visit in which it is given, whenever it starts. */
static void apply_orders(const struct result_message *to)
{
    const struct subject *subject = to->subject;
    int64_t time = to->changes->facts->occurred;
    struct visit *visit = find_visit(to, time);

    if (!visit && !sets_something(subject))
        return;
    /* A visit that is known only from this order began no later than the order does. */
    for (size_t i = 0; i < subject->orders.count && !visit; i++)
        time = LESSER(time, subject->orders.items[i].time);
    visit = enter(to, visit, time);
    for (size_t i = 0; i < subject->orders.count; i++)
        file_order(to->changes, visit, &subject->orders.items[i]);
}

void bedside_apply(struct changes *changes, const struct patient *patient,
                   const struct subject *subject, uint32_t number_used)
{
    const struct result_message to = {changes, patient, subject, number_used,
                                      is_at_bedside(subject)};

    /* A result with nothing that acuityd uses still shows that its visit is alive. */
    if (subject->orders.count || subject->observations.count == 0)
        apply_orders(&to);
    for (size_t i = 0; i < subject->cancelled_requests.count; i++) {
        const struct cancelled_request *request = &subject->cancelled_requests.items[i];
        struct visit *visit = find_visit(&to, request->time);

        if (visit)
            file_cancellation(changes, visit, request);
    }
    apply_observations(&to);
}

static bool clocks_go_back(const struct timezone_rules *zone, int64_t from, int64_t to)
{
    return timezone_offset(zone, from) > timezone_offset(zone, to);
}

bool bedside_is_second_occurrence(struct changes *changes, const struct patient *patient,
                                  const struct subject *subject)
{
    int64_t sent = changes->facts->sent;

    if (patient->repeated_hour_sent > sent + CLOCK_SKEW &&
        patient->repeated_hour_sent < sent + 3 * HOUR)
        return true;
    for (size_t i = 0; i < subject->observations.count; i++) {
        const struct observation *observation = &subject->observations.items[i];

        if (observation->action != OBSERVATION_STATE || !observation->order ||
            observation->flags & READING_PRELIMINARY || !observation_is_vital_sign(observation) ||
            !clocks_go_back(changes->config->zone, observation->time, observation->time + HOUR))
            continue;

        struct visit *visit =
            visit_match_for_result(changes, patient, &subject->visit, observation->time, true);
        if (!visit)
            continue;

        struct stay stay = stay_open(changes->workspace, changes->config, visit);
        if (filing_has_rival(&stay, observation))
            return true;
    }
    return false;
}

void bedside_note_occurrence(struct changes *changes, struct patient *patient)
{
    int64_t sent = changes->facts->sent;

    if (sent > patient->repeated_hour_sent &&
        (changes->facts->is_in_repeated_hour ||
         clocks_go_back(changes->config->zone, sent - 2 * HOUR, sent + HOUR))) {
        patient->repeated_hour_sent = sent;
        patient->record.changed = true;
    }
}
