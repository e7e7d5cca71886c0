/* stand_in.h - answers for the loop while that is held up by the database.
 *
 * The loop calls the store and waits, which keeps every part simple. Should one wait grow long, a
 * second thread serves the status and the watchdog, and heeds a request to stop. The two never run
 * at once: the loop's thread holds a lock, and lets go of it only while it waits. */
#pragma once

#include "daemon/daemon.h"

MUST_CHECK bool stand_in_start(struct daemon *daemon, struct error *err);
void stand_in_stop(struct daemon *daemon);

/* On the second thread, how long the loop has waited; the store must not be used. Otherwise 0. */
double stand_in_seconds(void);
