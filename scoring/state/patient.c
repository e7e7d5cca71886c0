#include "scoring/state/patient.h"

#include "scoring/state/stated.h"

enum { MOST_BIRTH_DATES = 32 };

static void pack_number(struct buffer *out, struct patient_number id)
{
    pack_text(out, id.number);
    pack_text(out, id.authority);
}

static struct patient_number unpack_number(struct unpacker *in)
{
    struct text number = unpack_text(in);

    return (struct patient_number){number, unpack_text(in)};
}

static void pack_patient(struct buffer *out, const struct record *record)
{
    const struct patient *patient = (const struct patient *)record;

    pack_number(out, patient->id);
    pack_text(out, patient->identifiers_echo);
    pack_text(out, patient->name_echo);
    pack_signed(out, patient->birth_date);
    pack_signed(out, patient->sex);
    pack_time(out, patient->death_time);
    pack_time(out, patient->described);
    pack_time(out, patient->quarantined);
    pack_unsigned(out, patient->removed);
    pack_unsigned(out, patient->birth_dates.count);
    for (size_t i = 0; i < patient->birth_dates.count; i++)
        pack_signed(out, patient->birth_dates.items[i]);
    pack_unsigned(out, patient->former_numbers.count);
    for (size_t i = 0; i < patient->former_numbers.count; i++)
        pack_number(out, patient->former_numbers.items[i]);
    pack_unsigned(out, patient->merged_keys.count);
    for (size_t i = 0; i < patient->merged_keys.count; i++)
        pack_signed(out, patient->merged_keys.items[i]);
}

static void unpack_patient(struct unpacker *in, struct record *record, struct arena *arena)
{
    struct patient *patient = (struct patient *)record;

    patient->id = unpack_number(in);
    patient->identifiers_echo = unpack_text(in);
    patient->name_echo = unpack_text(in);
    patient->birth_date = (int)unpack_signed(in);
    patient->sex = (char)unpack_signed(in);
    patient->death_time = unpack_time(in);
    patient->described = unpack_time(in);
    patient->quarantined = unpack_time(in);
    patient->removed = unpack_unsigned(in);
    for (size_t left = unpack_count(in); left > 0; left--)
        ARENA_APPEND(arena, &patient->birth_dates, (int)unpack_signed(in));
    for (size_t left = unpack_count(in); left > 0; left--)
        ARENA_APPEND(arena, &patient->former_numbers, unpack_number(in));
    for (size_t left = unpack_count(in); left > 0; left--)
        ARENA_APPEND(arena, &patient->merged_keys, unpack_signed(in));
}

static const struct record_class patient_class = {RECORD_PATIENT, sizeof(struct patient),
                                                  pack_patient, unpack_patient};

struct patient *patient_load(struct workspace *workspace, int64_t key)
{
    return workspace_require(workspace, key, &patient_class);
}

struct patient *patient_create(struct workspace *workspace, struct patient_number id)
{
    struct patient *patient = workspace_create(workspace, &patient_class, 2);

    patient->id = id;
    patient_reset(patient);
    return patient;
}

void patient_reset(struct patient *patient)
{
    *patient = (struct patient){
        .record = patient->record,
        .id = patient->id,
        .former_numbers = patient->former_numbers,
        .merged_keys = patient->merged_keys,
        .death_time = NO_TIME,
        .described = NO_TIME,
        .quarantined = NO_TIME,
    };
    patient->record.changed = true;
}

/* A date that leaves out its day or month agrees with any that has the rest. */
static bool dates_agree(int a, int b)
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
        if (dates_agree(patient->birth_dates.items[i], birth_date))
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
                      const struct person_facts *facts, int64_t recorded, int64_t occurred)
{
    bool newest = recorded >= patient->described;
    bool names_authority = facts->id.authority.length > 0 || patient->id.authority.length == 0;

    take_text(&patient->identifiers_echo, facts->identifiers_echo, newest && names_authority);
    take_text(&patient->name_echo, facts->name_echo, newest);
    if (facts->sex && (newest || !patient->sex))
        patient->sex = facts->sex;
    describe_birth(workspace, patient, facts->birth_date, recorded != NO_TIME, newest);
    if (newest) {
        describe_death(patient, facts, occurred);
        patient->described = recorded;
    }
    patient->record.changed = true;
}

void patient_absorb(struct workspace *workspace, struct patient *patient,
                    const struct patient *other)
{
    struct arena *arena = &workspace->arena;

    take_text(&patient->name_echo, other->name_echo, false);
    if (!patient->birth_date)
        patient->birth_date = other->birth_date;
    if (!patient->sex)
        patient->sex = other->sex;
    patient->death_time = GREATER(patient->death_time, other->death_time);
    patient->quarantined = GREATER(patient->quarantined, other->quarantined);
    for (size_t i = 0; i < other->birth_dates.count; i++)
        remember_birth_date(workspace, patient, other->birth_dates.items[i]);
    ARENA_APPEND(arena, &patient->former_numbers, other->id);
    for (size_t i = 0; i < other->former_numbers.count; i++)
        ARENA_APPEND(arena, &patient->former_numbers, other->former_numbers.items[i]);
    ARENA_APPEND(arena, &patient->merged_keys, other->record.key);
    for (size_t i = 0; i < other->merged_keys.count; i++)
        ARENA_APPEND(arena, &patient->merged_keys, other->merged_keys.items[i]);
    patient->record.changed = true;
}
