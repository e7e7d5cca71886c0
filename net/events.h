/* events.h - what a network and its connections tell their owner, and when. */
#pragma once

#include "net/config.h"

#include <ev.h>

struct network;
struct connection;

enum { CONNECTION_MOST_HOLDS = 1024 }; /* see connection_hold() */

/* Causes are in plain words, and hold nothing of a message. Only `frame` must be set. */
struct connection_events {
    /* Connected, and past any TLS handshake. */
    void (*opened)(void *context, struct connection *connection);
    /* The frame lasts only for the call. */
    void (*frame)(void *context, struct connection *connection, struct mllp_frame frame);
    /* The last event, once for every connection, opened or not: so also for a failed dial or
     * handshake, and for a peer that is not allowed. `cause` is NULL after an orderly end. */
    void (*closed)(void *context, struct connection *connection, const char *cause);
};

struct network_counts {
    size_t accepted; /* connections that are open now */
    size_t buffered; /* bytes that they hold */
    size_t unsent;   /* those of them with replies still to write */
    uint64_t shed;   /* closed so far, to make room for others */
};

/* The order of work in one pass of the loop, from first to last. */
enum {
    PRIORITY_ACCEPTED = EV_MAXPRI, /* reading the connections that a listener has accepted */
    PRIORITY_AFTER_ACCEPTED = 1,
    PRIORITY_USUAL = 0,
    PRIORITY_LISTENER = -1,
    PRIORITY_LAST = EV_MINPRI,
};

/* Has a timer fire once the loop has looked at its sockets again, unless it is about to already. */
static inline void take_turn_in_next_pass(struct ev_loop *loop, ev_timer *turn)
{
    if (!ev_is_active(turn) && !ev_is_pending(turn)) {
        ev_timer_set(turn, 0, 0);
        ev_timer_start(loop, turn);
    }
}
