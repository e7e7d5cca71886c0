/* network.h - what the listeners and connections of one event loop share. Use it, and everything
 * made from it, on that loop's thread only. */
#pragma once

#include "net/config.h"

#include <ev.h>

struct network;

/* Also ignores SIGPIPE, and raises the limit on descriptors as far as it may be. */
struct network *network_new(struct ev_loop *loop, struct network_limits limits);

/* Drops every connection, held or not, with no callbacks. Close the listeners first, and call this
 * from outside the loop. */
void network_free(struct network *network);

void network_set_limits(struct network *network, struct network_limits limits);

/* Stops or resumes the frames of every accepted connection, present and future, as
 * connection_pause() does for one. Replies still leave. */
void network_pause_intake(struct network *network, bool paused);

struct network_counts {
    size_t accepted; /* connections that are open now */
    size_t buffered; /* bytes that they hold */
    size_t unsent;   /* those of them with replies still to write */
    uint64_t shed;   /* closed so far, to make room for others */
};

struct network_counts network_counts(const struct network *network);

/* Has a timer fire once the loop has looked at its sockets again, unless it is about to already. */
static inline void take_turn_in_next_pass(struct ev_loop *loop, ev_timer *turn)
{
    if (!ev_is_active(turn) && !ev_is_pending(turn)) {
        ev_timer_set(turn, 0, 0);
        ev_timer_start(loop, turn);
    }
}
