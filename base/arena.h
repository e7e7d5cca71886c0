/* arena.h - many small allocations that end together. A zeroed arena is ready for use. */
#pragma once

#include "base/text.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
};

/* Uninitialised, and aligned for any scalar. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_zeroed(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* The copy is followed by a NUL, so its `at` is also a string. */
struct text arena_copy(struct arena *arena, struct text text);

/* As grow_array(), but the old items stay in the arena until it is reset. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

/* As LIST_APPEND(), for a list that lives in an arena. */
#define ARENA_APPEND(arena, list, value)                                                           \
    do {                                                                                           \
        if ((list)->count >= (list)->capacity)                                                     \
            (list)->items = arena_grow(arena, (list)->items, (list)->count, &(list)->capacity,     \
                                       sizeof(__typeof__(*(list)->items)));                        \
        (list)->items[(list)->count] = (value);                                                    \
        (list)->count++;                                                                           \
    } while (0)

/* Ends every allocation. One block is kept, so an arena that is reused rarely calls malloc. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
