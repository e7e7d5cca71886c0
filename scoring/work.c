/* The engine's jobs, a slice at a time. */
#include "base/hash.h"
#include "scoring/alerts/alerts.h"
#include "scoring/engine_state.h"
#include "scoring/rebuild/rebuild.h"
#include "scoring/rescore.h"
#include "scoring/state/patients/links.h"
#include "scoring/state/patients/recent.h"
#include "scoring/state/readings/transfer.h"
#include "scoring/state/records/jobs.h"
#include "scoring/state/visits/listing.h"

bool engine_may_have_jobs(const struct engine *engine)
{
    return !engine->workspace.has_no_jobs;
}

bool engine_jobs(struct engine *engine, struct job_status *status, struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;
    const struct job_totals *totals = jobs_totals(workspace);
    struct job job;

    *status = (struct job_status){totals->waiting, totals->abandoned};
    if (totals->waiting && jobs_first(workspace, &job)) {
        const int64_t identity[] = {job.type, job.key, totals->requests};

        status->next = hash_text((struct text){(const char *)identity, sizeof identity}, 0);
    }
    workspace->has_no_jobs = totals->waiting == 0 && !workspace->failed;
    return workspace_commit(workspace, err);
}

enum engine_mode job_mode(int64_t now, bool imported)
{
    return now == NO_TIME ? ENGINE_REPLAY : imported ? ENGINE_IMPORT : ENGINE_LIVE;
}

/* Each of these returns whether the job is done. */
static bool work_on_visit(struct engine *engine, struct changes *changes, int64_t key, int64_t now)
{
    struct visit *visit = visit_find(changes->workspace, key);

    if (!visit)
        return true;

    struct publisher publisher =
        engine_publisher(engine, job_mode(now, visit->cause.imported), visit->cause);
    bool is_done = false;

    engine->output.cause_number = visit->cause.number;
    engine->output.facts.sent = engine->output.facts.recorded = engine->output.facts.occurred =
        visit->cause.sent;
    publisher.arrived = visit->cause.rebuilds ? now : NO_TIME;
    publisher.reviews_left = changes->moves_left = SLICE_ALLOWANCE;
    if (visit->transfers.count) {
        transfer_continue(changes, visit);
        listing_update(changes);
        is_done = visit->record.deleted;
    } else {
        is_done = rescore_continue(&publisher, changes, visit);
        publisher.reviews_left = MESSAGE_ALLOWANCE;
    }
    rescore(&publisher, changes);
    if (is_done) {
        visit->cause = (struct job_cause){0};
        visit->pregnancy_was_missed = false;
    }
    return is_done;
}

/* An unmapped feed leaves no visit at all, and hides a patient who is still there after a
 * discharge. */
static bool may_be_in_hospital(struct workspace *workspace, const struct patient *patient,
                               int64_t feed_time)
{
    struct history_walk walk =
        history_walk(workspace, patient, KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);
    int64_t heard = patient->listed_day * DAY;
    int64_t left = NO_TIME;

    for (int count = 0; count < MOST_VISITS_RESCORED && history_next(&walk); count++) {
        const struct visit *visit = visit_load(workspace, walk.visit_key);

        if (visit->stage != STAGE_ENDED || visit->end >= feed_time - 2 * DAY)
            return true;
        left = GREATER(left, visit->end);
    }
    return heard > left;
}

/* With `reads_patients` false it queues everyone, so one who cannot be read fails alone. */
static bool sweep(struct workspace *workspace, int64_t now, bool reads_patients)
{
    struct job_totals *totals = jobs_totals(workspace);
    int64_t feed_time = recent_latest(workspace, now == NO_TIME ? END_OF_TIME : now);

    totals->record.changed = true;
    if (!totals->sweep_place)
        totals->sweep_place = recent_place(feed_time - DAY - LONGEST_SILENCE);
    for (int count = 0; count < SLICE_ALLOWANCE; count++) {
        int64_t key = recent_next(workspace, &totals->sweep_place);
        struct patient *patient = key && reads_patients ? patient_find(workspace, key) : NULL;

        if (!key)
            return true;
        if (!reads_patients)
            jobs_add(workspace, (struct job){JOB_REBUILD, key});
        if (patient && may_be_in_hospital(workspace, patient, feed_time))
            links_queue_rebuild(workspace, patient, false);
    }
    return false;
}

struct changes engine_begin_job(struct engine *engine)
{
    struct changes changes = engine_begin(engine);

    engine->output.is_job = true;
    engine->output.facts.sent = engine->output.facts.recorded = engine->output.facts.occurred =
        NO_TIME;
    return changes;
}

const struct engine_output *engine_work(struct engine *engine, int64_t now)
{
    struct changes changes = engine_begin_job(engine);
    struct job job;

    if (!jobs_first(changes.workspace, &job))
        return engine_finish(engine, &changes);

    bool is_done = job.type == JOB_SET_ASIDE ? apply_set_aside(engine, &changes, job.key, now)
                   : job.type == JOB_VISIT   ? work_on_visit(engine, &changes, job.key, now)
                   : job.type == JOB_REBUILD ? rebuild_continue(engine, &changes, job.key, now)
                                             : sweep(changes.workspace, now, true);
    if (is_done)
        jobs_finish(changes.workspace, job);
    if (engine->config->pager_digest && now != NO_TIME)
        alerts_notice(engine, &changes, now);
    return engine_finish(engine, &changes);
}

const struct engine_output *engine_abandon_job(struct engine *engine, int64_t now)
{
    struct changes changes = engine_begin_job(engine);
    struct job job;

    if (jobs_first(changes.workspace, &job) && job.type == JOB_SWEEP) {
        if (sweep(changes.workspace, now, false))
            jobs_finish(changes.workspace, job);
        if (!changes.workspace->failed)
            return engine_finish(engine, &changes);
        changes = engine_begin_job(engine);
    }
    if (jobs_first(changes.workspace, &job))
        jobs_abandon(changes.workspace, job);
    return engine_finish(engine, &changes);
}

static void start_sweep(struct workspace *workspace)
{
    jobs_totals(workspace)->sweep_place = 0;
    jobs_totals(workspace)->record.changed = true;
    jobs_add(workspace, (struct job){JOB_SWEEP});
    /* Their patients may have left since, and nothing else would clear the problem. */
    jobs_retry_abandoned(workspace);
}

const struct engine_output *engine_note_settings(struct engine *engine)
{
    struct changes changes = engine_begin_job(engine);
    struct job_totals *totals = jobs_totals(changes.workspace);

    /* A commit that failed may have brought back a job that had seemed done. */
    changes.workspace->has_no_jobs = false;
    if (totals->has_digest && totals->digest != engine->config->digest)
        start_sweep(changes.workspace);
    totals->has_digest = totals->record.changed = true;
    totals->digest = engine->config->digest;
    alerts_note_settings(engine);
    return engine_finish(engine, &changes);
}

const struct engine_output *engine_queue_rebuild(struct engine *engine, int64_t patient_key)
{
    struct changes changes = engine_begin_job(engine);
    struct patient *patient = patient_key ? patient_find(changes.workspace, patient_key) : NULL;
    struct job_totals *totals = jobs_totals(changes.workspace);

    /* So its crashes are counted afresh. A job that messages bring back gets no such new start. */
    totals->requests++;
    totals->record.changed = true;
    /* A command may bring settings that the daemon never has. Then its next start rebuilds. */
    if (!totals->has_digest || totals->digest != engine->config->digest)
        totals->digest = 0;
    totals->has_digest = true;
    if (patient)
        links_queue_rebuild(changes.workspace, patient, false);
    else if (!patient_key)
        start_sweep(changes.workspace);
    return engine_finish(engine, &changes);
}
