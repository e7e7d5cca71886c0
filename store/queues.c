/* queues.c - the delivery queues in memory. A queue's newest slots are held here until they are
 * settled; older ones are read from the main file a run at a time. */
#include "base/memory.h"
#include "store/internal.h"
#include "store/queue_tables.h"

#include <stdlib.h>
#include <utlist.h>

struct held_slot {
    struct held_slot *prev, *next;
    uint64_t ticket;
    struct slot slot;
    char text[]; /* its id and its bytes */
};

struct queue {
    struct route_state state;
    char *name;
    bool changed;
    struct held_slot *held;
    struct buffer run;
    int64_t run_last;
    struct unpacker unread; /* the rest of the run */
    struct slot from_run;   /* the slot before that rest */
};

static void rename_queue(struct queue *queue, struct text name)
{
    char *copy = xstrndup(name.length ? name.at : "", name.length);

    free(queue->name);
    queue->name = copy;
    queue->state.name = text_of(copy);
}

static struct queue *queue_of(struct store *store, uint32_t key)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        if (store->queues.items[i].state.key == key)
            return &store->queues.items[i];
    }
    LIST_APPEND(&store->queues, ((struct queue){.state.key = key, .name = xstrdup("")}));
    return &store->queues.items[store->queues.count - 1];
}

static void drop_oldest_held(struct queue *queue)
{
    struct held_slot *oldest = queue->held;

    DL_DELETE(queue->held, oldest);
    free(oldest);
}

static void forget_slots(struct queue *queue)
{
    while (queue->held)
        drop_oldest_held(queue);
    buffer_free(&queue->run);
    queue->run_last = 0;
    queue->unread = (struct unpacker){NO_TEXT};
    queue->from_run = (struct slot){0};
}

void queues_load(struct store *store)
{
    struct route_state stored = {0};

    for (size_t i = 0; i < store->queues.count; i++) {
        struct queue *queue = &store->queues.items[i];

        forget_slots(queue);
        queue->state = (struct route_state){.key = queue->state.key, .name = text_of(queue->name)};
        queue->changed = true;
    }
    while (route_load_next(store->reader, &store->arena, &stored)) {
        struct queue *queue = queue_of(store, stored.key);

        queue->state = stored;
        rename_queue(queue, *queue->name ? text_of(queue->name) : stored.name);
        queue->changed = !text_equal(queue->state.name, stored.name);
    }
}

void queues_free(struct store *store)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        forget_slots(&store->queues.items[i]);
        free(store->queues.items[i].name);
    }
    free(store->queues.items);
}

struct placement queues_add(struct store *store, struct slot slot)
{
    struct queue *queue = queue_of(store, slot.place.route_key);
    struct held_slot *held = xmalloc(sizeof *held + slot.id.length + slot.bytes.length);

    slot.place.position = ++queue->state.queued;
    queue->changed = true;
    item_pack(&store->batch, &(struct item){ITEM_SLOT, .slot = slot});
    slot.id.at = memcpy(held->text, slot.id.at, slot.id.length);
    slot.bytes.at = memcpy(held->text + slot.id.length, slot.bytes.at, slot.bytes.length);
    held->ticket = store->ticket;
    held->slot = slot;
    DL_APPEND(queue->held, held);
    return slot.place;
}

void queues_save(struct store *store)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        struct queue *queue = &store->queues.items[i];

        if (queue->changed)
            item_pack(&store->batch, &(struct item){ITEM_ROUTE, .route = queue->state});
        queue->changed = false;
    }
}

void queues_release(struct store *store)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        struct queue *queue = &store->queues.items[i];

        while (queue->held && queue->held->ticket <= store->progress.settled)
            drop_oldest_held(queue);
    }
}

static const struct slot *read_slot(struct store *store, struct queue *queue, int64_t position)
{
    if (position > queue->run_last) {
        queue->run_last =
            run_load(store->reader, (struct placement){queue->state.key, position}, &queue->run);
        queue->unread = (struct unpacker){buffer_text(&queue->run)};
    }
    while (queue->from_run.place.position < position &&
           slot_unpack(&queue->unread, &queue->from_run))
        continue;
    if (queue->from_run.place.position != position || queue->unread.damaged)
        db_damaged(store->reader, "a queued result is missing");
    return store_check(store, store->reader) ? &queue->from_run : NULL;
}

/* The slot after the cursor, if there is one and it is durable. */
static const struct slot *next_slot(struct store *store, struct queue *queue)
{
    int64_t position = queue->state.cursor + 1;

    if (store->failed || position > queue->state.queued)
        return NULL;
    if (queue->held && queue->held->slot.place.position == position)
        return queue->held->ticket <= store->progress.durable ? &queue->held->slot : NULL;
    return read_slot(store, queue, position);
}

static void advance(struct queue *queue)
{
    queue->state.cursor++;
    queue->changed = true;
    if (queue->held && queue->held->slot.place.position == queue->state.cursor)
        drop_oldest_held(queue);
}

static const struct slot *head_of(struct store *store, struct queue *queue)
{
    const struct slot *slot = next_slot(store, queue);

    for (; slot && !slot->bytes.length; slot = next_slot(store, queue)) {
        queue->state.cancelled--;
        advance(queue);
    }
    return slot;
}

void store_name_queue(struct store *store, uint32_t route_key, const char *name)
{
    struct queue *queue = queue_of(store, route_key);

    queue->changed |= strcmp(queue->name, name) != 0;
    rename_queue(queue, text_of(name));
}

bool store_queue_head(struct store *store, uint32_t route_key, struct queued *head)
{
    const struct slot *slot = head_of(store, queue_of(store, route_key));

    if (slot)
        *head = (struct queued){slot->place.position, slot->since, slot->id, slot->bytes};
    return slot;
}

void store_queue_delivered(struct store *store, uint32_t route_key, int64_t position)
{
    struct queue *queue = queue_of(store, route_key);
    const struct slot *slot = head_of(store, queue);

    if (slot && slot->place.position == position)
        advance(queue);
}

void store_queue_park(struct store *store, uint32_t route_key, int64_t position, struct text reason,
                      int64_t now)
{
    enum { LONGEST_REASON = 500 };
    struct queue *queue = queue_of(store, route_key);
    const struct slot *slot = head_of(store, queue);

    if (!slot || slot->place.position != position)
        return;
    item_pack(
        &store->batch,
        &(struct item){ITEM_PARKING, .parking = {*slot, now, text_head(reason, LONGEST_REASON)}});
    queue->state.parked++;
    advance(queue);
}

bool store_queue_status(struct store *store, size_t index, struct queue_status *status)
{
    if (index >= store->queues.count)
        return false;

    struct queue *queue = &store->queues.items[index];
    const struct slot *head = head_of(store, queue);

    *status = (struct queue_status){
        .route_key = queue->state.key,
        .name = queue->name,
        .waiting = route_waiting(&queue->state),
        .parked = queue->state.parked,
        .oldest = head ? head->since : NO_TIME,
    };
    return true;
}
