/* sets.h - which of a message's vital signs were taken together. */
#pragma once

#include "scoring/state/readings/reading.h"

static inline bool observation_has_value(const struct observation *observation)
{
    return observation->action == OBSERVATION_STATE || observation->action == OBSERVATION_CORRECT;
}

static inline bool observation_is_vital_sign(const struct observation *observation)
{
    return observation_has_value(observation) &&
           concept_is_vital_sign(observation->values[0].concept);
}

/* For each observation, the time of its set; or its own, if it is in none. */
const int64_t *set_times_of(struct arena *arena, const struct observation *observations,
                            size_t count);
