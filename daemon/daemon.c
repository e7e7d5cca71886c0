#include "daemon/daemon.h"
#include "daemon/delivery/alerts.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/version.h"
#include "control/server.h"
#include "daemon/configuration.h"
#include "daemon/delivery/destinations.h"
#include "daemon/failover/failover.h"
#include "daemon/failover/stand_in.h"
#include "daemon/intake/crash_guard.h"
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

/* Any but `start` and `stop` may be NULL. */
struct part {
    /* After a failure, `stop` is called all the same. */
    bool (*start)(struct daemon *daemon, struct error *err);
    /* Does what may fail in a reload, such as binding a port, while daemon->settings is still the
     * old one. If any part fails, each is called again with the old one, to undo it. */
    bool (*prepare)(struct daemon *daemon, const struct settings *next, struct error *err);
    /* Takes up the new daemon->settings. The old one is freed afterwards. */
    void (*reload)(struct daemon *daemon);
    /* Takes no new work from here on. */
    void (*drain)(struct daemon *daemon);
    bool (*is_drained)(const struct daemon *daemon);
    void (*stop)(struct daemon *daemon);
    bool only_when_active;
};

static bool network_start(struct daemon *daemon, UNUSED struct error *err)
{
    daemon->network = network_new(daemon->loop, daemon->settings->network);
    return true;
}

static void network_stop(struct daemon *daemon)
{
    network_free(daemon->network);
    daemon->network = NULL;
}

/* Started from the top, and stopped from the bottom. Those that run only while the daemon is active
 * start after the others, and stop before them. */
static const struct part parts[] = {
    {storage_start, storage_prepare, storage_reload, .stop = storage_stop},
    {network_start, .stop = network_stop, .only_when_active = true},
    {monitor_start, .reload = monitor_reload, .stop = monitor_stop, .only_when_active = true},
    {destinations_start, .reload = destinations_reload, .drain = destinations_drain,
     .is_drained = destinations_are_drained, .stop = destinations_stop, .only_when_active = true},
    {intake_start, .drain = intake_drain, .is_drained = intake_is_drained, .stop = intake_stop,
     .only_when_active = true},
    {jobs_start, .reload = jobs_reload, .drain = jobs_drain, .stop = jobs_stop,
     .only_when_active = true},
    {alerts_start, .drain = alerts_drain, .stop = alerts_stop, .only_when_active = true},
    {feeds_start, feeds_prepare, feeds_reload, feeds_drain, .stop = feeds_stop,
     .only_when_active = true},
    {failover_start, .drain = failover_drain, .stop = failover_stop},
    {http_start, http_prepare, .stop = http_stop},
    {service_start, .drain = service_drain, .stop = service_stop},
    {stand_in_start, .stop = stand_in_stop},
};

/* What is still undelivered or unanswered after this waits for the next start. That leaves a second
 * of the five that a stop may take for the store's last flushes. */
enum { LONGEST_DRAIN_SECONDS = 4 };

enum { LARGEST_HEAP_BLOCK = 1024 * 1024 };

struct run {
    struct daemon daemon;
    const char *config_path;
    bool is_started[COUNT_OF(parts)];
    ev_signal terminate, interrupt, hang_up;
    ev_timer drain_poll, drain_deadline;
};

static bool prepare_parts(struct run *run, const struct settings *next, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (run->is_started[i] && parts[i].prepare && !parts[i].prepare(&run->daemon, next, err))
            return false;
    }
    return true;
}

static bool reload(struct run *run, struct error *err)
{
    struct daemon *daemon = &run->daemon;
    struct settings *old = daemon->settings;
    struct settings *next = configuration_read(run->config_path, err);
    struct error undoing;

    if (!next)
        return false;
    if (!prepare_parts(run, next, err)) {
        if (!prepare_parts(run, old, &undoing))
            log_error("%s", undoing.text);
        settings_free(next);
        return false;
    }
    configuration_warn(next);
    daemon->settings = next;
    daemon->counters.configured = daemon_now(daemon);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (run->is_started[i] && parts[i].reload)
            parts[i].reload(daemon);
    }
    settings_free(old);
    return true;
}

static const char *status_of(const struct daemon *daemon)
{
    static const char *const words[2][2] = {
        {"Standing by", "Standing by; the last reload was refused"},
        {"Running", "Running; the last reload was refused"}};

    return words[daemon->is_active][daemon->counters.reload_refused];
}

/* By way of the spool, which takes it while the store is failing too. */
static void audit_reload(const struct daemon *daemon, struct text login)
{
    char command[64] = "reload, refused";
    struct error err;

    if (!daemon->counters.reload_refused)
        snprintf(command, sizeof command, "reload, to configuration %016" PRIx64,
                 daemon->settings->digest);

    struct audit_line line = audit_line_new(login, text_of(command), 0);
    if (!audit_spool_add(daemon->settings->store.state_dir, &line, &err))
        log_warning("the reload is not in the audit trail: %s", err.text);
}

/* `acuity reload` asks for this, and unlike a signal it learns the outcome. */
static bool on_reload_request(void *context, struct text login, UNUSED struct buffer *reply,
                              struct error *err)
{
    struct run *run = context;
    struct counters *counters = &run->daemon.counters;

    if (run->daemon.is_stopping)
        return FAIL(err, "acuityd is stopping");
    service_say_reloading();
    counters->reload_refused = !reload(run, err);
    if (counters->reload_refused) {
        counters->refused_reloads++;
        log_error("reload refused, and the old configuration stays in force: %s", err->text);
    } else {
        counters->reloads++;
        log_info("reloaded: configuration %016" PRIx64, run->daemon.settings->digest);
    }
    audit_reload(&run->daemon, login);
    service_say_ready(status_of(&run->daemon));
    return !counters->reload_refused;
}

static void on_hang_up(UNUSED struct ev_loop *loop, ev_signal *watcher, UNUSED int events)
{
    struct error logged;

    on_reload_request(watcher->data, NO_TEXT, NULL, &logged);
}

static void on_drain_poll(struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    const struct run *run = watcher->data;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (run->is_started[i] && parts[i].is_drained && !parts[i].is_drained(&run->daemon))
            return;
    }
    ev_break(loop, EVBREAK_ALL);
}

static void on_drain_deadline(struct ev_loop *loop, UNUSED ev_timer *watcher, UNUSED int events)
{
    log_warning("stopping without waiting any longer for peers to answer or read");
    ev_break(loop, EVBREAK_ALL);
}

static void on_terminate(struct ev_loop *loop, ev_signal *watcher, UNUSED int events)
{
    struct run *run = watcher->data;

    if (run->daemon.is_stopping) {
        ev_break(loop, EVBREAK_ALL);
        return;
    }
    log_info("stopping");
    run->daemon.is_stopping = true;
    for (size_t i = COUNT_OF(parts); i-- > 0;) {
        if (run->is_started[i] && parts[i].drain)
            parts[i].drain(&run->daemon);
    }
    ev_timer_init(&run->drain_poll, on_drain_poll, 0, 0.005);
    ev_timer_init(&run->drain_deadline, on_drain_deadline, LONGEST_DRAIN_SECONDS, 0);
    run->drain_poll.data = run;
    ev_timer_start(loop, &run->drain_poll);
    ev_timer_start(loop, &run->drain_deadline);
}

static void watch_signal(struct run *run, ev_signal *watcher, int number,
                         void (*callback)(struct ev_loop *, ev_signal *, int))
{
    ev_signal_init(watcher, callback, number);
    watcher->data = run;
    ev_signal_start(run->daemon.loop, watcher);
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
static bool prepare_process(struct run *run, struct error *err)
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
    run->daemon.loop = ev_loop_new(EVFLAG_NOENV | EVFLAG_NOTIMERFD);
    if (!run->daemon.loop)
        return FAIL(err, "cannot make an event loop");
    watch_signal(run, &run->terminate, SIGTERM, on_terminate);
    watch_signal(run, &run->interrupt, SIGINT, on_terminate);
    watch_signal(run, &run->hang_up, SIGHUP, on_hang_up);
    service_note_stop_signals();
    return true;
}

static bool start_parts(struct run *run, bool only_when_active, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].only_when_active != only_when_active)
            continue;
        run->is_started[i] = true;
        if (!parts[i].start(&run->daemon, err))
            return false;
        ev_now_update(run->daemon.loop);
    }
    return true;
}

static void stop_parts(struct run *run, bool only_when_active)
{
    for (size_t i = COUNT_OF(parts); i-- > 0;) {
        if (!run->is_started[i] || parts[i].only_when_active != only_when_active)
            continue;
        parts[i].stop(&run->daemon);
        run->is_started[i] = false;
    }
}

/* A daemon on SQLite is active from its start, and stays so while its store fails. */
static bool take_up_role(struct run *run, struct error *err)
{
    struct daemon *daemon = &run->daemon;

    if (!daemon->is_active && storage_is_usable(daemon)) {
        if (daemon->failover)
            log_info("this daemon is now active");
        storage_settle_history(daemon);
        if (!start_parts(run, true, err))
            return false;
        daemon->is_active = true;
    }
    if (daemon->is_active && daemon->failover && !storage_is_usable(daemon)) {
        log_warning("this daemon is no longer active");
        daemon->is_active = false;
        stop_parts(run, true);
    }
    return true;
}

static bool start(struct run *run, struct error *err)
{
    struct daemon *daemon = &run->daemon;

    daemon->counters.started = daemon->counters.configured = daemon_now(daemon);
    if (!start_parts(run, false, err))
        return false;
    control_add_request(daemon->control, "reload", on_reload_request, run);
    control_add_request(daemon->control, "status", monitor_serve_status, daemon);
    failover_begin(daemon);
    if (!take_up_role(run, err))
        return false;
    log_info("ready: version " ACUITYD_VERSION ", configuration %016" PRIx64,
             daemon->settings->digest);
    service_say_ready(status_of(daemon));
    return true;
}

/* The loop is broken by a stop, or else for a change of role. */
static int serve(struct run *run)
{
    struct daemon *daemon = &run->daemon;
    struct error err;

    configuration_warn(daemon->settings);

    bool is_well = start(run, &err);

    while (is_well && (ev_run(daemon->loop, 0), !daemon->is_stopping)) {
        is_well = take_up_role(run, &err);
        service_say_status(status_of(daemon));
    }
    if (!is_well)
        log_error("%s", err.text);
    daemon->is_active = false;
    stop_parts(run, true);
    stop_parts(run, false);
    log_end_period();
    return is_well || service_is_asked_to_stop() ? EXIT_SUCCESS : EXIT_FAILURE;
}

int daemon_run(const char *config_path)
{
    /* Static, because the signal watchers and their loop last until the process ends. */
    static struct run run;
    struct error err;

    run.config_path = config_path;
    if (!prepare_process(&run, &err)) {
        log_error("%s", err.text);
        return EXIT_FAILURE;
    }
    run.daemon.settings = configuration_read(config_path, &err);
    if (!run.daemon.settings) {
        log_error("%s", err.text);
        return EXIT_BAD_CONFIG;
    }

    int status = serve(&run);
    settings_free(run.daemon.settings);
    return status;
}
