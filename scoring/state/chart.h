/* chart.h - files observations in a visit: new readings, corrections and deletions. */
#pragma once

#include "scoring/state/ledger.h"

/* The observations are those of one message, in its order. */
void chart_observations(struct ledger *ledger, struct visit *visit,
                        const struct observation *observations, size_t count);
