/* driver.h - what database.c asks of a driver, and what it does for both. Private to database/. */
#pragma once

#include "database/database.h"

enum { STATEMENT_SLOTS = 512 };

/* What a word in braces becomes. A NULL name ends a list of them. */
struct dialect_word {
    const char *name, *before_argument, *after_argument;
};

/* Each function does the work of its namesake in database.h. */
struct driver {
    const struct dialect_word *dialect;
    void (*close)(struct database *db);
    void (*script)(struct database *db, const char *own_sql);
    void (*run)(struct database *db, const char *sql, const struct db_value *values);
    struct rows *(*query)(struct database *db, const char *sql, const struct db_value *values);
    bool (*next)(struct database *db, struct rows *rows);
    void (*finish)(struct rows *rows);
    struct db_value (*value)(struct rows *rows, int column);
    void (*commit)(struct database *db);
    struct db_label (*label)(struct database *db);
    void (*set_label)(struct database *db, struct db_label label);
    bool (*checkpoint)(struct database *db, enum checkpoint kind);
};

/* A driver's own structs begin with these two. */
struct rows {
    struct database *db;
};

struct database {
    const struct driver *driver;
    char *name;
    const char *statements[STATEMENT_SLOTS]; /* the SQL of each, hashed by its address */
    bool is_server, in_transaction, may_lag;
    _Atomic bool failed, damaged; /* a commit in the background may set these, after the error */
    bool has_lost_writes;
    struct error error;
    struct background *background; /* or NULL */
};

/* The statement's own slot, or else the empty one that it is to take. */
size_t statement_slot(const struct database *db, const char *sql);

/* Only the first failure is kept. */
PRINTF_LIKE(2) void db_fail(struct database *db, const char *format, ...);

/* Call it as soon as SQLite has reported a malformed page, since it reads errno. */
bool is_passing_read_error(void);

/* Brackets a call that may block for long: see db_watch_waits(). */
void db_waiting(bool is_waiting);

/* background.c */

/* Copies a write, to be run with its commit. False if there is no room for it. */
bool background_keep(struct database *db, const char *sql, const struct db_value *values);
/* Waits for any commit, and runs the writes that are kept. The connection is then free to use. */
void background_catch_up(struct database *db);
/* The connection to run a query on. Its failure is passed on by the second call. */
struct database *background_reader(struct database *db);
void background_share_failure(struct database *db, struct database *reader);
/* Drops the writes that are kept. */
void background_stop(struct database *db);
