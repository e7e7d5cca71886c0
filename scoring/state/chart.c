#include "scoring/state/chart.h"

#include <stdlib.h>

enum {
    /* Readings of one code and time that differ in OBX-4, as two probes of one monitor do. */
    MOST_SIBLINGS = 24,
    /* How many readings each way a correction that names no known time is looked for among. */
    CORRECTION_REACH = 250,
};

/* One observation on its way into a stay. */
struct filing {
    struct ledger *ledger;
    const struct stay *stay;
    const struct observation *observation;
    uint64_t kinds; /* those that it can replace */
    /* Where it goes. It takes the place of a reading that it replaces. */
    struct visit *visit;
    int64_t time, set_time;
};

static uint64_t concepts_of(const struct observation *observation)
{
    uint64_t concepts_held = 0;

    for (size_t i = 0; i < observation->value_count; i++)
        concepts_held |= CONCEPT_BIT(observation->values[i].concept);
    return concepts_held;
}

static bool has_value(const struct observation *observation)
{
    return observation->action == OBSERVATION_STATE || observation->action == OBSERVATION_CORRECT;
}

/* One code can give any of a family: "2L" may be corrected to "room air". */
static uint64_t replaceable_kinds(const struct observation *observation)
{
    uint64_t family = concepts_of(observation);

    family |= (family & OXYGEN_CONCEPTS ? OXYGEN_CONCEPTS : 0) |
              (family & ALERTNESS_CONCEPTS ? ALERTNESS_CONCEPTS : 0);
    if (has_value(observation) && observation->flags & READING_DEVICE && family & VITAL_SIGNS)
        return MONITORED(family);
    return READINGS_OF(family);
}

static bool has_same_code(const struct filing *filing, const struct entry *entry,
                          struct reading *reading)
{
    if (!(filing->kinds & KIND_BIT(entry->kind)))
        return false;
    *reading = reading_unpack(filing->ledger->workspace, entry);
    return reading->code == filing->observation->code;
}

/* Removes the readings with the observation's code at a time. If some have its OBX-4, only those
 * go; and a message does not remove its own readings that have another. */
static bool remove_from(struct filing *filing, size_t side, int64_t time)
{
    struct timeline timeline = filing->stay->timelines[side];
    struct visit *visit = side == 0 ? filing->stay->visit : filing->stay->partner;
    struct moment moment = timeline_latest(timeline, filing->kinds, time, time);
    struct reading reading;
    size_t siblings = 0;
    bool by_sub_id = false;
    bool removed = false;

    for (size_t i = 0; i < moment.count; i++) {
        if (has_same_code(filing, &moment.entries[i], &reading)) {
            by_sub_id |= reading.sub_id == filing->observation->sub_id;
            siblings++;
        }
    }
    for (size_t i = siblings ? moment.count : 0; i-- > 0;) {
        const struct entry *entry = &timeline_at(timeline, time).entries[i];

        if (!has_same_code(filing, entry, &reading))
            continue;
        if (reading.sub_id != filing->observation->sub_id && (by_sub_id || entry->fresh) &&
            siblings < MOST_SIBLINGS)
            continue;
        timeline_remove(timeline, time, i);
        ledger_note_reading(filing->ledger, visit, &reading);
        if (time == filing->time) {
            filing->visit = visit;
            filing->set_time = reading.set_time;
        }
        siblings--;
        removed = true;
    }
    return removed;
}

static bool remove_at(struct filing *filing, int64_t time)
{
    bool removed = false;

    for (size_t side = 0; side < filing->stay->timeline_count; side++)
        removed |= remove_from(filing, side, time);
    return removed;
}

/* Whether an earlier message gave a value of the same order, code and OBX-4 at this moment. */
static bool holds_original(const struct filing *filing, const struct readings *found)
{
    const struct observation *observation = filing->observation;
    struct reading reading;

    for (size_t side = 0; side < COUNT_OF(found->moments); side++) {
        for (size_t i = 0; i < found->moments[side].count; i++) {
            const struct entry *entry = &found->moments[side].entries[i];

            if (!entry->fresh && has_same_code(filing, entry, &reading) &&
                reading.order == observation->order && reading.sub_id == observation->sub_id)
                return true;
        }
    }
    return false;
}

/* A correction can change the time too, or give none. It then applies to the one value of its
 * order, if there is just one; and with no time of its own, it takes that value's. */
static void remove_by_order(struct filing *filing)
{
    int64_t original = NO_TIME;
    size_t originals = 0;

    for (int direction = -1; direction <= 1; direction += 2) {
        struct readings found = {.time = filing->observation->time};

        for (int step = 0; step < CORRECTION_REACH && originals < 2; step++) {
            if (!(direction < 0
                      ? stay_latest(filing->stay, filing->kinds, NO_TIME, found.time - 1, &found)
                      : stay_earliest(filing->stay, filing->kinds, found.time + 1, END_OF_TIME,
                                      &found)))
                break;
            if (holds_original(filing, &found)) {
                original = found.time;
                originals++;
            }
        }
    }
    if (originals != 1)
        return;
    if (filing->observation->untimed)
        filing->time = original;
    remove_at(filing, original);
}

static void add_values(const struct filing *filing)
{
    const struct observation *observation = filing->observation;

    for (size_t i = 0; i < observation->value_count; i++) {
        struct reading reading = {
            .concept = observation->values[i].concept,
            .rejection = observation->values[i].rejection,
            .value = observation->values[i].value,
            .flags = observation->flags,
            .time = filing->time,
            .set_time = filing->set_time,
            .code = observation->code,
            .order = observation->order,
            .sub_id = observation->sub_id,
            .message = filing->ledger->facts->control_id,
        };

        reading_add(filing->stay->timelines[filing->visit != filing->stay->visit], &reading);
        ledger_note_reading(filing->ledger, filing->visit, &reading);
    }
}

/* The value that the same site field last had, up to the observation's time. */
static bool field_in_force(const struct filing *filing, struct reading *reading)
{
    struct readings found = {.time = filing->observation->time + 1};

    for (int step = 0; step < CORRECTION_REACH; step++) {
        if (!stay_latest(filing->stay, filing->kinds, NO_TIME, found.time - 1, &found))
            break;
        while (readings_next(&found, reading)) {
            if (reading->code == filing->observation->code)
                return true;
        }
    }
    return false;
}

/* A clinician's decision held until it was cleared. Any other cleared value was a mistake. */
static bool is_decision(enum concept concept)
{
    return concept == CONCEPT_SPO2_SCALE || concept == CONCEPT_END_OF_LIFE;
}

/* A field repeats in every message, so only a change is a reading. */
static void file_field(struct filing *filing)
{
    const struct concept_value *stated = &filing->observation->values[0];
    bool clears = !has_value(filing->observation);
    struct reading held;

    if (clears && !is_decision(stated->concept)) {
        while (field_in_force(filing, &held) && remove_at(filing, held.time))
            continue;
        return;
    }

    bool changes = field_in_force(filing, &held)
                       ? held.value != stated->value || held.rejection != stated->rejection
                       : !clears;
    if (changes) {
        remove_at(filing, filing->time);
        add_values(filing);
    }
}

static void file_observation(struct filing *filing)
{
    const struct observation *observation = filing->observation;
    bool amends =
        observation->action == OBSERVATION_CORRECT || observation->action == OBSERVATION_DELETE;

    if (observation->flags & READING_FROM_FIELD) {
        file_field(filing);
        return;
    }
    if (!remove_at(filing, observation->time) && amends &&
        (observation->order || observation->untimed))
        remove_by_order(filing);
    if (has_value(observation))
        add_values(filing);
}

/* A vital sign of the message, on its way into a set. */
struct member {
    int64_t time;
    uint64_t concepts;
    size_t index;
};

/* How many of the members, which are in order of time, make the first set. It ends after SET_SPAN,
 * or where a concept repeats at a later time. */
static size_t first_set_size(const struct member *members, size_t count)
{
    uint64_t in_set = 0;
    size_t size = 0;

    while (size < count && members[size].time <= members[0].time + SET_SPAN) {
        uint64_t together = 0;
        size_t next = size;

        for (; next < count && members[next].time == members[size].time; next++)
            together |= members[next].concepts;
        if (together & in_set)
            break;
        in_set |= together;
        size = next;
    }
    return size;
}

static int64_t *set_times_of(struct arena *arena, const struct observation *observations,
                             size_t count)
{
    int64_t *set_times = arena_alloc(arena, count * sizeof *set_times);
    struct member *members = arena_alloc(arena, count * sizeof *members);
    size_t left = 0;
    bool in_order = true;

    for (size_t i = 0; i < count; i++) {
        struct member member = {observations[i].time, concepts_of(&observations[i]) & VITAL_SIGNS,
                                i};

        set_times[i] = member.time;
        if (!member.concepts || !has_value(&observations[i]))
            continue;
        in_order &= left == 0 || members[left - 1].time <= member.time;
        members[left++] = member;
    }
    if (!in_order)
        qsort(members, left, sizeof *members, by_leading_time);
    for (size_t size = 0; left > 0; members += size, left -= size) {
        size = first_set_size(members, left);
        for (size_t i = 0; i < size; i++)
            set_times[members[i].index] = members[size - 1].time;
    }
    return set_times;
}

void chart_observations(struct ledger *ledger, struct visit *visit,
                        const struct observation *observations, size_t count)
{
    if (count == 0)
        return;

    struct stay stay = stay_open(ledger->workspace, ledger->config, visit);
    const int64_t *set_times = set_times_of(&ledger->workspace->arena, observations, count);
    for (size_t i = 0; i < count; i++) {
        file_observation(&(struct filing){ledger, &stay, &observations[i],
                                          replaceable_kinds(&observations[i]), visit,
                                          observations[i].time, set_times[i]});
    }
}
