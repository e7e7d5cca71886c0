/* feeds.h - the listeners, and the connections that they accept.
 *
 * Across a reload a feed is known by its address, or failing that by its port, and it keeps its
 * connections. Those of a feed that is removed get the replies that they are owed, and close. */
#pragma once

#include "daemon/daemon.h"
#include "net/listener.h"

/* It lasts as long as the daemon, since connections and exchanges may outlive its listener. */
struct feed {
    struct feed *next;
    struct daemon *daemon;
    struct listener *listener;              /* NULL once it has been removed */
    struct address address;                 /* as configured, so its port may be 0 */
    const struct listener_settings *wanted; /* during a reload: what it is to become, or NULL */
    size_t largest_message;
    bool strict_acks;
    struct feed_counters counters;
};

MUST_CHECK bool feeds_start(struct daemon *daemon, struct error *err);
MUST_CHECK bool feeds_prepare(struct daemon *daemon, const struct settings *next,
                              struct error *err);
void feeds_reload(struct daemon *daemon);
void feeds_drain(struct daemon *daemon);
void feeds_stop(struct daemon *daemon);
