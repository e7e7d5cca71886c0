/* filing.h - files observations in a visit: new readings, corrections and deletions. */
#pragma once

#include "scoring/state/changes.h"

/* How many readings each way a correction that names no known time is looked for among. */
enum { CORRECTION_REACH = 250 };

/* The observations are those of one message, in its order. */
void file_observations(struct changes *changes, struct visit *visit,
                       const struct observation *observations, size_t count);

/* Removes the values of a request that has been cancelled. */
void file_cancellation(struct changes *changes, struct visit *visit,
                       const struct cancelled_request *request);

/* Whether the stay has a final value of the same code and time under another filler number. */
bool filing_has_rival(const struct stay *stay, const struct observation *observation);
