/* store.c - the store of the process that holds the lock: its commits, checkpoints and recovery. */
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "database/lock.h"
#include "database/roster.h"
#include "store/damage.h"
#include "store/erasing.h"
#include "store/files.h"
#include "store/folder.h"
#include "store/server.h"
#include "store/tables/entries.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A checkpoint holds up the next commit, for a time that grows with the log. So one is made at a
 * tick if that is worth its flushes, and between commits only on a very busy feed. */
enum { LOG_BYTES_AT_TICK = 4 << 20, LOG_BYTES_AT_COMMIT = 16 << 20 };

/* Fewer messages are scored in less time than a flush of their own would add. */
enum { SMALLEST_HALF = 4 };

/* Under a low limit on the size of files, the log must not be what reaches it. */
static bool is_log_full(const struct store *store)
{
    return db_log_growth(store->db) > LESSER(LOG_BYTES_AT_COMMIT, store->size_limit / 4);
}

bool store_recover(struct store *store, struct error *err)
{
    if (!store->awaits_lock)
        db_close(tables_detach(store));
    store->awaited = store->backlog = store->committing = 0;
    store->ticket++;
    retention_end_round(store);
    if ((store->address ? server_open : files_open)(store, err))
        return true;
    if (!store->awaits_lock)
        db_close(tables_detach(store));
    store->error = *err;
    return false;
}

bool store_awaits_lock(const struct store *store)
{
    return store->awaits_lock;
}

struct database *store_database(const struct store *store)
{
    return store->db;
}

static bool is_there(const struct store_config *config, struct error *err)
{
    if (!config->postgresql)
        return store_exists(config->state_dir) ||
               FAIL(err, "there is no store in %s", config->state_dir);

    struct database *db = server_open_snapshot(config->postgresql, err);
    bool found = db;

    db_close(db);
    return found;
}

struct store *store_open(const struct store_config *config, struct error *err)
{
    if (config->must_exist && !is_there(config, err))
        return NULL;

    /* On a server, a command needs the folder only to be there. A standby may have locked it. */
    bool needs_lock = !config->postgresql || config->stands_by || !path_exists(config->state_dir);
    int lock_fd = needs_lock ? folder_lock(config->state_dir, err) : -1;

    if (needs_lock && lock_fd < 0)
        return NULL;

    struct store *store = xcalloc(1, sizeof *store);
    struct path path = path_in(config->state_dir, MAIN_FILE);

    store->folder = xstrdup(config->state_dir);
    store->path = xstrdup(path.text);
    store->address = config->postgresql ? xstrdup(config->postgresql) : NULL;
    store->stands_by = config->postgresql && config->stands_by;
    store->holds_lock = true;
    store->lock_fd = lock_fd;
    store->failed = true;
    store->blocked_since = NO_TIME;
    store->retention.config = config->retention;
    store->upgrade = config->upgrade;
    records_open(store, (size_t)config->cache_records, false);
    store->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (store->event_fd < 0) {
        error_set(err, "cannot open the store: %s", strerror(errno));
    } else if (store->stands_by || store_recover(store, err)) {
        damage_review_pages(store);
        audit_spool_prepare(store->folder);
        return store;
    }
    store_close(store);
    return NULL;
}

/* Makes durable those that are no longer under way. */
static bool end_commits(struct store *store)
{
    size_t under_way = store->failed ? 0 : db_commits_under_way(store->db);

    if (!store_is_sound(store))
        return false;
    for (; store->committing > under_way; store->committing--) {
        store->durable = store->ticket - store->committing;
        store->witnessed.last_message = store->last_message_in[commit_slot(store->durable)];
        *store->witness = store->witnessed;
        queues_note_durable(store, commit_slot(store->durable));
    }
    return true;
}

static void begin_commit(struct store *store)
{
    size_t slot = commit_slot(store->ticket);

    assert(store->committing < MOST_COMMITS_UNDER_WAY);
    damage_save(store);
    tables_save(store);
    queues_note_committing(store, slot);
    store->last_message_in[slot] = store->state.last_message;
    store->ticket++;
    store->committing++;
    store->awaited = store->backlog = 0;
}

static bool commit_and_wait(struct store *store)
{
    db_commit(store->db);
    if (!end_commits(store))
        return false;
    if (is_log_full(store))
        eventfd_write(store->event_fd, 1); /* store_poll() checkpoints, after the replies */
    return true;
}

static bool commit(struct store *store)
{
    if (!store->failed)
        db_await_commits(store->db);
    if (!end_commits(store))
        return false;
    begin_commit(store);
    return commit_and_wait(store);
}

static void end_run(struct store *store)
{
    if (store->address)
        db_give_up_lock(store->db);
    else if (!files_end_run(store) && store_is_sound(store))
        log_warning("another program is reading the store, so its latest changes stay in %s-wal",
                    store->path);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    if (!store->failed)
        mentions_save(store);
    if (audit_commit_spooled(store, store->folder, commit))
        end_run(store);
    db_close(tables_detach(store));
    witness_unmap(store);
    retention_end_round(store);
    if (store->event_fd >= 0)
        close(store->event_fd);
    if (store->lock_fd >= 0)
        close(store->lock_fd);
    tables_free(store);
    free(store);
}

static bool awaits_commit(const struct store *store)
{
    return !store->failed && store->awaited;
}

/* True if the commit has ended, and was good. A lone message is answered sooner without another
 * thread. With several, there are senders enough to keep the caller busy meanwhile. */
static bool start_commit(struct store *store)
{
    bool is_busy = store->awaited > 1;

    begin_commit(store);
    return !(is_busy && db_commit_in_background(store->db, store->event_fd)) &&
           commit_and_wait(store);
}

bool store_commit(struct store *store)
{
    return awaits_commit(store) && !store->committing && start_commit(store);
}

/* Senders that share a commit are answered together, and so come back together, and the loop and
 * the disk then take turns to be idle. In two halves, one is scored while the other is flushed. */
void store_commit_ahead(struct store *store, size_t messages_in_hand)
{
    if (store->failed || store->committing >= db_most_background_commits(store->db) ||
        store->awaited < GREATER(messages_in_hand / 2, SMALLEST_HALF))
        return;
    if (start_commit(store))
        eventfd_write(store->event_fd, 1);
}

bool store_sync(struct store *store, struct error *err)
{
    bool committed = commit(store);

    eventfd_write(store->event_fd, 1);
    if (!committed)
        *err = store->error;
    return committed;
}

int store_fd(const struct store *store)
{
    return store->event_fd;
}

/* Outside a transaction. False if a reader is in the way. */
static bool checkpoint(struct store *store)
{
    bool done =
        db_checkpoint(store->db, store->wipe_wanted ? CHECKPOINT_TRUNCATE : CHECKPOINT_REUSE);

    if (done) {
        store->witnessed.file_bytes = file_size(store->path);
        store->wipe_wanted = false;
        store->blocked_since = NO_TIME;
    }
    store->is_blocked = store_is_sound(store) && !done;
    return done;
}

bool store_poll(struct store *store, struct error *err)
{
    eventfd_t signals = 0;

    eventfd_read(store->event_fd, &signals);

    bool was_committing = store->committing;
    if (end_commits(store) && is_log_full(store) && commit(store))
        checkpoint(store);
    if (was_committing)
        store_commit(store);
    return store_check(store, err);
}

bool store_check(struct store *store, struct error *err)
{
    if (!store_is_sound(store))
        *err = store->error;
    return !store->failed;
}

bool store_wipe(struct store *store, bool *wiped, struct error *err)
{
    store->wipe_wanted = true;
    *wiped = commit(store) && checkpoint(store);
    return store_sync(store, err);
}

uint64_t store_durable(const struct store *store)
{
    return store->durable;
}

size_t store_backlog(const struct store *store)
{
    return awaits_commit(store) ? store->backlog : 0;
}

void store_tick(struct store *store, int64_t now)
{
    if (store->failed)
        return;
    retention_tick(store, now);
    mentions_save(store);
    if (store->awaited)
        eventfd_write(store->event_fd, 1);
    if (!audit_commit_spooled(store, store->folder, commit))
        return;
    damage_search(store);
    if (store->wipe_wanted || store->is_blocked || db_log_growth(store->db) >= LOG_BYTES_AT_TICK)
        checkpoint(store);
    if (store->is_blocked && store->blocked_since == NO_TIME)
        store->blocked_since = now;
}

int64_t store_first_live_day(const struct store *store, int64_t now)
{
    return store->state.first_live_day == NO_TIME ? now - now % DAY : store->state.first_live_day;
}

static struct folder_usage usage_of(struct store *store)
{
    enum { MEASURED_FOR_SECONDS = 10 };

    if (!store->address && (!store->db || !db_is_server(store->db)))
        return folder_usage(store->folder);
    if (!store->failed && monotonic_seconds() >= store->next_measuring) {
        store->bytes_on_server = server_bytes_used(store->db);
        store->next_measuring = monotonic_seconds() + MEASURED_FOR_SECONDS;
    }
    return (struct folder_usage){store->bytes_on_server};
}

struct store_status store_status(struct store *store)
{
    const struct state *state = &store->state;
    struct folder_usage usage = usage_of(store);
    struct store_status status = {
        .totals = {state->last_message - state->jobs, state->last_result, state->refused,
                   state->quarantined, state->conflicts},
        .bytes_on_disk = usage.used,
        .bytes_free = usage.free,
        .bytes_total = usage.total,
        .bytes_limit = store->size_limit,
        .damaged_rows = (int64_t)store->damage.count,
        .blocked_since = store->blocked_since,
        .lost = store->lost,
    };

    records_add_status(store, &status);
    return status;
}
