/* recent.h - patients by the day on which they were last heard of, so that those in hospital can be
 * found without reading every record. */
#pragma once

#include "scoring/state/patients/patient.h"

/* No stay stays open for longer without a message. */
#define LONGEST_SILENCE (30 * DAY)

/* Lists the record under that time's day, unless it is under a later one. */
void recent_note(struct workspace *workspace, struct patient *patient, int64_t time);
void recent_forget(struct workspace *workspace, struct patient *patient);

/* Notes whether every stay of theirs has ended. Until this is called, that is not known. */
void recent_note_stays(struct workspace *workspace, struct patient *patient);

/* The end of the latest day, up to that of `now`, on which anybody was heard of; or NO_TIME. */
int64_t recent_latest(struct workspace *workspace, int64_t now);

/* Walks them in order of day. Start *place with recent_place(); the key is 0 after the last. */
int64_t recent_place(int64_t time);
int64_t recent_next(struct workspace *workspace, int64_t *place);
/* The same, but before the place `until` it passes over those whose stays are known to have ended.
 */
int64_t recent_next_in_hospital(struct workspace *workspace, int64_t *place, int64_t until);
