/* rebuild.h - works a patient out again from their stored messages, and sends the differences.
 *
 * The messages are played into a copy of the patient in memory, under today's settings and with
 * patients identified as they are today. The real visits are then brought into line with the copy,
 * and their results are reviewed, so that each chain goes on. What came from a message that is no
 * longer held is left as it is.
 *
 * Live messages go on meanwhile, and the copy catches up with them before each slice. It is lost in
 * a crash, and made again. patient->rebuild_step shows whether it still matches the records. */
#pragma once

#include "scoring/engine_state.h"

/* Each does a slice of its job for the patient, and returns whether that is done. */
bool rebuild_continue(struct engine *engine, struct changes *changes, int64_t key, int64_t now);

/* Where all that is lacking is the messages set aside for a birth date, only those are applied. */
bool apply_set_aside(struct engine *engine, struct changes *changes, int64_t key, int64_t now);

/* Takes NULL. */
void rebuild_free(struct rebuild *rebuild);
