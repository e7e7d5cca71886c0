#include "scoring/rebuild/play.h"

#include "base/memory.h"
#include "base/order.h"
#include "scoring/rebuild/owner.h"
#include "scoring/rebuild/past.h"
#include "scoring/rebuild/trace.h"
#include "scoring/state/events.h"
#include "scoring/state/patients/links.h"
#include "scoring/state/patients/moves.h"

#include <limits.h>
#include <stdlib.h>

enum { MESSAGES_IN_SLICE = 200, BYTES_IN_SLICE = 1 << 20 };

struct merge {
    int64_t number; /* of the message that made it */
    const struct patient *record;
};

struct player {
    struct copy *copy;
    struct changes *real;
    struct patient *patient; /* the real one */
    struct past_walk walk;
    struct {
        struct merge *items; /* in order */
        size_t count, capacity;
    } merges;
    size_t next_merge;
    bool has_new_donor;

    /* The message in hand. */
    struct changes changes; /* the copy's */
    struct past_message message;
    struct held_message held;
};

static struct patient *real_patient(const struct player *player, int64_t key)
{
    return key ? patient_find(player->real->workspace, key) : NULL;
}

static struct patient *stand_in_for(struct player *player, int64_t key)
{
    struct copy *copy = player->copy;

    return patient_load(&copy->workspace,
                        copy_stand_in(copy, player->real->workspace, key)->record.key);
}

/* Whether all their messages are being played. */
static bool is_followed(const struct player *player, const struct patient *patient)
{
    for (size_t i = 0; patient && i < player->copy->donors.count; i++) {
        if (real_patient(player, player->copy->donors.items[i]) == patient)
            return true;
    }
    return patient == player->patient;
}

static void mark_number(struct workspace *workspace, struct patient *patient,
                        struct patient_number id, bool retired)
{
    if (!identity_entry(patient, id))
        ARENA_APPEND(&workspace->arena, &patient->numbers, (struct known_number){id});
    identity_entry(patient, id)->retired = retired;
    patient->record.changed = true;
}

static void merge(struct player *player, const struct patient *record)
{
    struct patient *survivor = stand_in_for(player, record->merged_into);
    struct patient *other = stand_in_for(player, record->record.key);
    struct patient_number id = other->numbers.items[0].id;

    if (other == survivor)
        return;
    moves_merge_patients(&player->changes, survivor, other);
    if (identity_current(real_patient(player, record->record.key), id))
        mark_number(&player->copy->workspace, survivor, id, false);
}

static void merge_up_to(struct player *player, int64_t number)
{
    /* Format 1 did not keep which message made a merge, but it was the record's last. */
    for (size_t i = 0; i < player->walk.sources.count; i++) {
        const struct patient *record =
            patient_record(player->real->workspace, player->walk.sources.items[i].key);

        if (record->merged_into && !record->merged_by && !past_has_more(&player->walk, i))
            merge(player, record);
    }
    for (; player->next_merge < player->merges.count &&
           player->merges.items[player->next_merge].number <= number;
         player->next_merge++)
        merge(player, player->merges.items[player->next_merge].record);
}

/* A merge can be turned round, so which number is retired depends on when. */
static void retire_number(struct player *player, struct patient *patient,
                          const struct subject *subject)
{
    int64_t prior = owner_of_prior(&player->held, subject);

    if (!prior || stand_in_for(player, prior) != patient ||
        patient_number_is_same(subject->prior.id, subject->person.id) ||
        changes_turn(&player->changes).sent < patient->renumbered_at)
        return;
    patient->renumbered_at = changes_turn(&player->changes).mark;
    mark_number(&player->copy->workspace, patient, subject->prior.id, true);
    /* A merge into a retired number does not bring that number back. */
    if (!identity_entry(patient, subject->person.id) ||
        patient_record(player->real->workspace, prior)->merged_by != player->message.number)
        mark_number(&player->copy->workspace, patient, subject->person.id, false);
    links_choose_main_number(patient, subject->person.id);
}

/* The A29 for a record that a merge empties can overtake that merge, and then deletes nothing. */
static bool has_overtaken_merge(const struct player *player, int64_t key, struct patient_number id)
{
    const struct patient *record = patient_record(player->real->workspace, key);

    return player->real->facts->event == EVENT_DELETE_PERSON && record->merged_into &&
           record->merged_at != NO_TIME &&
           record->merged_at <= changes_turn(&player->changes).sent &&
           !identity_current(real_patient(player, key), id);
}

static void take_number(struct player *player, struct party *party, int64_t key)
{
    struct workspace *real = player->real->workspace;
    struct patient_number id = party->subject->person.id;
    const struct known_number *then = identity_entry(party->patient, id);
    const struct known_number *listed = identity_entry(patient_load(real, key), id);
    const struct known_number *own = identity_entry(patient_record(real, key), id);

    if (has_overtaken_merge(player, key, id))
        party->is_current = false;
    else if (then)
        party->is_current = !then->retired;
    else if (copy_stand_in(player->copy, real, key) == party->patient)
        party->is_current = own != NULL;
    else
        party->is_current = listed && !listed->retired;
    listed = listed ? listed : own;
    party->number_used = listed ? patient_number_hash(listed->id) : 0;
    if (listed && party->is_current && !then)
        mark_number(&player->copy->workspace, party->patient, listed->id, false);
}

static void apply_subject(struct player *player, const struct subject *subject, int64_t key,
                          int64_t giver)
{
    const struct facts *facts = player->real->facts;
    struct patient *about = real_patient(player, key);
    struct party party = {&player->changes, subject, stand_in_for(player, key)};

    if (!event_is_adt(facts->event) && patient_contradicts(about, subject->person.birth_date))
        return;
    party.prior = giver ? stand_in_for(player, giver) : party.patient;
    if (facts->event == EVENT_MERGE_PATIENT)
        retire_number(player, party.patient, subject);
    take_number(player, &party, key);
    events_reapply(&party);
    trace_add(player->copy, facts->control_id,
              about != player->patient &&
                      about == real_patient(player, player->patient->parted_from)
                  ? NO_READINGS
                  : trace_of(&player->changes, subject));
}

/* Returns whether the patient has any part in it. */
static bool play_subject(struct player *player, const struct subject *subject)
{
    int64_t key = owner_of(&player->held, subject);
    int64_t giver = owner_of_moved_visit(&player->held, subject, key);
    const struct patient *about = real_patient(player, key);
    const struct patient *from = real_patient(player, giver);

    if (giver && is_followed(player, about) && !is_followed(player, from))
        player->has_new_donor |=
            key_list_add_patient(&player->copy->donors, player->real->workspace, giver);
    if (from == player->patient && about != from)
        key_list_add_patient(&player->copy->takers, player->real->workspace, key);
    if (is_followed(player, about) || is_followed(player, from))
        apply_subject(player, subject, key, giver);
    return about == player->patient ||
           real_patient(player, owner_of_prior(&player->held, subject)) == player->patient;
}

static void note_stray(struct player *player, int64_t key)
{
    const struct facts *facts = player->real->facts;
    const struct patient *owner = real_patient(player, key);

    if (!owner)
        return;
    trace_add(player->copy, facts->control_id, NO_READINGS);
    LIST_APPEND(&player->copy->strays, ((struct stray){{player->message.number,
                                                        player->held.source_key, owner->record.key},
                                                       event_is_adt(facts->event)}));
}

static void play(struct player *player, struct mapped_message *mapped)
{
    struct copy *copy = player->copy;
    const struct facts *facts = &mapped->facts;
    struct changes *changes = &player->changes;
    bool has_part = false;

    changes->number = player->message.number;
    changes->imported = player->message.imported || facts->is_from_archive;
    changes->arrived = changes->imported ? NO_TIME : player->message.arrived;
    merge_up_to(player, player->message.number);
    engine_choose_occurrence(changes, stand_in_for(player, player->held.source_key), mapped);
    for (size_t i = 0; i < facts->subjects.count; i++)
        has_part |= play_subject(player, &facts->subjects.items[i]);
    if (has_part)
        copy->latest_sent = GREATER(copy->latest_sent, changes_now(changes));
    if (has_part || real_patient(player, player->held.source_key) != player->patient)
        return;
    for (size_t i = 0; i < facts->subjects.count; i++) {
        const struct subject *subject = &facts->subjects.items[i];

        note_stray(player, owner_of(&player->held, subject));
        if (event_moves_visits(facts->event))
            note_stray(player, owner_of_prior(&player->held, subject));
    }
}

static void begin_walk(struct player *player)
{
    struct workspace *real = player->real->workspace;
    const struct copy *copy = player->copy;

    player->walk = past_walk(real, player->patient, copy->after);
    for (size_t i = 0; i < copy->donors.count; i++) {
        struct patient *donor = real_patient(player, copy->donors.items[i]);

        if (donor && donor != player->patient)
            past_walk_add(&player->walk, donor);
    }
    for (size_t i = 0; i < player->walk.sources.count; i++) {
        const struct patient *record = patient_record(real, player->walk.sources.items[i].key);

        if (record->merged_into && record->merged_by > copy->after)
            ARENA_APPEND(&real->arena, &player->merges,
                         ((struct merge){record->merged_by, record}));
    }
    if (player->merges.count)
        qsort(player->merges.items, player->merges.count, sizeof(struct merge), by_leading_int64);
}

/* Returns false if there is none. */
static bool play_next(struct player *player, struct mapped_message *mapped)
{
    struct copy *copy = player->copy;
    struct workspace *real = player->real->workspace;
    const struct scoring_config *config = player->real->config;

    mapped->facts = (struct facts){0};
    player->changes = changes_begin(&copy->workspace, config, &mapped->facts);
    player->changes.moves_left = INT_MAX;

    bool is_found = past_next(&player->walk, &copy->workspace.arena, &player->message,
                              &player->held.source_key);
    if (is_found) {
        copy->after = player->held.number = player->message.number;
        engine_map(config->mapping, player->message.bytes, &copy->workspace.arena, mapped);
        if (mapped->outcome == MAPPING_READ && mapped->facts.subjects.count)
            play(player, mapped);
    }
    /* The message that made a merge may be unreadable, or no longer held. */
    merge_up_to(player, is_found ? copy->after : INT64_MAX);
    real->failed |= !workspace_commit(&copy->workspace, &real->error);
    return is_found;
}

enum play_outcome play_slice(struct copy *copy, struct changes *real, struct patient *patient)
{
    struct player player = {copy, real, patient, .held = {real, patient, &copy->workspace.arena}};
    const struct facts *own_facts = real->facts;
    struct mapped_message mapped;
    bool has_more = true;
    size_t bytes = 0;

    begin_walk(&player);
    real->facts = &mapped.facts;
    for (int count = 0;
         has_more && !player.has_new_donor && count < MESSAGES_IN_SLICE && bytes < BYTES_IN_SLICE;
         count++) {
        has_more = play_next(&player, &mapped);
        bytes += player.message.bytes.length;
    }
    real->facts = own_facts;
    if (player.has_new_donor)
        copy_rewind(copy, real->workspace, patient);
    return player.has_new_donor ? PLAY_REWOUND : has_more ? PLAY_HAS_MORE : PLAY_CAUGHT_UP;
}
