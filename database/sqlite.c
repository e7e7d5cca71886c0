/* sqlite.c - the driver for SQLite, on its stock file layer. */
#include "database/sqlite.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/resource.h>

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
 * functions, and nothing spills into a temporary file. A commit changes one small row in each of
 * many pages, so a quarter of the usual page is 10% faster. An existing file keeps its own size. */
#define COMMON_SETTINGS                                                                            \
    "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"            \
    "PRAGMA trusted_schema = OFF;"

static const char *const settings[] = {
    [DATABASE_READER] = COMMON_SETTINGS,
    [DATABASE_FILE_ALONE] = COMMON_SETTINGS,
    [DATABASE_WRITER] = COMMON_SETTINGS "PRAGMA cache_size = -2048;"
                                        "PRAGMA journal_size_limit = 33554432",
    [DATABASE_DRAFT] = "PRAGMA page_size = 1024; PRAGMA auto_vacuum = NONE;"
                       "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;" COMMON_SETTINGS,
};

static sqlite3_stmt *prepared_of(struct rows *rows)
{
    return ((struct statement *)rows)->prepared;
}

bool sqlite_succeeded(struct database *db, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (code == SQLITE_NOMEM)
        out_of_memory();

    int system_error = sqlite3_system_errno(sqlite_of(db)->handle);

    if (code == SQLITE_CORRUPT && is_passing_read_error())
        db_fail(db, "%s: %s", db->name, sqlite3_errstr(SQLITE_IOERR));
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        db_damaged(db, sqlite3_errstr(code));
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error)
        db_fail(db, "%s: %s (%s)", db->name, sqlite3_errstr(code), strerror(system_error));
    else
        db_fail(db, "%s: %s", db->name, sqlite3_errmsg(sqlite_of(db)->handle));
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

    int code = sqlite3_open_v2(buffer_string(&uri), &sqlite_of(db)->handle,
                               access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);

    buffer_free(&uri);
    return code;
}

static void close_file(struct database *db)
{
    for (size_t i = 0; i < STATEMENT_SLOTS; i++)
        sqlite3_finalize(sqlite_of(db)->statements[i].prepared);
    sqlite3_close(sqlite_of(db)->handle);
    free(sqlite_of(db)->log_path);
}

/* SQLite refuses to commit a transaction that has met a malformed page. */
bool db_pass_damage(struct database *db)
{
    db_await_commits(db);
    if (db->damaged && !db->has_lost_writes &&
        (db->is_server || sqlite3_txn_state(sqlite_of(db)->handle, NULL) != SQLITE_TXN_WRITE))
        db->failed = db->damaged = false;
    return !db->failed;
}

static void run_script(struct database *db, const char *sql)
{
    sqlite_succeeded(db, sqlite3_exec(sqlite_of(db)->handle, sql, NULL, NULL, NULL));
}

static struct statement *prepare(struct database *db, const char *sql)
{
    size_t slot = statement_slot(db, sql);
    struct statement *statement = &sqlite_of(db)->statements[slot];

    if (db->statements[slot])
        return statement;

    int code = sqlite3_prepare_v3(sqlite_of(db)->handle, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                  &statement->prepared, NULL);

    /* The statement is sound, so the fault is in the file's description of its tables. */
    if (code == SQLITE_ERROR)
        db_damaged(db, sqlite3_errmsg(sqlite_of(db)->handle));
    if (!sqlite_succeeded(db, code))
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
        sqlite_succeeded(db, bind_value(statement->prepared, i + 1, &values[i]));
    return statement ? &statement->rows : NULL;
}

static bool next_row(struct database *db, struct rows *rows)
{
    int code = sqlite3_step(prepared_of(rows));

    return sqlite_succeeded(db, code) && code == SQLITE_ROW;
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

bool sqlite_answer_is(struct database *db, const char *sql, const char *expected)
{
    struct rows *row = db_query(db, sql, NULL);
    bool is = db_next(db, row) && text_is(column_bytes(row, 0), expected);

    db_finish(row);
    return is;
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
    if (!db->is_server && !sqlite_answer_is(db, "PRAGMA quick_check(1)", "ok"))
        db_damaged(db, "its pages are inconsistent");
}

static const struct driver sqlite_driver = {
    dialect, close_file, run_script, run,        query,     next_row,
    finish,  value_in,   commit,     read_label, set_label, sqlite_checkpoint,
};

struct database *db_open(const char *path, enum database_role role)
{
    struct database *db = xcalloc(1, sizeof(struct sqlite));

    /* The statistics cost a lock for each allocation. This has no effect after the first time. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    db->driver = &sqlite_driver;
    db->name = xstrdup(path);
    if (!sqlite_succeeded(db, open_handle(db, role)))
        return db;
    sqlite3_busy_timeout(sqlite_of(db)->handle, BUSY_WAIT_MS);
    sqlite3_db_config(sqlite_of(db)->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    db_script(db, settings[role]);
    return db;
}
