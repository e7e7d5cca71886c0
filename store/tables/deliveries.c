/* deliveries.c - the table `stored_deliveries`: what has become of each result at each destination.
 */
#include "store/seal.h"
#include "store/tables/outbox.h"
#include "store/tables/row.h"

enum {
    DELIVERY_RESULT,
    DELIVERY_DESTINATION,
    DELIVERY_STATE,
    DELIVERY_POSITION,
    DELIVERY_CHANGED,
    DELIVERY_PARKINGS,
    DELIVERY_REASON
};

static void save_delivery(struct store *store, const struct queue *queue, int64_t result,
                          const struct stored_delivery *delivery, struct text sealed_reason)
{
    row_write(store, TABLE_DELIVERIES,
              "INSERT INTO stored_deliveries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)"
              " ON CONFLICT (result, destination) DO UPDATE SET state = ?3, position = ?4,"
              " changed = ?5, parkings = ?6, sealed_reason = ?7, checksum = ?8",
              ROW(NUMBER(result), NUMBER(queue->number), NUMBER(delivery->state),
                  NUMBER(delivery->position), time_value(delivery->changed),
                  NUMBER(delivery->parkings),
                  sealed_reason.length ? BYTES(sealed_reason) : NO_VALUE));
}

static struct text seal_reason(struct store *store, int64_t patient_key, struct text reason)
{
    return reason.length ? seal(store, patient_key, reason) : NO_TEXT;
}

void delivery_add(struct store *store, const struct stored_result *result,
                  struct stored_delivery delivery)
{
    struct queue *queue = queue_of(store, delivery.route_key);
    struct letter letter = {.result = result->number,
                            .patient_key = result->patient_key,
                            .since = delivery.changed,
                            .parkings = delivery.parkings};

    if (!delivery.position)
        delivery.position = queue->last_position + 1;
    queue->last_position = GREATER(queue->last_position, delivery.position);
    save_delivery(store, queue, result->number, &delivery,
                  seal_reason(store, result->patient_key, delivery.reason));
    if (delivery.state != DELIVERY_WAITING && delivery.state != DELIVERY_PARKED)
        return;
    letter.place = delivery.state == DELIVERY_WAITING ? queue_place(queue, delivery.position)
                                                      : parked_place(queue, result->number);
    memcpy(letter.id, result->result->id, sizeof letter.id);
    letter_add(store, queue, &letter, delivery.oru);
}

/* The sealed reason for the letter's last parking, and its position. It lasts until the next. */
static struct text recall(struct store *store, const struct queue *queue,
                          const struct letter *letter, int64_t *position)
{
    struct cursor cursor;

    store->plain.length = 0;
    if (!letter->parkings && letter->place < parked_place(queue, 0)) {
        *position = letter->place - queue_place(queue, 0);
        return NO_TEXT;
    }
    cursor_open_within(&cursor, store, TABLE_DELIVERIES, letter->result, queue->number);
    if (cursor_next(&cursor) && row_number(&cursor.row, DELIVERY_DESTINATION) == queue->number) {
        *position = row_number(&cursor.row, DELIVERY_POSITION);
        buffer_add(&store->plain, row_bytes(&cursor.row, DELIVERY_REASON));
    }
    cursor_close(&cursor);
    return buffer_text(&store->plain);
}

void letter_move_out(struct store *store, struct queue *queue, struct letter letter,
                     struct stored_delivery delivery)
{
    int64_t position = 0;
    struct text reason = recall(store, queue, &letter, &position);

    if (delivery.state == DELIVERY_PARKED)
        reason = seal_reason(store, letter.patient_key, delivery.reason);
    delivery.position = delivery.position ? delivery.position : position;
    delivery.parkings = letter.parkings + (delivery.state == DELIVERY_PARKED);
    save_delivery(store, queue, letter.result, &delivery, reason);
    letter_delete(store, queue, letter.place);
}

static struct stored_delivery delivery_in(const struct row *row, const struct queue *queue)
{
    return (struct stored_delivery){
        queue->route_key, (enum delivery_state)(row_number(row, DELIVERY_STATE) & 3),
        row_number(row, DELIVERY_POSITION), row_time(row, DELIVERY_CHANGED),
        row_number(row, DELIVERY_PARKINGS)};
}

void deliveries_each(struct store *store, int64_t result, delivery_visitor visitor, void *context)
{
    struct cursor cursor;

    for (cursor_open_at(&cursor, store, TABLE_DELIVERIES, result); cursor_next(&cursor);) {
        struct queue *queue = queue_numbered(store, row_number(&cursor.row, DELIVERY_DESTINATION));

        if (!queue)
            continue;

        struct stored_delivery delivery = delivery_in(&cursor.row, queue);

        if (unseal(store, row_bytes(&cursor.row, DELIVERY_REASON), &store->opened))
            delivery.reason = buffer_text(&store->opened);
        visitor(context, &delivery, text_of(queue->name));
    }
}

bool deliveries_are_over(struct store *store, int64_t result)
{
    return !db_number(store->db,
                      "SELECT 1 FROM stored_deliveries WHERE result = ?1 AND state IN (0, 2)",
                      VALUES(NUMBER(result)));
}

int64_t deliveries_delete(struct store *store, int64_t result)
{
    struct cursor cursor;
    int64_t cancelled = 0;

    for (cursor_open_at(&cursor, store, TABLE_DELIVERIES, result); cursor_next(&cursor);) {
        struct queue *queue = queue_numbered(store, row_number(&cursor.row, DELIVERY_DESTINATION));
        int64_t state = row_number(&cursor.row, DELIVERY_STATE);

        if (!queue || (state != DELIVERY_WAITING && state != DELIVERY_PARKED))
            continue;
        letter_delete(store, queue,
                      state == DELIVERY_PARKED
                          ? parked_place(queue, result)
                          : queue_place(queue, row_number(&cursor.row, DELIVERY_POSITION)));
        cancelled++;
    }
    db_run(store_writing(store), "DELETE FROM stored_deliveries WHERE result = ?1",
           VALUES(NUMBER(result)));
    return cancelled;
}

void letter_drop(struct store *store, struct queue *queue, const struct letter *letter, int64_t now)
{
    letter_move_out(store, queue, *letter,
                    (struct stored_delivery){.state = DELIVERY_DROPPED, .changed = now});
}

void deliveries_drop(struct store *store, int64_t result, int64_t now)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        struct queue *queue = &store->queues.items[i];
        int64_t position = db_number(store->db,
                                     "SELECT position FROM stored_deliveries"
                                     " WHERE result = ?1 AND destination = ?2 AND state = 0",
                                     VALUES(NUMBER(result), NUMBER(queue->number)));
        int64_t place = position ? queue_place(queue, position) : parked_place(queue, result);
        struct letter letter;

        if (letter_read(store, place, place, &letter, NULL) && letter.result == result)
            letter_drop(store, queue, &letter, now);
    }
}
