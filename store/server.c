#include "store/server.h"

#include "base/log.h"
#include "database/lock.h"
#include "store/files.h"
#include "store/folder.h"
#include "store/load.h"
#include "store/tables/schema.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

enum { LOCK_TRIES = 100, LOCK_PAUSE_US = 10000 };

static bool is_empty(struct database *db)
{
    return !db_label(db).application && !db_failed(db);
}

static bool has_store(struct database *db, struct error *err)
{
    if (is_empty(db))
        return FAIL(err, "there is no store in %s", db_name(db));
    return schema_format(db, db_name(db), err);
}

/* A command waits a moment, as a process that was just killed may not have let go yet. */
static bool take_lock(struct database *db, int tries, struct error *err)
{
    while (!db_take_lock(db)) {
        if (!db_check(db, err))
            return false;
        if (!--tries)
            return FAIL(err, "%s is in use by another process", db_name(db));
        usleep(LOCK_PAUSE_US);
    }
    return true;
}

static bool fail_as_unmoved(const struct store *store, struct error *err)
{
    return FAIL(err,
                "%s lacks the messages of the store in %s; move it with 'acuity backup' and "
                "'acuity restore', or empty the folder to go on without them",
                db_name(store->db), store->folder);
}

/* Another daemon may have begun an empty store before this machine's was moved there. */
static bool begin_using(struct store *store, struct error *err)
{
    int64_t in_folder = witness_read(store->folder, WITNESS_FILE).last_message;
    bool is_behind = in_folder > db_number(store->db, "SELECT max(number) FROM messages", NULL) &&
                     in_folder > db_number(store->db, "SELECT last_message FROM state", NULL);

    if (!db_check(store->db, err))
        return false;
    return is_behind ? fail_as_unmoved(store, err) : witness_map(store, (struct witness){0}, err);
}

/* Starting afresh by mistake would score every patient without their history. This is asked before
 * the lock too, so that a daemon which cannot serve never displaces another. */
static bool may_use(struct store *store, struct error *err)
{
    bool has_used_one = path_exists(path_in(store->folder, SERVER_WITNESS_FILE).text);

    if (!is_empty(store->db))
        return has_store(store->db, err) && (has_used_one || begin_using(store, err));
    if (has_used_one)
        return FAIL(err,
                    "%s holds no store, though this machine has used one; restore a backup, or "
                    "delete %s/" SERVER_WITNESS_FILE " to start afresh",
                    db_name(store->db), store->folder);
    return !store_exists(store->folder) || fail_as_unmoved(store, err);
}

/* Stopping for this would leave every patient unscored, so it is only put on show. */
static void look_for_loss(struct store *store)
{
    int64_t acknowledged = witness_read(store->folder, SERVER_WITNESS_FILE).last_message;

    if (acknowledged <= store->state.last_message)
        return;
    store->lost = (struct loss){acknowledged - store->state.last_message, time(NULL)};
    log_error("%s has lost messages %" PRId64 " to %" PRId64
              ", which had been acknowledged; resend the feed",
              store->path, store->state.last_message + 1, acknowledged);
}

static bool attach(struct store *store, struct error *err)
{
    struct database *db = store->db;

    if (!may_use(store, err) ||
        (is_empty(db) && !load_end(load_begin(db), &(struct store_totals){0}, NO_TIME, err)))
        return false;
    tables_attach(store, db);
    if (!store_check(store, err))
        return false;
    look_for_loss(store);
    return witness_map(store, (struct witness){.last_message = store->state.last_message}, err);
}

bool server_open(struct store *store, struct error *err)
{
    store->awaits_lock = false;
    if (!store->db) {
        store->db = db_connect(store->address, DATABASE_WRITER);
        db_join(store->db);
    }
    if (!may_use(store, err))
        return false;
    if (take_lock(store->db, store->stands_by ? 1 : LOCK_TRIES, err))
        return attach(store, err);
    store->awaits_lock = !db_failed(store->db);
    return false;
}

struct database *server_open_empty(const char *address, struct error *err)
{
    struct database *db = db_connect(address, DATABASE_DRAFT);

    db_join(db);
    if (!db_label(db).application && !take_lock(db, LOCK_TRIES, err)) {
        db_close(db);
        return NULL;
    }
    if (is_empty(db))
        return db;
    if (db_check(db, err))
        error_set(err, "%s already holds a store; restore into an empty one", db_name(db));
    db_close(db);
    return NULL;
}

struct database *server_open_snapshot(const char *address, struct error *err)
{
    struct database *db = db_connect(address, DATABASE_READER);

    db_begin(db);
    if (has_store(db, err))
        return db;
    db_close(db);
    return NULL;
}
