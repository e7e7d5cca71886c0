/* failover.h - a daemon's dealings with the others that share its store in PostgreSQL: it stands
 * by, takes over, signs the roster and serves the mailbox. With SQLite there is none.
 *
 * When the store is won or lost, this part breaks the loop, and daemon.c changes the role. */
#pragma once

#include "daemon/storage.h"
#include "health/snapshot.h"

struct failover *failover_start(struct runtime *runtime, struct storage *storage);
void failover_drain(struct failover *failover);
void failover_stop(struct failover *failover);

/* Makes the first try for the lock at once, so that a daemon is in its role when it is ready. */
void failover_begin(struct failover *failover);

/* It does not use the store. */
void failover_add_health(const struct failover *failover, struct health *health);

struct troubles;

/* Adds what the other daemons have seen of them, and from then on signs with them. Pass NULL before
 * they are freed. */
void failover_share_troubles(struct failover *failover, struct troubles *troubles);
