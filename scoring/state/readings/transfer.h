/* transfer.h - takes readings and results out of a visit's timeline, to another visit or for good.
 *
 * Each call does as much as changes->moves_left allows, and leaves the rest in visit->transfers for
 * a job. Orders and laboratory values go first, and then the latest, since the next set needs them.
 */
#pragma once

#include "scoring/state/changes.h"

void transfer_span(struct changes *changes, struct visit *from, struct visit *to, struct span span);

/* For a visit that has been taken out of its patient's history. It is deleted once it is empty.
 * With no `to`, its results are withdrawn for the reason; otherwise only those that `to` has too.
 */
void transfer_all(struct changes *changes, struct visit *from, struct visit *to,
                  enum reason reason);

void transfer_continue(struct changes *changes, struct visit *from);
