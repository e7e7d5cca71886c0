/* patient.h - a person: their numbers, and what the feed has said of them. */
#pragma once

#include "scoring/facts.h"
#include "scoring/state/timeline.h"

struct patient {
    struct record record; /* the key after it is that of the visit list: see history.h */
    struct patient_number id;
    struct text identifiers_echo, name_echo;
    int birth_date;      /* YYYYMMDD, with 00 for an unknown part; 0 if unknown */
    char sex;            /* 'F', 'M' or 'U'; 0 if unknown */
    int64_t death_time;  /* NO_TIME while alive */
    int64_t described;   /* when the latest ADT was recorded; NO_TIME if there has been none */
    int64_t quarantined; /* the time of the latest message about them that could not be applied */
    bool removed;        /* by an A29; the record stays so that their messages can be found */
    struct {
        int *items; /* every one that they have had */
        size_t count, capacity;
    } birth_dates;
    struct {
        struct patient_number *items; /* those that merges have retired */
        size_t count, capacity;
    } former_numbers;
    struct {
        int64_t *items;
        size_t count, capacity;
    } merged_keys;
};

struct patient *patient_load(struct workspace *workspace, int64_t key);
struct patient *patient_create(struct workspace *workspace, struct patient_number id);

/* Forgets what the feed said of them, and keeps who they are. */
void patient_reset(struct patient *patient);

/* Whether the date contradicts every birth date that the patient has had. */
bool patient_contradicts(const struct patient *patient, int birth_date);

/* `recorded` is NO_TIME for a message that is not ADT: it only fills gaps, as an old ADT does. */
void patient_describe(struct workspace *workspace, struct patient *patient,
                      const struct person_facts *facts, int64_t recorded, int64_t occurred);

/* Takes over the other's numbers and birth dates, and whatever else is not known of the patient. */
void patient_absorb(struct workspace *workspace, struct patient *patient,
                    const struct patient *other);
