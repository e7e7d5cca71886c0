#include "analysis/validate/feed/feed_breakdowns.h"

#include "analysis/report/figure.h"
#include "base/memory.h"

#include <stdlib.h>

struct episode_list {
    struct grouped_episode *items;
    size_t count, capacity;
};

static struct episode_list list_episodes(const struct feed_target *target,
                                         const struct spell_tally *tallies, size_t dimension,
                                         const uint32_t *places)
{
    const struct target_cases *cases = target->cases;
    struct episode_list episodes = {0};

    for (size_t i = 0; tallies && i < cases->watch.spells.count; i++) {
        uint32_t label =
            feed_groups_label(&target->all->groups, cases->places.items[i].membership, dimension);

        if (tallies[i].is_episode)
            LIST_APPEND(&episodes, ((struct grouped_episode){
                                       places[label], cases->watch.spells.items[i].spell.patient,
                                       tally_is_caught(&tallies[i])}));
    }
    return episodes;
}

struct breakdown feed_break_down(const struct feed_target *target, const struct predictions *rows,
                                 const struct spell_tally *tallies, size_t dimension)
{
    const struct feed_groups *groups = &target->all->groups;
    const struct feed_case_list *cases = &target->cases->counted;
    const struct text_lookup *labels = &groups->labels[dimension];
    const char *key = feed_groups_name(groups, dimension);

    if (dimension == BY_FIRST_FIELD && !groups->fields->items[0].codes.count)
        return (struct breakdown){key};
    uint32_t *order = text_lookup_order(labels), *places = xcalloc(labels->count, sizeof *places);
    uint32_t *of_row = xcalloc(cases->count, sizeof *of_row);
    const char **names = xcalloc(labels->count, sizeof *names);

    /* Sexes and ages were added in their own order, and the rest go by name. */
    for (uint32_t place = 0; place < labels->count; place++) {
        uint32_t label = dimension >= BY_UNIT ? order[place] : place;

        places[label] = place;
        names[place] = labels->items[label].at;
    }
    for (size_t i = 0; i < cases->count; i++)
        of_row[i] = places[feed_groups_label(groups, cases->items[i].membership, dimension)];
    struct episode_list episodes = list_episodes(target, tallies, dimension, places);
    struct grouping grouping = {key,
                                names,
                                labels->count,
                                of_row,
                                .ordered = dimension == BY_MONTH,
                                .may_identify = dimension >= BY_FIRST_FIELD,
                                .has_episodes = tallies != NULL,
                                .episodes = episodes.items,
                                .episode_count = episodes.count,
                                .patient_limit = target->all->patients};
    struct breakdown breakdown = breakdown_make(rows, &grouping, &target->chosen.plan);

    free(episodes.items);
    free(order);
    free(places);
    free(of_row);
    free(names);
    return breakdown;
}

struct breakdown feed_break_down_by_points(const struct feed_target *target,
                                           const struct predictions *rows)
{
    enum { TOTALS = 100 };
    const struct feed_case_list *cases = &target->cases->counted;
    uint32_t *of_row = xcalloc(cases->count, sizeof *of_row);
    struct figure totals[TOTALS];
    const char *names[TOTALS];
    bool is_cutoff[TOTALS] = {0};

    for (size_t i = 0; i < TOTALS; i++) {
        totals[i] = figure_count(i);
        names[i] = totals[i].text;
        for (size_t j = 0; j < target->chosen.plan.threshold_count; j++)
            is_cutoff[i] |= target->chosen.points[j] == (int)i;
    }
    for (size_t i = 0; i < cases->count; i++)
        of_row[i] = (uint32_t)LESSER(cases->items[i].points, TOTALS - 1);
    struct breakdown breakdown =
        breakdown_make(rows, &(struct grouping){"score", names, TOTALS, of_row, true, is_cutoff},
                       &target->chosen.plan);

    free(of_row);
    return breakdown;
}
