/* earlier_readings.h - a patient's readings of one concept, whichever visits hold them. */
#pragma once

#include "scoring/state/stay.h"

struct reading_list {
    struct reading *items;
    size_t count, capacity;
};

/* In order of time, and then of value; rejected ones too. The score must declare the concept as a
 * source `across_visits`, or retention will not keep it. */
struct reading_list readings_in_any_visit(const struct stay *stay, enum concept concept,
                                          struct span span);
