#include "daemon/status/monitor.h"

#include "base/memory.h"
#include "base/version.h"
#include "daemon/status/link_health.h"
#include "health/activity.h"
#include "health/alerts.h"
#include "health/arrivals.h"
#include "health/completeness.h"
#include "health/emergency.h"
#include "health/forms.h"
#include "health/storage.h"
#include "health/troubles.h"
#include "health/unmapped.h"
#include "scoring/alerts/alerts.h"
#include "scoring/feed_check/feed_check.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TICK_SECONDS = 10, TICKS_BETWEEN_SAVES = 60 };

struct monitor {
    struct runtime *runtime;
    struct storage *storage;
    struct failover *failover;
    const struct network *network; /* NULL on a standby, as all that follows is zero */
    struct arrivals arrivals;
    struct buffer arrivals_path;
    struct unmapped_codes unmapped;
    struct completeness completeness;
    struct burden burden;
    struct feed_check *feed_check;
    uint64_t checked_digest; /* of the settings that it has been judging */
    struct known_places places;
    struct activity activity;
    struct troubles troubles;
    ev_timer tick;
    unsigned ticks;
};

static const struct health_column daemon_columns[] = {
    {"role", "Role", CELL_WORDS},
    {"active", NULL, CELL_YES_NO, "active", "Whether this daemon is active, and not a standby."},
    {"version", "Version", CELL_WORDS},
    {"configuration", "Configuration", CELL_WORDS},
    {"started", "Started", CELL_TIME, "start_timestamp_seconds", "When the daemon started."},
    {"configured", "Configuration read", CELL_TIME, "configured_timestamp_seconds",
     "When the configuration in force was read."},
    {"reload_refused", NULL, CELL_YES_NO, "reload_refused", "Whether the last reload was refused."},
    {"store_failing", NULL, CELL_YES_NO, "store_failing", "Whether messages cannot be stored."},
    {"store_failures", "Store failures", CELL_COUNT, "store_failures_total",
     "Times that the store could not be written or read."},
    {"connections_shed", "Connections shed", CELL_COUNT, "connections_shed_total",
     "Connections closed to make room for others."},
    {"buffered_bytes", NULL, CELL_BYTES, "buffered_bytes",
     "Memory held by half frames and unsent replies."},
    {0},
};

static const struct health_layout daemon_layout = {"daemon", "Daemon", daemon_columns};

static const struct health_column overview_columns[] = {
    {"last_message", "Last message", CELL_TIME},
    {"last_complete_result", "Last complete score", CELL_TIME,
     "last_complete_result_timestamp_seconds", "When a complete result was last made."},
    {"results_waiting", "Results to deliver", CELL_COUNT},
    {"jobs_waiting", "Rescoring jobs waiting", CELL_COUNT, "jobs_waiting",
     "Rebuilds of patients, and other long work, still to do."},
    {"rebuilds_abandoned", NULL, CELL_COUNT, "rebuilds_abandoned",
     "Rebuilds of patients that were given up, and have not succeeded since."},
    {0},
};

static const struct health_layout overview_layout = {"overview", "Scoring", overview_columns,
                                                     .leads = true};

void monitor_see(struct monitor *monitor, const struct engine_output *output)
{
    int64_t now = runtime_now(monitor->runtime);

    activity_see(&monitor->activity, output, now);
    feed_check_see(monitor->feed_check, &monitor->runtime->settings->scoring, output, now);
    if (output->verdict != VERDICT_APPLIED)
        return;
    for (size_t i = 0; i < output->results.count; i++)
        completeness_see(&monitor->completeness, output->results.items[i]);
    if (output->is_job)
        return;
    if (monitor->runtime->settings->scoring.pager_digest)
        burden_see(&monitor->burden, output);
    arrivals_see(&monitor->arrivals, &output->facts, now);
    unmapped_see(&monitor->unmapped, output, now);
    known_places_see(&monitor->places, &output->facts);
}

void monitor_see_alerts(struct monitor *monitor, const struct engine_output *output)
{
    burden_see(&monitor->burden, output);
}

static int64_t results_waiting(const struct monitor *monitor)
{
    struct queue_status queue;
    int64_t waiting = 0;

    for (size_t i = 0; store_queue_status(storage_store(monitor->storage), i, &queue); i++)
        waiting += queue.waiting + queue.parked;
    return waiting;
}

static struct store_status follow_store(struct monitor *monitor, int64_t now)
{
    struct store_status status = store_status(storage_store(monitor->storage));

    /* A failed store's totals may count messages that it will not keep. */
    if (storage_is_usable(monitor->storage))
        troubles_follow(&monitor->troubles, &status.totals, now);
    activity_note_waiting(&monitor->activity, results_waiting(monitor), now);
    return status;
}

/* Only a stored message proves a recovery, and none may come while the daemon is called down. A
 * takeover is itself a commit, though, so after one a load balancer is not turned away. */
static bool add_store_failure(struct health *health, const struct monitor *monitor)
{
    const struct counters *counters = &monitor->runtime->counters;
    bool is_usable = storage_is_usable(monitor->storage);

    if (monitor->runtime->stalled_seconds && (is_usable || !counters->store_failing))
        health_add_problem(health, HEALTH_FAILING, "StoreFailing",
                           "Messages cannot be stored, so none is acknowledged or scored: the "
                           "database has not answered for %.0f seconds.",
                           monitor->runtime->stalled_seconds);
    else if (!counters->store_failing ||
             (is_usable && health->now - counters->store_failed >= MINUTE))
        return false;
    else if (is_usable && monitor->failover)
        health_add_problem(health, HEALTH_WARNING, "StoreFailing",
                           "No message has been stored since the store failed: %s.",
                           counters->store_cause.text);
    else
        health_add_problem(health, HEALTH_FAILING, "StoreFailing",
                           "Messages cannot be stored, so none is acknowledged or scored: %s.",
                           counters->store_cause.text);
    return true;
}

static void add_daemon(struct health *health, const struct monitor *monitor)
{
    const struct counters *counters = &monitor->runtime->counters;
    struct network_counts network =
        monitor->network ? network_counts(monitor->network) : (struct network_counts){0};
    char digest[17];

    snprintf(digest, sizeof digest, "%016" PRIx64, monitor->runtime->settings->digest);
    if (monitor->failover)
        failover_add_health(monitor->failover, health);
    health_add_table(health, &daemon_layout);

    bool failing = add_store_failure(health, monitor);

    HEALTH_ADD_ROW(health, WORDS(monitor->runtime->is_active ? "active" : "standby"),
                   NUMBER(monitor->runtime->is_active), WORDS(ACUITYD_VERSION), WORDS(digest),
                   time_cell(counters->started), time_cell(counters->configured),
                   NUMBER(counters->reload_refused), NUMBER(failing),
                   NUMBER(counters->store_failures), NUMBER(network.shed), NUMBER(network.buffered))
        ->troubled = failing;
    if (counters->reload_refused)
        health_add_problem(health, HEALTH_WARNING, "ReloadRefused",
                           "The last reload was refused, so the file is not what is in force.");
}

/* With no table at all, nobody can take a failure for an empty department. */
static void add_emergency(struct health *health, struct monitor *monitor)
{
    struct waiting_list waiting = {0};
    struct error err;

    if (!storage_is_usable(monitor->storage))
        return;
    if (registry_waiting(storage_engine(monitor->storage), health->now, &waiting, &err))
        health_add_emergency(health, &waiting, &monitor->places);
    else
        storage_fail(monitor->storage, &err);
}

static void add_overview(struct health *health, struct monitor *monitor)
{
    struct job_status jobs = {0};
    struct error err;
    bool knows_jobs = storage_is_usable(monitor->storage);
    int64_t last_message = 0;

    if (knows_jobs && !engine_jobs(storage_engine(monitor->storage), &jobs, &err)) {
        storage_fail(monitor->storage, &err);
        knows_jobs = false;
    }
    for (size_t i = 0; i < monitor->runtime->counters.feed_count; i++)
        last_message = GREATER(last_message, monitor->runtime->counters.feeds[i]->last_message);
    health->awaits_first_message = !last_message;
    health_add_table(health, &overview_layout);
    HEALTH_ADD_ROW(health, time_cell(last_message),
                   time_cell(monitor->activity.last_complete_result),
                   NUMBER(results_waiting(monitor)), knows_jobs ? NUMBER(jobs.waiting) : NO_NUMBER,
                   knows_jobs ? NUMBER(jobs.abandoned) : NO_NUMBER);
    if (knows_jobs && jobs.abandoned)
        health_add_problem(health, HEALTH_WARNING, "RebuildAbandoned",
                           "Patients whose scores could not be worked out again: %" PRId64 ".",
                           jobs.abandoned);
}

static void add_alerts(struct health *health, struct monitor *monitor)
{
    struct alert_status status = {0};
    struct error err;

    if (storage_is_usable(monitor->storage) &&
        !alerts_status(storage_engine(monitor->storage), runtime_milliseconds(monitor->runtime),
                       &status, &err))
        storage_fail(monitor->storage, &err);
    health_add_alerts(health, &monitor->burden, monitor->runtime->settings,
                      (struct alert_troubles){status.holds_overdue,
                                              monitor->runtime->counters.last_alert_skipped});
}

static void add_feed_problems(struct health *health, const struct feed_check *check)
{
    struct feed_problems problems = feed_check_problems(check, health->now, &health->arena);

    for (size_t i = 0; i < problems.count; i++)
        health_add_problem(health, HEALTH_WARNING, problems.items[i].name, "%s",
                           problems.items[i].words);
}

void monitor_take_snapshot(struct monitor *monitor, bool with_emergency, struct health *health)
{
    struct queue_status queue;

    *health = (struct health){.now = runtime_now(monitor->runtime),
                              .zone = monitor->runtime->settings->scoring.zone};
    if (!monitor->runtime->is_active || monitor->runtime->stalled_seconds) {
        health->now = time(NULL);
        health->is_standby = !monitor->runtime->is_active;
        add_daemon(health, monitor);
        return;
    }
    add_feed_problems(health, monitor->feed_check);
    add_overview(health, monitor);
    if (with_emergency)
        add_emergency(health, monitor);

    struct store_status store = follow_store(monitor, health->now);

    health_add_feeds(health, monitor->runtime);
    health_add_queues(health);
    for (size_t i = 0; store_queue_status(storage_store(monitor->storage), i, &queue); i++)
        health_add_queue(health, &queue, monitor->runtime->settings);
    health_add_destinations(health, monitor->runtime, storage_store(monitor->storage));
    if (monitor->runtime->settings->scoring.pager_digest)
        add_alerts(health, monitor);
    health_add_completeness(health, &monitor->completeness, &monitor->runtime->settings->scoring);
    health_add_arrivals(health, &monitor->arrivals,
                        monitor->runtime->settings->monitoring.code_quiet_seconds);
    health_add_unmapped(health, &monitor->unmapped);
    health_add_store(health, &store);
    health_add_troubles(health, &monitor->troubles);
    add_daemon(health, monitor);
    health_add_activity(health, &monitor->activity);
}

/* The reply is a digit for the state, then the form that the body names. */
bool monitor_serve_status(void *context, struct text body, struct buffer *reply,
                          UNUSED struct error *err)
{
    struct health health;

    monitor_take_snapshot(context, true, &health);
    buffer_add_integer(reply, health.state);
    (text_is(body, "json") ? health_write_json : health_write_text)(reply, &health);
    health_free(&health);
    return true;
}

static void on_tick(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct monitor *monitor = watcher->data;

    follow_store(monitor, runtime_now(monitor->runtime));
    arrivals_forget_retired(&monitor->arrivals, runtime_now(monitor->runtime),
                            monitor->runtime->settings->monitoring.code_quiet_seconds);
    if (++monitor->ticks % TICKS_BETWEEN_SAVES == 0)
        arrivals_save(&monitor->arrivals, buffer_string(&monitor->arrivals_path));
}

struct monitor *monitor_new(struct runtime *runtime, struct storage *storage,
                            struct failover *failover)
{
    struct monitor *monitor = xmalloc(sizeof *monitor);

    *monitor = (struct monitor){runtime, storage, failover};
    return monitor;
}

void monitor_start(struct monitor *monitor, const struct network *network)
{
    const char *state_dir = monitor->runtime->settings->store.state_dir;
    struct store_status store = store_status(storage_store(monitor->storage));

    monitor->network = network;
    buffer_printf(&monitor->arrivals_path, "%s/codes-seen", state_dir);
    arrivals_load(&monitor->arrivals, buffer_string(&monitor->arrivals_path));
    monitor->troubles = troubles_open(state_dir, &store.totals);
    if (monitor->failover)
        failover_share_troubles(monitor->failover, &monitor->troubles);
    monitor->burden = ANONYMOUS_BURDEN;
    monitor->feed_check = feed_check_new(FEED_LIVE);
    monitor->checked_digest = monitor->runtime->settings->digest;
    completeness_list_scores(&monitor->completeness, &monitor->runtime->settings->scoring);
    ev_timer_init(&monitor->tick, on_tick, TICK_SECONDS, TICK_SECONDS);
    monitor->tick.data = monitor;
    ev_timer_start(monitor->runtime->loop, &monitor->tick);
}

/* The new mapping may know what the old did not. */
void monitor_reload(struct monitor *monitor)
{
    monitor->unmapped.count = 0;
    if (monitor->checked_digest != monitor->runtime->settings->digest)
        feed_check_start_afresh(monitor->feed_check);
    monitor->checked_digest = monitor->runtime->settings->digest;
    completeness_list_scores(&monitor->completeness, &monitor->runtime->settings->scoring);
}

void monitor_stop(struct monitor *monitor)
{
    ev_timer_stop(monitor->runtime->loop, &monitor->tick);
    arrivals_save(&monitor->arrivals, buffer_string(&monitor->arrivals_path));
    follow_store(monitor, runtime_now(monitor->runtime));
    if (monitor->failover)
        failover_share_troubles(monitor->failover, NULL);
    troubles_close(&monitor->troubles);
    arrivals_free(&monitor->arrivals);
    burden_free(&monitor->burden);
    completeness_free(&monitor->completeness);
    feed_check_free(monitor->feed_check);
    buffer_free(&monitor->arrivals_path);
    *monitor = (struct monitor){monitor->runtime, monitor->storage, monitor->failover};
}
