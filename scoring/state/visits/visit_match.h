/* visit_match.h - which of a patient's visits a message is about. */
#pragma once

#include "scoring/state/changes.h"

/* By PV1-19; else by account; else, if no number says otherwise, the visit that covers the time.
 * NULL if there is none. */
struct visit *visit_match_find(struct changes *changes, const struct patient *patient,
                               const struct visit_facts *stated, int64_t time);

/* Gives the visit that was found any number that it lacks. If none was, creates one, under the
 * account's number if it has none of its own. */
struct visit *visit_match_take(struct changes *changes, const struct patient *patient,
                               struct visit *visit, const struct visit_facts *stated, int64_t time);

/* For the readings or orders of a result. A stay that ADT opened comes before a visit that it has
 * closed or has never heard of. `at_bedside` is true of vital signs and orders, which with no visit
 * number also follow a stay past its end. NULL if there is no visit for them. */
struct visit *visit_match_for_result(struct changes *changes, const struct patient *patient,
                                     const struct visit_facts *stated, int64_t time,
                                     bool at_bedside);

/* The visit that was under way at that time or about to start; else one for unplaced results near
 * it; or NULL. */
struct visit *visit_match_covering(struct changes *changes, const struct patient *patient,
                                   int64_t time);

/* Give a visit the number, or the account, that the facts state. Old ones still lead to it. */
void visit_set_number(struct changes *changes, struct visit *visit,
                      const struct visit_facts *stated);
void visit_set_account(struct changes *changes, struct visit *visit,
                       const struct visit_facts *stated);
