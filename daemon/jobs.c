#include "daemon/jobs.h"

#include "base/log.h"
#include "base/memory.h"
#include "daemon/crash_guard.h"

#include <stdlib.h>

/* Slices share a commit for this long, and then the senders have the loop for a moment. */
static const double TURN_SECONDS = 0.005, PAUSE_SECONDS = 0.002;
/* After a record that the queue itself needs has proved unreadable. */
static const double RETRY_SECONDS = 10;

enum { CRASHES_TO_ABANDON = 2 };

struct jobs {
    struct runtime *runtime;
    struct storage *storage;
    struct monitor *monitor;
    ev_prepare watch;
    ev_timer turn;
    bool has_noted_settings;
    uint64_t failures_when_noted; /* a failure may have undone that */
};

static bool keep(struct jobs *jobs, const struct engine_output *output)
{
    if (output->verdict == VERDICT_FAILED) {
        log_error("a job cannot go on: %s", output->error.text);
        storage_fail(jobs->storage, &output->error);
        return false;
    }
    storage_add_work(jobs->storage, output);
    monitor_see(jobs->monitor, output);
    return true;
}

static bool settings_are_noted(const struct jobs *jobs)
{
    return jobs->has_noted_settings &&
           jobs->failures_when_noted == jobs->runtime->counters.store_failures;
}

static bool note_settings(struct jobs *jobs)
{
    jobs->failures_when_noted = jobs->runtime->counters.store_failures;
    jobs->has_noted_settings = keep(jobs, engine_note_settings(storage_engine(jobs->storage)));
    return jobs->has_noted_settings;
}

/* Returns false if nothing can be done for now. */
static bool do_slice(struct jobs *jobs)
{
    struct job_status status;
    struct error err;

    if (!engine_jobs(storage_engine(jobs->storage), &status, &err)) {
        storage_fail(jobs->storage, &err);
        return false;
    }
    if (!status.waiting)
        return true;

    unsigned crashes =
        crash_guard_enter((struct text){(const char *)&status.next, sizeof status.next},
                          jobs->runtime->settings->digest);
    bool is_kept =
        crashes < CRASHES_TO_ABANDON &&
        keep(jobs, engine_work(storage_engine(jobs->storage), runtime_now(jobs->runtime)));
    crash_guard_leave();
    if (is_kept || !storage_is_usable(jobs->storage))
        return is_kept;
    log_error("a patient's results could not be worked out again, and are left as they were");
    return keep(jobs,
                engine_abandon_job(storage_engine(jobs->storage), runtime_now(jobs->runtime)));
}

static void on_turn(struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct jobs *jobs = watcher->data;
    double until = ev_time() + TURN_SECONDS;
    bool can_go_on =
        storage_is_usable(jobs->storage) && (settings_are_noted(jobs) || note_settings(jobs));

    /* The count ends the turn too, in case the wall clock is set back. */
    for (int count = 0; can_go_on && engine_may_have_jobs(storage_engine(jobs->storage)) &&
                        count < 1000 && (count == 0 || ev_time() < until);
         count++)
        can_go_on = do_slice(jobs);
    storage_commit(jobs->storage);
    if (!engine_may_have_jobs(storage_engine(jobs->storage)) && can_go_on)
        return;
    ev_now_update(loop);
    ev_timer_set(watcher,
                 can_go_on || !storage_is_usable(jobs->storage) ? PAUSE_SECONDS : RETRY_SECONDS, 0);
    if (storage_is_usable(jobs->storage))
        ev_timer_start(loop, watcher);
}

static void before_waiting(struct ev_loop *loop, ev_prepare *watcher, UNUSED int events)
{
    struct jobs *jobs = watcher->data;
    ev_timer *turn = &jobs->turn;

    if (ev_is_active(turn) || !storage_is_usable(jobs->storage) ||
        (settings_are_noted(jobs) && !engine_may_have_jobs(storage_engine(jobs->storage))))
        return;
    ev_timer_set(turn, 0, 0);
    ev_timer_start(loop, turn);
}

struct jobs *jobs_start(struct runtime *runtime, struct storage *storage, struct monitor *monitor)
{
    struct jobs *jobs = xmalloc(sizeof *jobs);

    *jobs = (struct jobs){runtime, storage, monitor};
    ev_prepare_init(&jobs->watch, before_waiting);
    ev_init(&jobs->turn, on_turn);
    jobs->watch.data = jobs->turn.data = jobs;
    ev_prepare_start(jobs->runtime->loop, &jobs->watch);
    jobs_reload(jobs);
    return jobs;
}

void jobs_reload(struct jobs *jobs)
{
    jobs->has_noted_settings = false;
    if (storage_is_usable(jobs->storage))
        note_settings(jobs);
}

/* What is left waits in the store for the next start. */
void jobs_drain(struct jobs *jobs)
{
    ev_prepare_stop(jobs->runtime->loop, &jobs->watch);
    ev_timer_stop(jobs->runtime->loop, &jobs->turn);
}

void jobs_stop(struct jobs *jobs)
{
    jobs_drain(jobs);
    free(jobs);
}
