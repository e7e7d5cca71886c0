#include "scoring/rebuild/owner.h"

#include "scoring/rebuild/past.h"
#include "scoring/state/patients/identity.h"
#include "scoring/state/stated.h"

bool event_moves_visits(enum event event)
{
    return event == EVENT_MERGE_VISIT || event == EVENT_MERGE_ACCOUNT ||
           event == EVENT_MOVE_ACCOUNT || event == EVENT_MOVE_VISIT;
}

static bool is_mentioned(const struct held_message *held, int64_t key)
{
    struct workspace *workspace = held->real->workspace;
    struct past_walk walk = past_walk(workspace, patient_load(workspace, key), held->number - 1);
    struct past_message message;

    return past_next(&walk, held->arena, &message, &key) && message.number == held->number;
}

static bool lists_number_of(struct workspace *workspace, const struct person_facts *person,
                            const struct patient *patient)
{
    for (size_t i = 0; i < person->other_numbers.count; i++) {
        const struct holder *holder = identity_holder(workspace, person->other_numbers.items[i]);

        if (holder && patient_load(workspace, holder->patient_key) == patient)
            return true;
    }
    return false;
}

static bool is_by_sender(const struct held_message *held, const struct subject *subject,
                         const struct holder *holder)
{
    struct patient_number id = {subject->person.id.number, held->real->facts->sender_authority};

    return id.authority.length && identity_holder(held->real->workspace, id) == holder;
}

/* The record under which it was filed, if one of its numbers still leads there; or 0. */
static int64_t still_filed_under(const struct held_message *held, const struct subject *subject,
                                 struct identity today)
{
    struct workspace *workspace = held->real->workspace;
    const struct holder *own = identity_holder(workspace, subject->person.id);
    const struct patient *owner = own ? patient_load(workspace, own->patient_key) : NULL;
    const struct patient *source = patient_load(workspace, held->source_key);

    if (own && owner != today.patient && !is_by_sender(held, subject, today.holder) &&
        (owner == held->patient || !is_mentioned(held, today.holder->patient_key)) &&
        is_mentioned(held, own->patient_key))
        return own->patient_key;
    return source != today.patient && source->described != NO_TIME &&
                   lists_number_of(workspace, &subject->person, source) &&
                   !is_mentioned(held, today.holder->patient_key)
               ? held->source_key
               : 0;
}

/* Whether it was filed under another record than its number's, with which that has since merged. */
static bool was_filed_apart(const struct held_message *held, const struct subject *subject,
                            struct identity today)
{
    struct workspace *workspace = held->real->workspace;
    const struct patient *record = patient_record(workspace, today.holder->patient_key);

    return held->real->facts->subjects.count == 1 && !is_stated(subject->prior.id.number) &&
           patient_load(workspace, held->source_key) == today.patient &&
           (!record->merged_into || record->merged_by > held->number);
}

int64_t owner_of(const struct held_message *held, const struct subject *subject)
{
    const struct facts *facts = held->real->facts;
    struct identity today = identity_find(held->real, subject);
    bool is_believable =
        today.patient && (event_is_adt(facts->event) ||
                          !patient_contradicts(today.patient, subject->person.birth_date));

    if (!(today.is_certain && is_believable) && facts->subjects.count == 1)
        return held->source_key;
    if (!today.patient)
        return 0;
    if (was_filed_apart(held, subject, today))
        return held->source_key;

    int64_t key = held->patient->rebuild_past_stays ? 0 : still_filed_under(held, subject, today);
    return key ? key : today.holder->patient_key;
}

int64_t owner_of_prior(const struct held_message *held, const struct subject *subject)
{
    struct workspace *workspace = held->real->workspace;
    struct patient_number id = subject->prior.id;

    if (!is_stated(id.number))
        return 0;

    const struct holder *exact = identity_holder(workspace, id);
    const struct numbers *numbers = numbers_load(workspace, id.number);
    for (size_t i = 0; !exact && i < numbers->holders.count; i++) {
        if (is_mentioned(held, numbers->holders.items[i].patient_key))
            return numbers->holders.items[i].patient_key;
    }
    return exact ? exact->patient_key : 0;
}

int64_t owner_of_moved_visit(const struct held_message *held, const struct subject *subject,
                             int64_t key)
{
    int64_t prior =
        event_moves_visits(held->real->facts->event) ? owner_of_prior(held, subject) : 0;

    return key && prior && is_mentioned(held, prior) && is_mentioned(held, key) ? prior : 0;
}
