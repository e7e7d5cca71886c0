/* feeds.h - the listeners, and the connections that they accept.
 *
 * Across a reload a listener is known by its address, or failing that by its port, and it keeps its
 * connections. Those of one that is removed get the replies that they are owed, and close. */
#pragma once

#include "daemon/intake/intake.h"

/* It listens from the first feeds_prepare(). */
struct feeds *feeds_new(struct runtime *runtime, struct network *network, struct intake *intake);
MUST_CHECK bool feeds_prepare(struct feeds *feeds, const struct settings *next, struct error *err);
void feeds_reload(struct feeds *feeds);
void feeds_drain(struct feeds *feeds);
void feeds_stop(struct feeds *feeds);
