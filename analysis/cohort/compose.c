#include "analysis/cohort/compose.h"

static struct correlation none(struct criterion events, struct window window)
{
    return (struct correlation){events, {window}, 1};
}

struct group compose_group(struct arena *arena, struct correlation correlation)
{
    struct group group = {1, INT64_MAX};

    group.correlations.items = arena_alloc(arena, sizeof correlation);
    group.correlations.items[0] = correlation;
    group.correlations.count = group.correlations.capacity = 1;
    return group;
}

static struct group both_of(struct arena *arena, struct correlation first,
                            struct correlation second)
{
    struct group group = compose_group(arena, first);

    ARENA_APPEND(arena, &group.correlations, second);
    group.least = 2;
    return group;
}

struct criterion compose_around(struct arena *arena, struct criterion events, struct group group)
{
    struct group *all = arena_zeroed(arena, 1, sizeof *all);

    if (events.correlated)
        ARENA_APPEND(arena, &all->groups, *events.correlated);
    ARENA_APPEND(arena, &all->groups, group);
    all->least = all->most = (int64_t)all->groups.count;
    events.correlated = all;
    return events;
}

struct criterion compose_washout(struct arena *arena, struct criterion events, int32_t days)
{
    struct criterion periods = criterion_of((struct selection){OMOP_PERIOD, .optional = true});
    struct criterion visits = criterion_of((struct selection){OMOP_VISIT, .optional = true});
    struct window earlier = {-ENDLESS, -1}, long_before = {-ENDLESS, -days}, since = {1 - days, 0};
    struct correlation held = compose_dates(periods, 1, long_before);
    struct group observed = {1, INT64_MAX};

    held.windows[held.window_count++] = (struct window){0, ENDLESS, .tests_event_end = true};
    /* Where periods have no end dates, each ends when the next begins. */
    ARENA_APPEND(arena, &observed.groups, both_of(arena, held, none(periods, since)));
    ARENA_APPEND(arena, &observed.groups,
                 both_of(arena, none(periods, ANY_TIME), compose_dates(visits, 1, long_before)));
    events = compose_around(arena, events, compose_group(arena, none(events, earlier)));
    return compose_around(arena, events, observed);
}
