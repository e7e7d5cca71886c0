/* lookalikes.h - patients whom ADT knows, and whom a number that it has never gone by may mean. */
#pragma once

#include "scoring/state/patients/query.h"

/* The holder of another number in PID-3, or of the same but for leading zeros, if the visit or the
 * birth date confirms it; or NULL. */
struct holder *lookalike_listed(const struct query *query);
struct holder *lookalike_padded(const struct query *query);

/* Whether anything points to such a patient, confirmed or not. */
bool lookalike_exists(const struct query *query);
