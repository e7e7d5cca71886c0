/* network.h - what the listeners and connections of one event loop share. Use it, and everything
 * made from it, on that loop's thread only. */
#pragma once

#include "net/events.h"

/* Also ignores SIGPIPE, and raises the limit on descriptors as far as it may be. */
struct network *network_new(struct ev_loop *loop, struct network_limits limits);

/* Drops every connection, held or not, with no callbacks. Close the listeners first, and call this
 * from outside the loop. */
void network_free(struct network *network);

void network_set_limits(struct network *network, struct network_limits limits);

/* Stops or resumes the frames of every accepted connection, present and future, as
 * connection_pause() does for one. Replies still leave. */
void network_pause_intake(struct network *network, bool paused);

struct network_counts network_counts(const struct network *network);
