#include "base/hash_table.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

void hash_table_grow(struct hash_table *table)
{
    struct hash_table old = *table;

    table->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    table->slots = table->arena ? arena_zeroed(table->arena, table->capacity, sizeof *table->slots)
                                : xcalloc(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].value.number)
            *hash_table_slot(table, old.slots[i].key) = old.slots[i];
    }
    hash_table_free(&old);
}

/* A search stops at a free slot, so each later entry that was put past the gap moves into it. */
void hash_table_remove(struct hash_table *table, uint64_t key)
{
    assert(hash_table_get(table, key).number);

    size_t mask = table->capacity - 1;
    size_t gap = (size_t)(hash_table_slot(table, key) - table->slots);

    for (size_t at = (gap + 1) & mask; table->slots[at].value.number; at = (at + 1) & mask) {
        size_t past_home = (at - hash_table_home(table, table->slots[at].key)) & mask;

        if (past_home >= ((at - gap) & mask)) {
            table->slots[gap] = table->slots[at];
            gap = at;
        }
    }
    table->slots[gap] = (struct hash_slot){0};
    table->count--;
}

void hash_table_free(struct hash_table *table)
{
    if (!table->arena)
        free(table->slots);
    *table = (struct hash_table){.arena = table->arena};
}
