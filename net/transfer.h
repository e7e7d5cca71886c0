/* transfer.h - moves frames in and out of an open connection, with one read and one write for a
 * message. Private to net/. */
#pragma once

#include "net/state.h"

bool transfer_wants_frames(const struct connection *connection);
void transfer_read(struct connection *connection);
void transfer_write(struct connection *connection);
