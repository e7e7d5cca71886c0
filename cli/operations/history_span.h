/* history_span.h - the stretch of time that imported ADT messages cover without a break. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct history_day {
    int64_t day; /* since 1970 */
    int64_t messages;
};

/* A zeroed one is empty. Free `items` when done. */
struct history_days {
    struct history_day *items; /* in order */
    size_t count, capacity;
};

void history_count(struct history_days *days, int64_t day);

struct history_span {
    int64_t first_day, last_day;
    int64_t earlier_messages; /* before a break that comes before first_day */
};

/* There must be at least one day. A history_since that is too early makes "no earlier admission"
 * look certain, so neither a stray old message nor a missing month may extend the span. */
struct history_span history_span(const struct history_days *days);
