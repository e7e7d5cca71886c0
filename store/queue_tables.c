#include "store/queue_tables.h"

#include "scoring/result.h"
#include "store/compress.h"

bool route_load_next(struct database *db, struct arena *arena, struct route_state *route)
{
    struct rows *row = db_query(db,
                                "SELECT key, queued, cursor, cancelled, parked, name FROM routes"
                                " WHERE key > ? ORDER BY key LIMIT 1",
                                VALUES(NUMBER(route->key)));

    if (!db_next(db, row))
        return false;
    *route = (struct route_state){
        .key = (uint32_t)column_number(row, 0),
        .queued = column_number(row, 1),
        .cursor = column_number(row, 2),
        .cancelled = column_number(row, 3),
        .parked = column_number(row, 4),
        .name = arena_copy(arena, column_bytes(row, 5)),
    };
    db_finish(row);
    return true;
}

void route_save(struct database *db, const struct route_state *route)
{
    db_run(db, "REPLACE INTO routes VALUES (?, ?, ?, ?, ?, ?)",
           VALUES(NUMBER(route->key), NUMBER(route->queued), NUMBER(route->cursor),
                  NUMBER(route->cancelled), NUMBER(route->parked), BYTES(route->name)));
    db_run(db, "DELETE FROM queue WHERE route = ? AND last <= ?",
           VALUES(NUMBER(route->key), NUMBER(route->cursor)));
}

void run_save(struct database *db, struct placement last, struct text slots)
{
    struct buffer frame = {0};

    compress_bytes(&frame, slots);
    db_run(db, "REPLACE INTO queue VALUES (?, ?, ?)",
           VALUES(NUMBER(last.route_key), NUMBER(last.position), BYTES(buffer_text(&frame))));
    buffer_free(&frame);
}

int64_t run_load(struct database *db, struct placement place, struct buffer *slots)
{
    struct rows *row = db_query(
        db, "SELECT last, bytes FROM queue WHERE route = ? AND last >= ? ORDER BY last LIMIT 1",
        VALUES(NUMBER(place.route_key), NUMBER(place.position)));
    int64_t last = 0;

    slots->length = 0;
    if (db_next(db, row)) {
        last = column_number(row, 0);
        expand_bytes(db, slots, column_bytes(row, 1));
    }
    db_finish(row);
    return db_failed(db) ? 0 : last;
}

void parking_save(struct database *db, const struct parking *parking)
{
    const struct slot *slot = &parking->slot;
    struct buffer packed = {0};

    slot_pack(&packed, slot);
    db_run(db, "REPLACE INTO parked VALUES (?, ?, ?, 0, ?, ?, ?, ?, 0, ?, ?)",
           VALUES(NUMBER(slot->place.route_key), NUMBER(slot->place.position), NUMBER(PARKED_HELD),
                  NUMBER(parking->time), NUMBER(slot->patient_key), NUMBER(slot->entry_number),
                  BYTES(slot->id), BYTES(parking->reason), BYTES(buffer_text(&packed))));
    buffer_free(&packed);
}

void parking_note_replacement(struct database *db, const struct stored_result *stored)
{
    struct result result;

    if (!result_unpack(stored->packed, &result))
        db_damaged(db, "a stored result cannot be read");
    else if (*result.replaces)
        db_run(db, "UPDATE parked SET replaced = 1 WHERE id = ?",
               VALUES(BYTES(text_of(result.replaces))));
}

int64_t route_cursor(struct database *db, uint32_t route_key)
{
    return db_number(db, "SELECT cursor FROM routes WHERE key = ?", VALUES(NUMBER(route_key)));
}

bool result_is_undelivered(struct database *db, const struct stored_result *result)
{
    for (size_t i = 0; i < result->placement_count; i++) {
        struct placement place = result->placements[i];
        enum delivery_state state = slot_state(db, &place, route_cursor(db, place.route_key), NULL);

        if (state == DELIVERY_WAITING || state == DELIVERY_PARKED)
            return true;
    }
    return false;
}

enum delivery_state slot_state(struct database *db, struct placement *place, int64_t cursor,
                               struct buffer *reason)
{
    while (place->position <= cursor) {
        struct rows *row = db_query(
            db, "SELECT state, moved_to, reason FROM parked WHERE route = ? AND position = ?",
            VALUES(NUMBER(place->route_key), NUMBER(place->position)));

        if (!db_next(db, row))
            return DELIVERY_DELIVERED;

        int64_t state = column_number(row, 0);
        int64_t moved_to = column_number(row, 1);

        if (reason && state != PARKED_MOVED)
            buffer_add(reason, column_bytes(row, 2));
        db_finish(row);
        if (state != PARKED_MOVED || moved_to <= place->position)
            return state == PARKED_HELD ? DELIVERY_PARKED : DELIVERY_DROPPED;
        place->position = moved_to;
    }
    return DELIVERY_WAITING;
}
