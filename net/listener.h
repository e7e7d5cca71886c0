/* listener.h - accepts MLLP connections.
 *
 * When connections or descriptors run out, a newcomer takes the place of the oldest connection that
 * never sent a whole frame; failing that, of the longest idle one that is owed nothing. */
#pragma once

#include "net/connection.h"
#include "net/network.h"

struct listener;

/* Copies what it needs of the config. `tls` is config->tls loaded, or NULL. Each connection starts
 * with these events and this context. Returns NULL on failure; the error names the address. */
struct listener *listener_open(struct network *network, const struct listener_config *config,
                               struct tls_context *tls, const struct connection_events *events,
                               void *context, struct error *err);

/* Takes all but the address. Open connections stay, under the new limits. */
void listener_update(struct listener *listener, const struct listener_config *config,
                     struct tls_context *tls);

/* Frees the listener. Its connections carry on, and still use the events and the context. */
void listener_close(struct listener *listener);

/* Calls connection_finish() on each of its connections. */
void listener_finish_connections(struct listener *listener);

/* With the real port, if 0 was asked for. */
const struct address *listener_address(const struct listener *listener);
size_t listener_connection_count(const struct listener *listener);

/* A bound, listening, non-blocking socket, or -1. Sets the address's port if it is 0. */
int listening_socket(struct address *address, struct error *err);
