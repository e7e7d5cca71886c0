/* queue_tables.h - the main file's side of the delivery queues: routes, runs of slots, parking. */
#pragma once

#include "store/database.h"
#include "store/items.h"
#include "store/reader.h"

/* The name is copied into the arena. Gives each route in turn, starting from a zeroed one. */
bool route_load_next(struct database *db, struct arena *arena, struct route_state *route);
int64_t route_cursor(struct database *db, uint32_t route_key);
/* Also deletes the runs that the cursor has passed. */
void route_save(struct database *db, const struct route_state *route);

/* A run is some packed slots of one queue, in order, compressed together and named by the position
 * of the last. Saving one replaces any of that name. */
void run_save(struct database *db, struct placement last, struct text slots);
/* Loads the first run that reaches `place`, and returns its last position, or 0 if there is none.
 */
int64_t run_load(struct database *db, struct placement place, struct buffer *slots);

/* What became of a parked result. The numbers are stored. */
enum parked_state { PARKED_HELD, PARKED_MOVED, PARKED_DROPPED };

void parking_save(struct database *db, const struct parking *parking);
/* Marks whatever this result replaces, if that is parked, so that it is never sent again. */
void parking_note_replacement(struct database *db, const struct stored_result *stored);

/* Whether it is waiting or parked for any destination. */
bool result_is_undelivered(struct database *db, const struct stored_result *result);

/* What became of a slot, following it to its new place if it was parked and queued again. `cursor`
 * is its route's. The reason for its parking, if any, is added to the buffer, if there is one. */
enum delivery_state slot_state(struct database *db, struct placement *place, int64_t cursor,
                               struct buffer *reason);
