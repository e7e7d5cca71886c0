/* destinations.h - the configured destinations, and what becomes of their queues when they change.
 *
 * A queue belongs to a name, or to a `former_name`. A new one starts empty. One that no destination
 * claims is kept and warned of, and carries on if it is claimed again. */
#pragma once

#include "daemon/daemon.h"

MUST_CHECK bool destinations_start(struct daemon *daemon, struct error *err);
void destinations_reload(struct daemon *daemon);
void destinations_drain(struct daemon *daemon);
bool destinations_are_drained(const struct daemon *daemon);
void destinations_stop(struct daemon *daemon);

/* Call whenever a queue may have grown. */
void destinations_wake(struct daemon *daemon);

/* Whether an alert that is still queued may have reached its pager all the same. */
bool destinations_may_have_sent(const struct daemon *daemon, const struct alert_ticket *ticket);

/* Whether any is working through a backlog. */
bool destinations_are_behind(const struct daemon *daemon);
