#include "analysis/validate/feed/feed_cases.h"

#include "analysis/validate/feed/feed_watch.h"
#include "analysis/validate/feed/own_stays.h"
#include "base/memory.h"
#include "base/order.h"
#include "scoring/registry.h"

#include <stdlib.h>

struct collector {
    struct feed_cases *cases;
    const struct feed_scope *scope;
    struct labeller by_file;     /* for the targets that take their outcome from the file */
    struct labeller by_feed;     /* the same, without the file; it owns nothing */
    const struct own_stays *own; /* for each target */
};

static bool is_in_time(const struct result_version *version, const struct follow_up *follow_up)
{
    return version->arrival < follow_up->known && version->issued <= follow_up->closed &&
           version->latest_input <= follow_up->occurred && version->time <= follow_up->occurred;
}

static enum omit_reason judge(const struct result_version *version,
                              const struct follow_up *follow_up)
{
    if (version->status == STATUS_WITHDRAWN)
        return OMIT_WITHDRAWN;
    if (follow_up->omission == OMIT_OTHER_COHORT)
        return OMIT_OTHER_COHORT;
    if (version->status == STATUS_NOT_SCORED)
        return OMIT_NOT_SCORED;
    if (follow_up->omission)
        return follow_up->omission;
    return is_in_time(version, follow_up) ? OMIT_NONE : OMIT_LATE;
}

static void count_omission(struct tally *tally, uint32_t patient)
{
    tally->patients += !tally->results || tally->last_patient != patient;
    tally->last_patient = patient;
    tally->results++;
}

static const struct labeller *labeller_for(const struct collector *collector,
                                           const struct target *target)
{
    return target->from_file ? &collector->by_file : &collector->by_feed;
}

static struct target_cases *cases_of(const struct collector *collector, const struct target *target)
{
    return &collector->cases->targets[target - collector->scope->targets->items];
}

static bool was_trained_on(const struct collector *collector, const struct target *target)
{
    const struct feed_cases *cases = collector->cases;

    return own_stays_may_have(&collector->own[target - collector->scope->targets->items],
                              cases->stays.items[cases->stays.count - 1].training_key);
}

/* A test that is reported late rewrites the results since it was drawn, but nobody acts on those.
 */
static bool rewrites_history(const struct result_version *version)
{
    return version->repeats && version->flags & FLAG_BIT(FLAG_HISTORICAL) &&
           version->status != STATUS_WITHDRAWN;
}

static bool calls_for_alert(const struct target *target, const struct result_version *version)
{
    struct finding finding;

    if (!target->rules.from_rank)
        return version->escalates;
    version_restore(version, &finding);
    return alert_is_called_for(&target->rules, &finding);
}

/* Of one result's versions, takes the last that came in time; failing that, judges the first. */
static void add_result(const struct collector *collector, const struct stay *stay,
                       const struct target *target, const struct result_version *versions,
                       size_t count)
{
    const struct feed_scope *scope = collector->scope;
    const struct labeller *labeller = labeller_for(collector, target);
    struct target_cases *cases = cases_of(collector, target);
    const struct result_version *version = versions + count;
    struct follow_up follow_up;

    do {
        version--;
        follow_up = labeller_follow(labeller, target->follow, stay, version->time, target->horizon);
    } while (version > versions && (!is_in_time(version, &follow_up) || rewrites_history(version)));
    struct feed_case item = {
        {target_value(target, stay->config, version), labeller->patient, follow_up.happened},
        .time = version->time,
        .stay = (uint32_t)collector->cases->stays.count - 1,
        .points = version->points,
        .complete = version->status == STATUS_COMPLETE,
        .escalates = calls_for_alert(target, version),
        .omission = (uint8_t)judge(version, &follow_up)};

    if (item.time < scope->since || item.time > scope->last || item.omission == OMIT_OTHER_COHORT)
        return;
    if (!item.omission && isnan(item.prediction.value))
        item.omission = OMIT_NO_VALUE;
    if (!item.omission && was_trained_on(collector, target))
        item.omission = OMIT_TRAINED_ON;
    if (item.omission)
        count_omission(&cases->omitted[item.omission], labeller->patient);
    if (item.omission && !scope->keeps_rows)
        return;
    item.membership =
        feed_groups_place(&collector->cases->groups, &labeller->course, stay, item.time);
    LIST_APPEND(item.omission ? &cases->left_out : &cases->counted, item);
    cases->undisposed += !item.omission && target->follow == follow_admission &&
                         !target->from_file && !follow_up.happened &&
                         visit_departure(stay->visit) == DEPARTURE_UNKNOWN;
}

/* A score that repeats has a result for each time, and any other has one for the visit. */
static int compare_results(const struct result_version *a, const struct result_version *b)
{
    if (a->score != b->score)
        return a->score - b->score;
    return a->repeats ? (a->time > b->time) - (a->time < b->time) : 0;
}

/* A result that one message both withdraws and issues anew is not counted as withdrawn. */
static int by_result_and_arrival(const void *left, const void *right)
{
    const struct result_version *a = left, *b = right;
    int order = compare_results(a, b);

    if (order || a->arrival == b->arrival)
        return order ? order : b->status - a->status;
    return a->arrival < b->arrival ? -1 : 1;
}

static void add_results(const struct collector *collector, const struct stay *stay,
                        const struct target *target)
{
    const struct visit_log *entry =
        feed_log_visit(collector->by_feed.course.log, stay->visit->record.key);
    const struct result_version *versions = entry->versions.items;

    for (size_t start = 0, end = 0; start < entry->versions.count; start = end) {
        while (end < entry->versions.count && !compare_results(&versions[start], &versions[end]))
            end++;
        if (versions[start].score == target->place)
            add_result(collector, stay, target, versions + start, end - start);
    }
}

static void add_spells(const struct collector *collector, const struct stay *stay,
                       const struct target *target)
{
    const struct labeller *labeller = labeller_for(collector, target);
    struct target_cases *cases = cases_of(collector, target);

    feed_watch_stay(&cases->watch, labeller, target, stay, collector->scope->last);
    while (cases->places.count < cases->watch.spells.count) {
        const struct spell *spell = &cases->watch.spells.items[cases->places.count].spell;
        struct spell_place place = {(uint32_t)collector->cases->stays.count - 1,
                                    feed_groups_place(&collector->cases->groups, &labeller->course,
                                                      stay, GREATER(spell->start, spell->end - 1))};

        LIST_APPEND(&cases->places, place);
    }
}

static void name_stay(const struct collector *collector, const struct stay *stay)
{
    struct arena *arena = &collector->cases->arena;
    struct stay_names names = {0};

    if (collector->scope->keeps_rows)
        names = (struct stay_names){arena_copy(arena, stay->patient->numbers.items[0].id.number),
                                    arena_copy(arena, stay->patient->numbers.items[0].id.authority),
                                    arena_copy(arena, stay->visit->number)};
    names.training_key = training_stay_key(stay->visit->number, stay->visit->start);
    LIST_APPEND(&collector->cases->stays, names);
}

static void collect(void *context, struct stay *stay)
{
    struct collector *collector = context;
    const struct targets *targets = collector->scope->targets;

    labeller_turn_to(&collector->by_file, stay);
    collector->by_feed = collector->by_file;
    collector->by_feed.file = NULL;
    collector->by_feed.patient = collector->by_file.feed_patient;
    name_stay(collector, stay);
    for (const struct target *target = targets->items; target < targets->items + targets->count;
         target++) {
        if (target->wanted)
            add_results(collector, stay, target);
        if (target->wanted && target_repeats(target) && !was_trained_on(collector, target))
            add_spells(collector, stay, target);
    }
}

static void sort_versions(struct feed_log *log)
{
    for (size_t i = 0; i < log->visits.count; i++) {
        struct visit_log *entry = &log->visits.items[i];

        if (entry->versions.count > 1)
            qsort(entry->versions.items, entry->versions.count, sizeof(struct result_version),
                  by_result_and_arrival);
    }
}

static struct watch watch_for(const struct target *target, const struct feed_scope *scope)
{
    return (struct watch){target->horizon,
                          scope->repeat < 0 ? target->rules.repeat_after : scope->repeat,
                          target->rules.from_rank, scope->since};
}

static bool collect_all(struct feed_cases *cases, struct feed_log *log, struct engine *engine,
                        const struct feed_scope *scope, const struct own_stays *own,
                        struct error *err)
{
    struct collector collector = {
        cases, scope, {scope->outcomes, .until = scope->until}, .own = own};

    *cases = (struct feed_cases){0};
    feed_groups_begin(&cases->groups, scope->fields);
    for (size_t i = scope->targets->count; i-- > 0;) {
        const struct target *target = &scope->targets->items[i];

        cases->targets[i].watch = watch_for(target, scope);
        if (target->from_file)
            collector.by_file.score = target->place;
    }
    bool read = labeller_begin(&collector.by_file, log, engine, err) &&
                registry_each_visit(engine, collect, &collector, err);

    cases->patients = collector.by_file.patients;
    labeller_free(&collector.by_file);
    return read;
}

uint64_t *feed_cases_training_keys(const struct feed_cases *all, const struct target_cases *cases,
                                   bool complete_only, size_t *count)
{
    uint64_t *keys = xcalloc(cases->counted.count, sizeof *keys);

    *count = 0;
    for (size_t i = 0; i < cases->counted.count; i++) {
        if (cases->counted.items[i].complete || !complete_only)
            keys[(*count)++] = all->stays.items[cases->counted.items[i].stay].training_key;
    }
    return keys;
}

struct timed_key {
    int64_t time;
    uint64_t key;
};

/* One for each stay that is counted, in the order of their first results. */
static uint64_t *keys_in_order(const struct feed_cases *all, const struct target_cases *cases,
                               size_t *count)
{
    const struct feed_case *items = cases->counted.items;
    struct timed_key *timed = xcalloc(all->stays.count, sizeof *timed);
    uint64_t *keys = xcalloc(all->stays.count, sizeof *keys);

    *count = 0;
    for (size_t i = 0; i < cases->counted.count; i++) {
        if (i == 0 || items[i].stay != items[i - 1].stay)
            timed[(*count)++] =
                (struct timed_key){items[i].time, all->stays.items[items[i].stay].training_key};
    }
    qsort(timed, *count, sizeof *timed, by_leading_int64);
    for (size_t i = 0; i < *count; i++)
        keys[i] = timed[i].key;
    free(timed);
    return keys;
}

/* Returns whether any model was fitted to some of these stays. */
static bool find_own_stays(const struct feed_cases *cases, const struct targets *targets,
                           const struct scoring_config *config, struct own_stays *own)
{
    bool found = false;

    for (size_t i = 0; i < targets->count; i++) {
        const struct model *model = target_model(&targets->items[i], config);
        size_t count;

        /* GAPS's line for returns is never refitted. */
        if (!model || targets->items[i].follow == follow_return)
            continue;
        uint64_t *keys = keys_in_order(cases, &cases->targets[i], &count);

        own[i] = own_stays_find(model, keys, count);
        found |= own[i].count > 0;
        free(keys);
    }
    return found;
}

bool feed_cases_collect(struct feed_cases *cases, struct feed_log *log, struct engine *engine,
                        const struct feed_scope *scope, struct error *err)
{
    struct own_stays own[MOST_TARGETS] = {0};

    if (!log->is_sorted)
        sort_versions(log);
    log->is_sorted = true;
    if (!collect_all(cases, log, engine, scope, own, err))
        return false;
    if (!find_own_stays(cases, scope->targets, log->config, own))
        return true;
    feed_cases_free(cases);
    return collect_all(cases, log, engine, scope, own, err);
}

void feed_cases_free(struct feed_cases *cases)
{
    for (size_t i = 0; i < MOST_TARGETS; i++) {
        free(cases->targets[i].counted.items);
        free(cases->targets[i].left_out.items);
        free(cases->targets[i].places.items);
        watch_free(&cases->targets[i].watch);
    }
    feed_groups_free(&cases->groups);
    free(cases->stays.items);
    arena_free(&cases->arena);
}

bool target_cases_has_results(const struct target_cases *cases)
{
    size_t results = cases->counted.count;

    for (int i = 0; i < OMIT_COUNT; i++)
        results += cases->omitted[i].results;
    return results > 0;
}

struct predictions target_cases_predictions(const struct target_cases *cases, size_t patients,
                                            bool complete_only)
{
    struct predictions predictions = {.patients = patients};

    for (size_t i = 0; i < cases->counted.count; i++) {
        if (cases->counted.items[i].complete || !complete_only)
            LIST_APPEND(&predictions, cases->counted.items[i].prediction);
    }
    predictions_renumber(&predictions);
    return predictions;
}
