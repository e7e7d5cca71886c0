/* feed_comparison.h - pairs the results of two of a feed's scores, for comparison.h. */
#pragma once

#include "analysis/validate/feed/feed_target.h"

/* False, with the reason, unless the two predict the same thing at the same moments. */
MUST_CHECK bool feed_can_compare(const struct target *first, const struct target *second,
                                 struct error *err);

void feed_comparison_add(struct report *report, const struct feed_target *first,
                         const struct feed_target *second);
