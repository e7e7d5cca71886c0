/* oxygen_given.h - how much oxygen a patient has, and whether a machine gives it. */
#pragma once

#include "scoring/charts/inputs.h"

/* For an alternative of on_oxygen: the flow, the concentration or the support that still holds. */
struct scored_reading oxygen_given(const struct search_for *search, int64_t time, int64_t carried);
