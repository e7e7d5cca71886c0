/* sqlite_log.c - a writer's write-ahead log: its checkpoints, and the watch on both files. */
#include "base/memory.h"
#include "database/sqlite.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

static int note_log_length(void *context, UNUSED sqlite3 *handle, UNUSED const char *name,
                           int pages)
{
    struct database *db = context;

    if (pages < sqlite_of(db)->log_pages)
        sqlite_of(db)->log_pages_at_try = 0;
    sqlite_of(db)->log_pages = pages;
    return SQLITE_OK;
}

void db_start_log(struct database *db)
{
    if (db->is_server)
        return;
    /* The change is to two bytes of the header. A rollback journal for it, if a crash left one,
     * would lock out readers, who may not undo it. */
    if (!sqlite_answer_is(db, "PRAGMA journal_mode", "wal")) {
        db_script(db, "PRAGMA journal_mode = OFF");
        if (!sqlite_answer_is(db, "PRAGMA journal_mode = WAL", "wal"))
            db_fail(db, "%s cannot have a write-ahead log; is it on a local disk?", db->name);
    }
    sqlite_of(db)->page_bytes = db_number(db, "PRAGMA page_size", NULL);
    db_run(db, "PRAGMA schema_version", NULL); /* a read, which opens the log */
    if (db->failed)
        return;
    sqlite_of(db)->log_path =
        xstrdup(sqlite3_filename_wal(sqlite3_db_filename(sqlite_of(db)->handle, "main")));
    /* This also ends automatic checkpoints. */
    sqlite3_wal_hook(sqlite_of(db)->handle, note_log_length, db);
    if (stat(db->name, &sqlite_of(db)->file) != 0 ||
        stat(sqlite_of(db)->log_path, &sqlite_of(db)->log) != 0)
        db_fail(db, "%s has been deleted", db->name);
}

bool sqlite_checkpoint(struct database *db, enum checkpoint kind)
{
    int mode = kind == CHECKPOINT_REUSE ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_TRUNCATE;

    sqlite_check_files(db);
    if (db->failed)
        return false;
    sqlite3_busy_timeout(sqlite_of(db)->handle, 0);
    db_waiting(true);
    int code = sqlite3_wal_checkpoint_v2(sqlite_of(db)->handle, NULL, mode, NULL, NULL);
    db_waiting(false);
    sqlite3_busy_timeout(sqlite_of(db)->handle, BUSY_WAIT_MS);

    struct stat file;
    if (stat(db->name, &file) == 0)
        sqlite_of(db)->file.st_mtim = file.st_mtim;
    sqlite_of(db)->log_pages_at_try = sqlite_of(db)->log_pages;
    if (code == SQLITE_BUSY || !sqlite_succeeded(db, code))
        return false;
    sqlite_of(db)->log_pages = sqlite_of(db)->log_pages_at_try = 0;
    if (kind == CHECKPOINT_LAST)
        sqlite3_db_config(sqlite_of(db)->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return true;
}

int64_t db_log_growth(struct database *db)
{
    return db->is_server ? 0
                         : (sqlite_of(db)->log_pages - sqlite_of(db)->log_pages_at_try) *
                               sqlite_of(db)->page_bytes;
}

/* It asks for no times. Once they have been read, Linux stamps the next write afresh, and the next
 * flush then has to write the inode as well. */
static bool is_log_whole(struct database *db)
{
    struct statx found;

    return statx(AT_FDCWD, sqlite_of(db)->log_path, 0, STATX_INO | STATX_SIZE, &found) == 0 &&
           found.stx_ino == sqlite_of(db)->log.st_ino &&
           makedev(found.stx_dev_major, found.stx_dev_minor) == sqlite_of(db)->log.st_dev &&
           (int64_t)found.stx_size >= sqlite_of(db)->log_pages * sqlite_of(db)->page_bytes;
}

/* It comes after the flush, so that what is acknowledged was in these files. Only a checkpoint
 * writes the main file. */
void sqlite_check_files(struct database *db)
{
    struct stat found;

    if (db->failed || !sqlite_of(db)->log_path)
        return;
    if (stat(db->name, &found) != 0 || found.st_ino != sqlite_of(db)->file.st_ino ||
        found.st_dev != sqlite_of(db)->file.st_dev)
        db_fail(db, "%s has been deleted or replaced", db->name);
    else if (memcmp(&found.st_mtim, &sqlite_of(db)->file.st_mtim, sizeof found.st_mtim) != 0)
        db_fail(db, "%s has been written by another program", db->name);
    else if (!is_log_whole(db))
        db_fail(db, "%s has been deleted, replaced or cut short", sqlite_of(db)->log_path);
}
