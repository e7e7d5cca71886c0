#include "scoring/registry.h"

#include "scoring/engine_state.h"
#include "scoring/reach.h"
#include "scoring/state/chain.h"
#include "scoring/state/patients/identity.h"
#include "scoring/state/patients/recent.h"
#include "scoring/state/records/jobs.h"
#include "scoring/state/records/seen.h"
#include "scoring/state/visits/listing.h"
#include "scoring/state/visits/open_stays.h"

/* The earliest visit in progress, of those kinds, or NULL. */
static const struct visit *open_visit(struct workspace *workspace, const struct patient *patient,
                                      uint64_t kinds, int64_t now)
{
    struct history_walk walk = history_walk(workspace, patient, kinds, NO_TIME, END_OF_TIME);
    const struct visit *earliest = NULL;

    for (int count = 0; count < MOST_VISITS_BETWEEN && history_next(&walk); count++) {
        const struct visit *visit = visit_load(workspace, walk.visit_key);

        if (visit_is_in_progress(visit, now))
            earliest = visit;
    }
    return earliest;
}

static bool is_in_hospital(struct workspace *workspace, const struct patient *patient)
{
    struct history_walk walk =
        history_walk(workspace, patient, KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);
    const uint64_t stays = KIND_BIT(HISTORY_REGISTERED_STAY) | KIND_BIT(HISTORY_INPATIENT) |
                           KIND_BIT(HISTORY_EMERGENCY);
    int64_t heard =
        history_next(&walk) ? visit_load(workspace, walk.visit_key)->last_heard : NO_TIME;

    /* By the feed's own time, which a wrong clock here cannot move. */
    return open_visit(workspace, patient, stays,
                      GREATER(heard, recent_latest(workspace, END_OF_TIME) - DAY)) != NULL;
}

static struct patient_match match_of(struct workspace *workspace, struct patient *patient)
{
    struct patient_list records = patient_records(workspace, patient);
    int64_t *keys = arena_alloc(&workspace->arena, records.count * sizeof *keys);
    struct {
        struct patient_number *items;
        size_t count, capacity;
    } numbers = {0};

    for (size_t i = 0; i < records.count; i++) {
        const struct patient *record = records.items[i];

        keys[i] = record->record.key;
        for (size_t k = 0; k < record->numbers.count; k++) {
            if (i == 0 || !identity_entry(patient, record->numbers.items[k].id))
                ARENA_APPEND(&workspace->arena, &numbers, record->numbers.items[k].id);
        }
    }
    return (struct patient_match){
        patient->numbers.items[0].id,      keys, records.count, numbers.items, numbers.count,
        is_in_hospital(workspace, patient)};
}

bool registry_find(struct engine *engine, struct patient_number id, struct patient_matches *matches,
                   struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;
    struct patient_list found = identity_search(workspace, id);

    *matches = (struct patient_matches){0};
    for (size_t i = 0; i < found.count; i++)
        ARENA_APPEND(&workspace->arena, matches, match_of(workspace, found.items[i]));
    return workspace_commit(workspace, err);
}

bool registry_number(struct engine *engine, int64_t patient_key, struct patient_number *id,
                     struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;
    const struct patient *patient =
        patient_find(workspace, patient_key) ? patient_record(workspace, patient_key) : NULL;

    *id = patient && patient->numbers.count ? patient->numbers.items[0].id
                                            : (struct patient_number){0};
    return workspace_commit(workspace, err);
}

static void erase_visit(struct workspace *workspace, struct visit *visit)
{
    open_stays_remove(workspace, visit);
    timeline_clear(visit_timeline(workspace, visit));
    record_delete(&visit->record);
    listing_update_waiting(workspace, visit);
    jobs_finish(workspace, (struct job){JOB_VISIT, visit->record.key});
}

static void erase_record(struct workspace *workspace, struct patient *record)
{
    int64_t key = record->record.key;

    for (size_t i = 0; i < record->numbers.count; i++)
        numbers_remove(workspace, record->numbers.items[i].id, key);
    timeline_clear(timeline_open(workspace, record->history_key, 0));
    recent_forget(workspace, record);
    jobs_finish(workspace, (struct job){JOB_SET_ASIDE, key});
    jobs_finish(workspace, (struct job){JOB_REBUILD, key});
    record_delete(&record->record);
}

bool registry_erase(struct engine *engine, int64_t patient_key, struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;
    struct patient *patient = patient_load(workspace, patient_key);
    struct visit_list visits = history_every_record(workspace, patient);
    struct patient_list records = patient_records(workspace, patient);

    for (size_t i = 0; i < visits.count; i++)
        erase_visit(workspace, visits.items[i]);
    for (size_t i = 0; i < records.count; i++)
        erase_record(workspace, records.items[i]);
    return workspace_commit(workspace, err);
}

bool registry_open_since(struct engine *engine, int64_t patient_key, int64_t now, int64_t *since,
                         struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;
    const struct patient *patient = patient_find(workspace, patient_key);
    const struct visit *visit =
        patient ? open_visit(workspace, patient, KIND_BIT(HISTORY_ANY), now) : NULL;

    *since = visit ? visit->start : NO_TIME;
    if (visit && visit->continues_partner)
        *since = LESSER(*since, visit_load(workspace, visit->partner_key)->start);
    return workspace_commit(workspace, err);
}

bool registry_forget_message(struct engine *engine, const uint64_t fingerprint[2],
                             int64_t content_time, struct error *err)
{
    /* The caller's copy may be in the last output, which engine_begin() ends. */
    const uint64_t copy[2] = {fingerprint[0], fingerprint[1]};
    struct workspace *workspace = engine_begin(engine).workspace;

    seen_forget(workspace, copy, content_time);
    return workspace_commit(workspace, err);
}

/* The earliest time at which the patient can have a result that is still kept up to date. */
static int64_t live_since(struct workspace *workspace, const struct patient *patient,
                          int64_t before)
{
    struct history_walk walk =
        history_walk(workspace, patient, KIND_BIT(HISTORY_ANY), NO_TIME, before + DAY);
    int64_t since = before;

    for (int count = 0; count < MOST_VISITS_BETWEEN && history_next(&walk); count++) {
        const struct visit *visit = visit_load(workspace, walk.visit_key);

        if (!visit_is_over_before(visit, before))
            since = LESSER(since, visit_first_moment(visit));
        if (!visit_is_over_before(visit, before) && visit->partner_key)
            since = LESSER(since, visit_first_moment(visit_load(workspace, visit->partner_key)));
    }
    return since;
}

/* Empties the timeline, but for the readings that a score can still use in later visits. */
static void drop_readings(struct changes *changes, const struct visit *visit, int64_t before)
{
    struct timeline timeline = visit_timeline(changes->workspace, visit);
    struct moment moment = {NO_TIME - 1};
    struct {
        struct entry *items;
        size_t count, capacity;
    } kept = {0};
    bool keeps_some = reach_spans_visits(changes->config);
    bool drops_any = !keeps_some;

    if (timeline_latest(timeline, ALL_KINDS, NO_TIME, END_OF_TIME).count == 0)
        return;
    if (keeps_some)
        before = live_since(changes->workspace,
                            patient_load(changes->workspace, visit->patient_key), before);
    while (keeps_some &&
           (moment = timeline_earliest(timeline, ALL_KINDS, moment.time + 1, END_OF_TIME)).count) {
        for (const struct entry *entry = moment.entries; moment.count--; entry++) {
            if (kinds_have(READING_KINDS, entry->kind) &&
                reach_outlasts_visit(changes->config, kind_number(entry->kind), entry->time,
                                     before))
                ARENA_APPEND(&changes->workspace->arena, &kept, *entry);
            else
                drops_any = true;
        }
    }
    if (!drops_any)
        return;
    timeline_clear(timeline);
    for (size_t i = 0; i < kept.count; i++)
        timeline_add_old(timeline, kept.items[i].time, kept.items[i].kind, kept.items[i].payload);
}

static void retire(struct changes *changes, struct visit *visit, int64_t before)
{
    if (!visit_is_over_before(visit, before) || visit->transfers.count ||
        visit->review_to != NO_TIME ||
        (visit->partner_key &&
         !visit_is_over_before(visit_load(changes->workspace, visit->partner_key), before)))
        return;
    drop_readings(changes, visit, before);
    visit->result_places.count = visit->shown.count = visit->guests.count = 0;
    visit->reminders.count = 0;
    visit->retired = visit->record.changed = true;
    listing_update_waiting(changes->workspace, visit);
}

bool registry_retire(struct engine *engine, int64_t before, int64_t *cursor, size_t limit,
                     struct error *err)
{
    struct changes changes = engine_begin(engine);
    int64_t end = workspace_key_limit(changes.workspace);
    int64_t key = GREATER(*cursor, FIRST_FREE_KEY);

    for (; key < end && limit > 0; key++, limit--) {
        if (workspace_peek(changes.workspace, key) == RECORD_VISIT)
            retire(&changes, visit_load(changes.workspace, key), before);
    }
    *cursor = key < end ? key : 0;
    return workspace_commit(changes.workspace, err);
}

static void visit_patient(struct engine *engine, int64_t key, stay_visitor visitor, void *context)
{
    struct workspace *workspace = &engine->workspace;
    const struct patient *patient = patient_record(workspace, key);
    struct visit_list visits =
        patient->merged_into ? (struct visit_list){0} : history_all(workspace, patient);

    for (size_t i = 0; i < visits.count && !workspace->failed; i++) {
        struct stay stay = stay_open(workspace, engine->config, visits.items[i]);

        if (visit_took_place(stay.visit))
            visitor(context, &stay);
    }
}

bool registry_each_visit(struct engine *engine, stay_visitor visitor, void *context,
                         struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;
    int64_t end = workspace_key_limit(workspace);

    for (int64_t key = FIRST_FREE_KEY; key < end && !workspace->failed; key++) {
        if (workspace_peek(workspace, key) != RECORD_PATIENT)
            continue;
        workspace_begin(workspace);
        visit_patient(engine, key, visitor, context);
    }
    return workspace_commit(workspace, err);
}

static struct waiting_visit describe_waiting(const struct stay *stay)
{
    const struct visit *visit = stay->visit;
    struct waiting_visit waiting = {visit->facility, visit->ward, visit->start};
    uint32_t gaps = score_number(built_in_score(SCORE_GAPS)->name);
    struct chain chain;
    struct finding finding;

    if (chain_find(stay->workspace, visit, gaps, chain_visit_time(visit, gaps), &chain)) {
        chain_finding(stay->workspace, &chain, &finding);
        waiting.triaged = finding.reason != REASON_NO_INPUTS;
        waiting.scored = finding.has_probability;
        waiting.probability = finding.probability;
        waiting.probability_max = finding.probability_max;
    }
    return waiting;
}

bool registry_waiting(struct engine *engine, int64_t now, struct waiting_list *waiting,
                      struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;
    /* A sender's clock may run a little ahead. */
    struct visit_list visits = listing_waiting(workspace, now - DAY, now + HOUR);

    *waiting = (struct waiting_list){0};
    for (size_t i = 0; i < visits.count; i++) {
        struct stay stay = stay_open(workspace, engine->config, visits.items[i]);

        if (!stay_ended_in_death(&stay))
            ARENA_APPEND(&workspace->arena, waiting, describe_waiting(&stay));
    }
    return workspace_commit(workspace, err);
}
