/* Records in memory. The keys that count up index an array; hashed keys are in a table. */
#include "base/compiler.h"
#include "base/hash_table.h"
#include "base/memory.h"
#include "base/pool.h"
#include "scoring/memory/memory_messages.h"

#include <stdlib.h>

struct slot {
    char *bytes;
    uint32_t length, capacity;
};

struct slots {
    struct slot *items;
    size_t count;
};

struct memory_records {
    struct slots counted;
    struct hash_table hashed;
    struct arena hashed_slots;
    struct pool pool;
    struct memory_messages *messages;
};

static void grow_counted(struct slots *array, size_t index)
{
    size_t count = 2 * index;

    array->items = xreallocarray(array->items, count, sizeof(struct slot));
    memset(array->items + array->count, 0, (count - array->count) * sizeof(struct slot));
    array->count = count;
}

static struct slot *slot_for(struct memory_records *records, int64_t key)
{
    if (key >= 0) {
        if ((size_t)key >= records->counted.count)
            grow_counted(&records->counted, (size_t)key);
        return &records->counted.items[key];
    }

    struct slot *slot = hash_table_get(&records->hashed, (uint64_t)key).item;

    if (!slot) {
        slot = arena_zeroed(&records->hashed_slots, 1, sizeof *slot);
        hash_table_put(&records->hashed, (uint64_t)key, (union hash_value){slot});
    }
    return slot;
}

static bool get(void *context, int64_t key, struct text *bytes, struct error *err UNUSED)
{
    struct memory_records *records = context;
    const struct slot *slot = slot_for(records, key);

    *bytes = (struct text){slot->bytes, slot->length};
    /* Records that were made together, such as a visit and its timeline, are read together. */
    if (key >= 0 && (size_t)key + 1 < records->counted.count)
        prefetch(slot[1].bytes, slot[1].length);
    return true;
}

static void put(void *context, int64_t key, int64_t owner UNUSED, struct text bytes)
{
    struct memory_records *records = context;
    struct slot *slot = slot_for(records, key);

    if (bytes.length > slot->capacity || bytes.length < slot->capacity / 2) {
        if (slot->bytes)
            pool_give_back(&records->pool, slot->bytes, slot->capacity);
        slot->capacity = bytes.length ? (uint32_t)pool_block_size(bytes.length) : 0;
        slot->bytes = bytes.length ? pool_take(&records->pool, bytes.length) : NULL;
    }
    if (bytes.length)
        memcpy(slot->bytes, bytes.at, bytes.length);
    slot->length = (uint32_t)bytes.length;
}

static bool next_message(void *context, int64_t patient_key, int64_t after,
                         struct past_message *message, struct error *err UNUSED)
{
    memory_messages_next(((struct memory_records *)context)->messages, patient_key, after, message);
    return true;
}

static int64_t last_message(void *context)
{
    return memory_messages_count(((struct memory_records *)context)->messages);
}

struct memory_messages *memory_records_messages(struct record_source source)
{
    return ((struct memory_records *)source.context)->messages;
}

struct record_source memory_records_new(void)
{
    enum { FIRST_COUNT = 64 };
    struct memory_records *records = xcalloc(1, sizeof *records);

    records->counted = (struct slots){xcalloc(FIRST_COUNT, sizeof(struct slot)), FIRST_COUNT};
    records->messages = memory_messages_new();
    return (struct record_source){records, get, put, next_message, last_message};
}

void memory_records_free(struct record_source source)
{
    struct memory_records *records = source.context;

    pool_free(&records->pool);
    free(records->counted.items);
    hash_table_free(&records->hashed);
    arena_free(&records->hashed_slots);
    memory_messages_free(records->messages);
    free(records);
}
