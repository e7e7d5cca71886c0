#include "store/files.h"

#include "store/folder.h"
#include "store/format1/upgrade.h"
#include "store/load.h"
#include "store/server.h"
#include "store/tables/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

bool store_exists(const char *state_dir)
{
    static const char *const names[] = {MAIN_FILE, MAIN_FILE "-wal", WITNESS_FILE};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct path path = path_in(state_dir, names[i]);

        if (path_exists(path.text))
            return true;
    }
    return format1_left_files(state_dir);
}

struct witness witness_read(const char *folder, const char *name)
{
    struct path path = path_in(folder, name);
    struct witness witness;
    int fd = open(path.text, O_RDONLY | O_CLOEXEC);
    bool whole = fd >= 0 && read(fd, &witness, sizeof witness) == (ssize_t)sizeof witness;

    if (fd >= 0)
        close(fd);
    return whole ? witness : (struct witness){0};
}

static bool fail_as_mixed(const char *folder, struct error *err)
{
    return FAIL(err,
                "%s holds files of two stores, as when a copy is put over one that is running or "
                "has crashed; restore into an empty folder",
                folder);
}

/* A checkpoint that was cut short can leave the file unreadable by itself, which proves nothing. */
static bool is_of_another_run(const char *path, int64_t run)
{
    struct database *db = db_open(path, DATABASE_FILE_ALONE);
    bool other =
        db_label(db).format != STORE_FORMAT || db_number(db, "SELECT run FROM state", NULL) != run;

    other = other && !db_failed(db);
    db_close(db);
    return other;
}

bool files_check_before(const char *folder, const struct witness *witness, struct error *err)
{
    struct path path = path_in(folder, MAIN_FILE);
    struct stat file;

    if (stat(path.text, &file) != 0)
        return FAIL(err, "cannot open %s: %s%s", path.text, strerror(errno),
                    errno == ENOENT ? "; restore a backup, or empty the folder to start afresh"
                                    : "");
    /* SQLite would take it for a new database, and delete its log. */
    if (!file.st_size)
        return FAIL(err, "%s is damaged (it is empty); restore a backup", path.text);
    if (witness->run && witness->run_is_in_file && is_of_another_run(path.text, witness->run))
        return fail_as_mixed(folder, err);
    return !witness->run || file.st_size >= witness->file_bytes ||
           FAIL(err, "%s is damaged (it has been cut short); restore a backup", path.text);
}

bool files_check_state(const struct store *store, const struct witness *witness, struct error *err)
{
    /* No message is added outside a run, so these came from the log of some other. */
    if (!witness->run)
        return !witness->last_message || file_size(path_with(store->path, "-wal").text) <= 0 ||
               store->state.last_message <= witness->last_message ||
               fail_as_mixed(store->folder, err);
    if (store->state.run != witness->run)
        return fail_as_mixed(store->folder, err);
    return store->state.last_message >= witness->last_message ||
           FAIL(err,
                "%s is damaged (its log has lost messages %" PRId64 " to %" PRId64 "); restore a "
                "backup, or delete " WITNESS_FILE " to go on without them; then resend the feed",
                store->path, store->state.last_message + 1, witness->last_message);
}

/* It appears whole, or not at all. */
static bool create_store(const char *path, struct error *err)
{
    struct path draft = path_with(path, DRAFT_SUFFIX);

    if (!file_create(draft.text, true, err))
        return false;

    struct database *db = db_open(draft.text, DATABASE_DRAFT);
    bool made = load_end(load_begin(db), &(struct store_totals){0}, NO_TIME, err);

    db_close(db);
    return made && file_publish(draft.text, path, err);
}

void witness_unmap(struct store *store)
{
    if (store->witness)
        munmap(store->witness, sizeof *store->witness);
    store->witness = NULL;
}

bool witness_map(struct store *store, struct witness witness, struct error *err)
{
    struct path path = path_in(store->folder, store->address ? SERVER_WITNESS_FILE : WITNESS_FILE);
    int fd = file_open_for_service(path.text, err);

    if (fd < 0)
        return false;

    bool written =
        pwrite(fd, &witness, sizeof witness, 0) == (ssize_t)sizeof witness && fdatasync(fd) == 0;
    void *mapped = written ? mmap(NULL, sizeof witness, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                           : MAP_FAILED;

    if (mapped == MAP_FAILED) {
        error_set(err, "cannot write %s: %s", path.text, strerror(errno));
    } else {
        witness_unmap(store);
        store->witness = mapped;
        store->witnessed = witness;
    }
    close(fd);
    return mapped != MAP_FAILED;
}

/* In this order, a crash at any point leaves files that agree. */
bool files_end_run(struct store *store)
{
    struct error err;

    if (!db_checkpoint(store->db, CHECKPOINT_REUSE) ||
        !witness_map(store, (struct witness){.last_message = store->state.last_message}, &err))
        return false;
    store->state.run = 0;
    store->state.changed = true;
    tables_commit(store);
    return db_checkpoint(store->db, CHECKPOINT_LAST);
}

static bool start_run(struct store *store, struct error *err)
{
    uint64_t random = 0;

    if (getrandom(&random, sizeof random, 0) != (ssize_t)sizeof random)
        return FAIL(err, "cannot get a random number: %s", strerror(errno));
    store->state.run = (int64_t)(random >> 1 | 1);
    store->state.changed = true;
    tables_commit(store);
    return true;
}

/* The folder's lock is no use if another folder has taken its name. */
static bool check_lock(const struct store *store, struct error *err)
{
    struct stat locked, named;

    return (fstat(store->lock_fd, &locked) == 0 && stat(store->folder, &named) == 0 &&
            locked.st_ino == named.st_ino && locked.st_dev == named.st_dev && locked.st_nlink) ||
           FAIL(err, "%s has been deleted or replaced; restore a backup, and restart acuityd",
                store->folder);
}

static bool attach(struct store *store, const struct witness *witness, struct error *err)
{
    if (!files_check_before(store->folder, witness, err))
        return false;
    store->db = db_open(store->path, DATABASE_WRITER);

    int64_t format = schema_format(store->db, store->path, err);

    if (format != STORE_FORMAT)
        return format && fail_as_mixed(store->folder, err);
    tables_attach(store, store->db);
    return store_check(store, err) && files_check_state(store, witness, err);
}

bool files_open(struct store *store, struct error *err)
{
    struct witness witness =
        store->witness ? store->witnessed : witness_read(store->folder, WITNESS_FILE);
    struct path draft = path_with(store->path, DRAFT_SUFFIX);

    if (!check_lock(store, err))
        return false;
    if (path_exists(path_in(store->folder, SERVER_WITNESS_FILE).text))
        return FAIL(err,
                    "this machine last used a store in PostgreSQL; set store.postgresql, restore a "
                    "backup, or delete %s/" SERVER_WITNESS_FILE " to go on without that store",
                    store->folder);
    file_remove_database(draft.text);
    if (!witness.run && format1_labels(store->path) &&
        !format1_upgrade(store->folder, &store->upgrade, err))
        return false;
    if (!store->witness && !store_exists(store->folder) && !create_store(store->path, err))
        return false;
    if (!attach(store, &witness, err))
        return false;
    format1_remove_leftovers(store->folder);
    db_start_log(store->db);
    if (!witness.run && !start_run(store, err))
        return false;

    /* After a failed flush, the log may hold commits that are not on the disk. This writes them
     * again, before any resent message is answered on their word. */
    bool emptied = db_checkpoint(store->db, CHECKPOINT_TRUNCATE);

    store->wipe_wanted = !emptied;
    if (!store_check(store, err))
        return false;
    return witness_map(store,
                       (struct witness){store->state.run, store->state.last_message,
                                        emptied ? file_size(store->path) : 0,
                                        emptied || (witness.run && witness.run_is_in_file)},
                       err);
}
