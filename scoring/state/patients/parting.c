#include "scoring/state/patients/parting.h"

#include "scoring/state/patients/links.h"
#include "scoring/state/patients/moves.h"
#include "scoring/state/stated.h"

static void note_apart(struct changes *changes, struct patient *patient,
                       const struct patient *other)
{
    if (changes_turn(changes).sent < patient->apart_at)
        return;
    patient->apart_from = other->record.key;
    patient->apart_at = changes_turn(changes).mark;
    patient->record.changed = true;
}

/* From the record up to the survivor. */
static struct patient_list ancestry(struct workspace *workspace, int64_t key)
{
    struct patient_list line = {0};

    for (; key && !workspace->failed; key = line.items[line.count - 1]->merged_into)
        ARENA_APPEND(&workspace->arena, &line, patient_record(workspace, key));
    return line;
}

/* The record whose merge joined the two, if it is on the side of `key`; or NULL. */
static struct patient *branch_of(struct workspace *workspace, int64_t key, int64_t other_key)
{
    struct patient_list own = ancestry(workspace, key);
    struct patient_list other = ancestry(workspace, other_key);

    while (own.count && other.count && own.items[own.count - 1] == other.items[other.count - 1]) {
        own.count--;
        other.count--;
    }
    return own.count ? own.items[own.count - 1] : NULL;
}

static bool lists(const struct person_facts *person, struct patient_number id)
{
    for (size_t i = 0; i < person->other_numbers.count; i++) {
        if (patient_number_is_same(person->other_numbers.items[i], id))
            return true;
    }
    return patient_number_is_same(person->id, id);
}

/* One of the two people that a patient is being parted into. */
struct side {
    const struct person_facts *person;
    struct patient *record;
};

/* Gives a side the numbers that its PID lists. One that both list leads to neither. */
static void claim_numbers(struct workspace *workspace, const struct patient *whole, struct side own,
                          struct side other)
{
    for (size_t i = 0; i <= own.person->other_numbers.count; i++) {
        struct patient_number id = i ? own.person->other_numbers.items[i - 1] : own.person->id;
        struct holder *holder = identity_holder(workspace, id);

        if (!holder || patient_load(workspace, holder->patient_key) != whole)
            continue;
        numbers_load(workspace, id.number)->record.changed = true;
        if (i > 0 && lists(other.person, id)) {
            holder->shared_with = holder->patient_key == other.record->record.key
                                      ? own.record->record.key
                                      : other.record->record.key;
        } else if (links_list_number(workspace, own.record, (struct known_number){id})) {
            holder->patient_key = own.record->record.key;
        }
    }
}

/* Keeps only the numbers that still lead to the patient. What was echoed listed the other's too. */
static void tidy_numbers(struct workspace *workspace, struct side side)
{
    struct patient *patient = side.record;

    for (size_t i = patient->numbers.count; i-- > 0;) {
        const struct holder *holder = identity_holder(workspace, patient->numbers.items[i].id);

        patient->numbers.items[i].echo = NO_TEXT;
        if (patient->numbers.count > 1 &&
            (!holder || patient_load(workspace, holder->patient_key) != patient))
            links_unlist(patient, &patient->numbers.items[i]);
    }
    links_choose_main_number(patient, side.person->id);
}

void parting_undo(struct changes *changes, const struct person_facts *first,
                  const struct person_facts *second)
{
    struct workspace *workspace = changes->workspace;
    const struct holder *a = identity_holder(workspace, first->id);
    const struct holder *b = identity_holder(workspace, second->id);
    struct patient *whole = a && b && a != b ? patient_load(workspace, a->patient_key) : NULL;

    if (!whole)
        return;
    /* It may have overtaken the merge that it undoes. */
    if (whole != patient_load(workspace, b->patient_key)) {
        note_apart(changes, patient_load(workspace, b->patient_key), whole);
        return;
    }

    struct side staying = {first, whole};
    struct side leaving = {second, branch_of(workspace, b->patient_key, a->patient_key)};
    if (!leaving.record) {
        leaving.record = branch_of(workspace, a->patient_key, b->patient_key);
        if (leaving.record || identity_entry(whole, second->id) == whole->numbers.items) {
            staying.person = second;
            leaving.person = first;
        }
    }
    if (leaving.record && leaving.record->merged_at > changes_turn(changes).sent)
        return;
    /* Numbers that were only listed together have never had records of their own. */
    if (!leaving.record)
        leaving.record = patient_create(workspace, leaving.person->id);
    claim_numbers(workspace, whole, staying, leaving);
    claim_numbers(workspace, whole, leaving, staying);
    moves_part_patients(changes, whole, leaving.record);
    tidy_numbers(workspace, staying);
    tidy_numbers(workspace, leaving);
    note_apart(changes, leaving.record, whole);
    leaving.record->parted_from = whole->record.key;
    links_queue_rebuild(workspace, whole, true);
    links_queue_rebuild(workspace, leaving.record, true);
}

static struct visit *named_visit(struct changes *changes, const struct patient *patient,
                                 const struct visit_facts *stated)
{
    bool has_number = is_stated(stated->number);
    struct text name = has_number ? stated->number : stated->account;

    return is_stated(name) ? history_find(changes->workspace, patient,
                                          has_number ? VISIT_NUMBER : ACCOUNT_NUMBER, name)
                           : NULL;
}

/* Whether it has only been planned or mentioned, under the retired number and since its merge. */
static bool is_announced(const struct visit *visit, const struct patient *record,
                         const struct holder *holder)
{
    const struct known_number *entry = identity_entry_of(record, holder);

    return visit->registered == NO_TIME && visit->patient_key != record->record.key && entry &&
           visit->number_used == patient_number_hash(entry->id);
}

/* Whether the arrival is neither of the two whom the merge joined. A record that had the survivor's
 * birth date may have been merged because that date was wrong, unless it was only renumbered. */
static bool is_third_person(const struct patient *record, const struct patient *survivor, int born)
{
    return record != survivor && patient_contradicts(record, born) &&
           patient_contradicts(survivor, born) &&
           (record->was_renumbered || patient_contradicts(record, survivor->birth_date));
}

static void give_out_again(struct changes *changes, struct identity identity,
                           struct patient_number id, struct visit *announced)
{
    struct workspace *workspace = changes->workspace;
    struct patient *newcomer = patient_create(workspace, id);

    identity.holder->is_former = true;
    numbers_add(workspace, id, newcomer->record.key)->is_read = true;
    if (announced)
        moves_reassign_visit(changes, announced, newcomer);
    newcomer->parted_from = identity.patient->record.key;
    links_queue_rebuild(workspace, identity.patient, true);
    links_queue_rebuild(workspace, newcomer, true);
}

bool parting_on_arrival(struct changes *changes, struct identity identity,
                        const struct subject *subject)
{
    const struct patient *patient = identity.patient;
    enum event event = changes->facts->event;
    int born = subject->person.birth_date;

    if ((event != EVENT_ADMIT && event != EVENT_REGISTER) || !identity.is_exact ||
        identity.holder->is_former || born <= 0 || !patient->birth_date ||
        birth_dates_agree(patient->birth_date, born) ||
        identity_current(patient, subject->person.id))
        return false;

    const struct patient *record = patient_record(changes->workspace, identity.holder->patient_key);
    struct visit *visit = named_visit(changes, patient, &subject->visit);
    if (changes_turn(changes).sent < record->merged_at ||
        (visit && !is_announced(visit, record, identity.holder)))
        return false;
    if (is_third_person(record, patient, born))
        give_out_again(changes, identity, subject->person.id, visit);
    else
        parting_undo(changes, &(struct person_facts){patient->numbers.items[0].id},
                     &subject->person);
    return true;
}
