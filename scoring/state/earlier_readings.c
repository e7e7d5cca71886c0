#include "scoring/state/earlier_readings.h"

#include <stdlib.h>

static int by_time_then_value(const void *a, const void *b)
{
    const struct reading *first = a;
    const struct reading *second = b;

    if (first->time != second->time)
        return first->time < second->time ? -1 : 1;
    return (first->value > second->value) - (first->value < second->value);
}

static void add_readings_of(struct workspace *workspace, const struct visit *visit,
                            struct kinds kinds, struct span span, struct reading_list *list)
{
    struct timeline timeline = visit_timeline(workspace, visit);
    struct moment moment = {span.from - 1};

    while ((moment = timeline_earliest(timeline, kinds, moment.time + 1, span.to)).count) {
        for (size_t i = 0; i < moment.count; i++) {
            if (kinds_have(kinds, moment.entries[i].kind))
                ARENA_APPEND(&workspace->arena, list,
                             reading_unpack(workspace, &moment.entries[i]));
        }
    }
}

struct reading_list readings_in_any_visit(const struct stay *stay, enum concept concept,
                                          struct span span)
{
    const struct kind_list kinds = readings_of(concept, ANY_ORIGIN);
    struct reading_list list = {0};
    /* A result can name a visit that began after it, or long before. */
    struct history_walk walk =
        history_walk(stay->workspace, stay->patient, KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);

    for (int over = 0; over < MOST_VISITS_BETWEEN && history_next(&walk);) {
        const struct visit *visit = visit_load(stay->workspace, walk.visit_key);

        over += visit_is_over_before(visit, span.from);
        add_readings_of(stay->workspace, visit, kinds_in(&kinds), span, &list);
    }
    if (list.count > 1)
        qsort(list.items, list.count, sizeof *list.items, by_time_then_value);
    return list;
}
