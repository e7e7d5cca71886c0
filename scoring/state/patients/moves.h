/* moves.h - merging, moving and deleting visits and patients. */
#pragma once

#include "scoring/state/changes.h"

/* Results keep their chains, and are replaced only where their inputs change. */
void moves_merge_visits(struct changes *changes, struct visit *survivor, struct visit *other);
void moves_merge_patients(struct changes *changes, struct patient *survivor, struct patient *other);

void moves_renumber_visit(struct changes *changes, struct visit *visit,
                          const struct visit_facts *stated);

/* Undoes the merge of `leaver`, if it has been merged, and gives it back the visits that were
 * opened for it or under its numbers. */
void moves_part_patients(struct changes *changes, struct patient *survivor, struct patient *leaver);

/* Its results are withdrawn under the wrong patient, and issued anew. Returns the visit, which is
 * the patient's own if they have one of the same number. */
struct visit *moves_reassign_visit(struct changes *changes, struct visit *visit,
                                   struct patient *patient);

/* Withdraws every result. */
void moves_delete_visit(struct changes *changes, struct visit *visit);

/* Whether the visit both began, and was registered, after the message in hand was sent. */
bool moves_is_later_visit(const struct changes *changes, const struct visit *visit);
