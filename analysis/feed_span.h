/* feed_span.h - the period that a feed covers, which decides whose follow-up is over. */
#pragma once

#include <stdint.h>

enum { LATEST_KEPT = 16 };

/* A zeroed span is ready for use. */
struct feed_span {
    uint32_t messages;
    int64_t start;
    struct dated_arrival {
        int64_t time;
        uint32_t arrival;  /* its place in the feed, from 1 */
    } latest[LATEST_KEPT]; /* the latest first; zeros where there are fewer */
};

/* Takes the time of the next message. NO_TIME is passed over. */
void feed_span_add(struct feed_span *span, int64_t time);

/* The time up to which the feed tells what happened, or NO_TIME. A lone message that is dated far
 * ahead of those around it does not count: it would close every patient's follow-up. */
int64_t feed_span_end(const struct feed_span *span);
