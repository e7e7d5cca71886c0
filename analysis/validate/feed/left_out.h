/* left_out.h - tells of the results that a feed's validation could not count. */
#pragma once

#include "analysis/validate/assessment.h"
#include "analysis/validate/feed/feed_cases.h"

const char *left_out_key(enum omit_reason reason);

/* Adds sentences, for the verdict, if many were lost or too few were left to be `measured`. What
 * casts no doubt on the figures goes in `remarks`. */
void left_out_add_reservation(struct buffer *out, struct buffer *remarks,
                              const struct target_cases *cases, bool measured);

/* Adds a table, and "left_out" to the open JSON object. */
void left_out_add(struct report *report, const struct target_cases *cases);
