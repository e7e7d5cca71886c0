#include "scoring/engine.h"

#include "base/memory.h"
#include "scoring/engine_state.h"
#include "scoring/rescore.h"
#include "scoring/scores/score.h"
#include "scoring/state/events.h"
#include "scoring/state/seen.h"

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
    if (engine)
        workspace_free(&engine->workspace);
    free(engine);
}

static uint64_t remembered_kinds(const struct visit *visit)
{
    uint64_t kinds = 0;

    for (unsigned score = 0; score < SCORE_COUNT; score++) {
        if (scores[score]->remembers && scores[score]->remembers(visit))
            kinds |= KIND_BIT(HISTORY_REMEMBERED + score);
    }
    return kinds;
}

struct ledger engine_begin(struct engine *engine)
{
    workspace_begin(&engine->workspace);
    engine->output = (struct engine_output){0};
    return (struct ledger){&engine->workspace, engine->config, &engine->output.facts,
                           remembered_kinds};
}

static bool has_own_processing_id(const struct engine *engine)
{
    struct text stated = engine->output.facts.processing_id;

    return text_is_any_case(stated.length ? stated : TEXT("P"), engine->config->processing_id);
}

void engine_map(const struct mapping *mapping, struct text bytes, struct arena *arena,
                struct mapped_message *mapped)
{
    mapped->outcome =
        mapping_read(mapping, bytes, FIRST_OCCURRENCE, arena, &mapped->facts, &mapped->error);
}

static enum verdict admit(struct engine *engine, const struct mapped_message *mapped,
                          enum engine_mode mode)
{
    static const enum verdict refusals[] = {[MAPPING_NOT_HL7] = VERDICT_NOT_HL7,
                                            [MAPPING_NO_PATIENT] = VERDICT_NO_PATIENT,
                                            [MAPPING_NO_TIME] = VERDICT_NO_TIME,
                                            [MAPPING_OVER_LIMIT] = VERDICT_OVER_LIMIT};
    struct engine_output *output = &engine->output;

    output->facts = mapped->facts;
    if (mapped->outcome != MAPPING_READ) {
        output->error = mapped->error;
        return refusals[mapped->outcome];
    }
    if (output->facts.event == EVENT_ACK)
        return VERDICT_ACK;
    if (output->facts.event == EVENT_OWN_RESULT)
        return VERDICT_OWN_RESULT;
    if (mode == ENGINE_LIVE && !has_own_processing_id(engine)) {
        error_set(&output->error, "MSH-11 is not %s, the processing_id that is scored here",
                  engine->config->processing_id);
        return VERDICT_WRONG_PROCESSING_ID;
    }
    if (!seen_add(&engine->workspace, output->facts.fingerprint, output->facts.content_time))
        return VERDICT_RESENT;
    return output->facts.event == EVENT_UNUSED ? VERDICT_UNUSED : VERDICT_APPLIED;
}

static void mention(struct engine *engine, size_t subject, struct applied applied)
{
    struct arena *arena = &engine->workspace.arena;

    ARENA_APPEND(arena, &engine->output.mentions,
                 ((struct mention){applied.patient_key, subject, applied.birth_date_conflict}));
    if (applied.prior_key)
        ARENA_APPEND(arena, &engine->output.mentions,
                     ((struct mention){applied.prior_key, subject}));
}

typedef struct applied (*subject_action)(struct ledger *ledger, const struct subject *subject);

static const struct engine_output *run(struct engine *engine, struct ledger ledger,
                                       const struct mapped_message *mapped, enum engine_mode mode,
                                       subject_action apply)
{
    struct engine_output *output = &engine->output;

    output->verdict = admit(engine, mapped, mode);
    if (output->verdict == VERDICT_APPLIED) {
        for (size_t i = 0; i < output->facts.subjects.count && !engine->workspace.failed; i++)
            mention(engine, i, apply(&ledger, &output->facts.subjects.items[i]));
        rescore(&(struct issuer){{&engine->workspace, engine->config, mode, output->facts.sent},
                                 output},
                &ledger);
        output->visits.items = ledger.touched.items;
        output->visits.count = ledger.touched.count;
    }
    if (!workspace_commit(&engine->workspace, &output->error)) {
        output->verdict = VERDICT_FAILED;
        output->results.count = output->mentions.count = output->visits.count = 0;
    }
    return output;
}

static const struct engine_output *map_and_run(struct engine *engine, struct text bytes,
                                               enum engine_mode mode, subject_action apply)
{
    struct ledger ledger = engine_begin(engine);
    struct mapped_message mapped;

    engine_map(engine->config->mapping, bytes, &engine->workspace.arena, &mapped);
    return run(engine, ledger, &mapped, mode, apply);
}

const struct engine_output *engine_process(struct engine *engine, struct text bytes,
                                           enum engine_mode mode, int64_t arrived UNUSED)
{
    return map_and_run(engine, bytes, mode, events_apply);
}

const struct engine_output *engine_apply(struct engine *engine, const struct mapped_message *mapped,
                                         enum engine_mode mode)
{
    return run(engine, engine_begin(engine), mapped, mode, events_apply);
}

const struct engine_output *engine_quarantine(struct engine *engine, struct text bytes)
{
    return map_and_run(engine, bytes, ENGINE_LIVE, events_quarantine);
}
