#include "analysis/cohort/counting.h"

#include "base/memory.h"

struct span {
    int32_t first, last;
};

static void narrow(struct span *span, int32_t first, int32_t last)
{
    *span = (struct span){GREATER(span->first, first), LESSER(span->last, last)};
}

static int32_t bound(const struct correlation *correlation, const struct event *index,
                     int32_t anchor, int32_t days)
{
    if (days != ENDLESS && days != -ENDLESS)
        return anchor + days;
    if (correlation->ignores_period)
        return days;
    return days < 0 ? index->period_start : index->period_end;
}

/* Where an event's start and end must lie. */
static void find_spans(const struct correlation *correlation, const struct event *index,
                       struct span *starts, struct span *ends)
{
    *starts = *ends = (struct span){-ENDLESS, ENDLESS};
    if (!correlation->ignores_period)
        narrow(starts, index->period_start, index->period_end);
    for (size_t i = 0; i < correlation->window_count; i++) {
        const struct window *window = &correlation->windows[i];
        int32_t anchor = window->from_index_end ? index->end : index->start;
        int32_t first = bound(correlation, index, anchor, window->from),
                last = bound(correlation, index, anchor, window->to);

        /* With no period to give an edge, Circe drops an open bound, whichever way it points. */
        narrow(window->tests_event_end ? ends : starts, first == ENDLESS ? -ENDLESS : first,
               last == -ENDLESS ? ENDLESS : last);
    }
}

/* Whether the event adds to the count. Counting stops as soon as the answer is known, so `seen` is
 * never longer than the limit that the definition asks for. */
static bool is_new(struct counting *counting, const struct event *event)
{
    enum counted counted = counting->correlation->counted;
    struct id_list *seen = &counting->seen;

    if (counted == COUNT_ROWS)
        return true;

    uint64_t value = counted == COUNT_START_DATES ? (uint32_t)event->start
                     : counted == COUNT_VISITS    ? event->visit
                                                  : event->concept;

    if (value == OMOP_NO_ID || (counted == COUNT_CONCEPTS && value == NO_CONCEPT))
        return false;
    /* Events come in order of start, so a date can repeat only the last. */
    if (counted == COUNT_START_DATES && seen->count && seen->items[0] != value)
        seen->count = 0;
    for (size_t i = 0; i < seen->count; i++) {
        if (seen->items[i] == value)
            return false;
    }
    LIST_APPEND(seen, value);
    return true;
}

bool counting_holds(struct counting *counting, const struct event *index)
{
    const struct correlation *correlation = counting->correlation;
    const struct events *events = counting->events;
    int64_t count = 0,
            enough = correlation->most == INT64_MAX ? correlation->least : correlation->most + 1;
    struct span starts, ends;

    find_spans(correlation, index, &starts, &ends);
    counting->seen.count = 0;
    for (size_t i = events_find(events, index->person, starts.first);
         i < events->count && count < enough; i++) {
        const struct event *event = &events->items[i];

        if (event->person != index->person || event->start > starts.last)
            break;
        if (event->end < ends.first || event->end > ends.last ||
            (correlation->same_visit &&
             (event->visit != index->visit || event->visit == OMOP_NO_ID)))
            continue;
        count += is_new(counting, event);
    }
    return count >= correlation->least && count <= correlation->most;
}
