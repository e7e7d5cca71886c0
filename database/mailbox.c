#include "database/mailbox.h"

#include "base/memory.h"
#include "database/postgresql.h"
#include "database/roster.h"

#include <unistd.h>

enum { PATIENCE_SECONDS = 60, FIRST_PAUSE_US = 300, LONGEST_PAUSE_US = 50000 };

#define OWN_REQUEST " FROM requests WHERE backend = pg_backend_pid()"
#define ASKER_IS_THERE                                                                             \
    "EXISTS (SELECT FROM pg_stat_get_activity(backend) session"                                    \
    " WHERE session.application_name = process)"

enum progress { UNTAKEN, IN_HAND, DROPPED, REFUSED, SERVED };

bool mailbox_open(const char *address, struct database **db, struct error *err)
{
    *db = db_connect(address, DATABASE_DRAFT);
    if (roster_has_daemon(*db))
        return true;

    bool is_known = db_check(*db, err);

    db_close(*db);
    *db = NULL;
    return is_known;
}

void mailbox_close(struct database *db)
{
    db_close(db);
}

static enum progress look(struct database *db, struct buffer *reply)
{
    struct rows *row = db_query(db,
                                "SELECT CASE WHEN succeeded THEN 4 WHEN NOT succeeded THEN 3"
                                " WHEN epoch <> (SELECT epoch FROM lease) THEN 2"
                                " WHEN epoch IS NOT NULL THEN 1 ELSE 0 END, reply" OWN_REQUEST,
                                NULL);

    if (!db_next(db, row))
        return DROPPED;

    enum progress progress = (enum progress)column_number(row, 0);

    buffer_add(reply, column_bytes(row, 1));
    db_finish(row);
    return progress;
}

bool mailbox_ask(struct database *db, const char *name, struct text body, struct buffer *reply,
                 struct error *err)
{
    double deadline = lease_clock() + PATIENCE_SECONDS;
    enum progress progress = UNTAKEN;

    db_run(db, "DELETE" OWN_REQUEST, NULL);
    db_run(db,
           "INSERT INTO requests"
           " VALUES (pg_backend_pid(), current_setting('application_name'), ?1, ?2)",
           VALUES(WORDS(text_of(name)), BYTES(body)));
    pg_await_answers(db);
    reply->length = 0;
    for (unsigned pause = FIRST_PAUSE_US; progress <= IN_HAND && lease_clock() < deadline;
         pause = LESSER(pause + pause / 4, LONGEST_PAUSE_US)) {
        usleep(pause);

        bool is_forsaken = pause == LONGEST_PAUSE_US && !roster_has_daemon(db);

        progress = look(db, reply);
        if (progress <= IN_HAND && is_forsaken)
            progress = DROPPED;
    }
    db_run(db, "DELETE" OWN_REQUEST, NULL);
    pg_await_answers(db);
    if (progress == SERVED)
        return true;
    if (progress == REFUSED)
        return FAIL(err, "%.*s", TEXT_ARGS(buffer_text(reply)));
    if (!db_check(db, err))
        return false;
    if (progress == DROPPED)
        return FAIL(err, "the active acuityd stopped before it had answered; run this again");
    return FAIL(err, "no active acuityd has answered for %d seconds", PATIENCE_SECONDS);
}

/* A request whose command has ended is never served: nobody would expect it hours later. */
static int64_t take_request(struct database *db, struct buffer *name, struct buffer *body)
{
    int64_t backend = 0;

    if (!db_number(db, "SELECT 1 FROM requests WHERE epoch IS NULL OR NOT " ASKER_IS_THERE, NULL))
        return 0;
    /* A transaction keeps its first view of who is there. */
    db_run(db, "SELECT pg_stat_clear_snapshot()", NULL);
    db_run(db,
           "DELETE FROM requests WHERE backend IN"
           " (SELECT backend FROM requests WHERE NOT " ASKER_IS_THERE " FOR UPDATE SKIP LOCKED)",
           NULL);

    struct rows *row =
        db_query(db,
                 "UPDATE requests SET epoch = ?1 WHERE backend = (SELECT backend FROM requests"
                 " WHERE epoch IS NULL ORDER BY random() LIMIT 1 FOR UPDATE SKIP LOCKED)"
                 " RETURNING backend, name, body",
                 VALUES(NUMBER(server_of(db)->lease.epoch)));

    if (db_next(db, row)) {
        backend = column_number(row, 0);
        buffer_add(name, column_bytes(row, 1));
        buffer_add(body, column_bytes(row, 2));
    }
    db_finish(row);
    return backend;
}

bool mailbox_serve(struct database *db, mailbox_server server, void *context)
{
    struct buffer name = {0}, body = {0}, reply = {0};
    int64_t backend = take_request(db, &name, &body);
    struct error err;

    if (backend) {
        bool served = server(context, buffer_text(&name), buffer_text(&body), &reply, &err);

        db_run(db,
               "UPDATE requests SET body = NULL, succeeded = ?2 = 1, reply = ?3"
               " WHERE backend = ?1 AND epoch IS NOT NULL",
               VALUES(NUMBER(backend), NUMBER(served),
                      BYTES(served ? buffer_text(&reply) : text_of(err.text))));
        pg_await_answers(db);
    }
    buffer_free(&name);
    buffer_free(&body);
    buffer_free(&reply);
    return backend;
}
