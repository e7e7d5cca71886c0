/* reader_queues.c - what a snapshot says of deliveries. */
#include "store/queue_tables.h"
#include "store/snapshot.h"

static struct route_state route_of(const struct store_reader *reader, uint32_t key)
{
    for (size_t i = 0; i < reader->routes.count; i++) {
        if (reader->routes.items[i].key == key)
            return reader->routes.items[i];
    }
    return (struct route_state){.key = key};
}

bool store_reader_delivery(struct store_reader *reader, struct placement placement,
                           struct delivery_report *report, struct error *err)
{
    struct route_state route = route_of(reader, placement.route_key);

    reader->scratch.length = 0;
    report->state = slot_state(reader->db, &placement, route.cursor, &reader->scratch);
    report->destination = route.name;
    report->reason = buffer_text(&reader->scratch);
    for (size_t i = 0; i < reader->tail_parkings.count; i++) {
        const struct parking *parking = &reader->tail_parkings.items[i];

        if (parking->slot.place.route_key == route.key &&
            parking->slot.place.position == placement.position)
            *report = (struct delivery_report){DELIVERY_PARKED, route.name, parking->reason};
    }
    return db_check(reader->db, err);
}

bool store_reader_each_parked(struct store_reader *reader, parked_visitor visitor, void *context,
                              struct error *err)
{
    struct rows *rows = db_query(
        reader->db,
        "SELECT route, id, reason, parked_at FROM parked WHERE state = 0 ORDER BY rowid", NULL);

    while (db_next(reader->db, rows))
        visitor(context, &(struct parked_result){
                             route_of(reader, (uint32_t)column_number(rows, 0)).name,
                             column_bytes(rows, 1), column_bytes(rows, 2), column_number(rows, 3)});
    for (size_t i = 0; i < reader->tail_parkings.count; i++) {
        const struct parking *parking = &reader->tail_parkings.items[i];

        visitor(context,
                &(struct parked_result){route_of(reader, parking->slot.place.route_key).name,
                                        parking->slot.id, parking->reason, parking->time});
    }
    return db_check(reader->db, err);
}

static bool is_waiting(const struct slot *slot, const struct route_state *route)
{
    return slot->place.route_key == route->key && slot->place.position > route->cursor &&
           slot->bytes.length;
}

static int64_t oldest_waiting(struct store_reader *reader, const struct route_state *route)
{
    struct placement place = {route->key, route->cursor + 1};
    struct tail_walk walk = {0};
    struct item item;
    int64_t since = NO_TIME;

    for (int64_t last = 0; (last = run_load(reader->db, place, &reader->scratch));) {
        for (struct unpacker in = {buffer_text(&reader->scratch)}; slot_unpack(&in, &item.slot);) {
            if (is_waiting(&item.slot, route))
                return item.slot.since;
        }
        place.position = last + 1;
    }
    while (since == NO_TIME && tail_next(reader, &walk, &item)) {
        if (item.kind == ITEM_SLOT && is_waiting(&item.slot, route))
            since = item.slot.since;
    }
    tail_leave(&walk);
    return since;
}

bool store_reader_queue_status(struct store_reader *reader, size_t index,
                               struct queue_status *status)
{
    if (index >= reader->routes.count)
        return false;

    const struct route_state *route = &reader->routes.items[index];

    *status = (struct queue_status){
        .route_key = route->key,
        .name = arena_copy(&reader->arena, route->name).at,
        .waiting = route_waiting(route),
        .parked = route->parked,
        .oldest = oldest_waiting(reader, route),
    };
    return !db_failed(reader->db);
}
