#include "cli/operations/history_span.h"

#include "base/memory.h"

#include <string.h>

/* A silence is a break if it is over a week, and the feed after it, once there is enough of that to
 * judge by, would have had many messages in the time. */
enum { LONGEST_QUIET_DAYS = 7, ENOUGH_TO_JUDGE = 100, MANY_MESSAGES = 20 };

void history_count(struct history_days *days, int64_t day)
{
    size_t low = 0;

    for (size_t high = days->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (days->items[middle].day < day)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == days->count || days->items[low].day != day) {
        LIST_APPEND(days, (struct history_day){0});
        memmove(days->items + low + 1, days->items + low,
                (days->count - 1 - low) * sizeof *days->items);
        days->items[low] = (struct history_day){day, 0};
    }
    days->items[low].messages++;
}

struct history_span history_span(const struct history_days *days)
{
    const struct history_day *last = &days->items[days->count - 1];
    const struct history_day *first = last;
    int64_t messages = last->messages;
    int64_t active_days = 1;

    for (; first > days->items; first--) {
        int64_t quiet = first->day - first[-1].day - 1;

        if (quiet > LONGEST_QUIET_DAYS && messages >= ENOUGH_TO_JUDGE &&
            quiet * messages >= MANY_MESSAGES * active_days)
            break;
        messages += first[-1].messages;
        active_days++;
    }

    struct history_span span = {first->day, last->day, 0};

    for (const struct history_day *day = days->items; day < first; day++)
        span.earlier_messages += day->messages;
    return span;
}
