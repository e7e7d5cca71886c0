#include "scoring/state/links.h"

#include "scoring/doubt.h"
#include "scoring/state/jobs.h"
#include "scoring/state/moves.h"
#include "scoring/state/stated.h"

enum { MOST_NUMBERS = 64 };

void links_queue_rebuild(struct workspace *workspace, struct patient *patient, bool past_stays)
{
    patient->rebuild_step++;
    patient->rebuild_past_stays |= past_stays;
    patient->record.changed = true;
    jobs_add(workspace, (struct job){JOB_REBUILD, patient->record.key});
}

/* Returns false if the list is full. */
static bool list_number(struct workspace *workspace, struct patient *patient,
                        struct known_number number)
{
    struct known_number *entry = identity_entry(patient, number.id);

    patient->record.changed = true;
    if (entry && patient_number_is_same(entry->id, number.id))
        entry->retired = false;
    else if (patient->numbers.count < MOST_NUMBERS)
        ARENA_APPEND(&workspace->arena, &patient->numbers,
                     ((struct known_number){number.id, number.echo}));
    else
        return false;
    return true;
}

static void unlist(struct patient *patient, struct known_number *entry)
{
    size_t after = (size_t)(patient->numbers.items + --patient->numbers.count - entry);

    memmove(entry, entry + 1, after * sizeof *entry);
    patient->record.changed = true;
}

/* The main number must be one that is in use, and is the given one if it has to change. */
static void choose_main_number(struct patient *patient, struct patient_number id)
{
    struct known_number *entry = identity_current(patient, id);
    struct known_number old = patient->numbers.items[0];

    if (old.retired && entry) {
        patient->numbers.items[0] = *entry;
        *entry = old;
    }
}

static bool is_same_sort(struct patient_number a, struct patient_number b)
{
    a.number = b.number;
    return patient_number_is_same(a, b);
}

/* The other's numbers stay in use, but for those of the sort that a merge replaces. */
static void absorb(struct changes *changes, struct patient *patient, struct patient *other,
                   const struct patient_number *replaced)
{
    for (size_t i = 0; i < other->numbers.count; i++) {
        const struct known_number *number = &other->numbers.items[i];

        if (!number->retired && !(replaced && (is_same_sort(number->id, *replaced) ||
                                               text_equal(number->id.number, replaced->number))))
            list_number(changes->workspace, patient, *number);
    }
    moves_merge_patients(changes, patient, other);
    patient->rebuild_step++;
}

static bool are_rivals(const struct patient *patient, const struct patient *other)
{
    for (size_t i = 0; i < other->numbers.count; i++) {
        if (!other->numbers.items[i].retired &&
            identity_has_rival(patient, other->numbers.items[i].id))
            return true;
    }
    return false;
}

/* A national number that has been corrected no longer leads to the patient. */
static void drop_superseded(struct workspace *workspace, struct patient *patient,
                            const struct person_facts *person, struct patient_number id)
{
    for (size_t i = patient->numbers.count; i-- > 1 && text_is(id.type, "NH");) {
        struct known_number *entry = &patient->numbers.items[i];
        const struct holder *holder = identity_holder(workspace, entry->id);
        bool is_listed = false;

        for (size_t k = 0; k < person->other_numbers.count; k++)
            is_listed |= patient_number_is_same(entry->id, person->other_numbers.items[k]);
        if (!is_listed && text_equal(entry->id.type, id.type) && is_same_sort(entry->id, id) &&
            holder && !holder->is_read && holder->patient_key == patient->record.key) {
            numbers_remove(workspace, entry->id, patient->record.key);
            unlist(patient, entry);
        }
    }
}

static void link_number(struct changes *changes, struct patient *patient,
                        const struct person_facts *person, struct patient_number id)
{
    struct workspace *workspace = changes->workspace;
    struct holder *holder = identity_holder(workspace, id);
    struct patient *other = holder ? patient_load(workspace, holder->patient_key) : NULL;

    authorities_note(workspace, holder_for(id).authority, true);
    if (other == patient || identity_has_rival(patient, id))
        return;
    if (!other) {
        drop_superseded(workspace, patient, person, id);
        if (list_number(workspace, patient, (struct known_number){id}))
            numbers_add(workspace, id, patient->record.key);
        return;
    }

    /* Of a record that only monitors have used, nothing is known that could conflict. */
    bool agrees = other->birth_date ? birth_dates_agree(other->birth_date, person->birth_date)
                                    : other->described == NO_TIME;
    if (agrees && !identity_is_shared(workspace, holder) && !are_rivals(patient, other)) {
        absorb(changes, patient, other, NULL);
    } else if (other->birth_date || are_rivals(patient, other)) {
        if (!identity_is_shared(workspace, holder))
            holder->shared_with = patient->record.key;
        numbers_load(workspace, id.number)->record.changed = true;
        changes->doubts |= DOUBT_BIT(DOUBT_SHARED_NUMBER);
    }
}

void links_add_listed(struct changes *changes, struct patient *patient,
                      const struct person_facts *person)
{
    if (person->birth_date <= 0 || !birth_dates_agree(patient->birth_date, person->birth_date))
        return;
    for (size_t i = 0; i < person->other_numbers.count; i++)
        link_number(changes, patient, person, person->other_numbers.items[i]);
}

/* MRG often leaves out the authority. If the number alone is not enough, it is its successor's. */
static struct holder *prior_holder(struct workspace *workspace, const struct patient *patient,
                                   const struct prior_facts *prior, struct patient_number *id)
{
    struct numbers *numbers = numbers_load(workspace, prior->id.number);

    *id = prior->id;
    if (!id->type.length)
        id->type = prior->successor.type;
    if (id->authority.length)
        return identity_holder(workspace, *id);

    struct holder *only = numbers->holders.count == 1 ? numbers->holders.items : NULL;
    uint32_t type = holder_for(prior->id).type;
    if (only && (!only->type || !type || only->type == type))
        return only;

    struct patient_number source =
        prior->successor.authority.length ? prior->successor : patient->numbers.items[0].id;
    id->authority = source.authority;
    id->oid = source.oid;
    return identity_holder(workspace, *id);
}

struct patient *links_prior(struct changes *changes, struct patient *patient,
                            const struct prior_facts *prior)
{
    struct workspace *workspace = changes->workspace;
    struct patient_number id;

    if (!is_stated(prior->id.number))
        return patient;

    const struct holder *holder = prior_holder(workspace, patient, prior, &id);
    if (!holder && !prior->id.type.length) {
        struct patient_number untyped = {id.number, id.authority, id.oid};

        holder = identity_holder(workspace, untyped);
    }
    if (holder)
        return patient_load(workspace, holder->patient_key);

    struct patient *unknown = patient_create(workspace, id);
    numbers_add(workspace, id, unknown->record.key)->is_read =
        !id.type.length || text_is(id.type, "MR");
    return unknown;
}

/* The number that a merge leads to may be in PID-2. A record number comes before any other. */
static void take_successor(struct workspace *workspace, struct patient *patient,
                           struct patient_number id)
{
    if (identity_holder(workspace, id) ||
        !list_number(workspace, patient, (struct known_number){id}))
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

void links_merge(struct changes *changes, struct patient *patient, struct patient *other,
                 const struct subject *subject)
{
    const struct prior_facts *prior = &subject->prior;
    struct patient_number successor =
        prior->successor.number.length ? prior->successor : subject->person.id;
    struct patient_number replaced = {prior->id.number, successor.authority, successor.oid,
                                      successor.type};

    if (other != patient) {
        absorb(changes, patient, other, &replaced);
        take_successor(changes->workspace, patient, successor);
        return;
    }
    if (!is_stated(prior->id.number) || !identity_current(patient, prior->id) ||
        identity_entry(patient, prior->id) == identity_entry(patient, subject->person.id))
        return;

    /* They were linked already, or a merge is being turned round. */
    if (list_number(changes->workspace, patient,
                    (struct known_number){subject->person.id, subject->person.identifiers_echo})) {
        identity_entry(patient, prior->id)->retired = true;
        choose_main_number(patient, subject->person.id);
    }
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
        } else if (list_number(workspace, own.record, (struct known_number){id})) {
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
            unlist(patient, &patient->numbers.items[i]);
    }
    choose_main_number(patient, side.person->id);
}

void links_part(struct changes *changes, const struct person_facts *first,
                const struct person_facts *second)
{
    struct workspace *workspace = changes->workspace;
    const struct holder *a = identity_holder(workspace, first->id);
    const struct holder *b = identity_holder(workspace, second->id);
    struct patient *whole = a && b && a != b ? patient_load(workspace, a->patient_key) : NULL;

    if (!whole || whole != patient_load(workspace, b->patient_key))
        return;

    struct side staying = {first, whole};
    struct side leaving = {second, branch_of(workspace, b->patient_key, a->patient_key)};
    if (!leaving.record) {
        leaving.record = branch_of(workspace, a->patient_key, b->patient_key);
        if (leaving.record || identity_entry(whole, second->id) == whole->numbers.items) {
            staying.person = second;
            leaving.person = first;
        }
    }
    /* Numbers that were only listed together have never had records of their own. */
    if (!leaving.record)
        leaving.record = patient_create(workspace, leaving.person->id);
    claim_numbers(workspace, whole, staying, leaving);
    claim_numbers(workspace, whole, leaving, staying);
    moves_part_patients(changes, whole, leaving.record);
    tidy_numbers(workspace, staying);
    tidy_numbers(workspace, leaving);
    leaving.record->parted_from = whole->record.key;
    links_queue_rebuild(workspace, whole, true);
    links_queue_rebuild(workspace, leaving.record, true);
}

bool links_is_other_person(struct changes *changes, struct identity identity,
                           const struct subject *subject)
{
    const struct visit_facts *stated = &subject->visit;
    const struct patient *patient = identity.patient;
    bool has_number = is_stated(stated->number);
    struct text name = has_number ? stated->number : stated->account;
    int born = subject->person.birth_date;

    return (changes->facts->event == EVENT_ADMIT || changes->facts->event == EVENT_REGISTER) &&
           identity.is_exact && born > 0 && patient->birth_date &&
           !birth_dates_agree(patient->birth_date, born) &&
           !identity_current(patient, subject->person.id) &&
           changes->facts->sent >=
               patient_record(changes->workspace, identity.holder->patient_key)->merged_at &&
           !(is_stated(name) && history_find(changes->workspace, patient,
                                             has_number ? VISIT_NUMBER : ACCOUNT_NUMBER, name));
}
