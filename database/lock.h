/* lock.h - makes one process at a time the writer of a database on a server.
 *
 * The lock is a session's advisory lock, so it ends with its connection. Taking it raises an epoch,
 * which every commit checks. The holder's commits carry a heartbeat, and a process that waits for
 * the lock ends the session of one that has fallen silent. docs/failover.md gives the pauses. */
#pragma once

#include <stdbool.h>
#include <time.h>

struct database;

/* It is monotonic, and runs on while the machine is suspended. */
#define LEASE_CLOCK CLOCK_BOOTTIME
double lease_clock(void);

/* Call it once, on a new connection that may write. It refuses a server that could lose a commit,
 * and makes the tables of the lock, the roster and the mailbox if they are missing. */
void db_join(struct database *db);

/* Call it several times a second until it is true, or the connection fails. Once it is true,
 * everything that can be read is as durable as a commit. */
bool db_take_lock(struct database *db);

/* Lets the next holder act at once. Call it last, and only after all such action has ended. */
void db_give_up_lock(struct database *db);

/* Until when the holder may act outside the database, sure that no other does; or 0. It may take a
 * round trip to find out. */
double db_lease_end(struct database *db);
