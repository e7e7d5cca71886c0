/* lifecycle.h - what each event does to a visit.
 *
 * Messages can come in any order. One recorded before the last that was applied only fills gaps,
 * and a result or an order never overrules ADT. */
#pragma once

#include "scoring/state/ledger.h"

static inline bool event_is_adt(enum event event)
{
    return event >= EVENT_ADMIT;
}

/* `time` is when the event, or the observation, took place. */
void lifecycle_apply(struct ledger *ledger, struct visit *visit, const struct subject *subject,
                     int64_t time);
