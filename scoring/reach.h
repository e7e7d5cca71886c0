/* reach.h - which results a change can alter, from what each score declares of its sources. */
#pragma once

#include "scoring/scores/score.h"
#include "scoring/state/changes.h"

struct times {
    int64_t *items;
    size_t count, capacity;
};

/* Also drops repeats. */
void times_sort(struct times *times);

/* Whether any score uses the readings of a patient's earlier visits. */
bool reach_spans_visits(const struct scoring_config *config);

/* Passes changes on to the patient's later visits, where some score looks that far. */
void reach_later_visits(struct changes *changes);

/* For a score with one result in a visit: whether a changed reading can alter that. */
bool reach_includes_visit(const struct stay *stay, const struct score *score);

/* For one that repeats. Adds the times that the visit's changes reach, in order. If there are more
 * than `limit` it returns false, and *hull takes them all in. */
bool reach_changed_times(const struct stay *stay, const struct score *score, size_t limit,
                         struct times *times, struct span *hull);

/* Adds the times in a span at which the visit has a result, or could have. It stops after about
 * `limit`, and returns the time up to which it has added them all. */
int64_t reach_times_in(const struct stay *stay, const struct score *score, struct span span,
                       size_t limit, struct times *times);

/* The latest such time up to `to`, or NO_TIME. Only readings of those kinds are looked at. */
int64_t reach_latest_time(const struct stay *stay, const struct score *score, struct kinds kinds,
                          int64_t to);

/* Whether some score can still use a reading in a visit that starts at `from` or later. */
bool reach_outlasts_visit(const struct scoring_config *config, enum concept concept, int64_t time,
                          int64_t from);
