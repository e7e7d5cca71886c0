/* moves.h - merging, moving and deleting visits and patients. */
#pragma once

#include "scoring/state/ledger.h"

/* Results keep their chains, and are replaced only where their inputs change. */
void moves_merge_visits(struct ledger *ledger, struct visit *survivor, struct visit *other);
void moves_merge_patients(struct ledger *ledger, struct patient *survivor, struct patient *other);

/* Its results are withdrawn under the wrong patient, and issued anew. Returns the visit, which is
 * the patient's own if they have one of the same number. */
struct visit *moves_reassign_visit(struct ledger *ledger, struct visit *visit,
                                   struct patient *patient);

/* Takes in the results that named no visit, and that fall within this one or just before it. */
void moves_adopt_unplaced(struct ledger *ledger, struct visit *visit);

/* These withdraw every result. */
void moves_delete_visit(struct ledger *ledger, struct visit *visit);
void moves_delete_patient(struct ledger *ledger, struct patient *patient);
