/* feed_target.h - the part of a feed's report that is about one score and one outcome. */
#pragma once

#include "analysis/validate/feed/feed_cases.h"

struct feed_target {
    const struct target *target;
    const struct feed_log *log;
    const struct feed_cases *all;
    const struct target_cases *cases;
    const struct target_cases *earlier; /* of an earlier period, or NULL */
    size_t earlier_patients;
    bool file_has_times;
    size_t file_events;
    struct target_plan chosen;
};

/* Whether its alerts can be set against the times of events. */
bool feed_target_has_episodes(const struct feed_target *target);

/* For the caller to free. The cut-off is a place in the plan. */
struct spell_tally *feed_target_tally(const struct feed_target *target, size_t cutoff);

/* Whether intensive care is part of its outcome, but no transfer to it can have been seen. */
bool feed_target_misses_intensive_care(const struct feed_target *target);

/* Adds its verdict and section, and an object under its name to the open JSON object. */
void feed_target_add(struct report *report, const struct feed_target *target);
