/* identity.h - which patient a message is about. */
#pragma once

#include "scoring/state/changes.h"
#include "scoring/state/patients/numbers.h"

struct identity {
    struct patient *patient; /* after any merges; NULL if there is none */
    struct holder *holder;   /* that led to them */
    bool is_exact;           /* the holder is that of the message's own number and authority */
    bool is_certain;         /* it rests on nothing that changes, such as who is in which bed */
    bool is_unmatched; /* ADT does not know the number, and that is unlikely to be mere delay */
    bool is_listed;    /* the holder is that of another number in the message's PID-3 */
};

/* Changes nothing. */
struct identity identity_find(struct changes *changes, const struct subject *subject);

/* The same, but it creates the patient if there is none, and learns what it can of the number. */
struct identity identity_resolve(struct changes *changes, const struct subject *subject);

/* The patient whom ADT knows, and whom the message would be about but for its birth date; or NULL.
 * `own` is the patient that it was taken to be about. */
struct patient *identity_but_for_birth_date(struct changes *changes, const struct subject *subject,
                                            const struct patient *own);

/* The holder of that very number, authority and type, or NULL: the test for a link or a merge. */
struct holder *identity_holder(struct workspace *workspace, struct patient_number id);

/* The same for a number with no authority, which two hospitals may each have given out. */
struct holder *identity_bare_holder(struct changes *changes, const struct subject *subject);

/* Whether ADT has listed the number for two patients who are still apart. */
bool identity_is_shared(struct workspace *workspace, const struct holder *holder);

/* The record's entry for the number, retired or not; or NULL. One with no authority matches any. */
struct known_number *identity_entry(const struct patient *record, struct patient_number id);

/* The same, if it is one that no merge has retired. */
struct known_number *identity_current(const struct patient *patient, struct patient_number id);

/* Everyone who has or had the number, each once. An empty authority matches any. */
struct patient_list identity_search(struct workspace *workspace, struct patient_number id);

/* The record's entry for a holder's number, or NULL. */
struct known_number *identity_entry_of(const struct patient *record, const struct holder *holder);

/* Whether this is a record number, and the patient has another from the same authority. */
bool identity_has_rival(const struct patient *patient, struct patient_number id);
