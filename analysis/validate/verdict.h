/* verdict.h - an assessment in plain words. A score is called good only when the whole of each
 * interval is good, so few data can never reassure. docs/validation.md has the rules. */
#pragma once

#include "analysis/validate/assessment.h"

/* The range within which observed / expected and the calibration slope count as accurate. */
#define LEAST_ACCURATE 0.8
#define MOST_ACCURATE 1.25

/* Adds the verdict to the report, and as "verdict" to its open JSON object. `name` starts the
 * headline. `reservations` is sentences, each followed by a space, or ""; any rules out "good". */
void verdict_add(struct report *report, const char *name, const struct assessment *assessment,
                 const char *reservations);

/* For a score that could not be assessed at all. */
void verdict_add_unknown(struct report *report, const char *name, const char *why);
