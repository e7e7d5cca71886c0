#include "daemon/daemon.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/version.h"
#include "control/server.h"
#include "daemon/configuration.h"
#include "daemon/crash_guard.h"
#include "daemon/delivery/alerts.h"
#include "daemon/delivery/destinations.h"
#include "daemon/failover/failover.h"
#include "daemon/failover/stand_in.h"
#include "daemon/intake/feeds.h"
#include "daemon/intake/intake.h"
#include "daemon/jobs.h"
#include "daemon/service.h"
#include "daemon/status/http.h"
#include "daemon/status/monitor.h"
#include "daemon/storage.h"
#include "store/audit_spool.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* What is still undelivered or unanswered after this waits for the next start. That leaves a second
 * of the five that a stop may take for the store's last flushes. */
enum { LONGEST_DRAIN_SECONDS = 4 };

enum { LARGEST_HEAP_BLOCK = 1024 * 1024 };

struct daemon {
    struct runtime runtime;
    const char *config_path;
    bool is_stopping;
    ev_signal terminate, interrupt, hang_up;
    ev_timer drain_poll, drain_deadline;

    struct storage *storage;
    struct failover *failover; /* NULL with SQLite */
    struct monitor *monitor;
    struct http *http;

    /* These exist only while it is active. */
    struct network *network;
    struct alerts *alerts;
    struct destinations *destinations;
    struct intake *intake;
    struct jobs *jobs;
    struct feeds *feeds;
};

/* Does what may fail in a reload, such as binding a port, while the old settings are in force. */
static bool prepare_parts(struct daemon *daemon, const struct settings *next, struct error *err)
{
    return storage_prepare(daemon->storage, next, err) &&
           (!daemon->runtime.is_active || feeds_prepare(daemon->feeds, next, err)) &&
           http_prepare(daemon->http, next, err);
}

static void reload_parts(struct daemon *daemon)
{
    storage_reload(daemon->storage);
    if (!daemon->runtime.is_active)
        return;
    monitor_reload(daemon->monitor);
    destinations_reload(daemon->destinations);
    jobs_reload(daemon->jobs);
    feeds_reload(daemon->feeds);
}

static bool reload(struct daemon *daemon, struct error *err)
{
    struct settings *old = daemon->runtime.settings;
    struct settings *next = configuration_read(daemon->config_path, err);
    struct error undoing;

    if (!next)
        return false;
    if (!prepare_parts(daemon, next, err)) {
        /* Preparing for the old settings undoes it. */
        if (!prepare_parts(daemon, old, &undoing))
            log_error("%s", undoing.text);
        settings_free(next);
        return false;
    }
    configuration_warn(next);
    daemon->runtime.settings = next;
    daemon->runtime.counters.configured = runtime_now(&daemon->runtime);
    reload_parts(daemon);
    settings_free(old);
    return true;
}

static const char *status_of(const struct daemon *daemon)
{
    static const char *const words[2][2] = {
        {"Standing by", "Standing by; the last reload was refused"},
        {"Running", "Running; the last reload was refused"}};

    return words[daemon->runtime.is_active][daemon->runtime.counters.reload_refused];
}

/* By way of the spool, which takes it while the store is failing too. */
static void audit_reload(const struct daemon *daemon, struct text login)
{
    char command[64] = "reload, refused";
    struct error err;

    if (!daemon->runtime.counters.reload_refused)
        snprintf(command, sizeof command, "reload, to configuration %016" PRIx64,
                 daemon->runtime.settings->digest);

    struct audit_line line = audit_line_new(login, text_of(command), 0);
    if (!audit_spool_add(daemon->runtime.settings->store.state_dir, &line, &err))
        log_warning("the reload is not in the audit trail: %s", err.text);
}

/* `acuity reload` asks for this, and unlike a signal it learns the outcome. */
static bool on_reload_request(void *context, struct text login, UNUSED struct buffer *reply,
                              struct error *err)
{
    struct daemon *daemon = context;
    struct counters *counters = &daemon->runtime.counters;

    if (daemon->is_stopping)
        return FAIL(err, "acuityd is stopping");
    service_say_reloading();
    counters->reload_refused = !reload(daemon, err);
    if (counters->reload_refused) {
        counters->refused_reloads++;
        log_error("reload refused, and the old configuration stays in force: %s", err->text);
    } else {
        counters->reloads++;
        log_info("reloaded: configuration %016" PRIx64, daemon->runtime.settings->digest);
    }
    audit_reload(daemon, login);
    service_say_ready(status_of(daemon));
    return !counters->reload_refused;
}

static void on_hang_up(UNUSED struct ev_loop *loop, ev_signal *watcher, UNUSED int events)
{
    struct error logged;

    on_reload_request(watcher->data, NO_TEXT, NULL, &logged);
}

static void on_drain_poll(struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    const struct daemon *daemon = watcher->data;

    if (!daemon->runtime.is_active ||
        (destinations_are_drained(daemon->destinations) && intake_is_drained(daemon->intake)))
        ev_break(loop, EVBREAK_ALL);
}

static void on_drain_deadline(struct ev_loop *loop, UNUSED ev_timer *watcher, UNUSED int events)
{
    log_warning("stopping without waiting any longer for peers to answer or read");
    ev_break(loop, EVBREAK_ALL);
}

/* They take no new work from here on. */
static void drain_parts(struct daemon *daemon)
{
    service_say_stopping();
    if (daemon->failover)
        failover_drain(daemon->failover);
    if (!daemon->runtime.is_active)
        return;
    feeds_drain(daemon->feeds);
    alerts_drain(daemon->alerts);
    jobs_drain(daemon->jobs);
    intake_drain(daemon->intake);
    destinations_drain(daemon->destinations);
}

static void on_terminate(struct ev_loop *loop, ev_signal *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;

    if (daemon->is_stopping) {
        ev_break(loop, EVBREAK_ALL);
        return;
    }
    log_info("stopping");
    daemon->is_stopping = true;
    drain_parts(daemon);
    ev_timer_init(&daemon->drain_poll, on_drain_poll, 0, 0.005);
    ev_timer_init(&daemon->drain_deadline, on_drain_deadline, LONGEST_DRAIN_SECONDS, 0);
    daemon->drain_poll.data = daemon;
    ev_timer_start(loop, &daemon->drain_poll);
    ev_timer_start(loop, &daemon->drain_deadline);
}

static void watch_signal(struct daemon *daemon, ev_signal *watcher, int number,
                         void (*callback)(struct ev_loop *, ev_signal *, int))
{
    ev_signal_init(watcher, callback, number);
    watcher->data = daemon;
    ev_signal_start(daemon->runtime.loop, watcher);
}

static void *allocate_for_libev(void *memory, long size)
{
    if (size)
        return xreallocarray(memory, (size_t)size, 1);
    free(memory);
    return NULL;
}

/* Signals come first, so that one sent during a long start ends an upgrade, or waits for the loop.
 */
static bool prepare_process(struct daemon *daemon, struct error *err)
{
    log_as_service();
    umask(S_IRWXG | S_IRWXO);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then a failed write, like a full disk */
    /* Left to itself, glibc raises this after each large block is freed, and keeps the memory.
     * A run of 15 MiB messages then peaks at 103 MiB, and not 76. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    mallopt(M_ARENA_MAX, 1); /* a heap for another thread would take 128 MB of addresses */
    crash_guard_install();
    ev_set_allocator(allocate_for_libev);
    daemon->runtime.loop = ev_loop_new(EVFLAG_NOENV | EVFLAG_NOTIMERFD);
    if (!daemon->runtime.loop)
        return FAIL(err, "cannot make an event loop");
    watch_signal(daemon, &daemon->terminate, SIGTERM, on_terminate);
    watch_signal(daemon, &daemon->interrupt, SIGINT, on_terminate);
    watch_signal(daemon, &daemon->hang_up, SIGHUP, on_hang_up);
    service_note_stop_signals();
    return true;
}

/* Replies first: each lets a sender go on. */
static void on_store_advanced(void *context)
{
    struct daemon *daemon = context;

    intake_answer_durable(daemon->intake);
    destinations_wake(daemon->destinations);
}

static void on_store_failed(void *context)
{
    struct daemon *daemon = context;

    intake_answer_durable(daemon->intake);
    intake_cut_off(daemon->intake);
}

static void deactivate(struct daemon *daemon)
{
    daemon->runtime.is_active = false;
    feeds_stop(daemon->feeds);
    jobs_stop(daemon->jobs);
    intake_stop(daemon->intake);
    destinations_stop(daemon->destinations);
    alerts_stop(daemon->alerts);
    monitor_stop(daemon->monitor);
    network_free(daemon->network);
}

static bool activate(struct daemon *daemon, struct error *err)
{
    struct runtime *runtime = &daemon->runtime;
    struct storage *storage = daemon->storage;
    struct network *network = daemon->network =
        network_new(runtime->loop, runtime->settings->network);

    storage_update_history_since(storage);
    monitor_start(daemon->monitor, network);
    ev_now_update(runtime->loop);
    daemon->alerts = alerts_start(runtime, storage, daemon->monitor);
    daemon->destinations =
        destinations_start(runtime, storage_store(storage), network, daemon->alerts);
    daemon->intake = intake_start(runtime, storage, daemon->monitor, network, daemon->destinations);
    daemon->jobs = jobs_start(runtime, storage, daemon->monitor);
    ev_now_update(runtime->loop);
    daemon->feeds = feeds_new(runtime, network, daemon->intake);
    runtime->is_active = feeds_prepare(daemon->feeds, runtime->settings, err);
    if (!runtime->is_active)
        deactivate(daemon);
    return runtime->is_active;
}

/* A daemon on SQLite is active from its start, and stays so while its store fails. */
static bool take_up_role(struct daemon *daemon, struct error *err)
{
    if (!daemon->runtime.is_active && storage_is_usable(daemon->storage)) {
        if (daemon->failover)
            log_info("this daemon is now active");
        if (!activate(daemon, err))
            return false;
    }
    if (daemon->runtime.is_active && daemon->failover && !storage_is_usable(daemon->storage)) {
        log_warning("this daemon is no longer active");
        deactivate(daemon);
    }
    return true;
}

/* The parts that a standby runs too. After a failure, call stop_parts() all the same. */
static bool start_parts(struct daemon *daemon, struct error *err)
{
    struct runtime *runtime = &daemon->runtime;
    struct storage *storage = daemon->storage = storage_start(
        runtime, (struct storage_events){daemon, on_store_advanced, on_store_failed}, err);

    if (!storage)
        return false;
    ev_now_update(runtime->loop);
    if (runtime->settings->store.postgresql)
        daemon->failover = failover_start(runtime, storage);
    daemon->monitor = monitor_new(runtime, storage, daemon->failover);
    daemon->http = http_new(runtime, daemon->monitor);
    control_add_request(storage_control(storage), "reload", on_reload_request, daemon);
    control_add_request(storage_control(storage), "status", monitor_serve_status, daemon->monitor);
    service_start(runtime->loop);
    return stand_in_start(runtime, daemon->http, storage_control(storage), err) &&
           http_prepare(daemon->http, runtime->settings, err);
}

static void stop_parts(struct daemon *daemon)
{
    if (!daemon->storage)
        return;
    if (daemon->runtime.is_active)
        deactivate(daemon);
    stand_in_stop_serving();
    service_stop(daemon->runtime.loop);
    http_free(daemon->http);
    free(daemon->monitor);
    if (daemon->failover)
        failover_stop(daemon->failover);
    storage_stop(daemon->storage);
    stand_in_stop();
}

static bool start(struct daemon *daemon, struct error *err)
{
    daemon->runtime.counters.started = daemon->runtime.counters.configured =
        runtime_now(&daemon->runtime);
    if (!start_parts(daemon, err))
        return false;
    if (daemon->failover)
        failover_begin(daemon->failover);
    if (!take_up_role(daemon, err))
        return false;
    log_info("ready: version " ACUITYD_VERSION ", configuration %016" PRIx64,
             daemon->runtime.settings->digest);
    service_say_ready(status_of(daemon));
    return true;
}

/* The loop is broken by a stop, or else for a change of role. */
static int serve(struct daemon *daemon)
{
    struct error err;

    configuration_warn(daemon->runtime.settings);

    bool is_well = start(daemon, &err);

    while (is_well && (ev_run(daemon->runtime.loop, 0), !daemon->is_stopping)) {
        is_well = take_up_role(daemon, &err);
        service_say_status(status_of(daemon));
    }
    if (!is_well)
        log_error("%s", err.text);
    stop_parts(daemon);
    log_end_period();
    return is_well || service_is_asked_to_stop() ? EXIT_SUCCESS : EXIT_FAILURE;
}

int daemon_run(const char *config_path)
{
    /* Static, because the signal watchers and their loop last until the process ends. */
    static struct daemon daemon;
    struct error err;

    daemon.config_path = config_path;
    if (!prepare_process(&daemon, &err)) {
        log_error("%s", err.text);
        return EXIT_FAILURE;
    }
    daemon.runtime.settings = configuration_read(config_path, &err);
    if (!daemon.runtime.settings) {
        log_error("%s", err.text);
        return EXIT_BAD_CONFIG;
    }

    int status = serve(&daemon);
    settings_free(daemon.runtime.settings);
    return status;
}
