#include "analysis/feed_span.h"

#include "base/calendar.h"
#include "base/memory.h"

void feed_span_add(struct feed_span *span, int64_t time)
{
    if (time == NO_TIME)
        return;
    span->messages++;
    if (!span->latest[0].arrival || time < span->start)
        span->start = time;
    for (size_t i = LATEST_KEPT;
         i-- > 0 && (!span->latest[i].arrival || time >= span->latest[i].time);) {
        if (i + 1 < LATEST_KEPT)
            span->latest[i + 1] = span->latest[i];
        span->latest[i] = (struct dated_arrival){time, span->messages};
    }
}

int64_t feed_span_end(const struct feed_span *span)
{
    const struct dated_arrival *latest = span->latest;
    size_t believed = 0;

    /* A leap is believed if the feed never goes back from it for long. */
    for (size_t i = 0; i + 1 < LATEST_KEPT && latest[i + 1].arrival; i++) {
        uint32_t last = 0;

        for (size_t j = 0; j <= i; j++)
            last = GREATER(last, latest[j].arrival);
        if (latest[i].time - latest[i + 1].time > 7 * DAY && span->messages - last >= LATEST_KEPT)
            believed = i + 1;
    }
    return latest[believed].arrival ? latest[believed].time : NO_TIME;
}
