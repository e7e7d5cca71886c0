/* sets.h - the sets of observations that a deterioration model is fitted to.
 *
 * The feed is played with the live score in place, but where that would apply a model, its features
 * are kept as a row. Which result counts for a set, and what followed it, are then decided by the
 * code of `validate feed`. So the model learns from what it would have been served at the time. */
#pragma once

#include "analysis/validate/feed/feed_cases.h"
#include "scoring/models/deterioration_features.h"

/* Where a row's result stood in its stay, in hours. NAN if no pager would have been shown it. */
struct row_timing {
    float since_start;
    float to_event; /* infinite if none followed */
};

/* A zeroed one is ready for sets_begin(). It must not be moved afterwards. */
struct sets {
    int64_t horizon;
    struct scoring_config config; /* for the engine: the site's, with only NEWS2 and this score */
    struct feed_log log;          /* give it every output of the engine */
    struct {
        struct deterioration_features *items;
        size_t count, capacity;
    } rows;

    /* From sets_collect(). */
    struct targets targets;
    struct feed_cases cases;
    const struct target_cases *own, *news2;
    struct row_timing *timings; /* by row */

    struct arena arena;
};

/* Borrows from the configuration. */
void sets_begin(struct sets *sets, const struct scoring_config *config, int64_t horizon);

/* Once the feed has been played; the engine is not needed afterwards. `outcomes` may be NULL, and
 * `repeat` is the pager's repeat_minutes, in seconds. */
MUST_CHECK bool sets_collect(struct sets *sets, struct engine *engine,
                             const struct outcome_file *outcomes, int64_t repeat,
                             struct error *err);
void sets_free(struct sets *sets);

/* The sets that count, a stay at a time. */
static inline const struct feed_case *sets_first(const struct sets *sets)
{
    return sets->own->counted.items;
}

static inline const struct feed_case *sets_end(const struct sets *sets)
{
    return sets->own->counted.count ? sets_first(sets) + sets->own->counted.count
                                    : sets_first(sets);
}

/* A result carries the number of its row where its probability will be. */
static inline size_t row_of_case(const struct feed_case *item)
{
    return (size_t)item->prediction.value;
}

/* False if the result has no figures. */
static inline bool row_of_version(const struct result_version *version, size_t *row)
{
    *row = isnan(version->probability) ? 0 : (size_t)version->probability;
    return !isnan(version->probability);
}

/* That row's NEWS2 total, as far as it was known. */
int sets_news2(const struct sets *sets, size_t row);
