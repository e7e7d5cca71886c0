/* sqlite.c - the driver for SQLite, on its stock file layer. */
#include "base/memory.h"
#include "database/driver.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { BUSY_WAIT_MS = 5000 };

struct statement {
    struct rows rows;
    sqlite3_stmt *prepared;
};

struct sqlite {
    struct database base;
    sqlite3 *handle;
    struct statement statements[STATEMENT_SLOTS];

    /* For a writer. */
    int64_t page_bytes;
    _Atomic int64_t log_pages, log_pages_at_try;
    struct stat file, log; /* as this connection last left them */
    char *log_path;
};

static const struct dialect_word dialect[] = {
    {"int", "INTEGER", ""},
    {"real", "REAL", ""},
    {"bytes", "BLOB", ""},
    {"clustered", "WITHOUT ROWID", ""},
    {"unsampled", "/* ", " */"},
    {"time", "strftime('%Y-%m-%dT%H:%M:%SZ', ", ", 'unixepoch')"},
    {0},
};

/* secure_delete overwrites what is deleted. Views and triggers from the file may call only harmless
 * functions, and nothing spills into a temporary file. */
#define COMMON_SETTINGS                                                                            \
    "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"            \
    "PRAGMA trusted_schema = OFF;"

static const char *const settings[] = {
    [DATABASE_READER] = COMMON_SETTINGS,
    [DATABASE_FILE_ALONE] = COMMON_SETTINGS,
    [DATABASE_WRITER] = COMMON_SETTINGS "PRAGMA cache_size = -2048;"
                                        "PRAGMA journal_size_limit = 33554432",
    [DATABASE_DRAFT] = "PRAGMA page_size = 4096; PRAGMA auto_vacuum = NONE;"
                       "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;" COMMON_SETTINGS,
};

static struct sqlite *own(struct database *db)
{
    return (struct sqlite *)db;
}

static sqlite3_stmt *prepared_of(struct rows *rows)
{
    return ((struct statement *)rows)->prepared;
}

static bool succeeded(struct database *db, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (code == SQLITE_NOMEM)
        out_of_memory();

    int system_error = sqlite3_system_errno(own(db)->handle);

    if (code == SQLITE_CORRUPT && is_passing_read_error())
        db_fail(db, "%s: %s", db->name, sqlite3_errstr(SQLITE_IOERR));
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        db_damaged(db, sqlite3_errstr(code));
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error)
        db_fail(db, "%s: %s (%s)", db->name, sqlite3_errstr(code), strerror(system_error));
    else
        db_fail(db, "%s: %s", db->name, sqlite3_errmsg(own(db)->handle));
    return false;
}

/* Always a URI, since SQLite may take a path for one anyway. */
static int open_handle(struct database *db, enum database_role role)
{
    bool writes = role == DATABASE_WRITER || role == DATABASE_DRAFT;
    int access = writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    struct buffer uri = {0};

    buffer_add_string(&uri, "file:");
    for (const char *at = db->name; *at; at++)
        buffer_printf(&uri, "%%%02x", (unsigned char)*at);
    buffer_add_string(&uri, role == DATABASE_FILE_ALONE ? "?immutable=1" : "");

    int code = sqlite3_open_v2(buffer_string(&uri), &own(db)->handle,
                               access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);

    buffer_free(&uri);
    return code;
}

static void close_file(struct database *db)
{
    for (size_t i = 0; i < STATEMENT_SLOTS; i++)
        sqlite3_finalize(own(db)->statements[i].prepared);
    sqlite3_close(own(db)->handle);
    free(own(db)->log_path);
}

/* SQLite refuses to commit a transaction that has met a malformed page. */
bool db_pass_damage(struct database *db)
{
    db_await_commits(db);
    if (db->damaged && !db->has_lost_writes &&
        (db->is_server || sqlite3_txn_state(own(db)->handle, NULL) != SQLITE_TXN_WRITE))
        db->failed = db->damaged = false;
    return !db->failed;
}

static void run_script(struct database *db, const char *sql)
{
    succeeded(db, sqlite3_exec(own(db)->handle, sql, NULL, NULL, NULL));
}

static struct statement *prepare(struct database *db, const char *sql)
{
    size_t slot = statement_slot(db, sql);
    struct statement *statement = &own(db)->statements[slot];

    if (db->statements[slot])
        return statement;

    int code = sqlite3_prepare_v3(own(db)->handle, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                  &statement->prepared, NULL);

    /* The statement is sound, so the fault is in the file's description of its tables. */
    if (code == SQLITE_ERROR)
        db_damaged(db, sqlite3_errmsg(own(db)->handle));
    if (!succeeded(db, code))
        return NULL;
    statement->rows.db = db;
    db->statements[slot] = sql;
    return statement;
}

/* SQLite would take a null pointer for NULL. */
static int bind_value(sqlite3_stmt *prepared, int index, const struct db_value *value)
{
    switch (value->type) {
    case DB_NUMBER:
        return sqlite3_bind_int64(prepared, index, value->number);
    case DB_REAL:
        return sqlite3_bind_double(prepared, index, value->real);
    case DB_WORDS:
        return sqlite3_bind_text64(prepared, index, value->bytes.length ? value->bytes.at : "",
                                   value->bytes.length, SQLITE_STATIC, SQLITE_UTF8);
    case DB_BYTES:
        return sqlite3_bind_blob64(prepared, index, value->bytes.length ? value->bytes.at : "",
                                   value->bytes.length, SQLITE_STATIC);
    case DB_NULL:
        break;
    }
    return sqlite3_bind_null(prepared, index);
}

static struct rows *query(struct database *db, const char *sql, const struct db_value *values)
{
    struct statement *statement = prepare(db, sql);
    int count = statement && values ? sqlite3_bind_parameter_count(statement->prepared) : 0;

    for (int i = 0; i < count; i++)
        succeeded(db, bind_value(statement->prepared, i + 1, &values[i]));
    return statement ? &statement->rows : NULL;
}

static bool next_row(struct database *db, struct rows *rows)
{
    int code = sqlite3_step(prepared_of(rows));

    return succeeded(db, code) && code == SQLITE_ROW;
}

static void finish(struct rows *rows)
{
    sqlite3_reset(prepared_of(rows));
}

static struct text bytes_in(sqlite3_stmt *prepared, int column)
{
    const char *at = sqlite3_column_blob(prepared, column);

    if (!at && sqlite3_errcode(sqlite3_db_handle(prepared)) == SQLITE_NOMEM)
        out_of_memory();
    return at ? (struct text){at, (size_t)sqlite3_column_bytes(prepared, column)} : NO_TEXT;
}

static struct db_value value_in(struct rows *rows, int column)
{
    sqlite3_stmt *prepared = prepared_of(rows);

    switch (sqlite3_column_type(prepared, column)) {
    case SQLITE_INTEGER:
        return NUMBER(sqlite3_column_int64(prepared, column));
    case SQLITE_FLOAT:
        return REAL(sqlite3_column_double(prepared, column));
    case SQLITE_TEXT:
        return WORDS(bytes_in(prepared, column));
    case SQLITE_BLOB:
        return BYTES(bytes_in(prepared, column));
    default:
        return NO_VALUE;
    }
}

static void run(struct database *db, const char *sql, const struct db_value *values)
{
    struct rows *rows = query(db, sql, values);

    while (db_next(db, rows))
        continue;
}

static void commit(struct database *db)
{
    if (db->in_transaction) {
        db_waiting(true);
        run(db, "COMMIT", NULL);
        db_waiting(false);
    }
    sqlite_check_files(db);
}

static struct db_label read_label(struct database *db)
{
    return (struct db_label){db_number(db, "PRAGMA application_id", NULL),
                             db_number(db, "PRAGMA user_version", NULL)};
}

static void set_label(struct database *db, struct db_label label)
{
    struct buffer sql = {0};

    buffer_printf(&sql, "PRAGMA application_id = %lld; PRAGMA user_version = %lld",
                  (long long)label.application, (long long)label.format);
    db_script(db, buffer_string(&sql));
    buffer_free(&sql);
}

static int note_log_length(void *context, UNUSED sqlite3 *handle, UNUSED const char *name,
                           int pages)
{
    struct database *db = context;

    if (pages < own(db)->log_pages)
        own(db)->log_pages_at_try = 0;
    own(db)->log_pages = pages;
    return SQLITE_OK;
}

static bool answer_is(struct database *db, const char *sql, const char *expected)
{
    struct rows *row = db_query(db, sql, NULL);
    bool is = db_next(db, row) && text_is(column_bytes(row, 0), expected);

    db_finish(row);
    return is;
}

void db_start_log(struct database *db)
{
    if (db->is_server)
        return;
    /* The change is to two bytes of the header. A rollback journal for it, if a crash left one,
     * would lock out readers, who may not undo it. */
    if (!answer_is(db, "PRAGMA journal_mode", "wal")) {
        db_script(db, "PRAGMA journal_mode = OFF");
        if (!answer_is(db, "PRAGMA journal_mode = WAL", "wal"))
            db_fail(db, "%s cannot have a write-ahead log; is it on a local disk?", db->name);
    }
    own(db)->page_bytes = db_number(db, "PRAGMA page_size", NULL);
    db_run(db, "PRAGMA schema_version", NULL); /* a read, which opens the log */
    if (db->failed)
        return;
    own(db)->log_path = xstrdup(sqlite3_filename_wal(sqlite3_db_filename(own(db)->handle, "main")));
    /* This also ends automatic checkpoints. */
    sqlite3_wal_hook(own(db)->handle, note_log_length, db);
    if (stat(db->name, &own(db)->file) != 0 || stat(own(db)->log_path, &own(db)->log) != 0)
        db_fail(db, "%s has been deleted", db->name);
}

static bool checkpoint(struct database *db, enum checkpoint kind)
{
    int mode = kind == CHECKPOINT_REUSE ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_TRUNCATE;

    sqlite_check_files(db);
    if (db->failed)
        return false;
    sqlite3_busy_timeout(own(db)->handle, 0);
    db_waiting(true);
    int code = sqlite3_wal_checkpoint_v2(own(db)->handle, NULL, mode, NULL, NULL);
    db_waiting(false);
    sqlite3_busy_timeout(own(db)->handle, BUSY_WAIT_MS);

    struct stat file;
    if (stat(db->name, &file) == 0)
        own(db)->file.st_mtim = file.st_mtim;
    own(db)->log_pages_at_try = own(db)->log_pages;
    if (code == SQLITE_BUSY || !succeeded(db, code))
        return false;
    own(db)->log_pages = own(db)->log_pages_at_try = 0;
    if (kind == CHECKPOINT_LAST)
        sqlite3_db_config(own(db)->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return true;
}

int64_t db_log_growth(struct database *db)
{
    return db->is_server ? 0
                         : (own(db)->log_pages - own(db)->log_pages_at_try) * own(db)->page_bytes;
}

/* It asks for no times. Once they have been read, Linux stamps the next write afresh, and the next
 * flush then has to write the inode as well. */
static bool is_log_whole(struct database *db)
{
    struct statx found;

    return statx(AT_FDCWD, own(db)->log_path, 0, STATX_INO | STATX_SIZE, &found) == 0 &&
           found.stx_ino == own(db)->log.st_ino &&
           makedev(found.stx_dev_major, found.stx_dev_minor) == own(db)->log.st_dev &&
           (int64_t)found.stx_size >= own(db)->log_pages * own(db)->page_bytes;
}

/* It comes after the flush, so that what is acknowledged was in these files. Only a checkpoint
 * writes the main file. */
void sqlite_check_files(struct database *db)
{
    struct stat found;

    if (db->failed || !own(db)->log_path)
        return;
    if (stat(db->name, &found) != 0 || found.st_ino != own(db)->file.st_ino ||
        found.st_dev != own(db)->file.st_dev)
        db_fail(db, "%s has been deleted or replaced", db->name);
    else if (memcmp(&found.st_mtim, &own(db)->file.st_mtim, sizeof found.st_mtim) != 0)
        db_fail(db, "%s has been written by another program", db->name);
    else if (!is_log_whole(db))
        db_fail(db, "%s has been deleted, replaced or cut short", own(db)->log_path);
}

int64_t db_size_limit(struct database *db)
{
    if (db->is_server)
        return 0;

    int64_t limit =
        db_number(db, "PRAGMA max_page_count", NULL) * db_number(db, "PRAGMA page_size", NULL);
    struct rlimit allowed;

    if (getrlimit(RLIMIT_FSIZE, &allowed) == 0 && allowed.rlim_cur < (rlim_t)limit)
        return (int64_t)allowed.rlim_cur;
    return limit;
}

void db_verify(struct database *db)
{
    if (!db->is_server && !answer_is(db, "PRAGMA quick_check(1)", "ok"))
        db_damaged(db, "its pages are inconsistent");
}

static const struct driver sqlite_driver = {
    dialect, close_file, run_script, run,        query,     next_row,
    finish,  value_in,   commit,     read_label, set_label, checkpoint,
};

struct database *db_open(const char *path, enum database_role role)
{
    struct database *db = xcalloc(1, sizeof(struct sqlite));

    /* The statistics cost a lock for each allocation. This has no effect after the first time. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    db->driver = &sqlite_driver;
    db->name = xstrdup(path);
    if (!succeeded(db, open_handle(db, role)))
        return db;
    sqlite3_busy_timeout(own(db)->handle, BUSY_WAIT_MS);
    sqlite3_db_config(own(db)->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    db_script(db, settings[role]);
    return db;
}
