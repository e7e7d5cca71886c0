/* identity.h - which patient a number and an assigning authority stand for. */
#pragma once

#include "scoring/state/patient.h"

struct holder {
    struct patient_number id;
    int64_t patient_key;
};

struct holders {
    struct holder *items;
    size_t count, capacity;
};

/* Follows merges, and creates the patient if there is none. A number with no authority joins the
 * patient who has it, if exactly one does; one first seen without an authority takes the first. */
struct patient *identity_resolve(struct workspace *workspace, struct patient_number id);

/* Whether the number is the patient's own, and not one that a merge has retired. */
bool identity_is_current(const struct patient *patient, struct patient_number id);

/* Makes one of the patient's former numbers the current one, as when a merge is turned round. */
void identity_restore(struct patient *patient, struct patient_number id);

/* Leads all the patient's numbers, current and former, to `key`, or to nobody if that is 0. */
void identity_redirect(struct workspace *workspace, const struct patient *patient, int64_t key);

/* Everyone who has or had the number. An empty authority matches any. */
struct holders identity_search(struct workspace *workspace, struct patient_number id);
