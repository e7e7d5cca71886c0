/* monitor.h - watches what the daemon does, and gathers it into a snapshot of its health. */
#pragma once

#include "daemon/daemon.h"
#include "health/snapshot.h"

MUST_CHECK bool monitor_start(struct daemon *daemon, struct error *err);
void monitor_reload(struct daemon *daemon);
void monitor_stop(struct daemon *daemon);

/* For each live message, and each slice of a job. */
void monitor_see(struct daemon *daemon, const struct engine_output *output);

/* For the work of a pager's timer. */
void monitor_see_alerts(struct daemon *daemon, const struct engine_output *output);

const struct troubles *monitor_troubles(const struct daemon *daemon);

/* The rest may be used by a standby too, on which this part does not run. */

/* The control socket's `status`; its context is the daemon. */
MUST_CHECK bool monitor_serve_status(void *context, struct text body, struct buffer *reply,
                                     struct error *err);

/* Release it with health_free(). Only the emergency departments' table reads patients' records, so
 * a caller that wants no more than the problems can do without it. */
void monitor_take_snapshot(struct daemon *daemon, bool with_emergency, struct health *health);
