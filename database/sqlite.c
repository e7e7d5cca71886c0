/* sqlite.c - the driver for SQLite, on its stock file layer. */
#include "database/database.h"

#include "base/memory.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { BUSY_WAIT_MS = 5000, STATEMENT_SLOTS = 512 };

struct statement {
    const char *sql;
    sqlite3_stmt *prepared;
};

struct database {
    sqlite3 *handle;
    char *path;
    struct statement statements[STATEMENT_SLOTS]; /* hashed by the address of their SQL */
    bool failed, damaged;
    struct error error;

    /* For a writer. */
    int64_t page_bytes, log_pages, log_pages_at_try;
    struct stat file, log; /* as this connection last left them */
    char *log_path;
};

static const struct {
    const char *name, *before_argument, *after_argument;
} dialect[] = {
    {"int", "INTEGER", ""},
    {"real", "REAL", ""},
    {"bytes", "BLOB", ""},
    {"clustered", "WITHOUT ROWID", ""},
    {"time", "strftime('%Y-%m-%dT%H:%M:%SZ', ", ", 'unixepoch')"},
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

/* Always a URI, since SQLite may take a path for one anyway. */
static int open_handle(struct database *db, enum database_role role)
{
    bool writes = role == DATABASE_WRITER || role == DATABASE_DRAFT;
    int access = writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    struct buffer uri = {0};

    buffer_add_string(&uri, "file:");
    for (const char *at = db->path; *at; at++)
        buffer_printf(&uri, "%%%02x", (unsigned char)*at);
    buffer_add_string(&uri, role == DATABASE_FILE_ALONE ? "?immutable=1" : "");

    int code = sqlite3_open_v2(buffer_string(&uri), &db->handle,
                               access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);

    buffer_free(&uri);
    return code;
}

struct database *db_open(const char *path, enum database_role role)
{
    struct database *db = xcalloc(1, sizeof *db);

    /* The statistics cost a lock for each allocation. This has no effect after the first time. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    db->path = xstrdup(path);
    if (!succeeded(db, open_handle(db, role)))
        return db;
    sqlite3_busy_timeout(db->handle, BUSY_WAIT_MS);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    db_script(db, settings[role]);
    return db;
}

void db_close(struct database *db)
{
    if (!db)
        return;
    for (size_t i = 0; i < STATEMENT_SLOTS; i++)
        sqlite3_finalize(db->statements[i].prepared);
    sqlite3_close(db->handle);
    free(db->path);
    free(db->log_path);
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
    if (db->failed)
        return;
    error_set(&db->error, "%s is damaged (%s); restore a backup", db->path, what);
    db->failed = db->damaged = true;
}

bool db_is_damaged(const struct database *db)
{
    return db->damaged;
}

/* SQLite refuses to commit a transaction that has met a malformed page. */
bool db_pass_damage(struct database *db)
{
    if (db->damaged && sqlite3_txn_state(db->handle, NULL) != SQLITE_TXN_WRITE)
        db->failed = db->damaged = false;
    return !db->failed;
}

static void add_dialect_word(struct buffer *out, struct text word)
{
    struct text name = text_split(&word, ' ');

    for (size_t i = 0; i < COUNT_OF(dialect); i++) {
        if (text_is(name, dialect[i].name))
            buffer_printf(out, "%s%.*s%s", dialect[i].before_argument, TEXT_ARGS(word),
                          dialect[i].after_argument);
    }
}

void db_script(struct database *db, const char *sql)
{
    struct buffer own = {0};

    for (struct text rest = text_of(sql); rest.length;) {
        buffer_add(&own, text_split(&rest, '{'));
        add_dialect_word(&own, text_split(&rest, '}'));
    }
    if (!db->failed)
        succeeded(db, sqlite3_exec(db->handle, buffer_string(&own), NULL, NULL, NULL));
    buffer_free(&own);
}

static bool prepare_in(struct database *db, struct statement *slot, const char *sql)
{
    int code =
        sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &slot->prepared, NULL);

    /* The statement is sound, so the fault is in the file's description of its tables. */
    if (code == SQLITE_ERROR)
        db_damaged(db, sqlite3_errmsg(db->handle));
    return succeeded(db, code);
}

static sqlite3_stmt *prepare(struct database *db, const char *sql)
{
    for (size_t tried = 0; tried < STATEMENT_SLOTS; tried++) {
        struct statement *slot = &db->statements[((uintptr_t)sql / 8 + tried) % STATEMENT_SLOTS];

        if (!slot->sql && prepare_in(db, slot, sql))
            slot->sql = sql;
        if (slot->sql == sql || db->failed)
            return db->failed ? NULL : slot->prepared;
    }
    abort(); /* the program has far fewer statements */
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

struct rows *db_query(struct database *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *prepared = db->failed ? NULL : prepare(db, sql);
    int count = prepared && values ? sqlite3_bind_parameter_count(prepared) : 0;

    for (int i = 0; i < count; i++)
        succeeded(db, bind_value(prepared, i + 1, &values[i]));
    return (struct rows *)prepared;
}

bool db_next(struct database *db, struct rows *rows)
{
    int code = db->failed || !rows ? SQLITE_DONE : sqlite3_step((sqlite3_stmt *)rows);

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

size_t column_count(struct rows *rows)
{
    return (size_t)sqlite3_column_count((sqlite3_stmt *)rows);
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

struct db_value column_value(struct rows *rows, int column)
{
    switch (sqlite3_column_type((sqlite3_stmt *)rows, column)) {
    case SQLITE_INTEGER:
        return NUMBER(column_number(rows, column));
    case SQLITE_FLOAT:
        return REAL(sqlite3_column_double((sqlite3_stmt *)rows, column));
    case SQLITE_TEXT:
        return WORDS(column_bytes(rows, column));
    case SQLITE_BLOB:
        return BYTES(column_bytes(rows, column));
    default:
        return NO_VALUE;
    }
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

struct db_label db_label(struct database *db)
{
    return (struct db_label){db_number(db, "PRAGMA application_id", NULL),
                             db_number(db, "PRAGMA user_version", NULL)};
}

void db_set_label(struct database *db, struct db_label label)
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

    if (pages < db->log_pages)
        db->log_pages_at_try = 0;
    db->log_pages = pages;
    return SQLITE_OK;
}

static bool answer_is(struct database *db, const char *sql, const char *expected)
{
    struct rows *row = db_query(db, sql, NULL);
    bool is = db_next(db, row) && text_is(column_bytes(row, 0), expected);

    db_finish(row);
    return is;
}

static void fail_file(struct database *db, const char *path, const char *cause)
{
    if (!db->failed)
        error_set(&db->error, "%s %s", path, cause);
    db->failed = true;
}

void db_start_log(struct database *db)
{
    /* The change is to two bytes of the header. A rollback journal for it, if a crash left one,
     * would lock out readers, who may not undo it. */
    if (!answer_is(db, "PRAGMA journal_mode", "wal")) {
        db_script(db, "PRAGMA journal_mode = OFF");
        if (!answer_is(db, "PRAGMA journal_mode = WAL", "wal"))
            fail_file(db, db->path, "cannot have a write-ahead log; is it on a local disk?");
    }
    db->page_bytes = db_number(db, "PRAGMA page_size", NULL);
    db_run(db, "PRAGMA schema_version", NULL); /* a read, which opens the log */
    if (db->failed)
        return;
    db->log_path = xstrdup(sqlite3_filename_wal(sqlite3_db_filename(db->handle, "main")));
    /* This also ends automatic checkpoints. */
    sqlite3_wal_hook(db->handle, note_log_length, db);
    if (stat(db->path, &db->file) != 0 || stat(db->log_path, &db->log) != 0)
        fail_file(db, db->path, "has been deleted");
}

bool db_checkpoint(struct database *db, enum checkpoint kind)
{
    int mode = kind == CHECKPOINT_REUSE ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_TRUNCATE;

    db_check_files(db);
    if (db->failed)
        return false;
    sqlite3_busy_timeout(db->handle, 0);
    int code = sqlite3_wal_checkpoint_v2(db->handle, NULL, mode, NULL, NULL);
    sqlite3_busy_timeout(db->handle, BUSY_WAIT_MS);

    struct stat file;
    if (stat(db->path, &file) == 0)
        db->file.st_mtim = file.st_mtim;
    db->log_pages_at_try = db->log_pages;
    if (code == SQLITE_BUSY || !succeeded(db, code))
        return false;
    db->log_pages = db->log_pages_at_try = 0;
    if (kind == CHECKPOINT_LAST)
        sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return true;
}

int64_t db_log_growth(const struct database *db)
{
    return (db->log_pages - db->log_pages_at_try) * db->page_bytes;
}

/* It asks for no times. Once they have been read, Linux stamps the next write afresh, and the next
 * flush then has to write the inode as well. */
static bool is_log_whole(const struct database *db)
{
    struct statx found;

    return statx(AT_FDCWD, db->log_path, 0, STATX_INO | STATX_SIZE, &found) == 0 &&
           found.stx_ino == db->log.st_ino &&
           makedev(found.stx_dev_major, found.stx_dev_minor) == db->log.st_dev &&
           (int64_t)found.stx_size >= db->log_pages * db->page_bytes;
}

/* Only a checkpoint writes the main file. */
void db_check_files(struct database *db)
{
    struct stat found;

    if (db->failed)
        return;
    if (stat(db->path, &found) != 0 || found.st_ino != db->file.st_ino ||
        found.st_dev != db->file.st_dev)
        fail_file(db, db->path, "has been deleted or replaced");
    else if (memcmp(&found.st_mtim, &db->file.st_mtim, sizeof found.st_mtim) != 0)
        fail_file(db, db->path, "has been written by another program");
    else if (!is_log_whole(db))
        fail_file(db, db->log_path, "has been deleted, replaced or cut short");
}

int64_t db_size_limit(struct database *db)
{
    int64_t limit =
        db_number(db, "PRAGMA max_page_count", NULL) * db_number(db, "PRAGMA page_size", NULL);
    struct rlimit allowed;

    if (getrlimit(RLIMIT_FSIZE, &allowed) == 0 && allowed.rlim_cur < (rlim_t)limit)
        return (int64_t)allowed.rlim_cur;
    return limit;
}

void db_verify(struct database *db)
{
    if (!answer_is(db, "PRAGMA quick_check(1)", "ok"))
        db_damaged(db, "its pages are inconsistent");
}
