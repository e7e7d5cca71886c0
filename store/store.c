#include "base/memory.h"
#include "store/internal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A journal is settled early once the records that it pins reach this size. */
enum { MOST_NEWLY_PINNED = 2 << 20 };

static bool is_sound(const struct store *store, struct error *err)
{
    if (store->failed)
        *err = store->error;
    return !store->failed;
}

bool store_check(struct store *store, const struct database *db)
{
    if (!store->failed && !db_check(db, &store->error)) {
        store->failed = true;
        pipeline_fail(store->pipeline, &store->error);
    }
    return !store->failed;
}

static void take_progress(struct store *store)
{
    if (store->failed)
        return;
    store->failed = !pipeline_progress(store->pipeline, &store->progress, &store->error);
    cache_unpin(&store->records, store->progress.settled);
    queues_release(store);
}

static void stop(struct store *store, bool settled)
{
    store->failed = true;
    if (store->pipeline)
        pipeline_stop(store->pipeline);
    store->pipeline = NULL;
    cache_clear(&store->records);
    buffer_free(&store->batch);
    db_close(store->reader);
    store->reader = NULL;
    files_close(&store->files, settled);
}

static bool load(struct store *store, struct error *err)
{
    struct path path = path_in(store->folder, MAIN_FILE);

    store->reader = store->records.db = db_open(path.text, DATABASE_READER);
    store->state = state_load(store->reader);
    queues_load(store);
    return db_check(store->reader, err);
}

bool store_recover(struct store *store, struct error *err)
{
    stop(store, false);
    if (!files_open(&store->files, store->folder, &store->error) || !load(store, &store->error)) {
        stop(store, false);
        return is_sound(store, err);
    }
    store->failed = false;
    store->submitted = store->state.mark;
    store->ticket = GREATER(store->ticket, store->state.mark) + 1;
    store->pipeline = pipeline_start(&store->files, store->state.mark, store->event_fd);
    take_progress(store);
    return true;
}

struct store *store_open(const struct store_config *config, struct error *err)
{
    int lock_fd = folder_lock(config->state_dir, err);

    if (lock_fd < 0)
        return NULL;

    struct store *store = xcalloc(1, sizeof *store);

    store->folder = xstrdup(config->state_dir);
    store->lock_fd = lock_fd;
    store->failed = true;
    store->records.most_unpinned = (size_t)config->cache_records;
    store->retention.config = config->retention;
    store->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (store->event_fd < 0)
        error_set(err, "cannot open the store: %s", strerror(errno));
    else if (store_recover(store, err))
        return store;
    store_close(store);
    return NULL;
}

/* Settles everything, cursors included. */
static bool pause_pipeline(struct store *store, struct error *err)
{
    if (!is_sound(store, err))
        return false;
    queues_save(store);
    store_commit(store, false);

    bool paused = pipeline_pause(store->pipeline, err);

    take_progress(store);
    return paused;
}

void store_close(struct store *store)
{
    struct error ignored;

    if (!store)
        return;
    /* What cannot be settled now stays in the journals, for the next start. */
    stop(store, pause_pipeline(store, &ignored));
    queues_free(store);
    retention_free(&store->retention);
    arena_free(&store->arena);
    buffer_free(&store->scratch);
    if (store->event_fd >= 0)
        close(store->event_fd);
    close(store->lock_fd);
    free(store->folder);
    free(store);
}

struct database *store_pause(struct store *store, struct error *err)
{
    if (!pause_pipeline(store, err))
        return NULL;
    db_script(store->files.main, "BEGIN IMMEDIATE");
    return store->files.main;
}

bool store_resume(struct store *store, struct error *err)
{
    db_script(store->files.main, "COMMIT");
    if (store_check(store, store->files.main)) {
        queues_load(store);
        store_check(store, store->reader);
    }
    pipeline_resume(store->pipeline);
    /* The queues may have new heads. */
    eventfd_write(store->event_fd, 1);
    return is_sound(store, err);
}

bool store_settle(struct store *store, struct error *err)
{
    return store_pause(store, err) && store_resume(store, err);
}

bool store_wipe(struct store *store, bool *wiped, struct error *err)
{
    struct store_files *files = &store->files;

    if (!pause_pipeline(store, err))
        return false;
    *wiped = db_checkpoint(files->main, true);
    store_check(store, files->main);
    for (size_t i = 0; i < JOURNAL_COUNT; i++) {
        *wiped = *wiped && journal_wipe(files->journals[i], files->journal_room);
        store_check(store, files->journals[i]);
    }
    pipeline_resume(store->pipeline);
    return is_sound(store, err);
}

static bool get_record(void *context, int64_t key, struct text *bytes, struct error *err)
{
    struct store *store = context;

    if (!store->failed) {
        *bytes = cache_get(&store->records, key);
        store_check(store, store->reader);
    }
    return is_sound(store, err);
}

static void put_record(void *context, int64_t key, UNUSED int64_t owner, struct text bytes)
{
    struct store *store = context;
    size_t pinned = store->records.pinned_bytes;

    if (store->failed)
        return;
    struct text before = NO_TEXT;
    struct error err;

    if (!get_record(context, key, &before, &err))
        return;
    item_pack(&store->batch,
              &(struct item){ITEM_PATCH, .patch = patch_between(key, before, bytes)});
    cache_set(&store->records, key, bytes, store->ticket);
    if (store->records.pinned_bytes > pinned)
        store->newly_pinned += store->records.pinned_bytes - pinned;
}

static int64_t last_message(void *context)
{
    return ((struct store *)context)->state.totals.messages;
}

struct record_source store_records(struct store *store)
{
    return (struct record_source){store, get_record, put_record, .last_message = last_message};
}

int64_t store_first_live_day(const struct store *store, int64_t now)
{
    return store->state.first_live_day == NO_TIME ? now - now % DAY : store->state.first_live_day;
}

static bool pins_too_much(const struct store *store)
{
    size_t most = store->records.most_unpinned;

    return store->newly_pinned > MOST_NEWLY_PINNED || (most && store->records.pinned_count > most);
}

bool store_commit(struct store *store, bool alone)
{
    if (store->failed || !store->batch.length)
        return false;
    queues_save(store);
    store->submitted = store->ticket++;

    bool here = pipeline_submit(store->pipeline, &store->batch, store->submitted, alone);

    if (pins_too_much(store)) {
        store->newly_pinned = 0;
        pipeline_hurry(store->pipeline);
    }
    take_progress(store);
    return here;
}

bool store_sync(struct store *store, struct error *err)
{
    store_commit(store, false);
    if (!store->failed)
        pipeline_wait(store->pipeline);
    take_progress(store);
    return is_sound(store, err);
}

int store_fd(const struct store *store)
{
    return store->event_fd;
}

bool store_poll(struct store *store, struct error *err)
{
    eventfd_t signals = 0;

    eventfd_read(store->event_fd, &signals);
    take_progress(store);
    if (!store->failed)
        pipeline_finish_chores(store->pipeline);
    return is_sound(store, err);
}

uint64_t store_durable(const struct store *store)
{
    return store->progress.durable;
}

size_t store_backlog(const struct store *store)
{
    return store->failed ? 0 : store->batch.length + store->progress.backlog;
}

void store_tick(struct store *store, struct engine *engine, int64_t now)
{
    if (store->failed)
        return;
    retention_tick(store, engine, now);
    queues_save(store);
    store_commit(store, false);
}

struct store_status store_status(struct store *store)
{
    struct folder_usage usage = folder_usage(store->folder);

    return (struct store_status){
        .totals = store->state.totals,
        .bytes_on_disk = usage.used,
        .bytes_free = usage.free,
        .bytes_total = usage.total,
        .cached_records = (int64_t)(store->records.pinned_count + store->records.unpinned_count),
        .record_reads = store->records.reads,
    };
}
