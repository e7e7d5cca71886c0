/* earlier_readings.h - a patient's readings of one concept, whichever visits hold them. */
#pragma once

#include "scoring/state/visits/stay.h"

struct reading_list {
    struct reading *items;
    size_t count, capacity;
};

/* The latest, up to about `most`, in order of time and then of value; rejected ones too. The caller
 * frees `items`, since one message can ask hundreds of times. The score must declare the concept as
 * a source `across_visits`, or retention will not keep it. */
struct reading_list readings_in_any_visit(const struct stay *stay, enum concept concept,
                                          struct span span, size_t most);
