#include "database/lock.h"

#include "base/log.h"
#include "base/memory.h"
#include "database/postgresql.h"

static const double HEARTBEAT_SECONDS = 0.5;

/* A holder stops acting this long after a heartbeat, and loses the lock after this silence. */
static const double LEASE_SECONDS = 10, SILENCE_SECONDS = 15;

/* But a session can also end at any moment, unknown to its holder. So a holder acts only this soon
 * after the session has answered, and its successor waits a little longer than that. */
static const double FRESH_SECONDS = 1.5, HANDOVER_SECONDS = 2;

/* Whoever finds the same tables asks for the same lock. The first number is "ACTY". */
#define LEASE_TABLE "to_regclass('lease')::oid"
#define WRITER_LOCK_CLASS "1094931545"
#define WRITER_LOCK WRITER_LOCK_CLASS ", " LEASE_TABLE "::int"
#define JOINING_LOCK WRITER_LOCK_CLASS ", 0"

/* Requests can hold patient data, so they are kept out of the log, and so off the standbys. */
static const char tables[] =
    "CREATE TABLE lease (epoch bigint NOT NULL, beats bigint NOT NULL, given_up boolean NOT NULL);"
    "INSERT INTO lease VALUES (0, 0, true);"
    "CREATE TABLE daemons (process text PRIMARY KEY, name text, backend integer, epoch bigint,"
    "  version text, configuration bigint, memory bytea, seen timestamptz);"
    "CREATE UNLOGGED TABLE requests (backend integer PRIMARY KEY, process text, name text,"
    "  body bytea, epoch bigint, succeeded boolean, reply bytea);"
    "ALTER TABLE requests ALTER body SET STATISTICS 0, ALTER reply SET STATISTICS 0";

double lease_clock(void)
{
    struct timespec now = {0};

    clock_gettime(LEASE_CLOCK, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void check_server(struct database *db)
{
    static const struct {
        const char *is_so, *fault;
    } faults[] = {
        {"SELECT current_setting('transaction_read_only') = 'on'", "is read-only"},
        {"SELECT current_setting('fsync') = 'off'",
         "runs with fsync = off, so a power cut could lose acknowledged messages"},
        {"SELECT current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII')",
         "cannot hold every patient's number; create it with the encoding UTF8"},
        {"SELECT current_schema() IS NULL", "has no schema that this user may use"},
    };

    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (db_number(db, faults[i].is_so, NULL))
            db_fail(db, "%s %s", db->name, faults[i].fault);
    }
}

/* One that has just ended by itself brings a warning. */
static void end_sessions(struct database *db, const char *sql, const struct db_value *values)
{
    server_of(db)->expects_warnings = true;
    db_number(db, sql, values);
    server_of(db)->expects_warnings = false;
}

/* It reads the catalogue, since within a transaction to_regclass() may answer from memory. */
static bool has_tables(struct database *db)
{
    return db_number(db,
                     "SELECT 1 FROM pg_class JOIN pg_namespace space ON space.oid = relnamespace"
                     " WHERE relname = 'lease' AND nspname = ANY (current_schemas(false))",
                     NULL);
}

void db_join(struct database *db)
{
    check_server(db);
    /* The server may not know that this process has given up on an earlier connection. */
    end_sessions(db,
                 "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity"
                 " WHERE application_name = current_setting('application_name')"
                 " AND usename = session_user AND pid <> pg_backend_pid()",
                 NULL);
    if (has_tables(db))
        return;
    db_begin(db);
    db_run(db, "SELECT pg_advisory_xact_lock(" JOINING_LOCK ")", NULL);
    if (!has_tables(db))
        db_script(db, tables);
    db_commit(db);
}

/* No timeout of the server's ends a session that is frozen in the middle of a pipeline. A new
 * statement is a sign of life too: a huge message may need more reads than fit between heartbeats,
 * and would need them again of every successor. */
static void watch_holder(struct database *db)
{
    struct lease *lease = &server_of(db)->lease;
    struct rows *row = db_query(
        db,
        "SELECT pid, (SELECT beats FROM lease), (SELECT (extract(epoch FROM query_start) * 1000)"
        "::bigint FROM pg_stat_get_activity(held.pid))"
        " FROM pg_locks held WHERE locktype = 'advisory' AND granted"
        " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        " AND classid = " WRITER_LOCK_CLASS " AND objid = " LEASE_TABLE " AND objsubid = 2",
        NULL);

    if (!db_next(db, row))
        return;

    struct holder holder = {column_number(row, 0), column_number(row, 1), column_number(row, 2)};

    db_finish(row);
    if (memcmp(&holder, &lease->holder, sizeof holder) == 0) {
        /* It is the start of the look that counts, in case this process was frozen during it. */
        if (server_of(db)->answered - lease->unchanged_since < SILENCE_SECONDS)
            return;
        log_warning("the active daemon has shown no sign of life for %g seconds, so its session "
                    "is being ended",
                    SILENCE_SECONDS);
        end_sessions(db, "SELECT pg_terminate_backend(?1::int)", VALUES(NUMBER(holder.backend)));
    }
    *lease = (struct lease){.holder = holder, .unchanged_since = lease_clock()};
}

/* The last holder's final commit may be visible here before any standby has it. This commit comes
 * later in the log, and so waits for that one too. An empty one would wait for nothing. */
bool db_take_lock(struct database *db)
{
    struct lease *lease = &server_of(db)->lease;

    if (!db_number(db, "SELECT pg_try_advisory_lock(" WRITER_LOCK ")", NULL)) {
        watch_holder(db);
        return false;
    }

    double taken = lease_clock();

    db_begin(db);
    *lease = (struct lease){.acts_from = taken + HANDOVER_SECONDS};
    if (db_number(db, "SELECT given_up FROM lease", NULL))
        lease->acts_from = taken;
    lease->epoch =
        db_number(db, "UPDATE lease SET epoch = epoch + 1, given_up = false RETURNING epoch", NULL);
    if (!lease->epoch)
        db_damaged(db, "its table lease is empty");
    db_commit(db);
    return !db->failed;
}

void lease_commit(struct database *db)
{
    struct lease *lease = &server_of(db)->lease;
    double now = lease_clock();
    bool beats = lease->epoch && now - lease->beaten >= HEARTBEAT_SECONDS;

    if (beats) {
        db_begin(db);
        db_run(db, "UPDATE lease SET beats = beats + 1", NULL);
    }
    if (!db->in_transaction)
        return;
    if (lease->epoch)
        db_run(db, "SELECT 1 / count(*) FROM lease WHERE epoch = ?1", VALUES(NUMBER(lease->epoch)));
    db_run(db, "COMMIT", NULL);
    pg_await_answers(db);
    if (beats && !db->failed)
        lease->beaten = now;
}

/* One that leaves within its own wait cannot vouch for the holder before it. */
void db_give_up_lock(struct database *db)
{
    const struct lease *lease = &server_of(db)->lease;

    if (!lease->epoch || lease_clock() < lease->acts_from)
        return;
    db_begin(db);
    db_run(db, "UPDATE lease SET given_up = true", NULL);
    db_commit(db);
    db_number(db, "SELECT pg_advisory_unlock(" WRITER_LOCK ")", NULL);
}

double db_lease_end(struct database *db)
{
    const struct postgresql *server = server_of(db);
    const struct lease *lease = &server->lease;

    if (!lease->epoch || lease_clock() < lease->acts_from)
        return 0;
    if (lease_clock() - server->answered > FRESH_SECONDS / 2)
        pg_await_answers(db);
    return db->failed ? 0 : LESSER(lease->beaten + LEASE_SECONDS, server->answered + FRESH_SECONDS);
}
