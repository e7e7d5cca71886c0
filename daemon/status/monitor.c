#include "daemon/status/monitor.h"

#include "base/memory.h"
#include "base/version.h"
#include "daemon/delivery/alerts.h"
#include "daemon/failover/failover.h"
#include "daemon/failover/stand_in.h"
#include "daemon/status/link_health.h"
#include "daemon/storage.h"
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

void monitor_see(struct daemon *daemon, const struct engine_output *output)
{
    struct monitor *monitor = daemon->monitor;
    int64_t now = daemon_now(daemon);

    activity_see(&monitor->activity, output, now);
    feed_check_see(monitor->feed_check, &daemon->settings->scoring, output, now);
    if (output->verdict != VERDICT_APPLIED)
        return;
    for (size_t i = 0; i < output->results.count; i++)
        completeness_see(&monitor->completeness, output->results.items[i]);
    if (output->is_job)
        return;
    if (daemon->settings->scoring.pager_digest)
        burden_see(&monitor->burden, output);
    arrivals_see(&monitor->arrivals, &output->facts, now);
    unmapped_see(&monitor->unmapped, output, now);
    known_places_see(&monitor->places, &output->facts);
}

const struct troubles *monitor_troubles(const struct daemon *daemon)
{
    return &daemon->monitor->troubles;
}

void monitor_see_alerts(struct daemon *daemon, const struct engine_output *output)
{
    burden_see(&daemon->monitor->burden, output);
}

static int64_t results_waiting(const struct daemon *daemon)
{
    struct queue_status queue;
    int64_t waiting = 0;

    for (size_t i = 0; store_queue_status(daemon->store, i, &queue); i++)
        waiting += queue.waiting + queue.parked;
    return waiting;
}

static struct store_status follow_store(struct daemon *daemon, int64_t now)
{
    struct monitor *monitor = daemon->monitor;
    struct store_status status = store_status(daemon->store);

    /* A failed store's totals may count messages that it will not keep. */
    if (storage_is_usable(daemon))
        troubles_follow(&monitor->troubles, &status.totals, now);
    activity_note_waiting(&monitor->activity, results_waiting(daemon), now);
    return status;
}

/* Only a stored message proves a recovery, and none may come while the daemon is called down. A
 * takeover is itself a commit, though, so after one a load balancer is not turned away. */
static bool add_store_failure(struct health *health, const struct daemon *daemon)
{
    const struct counters *counters = &daemon->counters;
    bool is_usable = storage_is_usable(daemon);

    if (stand_in_seconds() && (is_usable || !counters->store_failing))
        health_add_problem(health, HEALTH_FAILING, "StoreFailing",
                           "Messages cannot be stored, so none is acknowledged or scored: the "
                           "database has not answered for %.0f seconds.",
                           stand_in_seconds());
    else if (!counters->store_failing ||
             (is_usable && health->now - counters->store_failed >= MINUTE))
        return false;
    else if (is_usable && daemon->failover)
        health_add_problem(health, HEALTH_WARNING, "StoreFailing",
                           "No message has been stored since the store failed: %s.",
                           counters->store_cause.text);
    else
        health_add_problem(health, HEALTH_FAILING, "StoreFailing",
                           "Messages cannot be stored, so none is acknowledged or scored: %s.",
                           counters->store_cause.text);
    return true;
}

static void add_daemon(struct health *health, const struct daemon *daemon)
{
    const struct counters *counters = &daemon->counters;
    struct network_counts network =
        daemon->network ? network_counts(daemon->network) : (struct network_counts){0};
    char digest[17];

    snprintf(digest, sizeof digest, "%016" PRIx64, daemon->settings->digest);
    failover_add_health(daemon, health);
    health_add_table(health, &daemon_layout);

    bool failing = add_store_failure(health, daemon);

    HEALTH_ADD_ROW(health, WORDS(daemon->is_active ? "active" : "standby"),
                   NUMBER(daemon->is_active), WORDS(ACUITYD_VERSION), WORDS(digest),
                   time_cell(counters->started), time_cell(counters->configured),
                   NUMBER(counters->reload_refused), NUMBER(failing),
                   NUMBER(counters->store_failures), NUMBER(network.shed), NUMBER(network.buffered))
        ->troubled = failing;
    if (counters->reload_refused)
        health_add_problem(health, HEALTH_WARNING, "ReloadRefused",
                           "The last reload was refused, so the file is not what is in force.");
}

/* With no table at all, nobody can take a failure for an empty department. */
static void add_emergency(struct health *health, struct daemon *daemon)
{
    struct waiting_list waiting = {0};
    struct error err;

    if (!storage_is_usable(daemon))
        return;
    if (registry_waiting(daemon->engine, health->now, &waiting, &err))
        health_add_emergency(health, &waiting, &daemon->monitor->places);
    else
        storage_fail(daemon, &err);
}

static void add_overview(struct health *health, struct daemon *daemon)
{
    struct job_status jobs = {0};
    struct error err;
    bool knows_jobs = storage_is_usable(daemon);
    int64_t last_message = 0;

    if (knows_jobs && !engine_jobs(daemon->engine, &jobs, &err)) {
        storage_fail(daemon, &err);
        knows_jobs = false;
    }
    for (size_t i = 0; i < daemon->counters.feed_count; i++)
        last_message = GREATER(last_message, daemon->counters.feeds[i]->last_message);
    health->awaits_first_message = !last_message;
    health_add_table(health, &overview_layout);
    HEALTH_ADD_ROW(health, time_cell(last_message),
                   time_cell(daemon->monitor->activity.last_complete_result),
                   NUMBER(results_waiting(daemon)), knows_jobs ? NUMBER(jobs.waiting) : NO_NUMBER,
                   knows_jobs ? NUMBER(jobs.abandoned) : NO_NUMBER);
    if (knows_jobs && jobs.abandoned)
        health_add_problem(health, HEALTH_WARNING, "RebuildAbandoned",
                           "Patients whose scores could not be worked out again: %" PRId64 ".",
                           jobs.abandoned);
}

static void add_alerts(struct health *health, struct daemon *daemon)
{
    struct alert_status status = {0};
    struct error err;

    if (storage_is_usable(daemon) &&
        !alerts_status(daemon->engine, daemon_milliseconds(daemon), &status, &err))
        storage_fail(daemon, &err);
    health_add_alerts(
        health, &daemon->monitor->burden, daemon->settings,
        (struct alert_troubles){status.holds_overdue, daemon->counters.last_alert_skipped});
}

static void add_feed_problems(struct health *health, const struct feed_check *check)
{
    struct feed_problems problems = feed_check_problems(check, health->now, &health->arena);

    for (size_t i = 0; i < problems.count; i++)
        health_add_problem(health, HEALTH_WARNING, problems.items[i].name, "%s",
                           problems.items[i].words);
}

void monitor_take_snapshot(struct daemon *daemon, bool with_emergency, struct health *health)
{
    struct monitor *monitor = daemon->monitor;
    struct queue_status queue;

    *health = (struct health){.now = daemon_now(daemon), .zone = daemon->settings->scoring.zone};
    if (!daemon->is_active || stand_in_seconds()) {
        health->now = time(NULL);
        health->is_standby = !daemon->is_active;
        add_daemon(health, daemon);
        return;
    }
    add_feed_problems(health, monitor->feed_check);
    add_overview(health, daemon);
    if (with_emergency)
        add_emergency(health, daemon);

    struct store_status store = follow_store(daemon, health->now);

    health_add_feeds(health, daemon);
    health_add_queues(health);
    for (size_t i = 0; store_queue_status(daemon->store, i, &queue); i++)
        health_add_queue(health, &queue, daemon->settings);
    health_add_destinations(health, daemon);
    if (daemon->settings->scoring.pager_digest)
        add_alerts(health, daemon);
    health_add_completeness(health, &monitor->completeness, &daemon->settings->scoring);
    health_add_arrivals(health, &monitor->arrivals,
                        daemon->settings->monitoring.code_quiet_seconds);
    health_add_unmapped(health, &monitor->unmapped);
    health_add_store(health, &store);
    health_add_troubles(health, &monitor->troubles);
    add_daemon(health, daemon);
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
    struct daemon *daemon = watcher->data;
    struct monitor *monitor = daemon->monitor;

    follow_store(daemon, daemon_now(daemon));
    arrivals_forget_retired(&monitor->arrivals, daemon_now(daemon),
                            daemon->settings->monitoring.code_quiet_seconds);
    if (++monitor->ticks % TICKS_BETWEEN_SAVES == 0)
        arrivals_save(&monitor->arrivals, buffer_string(&monitor->arrivals_path));
}

bool monitor_start(struct daemon *daemon, UNUSED struct error *err)
{
    struct monitor *monitor = daemon->monitor = xcalloc(1, sizeof *monitor);
    const char *state_dir = daemon->settings->store.state_dir;
    struct store_status store = store_status(daemon->store);

    buffer_printf(&monitor->arrivals_path, "%s/codes-seen", state_dir);
    arrivals_load(&monitor->arrivals, buffer_string(&monitor->arrivals_path));
    monitor->troubles = troubles_open(state_dir, &store.totals);
    failover_recall_troubles(daemon, &monitor->troubles);
    monitor->burden = ANONYMOUS_BURDEN;
    monitor->feed_check = feed_check_new(FEED_LIVE);
    monitor->checked_digest = daemon->settings->digest;
    completeness_list_scores(&monitor->completeness, &daemon->settings->scoring);
    ev_timer_init(&monitor->tick, on_tick, TICK_SECONDS, TICK_SECONDS);
    monitor->tick.data = daemon;
    ev_timer_start(daemon->loop, &monitor->tick);
    return true;
}

/* The new mapping may know what the old did not. */
void monitor_reload(struct daemon *daemon)
{
    struct monitor *monitor = daemon->monitor;

    monitor->unmapped.count = 0;
    if (monitor->checked_digest != daemon->settings->digest)
        feed_check_start_afresh(monitor->feed_check);
    monitor->checked_digest = daemon->settings->digest;
    completeness_list_scores(&monitor->completeness, &daemon->settings->scoring);
}

void monitor_stop(struct daemon *daemon)
{
    struct monitor *monitor = daemon->monitor;

    ev_timer_stop(daemon->loop, &monitor->tick);
    arrivals_save(&monitor->arrivals, buffer_string(&monitor->arrivals_path));
    follow_store(daemon, daemon_now(daemon));
    troubles_close(&monitor->troubles);
    arrivals_free(&monitor->arrivals);
    burden_free(&monitor->burden);
    completeness_free(&monitor->completeness);
    feed_check_free(monitor->feed_check);
    buffer_free(&monitor->arrivals_path);
    free(monitor);
    daemon->monitor = NULL;
}
