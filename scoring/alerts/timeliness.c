/* timeliness.c - counts the sets that are taken before they would be overdue. */
#include "scoring/alerts/look.h"
#include "scoring/publish/routing.h"

static void count_set(const struct look *look, const struct visit *stay, int64_t late_by)
{
    const struct scoring_config *config = look->config;

    for (size_t i = 0; i < config->route_count; i++) {
        const struct route *route = &config->routes[i];

        if (route->pager.is_on && route_admits(route, stay, NULL))
            ARENA_APPEND(&look->workspace->arena, &look->output->timed_sets,
                         ((struct timed_set){route->key, stay, late_by <= route->pager.grace}));
    }
}

static uint64_t paged_scores(const struct scoring_config *config)
{
    uint64_t scores = 0;

    for (size_t i = 0; i < config->route_count; i++)
        scores |= config->routes[i].pager.is_on ? config->routes[i].scores : 0;
    return scores;
}

/* A set counts once every reading in it is newer than the set before. A stay's first does not. */
void look_at_timeliness(struct look *look)
{
    struct visit *stay = look->present.stay;
    struct due due;

    if (!stay || !stay->changes.touched)
        return;
    if (!present_due(&look->present, paged_scores(look->config), &due) || !due.set ||
        !due.is_expected) {
        stay->next_set_due = NO_TIME;
        return;
    }
    if (due.interval.from > stay->counted_set) {
        if (stay->next_set_due != NO_TIME && stay->changes.charted && !look->output->is_job)
            count_set(look, stay, due.interval.from - stay->next_set_due);
        stay->counted_set = due.set->chain.time;
    }
    /* The first rows of the next set must not move its own deadline. */
    if (due.set->chain.time <= stay->counted_set || stay->next_set_due == NO_TIME ||
        !stay->changes.charted)
        stay->next_set_due = due.interval.due;
}
