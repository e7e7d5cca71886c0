#include "scoring/registry.h"

#include "scoring/engine_state.h"
#include "scoring/state/identity.h"
#include "scoring/state/moves.h"
#include "scoring/state/seen.h"
#include "scoring/state/settle.h"
#include "scoring/state/standing.h"

static struct patient_match match_of(struct workspace *workspace, const struct patient *patient)
{
    size_t key_count = 1 + patient->merged_keys.count;
    size_t number_count = 1 + patient->former_numbers.count;
    int64_t *keys = arena_alloc(&workspace->arena, key_count * sizeof *keys);
    struct patient_number *numbers = arena_alloc(&workspace->arena, number_count * sizeof *numbers);

    for (size_t i = 0; i < key_count; i++)
        keys[i] = i == 0 ? patient->record.key : patient->merged_keys.items[i - 1];
    for (size_t i = 0; i < number_count; i++)
        numbers[i] = i == 0 ? patient->id : patient->former_numbers.items[i - 1];
    struct visit_list visits = history_all(workspace, patient);
    bool in_hospital = false;
    for (size_t i = 0; i < visits.count; i++)
        in_hospital |=
            visits.items[i]->stage == STAGE_OPEN && (visits.items[i]->class == CLASS_INPATIENT ||
                                                     visits.items[i]->class == CLASS_EMERGENCY);
    return (struct patient_match){patient->id, keys, key_count, numbers, number_count, in_hospital};
}

bool registry_find(struct engine *engine, struct patient_number id, struct patient_matches *matches,
                   struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;
    struct holders holders = identity_search(workspace, id);

    *matches = (struct patient_matches){0};
    for (size_t i = 0; i < holders.count; i++)
        ARENA_APPEND(&workspace->arena, matches,
                     match_of(workspace, patient_load(workspace, holders.items[i].patient_key)));
    return workspace_commit(workspace, err);
}

bool registry_erase(struct engine *engine, int64_t patient_key, struct error *err)
{
    struct ledger ledger = engine_begin(engine);
    struct patient *patient = patient_load(ledger.workspace, patient_key);

    moves_delete_patient(&ledger, patient);
    settle_visits(&ledger);
    identity_redirect(ledger.workspace, patient, 0);
    record_delete(&patient->record);
    return workspace_commit(ledger.workspace, err);
}

bool registry_open_since(struct engine *engine, int64_t patient_key, int64_t now, int64_t *since,
                         struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;

    *since = NO_TIME;
    if (workspace_peek(workspace, patient_key) != RECORD_PATIENT)
        return workspace_commit(workspace, err);

    struct visit_list visits = history_all(workspace, patient_load(workspace, patient_key));
    for (size_t i = visits.count; i-- > 0;) {
        if (visits.items[i]->stage == STAGE_OPEN && visit_last_moment(visits.items[i]) >= now)
            *since = visits.items[i]->start;
    }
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

static bool is_over_before(const struct visit *visit, int64_t time)
{
    return GREATER(visit_last_moment(visit), visit->last_heard) < time;
}

static void retire(struct ledger *ledger, struct visit *visit, int64_t before)
{
    struct timeline timeline = visit_timeline(ledger->workspace, visit);

    if (!is_over_before(visit, before) ||
        (visit->partner_key &&
         !is_over_before(visit_load(ledger->workspace, visit->partner_key), before)))
        return;
    timeline_clear(timeline);
    for (size_t i = 0; i < SCORE_COUNT; i++)
        visit->standings[i] = NO_TEXT;
    visit->last_sent.count = 0;
    visit->retired = true;
    ledger_note_visit(ledger, visit);
    settle_visits(ledger);
}

bool registry_retire(struct engine *engine, int64_t before, int64_t *cursor, size_t limit,
                     struct error *err)
{
    struct ledger ledger = engine_begin(engine);
    int64_t end = workspace_key_limit(ledger.workspace);
    int64_t key = GREATER(*cursor, FIRST_FREE_KEY);

    for (; key < end && limit > 0; key++, limit--) {
        if (workspace_peek(ledger.workspace, key) == RECORD_VISIT)
            retire(&ledger, visit_load(ledger.workspace, key), before);
    }
    *cursor = key < end ? key : 0;
    return workspace_commit(ledger.workspace, err);
}

static void visit_patient(struct engine *engine, int64_t key, stay_visitor visitor, void *context)
{
    struct workspace *workspace = &engine->workspace;
    struct visit_list visits = history_all(workspace, patient_load(workspace, key));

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
    struct standing standing;
    struct finding finding;

    if (standing_find(stay->workspace, visit, SCORE_GAPS, NO_TIME, &standing)) {
        standing_finding(stay->workspace, &standing, &finding);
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
    struct visit_list visits = settle_waiting(workspace, now - DAY, now + HOUR);

    *waiting = (struct waiting_list){0};
    for (size_t i = 0; i < visits.count; i++) {
        struct stay stay = stay_open(workspace, engine->config, visits.items[i]);

        if (!stay_ended_in_death(&stay))
            ARENA_APPEND(&workspace->arena, waiting, describe_waiting(&stay));
    }
    return workspace_commit(workspace, err);
}
