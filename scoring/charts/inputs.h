/* inputs.h - which of a stay's readings counts for a parameter. */
#pragma once

#include "scoring/charts/points.h"

/* A parameter that is being looked for. */
struct search_for {
    const struct stay *stay;
    const struct parameter *parameter;
    const struct conditions *patient;
    int age; /* or -1 */
};

/* The kinds of reading that can supply it. They last as long as `room`. */
struct kinds input_kinds(const struct parameter *parameter, enum origin origin,
                         struct kind_list *room);

/* Of the readings at one time, the one that counts: ACVPU before a coma score, and otherwise the
 * one that scores highest. Readings from `from` to `to` may then decide the level of consciousness.
 */
struct scored_reading input_pick(const struct search_for *search, struct readings *readings,
                                 int64_t from, int64_t to);

/* The latest that still counts at a time. "On oxygen" does for `oxygen_carried`. */
struct scored_reading input_in_force(const struct search_for *search, int64_t time,
                                     int64_t oxygen_carried);
