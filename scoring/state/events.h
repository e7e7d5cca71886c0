/* events.h - applies what a message says of one patient. */
#pragma once

#include "scoring/state/patients/identity.h"

struct applied {
    int64_t patient_key;
    int64_t prior_key;        /* of the patient in MRG, or 0 */
    bool birth_date_conflict; /* so nothing was applied */
};

struct applied events_apply(struct changes *changes, const struct subject *subject);

/* Marks the patient as one about whom a message could not be applied. */
struct applied events_quarantine(struct changes *changes, const struct subject *subject);

/* Only links the numbers that it lists. */
void events_link(struct changes *changes, const struct subject *subject);

/* A subject, and the patients that it names. */
struct party {
    struct changes *changes;
    const struct subject *subject;
    struct patient *patient;
    struct patient *prior; /* MRG's patient, or else the same one */
    bool is_current;       /* it goes by a number of the patient's that no merge has retired */
    uint32_t number_used;  /* that number's patient_number_hash(), retired or not */
};

/* For a message that is applied again, whose patients are known: it links and merges nobody. */
void events_reapply(const struct party *party);
