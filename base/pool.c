#include "base/pool.h"

#include "base/compiler.h"
#include "base/memory.h"

#include <assert.h>
#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdlib.h>

enum { SMALLEST_BLOCK = 40, CHUNK_BYTES = 1024 * 1024 };

struct spare_block {
    struct spare_block *next;
};

struct size_class {
    size_t index, size;
};

/* Sizes are rounded up to 40, 48, 56, 64, 80, 96 and so on: four to each doubling. */
static struct size_class class_of(size_t size)
{
    size_t last_byte = GREATER(size, (size_t)SMALLEST_BLOCK) - 1;
    size_t shift = (size_t)(63 - __builtin_clzll(last_byte)) - 2;
    size_t quarters = last_byte >> shift;

    return (struct size_class){4 * shift + quarters % 4, (quarters + 1) << shift};
}

size_t pool_block_size(size_t size)
{
    return class_of(size).size;
}

static void add_chunk(struct pool *pool, size_t least)
{
    pool->left = GREATER(least, (size_t)CHUNK_BYTES);
    pool->next = xmalloc(pool->left);
    ASAN_POISON_MEMORY_REGION(pool->next, pool->left);
    LIST_APPEND(&pool->chunks, pool->next);
}

void *pool_take(struct pool *pool, size_t size)
{
    if (size > SIZE_MAX / 4)
        out_of_memory();

    struct size_class class = class_of(size);
    struct spare_block *spare = pool->spare[class.index];

    if (spare) {
        ASAN_UNPOISON_MEMORY_REGION(spare, class.size);
        pool->spare[class.index] = spare->next;
        return spare;
    }
    if (class.size > pool->left)
        add_chunk(pool, class.size);
    assert(class.size >= size && class.size <= pool->left);

    char *block = pool->next;
    pool->next += class.size;
    pool->left -= class.size;
    ASAN_UNPOISON_MEMORY_REGION(block, class.size);
    return block;
}

void pool_give_back(struct pool *pool, void *block, size_t size)
{
    struct size_class class = class_of(size);
    struct spare_block *spare = block;

    spare->next = pool->spare[class.index];
    pool->spare[class.index] = spare;
    ASAN_POISON_MEMORY_REGION(block, class.size);
}

void pool_free(struct pool *pool)
{
    for (size_t i = 0; i < pool->chunks.count; i++)
        free(pool->chunks.items[i]);
    free(pool->chunks.items);
    *pool = (struct pool){0};
}
