/* bedside.h - takes the readings and orders of a result or an order message to their visits. */
#pragma once

#include "scoring/state/patients/identity.h"

/* `number_used` is the patient_number_hash() of the number that the message goes by. */
void bedside_apply(struct changes *changes, const struct patient *patient,
                   const struct subject *subject, uint32_t number_used);

/* Files observations whose visit is known, and notes any that conflict with its record. */
void bedside_file(struct changes *changes, struct visit *visit,
                  const struct observation *observations, size_t count);

/* Whether a message from the hour that autumn repeats, read as the first occurrence, is the second.
 */
bool bedside_is_second_occurrence(struct changes *changes, const struct patient *patient,
                                  const struct subject *subject);

/* Remembers what that needs of each message near such an hour. */
void bedside_note_occurrence(struct changes *changes, struct patient *patient);
