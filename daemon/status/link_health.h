/* link_health.h - the feeds' and the destinations' tables in a snapshot. */
#pragma once

#include "daemon/runtime.h"
#include "health/snapshot.h"
#include "store/store.h"

void health_add_feeds(struct health *health, const struct runtime *runtime);
void health_add_destinations(struct health *health, const struct runtime *runtime,
                             struct store *store);
