/* destination.h - sends one queue to its destination, in order, with one result in flight.
 *
 * A result leaves the queue when a reply with its id accepts it, or when it has been refused too
 * often and is parked. Silence, a broken connection and any other reply only bring a repeat. */
#pragma once

#include "daemon/daemon.h"

struct destination;

/* These two borrow the settings until the next update. */
struct destination *destination_new(struct daemon *daemon,
                                    const struct destination_settings *settings);
/* Keeps the connection, unless it is to another address, or TLS has been turned on or off. */
void destination_update(struct destination *destination,
                        const struct destination_settings *settings);
void destination_free(struct destination *destination);

/* Sends the head of the queue, unless it is busy or must wait. */
void destination_wake(struct destination *destination);

/* From now on it finishes what is in flight, and starts nothing. */
void destination_halt(struct destination *destination);

/* Connecting or awaiting a reply, and not in an outage. */
bool destination_is_busy(const struct destination *destination);

/* It has gone from one result straight on to the next several times in a row. */
bool destination_is_behind(const struct destination *destination);

struct destination_counters *destination_counters(struct destination *destination);
