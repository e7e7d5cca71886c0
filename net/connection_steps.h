/* connection_steps.h - how the network and its listeners drive a connection. Private to net/. */
#pragma once

#include "net/state.h"

/* Takes over stream.fd, which is connected. */
void connection_start(struct connection *connection);
/* Does what could not be done from inside a call: writes, held-back frames, `closed`, freeing. */
void connection_attend(struct connection *connection);
/* Closes it if the peer is late. Call it on each tick of the network's clock. */
void connection_check_time(struct connection *connection);
