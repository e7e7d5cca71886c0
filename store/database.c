#include "store/database.h"

#include "base/memory.h"
#include "store/file_layer.h"
#include "store/give_way.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>

enum { BUSY_WAIT_MS = 5000, CHECKPOINT_WAIT_MS = 20 };

struct statement {
    const char *sql;
    sqlite3_stmt *prepared;
};

struct database {
    sqlite3 *handle;
    char *path;
    struct {
        struct statement *items;
        size_t count, capacity;
    } statements;
    sqlite3_stmt *lock_holder;
    size_t log_pages, page_bytes;
    bool failed;
    struct error error;
};

static bool succeeded(struct database *db, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (code == SQLITE_NOMEM)
        out_of_memory();
    if (db->failed)
        return false;

    int system_error = sqlite3_system_errno(db->handle);

    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        db_damaged(db, sqlite3_errstr(code));
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error)
        error_set(&db->error, "%s: %s (%s)", db->path, sqlite3_errstr(code),
                  strerror(system_error));
    else
        error_set(&db->error, "%s: %s", db->path, sqlite3_errmsg(db->handle));
    db->failed = true;
    return false;
}

static int note_log_length(void *context, UNUSED sqlite3 *handle, UNUSED const char *name,
                           int pages)
{
    ((struct database *)context)->log_pages = (size_t)pages;
    return SQLITE_OK;
}

/* Always a URI, since SQLite may take a path for one anyway. */
static int open_handle(struct database *db, enum database_role role)
{
    bool writes = role == DATABASE_MAIN || role == DATABASE_JOURNAL;
    int access = writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    struct buffer uri = {0};

    buffer_add_string(&uri, "file:");
    for (const char *at = db->path; *at; at++)
        buffer_printf(&uri, "%%%02x", (unsigned char)*at);
    buffer_add_string(&uri, role == DATABASE_FILE_ALONE ? "?immutable=1" : "");

    int code =
        sqlite3_open_v2(buffer_string(&uri), &db->handle,
                        access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, file_layer_name(role));

    buffer_free(&uri);
    return code;
}

struct database *db_open(const char *path, enum database_role role)
{
    struct database *db = xcalloc(1, sizeof *db);

    db->path = xstrdup(path);
    if (!succeeded(db, open_handle(db, role)))
        return db;
    sqlite3_busy_timeout(db->handle, BUSY_WAIT_MS);
    /* A journal is either deleted once closed, or wanted as it is. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, role == DATABASE_JOURNAL, NULL);
    db->page_bytes = role == DATABASE_MAIN ? PAGE_BYTES : JOURNAL_PAGE_BYTES;
    /* This also ends automatic checkpoints. */
    sqlite3_wal_hook(db->handle, note_log_length, db);
    db_script(db, "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY");
    db_script(db, role == DATABASE_MAIN ? "PRAGMA secure_delete = ON; PRAGMA cache_size = -2560;"
                                          "PRAGMA max_page_count = " MOST_PAGES
                                        : "PRAGMA secure_delete = OFF; PRAGMA cache_size = -160");
    return db;
}

void db_hold_read_lock(struct database *db)
{
    if (db->lock_holder || db->failed)
        return;
    if (succeeded(db, sqlite3_prepare_v2(db->handle, "SELECT 1 FROM sqlite_schema", -1,
                                         &db->lock_holder, NULL)))
        succeeded(db, sqlite3_step(db->lock_holder));
}

void db_release_read_lock(struct database *db)
{
    sqlite3_finalize(db->lock_holder);
    db->lock_holder = NULL;
}

void db_close(struct database *db)
{
    if (!db)
        return;
    db_release_read_lock(db);
    for (size_t i = 0; i < db->statements.count; i++)
        sqlite3_finalize(db->statements.items[i].prepared);
    sqlite3_close(db->handle);
    free(db->statements.items);
    free(db->path);
    free(db);
}

bool db_check(const struct database *db, struct error *err)
{
    if (db->failed)
        *err = db->error;
    return !db->failed;
}

bool db_failed(const struct database *db)
{
    return db->failed;
}

void db_damaged(struct database *db, const char *what)
{
    if (!db->failed)
        error_set(&db->error, "%s is damaged (%s); restore a backup", db->path, what);
    db->failed = true;
}

void db_script(struct database *db, const char *sql)
{
    if (!db->failed)
        succeeded(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(struct database *db, const char *sql)
{
    struct statement statement = {sql, NULL};

    for (size_t i = 0; i < db->statements.count; i++) {
        if (db->statements.items[i].sql == sql)
            return db->statements.items[i].prepared;
    }
    if (succeeded(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement.prepared, NULL)))
        LIST_APPEND(&db->statements, statement);
    return statement.prepared;
}

struct rows *db_query(struct database *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *prepared = db->failed ? NULL : prepare(db, sql);
    int count = prepared && values ? sqlite3_bind_parameter_count(prepared) : 0;

    for (int i = 0; i < count; i++) {
        struct text bytes = values[i].bytes;

        succeeded(db, bytes.at ? sqlite3_bind_blob64(prepared, i + 1, bytes.at, bytes.length,
                                                     SQLITE_STATIC)
                               : sqlite3_bind_int64(prepared, i + 1, values[i].number));
    }
    return (struct rows *)prepared;
}

bool db_next(struct database *db, struct rows *rows)
{
    give_way();

    int code = db->failed ? SQLITE_DONE : sqlite3_step((sqlite3_stmt *)rows);

    if (code == SQLITE_ROW)
        return true;
    succeeded(db, code);
    db_finish(rows);
    return false;
}

void db_finish(struct rows *rows)
{
    sqlite3_reset((sqlite3_stmt *)rows);
}

int64_t column_number(struct rows *rows, int column)
{
    return sqlite3_column_int64((sqlite3_stmt *)rows, column);
}

struct text column_bytes(struct rows *rows, int column)
{
    sqlite3_stmt *prepared = (sqlite3_stmt *)rows;
    const char *at = sqlite3_column_blob(prepared, column);

    if (!at && sqlite3_errcode(sqlite3_db_handle(prepared)) == SQLITE_NOMEM)
        out_of_memory();
    return at ? (struct text){at, (size_t)sqlite3_column_bytes(prepared, column)} : NO_TEXT;
}

void db_run(struct database *db, const char *sql, const struct db_value *values)
{
    struct rows *rows = db_query(db, sql, values);

    while (db_next(db, rows))
        continue;
}

int64_t db_number(struct database *db, const char *sql, const struct db_value *values)
{
    struct rows *rows = db_query(db, sql, values);
    int64_t number = db_next(db, rows) ? column_number(rows, 0) : 0;

    db_finish(rows);
    return number;
}

bool db_checkpoint(struct database *db, bool truncate)
{
    if (db->failed)
        return false;

    int mode = truncate ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART;

    sqlite3_busy_timeout(db->handle, CHECKPOINT_WAIT_MS);
    int code = sqlite3_wal_checkpoint_v2(db->handle, NULL, mode, NULL, NULL);
    sqlite3_busy_timeout(db->handle, BUSY_WAIT_MS);
    if (code == SQLITE_BUSY || !succeeded(db, code))
        return false;
    db->log_pages = 0;
    /* Cached pages still hold what the file layer has wiped from the file. */
    if (truncate)
        sqlite3_db_release_memory(db->handle);
    return true;
}

size_t db_log_length(const struct database *db)
{
    return db->log_pages * db->page_bytes;
}

void db_reserve_log(struct database *db, size_t length)
{
    static const char zeros[PAGE_BYTES];
    sqlite3_file *log = NULL;
    sqlite3_int64 size = 0;

    if (db->failed ||
        !succeeded(db, sqlite3_file_control(db->handle, NULL, SQLITE_FCNTL_JOURNAL_POINTER, &log)))
        return;

    int code = log->pMethods->xFileSize(log, &size);

    /* Asking for the size sends each page out by itself. Larger writes would have the kernel cache
     * the log in larger pieces, and each flush write a whole one. */
    while (code == SQLITE_OK && size < (sqlite3_int64)length) {
        code = log->pMethods->xWrite(log, zeros, PAGE_BYTES - (int)(size % PAGE_BYTES), size);
        if (code == SQLITE_OK)
            code = log->pMethods->xFileSize(log, &size);
    }
    if (code == SQLITE_OK)
        code = log->pMethods->xSync(log, SQLITE_SYNC_NORMAL);
    if (code != SQLITE_OK) {
        error_set(&db->error, "%s: %s (%s)", db->path, sqlite3_errstr(code), strerror(errno));
        db->failed = true;
    }
}

void db_copy(struct database *to, struct database *from)
{
    if (to->failed || from->failed)
        return;

    sqlite3_backup *backup = sqlite3_backup_init(to->handle, "main", from->handle, "main");

    if (!backup) {
        succeeded(to, sqlite3_errcode(to->handle));
        return;
    }

    int code = sqlite3_backup_step(backup, -1);

    sqlite3_backup_finish(backup);
    succeeded(to, code);
}
