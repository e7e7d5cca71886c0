/* feed_target.h - the part of a feed's report that is about one score and one outcome. */
#pragma once

#include "analysis/validate/assessment.h"
#include "analysis/validate/feed_cases.h"

struct feed_target {
    int index;
    const struct feed_cases *cases;
    const struct feed_log *log;
    bool outcomes_from_file;
};

/* Whether it has any result, counted or left out. */
bool feed_target_has_results(const struct feed_target *target);

struct predictions feed_target_predictions(const struct feed_target *target, bool complete_only);

/* Whether intensive care is part of its outcome, but no transfer to it can have been seen. */
bool feed_target_misses_intensive_care(const struct feed_target *target);

/* Adds its verdict and section, and an object under its name to the open JSON object. */
void feed_target_add(struct report *report, const struct feed_target *target,
                     const struct assessment_plan *plan);
