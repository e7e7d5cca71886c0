/* pool.h - many small blocks that come and go, packed close together. A zeroed pool is ready for
 * use. Use a pool from one thread at a time. With malloc() instead, `acuity score` is 2% slower. */
#pragma once

#include <stddef.h>

enum { POOL_SIZE_CLASSES = 4 * 64 };

struct pool {
    struct {
        void **items;
        size_t count, capacity;
    } chunks;
    char *next;
    size_t left;
    struct spare_block *spare[POOL_SIZE_CLASSES];
};

/* The size of the block that a request gets: at most a quarter more, or the smallest there is. */
size_t pool_block_size(size_t size);

/* Uninitialised, and aligned for any scalar. */
void *pool_take(struct pool *pool, size_t size) __attribute__((returns_nonnull));

/* `size` is any that gets a block of the same size. The block is kept for the next such request. */
void pool_give_back(struct pool *pool, void *block, size_t size);

/* Ends every block. */
void pool_free(struct pool *pool);
