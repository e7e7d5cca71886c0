#include "store/format1/file.h"

#include "base/memory.h"
#include "store/folder.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

enum { LARGEST_BLOCK = 1 << 30, READER_WAIT_MS = 30000 };

static bool succeeded(struct old_file *file, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (code == SQLITE_NOMEM)
        out_of_memory();
    /* The SQL is fixed, so a plain error means that a table is not as format 1 has it. */
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        old_file_damaged(file, code == SQLITE_ERROR ? "a table is missing" : sqlite3_errstr(code));
    else if (!file->failed)
        error_set(&file->error, "%s: %s", file->path, sqlite3_errstr(code));
    file->failed = true;
    return false;
}

static struct old_file *open_uri(const char *path, const char *options, int access)
{
    struct old_file *file = xcalloc(1, sizeof *file);
    struct buffer uri = {0};

    file->path = xstrdup(path);
    buffer_add_string(&uri, "file:");
    for (const char *at = path; *at; at++)
        buffer_printf(&uri, "%%%02x", (unsigned char)*at);
    buffer_add_string(&uri, options);
    succeeded(file, sqlite3_open_v2(buffer_string(&uri), &file->handle,
                                    access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL));
    buffer_free(&uri);
    return file;
}

/* In exclusive mode SQLite keeps the log's index in memory, and makes no file for it. */
struct old_file *old_file_open(const char *path, bool with_log)
{
    struct path log = path_with(path, "-wal");
    bool logged = with_log && path_exists(log.text);
    struct old_file *file =
        open_uri(path, logged ? "?vfs=unix-none" : "?immutable=1", SQLITE_OPEN_READONLY);

    if (!file->failed)
        sqlite3_db_config(file->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    old_number(file, "PRAGMA locking_mode = EXCLUSIVE");
    old_number(file, "PRAGMA temp_store = MEMORY");
    return file;
}

void old_file_close(struct old_file *file)
{
    if (!file)
        return;
    for (sqlite3_stmt *left; file->handle && (left = sqlite3_next_stmt(file->handle, NULL));)
        sqlite3_finalize(left);
    sqlite3_close(file->handle);
    free(file->path);
    free(file);
}

bool old_file_check(const struct old_file *file, struct error *err)
{
    if (file->failed)
        *err = file->error;
    return !file->failed;
}

void old_file_damaged(struct old_file *file, const char *what)
{
    if (file->failed)
        return;
    error_set(&file->error, "%s is damaged (%s); restore a backup", file->path, what);
    file->failed = file->damaged = true;
}

sqlite3_stmt *old_prepare(struct old_file *file, const char *sql)
{
    sqlite3_stmt *statement = NULL;

    if (!file->failed)
        succeeded(file, sqlite3_prepare_v2(file->handle, sql, -1, &statement, NULL));
    return statement;
}

sqlite3_stmt *old_query(sqlite3_stmt *statement, int64_t first, int64_t second)
{
    int count = sqlite3_bind_parameter_count(statement);

    sqlite3_reset(statement);
    if (count >= 1)
        sqlite3_bind_int64(statement, 1, first);
    if (count >= 2)
        sqlite3_bind_int64(statement, 2, second);
    return statement;
}

void old_bind_bytes(sqlite3_stmt *statement, int index, struct text bytes)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLITE_TRANSIENT is such a cast */
    if (statement && sqlite3_bind_blob64(statement, index, bytes.length ? bytes.at : "",
                                         bytes.length, SQLITE_TRANSIENT) == SQLITE_NOMEM)
        out_of_memory();
}

bool old_next(struct old_file *file, sqlite3_stmt *statement)
{
    int code = file->failed ? SQLITE_DONE : sqlite3_step(statement);

    return succeeded(file, code) && code == SQLITE_ROW;
}

struct text old_bytes(sqlite3_stmt *statement, int column)
{
    const char *at = sqlite3_column_blob(statement, column);

    if (!at && sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM)
        out_of_memory();
    return at ? (struct text){at, (size_t)sqlite3_column_bytes(statement, column)} : NO_TEXT;
}

int64_t old_number(struct old_file *file, const char *sql)
{
    sqlite3_stmt *statement = old_prepare(file, sql);
    int64_t number = old_next(file, statement) ? sqlite3_column_int64(statement, 0) : 0;

    sqlite3_finalize(statement);
    return number;
}

struct text old_expand(struct old_file *file, struct buffer *out, struct text frame)
{
    /* The values that mean "unknown" and "error" are above the limit too. */
    unsigned long long length = ZSTD_getFrameContentSize(frame.at, frame.length);

    out->length = 0;
    if (length <= LARGEST_BLOCK &&
        ZSTD_decompress(buffer_reserve(out, length), length, frame.at, frame.length) == length)
        out->length = length;
    else
        old_file_damaged(file, "a compressed block fails its checksum");
    return buffer_text(out);
}

bool old_file_absorb_log(const char *path, struct error *err)
{
    static const char *const log_suffixes[] = {"-wal", "-shm"};
    struct old_file *file = open_uri(path, "", SQLITE_OPEN_READWRITE);

    if (!file->failed)
        sqlite3_busy_timeout(file->handle, READER_WAIT_MS);
    old_number(file, "PRAGMA synchronous = FULL");

    bool blocked = old_number(file, "PRAGMA wal_checkpoint(TRUNCATE)");
    bool absorbed = old_file_check(file, err) &&
                    (!blocked || FAIL(err, "another program is reading %s; close it", path));

    old_file_close(file);
    for (size_t i = 0; absorbed && i < COUNT_OF(log_suffixes); i++) {
        struct path log = path_with(path, log_suffixes[i]);

        absorbed = unlink(log.text) == 0 || errno == ENOENT ||
                   FAIL(err, "cannot remove %s: %s", log.text, strerror(errno));
    }
    return absorbed;
}
