#include "daemon/jobs.h"

#include "base/log.h"
#include "base/memory.h"
#include "daemon/intake/crash_guard.h"
#include "daemon/status/monitor.h"
#include "daemon/storage.h"

#include <stdlib.h>

/* Slices share a commit for this long, and then the senders have the loop for a moment. */
static const double TURN_SECONDS = 0.005, PAUSE_SECONDS = 0.002;
/* After a record that the queue itself needs has proved unreadable. */
static const double RETRY_SECONDS = 10;

enum { CRASHES_TO_ABANDON = 2 };

struct jobs {
    ev_prepare watch;
    ev_timer turn;
    bool has_noted_settings;
    uint64_t failures_when_noted; /* a failure may have undone that */
};

static bool keep(struct daemon *daemon, const struct engine_output *output)
{
    if (output->verdict == VERDICT_FAILED) {
        log_error("a job cannot go on: %s", output->error.text);
        storage_fail(daemon, &output->error);
        return false;
    }
    store_add(daemon->store,
              &(struct arrival){.received = daemon_now(daemon),
                                .config_digest = daemon->settings->digest},
              output);
    monitor_see(daemon, output);
    return true;
}

static bool settings_are_noted(const struct daemon *daemon)
{
    return daemon->jobs->has_noted_settings &&
           daemon->jobs->failures_when_noted == daemon->counters.store_failures;
}

static bool note_settings(struct daemon *daemon)
{
    daemon->jobs->failures_when_noted = daemon->counters.store_failures;
    daemon->jobs->has_noted_settings = keep(daemon, engine_note_settings(daemon->engine));
    return daemon->jobs->has_noted_settings;
}

/* Returns false if nothing can be done for now. */
static bool do_slice(struct daemon *daemon)
{
    struct job_status status;
    struct error err;

    if (!engine_jobs(daemon->engine, &status, &err)) {
        storage_fail(daemon, &err);
        return false;
    }
    if (!status.waiting)
        return true;

    unsigned crashes = crash_guard_enter(
        (struct text){(const char *)&status.next, sizeof status.next}, daemon->settings->digest);
    bool is_kept = crashes < CRASHES_TO_ABANDON &&
                   keep(daemon, engine_work(daemon->engine, daemon_now(daemon)));
    crash_guard_leave();
    if (is_kept || !storage_is_usable(daemon))
        return is_kept;
    log_error("a patient's results could not be worked out again, and are left as they were");
    return keep(daemon, engine_abandon_job(daemon->engine, daemon_now(daemon)));
}

static void on_turn(struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;
    double until = ev_time() + TURN_SECONDS;
    bool can_go_on =
        storage_is_usable(daemon) && (settings_are_noted(daemon) || note_settings(daemon));

    /* The count ends the turn too, in case the wall clock is set back. */
    for (int count = 0; can_go_on && engine_may_have_jobs(daemon->engine) && count < 1000 &&
                        (count == 0 || ev_time() < until);
         count++)
        can_go_on = do_slice(daemon);
    storage_commit(daemon);
    if (!engine_may_have_jobs(daemon->engine) && can_go_on)
        return;
    ev_now_update(loop);
    ev_timer_set(watcher, can_go_on || !storage_is_usable(daemon) ? PAUSE_SECONDS : RETRY_SECONDS,
                 0);
    if (storage_is_usable(daemon))
        ev_timer_start(loop, watcher);
}

static void before_waiting(struct ev_loop *loop, ev_prepare *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;
    ev_timer *turn = &daemon->jobs->turn;

    if (ev_is_active(turn) || !storage_is_usable(daemon) ||
        (settings_are_noted(daemon) && !engine_may_have_jobs(daemon->engine)))
        return;
    ev_timer_set(turn, 0, 0);
    ev_timer_start(loop, turn);
}

bool jobs_start(struct daemon *daemon, UNUSED struct error *err)
{
    struct jobs *jobs = daemon->jobs = xcalloc(1, sizeof *jobs);

    ev_prepare_init(&jobs->watch, before_waiting);
    ev_init(&jobs->turn, on_turn);
    jobs->watch.data = jobs->turn.data = daemon;
    ev_prepare_start(daemon->loop, &jobs->watch);
    jobs_reload(daemon);
    return true;
}

void jobs_reload(struct daemon *daemon)
{
    daemon->jobs->has_noted_settings = false;
    if (storage_is_usable(daemon))
        note_settings(daemon);
}

/* What is left waits in the store for the next start. */
void jobs_drain(struct daemon *daemon)
{
    ev_prepare_stop(daemon->loop, &daemon->jobs->watch);
    ev_timer_stop(daemon->loop, &daemon->jobs->turn);
}

void jobs_stop(struct daemon *daemon)
{
    jobs_drain(daemon);
    free(daemon->jobs);
}
