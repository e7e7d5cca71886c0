#include "analysis/cohort/generate.h"

#include "base/memory.h"

#include <stdlib.h>

static struct events everyone(const struct dataset *dataset)
{
    struct events events = {xcalloc(dataset->people.count, sizeof *events.items),
                            dataset->people.count};

    for (uint32_t person = 0; person < events.count; person++)
        events.items[person] =
            (struct event){person, 0, 0, -ENDLESS, ENDLESS, NO_CONCEPT, OMOP_NO_ID};
    return events;
}

static struct events pool(struct scope scope, const struct criterion_list *criteria,
                          const struct events *among)
{
    struct events all = {0};
    size_t lists = 0;

    for (size_t i = 0; i < criteria->count; i++) {
        struct events part = events_select(scope, &criteria->items[i], among);

        for (size_t k = 0; k < part.count; k++)
            LIST_APPEND(&all, part.items[k]);
        lists += part.count > 0;
        free(part.items);
    }
    if (lists > 1)
        events_sort(&all);
    return all;
}

static struct events entry_events(struct scope scope, const struct definition *definition)
{
    struct events all = pool(scope, &definition->entry, NULL), observed = {0};

    for (size_t i = 0; i < all.count; i++)
        events_add_observed(scope.dataset, &observed, all.items[i], definition->prior_days,
                            definition->post_days);
    free(all.items);
    return observed;
}

/* Of the events of one day, the one with the lowest id is taken, first or last. */
static void apply_limit(struct events *events, enum limit limit)
{
    size_t kept = 0;

    if (limit == LIMIT_ALL)
        return;
    for (size_t i = 0; i < events->count; i++) {
        struct event event = events->items[i];

        if (!kept || event.person != events->items[kept - 1].person)
            events->items[kept++] = event;
        else if (limit == LIMIT_LAST && event.start > events->items[kept - 1].start)
            events->items[kept - 1] = event;
    }
    events->count = kept;
}

static void add_step(struct generated *generated, const char *criterion,
                     const struct events *events)
{
    struct attrition_step step = {criterion, events_people(events)};

    LIST_APPEND(&generated->attrition, step);
}

static struct events qualify(struct scope scope, const struct definition *definition,
                             struct generated *generated)
{
    struct events events = entry_events(scope, definition);

    apply_limit(&events, definition->entry_limit);
    add_step(generated, "has an entry event", &events);
    /* Circe ignores this limit unless there are criteria for it to follow. */
    if (definition->additional) {
        events_keep_meeting(scope, &events, definition->additional);
        apply_limit(&events, definition->qualified_limit);
        add_step(generated, "meets the entry event's further criteria", &events);
    }
    return events;
}

/* Joins each of a person's events that starts no later than `pad` days after all before it end. */
static void collapse(struct events *events, int32_t pad)
{
    size_t kept = 0;

    for (size_t i = 0; i < events->count; i++) {
        struct event event = events->items[i], *last = kept ? &events->items[kept - 1] : NULL;

        if (last && last->person == event.person && event.start <= last->end + pad)
            last->end = GREATER(last->end, event.end);
        else
            events->items[kept++] = event;
    }
    events->count = kept;
}

/* NO_DAY if it would come before the start: the event then has an exit only if it is censored. */
static int32_t planned_exit(const struct definition *definition, const struct events *eras,
                            const struct event *event)
{
    struct shifted_date date = definition->exit_date;
    int32_t end = event->period_end;

    if (definition->exit == EXIT_AT_OFFSET)
        end = LESSER(end, (date.from_end ? event->end : event->start) + date.days);

    size_t later = events_find(eras, event->person, event->start + 1);
    const struct event *era = later ? &eras->items[later - 1] : NULL;

    if (era && era->person == event->person && era->end + date.days >= event->start)
        end = LESSER(end, era->end + date.days);
    return end >= event->start ? end : NO_DAY;
}

static void set_exits(struct scope scope, const struct definition *definition,
                      struct events *events)
{
    struct events censoring = pool(scope, &definition->censoring, events), eras = {0};
    size_t kept = 0;

    if (definition->exit == EXIT_AT_ERA_END) {
        eras = events_select(scope, &definition->exposures, events);
        collapse(&eras, definition->gap_days + definition->exit_date.days);
    }
    for (size_t i = 0; i < events->count; i++) {
        struct event event = events->items[i];
        size_t next = events_find(&censoring, event.person, event.start);

        event.end = planned_exit(definition, &eras, &event);
        if (next < censoring.count && censoring.items[next].person == event.person &&
            censoring.items[next].start <= event.period_end)
            event.end = LESSER(event.end, censoring.items[next].start);
        if (event.end != NO_DAY)
            events->items[kept++] = event;
    }
    events->count = kept;
    free(censoring.items);
    free(eras.items);
}

static void cut_to_window(const struct definition *definition, struct events *events)
{
    size_t kept = 0;

    for (size_t i = 0; i < events->count; i++) {
        struct event event = events->items[i];

        event.start = GREATER(event.start, definition->censor_start);
        event.end = LESSER(event.end, definition->censor_end);
        if (event.start <= event.end)
            events->items[kept++] = event;
    }
    events->count = kept;
}

static void make_eras(struct scope scope, const struct definition *definition,
                      struct events *events, struct generated *generated)
{
    size_t people = events_people(events);

    apply_limit(events, definition->final_limit);
    set_exits(scope, definition, events);
    collapse(events, definition->era_pad);
    cut_to_window(definition, events);
    if (events_people(events) < people)
        add_step(generated, "has time in the cohort", events);
}

struct generated cohort_generate(const struct dataset *dataset, const struct definition *definition)
{
    struct scope scope = {dataset, definition->whole_record};
    struct generated generated = {0};

    LIST_APPEND(&generated.attrition, ((struct attrition_step){"everyone", dataset->people.count}));

    struct events events =
        definition->whole_record ? everyone(dataset) : qualify(scope, definition, &generated);

    for (size_t i = 0; i < definition->rules.count; i++) {
        events_keep_meeting(scope, &events, &definition->rules.items[i].group);
        add_step(&generated, definition->rules.items[i].name, &events);
    }
    if (!definition->whole_record)
        make_eras(scope, definition, &events, &generated);
    generated.people = events_people(&events);
    for (size_t i = 0; i < events.count; i++)
        LIST_APPEND(&generated.eras, ((struct era){events.items[i].person, events.items[i].start,
                                                   events.items[i].end}));
    free(events.items);
    return generated;
}

void generated_free(struct generated *generated)
{
    free(generated->eras.items);
    free(generated->attrition.items);
    *generated = (struct generated){0};
}
