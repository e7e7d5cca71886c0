/* destination.h - the link to one destination, with one result in flight.
 *
 * A result is delivered when a reply with its id accepts it. send_order.h decides what follows a
 * refusal or a silence. A failure to connect counts against no result. */
#pragma once

#include "daemon/delivery/alerts.h"

struct destination;

/* These two borrow the settings until the next update. */
struct destination *destination_new(struct runtime *runtime, struct store *store,
                                    struct network *network, struct alerts *alerts,
                                    const struct destination_settings *settings);
/* Keeps the connection, unless it is to another address, or TLS has been turned on or off. */
void destination_update(struct destination *destination,
                        const struct destination_settings *settings);
void destination_free(struct destination *destination);

/* Sends the next result, unless it is busy or must wait. */
void destination_wake(struct destination *destination);

/* From now on it finishes what is in flight, and starts nothing. */
void destination_halt(struct destination *destination);

/* Connecting or awaiting a reply, and not in an outage. */
bool destination_is_busy(const struct destination *destination);

/* It awaits a reply, and results are piling up behind that one. */
bool destination_is_behind(const struct destination *destination);

struct destination_counters *destination_counters(struct destination *destination);

bool destination_may_have_sent(const struct destination *destination,
                               const struct alert_ticket *ticket);
