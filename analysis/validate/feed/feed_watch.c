#include "analysis/validate/feed/feed_watch.h"

#include "base/memory.h"

#include <stdlib.h>

/* As a pager waits for the rest of a set. */
enum { SET_WAIT = 2 };

struct versions {
    const struct result_version **items;
    size_t count, capacity;
};

static void gather(struct versions *versions, const struct labeller *labeller,
                   const struct target *target, const struct visit *visit)
{
    const struct visit_log *entry = feed_log_visit(labeller->course.log, visit->record.key);

    for (size_t i = 0; i < entry->versions.count; i++) {
        const struct result_version *version = &entry->versions.items[i];

        if (version->score == target->place && !(version->flags & FLAG_BIT(FLAG_HISTORICAL)))
            LIST_APPEND(versions, version);
    }
}

static int in_order_of_issue(const void *left, const void *right)
{
    const struct result_version *a = *(const struct result_version *const *)left;
    const struct result_version *b = *(const struct result_version *const *)right;

    if (a->arrival != b->arrival)
        return a->arrival < b->arrival ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return b->status - a->status;
}

static bool is_overtaken(const struct result_version *version, const struct result_version *next)
{
    return next->time >= version->time &&
           (next->arrival == version->arrival ||
            (next->time == version->time && next->issued - version->issued <= SET_WAIT));
}

static bool spell_up_to(const struct labeller *labeller, const struct stay *stay, int64_t time,
                        int64_t last, struct spell *spell)
{
    if (time > last || !labeller_spell(labeller, stay, time, spell))
        return false;
    spell->end = LESSER(spell->end, last);
    if (spell->event > last)
        spell->event = END_OF_TIME;
    return true;
}

static void add_results(struct watch *watch, const struct labeller *labeller,
                        const struct stay *stay, const struct versions *versions, int64_t last)
{
    int64_t current = NO_TIME, now = NO_TIME;
    struct spell spell;

    for (size_t i = 0; i < versions->count; i++) {
        const struct result_version *version = versions->items[i];
        bool withdraws = version->status == STATUS_WITHDRAWN;

        if (version->time < current ||
            (i + 1 < versions->count && is_overtaken(version, versions->items[i + 1])))
            continue;
        now = GREATER(now, version->issued);
        /* A set that is timed ahead of its message must not hide those that follow it. */
        current = withdraws ? NO_TIME : LESSER(version->time, now);
        if (!spell_up_to(labeller, stay, now, last, &spell))
            continue;
        watch_add(watch, &spell, now);
        LIST_APPEND(&watch->versions, version);
    }
}

/* A score of routine observations that does not say whom it leaves out is taken to be for the same
 * patients as NEWS2. */
static bool is_excluded(const struct target *target, const struct stay *stay, int64_t time)
{
    const struct score *score = target->score;

    if (!score->exclusion && score->cadence == EACH_SET)
        score = stay->config->scores[SCORE_NEWS2];
    return (score->may_apply && !score->may_apply(score, stay)) ||
           (score->exclusion && score->exclusion(score, stay, time));
}

/* Once a score has stopped, as for end-of-life care, it is not expected to warn of what follows. */
static void end_where_scoring_stops(const struct watch *watch, struct watched_spell *watched,
                                    const struct target *target, const struct stay *stay)
{
    struct spell *spell = &watched->spell;
    size_t scored = watched->count;

    while (scored &&
           watch->versions.items[watched->first + scored - 1]->status == STATUS_NOT_SCORED)
        scored--;
    if (scored < watched->count) {
        spell->event = END_OF_TIME;
        spell->end = watch->times.items[watched->first + scored];
        watched->count = scored; /* the rest stay in the watch's times, and belong to no spell */
    } else if (spell->event != END_OF_TIME && is_excluded(target, stay, spell->event - 1)) {
        spell->event = END_OF_TIME;
    }
}

/* An event with no result before it had no alert either, and leaving it out would flatter. */
static void add_if_unobserved(struct watch *watch, size_t first_of_stay,
                              const struct target *target, const struct labeller *labeller,
                              const struct stay *stay, int64_t start, int64_t last)
{
    struct spell spell;

    /* Everyone in hospital is due observations, but not a test. */
    if (target->score->cadence != EACH_SET || !visit_is_registered_stay(stay->visit))
        return;
    if (!spell_up_to(labeller, stay, start, last, &spell) || spell.event > spell.end ||
        spell.event <= start || start != spell.start || is_excluded(target, stay, spell.event - 1))
        return;
    for (size_t i = first_of_stay; i < watch->spells.count; i++) {
        if (watch->spells.items[i].spell.start == start)
            return;
    }
    LIST_APPEND(&watch->spells, ((struct watched_spell){spell, watch->times.count, 0}));
}

void feed_watch_stay(struct watch *watch, const struct labeller *labeller,
                     const struct target *target, const struct stay *stay, int64_t last)
{
    const struct course *course = &labeller->course;
    size_t first = watch->spells.count;
    struct versions versions = {0};

    if (stay_last_visit(stay) != stay->visit)
        return;
    if (stay->partner)
        gather(&versions, labeller, target, stay->partner);
    gather(&versions, labeller, target, stay->visit);
    if (versions.count > 1)
        qsort(versions.items, versions.count, sizeof(struct result_version *), in_order_of_issue);
    add_results(watch, labeller, stay, &versions, last);
    for (size_t i = first; i < watch->spells.count; i++)
        end_where_scoring_stops(watch, &watch->spells.items[i], target, stay);
    add_if_unobserved(watch, first, target, labeller, stay, stay_start(stay), last);
    for (size_t i = 0; i < course->intensive.count; i++)
        add_if_unobserved(watch, first, target, labeller, stay, course->intensive.items[i].end,
                          last);
    free(versions.items);
}
