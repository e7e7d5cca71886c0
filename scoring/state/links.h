/* links.h - what makes two numbers one patient, and what parts them again. */
#pragma once

#include "scoring/state/identity.h"

/* Links the other numbers that an ADT message lists for the patient. */
void links_add_listed(struct changes *changes, struct patient *patient,
                      const struct person_facts *person);

/* The patient whom MRG names, who is created if need be; or `patient` if it names nobody. */
struct patient *links_prior(struct changes *changes, struct patient *patient,
                            const struct prior_facts *prior);

/* Merges `other`, who may be the patient already, and retires MRG's number. */
void links_merge(struct changes *changes, struct patient *patient, struct patient *other,
                 const struct subject *subject);

/* If the two are one patient, undoes the merge or link that made them so, and queues a rebuild of
 * each. */
void links_part(struct changes *changes, const struct person_facts *first,
                const struct person_facts *second);

/* Whether an arrival under a retired number shows that its merge has been undone. */
bool links_is_other_person(struct changes *changes, struct identity identity,
                           const struct subject *subject);

/* Starts the patient's rebuild afresh. */
void links_queue_rebuild(struct workspace *workspace, struct patient *patient, bool past_stays);
