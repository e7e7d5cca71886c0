/* alerts.h - fires the engine's timers for pagers: see scoring/alerts/alerts.h. */
#pragma once

#include "daemon/daemon.h"

MUST_CHECK bool alerts_start(struct daemon *daemon, struct error *err);
void alerts_drain(struct daemon *daemon);
void alerts_stop(struct daemon *daemon);

/* Has the patient's waiting alerts worded again. They are in their queues once the store's ticket
 * is durable. */
uint64_t alerts_reword(struct daemon *daemon, int64_t patient_key);

/* The wall clock in milliseconds, as of this pass of the loop. */
static inline int64_t daemon_milliseconds(const struct daemon *daemon)
{
    return (int64_t)(ev_now(daemon->loop) * 1000);
}
