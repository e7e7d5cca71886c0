/* database.h - one SQLite connection. The first failure sticks and turns every later call into
 * nothing, so a caller does its work and then checks once. Use it from one thread at a time. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Most commits write three pages of a journal, however little they hold. */
enum { PAGE_BYTES = 4096, JOURNAL_PAGE_BYTES = 1024 };

enum database_role {
    DATABASE_READER,
    DATABASE_FILE_ALONE, /* a reader that ignores the log, and takes no lock */
    DATABASE_MAIN,
    DATABASE_JOURNAL,
};

struct database;
struct rows;

/* The file must exist. A failure to open it is the connection's first failure. */
struct database *db_open(const char *path, enum database_role role);
void db_close(struct database *db);

/* False, with the file's name and the cause, if anything has failed. */
MUST_CHECK bool db_check(const struct database *db, struct error *err);
bool db_failed(const struct database *db);
/* Fails the connection because what it read makes no sense. */
void db_damaged(struct database *db, const char *what);

struct db_value {
    int64_t number;
    struct text bytes; /* used if `at` is set */
};

/* A statement is a string that lasts for ever, and is prepared once. Its values are borrowed. */
#define VALUES(...) ((const struct db_value[]){__VA_ARGS__})
#define NUMBER(value) ((struct db_value){.number = (int64_t)(value)})
#define BYTES(text) db_bytes_value(text)

static inline struct db_value db_bytes_value(struct text bytes)
{
    return (struct db_value){.bytes = bytes.length ? bytes : NO_TEXT};
}

/* Any number of statements, with no values. */
void db_script(struct database *db, const char *sql);
void db_run(struct database *db, const char *sql, const struct db_value *values);
/* The first column of the first row, or 0 if there is none. */
int64_t db_number(struct database *db, const char *sql, const struct db_value *values);

/* Call db_next() until it is false, or else db_finish(). A column lasts until either. */
struct rows *db_query(struct database *db, const char *sql, const struct db_value *values);
bool db_next(struct database *db, struct rows *rows);
void db_finish(struct rows *rows);
int64_t column_number(struct rows *rows, int column);
struct text column_bytes(struct rows *rows, int column);

/* Copies the log into the file so that the log can start again, and cuts it to nothing if
 * `truncate`. Returns false, which is no failure, if a reader is in the way. */
bool db_checkpoint(struct database *db, bool truncate);
/* The bytes of the log in use after the last commit. */
size_t db_log_length(const struct database *db);
/* Lengthens the log with zeros. A flush that overwrites is far quicker than one that extends. */
void db_reserve_log(struct database *db, size_t length);

/* Replaces the contents of `to` with what `from` sees. */
void db_copy(struct database *to, struct database *from);

/* Keeps a read open between transactions, which spares each of them four calls to lock and unlock.
 * Release it before a checkpoint. Both may be called again. */
void db_hold_read_lock(struct database *db);
void db_release_read_lock(struct database *db);
