/* lifecycle.h - what each event does to a visit.
 *
 * Messages can come in any order. One sent before the last that was applied only fills gaps,
 * and a result or an order never overrules ADT. */
#pragma once

#include "scoring/state/changes.h"

/* Notes that a message was about the visit, and takes nothing else from it. */
void lifecycle_hear(struct changes *changes, struct visit *visit, int64_t time);

/* `time` is when the event, or the observation, took place. */
void lifecycle_apply(struct changes *changes, struct visit *visit, const struct subject *subject,
                     int64_t time);
