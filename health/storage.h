/* storage.h - the store's part of a snapshot, which is there whether or not the daemon runs. */
#pragma once

#include "health/snapshot.h"
#include "settings/settings.h"
#include "store/store.h"

/* Starts the table, for health_add_queue(). */
void health_add_queues(struct health *health);
void health_add_queue(struct health *health, const struct queue_status *queue,
                      const struct settings *settings);

void health_add_store(struct health *health, const struct store_status *store);
