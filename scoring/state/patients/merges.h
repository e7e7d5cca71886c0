/* merges.h - whom MRG names, and whether a merge makes them one with the patient. */
#pragma once

#include "scoring/state/patients/identity.h"

/* The patient whom MRG names, who is created if need be; or `patient` if it names nobody. */
struct patient *merges_prior(struct changes *changes, struct patient *patient,
                             const struct subject *subject);

/* Merges `other`, who may be the patient already, and retires MRG's number. It does neither if a
 * later message has undone the merge, or if it only corrects a number that was listed in error. */
void merges_apply(struct changes *changes, struct patient *patient, struct patient *other,
                  const struct subject *subject);
