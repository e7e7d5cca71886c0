/* feed_cases.h - pairs each result of a feed, as it stood before its outcome was known, with that
 * outcome. */
#pragma once

#include "analysis/stats/predictions.h"
#include "analysis/validate/follow_up.h"
#include "analysis/validate/outcome_file.h"

/* A target is a score with one outcome. Each score's own has its id, and the others follow. */
enum { TARGET_GAPS_RETURN = BUILT_IN_SCORES, TARGET_COUNT };

struct target {
    const char *name, *title;
    enum score_id score;
    follower follow;
    int64_t horizon;
};

struct target target_of(int index);

enum dimension { BY_SEX, BY_AGE, BY_UNIT, BY_MONTH, DIMENSION_COUNT };

struct feed_case {
    struct prediction prediction;
    uint32_t groups[DIMENSION_COUNT]; /* numbers in the dimension's labels */
    int16_t points;
    bool complete, escalates;
};

struct tally {
    size_t results, patients;
    uint32_t last_patient;
};

struct target_cases {
    struct feed_case *items;
    size_t count, capacity;
    struct tally omitted[OMIT_COUNT];
    size_t undisposed; /* taken to have gone home, with no disposition to say so */
};

struct feed_scope {
    int64_t since, until;                /* of the results; `until` also ends follow-up */
    const struct outcome_file *outcomes; /* or NULL */
    int outcomes_target;
};

struct feed_cases {
    struct target_cases targets[TARGET_COUNT];
    struct text_lookup labels[DIMENSION_COUNT];
    size_t patients;
};

/* The engine is the one whose outputs the log was given. Free the cases even after a failure. */
MUST_CHECK bool feed_cases_collect(struct feed_cases *cases, struct feed_log *log,
                                   struct engine *engine, const struct feed_scope *scope,
                                   struct error *err);
void feed_cases_free(struct feed_cases *cases);
