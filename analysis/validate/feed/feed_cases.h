/* feed_cases.h - pairs each result of a feed, as it stood before its outcome was known, with that
 * outcome. */
#pragma once

#include "analysis/validate/feed/feed_groups.h"
#include "analysis/validate/feed/targets.h"
#include "analysis/validate/outcome_file.h"

struct feed_case {
    struct prediction prediction;
    int64_t time;
    uint32_t stay;       /* in `stays` */
    uint32_t membership; /* in the groups' `memberships` */
    int16_t points;
    bool complete, escalates;
    uint8_t omission; /* an enum omit_reason */
};

struct feed_case_list {
    struct feed_case *items;
    size_t count, capacity;
};

struct tally {
    size_t results, patients;
    uint32_t last_patient;
};

struct target_cases {
    struct feed_case_list counted;
    struct feed_case_list left_out; /* only if the scope keeps rows */
    struct tally omitted[OMIT_COUNT];
    size_t undisposed; /* taken to have gone home, with no disposition to say so */

    /* For a score that repeats. */
    struct watch watch;
    struct {
        struct spell_place {
            uint32_t stay, membership; /* as the spell ended */
        } * items;
        size_t count, capacity;
    } places;
};

/* Whether it has any result, counted or left out. */
bool target_cases_has_results(const struct target_cases *cases);

/* In the cases' order. */
struct predictions target_cases_predictions(const struct target_cases *cases, size_t patients,
                                            bool complete_only);

struct feed_scope {
    const struct targets *targets;
    int64_t since, last;                 /* of the results */
    int64_t until;                       /* the end of follow-up */
    const struct outcome_file *outcomes; /* or NULL */
    const struct group_fields *fields;
    int64_t repeat; /* in place of the pagers' repeat_minutes, in seconds; or -1 */
    bool keeps_rows;
};

struct feed_cases {
    struct target_cases targets[MOST_TARGETS]; /* of those that are wanted */
    struct feed_groups groups;
    size_t patients;
    struct {
        struct stay_names {
            struct text patient, authority, visit; /* empty unless the scope keeps rows */
            uint64_t training_key;
        } * items;
        size_t count, capacity;
    } stays;
    struct arena arena;
};

/* The engine is the one whose outputs the log was given. Free the cases even after a failure. */
MUST_CHECK bool feed_cases_collect(struct feed_cases *cases, struct feed_log *log,
                                   struct engine *engine, const struct feed_scope *scope,
                                   struct error *err);
void feed_cases_free(struct feed_cases *cases);

/* That of each counted case's stay, for the caller to free. */
uint64_t *feed_cases_training_keys(const struct feed_cases *all, const struct target_cases *cases,
                                   bool complete_only, size_t *count);
