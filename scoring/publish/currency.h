/* currency.h - whether a result of a score that repeats is current, and so may alert. */
#pragma once

#include "scoring/state/chain.h"
#include "scoring/state/visits/stay.h"

/* A blood test is often reported after the patient has gone home, and they must be called back. */
#define LABORATORY_RESULT_HOLDS (7 * DAY)

/* How long after one visit's end the next can begin, with the patient never having left. */
#define TRANSFER_TAKES HOUR

/* One score's result at one time. */
struct timed_result {
    const struct stay *stay;
    uint32_t score_number;
    int64_t time;
    const struct score *score; /* for currency_of(); may be NULL for a chart */
};

struct currency {
    uint64_t flags;      /* FLAG_BITs, such as `after_discharge` and `after_death` */
    unsigned historical; /* HISTORICAL_BITs; the result is current if there are none */
};

/* As a message sent at `now` finds it. Nothing that is timed later than that makes it history. */
struct currency currency_of(const struct timed_result *result, int64_t now);

/* Whether a later result, up to `now`, escalates. */
bool is_followed_by_alert(const struct timed_result *result, int64_t now);

/* The time of the latest complete result up to `now` that makes earlier ones history, or NO_TIME.
 */
int64_t latest_complete_time(const struct stay *stay, uint32_t score_number, int64_t from,
                             int64_t now);

/* The stay's latest result in the span that is not withdrawn. False if there is none. */
bool latest_unwithdrawn(const struct stay *stay, uint32_t score_number, struct span span,
                        struct chain *chain);
