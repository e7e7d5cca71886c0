/* labels.h - what followed each result: by the feed's own events, or by an outcomes file.
 * Validation and training both label with this, so a model is judged on what it was taught.
 *
 * Give feed_log_add() every output of the engine. Then call labeller_begin(), and from
 * registry_each_visit() call labeller_turn_to() before asking about the stay's results. */
#pragma once

#include "analysis/validate/feed/follow_up.h"
#include "analysis/validate/outcome_file.h"

struct labeller {
    /* The caller sets these, and zeroes the rest. */
    const struct outcome_file *file; /* or NULL, for the feed's own events */
    size_t score;                    /* the place in the configuration of the file's score */
    int64_t until;                   /* the feed is taken to end then; or END_OF_TIME */

    uint32_t patient; /* of the stay in hand. The file's patients come first, then the feed's. */
    size_t patients;  /* every number so far is below this */

    struct course course;
    int64_t patient_key;
    uint32_t feed_patient;
    uint32_t row;     /* the stay's in the file, or NOT_FOUND */
    uint8_t *matches; /* how many stays with a result have each row's visit number, up to 2 */
};

/* Free the labeller even after a failure. */
MUST_CHECK bool labeller_begin(struct labeller *labeller, struct feed_log *log,
                               struct engine *engine, struct error *err);
void labeller_free(struct labeller *labeller);

void labeller_turn_to(struct labeller *labeller, const struct stay *stay);

/* Whether the event came within the horizon of a result for that time. It counts only if there is
 * no omission. `follow` reads the feed, which even with a file shows when an outcome was known. */
struct follow_up labeller_follow(const struct labeller *labeller, follower follow,
                                 const struct stay *stay, int64_t time, int64_t horizon);

/* The spell in which a result for that time falls. False if its alerts cannot be counted: the
 * patient is in intensive care or has had the event, or the file does not time the outcome. */
bool labeller_spell(const struct labeller *labeller, const struct stay *stay, int64_t time,
                    struct spell *spell);
