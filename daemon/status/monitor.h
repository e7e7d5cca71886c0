/* monitor.h - watches what the daemon does, and gathers it into a snapshot of its health. */
#pragma once

#include "daemon/failover/failover.h"
#include "health/snapshot.h"
#include "net/network.h"

/* `failover` may be NULL. Release it with free(). */
struct monitor *monitor_new(struct runtime *runtime, struct storage *storage,
                            struct failover *failover);

/* It watches only while the daemon is active, and each time afresh. */
void monitor_start(struct monitor *monitor, const struct network *network);
void monitor_reload(struct monitor *monitor);
void monitor_stop(struct monitor *monitor);

/* For each live message, and each slice of a job. */
void monitor_see(struct monitor *monitor, const struct engine_output *output);

/* For the work of a pager's timer. */
void monitor_see_alerts(struct monitor *monitor, const struct engine_output *output);

/* The rest may be used by a standby too. */

/* The control socket's `status`; its context is the monitor. */
MUST_CHECK bool monitor_serve_status(void *context, struct text body, struct buffer *reply,
                                     struct error *err);

/* Release it with health_free(). Only the emergency departments' table reads patients' records, so
 * a caller that wants no more than the problems can do without it. */
void monitor_take_snapshot(struct monitor *monitor, bool with_emergency, struct health *health);
