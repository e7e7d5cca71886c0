/* file.h - one SQLite file of format 1, read without changing or making any file. The first failure
 * sticks and turns later calls into nothing, so a caller does its work and then checks once. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sqlite3.h>

struct old_file {
    sqlite3 *handle;
    char *path;
    bool failed;
    bool damaged; /* the failure is in what the file holds, not in reading it */
    struct error error;
};

/* It takes no lock, so nothing may be writing the file. Its log is applied if `with_log`. */
struct old_file *old_file_open(const char *path, bool with_log);
void old_file_close(struct old_file *file);

/* False, with the file's name and the cause, if anything has failed. */
MUST_CHECK bool old_file_check(const struct old_file *file, struct error *err);
void old_file_damaged(struct old_file *file, const char *what);

/* The statement lasts until the file is closed. */
sqlite3_stmt *old_prepare(struct old_file *file, const char *sql);
/* Starts a statement again, with its first two values, or as many as it takes. */
sqlite3_stmt *old_query(sqlite3_stmt *statement, int64_t first, int64_t second);
/* Binds a copy. */
void old_bind_bytes(sqlite3_stmt *statement, int index, struct text bytes);
/* Whether there is another row. Its columns last until the statement is next used. */
bool old_next(struct old_file *file, sqlite3_stmt *statement);
struct text old_bytes(sqlite3_stmt *statement, int column);

/* Runs a statement once, and gives the first column of its first row, or 0. */
int64_t old_number(struct old_file *file, const char *sql);

/* Replaces `out` with the contents of a Zstandard frame. */
struct text old_expand(struct old_file *file, struct buffer *out, struct text frame);

/* Copies a database's log into it, and removes the log. This is the only change that is
 * ever made to a store of format 1, and leaves it fit for the version that wrote it. */
MUST_CHECK bool old_file_absorb_log(const char *path, struct error *err);
