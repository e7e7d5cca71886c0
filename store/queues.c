/* queues.c - the tables `destinations`, `stored_deliveries` and `outbox`.
 *
 * The outbox holds each ORU until it is delivered or dropped. Every destination has two ranges of
 * places in it: one for its queue, by position, and one for its parked results, by their numbers.
 * So a queue's head is the first row of its range, and needs neither an index nor a cursor. */
#include "base/memory.h"
#include "store/entries.h"
#include "store/row.h"
#include "store/seal.h"

#include <stdlib.h>

enum { RANGE_BITS = 44 };

/* A shorter queue is counted at each start, which spares most commits a page to save its length. */
enum { LONG_QUEUE = 256 };

enum {
    OUTBOX_PLACE,
    OUTBOX_RESULT,
    OUTBOX_ID,
    OUTBOX_PATIENT,
    OUTBOX_SINCE,
    OUTBOX_PARKINGS,
    OUTBOX_SEALED
};
enum {
    DELIVERY_RESULT,
    DELIVERY_DESTINATION,
    DELIVERY_STATE,
    DELIVERY_POSITION,
    DELIVERY_CHANGED,
    DELIVERY_PARKINGS,
    DELIVERY_REASON
};

/* A row of the outbox, but for its ORU. */
struct letter {
    int64_t place; /* 0 if there is none */
    int64_t result;
    char id[RESULT_ID_LENGTH + 1];
    int64_t patient_key, since, parkings;
};

struct queue {
    int64_t number;
    uint32_t route_key;
    char *name;
    int64_t last_position, waiting, parked;
    bool changed, was_damaged;
    int64_t saved_waiting; /* 0 stands for any short length */

    int64_t durable_position;
    int64_t passed;      /* the last position that left from the head */
    struct letter head;  /* as last read; its place is 0 once it may have changed */
    struct buffer oru;   /* the head's */
    struct letter other; /* the last other letter to be read */
    struct buffer other_oru;
};

static int64_t queue_place(const struct queue *queue, int64_t position)
{
    return (queue->number * 2 << RANGE_BITS) + position;
}

static int64_t parked_place(const struct queue *queue, int64_t result)
{
    return queue_place(queue, result) + ((int64_t)1 << RANGE_BITS);
}

static struct queue *find_queue(struct store *store, uint32_t route_key)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        if (store->queues.items[i].route_key == route_key)
            return &store->queues.items[i];
    }
    return NULL;
}

static struct queue *queue_numbered(struct store *store, int64_t number)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        if (store->queues.items[i].number == number)
            return &store->queues.items[i];
    }
    return NULL;
}

static struct queue *queue_of(struct store *store, uint32_t route_key)
{
    size_t count = store->queues.count;
    struct queue *queue = find_queue(store, route_key);

    if (queue)
        return queue;
    LIST_APPEND(&store->queues,
                ((struct queue){count ? store->queues.items[count - 1].number + 1 : 1, route_key,
                                xstrdup(""), .changed = true}));
    return &store->queues.items[count];
}

void queues_free(struct store *store)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        free(store->queues.items[i].name);
        buffer_free(&store->queues.items[i].oru);
        buffer_free(&store->queues.items[i].other_oru);
    }
    free(store->queues.items);
    store->queues.items = NULL;
    store->queues.count = store->queues.capacity = 0;
}

static int64_t count_between(struct store *store, int64_t from, int64_t before)
{
    return db_number(store->db, "SELECT count(*) FROM outbox WHERE place >= ?1 AND place < ?2",
                     VALUES(NUMBER(from), NUMBER(before)));
}

static void count_waiting(struct store *store, struct queue *queue)
{
    int64_t start = queue_place(queue, 0), end = parked_place(queue, 0);
    int64_t last =
        db_number(store->db, "SELECT max(place) FROM outbox WHERE place < ?1", VALUES(NUMBER(end)));

    queue->waiting = count_between(store, start, end);
    queue->last_position = GREATER(queue->last_position, last - start);
}

/* For a destination whose row is damaged. If its route key is wrong, store_name_queue() knows it by
 * its name; if that is wrong too, its queue shows as unclaimed. */
static void recount(struct store *store, struct queue *queue)
{
    queue->last_position = 0;
    queue->parked =
        count_between(store, parked_place(queue, 0), parked_place(queue, (int64_t)1 << RANGE_BITS));
    count_waiting(store, queue);
    queue->was_damaged = queue->changed = true;
}

static bool destination_is_sound(struct store *store, int64_t number)
{
    struct cursor cursor;

    cursor_open_at(&cursor, store, TABLE_DESTINATIONS, number);

    bool sound = cursor_next(&cursor);

    cursor_close(&cursor);
    return sound;
}

void queues_load(struct store *store)
{
    struct rows *rows = db_query(store->db, "SELECT * FROM destinations ORDER BY number", NULL);

    queues_free(store);
    while (db_next(store->db, rows)) {
        struct text name = column_bytes(rows, 2);
        struct queue queue = {(int64_t)store->queues.count + 1, (uint32_t)column_number(rows, 1),
                              xstrndup(name.at, name.length),   column_number(rows, 3),
                              column_number(rows, 4),           column_number(rows, 5)};

        queue.saved_waiting = queue.waiting;
        if (!destination_is_sound(store, queue.number))
            recount(store, &queue);
        else if (!queue.saved_waiting)
            count_waiting(store, &queue);
        LIST_APPEND(&store->queues, queue);
    }
    queues_note_durable(store);
}

static bool any_was_damaged(const struct store *store)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        if (store->queues.items[i].was_damaged && store->queues.items[i].changed)
            return true;
    }
    return false;
}

void queues_save(struct store *store)
{
    bool afresh = any_was_damaged(store);

    if (afresh)
        db_run(store_writing(store), "DELETE FROM destinations", NULL);
    for (size_t i = 0; i < store->queues.count; i++) {
        struct queue *queue = &store->queues.items[i];
        int64_t waiting = queue->waiting < LONG_QUEUE ? 0 : queue->waiting;

        if (afresh || queue->changed || waiting != queue->saved_waiting ||
            (waiting && queue->last_position != queue->durable_position))
            row_write(store, TABLE_DESTINATIONS,
                      "INSERT INTO destinations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
                      " ON CONFLICT (number) DO UPDATE SET route_key = ?2, name = ?3,"
                      " last_position = ?4, waiting = ?5, parked = ?6, checksum = ?7",
                      ROW(NUMBER(queue->number), NUMBER(queue->route_key),
                          WORDS(text_of(queue->name)), NUMBER(queue->last_position),
                          waiting ? NUMBER(waiting) : NO_VALUE, NUMBER(queue->parked)));
        queue->saved_waiting = waiting;
        queue->changed = false;
    }
}

void queues_note_durable(struct store *store)
{
    for (size_t i = 0; i < store->queues.count; i++)
        store->queues.items[i].durable_position = store->queues.items[i].last_position;
}

void store_name_queue(struct store *store, uint32_t route_key, const char *name)
{
    for (size_t i = 0; i < store->queues.count && !find_queue(store, route_key); i++) {
        struct queue *lost = &store->queues.items[i];

        if (lost->was_damaged && strcmp(lost->name, name) == 0) {
            lost->route_key = route_key;
            lost->changed = true;
        }
    }

    struct queue *queue = queue_of(store, route_key);

    if (strcmp(queue->name, name) == 0)
        return;
    free(queue->name);
    queue->name = xstrdup(name);
    queue->changed = true;
}

void queue_reserve(struct store *store, uint32_t route_key, int64_t last_position)
{
    struct queue *queue = queue_of(store, route_key);

    queue->last_position = GREATER(queue->last_position, last_position);
    queue->changed = true;
}

/* Letters */

static void count_letter(struct queue *queue, int64_t place, int change)
{
    bool is_parked = place >= parked_place(queue, 0);

    *(is_parked ? &queue->parked : &queue->waiting) += change;
    queue->changed |= is_parked;
}

static void add_letter(struct store *store, struct queue *queue, const struct letter *letter,
                       struct text oru)
{
    row_insert(store, TABLE_OUTBOX,
               ROW(NUMBER(letter->place), NUMBER(letter->result), WORDS(text_of(letter->id)),
                   NUMBER(letter->patient_key), NUMBER(letter->since), NUMBER(letter->parkings),
                   BYTES(seal(store, letter->patient_key, oru))));
    count_letter(queue, letter->place, 1);
    store->backlog += oru.length;
}

static void delete_letter(struct store *store, struct queue *queue, int64_t place)
{
    db_run(store_writing(store), "DELETE FROM outbox WHERE place = ?1", VALUES(NUMBER(place)));
    count_letter(queue, place, -1);
    if (queue->head.place == place)
        queue->head.place = 0;
}

/* The first sound one from `first` to `last`. `oru` may be NULL. */
static bool read_letter(struct store *store, int64_t first, int64_t last, struct letter *letter,
                        struct buffer *oru)
{
    struct cursor cursor;
    const struct row *row = &cursor.row;

    letter->place = 0;
    cursor_open_range(&cursor, store, TABLE_OUTBOX, first, last);
    while (!letter->place && cursor_next(&cursor)) {
        struct text id = text_head(row_bytes(row, OUTBOX_ID), RESULT_ID_LENGTH);

        if (oru && !unseal(store, row_bytes(row, OUTBOX_SEALED), oru))
            continue;
        *letter = (struct letter){cursor.number,
                                  row_number(row, OUTBOX_RESULT),
                                  "",
                                  row_number(row, OUTBOX_PATIENT),
                                  row_number(row, OUTBOX_SINCE),
                                  row_number(row, OUTBOX_PARKINGS)};
        memcpy(letter->id, id.at, id.length);
    }
    cursor_close(&cursor);
    return letter->place;
}

/* Deliveries */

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
    add_letter(store, queue, &letter, delivery.oru);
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

/* Takes the letter from its place, and records its new state. */
static void move_out(struct store *store, struct queue *queue, struct letter letter,
                     struct stored_delivery delivery)
{
    int64_t position = 0;
    struct text reason = recall(store, queue, &letter, &position);

    if (delivery.state == DELIVERY_PARKED)
        reason = seal_reason(store, letter.patient_key, delivery.reason);
    delivery.position = delivery.position ? delivery.position : position;
    delivery.parkings = letter.parkings + (delivery.state == DELIVERY_PARKED);
    save_delivery(store, queue, letter.result, &delivery, reason);
    delete_letter(store, queue, letter.place);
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
        delete_letter(store, queue,
                      state == DELIVERY_PARKED
                          ? parked_place(queue, result)
                          : queue_place(queue, row_number(&cursor.row, DELIVERY_POSITION)));
        cancelled++;
    }
    db_run(store_writing(store), "DELETE FROM stored_deliveries WHERE result = ?1",
           VALUES(NUMBER(result)));
    return cancelled;
}

/* The head */

static bool find_head(struct store *store, struct queue *queue)
{
    if (!queue || store->failed || !queue->waiting || queue->passed >= queue->durable_position)
        return false;
    return queue->head.place ||
           read_letter(store, queue_place(queue, queue->passed + 1),
                       queue_place(queue, queue->durable_position), &queue->head, &queue->oru);
}

static struct queued queued_of(const struct queue *queue, const struct letter *letter,
                               const struct buffer *oru)
{
    bool is_parked = letter->place >= parked_place(queue, 0);

    return (struct queued){.position = is_parked ? 0 : letter->place - queue_place(queue, 0),
                           .number = letter->result,
                           .since = letter->since,
                           .parkings = letter->parkings,
                           .id = text_of(letter->id),
                           .bytes = buffer_text(oru)};
}

bool store_queue_head(struct store *store, uint32_t route_key, struct queued *head)
{
    struct queue *queue = find_queue(store, route_key);

    if (!find_head(store, queue))
        return false;
    *head = queued_of(queue, &queue->head, &queue->oru);
    return true;
}

static bool read_other(struct store *store, struct queue *queue, int64_t first, int64_t last)
{
    return !store->failed && read_letter(store, first, last, &queue->other, &queue->other_oru);
}

bool store_queue_after(struct store *store, uint32_t route_key, int64_t position,
                       struct queued *result)
{
    struct queue *queue = find_queue(store, route_key);

    if (!queue || !read_other(store, queue, queue_place(queue, position + 1),
                              queue_place(queue, queue->durable_position)))
        return false;
    *result = queued_of(queue, &queue->other, &queue->other_oru);
    return true;
}

bool store_queue_may_overtake(struct store *store, uint32_t route_key, const struct queued *result)
{
    enum { MOST_SEARCHED = 256 }; /* ids have no index */
    struct queue *queue = find_queue(store, route_key);

    if (!find_head(store, queue))
        return false;

    int64_t place = queue_place(queue, result->position);
    if (place - queue->head.place > MOST_SEARCHED)
        return db_number(store->db,
                         "SELECT 1 FROM stored_results WHERE number = ?1 AND replaces IS NULL",
                         VALUES(NUMBER(result->number)));
    return !db_number(store->db,
                      "SELECT 1 FROM outbox WHERE place >= ?1 AND place < ?2"
                      " AND id = (SELECT replaces FROM stored_results WHERE number = ?3)",
                      VALUES(NUMBER(queue->head.place), NUMBER(place), NUMBER(result->number)));
}

bool store_result_replaces(struct store *store, int64_t number, struct text id)
{
    return db_number(store->db, "SELECT 1 FROM stored_results WHERE number = ?1 AND replaces = ?2",
                     VALUES(NUMBER(number), WORDS(id)));
}

/* Records what became of the letter at that place, if it is still there. */
static bool conclude(struct store *store, struct queue *queue, int64_t place,
                     struct stored_delivery delivery)
{
    bool is_head = find_head(store, queue) && queue->head.place == place;

    if (!is_head && !read_other(store, queue, place, place))
        return false;

    struct letter letter = is_head ? queue->head : queue->other;

    if (is_head)
        queue->passed = place - queue_place(queue, 0);
    move_out(store, queue, letter, delivery);
    if (delivery.state == DELIVERY_PARKED) {
        letter.place = parked_place(queue, letter.result);
        letter.since = delivery.changed;
        letter.parkings++;
        add_letter(store, queue, &letter, buffer_text(is_head ? &queue->oru : &queue->other_oru));
    }
    return store_is_sound(store);
}

static bool leave_queue(struct store *store, uint32_t route_key, int64_t position,
                        struct stored_delivery delivery)
{
    struct queue *queue = find_queue(store, route_key);

    return queue && conclude(store, queue, queue_place(queue, position), delivery);
}

void store_queue_delivered(struct store *store, uint32_t route_key, int64_t position, int64_t now)
{
    leave_queue(store, route_key, position,
                (struct stored_delivery){.state = DELIVERY_DELIVERED, .changed = now});
}

void store_queue_park(struct store *store, uint32_t route_key, int64_t position, struct text reason,
                      int64_t now)
{
    leave_queue(
        store, route_key, position,
        (struct stored_delivery){.state = DELIVERY_PARKED, .changed = now, .reason = reason});
}

bool store_queue_discard(struct store *store, uint32_t route_key, int64_t now)
{
    struct queued head;

    return store_queue_head(store, route_key, &head) &&
           leave_queue(store, route_key, head.position,
                       (struct stored_delivery){.state = DELIVERY_DROPPED, .changed = now});
}

/* Parked results */

static bool next_parked(struct store *store, const struct queue *queue, int64_t after,
                        struct letter *letter)
{
    return queue && queue->parked && !store->failed &&
           read_letter(store, parked_place(queue, after + 1),
                       parked_place(queue, store->state.last_result), letter, NULL);
}

bool store_parked_next(struct store *store, uint32_t route_key, int64_t after,
                       struct parked *parked)
{
    struct letter letter;

    if (!next_parked(store, find_queue(store, route_key), after, &letter))
        return false;
    *parked = (struct parked){letter.result, "", letter.since, letter.parkings,
                              result_is_replaced(store, text_of(letter.id))};
    memcpy(parked->id, letter.id, sizeof parked->id);
    return true;
}

static bool read_parked(struct store *store, const struct queue *queue, int64_t number,
                        struct letter *letter, struct buffer *oru)
{
    return queue && read_letter(store, parked_place(queue, number), parked_place(queue, number),
                                letter, oru);
}

static void drop(struct store *store, struct queue *queue, const struct letter *letter, int64_t now)
{
    move_out(store, queue, *letter,
             (struct stored_delivery){.state = DELIVERY_DROPPED, .changed = now});
}

bool store_parked_read(struct store *store, uint32_t route_key, int64_t number, int64_t now,
                       struct queued *result)
{
    struct queue *queue = find_queue(store, route_key);

    if (!queue ||
        !read_other(store, queue, parked_place(queue, number), parked_place(queue, number)))
        return false;
    if (result_is_replaced(store, text_of(queue->other.id))) {
        drop(store, queue, &queue->other, now);
        return false;
    }
    *result = queued_of(queue, &queue->other, &queue->other_oru);
    return store_is_sound(store);
}

static void conclude_parked(struct store *store, uint32_t route_key, int64_t number,
                            struct stored_delivery delivery)
{
    struct queue *queue = find_queue(store, route_key);

    if (queue)
        conclude(store, queue, parked_place(queue, number), delivery);
}

void store_parked_delivered(struct store *store, uint32_t route_key, int64_t number, int64_t now)
{
    conclude_parked(store, route_key, number,
                    (struct stored_delivery){.state = DELIVERY_DELIVERED, .changed = now});
}

void store_parked_again(struct store *store, uint32_t route_key, int64_t number, struct text reason,
                        int64_t now)
{
    conclude_parked(
        store, route_key, number,
        (struct stored_delivery){.state = DELIVERY_PARKED, .changed = now, .reason = reason});
}

bool store_parked_retry(struct store *store, uint32_t route_key, int64_t number, int64_t now)
{
    struct queue *queue = find_queue(store, route_key);
    struct letter letter;

    if (!read_parked(store, queue, number, &letter, &store->opened))
        return false;
    store->awaited = true;
    if (result_is_replaced(store, text_of(letter.id))) {
        drop(store, queue, &letter, now);
        return false;
    }
    move_out(store, queue, letter,
             (struct stored_delivery){
                 .state = DELIVERY_WAITING, .position = ++queue->last_position, .changed = now});
    letter.place = queue_place(queue, queue->last_position);
    letter.since = now;
    add_letter(store, queue, &letter, buffer_text(&store->opened));
    return store_is_sound(store);
}

void store_parked_discard(struct store *store, uint32_t route_key, int64_t number, int64_t now)
{
    struct queue *queue = find_queue(store, route_key);
    struct letter letter;

    if (read_parked(store, queue, number, &letter, NULL))
        drop(store, queue, &letter, now);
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

        if (read_letter(store, place, place, &letter, NULL) && letter.result == result)
            drop(store, queue, &letter, now);
    }
}

bool store_queue_status(struct store *store, size_t index, struct queue_status *status)
{
    if (index >= store->queues.count)
        return false;

    struct queue *queue = &store->queues.items[index];
    struct letter letter = {0};

    *status = (struct queue_status){queue->route_key, queue->name, queue->waiting, queue->parked,
                                    find_head(store, queue) ? queue->head.since : NO_TIME};
    for (size_t i = 0; i < PARKED_IDS_SHOWN && next_parked(store, queue, letter.result, &letter);
         i++)
        memcpy(status->parked_ids[i], letter.id, sizeof letter.id);
    return true;
}
