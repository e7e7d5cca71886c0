/* postgresql.h - what the parts of the driver for PostgreSQL share. Private to database/. */
#pragma once

#include "base/arena.h"
#include "database/driver.h"
#include "database/libpq.h"
#include "database/lock.h"

/* See pg_walk.c. */
struct walk {
    const struct db_table *table; /* NULL unless the statement is a walk's */
    int64_t first, last;
    struct db_key page_from;
    int page_rows;
    bool may_run_on, has_read_ahead; /* a change to the table ends both */
};

struct answer {
    struct rows rows;
    PGresult *result; /* or NULL */
    int next_row;
    struct arena words; /* those of the current row that had to be unescaped */
    struct walk walk;
};

/* Times are by lease_clock(). */
struct lease {
    int64_t epoch; /* 0 unless this connection holds the lock */
    double beaten; /* when the last heartbeat that committed was begun */
    double acts_from;

    /* What a standby last saw of the holder, and since when. */
    struct holder {
        int64_t backend, beats, last_statement;
    } holder;
    double unchanged_since;
};

struct postgresql {
    struct database base;
    PGconn *connection;
    int patience_seconds;
    size_t unanswered, unanswered_bytes; /* the statements sent since the last round trip */
    double answered;                     /* when the last round trip that succeeded was begun */
    bool expects_warnings, has_met_damage;
    int parameter_counts[STATEMENT_SLOTS];
    struct answer answers[STATEMENT_SLOTS];
    struct {
        struct walk **items;
        size_t count, capacity;
    } walks;
    struct arena parameters;
    struct lease lease;
    int64_t wipe_after; /* the first transaction that cannot see what is to be wiped, or 0 */
};

static inline struct postgresql *server_of(struct database *db)
{
    return (struct postgresql *)db;
}

/* pg_connect.c: fills in the connection and the name, or fails. */
void pg_connect(struct database *db, const char *address, enum database_role role);
/* Fails with libpq's own account, on one line. */
void pg_fail_connection(struct database *db);

/* pg_values.c */

enum { MOST_PARAMETERS = 32 };

struct parameters {
    const char *values[MOST_PARAMETERS];
    int lengths[MOST_PARAMETERS], formats[MOST_PARAMETERS];
    size_t bytes;
};

/* Writes the statement with $1 for ?1, and the type of each parameter. Returns their number. */
int pg_translate(const char *sql, const struct db_value *values, struct buffer *out, Oid *types);
void pg_bind(struct parameters *out, const struct db_value *values, int count, struct arena *arena);
struct db_value pg_value(const PGresult *result, int row, int column, struct arena *arena);

/* postgresql.c */

/* The driver's query. The answer is the statement's own, and replaces its last. */
struct rows *pg_ask(struct database *db, const char *sql, const struct db_value *values);
/* Waits for the outcome of all that has been sent. */
void pg_await_answers(struct database *db);

/* pg_walk.c */

bool walk_has_next(struct answer *answer);
void walks_note_change(struct postgresql *server, const char *sql);

/* lock.c */

/* The driver's commit. It checks the epoch, and carries the heartbeat. */
void lease_commit(struct database *db);
