#include "store/tables/outbox.h"

#include "base/memory.h"
#include "store/seal.h"
#include "store/tables/row.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
struct queue *queue_find(struct store *store, uint32_t route_key)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        if (store->queues.items[i].route_key == route_key)
            return &store->queues.items[i];
    }
    return NULL;
}

struct queue *queue_numbered(struct store *store, int64_t number)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        if (store->queues.items[i].number == number)
            return &store->queues.items[i];
    }
    return NULL;
}

struct queue *queue_of(struct store *store, uint32_t route_key)
{
    size_t count = store->queues.count;
    struct queue *queue = queue_find(store, route_key);

    if (queue)
        return queue;
    LIST_APPEND(&store->queues,
                ((struct queue){count ? store->queues.items[count - 1].number + 1 : 1, route_key,
                                xstrdup(""), .changed = true}));
    return &store->queues.items[count];
}

static void free_list(struct queue *queues, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(queues[i].name);
        buffer_free(&queues[i].oru);
        buffer_free(&queues[i].other_oru);
    }
    free(queues);
}

void queues_free(struct store *store)
{
    free_list(store->queues.items, store->queues.count);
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
 * its name; if that is lost too, it gets one that `former_name` can claim. */
static void recount(struct store *store, struct queue *queue)
{
    char name[sizeof "recovered-" + 20];

    if (!*queue->name) {
        snprintf(name, sizeof name, "recovered-%" PRId64, queue->number);
        free(queue->name);
        queue->name = xstrdup(name);
        queue->route_key = route_key_of(name);
    }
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

/* Senders outlive a recovery. They name their queues only once, and one that awaits a reply must
 * not find another result at that position. */
static void carry_over(struct store *store, const struct queue *before)
{
    if (before->name[0])
        store_name_queue(store, before->route_key, before->name);
    queue_reserve(store, before->route_key, before->last_position);
}

void queues_load(struct store *store)
{
    struct rows *rows = db_query(store->db, "SELECT * FROM destinations ORDER BY number", NULL);
    struct queue *before = store->queues.items;
    size_t count_before = store->queues.count;

    store->queues.items = NULL;
    store->queues.count = store->queues.capacity = 0;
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
    for (size_t i = 0; i < count_before; i++)
        carry_over(store, &before[i]);
    free_list(before, count_before);
    queues_note_committing(store, 0);
    queues_note_durable(store, 0);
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

void queues_note_committing(struct store *store, size_t slot)
{
    for (size_t i = 0; i < store->queues.count; i++)
        store->queues.items[i].last_position_in[slot] = store->queues.items[i].last_position;
}

void queues_note_durable(struct store *store, size_t slot)
{
    for (size_t i = 0; i < store->queues.count; i++)
        store->queues.items[i].durable_position = store->queues.items[i].last_position_in[slot];
}

void store_name_queue(struct store *store, uint32_t route_key, const char *name)
{
    for (size_t i = 0; i < store->queues.count && !queue_find(store, route_key); i++) {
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

static void count_letter(struct queue *queue, int64_t place, int change)
{
    bool is_parked = place >= parked_place(queue, 0);

    *(is_parked ? &queue->parked : &queue->waiting) += change;
    queue->changed |= is_parked;
}

/* A destination that keeps up is sent each letter from here, and not from the table. */
struct fresh_letter {
    struct letter letter;
    struct buffer oru;
};

enum { FRESH_LETTERS = 251, LARGEST_FRESH_ORU = 4096 };

static struct fresh_letter *fresh_slot(struct store *store, int64_t place)
{
    if (!store->fresh_letters)
        store->fresh_letters = xcalloc(FRESH_LETTERS, sizeof *store->fresh_letters);
    return &store->fresh_letters[place % FRESH_LETTERS];
}

static void copy_oru(struct buffer *to, struct text oru)
{
    to->length = 0;
    buffer_add(to, oru);
}

void letters_forget(struct store *store)
{
    for (size_t i = 0; store->fresh_letters && i < FRESH_LETTERS; i++)
        buffer_free(&store->fresh_letters[i].oru);
    free(store->fresh_letters);
    store->fresh_letters = NULL;
}

void letter_add(struct store *store, struct queue *queue, const struct letter *letter,
                struct text oru)
{
    struct fresh_letter *fresh = fresh_slot(store, letter->place);

    if (oru.length <= LARGEST_FRESH_ORU) {
        fresh->letter = *letter;
        copy_oru(&fresh->oru, oru);
    }
    row_insert(store, TABLE_OUTBOX,
               ROW(NUMBER(letter->place), NUMBER(letter->result), WORDS(text_of(letter->id)),
                   NUMBER(letter->patient_key), NUMBER(letter->since), NUMBER(letter->parkings),
                   BYTES(seal(store, letter->patient_key, oru))));
    count_letter(queue, letter->place, 1);
    store->backlog += oru.length;
}

void letter_delete(struct store *store, struct queue *queue, int64_t place)
{
    db_run(store_writing(store), "DELETE FROM outbox WHERE place = ?1", VALUES(NUMBER(place)));
    count_letter(queue, place, -1);
    fresh_slot(store, place)->letter.place = 0;
    if (queue->head.place == place)
        queue->head.place = 0;
}

bool letter_read(struct store *store, int64_t first, int64_t last, struct letter *letter,
                 struct buffer *oru)
{
    struct cursor cursor;
    const struct row *row = &cursor.row;
    const struct fresh_letter *fresh = fresh_slot(store, first);

    if (fresh->letter.place == first && first <= last) {
        *letter = fresh->letter;
        if (oru)
            copy_oru(oru, buffer_text(&fresh->oru));
        return true;
    }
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
