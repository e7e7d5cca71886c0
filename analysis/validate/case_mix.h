/* case_mix.h - observed against expected outcomes: at each score, and between units or months.
 * Each adds to the report, and a member to its open JSON object. */
#pragma once

#include "analysis/validate/breakdown.h"

/* `by_points` has a group for each score. Adds the chi-squared test, unless patients repeat. */
void case_mix_add_scores(struct report *report, const struct breakdown *by_points,
                         const struct assessment *whole);

/* Compares the groups after allowing for how ill their patients were, with a funnel plot for each
 * breakdown. `whole` covers them all. */
void case_mix_add_comparisons(struct report *report, const struct breakdown *breakdowns,
                              size_t count, const struct assessment *whole);

/* Adds a sentence, for the verdict, that names every group outside the funnel. It is a reservation
 * if any differs by enough to matter, and otherwise a remark. */
void case_mix_name_outliers(struct buffer *reservations, struct buffer *remarks,
                            const struct breakdown *breakdowns, size_t count,
                            const struct assessment *whole);
