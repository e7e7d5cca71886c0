/* link_health.h - the feeds' and the destinations' tables in a snapshot. */
#pragma once

#include "daemon/daemon.h"
#include "health/snapshot.h"

void health_add_feeds(struct health *health, const struct daemon *daemon);
void health_add_destinations(struct health *health, const struct daemon *daemon);
