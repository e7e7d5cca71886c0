/* oxygen_trend.h - a sharp rise in the oxygen that a patient is given. */
#pragma once

#include "scoring/state/stay.h"

#define OXYGEN_RISE_SPAN DAY

/* Whether the set at that time is the first to show one. After it, only a further rise counts. */
bool oxygen_is_rising(const struct stay *stay, int64_t time);
