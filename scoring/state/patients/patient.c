#include "scoring/state/patients/patient.h"

#include "base/hash.h"
#include "parsers/scan.h"
#include "scoring/state/stated.h"

#define IN(type, member) offsetof(struct type, member)

static const struct field number_fields[] = {
    [0] = {FIELD_TEXT, IN(known_number, id.number)},
    [1] = {FIELD_TEXT, IN(known_number, id.authority)},
    [2] = {FIELD_TEXT, IN(known_number, id.oid)},
    [3] = {FIELD_TEXT, IN(known_number, id.type)},
    [4] = {FIELD_TEXT, IN(known_number, echo)},
    [5] = {FIELD_BOOL, IN(known_number, retired)},
};
static const struct field set_aside_fields[] = {
    [0] = {FIELD_INT, IN(set_aside, birth_date)},
    [1] = {FIELD_INT64, IN(set_aside, after)},
    [2] = {FIELD_INT64, IN(set_aside, confirmed_by)},
    [3] = {FIELD_INT64, IN(set_aside, confirmed_at)},
    [4] = {FIELD_BOOL, IN(set_aside, confirmed_live)},
};
static const struct layout number_layout = LAYOUT(struct known_number, number_fields);
static const struct layout set_aside_layout = LAYOUT(struct set_aside, set_aside_fields);

static const struct field patient_fields[] = {
    [0] = {FIELD_INT64, IN(patient, merged_into)},
    [1] = {FIELD_TIME, IN(patient, merged_at)},
    [2] = {FIELD_LIST, IN(patient, merged_keys), .item = &int64_layout},
    [3] = {FIELD_LIST, IN(patient, numbers), .item = &number_layout},
    [4] = {FIELD_TEXT, IN(patient, name_echo)},
    [5] = {FIELD_INT, IN(patient, birth_date)},
    [6] = {FIELD_CHAR, IN(patient, sex)},
    [7] = {FIELD_TIME, IN(patient, death_time)},
    [8] = {FIELD_TIME, IN(patient, described)},
    [9] = {FIELD_TIME, IN(patient, quarantined)},
    [10] = {FIELD_BOOL, IN(patient, removed)},
    [11] = {FIELD_LIST, IN(patient, birth_dates), .item = &int_layout},
    [12] = {FIELD_LIST, IN(patient, set_aside), .item = &set_aside_layout},
    [13] = {FIELD_TIME, IN(patient, repeated_hour_sent)},
    [14] = {FIELD_INT64, IN(patient, history_key)},
    [15] = {FIELD_INT64, IN(patient, visit_count)},
    [16] = {FIELD_TIME, IN(patient, listed_day)},
    [17] = {FIELD_INT64, IN(patient, rebuild_step)},
    [18] = {FIELD_BOOL, IN(patient, rebuild_past_stays)},
    [19] = {FIELD_INT64, IN(patient, parted_from)},
    [20] = {FIELD_INT64, IN(patient, merged_by)},
    [24] = {FIELD_TIME, IN(patient, renumbered_at)},
    [25] = {FIELD_INT64, IN(patient, apart_from)},
    [26] = {FIELD_TIME, IN(patient, apart_at)},
    [27] = {FIELD_HASH, IN(patient, registrar)},
    [28] = {FIELD_BOOL, IN(patient, was_renumbered)},
    [29] = {FIELD_TEXT, IN(patient, watch)},
    [30] = {FIELD_BOOL, IN(patient, is_listed_away)},
    [31] = {FIELD_BOOL, IN(patient, has_maternity_history)},
};
static const struct record_class patient_class = {RECORD_PATIENT,
                                                  LAYOUT(struct patient, patient_fields)};

struct patient *patient_record(struct workspace *workspace, int64_t key)
{
    struct patient *patient = workspace_require(workspace, key, &patient_class);

    patient->record.owner = key;
    if (patient->numbers.count == 0) {
        workspace_report_damage(workspace, key);
        ARENA_APPEND(&workspace->arena, &patient->numbers, (struct known_number){0});
    }
    return patient;
}

struct patient *patient_load(struct workspace *workspace, int64_t key)
{
    struct patient *first = patient_record(workspace, key);
    struct patient *last = first;

    /* There cannot be more steps than records, unless damage has made a circle. */
    for (size_t steps = 0; last->merged_into && !workspace->failed; steps++) {
        last = last->survivor ? last->survivor : patient_record(workspace, last->merged_into);
        if (steps > workspace->records.count)
            workspace_report_damage(workspace, key);
    }
    for (struct patient *next = NULL; first != last && !workspace->failed; first = next) {
        next = first->survivor ? first->survivor : patient_record(workspace, first->merged_into);
        first->survivor = last;
    }
    return last;
}

struct patient *patient_find(struct workspace *workspace, int64_t key)
{
    return record_exists(workspace_load(workspace, key, &patient_class))
               ? patient_load(workspace, key)
               : NULL;
}

struct patient *patient_create(struct workspace *workspace, struct patient_number id)
{
    return patient_create_at(workspace, workspace_reserve(workspace, 2), id);
}

struct patient *patient_create_at(struct workspace *workspace, int64_t key,
                                  struct patient_number id)
{
    struct patient *patient = workspace_create(workspace, &patient_class, key);

    patient->record.owner = patient->record.key;
    patient->history_key = patient->record.key + 1;
    ARENA_APPEND(&workspace->arena, &patient->numbers, (struct known_number){id});
    return patient;
}

struct patient_list patient_records(struct workspace *workspace, struct patient *patient)
{
    struct patient_list records = {0};

    ARENA_APPEND(&workspace->arena, &records, patient);
    for (size_t i = 0; i < records.count && !workspace->failed; i++) {
        const struct patient *record = records.items[i];

        for (size_t k = 0; k < record->merged_keys.count; k++)
            ARENA_APPEND(&workspace->arena, &records,
                         patient_record(workspace, record->merged_keys.items[k]));
        if (records.count > workspace->records.count)
            workspace_report_damage(workspace, patient->record.key);
    }
    return records;
}

uint32_t patient_number_hash(struct patient_number id)
{
    uint64_t seed = 0;

    for (size_t i = 0; i < id.authority.length; i++)
        seed = seed * 131 + (unsigned char)char_upper(id.authority.at[i]);
    return (uint32_t)hash_text(id.number, seed) | 1;
}

uint32_t patient_registrar(const struct facts *facts)
{
    return (uint32_t)hash_text(facts->sending_facility, 0) | 1;
}

const struct known_number *patient_number_for(const struct patient *patient, uint32_t hash)
{
    for (size_t i = 1; i < patient->numbers.count; i++) {
        const struct known_number *number = &patient->numbers.items[i];

        if (!number->retired && patient_number_hash(number->id) == hash)
            return number;
    }
    return &patient->numbers.items[0];
}

void patient_reset(struct patient *patient)
{
    patient->name_echo = NO_TEXT;
    patient->birth_date = 0;
    patient->sex = 0;
    patient->death_time = patient->described = patient->quarantined = NO_TIME;
    patient->birth_dates.count = patient->set_aside.count = 0;
    patient->removed = false;
    patient->record.changed = true;
}

bool birth_dates_agree(int a, int b)
{
    if (a % 10000 == 0 || b % 10000 == 0)
        return a / 10000 == b / 10000;
    if (a % 100 == 0 || b % 100 == 0)
        return a / 100 == b / 100;
    return a == b;
}

bool patient_contradicts(const struct patient *patient, int birth_date)
{
    if (birth_date <= 0 || patient->birth_dates.count == 0)
        return false;
    for (size_t i = 0; i < patient->birth_dates.count; i++) {
        if (birth_dates_agree(patient->birth_dates.items[i], birth_date))
            return false;
    }
    return true;
}

static void remember_birth_date(struct workspace *workspace, struct patient *patient, int date)
{
    if (date <= 0)
        return;
    for (size_t i = 0; i < patient->birth_dates.count; i++) {
        if (patient->birth_dates.items[i] == date)
            return;
    }
    if (patient->birth_dates.count == MOST_BIRTH_DATES)
        patient->birth_dates.count--;
    ARENA_APPEND(&workspace->arena, &patient->birth_dates, date);
}

static void describe_birth(struct workspace *workspace, struct patient *patient, int date,
                           bool from_adt, bool newest)
{
    /* Once ADT has cleared a birth date, a result that still carries it does not restore it. */
    bool first = patient->birth_dates.count == 0;

    if (date != 0 && (first || (from_adt && newest)))
        patient->birth_date = date == CLEARED_DATE ? 0 : date;
    if (first || from_adt)
        remember_birth_date(workspace, patient, date);
}

static void describe_death(struct patient *patient, const struct person_facts *facts,
                           int64_t occurred)
{
    if (is_time(facts->death_time))
        patient->death_time = facts->death_time;
    else if (facts->dead == 'Y' && patient->death_time == NO_TIME)
        patient->death_time = occurred;
    else if (facts->dead == 'N' || (facts->death_time == CLEARED_TIME && facts->dead != 'Y'))
        patient->death_time = NO_TIME;
}

void patient_describe(struct workspace *workspace, struct patient *patient,
                      const struct person_facts *facts, struct turn turn, int64_t occurred)
{
    bool newest = turn.sent >= patient->described;

    /* This is the usual case for a result, and spares packing the record again. */
    if (!newest && turn.sent == NO_TIME && patient->name_echo.length && patient->sex &&
        patient->birth_dates.count)
        return;
    take_text(&patient->name_echo, facts->name_echo, newest);
    if (facts->sex && (newest || !patient->sex))
        patient->sex = facts->sex;
    describe_birth(workspace, patient, facts->birth_date, turn.sent != NO_TIME, newest);
    if (newest) {
        describe_death(patient, facts, occurred);
        patient->described = GREATER(patient->described, turn.mark);
    }
    patient->record.changed = true;
}

void patient_absorb(struct workspace *workspace, struct patient *patient, struct patient *other)
{
    take_text(&patient->name_echo, other->name_echo, false);
    if (!patient->birth_date)
        patient->birth_date = other->birth_date;
    if (!patient->sex)
        patient->sex = other->sex;
    patient->death_time = GREATER(patient->death_time, other->death_time);
    patient->quarantined = GREATER(patient->quarantined, other->quarantined);
    patient->has_maternity_history |= other->has_maternity_history;
    for (size_t i = 0; i < other->birth_dates.count; i++)
        remember_birth_date(workspace, patient, other->birth_dates.items[i]);
    for (size_t i = 0; i < other->set_aside.count; i++) {
        if (patient->set_aside.count < MOST_BIRTH_DATES)
            ARENA_APPEND(&workspace->arena, &patient->set_aside, other->set_aside.items[i]);
    }
    other->set_aside.count = 0;
    patient->record.changed = other->record.changed = true;
}

static bool has_had(const struct patient *patient, int birth_date)
{
    return patient->birth_dates.count && !patient_contradicts(patient, birth_date);
}

void patient_release(struct patient *patient, const struct patient *other)
{
    size_t kept = 0;

    for (size_t i = 0; i < patient->birth_dates.count; i++) {
        int date = patient->birth_dates.items[i];

        if (date == patient->birth_date || !has_had(other, date))
            patient->birth_dates.items[kept++] = date;
    }
    patient->birth_dates.count = kept;
    /* A death that was recorded while they were one could be either's, and must silence neither. */
    if (patient->death_time == other->death_time || patient->death_time >= other->merged_at)
        patient->death_time = NO_TIME;
    patient->record.changed = true;
}
