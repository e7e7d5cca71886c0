#include "daemon/storage.h"

#include "admin/admin.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/server.h"
#include "daemon/crash_guard.h"
#include "daemon/service.h"
#include "database/database.h"

#include <assert.h>
#include <malloc.h>
#include <stdlib.h>
#include <time.h>

static const double FIRST_RECOVERY_DELAY = 0.05, LONGEST_RECOVERY_DELAY = 2;
static const double RETENTION_PAUSE_SECONDS = 0.01;

struct served_request {
    struct storage *storage;
    const struct admin_request *request;
};

struct storage {
    struct runtime *runtime;
    struct storage_events events;
    struct store *store;
    struct engine *engine;
    struct control *control;
    struct scoring_config scoring; /* that of the settings, with its defaults filled in */
    ev_io news;
    ev_timer tick, retention, recovery;
    struct arena requests;
    bool failed;
    double recovery_delay;
    uint64_t durable_at_recovery;
};

struct store *storage_store(const struct storage *storage)
{
    return storage->store;
}

struct control *storage_control(const struct storage *storage)
{
    return storage->control;
}

struct engine *storage_engine(const struct storage *storage)
{
    return storage->engine;
}

bool storage_is_usable(const struct storage *storage)
{
    return !storage->failed;
}

void storage_update_history_since(struct storage *storage)
{
    if (storage->runtime->settings->scoring.history_since == NO_TIME)
        storage->scoring.history_since =
            store_first_live_day(storage->store, runtime_now(storage->runtime));
}

static void pass_on_news(struct storage *storage)
{
    if (!storage->runtime->is_active)
        return;
    storage->events.advanced(storage->events.context);
    if (storage->runtime->counters.store_failing &&
        store_durable(storage->store) > storage->durable_at_recovery) {
        storage->runtime->counters.store_failing = false;
        log_info("messages are being stored again");
    }
}

uint64_t storage_add_work(struct storage *storage, const struct engine_output *output)
{
    struct arrival arrival = {.received = runtime_now(storage->runtime),
                              .config_digest = storage->runtime->settings->digest};

    return store_add(storage->store, &arrival, output);
}

void storage_commit(struct storage *storage)
{
    if (storage_is_usable(storage) && store_commit(storage->store))
        pass_on_news(storage);
}

static void recover_later(struct storage *storage)
{
    ev_now_update(storage->runtime->loop);
    ev_timer_set(&storage->recovery, storage->recovery_delay, 0);
    ev_timer_start(storage->runtime->loop, &storage->recovery);
    storage->recovery_delay = LESSER(2 * storage->recovery_delay, LONGEST_RECOVERY_DELAY);
}

void storage_fail(struct storage *storage, const struct error *cause)
{
    struct counters *counters = &storage->runtime->counters;
    struct error own;

    if (storage->failed || store_check(storage->store, &own))
        return;
    log_error("cannot store messages, so their senders are cut off with no reply: %s", cause->text);
    if (!counters->store_failing)
        storage->recovery_delay = FIRST_RECOVERY_DELAY;
    storage->failed = counters->store_failing = true;
    storage->durable_at_recovery = UINT64_MAX;
    counters->store_cause = *cause;
    counters->store_failures++;
    counters->store_failed = time(NULL);
    if (storage->runtime->is_active)
        storage->events.failed(storage->events.context);
    if (storage->runtime->settings->store.postgresql)
        ev_break(storage->runtime->loop, EVBREAK_ALL); /* to change role */
    else
        recover_later(storage);
}

bool storage_recover(struct storage *storage, struct error *err)
{
    assert(storage->failed); /* so no sender still awaits a ticket */
    if (!store_recover(storage->store, err))
        return false;
    storage->failed = false;
    storage->durable_at_recovery = store_durable(storage->store);
    storage_renew_engine(storage); /* another daemon may have carried on its half-done rebuild */
    return true;
}

static void on_recovery(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct storage *storage = watcher->data;
    struct error *cause = &storage->runtime->counters.store_cause;

    if (!storage_recover(storage, cause)) {
        log_error("the store cannot be used yet: %s", cause->text);
        recover_later(storage);
        return;
    }
    log_info("the store has been recovered from its files");
    pass_on_news(storage);
}

static void on_news(UNUSED struct ev_loop *loop, ev_io *watcher, UNUSED int events)
{
    struct storage *storage = watcher->data;
    struct error err;

    if (store_poll(storage->store, &err))
        pass_on_news(storage);
    else
        storage_fail(storage, &err);
}

static bool on_request(void *context, struct text body, struct buffer *reply, struct error *err)
{
    const struct served_request *served = context;
    struct storage *storage = served->storage;
    struct admin admin = {storage->store, storage->engine, storage->runtime->settings->digest};

    storage_update_history_since(storage);
    return admin_serve(&admin, served->request, body, reply, err);
}

static void serve_requests(struct storage *storage)
{
    for (const struct admin_request *const *request = admin_requests; *request; request++) {
        struct served_request *served = arena_alloc(&storage->requests, sizeof *served);

        *served = (struct served_request){storage, *request};
        control_add_request(storage->control, (*request)->name, on_request, served);
    }
}

static void on_tick(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct storage *storage = watcher->data;

    store_tick(storage->store, runtime_now(storage->runtime));
}

static void on_retention(struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct storage *storage = watcher->data;
    bool more = store_expire(storage->store, storage->engine, runtime_now(storage->runtime));

    storage_commit(storage);
    ev_now_update(loop);
    watcher->repeat = more ? RETENTION_PAUSE_SECONDS : 1;
    ev_timer_again(loop, watcher);
}

static bool open_store(struct storage *storage, struct error *err)
{
    struct store_config config = storage->runtime->settings->store;

    config.upgrade.progress = service_say_upgrading;
    config.stands_by = true;
    storage->store = store_open(&config, err);
    if (!storage->store || !crash_guard_open(config.state_dir, err))
        return false;
    if (!config.postgresql)
        db_retry_read_errors(); /* only now, or a bad sector could prevent every start */
    storage->control = control_listen(storage->runtime->loop, config.state_dir, err);
    return storage->control;
}

struct storage *storage_start(struct runtime *runtime, struct storage_events events,
                              struct error *err)
{
    struct storage *storage = xmalloc(sizeof *storage);

    *storage = (struct storage){runtime, events, .failed = runtime->settings->store.postgresql};
    if (!open_store(storage, err)) {
        storage_stop(storage);
        return NULL;
    }
    storage_reload(storage);
    serve_requests(storage);

    ev_io_init(&storage->news, on_news, store_fd(storage->store), EV_READ);
    ev_init(&storage->recovery, on_recovery);
    ev_timer_init(&storage->tick, on_tick, 1, 1);
    ev_timer_init(&storage->retention, on_retention, 1, 1);
    storage->news.data = storage->recovery.data = storage;
    storage->tick.data = storage->retention.data = storage;
    ev_io_start(storage->runtime->loop, &storage->news);
    ev_timer_start(storage->runtime->loop, &storage->tick);
    ev_timer_start(storage->runtime->loop, &storage->retention);
    return storage;
}

bool storage_prepare(struct storage *storage, const struct settings *next, struct error *err)
{
    const struct store_config *in_force = &storage->runtime->settings->store;

    if (strcmp(in_force->state_dir, next->store.state_dir) != 0)
        return FAIL(err, "state_dir has changed, which takes a restart");
    if (!text_equal(text_of(in_force->postgresql), text_of(next->store.postgresql)))
        return FAIL(err, "store.postgresql has changed, which takes a restart");
    if (in_force->cache_records != next->store.cache_records)
        return FAIL(err, "cache_records has changed, which takes a restart");
    return true;
}

void storage_renew_engine(struct storage *storage)
{
    if (storage->engine)
        engine_free(storage->engine);
    malloc_trim(0); /* after a message of 50,000 OBX, this leaves 22 MiB resident and not 38 */
    storage->scoring = storage->runtime->settings->scoring;
    storage_update_history_since(storage);
    storage->engine = engine_new(&storage->scoring, store_records(storage->store));
}

void storage_reload(struct storage *storage)
{
    storage_renew_engine(storage);
    store_set_retention(storage->store, storage->runtime->settings->store.retention);
}

void storage_stop(struct storage *storage)
{
    ev_io_stop(storage->runtime->loop, &storage->news);
    ev_timer_stop(storage->runtime->loop, &storage->retention);
    ev_timer_stop(storage->runtime->loop, &storage->tick);
    ev_timer_stop(storage->runtime->loop, &storage->recovery);
    if (storage->control)
        control_close(storage->control);
    if (storage->engine)
        engine_free(storage->engine);
    crash_guard_close();
    if (storage->store)
        store_close(storage->store);
    arena_free(&storage->requests);
    free(storage);
}
