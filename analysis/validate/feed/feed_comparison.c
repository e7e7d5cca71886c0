#include "analysis/validate/feed/feed_comparison.h"

#include "analysis/validate/comparison.h"
#include "base/memory.h"

#include <stdlib.h>

bool feed_can_compare(const struct target *first, const struct target *second, struct error *err)
{
    const char *a = first->name, *b = second->name;

    if (first == second)
        return FAIL(err, "%s cannot be compared with itself", a);
    if (first->follow != second->follow)
        return FAIL(err, "%s and %s predict different outcomes", a, b);
    if (first->score->cadence != second->score->cadence)
        return FAIL(err, "%s and %s give their results at different moments", a, b);
    return first->horizon == second->horizon ||
           FAIL(err, "%s and %s have different horizons%s", a, b,
                target_repeats(first) ? "; choose one with --horizon-hours" : "");
}

/* The cases of each are in order of stay and then of time. */
static int compare_cases(const struct feed_case *a, const struct feed_case *b, bool repeats)
{
    if (a->stay != b->stay)
        return a->stay < b->stay ? -1 : 1;
    return repeats ? (a->time > b->time) - (a->time < b->time) : 0;
}

static struct contender contender_of(const struct feed_target *target)
{
    const struct assessment_plan *plan = &target->chosen.plan;
    struct contender contender = {
        target->target->name, {.patients = target->all->patients}, plan->points};

    if (feed_target_has_episodes(target)) {
        contender.watch = &target->cases->watch;
        contender.tallies = feed_target_tally(target, plan->main_threshold);
        contender.cutoff = plan->threshold_names[plan->main_threshold];
    }
    return contender;
}

void feed_comparison_add(struct report *report, const struct feed_target *first,
                         const struct feed_target *second)
{
    const struct feed_case_list *a = &first->cases->counted, *b = &second->cases->counted;
    struct contender pair[2] = {contender_of(first), contender_of(second)};

    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        int order = compare_cases(&a->items[i], &b->items[j], target_repeats(first->target));

        if (!order && a->items[i].prediction.outcome == b->items[j].prediction.outcome) {
            LIST_APPEND(&pair[0].rows, a->items[i].prediction);
            LIST_APPEND(&pair[1].rows, b->items[j].prediction);
        }
        i += order <= 0;
        j += order >= 0;
    }
    comparison_add(report, pair);
    for (int i = 0; i < 2; i++) {
        predictions_free(&pair[i].rows);
        free(pair[i].tallies);
    }
}
