/* connection.h - one MLLP link, accepted or dialled, over TCP or TLS.
 *
 * Events come only from the loop, never from inside one of these calls, and any of these may be
 * called from an event. A connection is valid until `closed` returns, or while it is held. */
#pragma once

#include "net/network.h"
#include "net/tls.h"

struct connection;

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

/* Looks the name up without blocking, and tries each of its addresses. Borrows only the events.
 * `tls` may be NULL. What is sent before `opened` waits for it. */
struct connection *connection_dial(struct network *network, const struct address *address,
                                   struct tls_context *tls, struct connection_limits limits,
                                   const struct connection_events *events, void *context);

/* Frames the message, and writes it at once. Like the next, it copies what cannot be written
 * yet, and does nothing on a closed connection. */
void connection_send(struct connection *connection, struct text message);
/* The same for bytes that are framed already, such as those of ack_add_frames(). */
void connection_write(struct connection *connection, struct text frames);

/* A hold is a reply owed. It keeps the connection valid, and open for a peer that has finished
 * sending. An accepted connection gives no frames while it has CONNECTION_MOST_HOLDS, nor while
 * its peer leaves replies unread. */
enum { CONNECTION_MOST_HOLDS = 1024 };
void connection_hold(struct connection *connection);
void connection_release(struct connection *connection);

/* No frame comes while it is paused, even of those already read. */
void connection_pause(struct connection *connection, bool paused);

/* Gives no more frames, and closes once nothing is held and everything is written. */
void connection_finish(struct connection *connection);
/* Closes now, and drops what is unsent. `closed` follows with a copy of the cause. */
void connection_close(struct connection *connection, const char *cause);

/* Replaces the events with none, for an owner that is going away, and closes. */
void connection_abandon(struct connection *connection);
void connection_set_limits(struct connection *connection, struct connection_limits limits);

bool connection_was_opened(const struct connection *connection);
bool connection_is_closed(const struct connection *connection);
size_t connection_unsent(const struct connection *connection);
/* -1 until it is connected, and once it is closed. */
int connection_socket(const struct connection *connection);
/* Counts from 1 in each network, for logs. */
uint64_t connection_id(const struct connection *connection);
/* "10.1.2.3:40112", or the address dialled. */
const char *connection_peer(const struct connection *connection);
