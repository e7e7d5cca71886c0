/* timezone.h - a zone's offsets from UTC. Once open it never changes, and uses no global state. */
#pragma once

#include "base/calendar.h"
#include "base/error.h"

struct timezone_rules;

/* `name` is as in "Europe/London", or NULL for the system's zone. Returns NULL if it is unknown.
 * It changes TZ for a moment, so no other thread may be using the environment or local times. */
struct timezone_rules *timezone_open(const char *name, struct error *err);
void timezone_close(struct timezone_rules *zone);

/* Seconds east of UTC at that time. */
int timezone_offset(const struct timezone_rules *zone, int64_t time);

/* The time at which the zone's clocks read `local`. When they read it twice, this is the later of
 * the two that is not after `known_by`, failing that the earlier. */
int64_t timezone_resolve(const struct timezone_rules *zone, struct civil_time local,
                         int64_t known_by);
