/* counting.h - counts a correlation's events in the windows around one index event. */
#pragma once

#include "analysis/cohort/events.h"

/* Zero it, and set the first two. The caller frees seen.items. */
struct counting {
    const struct correlation *correlation;
    const struct events *events;
    struct id_list seen;
};

/* Whether the count is within the correlation's limits. */
bool counting_holds(struct counting *counting, const struct event *index);
