/* placement.h - which of a patient's visits a message is about. */
#pragma once

#include "scoring/state/ledger.h"

/* By PV1-19; else by account; else, if no number says otherwise, the visit that covers the time.
 * NULL if there is none. */
struct visit *placement_find(struct ledger *ledger, const struct patient *patient,
                             const struct visit_facts *stated, int64_t time);

/* The same, but it creates the visit, under the account's number if it has none of its own. */
struct visit *placement_require(struct ledger *ledger, const struct patient *patient,
                                const struct visit_facts *stated, int64_t time);

/* The visit that was under way at that time or about to start; else one for unplaced results near
 * it; or NULL. */
struct visit *placement_covering(struct ledger *ledger, const struct patient *patient,
                                 int64_t time);

/* Give a visit the number, or the account, that the facts state. Old ones still lead to it. */
void placement_set_number(struct ledger *ledger, struct visit *visit,
                          const struct visit_facts *stated);
void placement_set_account(struct ledger *ledger, struct visit *visit,
                           const struct visit_facts *stated);
