/* intake.h - takes frames in the order in which they arrive, and releases each reply, in that same
 * order, once its message is on disk. */
#pragma once

#include "daemon/delivery/destinations.h"
#include "daemon/intake/exchange.h"

struct intake *intake_start(struct runtime *runtime, struct storage *storage,
                            struct monitor *monitor, struct network *network,
                            const struct destinations *destinations);
void intake_drain(struct intake *intake);
bool intake_is_drained(const struct intake *intake);
void intake_stop(struct intake *intake);

void intake_add(struct intake *intake, struct feed *feed, struct connection *connection,
                struct mllp_frame frame);

/* Call whenever store_durable() may have moved. */
void intake_answer_durable(struct intake *intake);

/* After the store has failed: closes every connection that is owed a reply, without one. */
void intake_cut_off(struct intake *intake);
