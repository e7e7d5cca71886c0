#include "daemon/delivery/alerts.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/crash_guard.h"
#include "scoring/alerts/alerts.h"

#include <stdlib.h>

/* Asking this often costs a few cached records, and no jump of the wall clock can upset it. */
static const double TICK_SECONDS = 0.1, NO_PAGER_SECONDS = 1;
/* Patients share a commit for this long, and then the senders have the loop for a moment. */
static const double TURN_SECONDS = 0.02, PAUSE_SECONDS = 0.001;

enum { CRASHES_TO_SKIP = 2 };

struct alerts {
    struct runtime *runtime;
    struct storage *storage;
    struct monitor *monitor;
    struct alert_sender sender;
    ev_timer turn;
    bool is_draining;
    uint64_t ticket; /* of the last work that was kept */
};

static enum alert_fate fate_of(void *context, const struct alert_ticket *ticket)
{
    struct alerts *alerts = context;

    if (!store_alert_is_waiting(storage_store(alerts->storage), ticket))
        return ALERT_GONE;
    return alerts->sender.may_have_sent(alerts->sender.context, ticket) ? ALERT_IN_FLIGHT
                                                                        : ALERT_WAITING;
}

static bool keep(struct alerts *alerts, const struct engine_output *output)
{
    if (output->verdict == VERDICT_FAILED) {
        storage_fail(alerts->storage, &output->error);
        return false;
    }
    alerts->ticket = storage_add_work(alerts->storage, output);
    monitor_see_alerts(alerts->monitor, output);
    return true;
}

/* Returns whether there may be more. */
static bool do_next(struct alerts *alerts)
{
    const struct alert_outbox outbox = {alerts, fate_of};
    int64_t now = runtime_milliseconds(alerts->runtime);
    struct alert_status status;
    struct error err;

    if (!alerts_status(storage_engine(alerts->storage), now, &status, &err)) {
        storage_fail(alerts->storage, &err);
        return false;
    }
    if (status.next > now)
        return false;

    unsigned crashes = crash_guard_enter(
        (struct text){(const char *)&status.patient_key, sizeof status.patient_key},
        alerts->runtime->settings->digest);
    bool is_kept = crashes < CRASHES_TO_SKIP &&
                   keep(alerts, alerts_work(storage_engine(alerts->storage), now, &outbox));
    crash_guard_leave();
    if (is_kept || !storage_is_usable(alerts->storage))
        return is_kept;
    log_error("a patient's alerts could not be worked out, and were not sent");
    alerts->runtime->counters.last_alert_skipped = runtime_now(alerts->runtime);
    return keep(alerts, alerts_skip(storage_engine(alerts->storage), now));
}

static void take_turn_in(struct alerts *alerts, double seconds)
{
    alerts->turn.repeat = alerts->is_draining ? 0 : seconds;
    ev_timer_again(alerts->runtime->loop, &alerts->turn);
}

static void on_turn(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct alerts *alerts = watcher->data;
    double until = monotonic_seconds() + TURN_SECONDS;
    bool has_pager = alerts->runtime->settings->scoring.pager_digest;
    bool has_more = has_pager && storage_is_usable(alerts->storage);

    while (has_more && monotonic_seconds() < until)
        has_more = do_next(alerts);
    take_turn_in(alerts, has_more ? PAUSE_SECONDS : has_pager ? TICK_SECONDS : NO_PAGER_SECONDS);
    if (storage_is_usable(alerts->storage) &&
        store_durable(storage_store(alerts->storage)) < alerts->ticket)
        storage_commit(alerts->storage);
}

bool alerts_reword_if_old(struct alerts *alerts, struct rewording *rewording, int64_t number)
{
    struct queued_alert alert;

    if (number == rewording->number ||
        !store_alert_read(storage_store(alerts->storage), number, &alert) ||
        runtime_now(alerts->runtime) - alert.made <= ALERT_GROWS_OLD)
        return false;
    *rewording = (struct rewording){number};
    if (!storage_is_usable(alerts->storage))
        return true;
    keep(alerts, alerts_refresh(storage_engine(alerts->storage), alert.patient_key,
                                runtime_milliseconds(alerts->runtime),
                                &(struct alert_outbox){alerts, fate_of}));
    take_turn_in(alerts, PAUSE_SECONDS);
    rewording->ticket = alerts->ticket;
    return true;
}

bool alerts_await_rewording(const struct alerts *alerts, struct rewording *rewording)
{
    if (store_durable(storage_store(alerts->storage)) >= rewording->ticket ||
        !storage_is_usable(alerts->storage))
        rewording->ticket = 0;
    return rewording->ticket;
}

void alerts_set_sender(struct alerts *alerts, struct alert_sender sender)
{
    alerts->sender = sender;
}

struct alerts *alerts_start(struct runtime *runtime, struct storage *storage,
                            struct monitor *monitor)
{
    struct alerts *alerts = xmalloc(sizeof *alerts);

    *alerts = (struct alerts){runtime, storage, monitor};
    ev_init(&alerts->turn, on_turn);
    alerts->turn.data = alerts;
    take_turn_in(alerts, TICK_SECONDS);
    return alerts;
}

/* Timers that have yet to fire wait in the store for the next start. */
void alerts_drain(struct alerts *alerts)
{
    alerts->is_draining = true;
    take_turn_in(alerts, 0);
}

void alerts_stop(struct alerts *alerts)
{
    alerts_drain(alerts);
    free(alerts);
}
