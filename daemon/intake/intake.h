/* intake.h - takes frames in the order in which they arrive, and releases each reply, in that same
 * order, once its message is on disk. */
#pragma once

#include "daemon/intake/feeds.h"

MUST_CHECK bool intake_start(struct daemon *daemon, struct error *err);
void intake_drain(struct daemon *daemon);
bool intake_is_drained(const struct daemon *daemon);
void intake_stop(struct daemon *daemon);

void intake_add(struct daemon *daemon, struct feed *feed, struct connection *connection,
                struct mllp_frame frame);

/* Call whenever store_durable() may have moved. */
void intake_answer_durable(struct daemon *daemon);

/* After the store has failed: closes every connection that is owed a reply, without one. */
void intake_cut_off(struct daemon *daemon);
