#include "base/arena.h"

#include "base/compiler.h"
#include "base/memory.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>

enum { ALIGNMENT = 8, BLOCK_BYTES = 96 * 1024 };

/* Under AddressSanitizer a poisoned gap follows each allocation, so that overruns still show. */
#if defined(__SANITIZE_ADDRESS__)
enum { GAP = 8 };
#else
enum { GAP = 0 };
#endif

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

static void use_block(struct arena *arena, struct arena_block *block)
{
    ASAN_POISON_MEMORY_REGION(block->bytes, block->size);
    *arena = (struct arena){.blocks = block, .next = block->bytes, .left = block->size};
}

static NEVER_INLINE void add_block(struct arena *arena, size_t least)
{
    size_t size = GREATER(least, (size_t)BLOCK_BYTES);
    struct arena_block *block = xmalloc(sizeof *block + size);

    block->older = arena->blocks;
    block->size = size;
    use_block(arena, block);
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t taken = (size + GAP + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);

    if (taken < size)
        out_of_memory();
    if (taken >= arena->left)
        add_block(arena, taken);

    char *memory = arena->next;
    arena->next += taken;
    arena->left -= taken;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

static size_t array_bytes(size_t count, size_t size)
{
    size_t bytes = 0;

    if (__builtin_mul_overflow(count, size, &bytes))
        out_of_memory();
    return bytes;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = array_bytes(count, size);

    return memset(arena_alloc(arena, bytes), 0, bytes);
}

struct text arena_copy(struct arena *arena, struct text text)
{
    char *copy = arena_alloc(arena, text.length + 1);

    if (text.length)
        memcpy(copy, text.at, text.length);
    copy[text.length] = '\0';
    return (struct text){copy, text.length};
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (items && count < *capacity)
        return items;
    *capacity = count < 4 ? 8 : 2 * count;

    void *larger = arena_alloc(arena, array_bytes(*capacity, size));
    if (items)
        memcpy(larger, items, count * size);
    return larger;
}

/* Frees the blocks from the newest on, and returns the oldest if it is of the ordinary size. */
static struct arena_block *free_all_but_first(struct arena_block *block)
{
    while (block && (block->older || block->size != BLOCK_BYTES)) {
        struct arena_block *older = block->older;

        free(block);
        block = older;
    }
    return block;
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = free_all_but_first(arena->blocks);

    *arena = (struct arena){0};
    if (kept)
        use_block(arena, kept);
}

void arena_free(struct arena *arena)
{
    free(free_all_but_first(arena->blocks));
    *arena = (struct arena){0};
}
