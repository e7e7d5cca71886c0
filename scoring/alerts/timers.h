/* timers.h - when each patient is next to be looked at, and the state of the feed, which can hold a
 * timer back or bring it forward. The timers are one timeline, so a patient who is not due costs
 * nothing. */
#pragma once

#include "scoring/facts.h"
#include "scoring/state/records/timeline.h"

/* Timers go by the wall clock in milliseconds, since the wait for the rest of a set is short. */
enum { MILLISECONDS = 1000 };
#define NEVER INT64_MAX

/* A message that is older than this when it arrives shows that the feed is behind. */
#define FRESH_WITHIN (5 * MINUTE)
/* No wait is longer. */
#define LONGEST_WAIT (10 * MINUTE)

enum timer_kind {
    TIMER_NONE = 0,
    /* These three are waits: no alert is made for the patient until they end. */
    TIMER_REST_OF_SET = 1,
    TIMER_NEXT_LATE_SET = 2,
    TIMER_FEED = 3, /* it ends early when the feed has caught up */
    TIMER_WAKE = 4,
    TIMER_OVERDUE = 5, /* it is held while no observations come */
    TIMER_KIND_COUNT
};
_Static_assert(TIMER_OVERDUE == 5, "these numbers are stored");

struct timer {
    enum timer_kind kind;
    int64_t at;
};

static inline bool timer_is_wait(struct timer timer)
{
    return timer.kind != TIMER_NONE && timer.kind <= TIMER_FEED;
}

/* Puts `to` in the place of the patient's timer. Either may be none. */
void timer_move(struct workspace *workspace, int64_t patient_key, struct timer *timer,
                struct timer to);
bool timer_is_set(struct workspace *workspace, int64_t patient_key, struct timer timer);

struct next_timer {
    int64_t patient_key;
    struct timer timer;
    int64_t fires; /* if no message comes first: `now` or later, or NEVER */
};

struct next_timer timers_next(struct workspace *workspace, int64_t now);

/* Whether one for an overdue set has come due, held or not. */
bool timers_has_overdue(struct workspace *workspace, int64_t now);

/* Times are in seconds, and are NO_TIME until there has been one. */
struct feed {
    struct record record;
    /* Of the latest message, and the latest with vital signs: MSH-7, unless it arrived sooner. */
    int64_t latest, observed;
    int64_t fresh_arrived, stale_arrived;
    bool is_behind; /* the last message was stale */

    uint64_t pager_digest; /* as last noted */
    int64_t sweep_place;   /* among recent patients, while they are being given timers; or 0 */
};

struct feed *feed_load(struct workspace *workspace);
void feed_hear(struct feed *feed, int64_t sent, int64_t arrived, bool has_vital_signs);

/* Both take seconds. A clock that jumps ahead makes the feed seem silent, and so fires nothing. */
bool feed_is_silent(const struct feed *feed, int64_t now);
bool feed_has_caught_up(const struct feed *feed, int64_t now);
