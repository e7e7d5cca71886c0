/* database.h - one connection to a database: all that the store needs of a driver.
 *
 * The first failure sticks and turns every later call into nothing, so a caller does its work and
 * then checks once. Use a connection from one thread.
 *
 * Statements are SQL that SQLite and PostgreSQL share, with parameters written ?1, ?2 and so on. A
 * server sends all the rows of a query at once, so bound it. Each query there is a round trip,
 * while db_run() waits for nothing, and its failure may show only at the next query or commit. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum database_role {
    DATABASE_READER,
    DATABASE_FILE_ALONE, /* a reader that ignores the log, and takes no lock */
    DATABASE_WRITER,     /* the only one; each commit is flushed to the log */
    DATABASE_DRAFT,      /* a new file that nobody else uses yet; it has no log, and cannot undo */
};

struct database;
struct rows;

/* To a SQLite file, which must exist. A failure to open it is the connection's first failure. */
struct database *db_open(const char *path, enum database_role role);
/* The same to PostgreSQL, by a libpq string. A writer must then take the lock: see lock.h. */
struct database *db_connect(const char *address, enum database_role role);
/* Whether db_connect() can understand the string. The error never quotes it. */
MUST_CHECK bool db_check_address(const char *address, struct error *err);
/* Leaves the log as it is. */
void db_close(struct database *db);

/* For messages. It holds no password. */
const char *db_name(const struct database *db);
bool db_is_server(const struct database *db);

/* The watcher is told before and after each wait for a flush or a server, by any connection. */
void db_watch_waits(void (*watcher)(bool is_waiting));

/* False, with the database's name and the cause, if anything has failed. */
MUST_CHECK bool db_check(const struct database *db, struct error *err);
bool db_failed(const struct database *db);
/* Fails the connection because what it read makes no sense. */
void db_damaged(struct database *db, const char *what);
bool db_is_damaged(const struct database *db);
/* Lets the connection go on after a read has met damage. False if it cannot. */
bool db_pass_damage(struct database *db);
/* From now on an I/O error on reading a file is a plain failure, and is damage only once such
 * errors have recurred for half a minute. It is for a process that stays up to try again. */
void db_retry_read_errors(void);

enum db_type { DB_NULL, DB_NUMBER, DB_REAL, DB_WORDS, DB_BYTES };

struct db_value {
    enum db_type type;
    union {
        int64_t number;
        double real;
        struct text bytes;
    };
};

#define VALUES(...) ((const struct db_value[]){__VA_ARGS__})
#define NO_VALUE ((struct db_value){DB_NULL})
#define NUMBER(value) ((struct db_value){DB_NUMBER, .number = (int64_t)(value)})
#define REAL(value) ((struct db_value){DB_REAL, .real = (value)})
#define WORDS(text) ((struct db_value){DB_WORDS, .bytes = (text)})
#define BYTES(text) ((struct db_value){DB_BYTES, .bytes = (text)})

/* Any number of statements, with no values. They may use the words in which databases differ: the
 * types {int}, {real} and {bytes}; {clustered} after a table of small rows that are kept in the
 * order of their key; {time COLUMN} for seconds since 1970 as a time in UTC; and the statement
 * {unsampled TABLE ALTER COLUMN}, which keeps a column's values out of the planner's statistics. */
void db_script(struct database *db, const char *sql);

/* A statement is a string that lasts for ever, and is prepared once. Its values are borrowed. */
void db_run(struct database *db, const char *sql, const struct db_value *values);
/* The first column of the first row, or 0 if there is none. */
int64_t db_number(struct database *db, const char *sql, const struct db_value *values);

/* Call db_next() until it is false, or else db_finish(). A column lasts until either. */
struct rows *db_query(struct database *db, const char *sql, const struct db_value *values);
bool db_next(struct database *db, struct rows *rows);
void db_finish(struct rows *rows);
struct db_value column_value(struct rows *rows, int column);
int64_t column_number(struct rows *rows, int column);
struct text column_bytes(struct rows *rows, int column);

/* A table whose key is its first column, or its first two. They are numbers. */
struct db_table {
    const char *name;
    const char *select_page; /* up to ?4 rows in order, from the key (?1, ?2) to the number ?3 */
    bool has_two_keys;
};

struct db_key {
    int64_t first, second; /* the second is INT64_MIN if the table has only one */
};

/* For a server: a query of any number of rows, up to those whose key starts with `last`. Every
 * change to the table must be made by db_run(). */
struct rows *db_walk(struct database *db, const struct db_table *table, struct db_key from,
                     int64_t last);

/* Does nothing within a transaction. */
void db_begin(struct database *db);
/* Unless the connection has failed, all that it has written is then durable. A writer calls this
 * about once a second even with nothing to commit, which on a server keeps its lock. A commit
 * fails if the files have been deleted, replaced or written by another program. */
void db_commit(struct database *db);
bool db_in_transaction(const struct database *db);

enum { MOST_COMMITS_UNDER_WAY = 2 };

/* That many, or 0 if this kind of database commits only in the foreground. */
size_t db_most_background_commits(const struct database *db);

/* Has another thread commit, and then write to the eventfd. False, and nothing is done, where that
 * cannot be. Meanwhile the next transaction's writes wait for nothing, and any other call waits for
 * every commit. Commits end in order, and the outcome of one is known once it is not under way. */
bool db_commit_in_background(struct database *db, int done_fd);
size_t db_commits_under_way(struct database *db);
void db_await_commits(struct database *db);
/* While this is allowed, a query waits for nothing, and may miss any write not yet committed. */
void db_allow_lag(struct database *db, bool allowed);

/* What the database says of itself: which program's it is, and in which format. Zero if nothing. */
struct db_label {
    int64_t application, format;
};

struct db_label db_label(struct database *db);
void db_set_label(struct database *db, struct db_label label);

enum checkpoint {
    CHECKPOINT_REUSE,    /* the log starts again from its beginning */
    CHECKPOINT_TRUNCATE, /* and is cut to nothing */
    CHECKPOINT_LAST,     /* and is removed by db_close(), if nobody else has the file open */
};

/* Copies the log into the file. Returns false, which is no failure, if a reader is in the way.
 * A server sees to its own log, and takes CHECKPOINT_TRUNCATE as the call to drop deleted rows. */
bool db_checkpoint(struct database *db, enum checkpoint kind);

/* The rest is about SQLite's files. For a server each does nothing, or gives 0. */

/* From here on the file has a write-ahead log, so that readers and the writer never wait for each
 * other. A writer calls this before its first change. */
void db_start_log(struct database *db);
/* The bytes that the writer has logged since it last tried a checkpoint. */
int64_t db_log_growth(struct database *db);
/* The size beyond which the file cannot grow, whatever room its disk has. */
int64_t db_size_limit(struct database *db);

/* Fails the connection unless every page is well formed. */
void db_verify(struct database *db);
