/* closing.h - how a connection ends. Its owner includes connection.h. */
#pragma once

#include "net/events.h"

/* Gives no more frames, and closes once nothing is held and everything is written. */
void connection_finish(struct connection *connection);
/* Closes now, and drops what is unsent. `closed` follows with a copy of the cause. */
void connection_close(struct connection *connection, const char *cause);
PRINTF_LIKE(2) void connection_fail(struct connection *connection, const char *format, ...);

/* The bytes that a close would drop. */
size_t connection_unsent(const struct connection *connection);
