#include "scoring/state/readings/earlier_readings.h"

#include "base/memory.h"

#include <stdlib.h>

enum { MOST_VISITS_SEARCHED = 1000 };

static int by_time_then_value(const void *a, const void *b)
{
    const struct reading *first = a;
    const struct reading *second = b;

    if (first->time != second->time)
        return first->time < second->time ? -1 : 1;
    return (first->value > second->value) - (first->value < second->value);
}

static void add_readings_of(struct timeline timeline, struct kinds kinds, struct span span,
                            size_t most, struct reading_list *list)
{
    struct moment moment = {span.to + 1};

    while (list->count < most &&
           (moment = timeline_latest(timeline, kinds, span.from, moment.time - 1)).count) {
        for (size_t i = 0; i < moment.count; i++) {
            if (kinds_have(kinds, moment.entries[i].kind))
                LIST_APPEND(list, reading_unpack(timeline.workspace, &moment.entries[i]));
        }
    }
}

struct reading_list readings_in_any_visit(const struct stay *stay, enum concept concept,
                                          struct span span, size_t most)
{
    const struct kind_list kinds = readings_of(concept, ANY_ORIGIN);
    struct reading_list list = {0};
    /* A result can name a visit that began after it, or long before. */
    struct history_walk walk =
        history_walk(stay->workspace, stay->patient, KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);

    for (int count = 0, over = 0; count < MOST_VISITS_SEARCHED && over < MOST_VISITS_BETWEEN &&
                                  list.count < most && history_next(&walk);
         count++) {
        const struct visit *visit = visit_load(stay->workspace, walk.visit_key);

        over += visit_is_over_before(visit, span.from);
        add_readings_of(visit_timeline(stay->workspace, visit), kinds_in(&kinds), span, most,
                        &list);
    }
    if (list.count > 1)
        qsort(list.items, list.count, sizeof *list.items, by_time_then_value);
    return list;
}
