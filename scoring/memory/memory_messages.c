#include "scoring/memory/memory_messages.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <zstd.h>

/* HL7 repeats itself so much that the fastest level will do. */
enum { BLOCK_BYTES = 1 << 17, LEVEL = -3 };

struct place {
    uint32_t block, offset, length;
};

struct block {
    char *bytes;
    size_t length, plain_length;
};

struct numbers_of_patient {
    uint32_t *items; /* in order */
    size_t count, capacity;
};

/* A change to a patient's numbers. */
struct mention_change {
    int64_t patient_key;
    uint32_t number;
    bool mentioned;
};

struct memory_messages {
    pthread_mutex_t lock; /* guards `places`, `blocks` and `open` */
    int64_t indexed;
    struct buffer given; /* the message last given */
    struct {
        struct place *items;
        size_t count, capacity;
    } places;
    struct {
        struct block *items;
        size_t count, capacity;
    } blocks;
    struct {
        struct numbers_of_patient **items; /* by key */
        size_t count, capacity;
    } patients;
    struct {
        struct mention_change *items;
        size_t count, capacity;
    } pending;              /* `patients` is seldom read, so it is brought up to date only then */
    struct buffer open;     /* the block that is being filled */
    struct buffer unpacked; /* the one last read */
    size_t unpacked_block;
    struct buffer scratch;
    ZSTD_CCtx *compressor;
};

struct memory_messages *memory_messages_new(void)
{
    struct memory_messages *messages = xcalloc(1, sizeof *messages);

    pthread_mutex_init(&messages->lock, NULL);
    return messages;
}

void memory_messages_free(struct memory_messages *messages)
{
    for (size_t i = 0; i < messages->blocks.count; i++)
        free(messages->blocks.items[i].bytes);
    for (size_t i = 0; i < messages->patients.count; i++) {
        if (messages->patients.items[i])
            free(messages->patients.items[i]->items);
        free(messages->patients.items[i]);
    }
    free(messages->places.items);
    free(messages->blocks.items);
    free(messages->patients.items);
    free(messages->pending.items);
    pthread_mutex_destroy(&messages->lock);
    buffer_free(&messages->given);
    buffer_free(&messages->open);
    buffer_free(&messages->unpacked);
    buffer_free(&messages->scratch);
    ZSTD_freeCCtx(messages->compressor);
    free(messages);
}

static void close_block(struct memory_messages *messages)
{
    size_t room = ZSTD_compressBound(messages->open.length);
    char *packed = buffer_reserve(&messages->scratch, room);

    if (!messages->compressor && !(messages->compressor = ZSTD_createCCtx()))
        out_of_memory();

    size_t length = ZSTD_compressCCtx(messages->compressor, packed, room, messages->open.bytes,
                                      messages->open.length, LEVEL);
    if (ZSTD_isError(length))
        out_of_memory();
    LIST_APPEND(&messages->blocks, ((struct block){memcpy(xmalloc(length), packed, length), length,
                                                   messages->open.length}));
    messages->open.length = 0;
}

static struct numbers_of_patient *numbers_of(struct memory_messages *messages, int64_t key)
{
    while (messages->patients.count <= (size_t)key)
        LIST_APPEND(&messages->patients, NULL);
    if (!messages->patients.items[key])
        messages->patients.items[key] = xcalloc(1, sizeof(struct numbers_of_patient));
    return messages->patients.items[key];
}

/* How many of them are no greater than `number`. */
static size_t count_up_to(const struct numbers_of_patient *numbers, int64_t number)
{
    size_t low = 0;
    size_t high = numbers->count;

    while (low < high && numbers->items[high - 1] > number) {
        size_t middle = low + (high - low) / 2;

        if (numbers->items[middle] <= number)
            low = middle + 1;
        else
            high = middle;
    }
    return high;
}

static void set_mentioned(struct numbers_of_patient *numbers, int64_t number, bool mentioned)
{
    size_t place = count_up_to(numbers, number);
    size_t later = numbers->count - place;

    if ((place > 0 && numbers->items[place - 1] == number) == mentioned)
        return;
    if (mentioned) {
        LIST_APPEND(numbers, 0);
        memmove(numbers->items + place + 1, numbers->items + place, later * sizeof(uint32_t));
        numbers->items[place] = (uint32_t)number;
    } else {
        memmove(numbers->items + place - 1, numbers->items + place, later * sizeof(uint32_t));
        numbers->count--;
    }
}

static void note_change(struct memory_messages *messages, int64_t key, int64_t number,
                        bool mentioned)
{
    LIST_APPEND(&messages->pending, ((struct mention_change){key, (uint32_t)number, mentioned}));
}

static void apply_pending(struct memory_messages *messages)
{
    for (size_t i = 0; i < messages->pending.count; i++) {
        const struct mention_change *change = &messages->pending.items[i];

        set_mentioned(numbers_of(messages, change->patient_key), change->number, change->mentioned);
    }
    messages->pending.count = 0;
}

void memory_messages_add(struct memory_messages *messages, struct text bytes)
{
    pthread_mutex_lock(&messages->lock);
    LIST_APPEND(&messages->places,
                ((struct place){(uint32_t)messages->blocks.count, (uint32_t)messages->open.length,
                                (uint32_t)bytes.length}));
    buffer_add(&messages->open, bytes);
    if (messages->open.length >= BLOCK_BYTES)
        close_block(messages);
    pthread_mutex_unlock(&messages->lock);
}

void memory_messages_index(struct memory_messages *messages, const struct engine_output *output)
{
    for (size_t i = 0; i < output->moved_messages.count; i++) {
        const struct moved_message *moved = &output->moved_messages.items[i];

        note_change(messages, moved->from_key, moved->number, false);
        note_change(messages, moved->to_key, moved->number, true);
    }
    messages->indexed += !output->is_job;
    for (size_t i = 0; i < output->mentions.count; i++)
        note_change(messages, output->mentions.items[i].patient_key, messages->indexed, true);
}

static const char *block_bytes(struct memory_messages *messages, size_t index)
{
    if (index == messages->blocks.count)
        return messages->open.bytes;
    if (messages->unpacked.length == 0 || messages->unpacked_block != index) {
        const struct block *block = &messages->blocks.items[index];

        messages->unpacked.length = 0;
        messages->unpacked.length =
            ZSTD_decompress(buffer_reserve(&messages->unpacked, block->plain_length),
                            block->plain_length, block->bytes, block->length);
        if (ZSTD_isError(messages->unpacked.length))
            out_of_memory();
        messages->unpacked_block = index;
    }
    return messages->unpacked.bytes;
}

void memory_messages_next(struct memory_messages *messages, int64_t patient_key, int64_t after,
                          struct past_message *message)
{
    apply_pending(messages);

    const struct numbers_of_patient *numbers = numbers_of(messages, patient_key);
    size_t index = count_up_to(numbers, after);

    *message = (struct past_message){.arrived = NO_TIME};
    if (index == numbers->count)
        return;
    pthread_mutex_lock(&messages->lock);

    const struct place *place = &messages->places.items[numbers->items[index] - 1];
    messages->given.length = 0;
    buffer_add(&messages->given,
               (struct text){block_bytes(messages, place->block) + place->offset, place->length});
    pthread_mutex_unlock(&messages->lock);
    message->number = numbers->items[index];
    message->bytes = buffer_text(&messages->given);
}

int64_t memory_messages_count(const struct memory_messages *messages)
{
    return messages->indexed;
}
