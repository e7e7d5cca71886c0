/* feed_breakdowns.h - a target's results, broken down by each of a feed's groupings. */
#pragma once

#include "analysis/validate/breakdown.h"
#include "analysis/validate/feed/feed_target.h"

/* The rows must be in the cases' order. `tallies` are at the main cut-off, or NULL. By an ethnicity
 * that the feed never sent, it has no title and no rows. */
struct breakdown feed_break_down(const struct feed_target *target, const struct predictions *rows,
                                 const struct spell_tally *tallies, size_t dimension);

/* With a group for each total, and none that crosses a cut-off. */
struct breakdown feed_break_down_by_points(const struct feed_target *target,
                                           const struct predictions *rows);
