/* resend.c - both ends of the requests about parked results.
 *
 * A parked result must never follow its own replacement. So the writer first reads every message
 * since the oldest parked one, marking what has been replaced. Then, with the store paused, the
 * messages that came meanwhile are read too, and a slice of the results is queued. */
#include "base/memory.h"
#include "store/blocks.h"
#include "store/control_wire.h"
#include "store/internal.h"
#include "store/queue_tables.h"
#include "store/requests.h"

#include <stdlib.h>
#include <time.h>

enum { BLOCKS_A_STEP = 32, RESULTS_A_SLICE = 1000, RUN_BYTES = 64 * 1024 };

struct resend {
    struct chore chore;
    struct call *call;
    struct resend_request request;
    struct resend_report report;
    struct arena arena;
    /* Results that are parked after it has started are left alone. */
    bool started;
    int64_t first_entry, last_row;
    int64_t next_block;
    struct placement done; /* the last parked result that it has dealt with */
};

static bool read_next_block(struct resend *resend, struct database *db)
{
    struct block_reader reader = {0};
    int64_t block = block_load(&reader, db, resend->next_block);
    struct stored_entry entry;

    while (block_next(&reader, &entry)) {
        for (size_t i = 0; i < entry.result_count; i++)
            parking_note_replacement(db, &entry.results[i]);
    }
    block_reader_free(&reader);
    if (block)
        resend->next_block = block + 1;
    return block;
}

static bool find_replacements(struct chore *chore, struct database *db)
{
    struct resend *resend = (struct resend *)chore;
    bool more = true;

    if (!resend->started) {
        resend->started = true;
        resend->last_row = db_number(db, "SELECT max(rowid) FROM parked", NULL);
        resend->first_entry = db_number(db, "SELECT min(entry) FROM parked WHERE state = 0", NULL);
        resend->next_block = db_number(db, "SELECT max(first) FROM blocks WHERE first <= ?",
                                       VALUES(NUMBER(resend->first_entry)));
        if (!resend->first_entry || resend->request.discard)
            resend->next_block = INT64_MAX;
    }
    for (int i = 0; more && i < BLOCKS_A_STEP; i++)
        more = read_next_block(resend, db);
    return more;
}

static void end_run(struct database *db, const struct route_state *route, struct buffer *run)
{
    if (run->length)
        run_save(db, (struct placement){route->key, route->queued}, buffer_text(run));
    run->length = 0;
}

/* Deals with the route's next parked result, and is false if there is none. */
static bool take_next(struct resend *resend, struct database *db, struct route_state *route,
                      struct buffer *run)
{
    struct rows *row =
        db_query(db,
                 "SELECT position, replaced, slot FROM parked WHERE route = ?1 AND position > ?2 "
                 "AND state = 0"
                 " AND +rowid <= ?3 AND entry >= ?4 AND (length(?5) = 0 OR id = ?5) ORDER BY "
                 "position LIMIT 1",
                 VALUES(NUMBER(route->key), NUMBER(resend->done.position), NUMBER(resend->last_row),
                        NUMBER(resend->first_entry), BYTES(resend->request.id)));

    if (!db_next(db, row))
        return false;

    struct unpacker in = {column_bytes(row, 2)};
    struct slot slot;
    int64_t moved_to = 0;

    resend->done.position = column_number(row, 0);
    if (resend->request.discard) {
        resend->report.discarded++;
    } else if (column_number(row, 1)) {
        resend->report.replaced++;
    } else if (slot_unpack(&in, &slot)) {
        resend->report.queued++;
        moved_to = slot.place.position = ++route->queued;
        slot.since = time(NULL);
        slot_pack(run, &slot);
    } else {
        db_damaged(db, "a parked result cannot be read");
    }
    db_finish(row);
    route->parked--;
    db_run(db,
           "UPDATE parked SET state = ?, moved_to = ?, slot = x'' WHERE route = ? AND position = ?",
           VALUES(NUMBER(moved_to ? PARKED_MOVED : PARKED_DROPPED), NUMBER(moved_to),
                  NUMBER(route->key), NUMBER(resend->done.position)));
    return true;
}

/* Returns whether any may be left. */
static bool take_slice(struct resend *resend, struct database *db)
{
    struct route_state route = {0};
    struct buffer run = {0};
    struct text wanted = resend->request.destination;
    int room = RESULTS_A_SLICE;

    while (read_next_block(resend, db))
        continue;
    while (room > 0 && route_load_next(db, &resend->arena, &route)) {
        if (route.key < resend->done.route_key ||
            (wanted.length && !text_equal(route.name, wanted)))
            continue;
        if (route.key > resend->done.route_key)
            resend->done = (struct placement){route.key, 0};
        for (; room > 0 && take_next(resend, db, &route, &run); room--) {
            if (run.length >= RUN_BYTES)
                end_run(db, &route, &run);
        }
        end_run(db, &route, &run);
        route_save(db, &route);
    }
    buffer_free(&run);
    return room == 0;
}

static void conclude(struct resend *resend, const struct error *failure)
{
    call_answer(resend->call, failure, BYTES_OF(resend->report));
    arena_free(&resend->arena);
    free(resend);
}

static void queue_slice(struct chore *chore, const struct error *failure)
{
    struct resend *resend = (struct resend *)chore;
    struct store *store = call_store(resend->call);
    struct error err;
    struct database *db = failure ? NULL : store_pause(store, &err);
    bool more = db && take_slice(resend, db);

    if (!db || !store_resume(store, &err))
        conclude(resend, failure ? failure : &err);
    else if (more)
        pipeline_add_chore(store->pipeline, chore);
    else
        conclude(resend, NULL);
}

static bool find_queue(struct store *store, struct text name, struct queue_status *queue,
                       struct error *err)
{
    for (size_t i = 0; store_queue_status(store, i, queue); i++) {
        if (text_is(name, queue->name))
            return true;
    }
    return FAIL(err, "the store has no destination named '%.*s'", TEXT_ARGS(name));
}

void serve_resend(struct call *call, struct text body)
{
    struct resend *resend = xmalloc(sizeof *resend);
    struct resend_request *request = &resend->request;
    struct store *store = call_store(call);
    struct unpacker in = {body};
    struct error err;

    *resend = (struct resend){{find_replacements, queue_slice}, call};
    request->destination = arena_copy(&resend->arena, unpack_text(&in));
    request->id = arena_copy(&resend->arena, unpack_text(&in));
    request->discard = unpack_unsigned(&in);
    /* Settling brings the latest parkings into the main file. */
    if (store_settle(store, &err))
        pipeline_add_chore(store->pipeline, &resend->chore);
    else
        conclude(resend, &err);
}

/* Parks a slice, and replies with a byte if there may be more. */
void serve_park(struct call *call, struct text body)
{
    struct store *store = call_store(call);
    struct queue_status queue;
    struct queued head;
    struct error err;
    int room = RESULTS_A_SLICE / 4;

    if (!find_queue(store, body, &queue, &err)) {
        call_answer(call, &err, NO_TEXT);
        return;
    }
    for (; room > 0 && store_queue_head(store, queue.route_key, &head); room--)
        store_queue_park(store, queue.route_key, head.position, TEXT("set aside by an operator"),
                         time(NULL));
    call_answer(call, store_sync(store, &err) ? NULL : &err, room ? NO_TEXT : TEXT("+"));
}

bool request_resend(struct control_client *client, const struct resend_request *request,
                    struct resend_report *report, struct error *err)
{
    struct buffer body = {0};
    struct resend_report done;

    pack_text(&body, request->destination);
    pack_text(&body, request->id);
    pack_unsigned(&body, request->discard);

    bool answered =
        control_ask_counts(client, "resend", buffer_text(&body), &done, sizeof done, err);

    buffer_free(&body);
    if (answered) {
        report->queued += done.queued;
        report->replaced += done.replaced;
        report->discarded += done.discarded;
    }
    return answered;
}

bool request_park(struct control_client *client, struct text destination, struct error *err)
{
    struct buffer reply = {0};
    bool answered = false;

    do
        answered = control_ask(client, "park", destination, 0, &reply, err);
    while (answered && reply.length);
    buffer_free(&reply);
    return answered;
}
