/* voids.h - what is kept of a charted value or an order once it has been taken away. A void counts
 * for no score. It keeps a replay from undoing later news, and a withdrawal to its own set. */
#pragma once

#include "scoring/state/changes.h"
#include "scoring/state/visits/stay.h"

static inline bool reading_leaves_void(const struct reading *reading)
{
    return concept_is_vital_sign(reading->concept) && reading_is_charted(reading);
}

/* `marks` say what took the reading away. */
void void_add(struct changes *changes, struct visit *visit, struct reading gone, unsigned marks);

/* Forgets the voids that earlier messages left. With `restores`, one that another set had only
 * displaced becomes a reading again. */
void voids_forget(struct changes *changes, struct visit *visit, int64_t time, uint32_t code,
                  bool restores);

/* Whether the observation only repeats a value that later news has taken away. */
bool voids_show_replay(const struct changes *changes, const struct stay *stay,
                       const struct observation *observation);

/* For a deletion. Returns whether the value that it means is gone already; it then stays gone. */
bool voids_take_deletion(struct changes *changes, const struct stay *stay,
                         const struct observation *observation);
