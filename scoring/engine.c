#include "scoring/engine.h"

#include "base/memory.h"
#include "scoring/alerts/alerts.h"
#include "scoring/engine_state.h"
#include "scoring/rebuild/rebuild.h"
#include "scoring/rescore.h"
#include "scoring/state/events.h"
#include "scoring/state/patients/recent.h"
#include "scoring/state/readings/bedside.h"
#include "scoring/state/records/seen.h"

#include <stdlib.h>

struct engine *engine_new(const struct scoring_config *config, struct record_source records)
{
    struct engine *engine = xcalloc(1, sizeof *engine);

    engine->config = config;
    engine->workspace.source = records;
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    rebuild_free(engine->rebuild);
    workspace_free(&engine->workspace);
    free(engine);
}

static uint64_t remembered_kinds(const struct scoring_config *config, const struct visit *visit)
{
    uint64_t kinds = 0;

    for (size_t i = 0; i < config->score_count; i++)
        kinds |= config->scores[i]->remembers ? config->scores[i]->remembers(visit) : 0;
    return kinds;
}

static bool alters_sets(const struct stay *stay, const struct patient *before)
{
    for (size_t i = 0; i < stay->config->score_count; i++) {
        const struct score *score = stay->config->scores[i];

        if (score->minds_person && score->minds_person(score, stay, before))
            return true;
    }
    return false;
}

struct changes changes_begin(struct workspace *workspace, const struct scoring_config *config,
                             const struct facts *facts)
{
    workspace_begin(workspace);
    return (struct changes){workspace,
                            config,
                            facts,
                            .arrived = NO_TIME,
                            .moves_left = MESSAGE_ALLOWANCE,
                            .remembered = remembered_kinds,
                            .alters_sets = alters_sets};
}

struct changes engine_begin(struct engine *engine)
{
    engine->output = (struct engine_output){0};
    return changes_begin(&engine->workspace, engine->config, &engine->output.facts);
}

struct publisher engine_publisher(struct engine *engine, enum engine_mode mode,
                                  struct job_cause cause)
{
    return (struct publisher){&engine->workspace,
                              engine->config,
                              &engine->output,
                              mode,
                              cause,
                              .arrived = NO_TIME,
                              .reviews_left = MESSAGE_ALLOWANCE};
}

/* So that the ward list need not read everyone who has been in this month. */
static void note_stays(const struct engine_output *output, const struct changes *changes)
{
    struct workspace *workspace = changes->workspace;
    struct patient *patient = NULL;

    for (size_t i = 0; i < changes->touched.count; i++) {
        const struct visit *visit = changes->touched.items[i];

        if (visit->changes.details && (patient = patient_find(workspace, visit->patient_key)))
            recent_note_stays(workspace, patient);
    }
    for (size_t i = 0; event_is_adt(output->facts.event) && i < output->mentions.count; i++) {
        if ((patient = patient_find(workspace, output->mentions.items[i].patient_key)))
            recent_note_stays(workspace, patient);
    }
}

const struct engine_output *engine_finish(struct engine *engine, const struct changes *changes)
{
    struct engine_output *output = &engine->output;

    /* A file's patients are never listed. */
    if (changes->arrived != NO_TIME || changes->imported || output->is_job)
        note_stays(output, changes);
    output->doubts |= changes->doubts;
    output->visits.items = changes->touched.items;
    output->visits.count = changes->touched.count;
    if (!workspace_commit(&engine->workspace, &output->error)) {
        output->verdict = VERDICT_FAILED;
        output->results.count = output->mentions.count = output->visits.count = 0;
        output->moved_messages.count = output->recalled.count = output->timed_sets.count = 0;
    }
    return output;
}

static bool has_own_processing_id(const struct engine *engine)
{
    struct text stated = engine->output.facts.processing_id;

    return text_is_any_case(stated.length ? stated : TEXT("P"), engine->config->processing_id);
}

void engine_map(const struct mapping *mapping, struct text bytes, struct arena *arena,
                struct mapped_message *mapped)
{
    mapped->bytes = bytes;
    mapped->outcome =
        mapping_read(mapping, bytes, FIRST_OCCURRENCE, arena, &mapped->facts, &mapped->error);
}

void engine_choose_occurrence(struct changes *changes, const struct patient *patient,
                              struct mapped_message *mapped)
{
    if (patient && mapped->facts.is_in_repeated_hour &&
        bedside_is_second_occurrence(changes, patient, mapped->facts.subjects.items))
        mapped->outcome = mapping_read(changes->config->mapping, mapped->bytes, SECOND_OCCURRENCE,
                                       &changes->workspace->arena, &mapped->facts, &mapped->error);
}

static enum verdict verdict_on(struct engine *engine, const struct mapped_message *mapped,
                               enum engine_mode mode)
{
    static const enum verdict refusals[] = {[MAPPING_NOT_HL7] = VERDICT_NOT_HL7,
                                            [MAPPING_NO_PATIENT] = VERDICT_NO_PATIENT,
                                            [MAPPING_NO_TIME] = VERDICT_NO_TIME,
                                            [MAPPING_OVER_LIMIT] = VERDICT_OVER_LIMIT};
    struct engine_output *output = &engine->output;

    if (mapped->outcome != MAPPING_READ) {
        output->error = mapped->error;
        return refusals[mapped->outcome];
    }
    if (output->facts.event == EVENT_ACK)
        return VERDICT_ACK;
    if (output->facts.event == EVENT_OWN_RESULT)
        return VERDICT_OWN_RESULT;
    if (mode != ENGINE_REPLAY && !has_own_processing_id(engine)) {
        error_set(&output->error, "MSH-11 is not %s, the processing_id that is scored here",
                  engine->config->processing_id);
        return VERDICT_WRONG_PROCESSING_ID;
    }
    return output->facts.event == EVENT_UNUSED ? VERDICT_UNUSED : VERDICT_APPLIED;
}

typedef struct applied (*subject_action)(struct changes *changes, const struct subject *subject);

static void apply_subjects(struct engine *engine, struct changes *changes,
                           const struct mapped_message *mapped, subject_action apply)
{
    struct engine_output *output = &engine->output;
    struct arena *arena = &engine->workspace.arena;

    if (output->facts.is_in_repeated_hour) {
        struct mapped_message again = *mapped;

        engine_choose_occurrence(
            changes, identity_find(changes, output->facts.subjects.items).patient, &again);
        output->facts = again.facts;
    }
    for (size_t i = 0; i < output->facts.subjects.count && !engine->workspace.failed; i++) {
        struct applied applied = apply(changes, &output->facts.subjects.items[i]);

        ARENA_APPEND(arena, &output->mentions,
                     ((struct mention){applied.patient_key, i, applied.birth_date_conflict}));
        if (applied.prior_key)
            ARENA_APPEND(arena, &output->mentions, ((struct mention){applied.prior_key, i}));
    }
}

static const struct engine_output *run(struct engine *engine, struct changes changes,
                                       const struct mapped_message *mapped, enum engine_mode mode,
                                       subject_action apply)
{
    struct engine_output *output = &engine->output;
    const struct facts *facts = &output->facts;
    const struct record_source *source = &engine->workspace.source;

    output->facts = mapped->facts;
    output->verdict = verdict_on(engine, mapped, mode);
    if (output->verdict != VERDICT_APPLIED && output->verdict != VERDICT_UNUSED)
        return output;
    /* A restore from an archive is history, however it comes. */
    mode = mode == ENGINE_LIVE && facts->is_from_archive ? ENGINE_IMPORT : mode;
    changes.imported = mode == ENGINE_IMPORT;
    changes.arrived = changes.imported ? NO_TIME : changes.arrived;

    enum sighting sighting = seen_add(&engine->workspace, facts->fingerprint, facts->content_time,
                                      changes.imported, apply == events_quarantine);
    if (sighting == SEEN_BEFORE)
        output->verdict = VERDICT_RESENT;
    if (output->verdict != VERDICT_APPLIED)
        return engine_finish(engine, &changes);
    changes.number = source->last_message(source->context) + 1;
    apply_subjects(engine, &changes, mapped, apply);

    struct publisher publisher = engine_publisher(
        engine, mode, (struct job_cause){facts->control_id, changes.number, facts->sent});
    memcpy(publisher.fingerprint, facts->fingerprint, sizeof publisher.fingerprint);
    publisher.arrived = changes.arrived;
    publisher.follows_import = sighting == SEEN_IN_IMPORT;
    rescore(&publisher, &changes);
    if (engine->config->pager_digest && changes.arrived != NO_TIME)
        alerts_notice(engine, &changes, changes.arrived);
    return engine_finish(engine, &changes);
}

static const struct engine_output *map_and_run(struct engine *engine, struct text bytes,
                                               enum engine_mode mode, int64_t arrived,
                                               subject_action apply)
{
    struct changes changes = engine_begin(engine);
    struct mapped_message mapped;

    changes.arrived = arrived;
    engine_map(engine->config->mapping, bytes, &engine->workspace.arena, &mapped);
    return run(engine, changes, &mapped, mode, apply);
}

const struct engine_output *engine_process(struct engine *engine, struct text bytes,
                                           enum engine_mode mode, int64_t arrived)
{
    return map_and_run(engine, bytes, mode, arrived, events_apply);
}

const struct engine_output *engine_apply(struct engine *engine, const struct mapped_message *mapped,
                                         enum engine_mode mode)
{
    return run(engine, engine_begin(engine), mapped, mode, events_apply);
}

const struct engine_output *engine_quarantine(struct engine *engine, struct text bytes)
{
    return map_and_run(engine, bytes, ENGINE_LIVE, NO_TIME, events_quarantine);
}

bool engine_link_numbers(struct engine *engine, struct text bytes, struct error *err)
{
    struct changes changes = engine_begin(engine);
    const struct facts *facts = &engine->output.facts;
    struct mapped_message mapped;

    engine_map(engine->config->mapping, bytes, &engine->workspace.arena, &mapped);
    engine->output.facts = mapped.facts;
    changes.imported = true;
    changes.moves_left = 0;
    if (mapped.outcome == MAPPING_READ && event_is_adt(facts->event)) {
        for (size_t i = 0; i < facts->subjects.count; i++)
            events_link(&changes, &facts->subjects.items[i]);
    }

    /* What a link changes of the results is left to jobs, whose output can be stored. */
    struct publisher publisher = engine_publisher(
        engine, ENGINE_IMPORT, (struct job_cause){facts->control_id, 0, facts->sent});
    publisher.reviews_left = 0;
    rescore(&publisher, &changes);
    return workspace_commit(&engine->workspace, err);
}
