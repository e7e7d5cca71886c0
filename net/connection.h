/* connection.h - one MLLP link, accepted or dialled, over TCP or TLS.
 *
 * Events come only from the loop, never from inside one of these calls, and any of these may be
 * called from an event. A connection is valid until `closed` returns, or while it is held. */
#pragma once

#include "net/closing.h"
#include "net/tls.h"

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
void connection_hold(struct connection *connection);
void connection_release(struct connection *connection);

/* No frame comes while it is paused, even of those already read. */
void connection_pause(struct connection *connection, bool paused);

/* Replaces the events with none, for an owner that is going away, and closes. */
void connection_abandon(struct connection *connection);
void connection_set_limits(struct connection *connection, struct connection_limits limits);

bool connection_was_opened(const struct connection *connection);
bool connection_is_closed(const struct connection *connection);
/* -1 until it is connected, and once it is closed. */
int connection_socket(const struct connection *connection);
/* Counts from 1 in each network, for logs. */
uint64_t connection_id(const struct connection *connection);
/* "10.1.2.3:40112", or the address dialled. */
const char *connection_peer(const struct connection *connection);

/* The rest is for the network and its listeners, which drive a connection. */

/* Takes over stream.fd, which is connected. */
void connection_start(struct connection *connection);
/* Does what could not be done from inside a call: writes, held-back frames, `closed`, freeing. */
void connection_attend(struct connection *connection);
/* Closes it if the peer is late. Call it on each tick of the network's clock. */
void connection_check_time(struct connection *connection);
