#include "scoring/state/readings/filing.h"

#include "scoring/state/readings/sets.h"
#include "scoring/state/readings/voids.h"

enum {
    /* Readings of one code and time that differ in OBX-4, as two probes of one monitor do. */
    MOST_SIBLINGS = 24,
};

/* One observation on its way into a stay. */
struct filing {
    struct changes *changes;
    const struct stay *stay;
    const struct observation *observation;
    struct kinds kinds; /* those that it can replace */
    /* Where it goes. It takes the place of a reading that it replaces. */
    struct visit *visit;
    int64_t time, set_time;
};

/* One code can give any of a family: "2L" may be corrected to "room air". A device or a laboratory
 * changes only what is uncharted. */
static struct kinds replaceable_kinds(const struct observation *observation, struct kind_list *room)
{
    *room = (struct kind_list){0};
    for (size_t i = 0; i < observation->value_count; i++) {
        enum concept concept = observation->values[i].concept;
        bool is_uncharted =
            !reading_flags_are_charted(observation->flags) && concept_is_vital_sign(concept);

        if (i > 0 && concept_family(concept) == concept_family(observation->values[i - 1].concept))
            continue;
        kind_list_add_family(room, concept, is_uncharted ? UNCHARTED : ANY_ORIGIN);
    }
    return kinds_in(room);
}

static bool has_same_code(const struct filing *filing, const struct entry *entry,
                          struct reading *reading)
{
    if (!kinds_have(filing->kinds, entry->kind))
        return false;
    *reading = reading_unpack(filing->changes->workspace, entry);
    return reading->code == filing->observation->code && !(reading->marks & MARK_ORDER);
}

/* Returns whether the reading, which the observation has removed, leaves one. */
static bool leave_void(const struct filing *filing, struct visit *visit, const struct reading *gone)
{
    const struct observation *observation = filing->observation;
    bool is_displaced = observation_has_value(observation) && gone->order && observation->order &&
                        gone->order != observation->order;

    if (!reading_leaves_void(gone) ||
        (!is_displaced && observation_has_value(observation) && gone->time == filing->time &&
         observation_gives(observation, gone->concept, gone->value, gone->rejection)))
        return false;
    void_add(filing->changes, visit, *gone,
             observation->action == OBSERVATION_CORRECT ? MARK_CORRECTED
             : is_displaced                             ? MARK_DISPLACED
                                                        : 0);
    return true;
}

/* Removes the readings with the observation's code at a time. If some have its OBX-4, only those
 * go; and a message does not remove its own readings that have another. */
static bool remove_from(struct filing *filing, size_t side, int64_t time)
{
    struct timeline timeline = filing->stay->timelines[side];
    struct visit *visit = stay_visit_on(filing->stay, side);
    struct moment moment = timeline_latest(timeline, filing->kinds, time, time);
    struct reading reading;
    size_t siblings = 0;
    bool by_sub_id = false;
    bool removed = false;
    bool voided = false;
    bool struck_own = false;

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

        bool is_old = !entry->fresh;
        timeline_remove(timeline, time, i);
        changes_note_removal(filing->changes, visit, &reading);
        voided |= is_old && leave_void(filing, visit, &reading);
        struck_own |= reading.order == filing->observation->order;
        if (time == filing->time) {
            filing->visit = visit;
            filing->set_time = reading.set_time;
        }
        siblings--;
        removed = true;
    }
    if (voided)
        voids_forget(filing->changes, visit, time, filing->observation->code,
                     struck_own && !observation_has_value(filing->observation));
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
                reading.order == observation->order && reading.sub_id == observation->sub_id &&
                reading_may_be_from(&reading, observation->issuer))
                return true;
        }
    }
    return false;
}

/* A correction can change the time too, or give none. It then applies to the one value of its
 * order, if there is just one. Returns that value's time, or NO_TIME. */
static int64_t original_time(const struct filing *filing)
{
    int64_t original = NO_TIME;
    size_t originals = 0;

    if (!filing->observation->order && !filing->observation->untimed)
        return NO_TIME;
    for (int direction = -1; direction <= 1; direction += 2) {
        struct readings found = {.time = filing->observation->time};

        for (int step = 0; step < CORRECTION_REACH && originals < 2; step++) {
            if (!stay_step(filing->stay, filing->kinds, direction, &found))
                break;
            if (holds_original(filing, &found)) {
                original = found.time;
                originals++;
            }
        }
    }
    return originals == 1 ? original : NO_TIME;
}

static void add_reading(const struct filing *filing, const struct reading *reading)
{
    reading_add(filing->stay->timelines[filing->visit != filing->stay->visit], reading);
    changes_note_reading(filing->changes, filing->visit, reading);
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
            .marks = (observation->action == OBSERVATION_CORRECT ? MARK_CORRECTED : 0) |
                     (filing->changes->imported ? MARK_IMPORTED : 0) |
                     (filing->time > filing->changes->facts->sent + SET_SPAN ? MARK_AHEAD : 0),
            .sent = filing->changes->facts->sent,
            .time = filing->time,
            .set_time = filing->set_time,
            .code = observation->code,
            .order = observation->order,
            .sub_id = observation->sub_id,
            .issuer = observation->issuer,
            .message = filing->changes->facts->control_id,
        };

        add_reading(filing, &reading);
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
    bool clears = !observation_has_value(filing->observation);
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

/* A value that was held up in a queue must not undo a final value or a correction since. */
static bool is_stale(const struct filing *filing)
{
    const struct observation *observation = filing->observation;
    struct readings found;
    struct reading held;

    if (voids_show_replay(filing->changes, filing->stay, observation))
        return true;
    if (!stay_latest(filing->stay, filing->kinds, filing->time, filing->time, &found))
        return false;
    for (const struct entry *entry = NULL; (entry = readings_next_entry(&found));) {
        if (entry->fresh || !has_same_code(filing, entry, &held) ||
            held.sub_id != observation->sub_id)
            continue;
        if (observation->flags & READING_PRELIMINARY && !(held.flags & READING_PRELIMINARY))
            return true;
        if (held.marks & MARK_CORRECTED && held.order == observation->order &&
            held.sent > filing->changes->facts->sent)
            return true;
    }
    return false;
}

/* Returns whether the code has any value at that time. */
static bool confirm_at(struct filing *filing, int64_t time)
{
    struct reading reading;
    bool any = false;

    for (size_t side = 0; side < filing->stay->timeline_count; side++) {
        struct timeline timeline = filing->stay->timelines[side];

        filing->visit = stay_visit_on(filing->stay, side);
        for (size_t i = timeline_at(timeline, time).count; i-- > 0;) {
            if (!has_same_code(filing, &timeline_at(timeline, time).entries[i], &reading))
                continue;
            any = true;
            timeline_remove(timeline, time, i);
            reading.flags &= ~(unsigned)READING_PRELIMINARY;
            add_reading(filing, &reading);
        }
    }
    return any;
}

/* Whether the set that a deletion names has already lost that value. */
static bool is_gone_already(const struct filing *filing)
{
    struct readings found;

    stay_latest(filing->stay, filing->kinds, filing->time, filing->time, &found);
    return !observation_has_value(filing->observation) && !holds_original(filing, &found) &&
           voids_take_deletion(filing->changes, filing->stay, filing->observation);
}

static void amend(struct filing *filing)
{
    if (is_gone_already(filing))
        return;

    int64_t original = remove_at(filing, filing->time) ? NO_TIME : original_time(filing);

    if (original == NO_TIME)
        return;
    /* With no time of its own, it takes that of the value which it amends. */
    if (filing->observation->untimed)
        filing->time = original;
    remove_at(filing, original);
}

static void file_observation(struct filing *filing)
{
    const struct observation *observation = filing->observation;

    if (observation->flags & READING_FROM_FIELD) {
        file_field(filing);
        return;
    }
    if (observation->action == OBSERVATION_CONFIRM) {
        if (!confirm_at(filing, filing->time))
            confirm_at(filing, original_time(filing));
        return;
    }
    if (observation_has_value(observation) && is_stale(filing))
        return;
    if (observation->action == OBSERVATION_CORRECT || observation->action == OBSERVATION_DELETE)
        amend(filing);
    else
        remove_at(filing, filing->time);
    if (observation_has_value(observation))
        add_values(filing);
}

void file_observations(struct changes *changes, struct visit *visit,
                       const struct observation *observations, size_t count)
{
    if (count == 0)
        return;

    struct stay stay = stay_open(changes->workspace, changes->config, visit);
    const int64_t *set_times = set_times_of(&changes->workspace->arena, observations, count);
    for (size_t i = 0; i < count; i++) {
        struct kind_list room;
        struct kinds kinds = replaceable_kinds(&observations[i], &room);

        file_observation(&(struct filing){changes, &stay, &observations[i], kinds, visit,
                                          observations[i].time, set_times[i]});
    }
}

bool filing_has_rival(const struct stay *stay, const struct observation *observation)
{
    struct kind_list room;
    struct kinds kinds = replaceable_kinds(observation, &room);
    struct readings found;
    struct reading held;

    stay_latest(stay, kinds, observation->time, observation->time, &found);
    while (readings_next(&found, &held)) {
        if (held.code == observation->code && held.order && held.order != observation->order &&
            !(held.flags & READING_PRELIMINARY))
            return true;
    }
    return false;
}
