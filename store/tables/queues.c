/* queues.c - what a sender asks of its queue and of its parked results. */
#include "store/tables/entries.h"
#include "store/tables/outbox.h"

static bool find_head(struct store *store, struct queue *queue)
{
    if (!queue || store->failed || !queue->waiting || queue->passed >= queue->durable_position)
        return false;
    return queue->head.place ||
           letter_read(store, queue_place(queue, queue->passed + 1),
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

int64_t store_queue_length(struct store *store, uint32_t route_key)
{
    const struct queue *queue = queue_find(store, route_key);

    return queue ? queue->waiting : 0;
}

bool store_queue_head(struct store *store, uint32_t route_key, struct queued *head)
{
    struct queue *queue = queue_find(store, route_key);

    if (!find_head(store, queue))
        return false;
    *head = queued_of(queue, &queue->head, &queue->oru);
    return true;
}

static bool read_other(struct store *store, struct queue *queue, int64_t first, int64_t last)
{
    return !store->failed && letter_read(store, first, last, &queue->other, &queue->other_oru);
}

bool store_queue_after(struct store *store, uint32_t route_key, int64_t position,
                       struct queued *result)
{
    struct queue *queue = queue_find(store, route_key);

    if (!queue || position >= queue->durable_position ||
        !read_other(store, queue, queue_place(queue, position + 1),
                    queue_place(queue, queue->durable_position)))
        return false;
    *result = queued_of(queue, &queue->other, &queue->other_oru);
    return true;
}

bool store_queue_may_overtake(struct store *store, uint32_t route_key, const struct queued *result)
{
    enum { MOST_SEARCHED = 256 }; /* ids have no index */
    struct queue *queue = queue_find(store, route_key);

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
    return !store->failed &&
           db_number(store->db, "SELECT 1 FROM stored_results WHERE number = ?1 AND replaces = ?2",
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
    letter_move_out(store, queue, letter, delivery);
    if (delivery.state == DELIVERY_PARKED) {
        letter.place = parked_place(queue, letter.result);
        letter.since = delivery.changed;
        letter.parkings++;
        letter_add(store, queue, &letter, buffer_text(is_head ? &queue->oru : &queue->other_oru));
    }
    return store_is_sound(store);
}

static bool leave_queue(struct store *store, uint32_t route_key, int64_t position,
                        struct stored_delivery delivery)
{
    struct queue *queue = queue_find(store, route_key);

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
           letter_read(store, parked_place(queue, after + 1),
                       parked_place(queue, store->state.last_result), letter, NULL);
}

bool store_parked_next(struct store *store, uint32_t route_key, int64_t after,
                       struct parked *parked)
{
    struct letter letter;

    if (!next_parked(store, queue_find(store, route_key), after, &letter))
        return false;
    *parked = (struct parked){letter.result, "", letter.since, letter.parkings,
                              result_is_replaced(store, text_of(letter.id))};
    memcpy(parked->id, letter.id, sizeof parked->id);
    return true;
}

static bool read_parked(struct store *store, const struct queue *queue, int64_t number,
                        struct letter *letter, struct buffer *oru)
{
    return queue && letter_read(store, parked_place(queue, number), parked_place(queue, number),
                                letter, oru);
}

bool store_parked_read(struct store *store, uint32_t route_key, int64_t number, int64_t now,
                       struct queued *result)
{
    struct queue *queue = queue_find(store, route_key);

    if (!queue ||
        !read_other(store, queue, parked_place(queue, number), parked_place(queue, number)))
        return false;
    if (result_is_replaced(store, text_of(queue->other.id))) {
        letter_drop(store, queue, &queue->other, now);
        return false;
    }
    *result = queued_of(queue, &queue->other, &queue->other_oru);
    return store_is_sound(store);
}

static void conclude_parked(struct store *store, uint32_t route_key, int64_t number,
                            struct stored_delivery delivery)
{
    struct queue *queue = queue_find(store, route_key);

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
    struct queue *queue = queue_find(store, route_key);
    struct letter letter;

    if (!read_parked(store, queue, number, &letter, &store->opened))
        return false;
    store->awaited++;
    if (result_is_replaced(store, text_of(letter.id))) {
        letter_drop(store, queue, &letter, now);
        return false;
    }
    letter_move_out(store, queue, letter,
                    (struct stored_delivery){.state = DELIVERY_WAITING,
                                             .position = ++queue->last_position,
                                             .changed = now});
    letter.place = queue_place(queue, queue->last_position);
    letter.since = now;
    letter_add(store, queue, &letter, buffer_text(&store->opened));
    return store_is_sound(store);
}

void store_parked_discard(struct store *store, uint32_t route_key, int64_t number, int64_t now)
{
    struct queue *queue = queue_find(store, route_key);
    struct letter letter;

    if (read_parked(store, queue, number, &letter, NULL))
        letter_drop(store, queue, &letter, now);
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
