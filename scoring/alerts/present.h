/* present.h - how a patient is now: where they are, and their current results.
 * Pagers and the ward list both go by this. It only reads, and what it gives lasts as long
 * as the workspace's arena.
 *
 * It is about the patient and not one visit, so that a transfer made as a discharge and an
 * admission, or a day case within a stay, neither ends an alert nor begins one. */
#pragma once

#include "scoring/scores/score.h"
#include "scoring/state/chain.h"

/* Why a result that escalates is current, although a complete one seems later. */
enum reprieve { REPRIEVE_NONE, REPRIEVE_SLOW_CLOCK, REPRIEVE_MERGE };

struct current {
    struct visit *visit;
    struct chain chain;
    enum reprieve reprieve;
    int64_t lag; /* how much later than its time it may have been taken */
    struct finding finding;
};

/* Why a score has no current result. */
enum absence { ABSENCE_NO_RESULT, ABSENCE_LEFT, ABSENCE_DIED };

/* What one score says of the patient now. */
struct current_results {
    const struct score *score;
    /* Latest first: the last that is complete or a notice, and the incomplete ones since. Then
     * any that are reprieved. */
    struct {
        struct current **items;
        size_t count, capacity;
    } results;
    enum absence absence;       /* if there are none */
    const struct current *last; /* the latest result, current or not; or NULL */
    enum reason exclusion;      /* why a set would not be scored now */
};

enum { MOST_PRESENT_VISITS = 12 };

struct present {
    struct workspace *workspace;
    const struct scoring_config *config;
    struct patient *patient;
    int64_t now;
    struct visit *stay; /* the inpatient or emergency visit that ADT has them in, or NULL */
    struct visit *visits[MOST_PRESENT_VISITS]; /* those that may hold a current result */
    size_t visit_count;
    struct current_results *by_score[MOST_SCORES];
};

/* The first is present.stay alone, which is quicker to find. */
struct visit *present_stay(struct workspace *workspace, const struct scoring_config *config,
                           struct patient *patient, int64_t now);
struct present present_open(struct workspace *workspace, const struct scoring_config *config,
                            struct patient *patient, int64_t now);

/* For a visit that may lie too far back to have been found. Call it before the functions below. */
void present_add_visit(struct present *present, struct visit *visit);

/* `score` is a place in config->scores. */
const struct current_results *present_results(struct present *present, size_t score);

/* The result of that time if it has not been withdrawn, current or not; or NULL. */
const struct current *present_result_at(const struct present *present, const struct score *score,
                                        int64_t time);

/* The visit that says where the patient with this result is. The result may be NULL, and so may the
 * answer. */
struct visit *present_place(const struct present *present, const struct current *current);

/* Adds a visit's latest results to the list, current or not, and drops those superseded. */
void present_gather(const struct present *present, struct current_results *currents,
                    struct visit *visit);

/* Why a set would not be scored now, where the patient with this result is. It may be NULL. */
enum reason present_exclusion(const struct present *present, const struct score *score,
                              const struct current *result);

/* The latest current result that is complete or a notice, or NULL. */
const struct current *current_superseding(const struct current_results *currents);
/* The same, if it is complete. */
const struct current *current_complete(const struct current_results *currents);

/* The result that a visit's reminder is about, if it stands and the patient has not left; or NULL.
 */
struct current *present_recall(const struct present *present, const struct score *score,
                               struct visit *visit, const struct reminder *reminder);
