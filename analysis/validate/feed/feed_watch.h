/* feed_watch.h - replays for a pager the results that a stay had, as and when they were issued. */
#pragma once

#include "analysis/validate/feed/labels.h"
#include "analysis/validate/feed/targets.h"

/* Adds the stay's spells, and the results that were current in them up to `last`. Call it for each
 * visit: an emergency visit and its admission are added once. It points into the log's versions,
 * which must not move afterwards. */
void feed_watch_stay(struct watch *watch, const struct labeller *labeller,
                     const struct target *target, const struct stay *stay, int64_t last);
