/* adoption.h - readings that were filed before their visit was known pass to it. */
#pragma once

#include "scoring/state/changes.h"

/* Any visit takes in the results that named none and fall within it. A stay that ADT opened also
 * takes those filed under a visit that ADT has never heard of, or under one that had ended. */
void adopt_readings(struct changes *changes, struct visit *visit);

/* Notes that readings which named another visit were filed in this one, in case ADT opens that. */
void adoption_note_guest(struct changes *changes, struct visit *host, struct text number,
                         int64_t time);
