#include "store/format1/deliveries.h"

#include "parsers/calendar.h"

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

static void take_slot(struct old_store *store, struct text packed, const char *id,
                      struct old_delivery *delivery)
{
    struct unpacker in = {packed};
    struct old_slot slot;

    old_slot_unpack(&in, &slot);
    if (in.damaged || slot.place.position != delivery->place.position || !text_is(slot.id, id))
        old_file_damaged(store->main, "a queued result is missing");
    delivery->bytes = slot.bytes;
    delivery->since = slot.since;
}

/* Follows a result that was parked and queued again to its last place. Returns its row of `parked`
 * if it is there now. */
static sqlite3_stmt *follow(struct old_store *store, int64_t cursor, struct old_place *place)
{
    sqlite3_stmt *row = store->sql.parked;

    while (place->position <= cursor &&
           old_next(store->main, old_query(row, place->route_key, place->position))) {
        int64_t state = sqlite3_column_int64(row, COLUMN_STATE);
        int64_t moved_to = sqlite3_column_int64(row, COLUMN_MOVED_TO);

        if (state == PARKED_HELD || state == PARKED_DROPPED)
            return row;
        if (state != PARKED_MOVED || moved_to <= place->position)
            old_file_damaged(store->main, "a parked result cannot be read");
        place->position = moved_to;
    }
    return NULL;
}

bool old_delivery_find(struct old_store *store, struct old_place place, const char *id,
                       struct old_delivery *delivery)
{
    struct old_queue *queue = old_store_queue(store, place.route_key);
    sqlite3_stmt *parking = follow(store, queue->route.cursor, &place);

    *delivery = (struct old_delivery){OLD_DELIVERED, place, .since = NO_TIME, .parked_at = NO_TIME};
    if (parking) {
        bool held = sqlite3_column_int64(parking, COLUMN_STATE) == PARKED_HELD;

        delivery->state = held ? OLD_PARKED : OLD_DROPPED;
        delivery->parked_at = sqlite3_column_int64(parking, COLUMN_TIME);
        delivery->reason = old_bytes(parking, COLUMN_REASON);
        delivery->replaced = held && sqlite3_column_int64(parking, COLUMN_REPLACED);
        if (held)
            take_slot(store, old_bytes(parking, COLUMN_SLOT), id, delivery);
        queue->parked_found += held;
    } else if (place.position > queue->route.cursor) {
        delivery->state = OLD_WAITING;
        take_slot(store, find_waiting(store, queue, place.position), id, delivery);
        queue->waiting_found++;
    }
    return !store->main->failed;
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
