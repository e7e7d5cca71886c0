/* fence.h - keeps a daemon that has been replaced from sending a result, which could land on top of
 * a correction that its successor has sent. With SQLite there is no successor, and no fence. */
#pragma once

#include "daemon/runtime.h"
#include "net/connection.h"
#include "store/store.h"

/* Call it on each new connection to a destination. */
void fence_prepare(const struct runtime *runtime, const struct connection *connection);

/* As connection_send(), unless it is false: then another daemon may be sending, so try later. */
bool fence_send(const struct runtime *runtime, struct store *store, struct connection *connection,
                struct text message);
