/* feed_check.h - judges whether a feed is giving the scores that it should. The daemon's status and
 * `acuity inspect` both report what it finds. Nothing that it gives out is patient data. */
#pragma once

#include "scoring/engine.h"

struct feed_check;

enum feed_span {
    FEED_LIVE,   /* judged by its latest messages, so that a problem ends with its cause */
    FEED_SAMPLE, /* judged as a whole */
};

struct feed_check *feed_check_new(enum feed_span span);
void feed_check_free(struct feed_check *check);

/* Takes any output of the engine. `now` is by the wall clock. */
void feed_check_see(struct feed_check *check, const struct scoring_config *config,
                    const struct engine_output *output, int64_t now);

/* For a change of settings, which may have mended the mapping or the time zone. */
void feed_check_start_afresh(struct feed_check *check);

struct feed_problem {
    const char *name; /* as in conf/problems.csv */
    const char *words;
};

struct feed_problems {
    struct feed_problem *items;
    size_t count, capacity;
};

/* The list lives in the arena. */
struct feed_problems feed_check_problems(const struct feed_check *check, int64_t now,
                                         struct arena *arena);

PRINTF_LIKE(4)
void feed_problems_add(struct feed_problems *problems, struct arena *arena, const char *name,
                       const char *format, ...);
