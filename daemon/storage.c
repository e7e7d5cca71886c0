#include "daemon/storage.h"

#include "admin/admin.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/server.h"
#include "daemon/delivery/destinations.h"
#include "daemon/intake/crash_guard.h"
#include "daemon/intake/intake.h"
#include "daemon/service.h"

#include <malloc.h>
#include <stdlib.h>
#include <time.h>

static const double FIRST_RECOVERY_DELAY = 0.05, LONGEST_RECOVERY_DELAY = 2;
static const double RETENTION_PAUSE_SECONDS = 0.01;

struct served_request {
    struct daemon *daemon;
    const struct admin_request *request;
};

struct storage {
    struct scoring_config scoring; /* that of the settings, with its defaults filled in */
    ev_io news;
    ev_timer tick, retention, recovery;
    struct arena requests;
    bool failed;
    double recovery_delay;
    uint64_t durable_at_recovery;
};

bool storage_is_usable(const struct daemon *daemon)
{
    return !daemon->storage->failed;
}

void storage_settle_history(struct daemon *daemon)
{
    if (daemon->settings->scoring.history_since == NO_TIME)
        daemon->storage->scoring.history_since =
            store_first_live_day(daemon->store, daemon_now(daemon));
}

/* Replies first: each lets a sender go on. */
static void pass_on_news(struct daemon *daemon)
{
    if (!daemon->is_active)
        return;
    intake_answer_durable(daemon);
    destinations_wake(daemon);
    if (daemon->counters.store_failing &&
        store_durable(daemon->store) > daemon->storage->durable_at_recovery) {
        daemon->counters.store_failing = false;
        log_info("messages are being stored again");
    }
}

void storage_commit(struct daemon *daemon)
{
    if (storage_is_usable(daemon) && store_commit(daemon->store))
        pass_on_news(daemon);
}

static void recover_later(struct daemon *daemon)
{
    struct storage *storage = daemon->storage;

    ev_now_update(daemon->loop);
    ev_timer_set(&storage->recovery, storage->recovery_delay, 0);
    ev_timer_start(daemon->loop, &storage->recovery);
    storage->recovery_delay = LESSER(2 * storage->recovery_delay, LONGEST_RECOVERY_DELAY);
}

void storage_fail(struct daemon *daemon, const struct error *cause)
{
    struct storage *storage = daemon->storage;
    struct counters *counters = &daemon->counters;
    struct error own;

    if (storage->failed || store_check(daemon->store, &own))
        return;
    log_error("cannot store messages, so their senders are cut off with no reply: %s", cause->text);
    if (!counters->store_failing)
        storage->recovery_delay = FIRST_RECOVERY_DELAY;
    storage->failed = counters->store_failing = true;
    storage->durable_at_recovery = UINT64_MAX;
    counters->store_cause = *cause;
    counters->store_failures++;
    counters->store_failed = time(NULL);
    if (daemon->is_active) {
        intake_answer_durable(daemon);
        intake_cut_off(daemon);
    }
    if (daemon->settings->store.postgresql)
        ev_break(daemon->loop, EVBREAK_ALL); /* to change role */
    else
        recover_later(daemon);
}

bool storage_recover(struct daemon *daemon, struct error *err)
{
    if (!store_recover(daemon->store, err))
        return false;
    daemon->storage->failed = false;
    daemon->storage->durable_at_recovery = store_durable(daemon->store);
    storage_renew_engine(daemon); /* another daemon may have carried on its half-done rebuild */
    return true;
}

static void on_recovery(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;
    struct error *cause = &daemon->counters.store_cause;

    if (!storage_recover(daemon, cause)) {
        log_error("the store cannot be used yet: %s", cause->text);
        recover_later(daemon);
        return;
    }
    log_info("the store has been recovered from its files");
    destinations_wake(daemon);
}

static void on_news(UNUSED struct ev_loop *loop, ev_io *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;
    struct error err;

    if (store_poll(daemon->store, &err))
        pass_on_news(daemon);
    else
        storage_fail(daemon, &err);
}

static bool on_request(void *context, struct text body, struct buffer *reply, struct error *err)
{
    const struct served_request *served = context;
    struct daemon *daemon = served->daemon;
    struct admin admin = {daemon->store, daemon->engine, daemon->settings->digest};

    storage_settle_history(daemon);
    return admin_serve(&admin, served->request, body, reply, err);
}

static void serve_requests(struct daemon *daemon)
{
    for (const struct admin_request *const *request = admin_requests; *request; request++) {
        struct served_request *served = arena_alloc(&daemon->storage->requests, sizeof *served);

        *served = (struct served_request){daemon, *request};
        control_add_request(daemon->control, (*request)->name, on_request, served);
    }
}

static void on_tick(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;

    store_tick(daemon->store, daemon_now(daemon));
}

static void on_retention(struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;
    bool more = store_expire(daemon->store, daemon->engine, daemon_now(daemon));

    storage_commit(daemon);
    ev_now_update(loop);
    watcher->repeat = more ? RETENTION_PAUSE_SECONDS : 1;
    ev_timer_again(loop, watcher);
}

bool storage_start(struct daemon *daemon, struct error *err)
{
    struct store_config config = daemon->settings->store;
    struct storage *storage = daemon->storage = xcalloc(1, sizeof *storage);

    config.upgrade.progress = service_say_upgrading;
    config.stands_by = true;
    storage->failed = config.postgresql;
    daemon->store = store_open(&config, err);
    if (!daemon->store || !crash_guard_open(config.state_dir, err))
        return false;
    daemon->control = control_listen(daemon->loop, config.state_dir, err);
    if (!daemon->control)
        return false;
    storage_reload(daemon);
    serve_requests(daemon);

    ev_io_init(&storage->news, on_news, store_fd(daemon->store), EV_READ);
    ev_init(&storage->recovery, on_recovery);
    ev_timer_init(&storage->tick, on_tick, 1, 1);
    ev_timer_init(&storage->retention, on_retention, 1, 1);
    storage->news.data = storage->recovery.data = daemon;
    storage->tick.data = storage->retention.data = daemon;
    ev_io_start(daemon->loop, &storage->news);
    ev_timer_start(daemon->loop, &storage->tick);
    ev_timer_start(daemon->loop, &storage->retention);
    return true;
}

bool storage_prepare(struct daemon *daemon, const struct settings *next, struct error *err)
{
    const struct store_config *in_force = &daemon->settings->store;

    if (strcmp(in_force->state_dir, next->store.state_dir) != 0)
        return FAIL(err, "state_dir has changed, which takes a restart");
    if (!text_equal(text_of(in_force->postgresql), text_of(next->store.postgresql)))
        return FAIL(err, "store.postgresql has changed, which takes a restart");
    if (in_force->cache_records != next->store.cache_records)
        return FAIL(err, "cache_records has changed, which takes a restart");
    return true;
}

void storage_renew_engine(struct daemon *daemon)
{
    if (daemon->engine)
        engine_free(daemon->engine);
    malloc_trim(0); /* after a message of 50,000 OBX, this leaves 22 MiB resident and not 38 */
    daemon->storage->scoring = daemon->settings->scoring;
    storage_settle_history(daemon);
    daemon->engine = engine_new(&daemon->storage->scoring, store_records(daemon->store));
}

void storage_reload(struct daemon *daemon)
{
    storage_renew_engine(daemon);
    store_set_retention(daemon->store, daemon->settings->store.retention);
}

void storage_stop(struct daemon *daemon)
{
    struct storage *storage = daemon->storage;

    ev_io_stop(daemon->loop, &storage->news);
    ev_timer_stop(daemon->loop, &storage->retention);
    ev_timer_stop(daemon->loop, &storage->tick);
    ev_timer_stop(daemon->loop, &storage->recovery);
    if (daemon->control)
        control_close(daemon->control);
    if (daemon->engine)
        engine_free(daemon->engine);
    crash_guard_close();
    if (daemon->store)
        store_close(daemon->store);
    arena_free(&storage->requests);
    free(storage);
}
