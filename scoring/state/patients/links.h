/* links.h - what makes two numbers one patient. */
#pragma once

#include "scoring/state/patients/identity.h"

/* Links the other numbers that an ADT message lists for the patient. */
void links_add_listed(struct changes *changes, struct patient *patient,
                      const struct person_facts *person);

/* Returns false if the list is full. */
bool links_list_number(struct workspace *workspace, struct patient *patient,
                       struct known_number number);
void links_unlist(struct patient *patient, struct known_number *entry);

/* The main number must be one that is in use, and is the given one if it has to change. */
void links_choose_main_number(struct patient *patient, struct patient_number id);

/* Whether a number that is listed for both is enough to make them one. `birth_date` is the
 * patient's, and `leaving` is a number that the other is giving up, or NULL. */
bool links_can_join(const struct patient *patient, const struct patient *other, int birth_date,
                    const struct known_number *leaving);

/* Whether a later message than the one in hand has said that they are two people. */
bool links_parted_since(struct changes *changes, const struct patient *a, const struct patient *b);

/* The other's numbers stay in use, but for those of the sort that is `replaced`, if any is. */
void links_absorb(struct changes *changes, struct patient *patient, struct patient *other,
                  const struct patient_number *replaced);

/* If the patient is one of the two who share the number, leaves it to the other. */
void links_stop_sharing(struct workspace *workspace, struct patient *patient, struct holder *holder,
                        struct patient_number id);

/* Starts the patient's rebuild afresh. */
void links_queue_rebuild(struct workspace *workspace, struct patient *patient, bool past_stays);
