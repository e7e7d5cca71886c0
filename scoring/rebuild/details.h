/* details.h - what a real visit takes from its copy, beside readings. */
#pragma once

#include "scoring/rebuild/copy.h"

/* Takes nothing if the messages that are still held tell less than is known of the visit.
 * `was_parted` means that some of what is known may have been said of somebody else. */
void details_update(struct changes *changes, struct visit *visit, struct visit *copied,
                    bool was_parted);

/* A real visit like the copy's, with no readings. */
struct visit *details_create(struct changes *changes, const struct patient *patient,
                             struct copy *copy, struct visit *copied);
