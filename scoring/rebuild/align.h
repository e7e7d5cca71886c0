/* align.h - brings the readings of a real visit into line with the copy's.
 *
 * What one message gave at one time stays in the real visit that holds it, wherever the copy has
 * put it, unless a merge has been undone. A reading is removed only if its own message has been
 * played and shows it to be wrong. */
#pragma once

#include "scoring/rebuild/pairs.h"

struct alignment {
    struct workspace *workspace;
    const struct patient *patient;
    struct visit *visit;
    struct copy *copy;
    const struct visit *copied; /* or NULL */
    const struct pairs *pairs;
};

/* Works on the first moment from that time on, and moves past it. False if there is none. */
bool align_next(const struct alignment *alignment, int64_t *time);

/* The patient's visit that holds anything from the reading's message at its time, or NULL. */
struct visit *align_holder(struct workspace *workspace, const struct patient *patient,
                           const struct reading *reading);
