/* failover.h - a daemon's dealings with the others that share its store in PostgreSQL: it stands
 * by, takes over, signs the roster and serves the mailbox. With SQLite it does nothing.
 *
 * When the store is won or lost, this part breaks the loop, and daemon.c changes the role. */
#pragma once

#include "daemon/daemon.h"
#include "health/snapshot.h"

MUST_CHECK bool failover_start(struct daemon *daemon, struct error *err);
void failover_drain(struct daemon *daemon);
void failover_stop(struct daemon *daemon);

/* Makes the first try for the lock at once, so that a daemon is in its role when it is ready. */
void failover_begin(struct daemon *daemon);

/* It does not use the store. */
void failover_add_health(const struct daemon *daemon, struct health *health);

struct troubles;

/* Takes up what the other daemons have seen of them. */
void failover_recall_troubles(const struct daemon *daemon, struct troubles *troubles);
