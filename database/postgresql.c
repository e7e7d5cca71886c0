/* postgresql.c - the driver for PostgreSQL.
 *
 * The connection is a pipeline: a change is sent without waiting, so a whole transaction and its
 * commit take one round trip. After an error the server skips the rest, the commit included. */
#include "database/postgresql.h"

#include "base/memory.h"

#include <openssl/ssl.h>
#include <poll.h>
#include <stdlib.h>

/* A daemon that has lost its server must have given up well before a standby takes over. */
enum { WRITER_PATIENCE_SECONDS = 10, PATIENCE_SECONDS = 60 };

/* These bound the memory of a long transaction. */
enum { MOST_UNANSWERED = 2000, MOST_UNANSWERED_BYTES = 4 << 20 };

static const struct dialect_word dialect[] = {
    {"int", "bigint", ""},
    {"real", "double precision", ""},
    {"bytes", "bytea", ""},
    {"clustered", "", ""},
    {"unsampled", "ALTER TABLE ", " SET STATISTICS 0"},
    {"time", "to_char(to_timestamp(", ") AT TIME ZONE 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS\"Z\"')"},
    {0},
};

/* Whatever the site's defaults are: a commit waits for the standby, the warning that it did not is
 * sent, and no timer ends a session. Every statement goes by an index, and is planned only once,
 * perhaps while its table is still empty. */
static const char settings[] =
    "SET synchronous_commit = on; SET client_min_messages = warning; SET statement_timeout = 0;"
    "SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;"
    "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;"
    "SET enable_bitmapscan = off; SET jit = off; SET max_parallel_workers_per_gather = 0;"
    "SET default_transaction_isolation = 'read committed'";

/* A page that fails its checksum, or an index that is malformed. */
static bool is_about_damage(const PGresult *report)
{
    struct text state = text_of(pq.PQresultErrorField(report, PG_DIAG_SQLSTATE));

    return text_is(state, "XX001") || text_is(state, "XX002");
}

/* A wait for the standby that is cancelled ends in success, with only a warning. */
static void on_notice(void *context, const PGresult *notice)
{
    struct database *db = context;
    const char *severity = pq.PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);

    bool is_harmless = server_of(db)->expects_warnings || is_about_damage(notice);

    if (!is_harmless || !text_is(text_of(severity), "WARNING"))
        db_fail(db, "%s: %s", db->name, pq.PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY));
}

/* The error's detail is left out, since it may quote a row. */
static void take_error(struct database *db, const PGresult *result)
{
    const char *message = pq.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    struct text state = text_of(pq.PQresultErrorField(result, PG_DIAG_SQLSTATE));

    if (!message)
        pg_fail_connection(db);
    else if (is_about_damage(result))
        server_of(db)->has_met_damage = true;
    else if (text_is(state, "22012")) /* division by zero, by which lock.c checks the epoch */
        db_fail(db, "%s has been taken over by another process", db->name);
    else if (text_is(state, "53100"))
        db_fail(db, "%s is full: %s", db->name, message);
    else
        db_fail(db, "%s: %s", db->name, message);
}

/* libpq may take only part of a large TLS record, and the rest raises no event. */
static bool has_unread_record(PGconn *connection)
{
    const SSL *tls = pq.PQsslStruct(connection, "OpenSSL");

    return tls && SSL_pending(tls);
}

/* Sends what it can, and waits until the server has taken more or has said something. */
static void transfer(struct database *db)
{
    struct postgresql *server = server_of(db);
    int unsent = pq.PQflush(server->connection);
    struct pollfd watched = {pq.PQsocket(server->connection), unsent ? POLLIN | POLLOUT : POLLIN};

    if (unsent < 0 || watched.fd < 0) {
        pg_fail_connection(db);
        return;
    }
    /* Sending can read as well, and what it has read raises no event. */
    if (!pq.PQisBusy(server->connection))
        return;
    db_waiting(true);
    bool ready =
        has_unread_record(server->connection) || poll(&watched, 1, server->patience_seconds * 1000);
    db_waiting(false);

    if (!ready)
        db_fail(db, "%s has not answered for %d seconds%s", db->name, server->patience_seconds,
                server->lease.epoch ? "; it may be waiting for its synchronous standby" : "");
    else if (!pq.PQconsumeInput(server->connection))
        pg_fail_connection(db);
}

/* Returns the result of the last statement, unless anything has failed. */
static PGresult *round_trip(struct database *db)
{
    struct postgresql *server = server_of(db);
    double began = lease_clock();
    PGresult *last = NULL;

    if (!db->failed && !pq.PQpipelineSync(server->connection))
        pg_fail_connection(db);
    while (!db->failed) {
        if (pq.PQisBusy(server->connection)) {
            transfer(db);
            continue;
        }

        PGresult *result = pq.PQgetResult(server->connection);
        ExecStatusType status = pq.PQresultStatus(result);

        if (!result && pq.PQstatus(server->connection) != CONNECTION_OK)
            pg_fail_connection(db);
        if (!result)
            continue;
        if (status == PGRES_PIPELINE_SYNC) {
            pq.PQclear(result);
            break;
        }
        if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)
            take_error(db, result);
        pq.PQclear(last);
        last = result;
    }
    /* Only now, with the pipeline empty, could the connection go on after it. */
    if (server->has_met_damage) {
        db->has_lost_writes |= db->in_transaction || server->unanswered > 1;
        db_damaged(db, "a page is malformed");
    }
    server->has_met_damage = false;
    server->unanswered = server->unanswered_bytes = 0;
    if (!db->failed) {
        server->answered = began;
        return last;
    }
    if (last)
        pq.PQclear(last);
    return NULL;
}

void pg_await_answers(struct database *db)
{
    PGresult *result = round_trip(db);

    if (result)
        pq.PQclear(result);
}

static bool prepare(struct database *db, size_t slot, const char *name,
                    const struct db_value *values)
{
    struct postgresql *server = server_of(db);
    struct buffer sql = {0};
    Oid types[MOST_PARAMETERS];
    int count = server->parameter_counts[slot] =
        pg_translate(db->statements[slot], values, &sql, types);
    bool sent = pq.PQsendPrepare(server->connection, name, buffer_string(&sql), count, types);

    buffer_free(&sql);
    return sent;
}

/* Returns the statement's slot. */
static size_t send_statement(struct database *db, const char *sql, const struct db_value *values)
{
    struct postgresql *server = server_of(db);
    size_t slot = statement_slot(db, sql);
    const char name[] = {(char)('a' + slot / 26), (char)('a' + slot % 26), '\0'};
    bool is_new = !db->statements[slot];
    struct parameters bound;

    db->statements[slot] = sql;
    if (is_new && !prepare(db, slot, name, values))
        pg_fail_connection(db);
    pg_bind(&bound, values, server->parameter_counts[slot], &server->parameters);
    if (!db->failed &&
        !pq.PQsendQueryPrepared(server->connection, name, server->parameter_counts[slot],
                                bound.values, bound.lengths, bound.formats, true))
        pg_fail_connection(db);
    arena_reset(&server->parameters);
    server->unanswered++;
    server->unanswered_bytes += bound.bytes;
    return slot;
}

static void run(struct database *db, const char *sql, const struct db_value *values)
{
    struct postgresql *server = server_of(db);

    walks_note_change(server, sql);
    send_statement(db, sql, values);
    if (server->unanswered >= MOST_UNANSWERED || server->unanswered_bytes >= MOST_UNANSWERED_BYTES)
        pg_await_answers(db);
}

static void clear(struct answer *answer)
{
    if (answer->result)
        pq.PQclear(answer->result);
    answer->result = NULL;
}

static void finish(struct rows *rows)
{
    struct answer *answer = (struct answer *)rows;

    if (!answer->walk.has_read_ahead)
        clear(answer);
}

struct rows *pg_ask(struct database *db, const char *sql, const struct db_value *values)
{
    struct answer *answer = &server_of(db)->answers[send_statement(db, sql, values)];

    clear(answer);
    answer->rows.db = db;
    answer->result = round_trip(db);
    answer->next_row = 0;
    return &answer->rows;
}

static bool next_row(UNUSED struct database *db, struct rows *rows)
{
    struct answer *answer = (struct answer *)rows;
    bool has_next =
        answer->result && (answer->walk.table ? walk_has_next(answer)
                                              : answer->next_row < pq.PQntuples(answer->result));

    arena_reset(&answer->words);
    answer->next_row += has_next;
    return has_next;
}

static struct db_value value_in(struct rows *rows, int column)
{
    struct answer *answer = (struct answer *)rows;

    return pg_value(answer->result, answer->next_row - 1, column, &answer->words);
}

/* A pipeline takes one statement at a time. No script has a semicolon within a statement. */
static void run_script(struct database *db, const char *sql)
{
    struct buffer one = {0};

    for (struct text rest = text_of(sql); rest.length && !db->failed; one.length = 0) {
        buffer_add(&one, text_split(&rest, ';'));
        if (!pq.PQsendQueryParams(server_of(db)->connection, buffer_string(&one), 0, NULL, NULL,
                                  NULL, NULL, true))
            pg_fail_connection(db);
    }
    buffer_free(&one);
    pg_await_answers(db);
}

static struct db_label read_label(struct database *db)
{
    struct db_label label = {0};

    if (!db_number(db, "SELECT to_regclass('label') IS NOT NULL", NULL))
        return label;

    struct rows *row = db_query(db, "SELECT application, format FROM label", NULL);

    if (db_next(db, row))
        label = (struct db_label){column_number(row, 0), column_number(row, 1)};
    db_finish(row);
    return label;
}

static void set_label(struct database *db, struct db_label label)
{
    db_script(db, "CREATE TABLE label (application bigint, format bigint)");
    db_run(db, "INSERT INTO label VALUES (?1, ?2)",
           VALUES(NUMBER(label.application), NUMBER(label.format)));
}

/* Deleted rows stay in the server's files until a vacuum, which must leave those that an older
 * snapshot can see. Only these tables hold anything that is not sealed. */
static bool drop_deleted_rows(struct database *db)
{
    struct postgresql *server = server_of(db);

    if (!server->wipe_after)
        server->wipe_after =
            db_number(db, "SELECT txid_snapshot_xmax(txid_current_snapshot())", NULL);
    if (db_number(db,
                  "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
                  " AND usesysid IS NOT NULL AND pid <> pg_backend_pid()"
                  " AND pid NOT IN (SELECT backend FROM daemons UNION SELECT backend FROM requests)"
                  " AND age(backend_xmin) > age((?1 % 4294967296)::text::xid)",
                  VALUES(NUMBER(server->wipe_after))))
        return false;
    server->wipe_after = 0;
    server->expects_warnings = true;
    db_script(db,
              "VACUUM (SKIP_LOCKED, INDEX_CLEANUP OFF, TRUNCATE OFF) keys, identities, requests");
    server->expects_warnings = false;
    return !db->failed;
}

static bool checkpoint(struct database *db, enum checkpoint kind)
{
    return kind != CHECKPOINT_TRUNCATE || drop_deleted_rows(db);
}

static void disconnect(struct database *db)
{
    struct postgresql *server = server_of(db);

    for (size_t i = 0; i < STATEMENT_SLOTS; i++) {
        clear(&server->answers[i]);
        arena_free(&server->answers[i].words);
    }
    arena_free(&server->parameters);
    free(server->walks.items);
    if (server->connection)
        pq.PQfinish(server->connection);
}

static const struct driver postgresql_driver = {
    dialect, disconnect, run_script,   run,        pg_ask,    next_row,
    finish,  value_in,   lease_commit, read_label, set_label, checkpoint,
};

struct database *db_connect(const char *address, enum database_role role)
{
    struct postgresql *server = xcalloc(1, sizeof *server);
    struct database *db = &server->base;

    db->driver = &postgresql_driver;
    db->is_server = true;
    server->patience_seconds = role == DATABASE_WRITER ? WRITER_PATIENCE_SECONDS : PATIENCE_SECONDS;
    pg_connect(db, address, role);
    if (db->failed)
        return db;
    pq.PQsetNoticeReceiver(server->connection, on_notice, db);
    db_script(db, settings);
    if (role == DATABASE_READER)
        db_script(db, "SET default_transaction_isolation = 'repeatable read'");
    return db;
}
