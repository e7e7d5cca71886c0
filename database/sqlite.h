/* sqlite.h - what the parts of the driver for SQLite share. Private to database/. */
#pragma once

#include "database/driver.h"

#include <sqlite3.h>
#include <sys/stat.h>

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

static inline struct sqlite *sqlite_of(struct database *db)
{
    return (struct sqlite *)db;
}

/* sqlite.c */

/* Takes one of SQLite's result codes, and fails the connection if it is an error. */
bool sqlite_succeeded(struct database *db, int code);
bool sqlite_answer_is(struct database *db, const char *sql, const char *expected);

/* sqlite_log.c */

bool sqlite_checkpoint(struct database *db, enum checkpoint kind);
/* The end of every commit, for the thread that made it. */
void sqlite_check_files(struct database *db);
