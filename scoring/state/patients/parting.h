/* parting.h - what makes two patients of one again. */
#pragma once

#include "scoring/state/patients/identity.h"

/* If the two are one patient, undoes the merge or link that made them so, unless that is the later
 * message, and queues a rebuild of each. */
void parting_undo(struct changes *changes, const struct person_facts *first,
                  const struct person_facts *second);

/* If an arrival under a retired number is not the patient whom that leads to, takes the number back
 * from them and returns true. */
bool parting_on_arrival(struct changes *changes, struct identity identity,
                        const struct subject *subject);
