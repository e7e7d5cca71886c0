/* open_stays.h - the index from the number of a stay that ADT has opened, and not yet closed, to
 * its patient. It only raises doubts, so of two stays with one number it keeps the later. */
#pragma once

#include "scoring/state/patients/numbers.h"
#include "scoring/state/visits/history.h"

bool open_stays_include(const struct visit *visit);

/* These do nothing for a visit that is not such a stay. */
void open_stays_add(struct workspace *workspace, const struct visit *visit);
void open_stays_remove(struct workspace *workspace, const struct visit *visit);

/* What leads to the stay's patient, or NULL. */
const struct holder *open_stays_find(struct workspace *workspace, struct text number);
