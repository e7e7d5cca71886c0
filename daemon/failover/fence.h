/* fence.h - keeps a daemon that has been replaced from sending a result, which could land on top of
 * a correction that its successor has sent. With SQLite there is no successor, and no fence. */
#pragma once

#include "daemon/daemon.h"
#include "net/connection.h"

/* Call it on each new connection to a destination. */
void fence_prepare(const struct daemon *daemon, const struct connection *connection);

/* As connection_send(), unless it is false: then another daemon may be sending, so try later. */
bool fence_send(struct daemon *daemon, struct connection *connection, struct text message);
