/* destinations.h - the configured destinations, and what becomes of their queues when they change.
 *
 * A queue belongs to a name, or to a `former_name`. A new one starts empty. One that no destination
 * claims is kept and warned of, and carries on if it is claimed again. */
#pragma once

#include "daemon/delivery/alerts.h"

struct destinations *destinations_start(struct runtime *runtime, struct store *store,
                                        struct network *network, struct alerts *alerts);
void destinations_reload(struct destinations *destinations);
void destinations_drain(struct destinations *destinations);
bool destinations_are_drained(const struct destinations *destinations);
void destinations_stop(struct destinations *destinations);

/* Call whenever a queue may have grown. */
void destinations_wake(struct destinations *destinations);

/* Whether any is working through a backlog. */
bool destinations_are_behind(const struct destinations *destinations);
