#include "scoring/state/patients/links.h"

#include "scoring/doubt.h"
#include "scoring/state/patients/moves.h"
#include "scoring/state/records/jobs.h"

enum { MOST_NUMBERS = 64 };

void links_queue_rebuild(struct workspace *workspace, struct patient *patient, bool past_stays)
{
    patient->rebuild_step++;
    patient->rebuild_past_stays |= past_stays;
    patient->record.changed = true;
    jobs_add(workspace, (struct job){JOB_REBUILD, patient->record.key});
}

bool links_list_number(struct workspace *workspace, struct patient *patient,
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

void links_unlist(struct patient *patient, struct known_number *entry)
{
    size_t after = (size_t)(patient->numbers.items + --patient->numbers.count - entry);

    memmove(entry, entry + 1, after * sizeof *entry);
    patient->record.changed = true;
}

void links_choose_main_number(struct patient *patient, struct patient_number id)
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

void links_absorb(struct changes *changes, struct patient *patient, struct patient *other,
                  const struct patient_number *replaced)
{
    for (size_t i = 0; i < other->numbers.count; i++) {
        const struct known_number *number = &other->numbers.items[i];

        if (!number->retired && !(replaced && (is_same_sort(number->id, *replaced) ||
                                               text_equal(number->id.number, replaced->number))))
            links_list_number(changes->workspace, patient, *number);
    }
    moves_merge_patients(changes, patient, other);
    patient->rebuild_step++;
}

/* `leaving` is a number of the other's that does not count, or NULL. */
static bool are_rivals(const struct patient *patient, const struct patient *other,
                       const struct known_number *leaving)
{
    for (size_t i = 0; i < other->numbers.count; i++) {
        const struct known_number *number = &other->numbers.items[i];

        if (!number->retired && number != leaving && identity_has_rival(patient, number->id))
            return true;
    }
    return false;
}

bool links_can_join(const struct patient *patient, const struct patient *other, int birth_date,
                    const struct known_number *leaving)
{
    /* Of a record that only monitors have used, nothing is known that could conflict. */
    bool agrees = other->birth_date ? birth_dates_agree(other->birth_date, birth_date)
                                    : other->described == NO_TIME;

    return agrees && !are_rivals(patient, other, leaving);
}

static bool is_apart_from(struct changes *changes, const struct patient *patient,
                          const struct patient *other)
{
    return patient->apart_from && patient->apart_at > changes_turn(changes).sent &&
           patient_find(changes->workspace, patient->apart_from) == other;
}

bool links_parted_since(struct changes *changes, const struct patient *a, const struct patient *b)
{
    return is_apart_from(changes, a, b) || is_apart_from(changes, b, a);
}

void links_stop_sharing(struct workspace *workspace, struct patient *patient, struct holder *holder,
                        struct patient_number id)
{
    struct patient *sharer = patient_load(workspace, holder->shared_with);
    struct known_number *entry = identity_entry_of(patient, holder);

    if (patient_load(workspace, holder->patient_key) == patient) {
        if (!entry || entry == patient->numbers.items ||
            !links_list_number(workspace, sharer, (struct known_number){entry->id}))
            return;
        links_unlist(patient, entry);
        holder->patient_key = sharer->record.key;
    } else if (sharer != patient) {
        return;
    }
    holder->shared_with = 0;
    numbers_load(workspace, id.number)->record.changed = true;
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
            links_unlist(patient, entry);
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
        if (links_list_number(workspace, patient, (struct known_number){id}))
            numbers_add(workspace, id, patient->record.key);
        return;
    }
    if (links_parted_since(changes, patient, other))
        return;
    if (!identity_is_shared(workspace, holder) &&
        links_can_join(patient, other, person->birth_date, NULL)) {
        links_absorb(changes, patient, other, NULL);
    } else if (other->birth_date || are_rivals(patient, other, NULL)) {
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
