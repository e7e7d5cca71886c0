#include "scoring/state/patients/merges.h"

#include "scoring/doubt.h"
#include "scoring/state/patients/links.h"
#include "scoring/state/patients/moves.h"
#include "scoring/state/stated.h"

/* With no PV1-3.4, MSH-4 tells the hospital only if it is seen to be named like one. */
static struct text facility_of(struct changes *changes, const struct patient *patient,
                               const struct subject *subject)
{
    struct text sender = changes->facts->sending_facility;
    struct history_walk walk =
        history_walk(changes->workspace, patient, KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);

    if (is_stated(subject->visit.facility) || !history_next(&walk))
        return subject->visit.facility;
    return text_equal_any_case(sender, visit_load(changes->workspace, walk.visit_key)->facility)
               ? sender
               : NO_TEXT;
}

/* Of the hospitals that name no authority, it is the sender's whose patient is meant. */
static struct holder *holder_of(struct changes *changes, const struct patient *patient,
                                const struct subject *subject, struct patient_number id)
{
    if (id.authority.length || !patient_number_is_record(id))
        return identity_holder(changes->workspace, id);

    struct subject prior = {.person = {.id = id, .birth_date = subject->person.birth_date},
                            .visit = subject->visit};
    prior.visit.facility = facility_of(changes, patient, subject);
    if (is_stated(subject->prior.visit))
        prior.visit.number = subject->prior.visit;

    struct holder *holder = identity_bare_holder(changes, &prior);
    uint32_t type = holder_for(id).type;
    return holder && holder->type && type && holder->type != type ? NULL : holder;
}

/* MRG often leaves out the authority. If the number alone is not enough, it is its successor's. */
static struct holder *stated_holder(struct changes *changes, const struct patient *patient,
                                    const struct subject *subject, struct patient_number *id)
{
    const struct prior_facts *prior = &subject->prior;
    struct numbers *numbers = numbers_load(changes->workspace, prior->id.number);

    *id = prior->id;
    if (!id->type.length)
        id->type = prior->successor.type;
    if (id->authority.length)
        return identity_holder(changes->workspace, *id);

    struct holder *only = numbers->holders.count == 1 ? numbers->holders.items : NULL;
    uint32_t type = holder_for(prior->id).type;
    if (only && (!only->type || !type || only->type == type))
        return only->authority.name || !only->is_read
                   ? only
                   : holder_of(changes, patient, subject, prior->id);

    struct patient_number source =
        prior->successor.authority.length ? prior->successor : patient->numbers.items[0].id;
    id->authority = source.authority;
    id->oid = source.oid;
    return holder_of(changes, patient, subject, *id);
}

/* `id` receives MRG's number, with what it left out. */
static struct holder *prior_holder(struct changes *changes, const struct patient *patient,
                                   const struct subject *subject, struct patient_number *id)
{
    struct holder *holder = stated_holder(changes, patient, subject, id);

    return holder || subject->prior.id.type.length
               ? holder
               : holder_of(changes, patient, subject,
                           (struct patient_number){id->number, id->authority, id->oid});
}

struct patient *merges_prior(struct changes *changes, struct patient *patient,
                             const struct subject *subject)
{
    struct workspace *workspace = changes->workspace;
    struct patient_number id;

    if (!is_stated(subject->prior.id.number))
        return patient;

    const struct holder *holder = prior_holder(changes, patient, subject, &id);
    if (holder)
        return patient_load(workspace, holder->patient_key);

    struct patient *unknown = patient_create(workspace, id);
    numbers_add(workspace, id, unknown->record.key)->is_read = patient_number_is_record(id);
    return unknown;
}

/* The number that a merge leads to may be in PID-2. A record number comes before any other. */
static void take_successor(struct workspace *workspace, struct patient *patient,
                           struct patient_number id)
{
    if (identity_holder(workspace, id) ||
        !links_list_number(workspace, patient, (struct known_number){id}))
        return;
    numbers_add(workspace, id, patient->record.key);

    struct known_number *first = patient->numbers.items;
    struct known_number *added = identity_entry(patient, id);
    if (text_is(id.type, "MR") && first->id.type.length && !text_is(first->id.type, "MR")) {
        struct known_number old = *first;

        *first = *added;
        *added = old;
    }
}

/* Whether the number is only one of those that were listed beside the one that a record goes by. */
static bool is_merely_listed(struct workspace *workspace, const struct holder *holder)
{
    const struct patient *record = patient_record(workspace, holder->patient_key);
    const struct known_number *entry = identity_entry_of(record, holder);

    if (!holder->is_read || !entry || patient_number_is_record(entry->id))
        return !holder->is_read;
    return entry != record->numbers.items || identity_is_shared(workspace, holder);
}

/* A merge on such a number needs the evidence that a link does. Without it, the message corrects a
 * number that was entered for the wrong person. */
static bool corrects_number(struct changes *changes, struct patient *patient,
                            const struct patient *other, const struct subject *subject)
{
    struct workspace *workspace = changes->workspace;
    struct patient_number id;
    struct holder *holder = prior_holder(changes, patient, subject, &id);

    if (!holder || !is_merely_listed(workspace, holder))
        return false;
    if (identity_is_shared(workspace, holder)) {
        if (!patient_number_is_same(id, subject->prior.successor))
            links_stop_sharing(workspace, patient, holder, id);
        return true;
    }
    if (other == patient ||
        links_can_join(patient, other, patient->birth_date, identity_entry_of(other, holder)))
        return false;
    changes->doubts |= DOUBT_BIT(DOUBT_SHARED_NUMBER);
    return true;
}

/* By an A37, or by an arrival under the old number with another birth date. */
static bool is_undone_already(struct changes *changes, const struct patient *patient,
                              const struct patient *other)
{
    if (links_parted_since(changes, patient, other))
        return true;
    if (!patient->birth_date || !other->birth_date ||
        birth_dates_agree(patient->birth_date, other->birth_date))
        return false;

    struct history_walk walk = history_walk(changes->workspace, other, KIND_BIT(HISTORY_ANY),
                                            changes_turn(changes).sent, END_OF_TIME);
    while (history_next(&walk)) {
        if (moves_is_later_visit(changes, visit_load(changes->workspace, walk.visit_key)))
            return true;
    }
    return false;
}

static void note_renumbered(struct patient *patient, int64_t time)
{
    patient->renumbered_at = GREATER(patient->renumbered_at, time);
    patient->record.changed = true;
}

static void merge_two(struct changes *changes, struct patient *patient, struct patient *other,
                      const struct subject *subject)
{
    const struct prior_facts *prior = &subject->prior;
    struct patient_number successor =
        prior->successor.number.length ? prior->successor : subject->person.id;
    struct patient_number replaced = {prior->id.number, successor.authority, successor.oid,
                                      successor.type};

    other->was_renumbered = patient->visit_count == 0;
    links_absorb(changes, patient, other, &replaced);
    take_successor(changes->workspace, patient, successor);
    note_renumbered(patient, GREATER(other->renumbered_at, changes_turn(changes).mark));
    /* The A29 for the emptied record has overtaken the merge, and deleted what it should keep. */
    if (other->removed && other->described >= changes_turn(changes).sent)
        links_queue_rebuild(changes->workspace, patient, true);
}

/* The two numbers were linked already, or a merge is being turned round. */
static void retire_number(struct changes *changes, struct patient *patient,
                          const struct subject *subject)
{
    const struct person_facts *person = &subject->person;
    struct patient_number prior = subject->prior.id;
    struct turn turn = changes_turn(changes);

    if (!identity_current(patient, prior) ||
        identity_entry(patient, prior) == identity_entry(patient, person->id) ||
        (!identity_current(patient, person->id) && turn.sent < patient->renumbered_at) ||
        !links_list_number(changes->workspace, patient,
                           (struct known_number){person->id, person->identifiers_echo}))
        return;
    identity_entry(patient, prior)->retired = true;
    links_choose_main_number(patient, person->id);
    note_renumbered(patient, turn.mark);
}

void merges_apply(struct changes *changes, struct patient *patient, struct patient *other,
                  const struct subject *subject)
{
    if (!is_stated(subject->prior.id.number) || corrects_number(changes, patient, other, subject))
        return;
    if (other == patient)
        retire_number(changes, patient, subject);
    else if (!is_undone_already(changes, patient, other))
        merge_two(changes, patient, other, subject);
}
