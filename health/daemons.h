/* daemons.h - the health of the daemons that share a store in PostgreSQL, as a group. */
#pragma once

#include "health/snapshot.h"

struct roster;

/* An empty roster, as while the database is away, gives no problems. */
void health_add_daemons(struct health *health, const struct roster *roster);
