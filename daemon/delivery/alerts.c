#include "daemon/delivery/alerts.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/delivery/destinations.h"
#include "daemon/intake/crash_guard.h"
#include "daemon/status/monitor.h"
#include "daemon/storage.h"
#include "scoring/alerts/alerts.h"

#include <stdlib.h>

/* Asking this often costs a few cached records, and no jump of the wall clock can upset it. */
static const double TICK_SECONDS = 0.1, NO_PAGER_SECONDS = 1;
/* Patients share a commit for this long, and then the senders have the loop for a moment. */
static const double TURN_SECONDS = 0.02, PAUSE_SECONDS = 0.001;

enum { CRASHES_TO_SKIP = 2 };

struct alerts {
    ev_timer turn;
    bool is_draining;
    uint64_t ticket; /* of the last work that was kept */
};

static enum alert_fate fate_of(void *context, const struct alert_ticket *ticket)
{
    struct daemon *daemon = context;

    if (!store_alert_is_waiting(daemon->store, ticket))
        return ALERT_GONE;
    return destinations_may_have_sent(daemon, ticket) ? ALERT_IN_FLIGHT : ALERT_WAITING;
}

static bool keep(struct daemon *daemon, const struct engine_output *output)
{
    if (output->verdict == VERDICT_FAILED) {
        storage_fail(daemon, &output->error);
        return false;
    }
    daemon->alerts->ticket = store_add(daemon->store,
                                       &(struct arrival){.received = daemon_now(daemon),
                                                         .config_digest = daemon->settings->digest},
                                       output);
    monitor_see_alerts(daemon, output);
    return true;
}

/* Returns whether there may be more. */
static bool do_next(struct daemon *daemon)
{
    const struct alert_outbox outbox = {daemon, fate_of};
    int64_t now = daemon_milliseconds(daemon);
    struct alert_status status;
    struct error err;

    if (!alerts_status(daemon->engine, now, &status, &err)) {
        storage_fail(daemon, &err);
        return false;
    }
    if (status.next > now)
        return false;

    unsigned crashes = crash_guard_enter(
        (struct text){(const char *)&status.patient_key, sizeof status.patient_key},
        daemon->settings->digest);
    bool is_kept =
        crashes < CRASHES_TO_SKIP && keep(daemon, alerts_work(daemon->engine, now, &outbox));
    crash_guard_leave();
    if (is_kept || !storage_is_usable(daemon))
        return is_kept;
    log_error("a patient's alerts could not be worked out, and were not sent");
    daemon->counters.last_alert_skipped = daemon_now(daemon);
    return keep(daemon, alerts_skip(daemon->engine, now));
}

static void take_turn_in(struct daemon *daemon, double seconds)
{
    daemon->alerts->turn.repeat = daemon->alerts->is_draining ? 0 : seconds;
    ev_timer_again(daemon->loop, &daemon->alerts->turn);
}

static void on_turn(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;
    double until = monotonic_seconds() + TURN_SECONDS;
    bool has_pager = daemon->settings->scoring.pager_digest;
    bool has_more = has_pager && storage_is_usable(daemon);

    while (has_more && monotonic_seconds() < until)
        has_more = do_next(daemon);
    take_turn_in(daemon, has_more ? PAUSE_SECONDS : has_pager ? TICK_SECONDS : NO_PAGER_SECONDS);
    if (storage_is_usable(daemon) && store_durable(daemon->store) < daemon->alerts->ticket)
        storage_commit(daemon);
}

uint64_t alerts_reword(struct daemon *daemon, int64_t patient_key)
{
    if (!daemon->alerts || !storage_is_usable(daemon))
        return 0;
    keep(daemon, alerts_refresh(daemon->engine, patient_key, daemon_milliseconds(daemon),
                                &(struct alert_outbox){daemon, fate_of}));
    take_turn_in(daemon, PAUSE_SECONDS);
    return daemon->alerts->ticket;
}

bool alerts_start(struct daemon *daemon, UNUSED struct error *err)
{
    daemon->alerts = xcalloc(1, sizeof *daemon->alerts);
    ev_init(&daemon->alerts->turn, on_turn);
    daemon->alerts->turn.data = daemon;
    take_turn_in(daemon, TICK_SECONDS);
    return true;
}

/* Timers that have yet to fire wait in the store for the next start. */
void alerts_drain(struct daemon *daemon)
{
    daemon->alerts->is_draining = true;
    take_turn_in(daemon, 0);
}

void alerts_stop(struct daemon *daemon)
{
    alerts_drain(daemon);
    free(daemon->alerts);
    daemon->alerts = NULL;
}
