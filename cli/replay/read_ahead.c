#include "cli/replay/read_ahead.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>

/* A batch of ordinary messages fits the one block that its arena keeps. A full ring is left until
 * it is half empty, so that the threads seldom wake each other. */
enum { BATCH_MESSAGES = 10, BATCH_BYTES = 256 * 1024, BATCHES = 16 };

/* The start of a message, where the texts that the engine reads usually lie: MSH, PID and PV1. */
enum { HEAD_BYTES = 384 };

struct batch {
    struct arena arena;
    struct message_ahead messages[BATCH_MESSAGES];
    size_t count, bytes;
};

/* A ring: the batches from `taken` up to `filled` are the taker's, and the rest the reader's. */
struct ring {
    struct operands files;
    size_t largest_message;
    const struct mapping *mapping;
    struct memory_messages *kept;
    struct batch batches[BATCHES];

    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t filled, taken;
    size_t wake_at; /* the value of `taken` that the reader is waiting for */
    bool finished, all_read;
};

/* Passes on the batch in hand, and waits if the taker then has more than `ahead`. */
static void hand_over(struct ring *ring, size_t ahead)
{
    pthread_mutex_lock(&ring->lock);
    ring->filled++;
    pthread_cond_signal(&ring->moved);
    if (ring->filled - ring->taken > ahead) {
        ring->wake_at = ring->filled - ahead / 2;
        while (ring->taken < ring->wake_at)
            pthread_cond_wait(&ring->moved, &ring->lock);
    }
    pthread_mutex_unlock(&ring->lock);

    struct batch *next = &ring->batches[ring->filled % BATCHES];
    arena_reset(&next->arena);
    next->count = next->bytes = 0;
}

/* So that what is said of a file comes after what is said of the messages before. */
static void let_taker_catch_up(void *context)
{
    hand_over(context, 0);
}

static bool add_message(void *context, const char *path, const struct hl7_file_message *message)
{
    struct ring *ring = context;
    struct batch *batch = &ring->batches[ring->filled % BATCHES];
    struct message_ahead *ahead = &batch->messages[batch->count++];

    ahead->path = path;
    ahead->number = message->number;
    ahead->line = message->line;
    engine_map(ring->mapping, arena_copy(&batch->arena, message->bytes), &batch->arena,
               &ahead->mapped);
    memory_messages_add(ring->kept, message->bytes);
    batch->bytes += message->bytes.length;
    if (batch->bytes >= BATCH_BYTES)
        hand_over(ring, 1);
    else if (batch->count == BATCH_MESSAGES)
        hand_over(ring, BATCHES - 1);
    return true;
}

static void *read_files(void *context)
{
    struct ring *ring = context;

    ring->all_read =
        files_each_message(ring->files, ring->largest_message,
                           (struct message_visitor){add_message, ring, let_taker_catch_up});
    pthread_mutex_lock(&ring->lock);
    ring->filled++;
    ring->finished = true;
    pthread_cond_signal(&ring->moved);
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}

/* Gives back the last batch, if there was one, and waits for another. NULL at the end. */
static struct batch *next_batch(struct ring *ring, const struct batch *last)
{
    pthread_mutex_lock(&ring->lock);
    ring->taken += last != NULL;
    if (ring->taken == ring->wake_at)
        pthread_cond_signal(&ring->moved);
    while (ring->taken == ring->filled && !ring->finished)
        pthread_cond_wait(&ring->moved, &ring->lock);

    struct batch *batch = ring->taken < ring->filled ? &ring->batches[ring->taken % BATCHES] : NULL;
    pthread_mutex_unlock(&ring->lock);
    return batch;
}

/* What the reader wrote is in its own core's cache. Asking for all of it at once is much quicker
 * than waiting for each part in turn. */
static void prefetch_batch(const struct batch *batch)
{
    prefetch(batch->messages, batch->count * sizeof *batch->messages);
    for (size_t i = 0; i < batch->count; i++) {
        const struct mapped_message *mapped = &batch->messages[i].mapped;

        prefetch(mapped->bytes.at, LESSER(mapped->bytes.length, HEAD_BYTES));
        prefetch(mapped->facts.subjects.items,
                 mapped->facts.subjects.count * sizeof(struct subject));
    }
    for (size_t i = 0; i < batch->count; i++) {
        const struct facts *facts = &batch->messages[i].mapped.facts;

        for (size_t k = 0; k < facts->subjects.count; k++)
            prefetch(facts->subjects.items[k].observations.items,
                     facts->subjects.items[k].observations.count * sizeof(struct observation));
    }
}

bool read_ahead(struct operands files, size_t largest_message, const struct mapping *mapping,
                struct memory_messages *kept,
                void (*take)(void *context, const struct message_ahead *message), void *context)
{
    struct ring *ring = xcalloc(1, sizeof *ring);
    pthread_t reader;

    ring->files = files;
    ring->largest_message = largest_message;
    ring->mapping = mapping;
    ring->kept = kept;
    pthread_mutex_init(&ring->lock, NULL);
    pthread_cond_init(&ring->moved, NULL);
    if (pthread_create(&reader, NULL, read_files, ring) != 0)
        out_of_memory();
    for (struct batch *batch = next_batch(ring, NULL); batch; batch = next_batch(ring, batch)) {
        prefetch_batch(batch);
        for (size_t i = 0; i < batch->count; i++)
            take(context, &batch->messages[i]);
    }
    pthread_join(reader, NULL);

    bool all_read = ring->all_read;
    for (size_t i = 0; i < BATCHES; i++)
        arena_free(&ring->batches[i].arena);
    free(ring);
    return all_read;
}
