#include "scoring/reach.h"

#include "base/order.h"
#include "scoring/state/chain.h"

#include <stdlib.h>

/* How many moments of other readings a search for a trigger looks past. */
enum { MOST_PASSED = 64 };

struct spans {
    struct span *items;
    size_t count, capacity;
};

static bool is_about(const struct source *source, const struct changed_reading *changed)
{
    return source->concept == changed->concept &&
           (changed->charted || changed->is_removed || !source->charted_only);
}

static bool may_have_changed(const struct visit *visit, const struct source *source)
{
    return visit->changes.concept_bits & KIND_BIT(source->concept);
}

/* The longest that a reading of the concept counts in later visits, or -1. */
static int64_t reach_across_visits(const struct scoring_config *config, enum concept concept)
{
    int64_t longest = -1;

    for (size_t i = 0; i < config->score_count; i++) {
        const struct score *score = config->scores[i];

        for (size_t k = 0; score->looks_across_visits && k < score->source_count; k++) {
            if (score->sources[k].across_visits && score->sources[k].concept == concept)
                longest = GREATER(longest, score->sources[k].back);
        }
    }
    return longest;
}

bool reach_outlasts_visit(const struct scoring_config *config, enum concept concept, int64_t time,
                          int64_t from)
{
    int64_t reach = reach_across_visits(config, concept);

    return reach >= 0 && time + reach >= from;
}

bool reach_spans_visits(const struct scoring_config *config)
{
    for (size_t i = 0; i < config->score_count; i++) {
        if (config->scores[i]->looks_across_visits)
            return true;
    }
    return false;
}

static void take_in(struct span *hull, struct span span)
{
    *hull = (struct span){LESSER(hull->from, span.from), GREATER(hull->to, span.to)};
}

/* Whether the visit has a reading that counts in others, or may have had until now. */
static bool may_lend_readings(const struct changes *changes, const struct visit *visit)
{
    const struct scoring_config *config = changes->config;

    if (visit_is_gone(visit))
        return true;
    for (size_t i = 0; i < config->score_count; i++) {
        const struct score *score = config->scores[i];

        for (size_t k = 0; score->looks_across_visits && k < score->source_count; k++) {
            const struct source *source = &score->sources[k];

            if (!source->across_visits)
                continue;

            const struct kind_list kinds = readings_of(source->concept, ANY_ORIGIN);
            if ((source->triggers && visit_may_have_results(visit, score_number(score->name))) ||
                timeline_latest(visit_timeline(changes->workspace, visit), kinds_in(&kinds),
                                NO_TIME, END_OF_TIME)
                    .count)
                return true;
        }
    }
    return false;
}

/* One pass over the sources spares most messages a pass for each reading. */
static bool may_have_changed_what_it_lends(const struct scoring_config *config,
                                           const struct visit *visit)
{
    for (size_t i = 0; visit->changes.readings.count && i < config->score_count; i++) {
        const struct score *score = config->scores[i];

        for (size_t k = 0; score->looks_across_visits && k < score->source_count; k++) {
            if (score->sources[k].across_visits && may_have_changed(visit, &score->sources[k]))
                return true;
        }
    }
    return false;
}

/* The times at which the visit's changes can count in other visits. */
static struct span span_passed_on(const struct changes *changes, const struct visit *visit)
{
    struct span hull = {END_OF_TIME, NO_TIME};
    bool may_matter = may_have_changed_what_it_lends(changes->config, visit);

    for (size_t i = 0; may_matter && i < visit->changes.readings.count; i++) {
        const struct changed_reading *changed = &visit->changes.readings.items[i];
        int64_t reach = reach_across_visits(changes->config, changed->concept);

        if (changed->place == IN_VISIT && reach >= 0)
            take_in(&hull,
                    (struct span){changed->time, LESSER(changed->time + reach, END_OF_TIME)});
    }
    /* A transfer and a rebuild change readings without listing them. */
    if (visit->changes.has_span && !visit_is_gone(visit) && may_lend_readings(changes, visit)) {
        struct moment first = timeline_earliest(visit_timeline(changes->workspace, visit),
                                                READING_KINDS, NO_TIME, END_OF_TIME);

        take_in(&hull, (struct span){first.count ? LESSER(first.time, visit->start) : visit->start,
                                     END_OF_TIME});
    }
    return hull;
}

static void inherit(struct changes *changes, struct visit *visit, struct span span)
{
    changes_note_details(changes, visit);
    if (!visit->changes.inherits)
        visit->changes.inherited = span;
    visit->changes.inherits = true;
    take_in(&visit->changes.inherited, span);
}

/* To each of the patient's visits that has times in the span, but for `source`. */
static void pass_on(struct changes *changes, const struct patient *patient,
                    const struct visit *source, struct span span)
{
    /* A visit can hold readings from a little before its start. */
    struct history_walk walk = history_walk(changes->workspace, patient, KIND_BIT(HISTORY_ANY),
                                            NO_TIME, LESSER(span.to + DAY, END_OF_TIME));

    for (int count = 0, over = 0;
         count < MOST_VISITS_RESCORED && over < MOST_VISITS_BETWEEN && history_next(&walk);
         count++) {
        struct visit *visit = visit_load(changes->workspace, walk.visit_key);

        over += visit_is_over_before(visit, span.from);
        if (visit == source || visit->retired || visit_is_over_before(visit, span.from))
            continue;
        inherit(changes, visit, span);
    }
}

/* `last` saves doing so again for each visit of a patient who is merged or deleted. */
static void pass_on_everything(struct changes *changes, int64_t key, const struct patient **last)
{
    const struct patient *patient = patient_find(changes->workspace, key);

    if (patient && patient != *last)
        pass_on(changes, patient, NULL, ALL_TIME);
    *last = patient;
}

static void note_maternity_history(struct workspace *workspace, const struct visit *visit)
{
    const struct visit_changes *changes = &visit->changes;

    if (visit_is_gone(visit) ||
        !(changes->details || changes->has_span || changes->taken_from ||
          changes->concept_bits & (KIND_BIT(CONCEPT_PREGNANT) | KIND_BIT(CONCEPT_DELIVERY_TIME))))
        return;

    struct kind_list kinds = readings_of(CONCEPT_PREGNANT, ANY_ORIGIN);
    kind_list_add_readings(&kinds, CONCEPT_DELIVERY_TIME, ANY_ORIGIN);
    if (!timeline_latest(visit_timeline(workspace, visit), kinds_in(&kinds), NO_TIME, END_OF_TIME)
             .count)
        return;

    struct patient *patient = patient_load(workspace, visit->patient_key);
    patient->record.changed |= !patient->has_maternity_history;
    patient->has_maternity_history = true;
}

void reach_later_visits(struct changes *changes)
{
    size_t count = reach_spans_visits(changes->config) ? changes->touched.count : 0;
    const struct patient *loser = NULL;
    const struct patient *gainer = NULL;

    for (size_t i = 0; i < count; i++) {
        struct visit *visit = changes->touched.items[i];
        struct span span = span_passed_on(changes, visit);

        note_maternity_history(changes->workspace, visit);
        if (visit->changes.taken_from && !may_lend_readings(changes, visit)) {
            inherit(changes, visit, ALL_TIME);
        } else if (visit->changes.taken_from) {
            pass_on_everything(changes, visit->changes.taken_from, &loser);
            pass_on_everything(changes, visit->patient_key, &gainer);
        } else if (span.from <= span.to) {
            pass_on(changes, patient_load(changes->workspace, visit->patient_key), visit, span);
        }
    }
}

bool reach_includes_visit(const struct stay *stay, const struct score *score)
{
    const struct visit_changes *changes = &stay->visit->changes;
    const struct source *source = score->sources;
    const struct source *end = source + score->source_count;

    while (source < end && !may_have_changed(stay->visit, source))
        source++;

    int64_t time = source < end && stay->visit->result_places.count
                       ? chain_visit_time(stay->visit, score_number(score->name))
                       : NO_TIME;
    for (; source < end; source++) {
        if (!may_have_changed(stay->visit, source) ||
            (time == NO_TIME ? !source->triggers : changes->earliest > time + source->ahead))
            continue;
        for (size_t i = 0; i < changes->readings.count; i++) {
            const struct changed_reading *changed = &changes->readings.items[i];

            if (is_about(source, changed) &&
                (time == NO_TIME ||
                 (changed->time >= time - source->back && changed->time <= time + source->ahead)))
                return true;
        }
    }
    return false;
}

static bool has_weak_reading(struct readings *found)
{
    struct reading reading;

    while (readings_next(found, &reading)) {
        if (reading_is_weak(&reading))
            return true;
    }
    return false;
}

/* The last time, up to `to`, before a later reading replaces the changed one. */
static int64_t counts_until(const struct stay *stay, struct kinds rivals,
                            const struct changed_reading *changed, int64_t to)
{
    struct readings other = {.time = changed->time};

    for (int step = 0; stay_earliest(stay, rivals, other.time + 1, to, &other); step++) {
        if (step == MOST_WEAK_READINGS || !has_weak_reading(&other))
            return other.time - 1;
    }
    return to;
}

static struct span span_of(const struct stay *stay, const struct source *source,
                           const struct changed_reading *changed)
{
    /* A device's reading never takes over from a charted one. */
    const struct kind_list rivals =
        readings_of(source->concept, changed->charted ? CHARTED : ANY_ORIGIN);
    struct span span = {GREATER(changed->time - source->ahead, NO_TIME),
                        LESSER(changed->time + source->back, END_OF_TIME)};
    struct readings other;

    if (!source->is_replaced || changed->is_order)
        return span;
    span.to = counts_until(stay, kinds_in(&rivals), changed, span.to);
    if (source->ahead && stay_latest(stay, kinds_in(&rivals), NO_TIME, changed->time - 1, &other))
        span.from = changed->time;
    return span;
}

static int64_t result_time(const struct score *score, int64_t time, int64_t set_time)
{
    return score->cadence == EACH_SET ? set_time : time;
}

static void add_time(struct arena *arena, struct times *times, int64_t time)
{
    if (times->count == 0 || times->items[times->count - 1] != time)
        ARENA_APPEND(arena, times, time);
}

/* These two return the time up to which they have added all. */
static int64_t add_result_times(const struct stay *stay, const struct score *score,
                                struct span span, size_t limit, struct times *times)
{
    const struct kind_list kinds = chain_kinds(score_number(score->name));
    struct moment moment = {span.from - 1};

    for (size_t count = 0; count < limit; count++) {
        moment = timeline_earliest(stay->timelines[0], kinds_in(&kinds), moment.time + 1, span.to);
        if (moment.count == 0)
            return span.to;
        add_time(&stay->workspace->arena, times, moment.time);
    }
    return moment.time;
}

static bool triggers_other_chart(const struct stay *stay, const struct score *score,
                                 enum concept concept)
{
    for (size_t i = 0; i < score->other_charts.count; i++) {
        const struct score *other = score->other_charts.items[i];

        if (score_is_triggered_by(other, concept) && other->may_apply(other, stay))
            return true;
    }
    return false;
}

/* What retention kept for later visits has had its results, which are no longer held. */
static bool is_trigger(const struct stay *stay, const struct score *score, enum concept concept)
{
    return (score_is_triggered_by(score, concept) || triggers_other_chart(stay, score, concept)) &&
           !(stay->visit->retired && reach_across_visits(stay->config, concept) >= 0);
}

/* So that a monitor does not slow the search for a laboratory's results. */
static struct kinds trigger_kinds(const struct score *score)
{
    for (size_t i = 0; i < score->source_count; i++) {
        if (score->sources[i].triggers && concept_is_vital_sign(score->sources[i].concept))
            return READING_KINDS;
    }
    return OTHER_READING_KINDS;
}

static int64_t add_trigger_times(const struct stay *stay, const struct score *score,
                                 struct span span, size_t limit, struct times *times)
{
    const struct stay own = stay_own_part(stay);
    struct readings found = {.time = span.from - SET_SPAN - 1};
    struct reading reading;

    for (size_t count = 0; count < limit; count += found.time >= span.from) {
        if (!stay_earliest(&own, trigger_kinds(score), found.time + 1, span.to, &found))
            return span.to;
        while (readings_next(&found, &reading)) {
            int64_t time = result_time(score, reading.time, reading.set_time);

            if (time >= span.from && is_trigger(stay, score, reading.concept))
                add_time(&stay->workspace->arena, times, time);
        }
    }
    return GREATER(found.time, span.from - 1);
}

int64_t reach_times_in(const struct stay *stay, const struct score *score, struct span span,
                       size_t limit, struct times *times)
{
    span.to = add_result_times(stay, score, span, limit, times);
    return add_trigger_times(stay, score, span, limit, times);
}

int64_t reach_latest_time(const struct stay *stay, const struct score *score, struct kinds kinds,
                          int64_t to)
{
    const struct kind_list results = chain_kinds(score_number(score->name));
    const struct stay own = stay_own_part(stay);
    bool takes_results =
        kinds.bits == READING_KINDS.bits && stay_may_have_results(&own, score_number(score->name));
    struct moment moment =
        takes_results ? timeline_latest(stay->timelines[0], kinds_in(&results), NO_TIME, to)
                      : (struct moment){0};
    int64_t latest = moment.count ? moment.time : NO_TIME;
    struct readings found = {.time = to + 1};
    struct reading reading;

    for (int step = 0;
         step < MOST_PASSED && stay_latest(&own, kinds, latest + 1, found.time - 1, &found);
         step++) {
        while (readings_next(&found, &reading)) {
            int64_t time = result_time(score, reading.time, reading.set_time);

            if (time <= to && is_trigger(stay, score, reading.concept))
                latest = GREATER(latest, time);
        }
    }
    return latest;
}

/* The results that changed readings bring about, and the spans in which they count for others.
 * Returns whether a trigger in those spans may have had no result until now. With `all_qualify`,
 * any reading can bring that about. */
static bool gather(const struct stay *stay, const struct score *score, bool all_qualify,
                   struct times *times, struct spans *spans)
{
    const struct visit_changes *changes = &stay->visit->changes;
    const struct kind_list results = chain_kinds(score_number(score->name));
    struct arena *arena = &stay->workspace->arena;
    bool has_later =
        timeline_latest(stay->timelines[0], kinds_in(&results), changes->earliest, END_OF_TIME)
            .count;
    bool qualifies = false;

    for (const struct source *source = score->sources;
         source < score->sources + score->source_count; source++) {
        for (size_t i = 0; may_have_changed(stay->visit, source) && i < changes->readings.count;
             i++) {
            const struct changed_reading *changed = &changes->readings.items[i];

            if (!is_about(source, changed))
                continue;
            if (source->triggers && changed->place == IN_VISIT)
                add_time(arena, times, result_time(score, changed->time, changed->set_time));
            qualifies |= source->qualifies || all_qualify;
            if (has_later || source->ahead || qualifies)
                ARENA_APPEND(arena, spans, span_of(stay, source, changed));
        }
    }
    return qualifies;
}

bool reach_changed_times(const struct stay *stay, const struct score *score, size_t limit,
                         struct times *times, struct span *hull)
{
    const struct visit_changes *changes = &stay->visit->changes;
    struct spans spans = {0};
    int64_t done = NO_TIME - 1;
    bool is_whole = true;
    /* A chart takes nothing else from other visits. */
    bool inherits = changes->inherits && score->looks_across_visits &&
                    (!score->is_chart || stay->patient->has_maternity_history);
    bool qualifies = inherits;

    if (changes->readings.count)
        qualifies |= gather(stay, score, score->cadence == EACH_READING, times, &spans);
    for (size_t i = 0; changes->readings.count && i < score->other_charts.count; i++) {
        const struct score *other = score->other_charts.items[i];

        if (other->may_apply(other, stay))
            qualifies |= gather(stay, other, true, times, &spans);
    }
    if (inherits)
        ARENA_APPEND(&stay->workspace->arena, &spans, changes->inherited);
    times_sort(times);
    if (times->count)
        take_in(hull, (struct span){times->items[0], times->items[times->count - 1]});
    if (changes->has_span) {
        take_in(hull, changes->span);
        is_whole = reach_times_in(stay, score, changes->span, limit, times) == changes->span.to;
    }
    /* Spans are joined, so that many readings which reach the same results cost no more than one.
     */
    if (spans.count > 1)
        qsort(spans.items, spans.count, sizeof *spans.items, by_leading_int64);
    for (size_t i = 0; i < spans.count; i++) {
        struct span rest = {GREATER(spans.items[i].from, done + 1), spans.items[i].to};

        take_in(hull, spans.items[i]);
        if (is_whole && rest.from <= rest.to && times->count <= 3 * limit)
            is_whole = (qualifies ? reach_times_in : add_result_times)(stay, score, rest, limit,
                                                                       times) == rest.to;
        done = GREATER(done, rest.to);
    }
    is_whole &= times->count <= 3 * limit;
    times_sort(times);
    return is_whole && times->count <= limit;
}

void times_sort(struct times *times)
{
    size_t kept = LESSER(times->count, 1);

    if (times->count > 1)
        qsort(times->items, times->count, sizeof *times->items, by_leading_int64);
    for (size_t i = 1; i < times->count; i++) {
        if (times->items[i] != times->items[kept - 1])
            times->items[kept++] = times->items[i];
    }
    times->count = kept;
}
