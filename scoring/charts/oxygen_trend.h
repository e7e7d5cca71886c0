/* oxygen_trend.h - a sharp rise in the oxygen that a patient is given. */
#pragma once

#include "scoring/state/visits/stay.h"

#define OXYGEN_RISE_SPAN DAY

/* How long a rise stands if no amount follows it. Its own set may have come too late to alert. */
#define OXYGEN_RISE_STANDS HOUR

/* Whether the latest amount is the first to show one. After it, only a further rise counts. */
bool oxygen_is_rising(const struct stay *stay, int64_t time);
