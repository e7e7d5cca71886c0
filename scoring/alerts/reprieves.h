/* reprieves.h - results that escalate, and only seem to have been superseded: one from a clock that
 * may be slow, or from a stay that a merge may have joined in error. */
#pragma once

#include "scoring/alerts/present.h"

/* Adds them after the other current results, and lifts an exclusion that may not be theirs. */
void reprieves_add(const struct present *present, struct current_results *currents);
