/* compose.h - builds criteria and groups from others, in an arena. What a part points to is never
 * changed, so one part can serve in many wholes. */
#pragma once

#include "analysis/cohort/definition.h"

#define ANY_TIME ((struct window){-ENDLESS, ENDLESS})

/* The events must fall on at least so many dates in the window. */
static inline struct correlation compose_dates(struct criterion events, int64_t least,
                                               struct window window)
{
    return (struct correlation){events,         {window},         1, .counted = COUNT_START_DATES,
                                .least = least, .most = INT64_MAX};
}

struct group compose_group(struct arena *arena, struct correlation correlation);

/* Those of the events around which the group holds. */
struct criterion compose_around(struct arena *arena, struct criterion events, struct group group);

/* A person's first events, if they lie so far into an observation period. For someone with no
 * period, they must come so long after the first visit. For a definition of the whole record. */
struct criterion compose_washout(struct arena *arena, struct criterion events, int32_t days);
