#include "store/format1/deliveries.h"

#include "base/calendar.h"

enum { PARKED_HELD = 0, PARKED_MOVED = 1, PARKED_DROPPED = 2 };
enum { COLUMN_STATE, COLUMN_MOVED_TO, COLUMN_TIME, COLUMN_REPLACED, COLUMN_REASON, COLUMN_SLOT };

static void load_run(struct old_store *store, struct old_queue *queue, int64_t position)
{
    sqlite3_stmt *row = old_query(store->sql.run, queue->route.key, position);

    queue->run.length = 0;
    queue->run_last = queue->read_position = 0;
    if (old_next(store->main, row)) {
        queue->run_last = sqlite3_column_int64(row, 0);
        old_expand(store->main, &queue->run, old_bytes(row, 1));
    }
    queue->unread = (struct unpacker){buffer_text(&queue->run)};
}

/* The bytes from the slot at this position on. Slots are mostly asked for in order. */
static struct text find_waiting(struct old_store *store, struct old_queue *queue, int64_t position)
{
    struct text start = NO_TEXT;
    struct old_slot slot;

    if (old_next(store->main, old_query(store->sql.tail_slot, queue->route.key, position)))
        return old_bytes(store->sql.tail_slot, 0);
    if (position <= queue->read_position || position > queue->run_last)
        load_run(store, queue, position);
    while (queue->read_position < position && queue->unread.rest.length) {
        start = queue->unread.rest;
        old_slot_unpack(&queue->unread, &slot);
        queue->read_position = slot.place.position;
    }
    return start;
}

static struct old_slot slot_of(struct old_store *store, struct text packed, int64_t position,
                               const char *id)
{
    struct unpacker in = {packed};
    struct old_slot slot;

    old_slot_unpack(&in, &slot);
    if (in.damaged || slot.place.position != position || !text_is(slot.id, id))
        old_file_damaged(store->main, "a queued result is missing");
    return slot;
}

/* Follows a result that was parked and queued again to its last position. Returns its row of
 * `parked` if it is there now. */
static sqlite3_stmt *follow(struct old_store *store, const struct old_route *route,
                            struct old_delivery *delivery)
{
    sqlite3_stmt *row = store->sql.parked;

    while (delivery->position <= route->cursor &&
           old_next(store->main, old_query(row, route->key, delivery->position))) {
        int64_t state = sqlite3_column_int64(row, COLUMN_STATE);
        int64_t moved_to = sqlite3_column_int64(row, COLUMN_MOVED_TO);

        delivery->parkings++;
        if (state == PARKED_HELD || state == PARKED_DROPPED)
            return row;
        if (state != PARKED_MOVED || moved_to <= delivery->position)
            old_file_damaged(store->main, "a parked result cannot be read");
        delivery->position = moved_to;
    }
    return NULL;
}

struct old_delivery old_delivery_find(struct old_store *store, struct old_place place,
                                      const char *id)
{
    struct old_queue *queue = old_store_queue(store, place.route_key);
    struct old_delivery delivery = {OLD_DELIVERED, place.position, NO_TIME};
    sqlite3_stmt *parking = follow(store, &queue->route, &delivery);

    if (parking) {
        bool held = sqlite3_column_int64(parking, COLUMN_STATE) == PARKED_HELD;

        queue->parked_found += held;
        delivery.state = OLD_DROPPED;
        delivery.reason = old_bytes(parking, COLUMN_REASON);
        /* Retention may have deleted its replacement, leaving only this mark to hold it back. */
        if (held && !sqlite3_column_int64(parking, COLUMN_REPLACED)) {
            delivery.state = OLD_PARKED;
            delivery.since = sqlite3_column_int64(parking, COLUMN_TIME);
            delivery.oru =
                slot_of(store, old_bytes(parking, COLUMN_SLOT), delivery.position, id).bytes;
        }
    } else if (delivery.position > queue->route.cursor) {
        struct old_slot slot =
            slot_of(store, find_waiting(store, queue, delivery.position), delivery.position, id);

        queue->waiting_found++;
        delivery.state = OLD_WAITING;
        delivery.since = slot.since;
        delivery.oru = slot.bytes;
    }
    return delivery;
}

void old_deliveries_verify(struct old_store *store)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        const struct old_queue *queue = &store->queues.items[i];
        const struct old_route *route = &queue->route;

        if (queue->waiting_found != route->queued - route->cursor - route->cancelled ||
            queue->parked_found != route->parked)
            old_file_damaged(store->main, "a queue's counts differ from what it holds");
    }
}
