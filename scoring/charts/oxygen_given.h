/* oxygen_given.h - how much oxygen a patient has, and whether a machine gives it. */
#pragma once

#include "scoring/charts/inputs.h"

/* Many wards chart a device only when it changes. So it holds this long while oxygen is still being
 * charted. No window is longer. */
#define DEVICE_HOLDS (7 * DAY)

/* For an alternative of on_oxygen: the flow, the concentration or the support that still holds. */
struct scored_reading oxygen_given(const struct search_for *search, int64_t time, int64_t carried);
