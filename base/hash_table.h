/* hash_table.h - the project's one hash table, from 64-bit keys to pointers or numbers. A zeroed
 * one is empty. To look up a text, use its hash as the key, as analysis/lookup.c does.
 *
 * It is open-addressed, so that a look-up usually touches one line of the processor's cache, and an
 * entry needs no allocation or header of its own, as it would in uthash. */
#pragma once

#include "base/arena.h"

#include <assert.h>
#include <stdint.h>

/* NULL or 0 means that there is none, and so cannot be stored. */
union hash_value {
    void *item;
    uintptr_t number;
};

struct hash_slot {
    uint64_t key;
    union hash_value value;
};

struct hash_table {
    struct hash_slot *slots;
    size_t count, capacity; /* the capacity is a power of two, and at least twice the count */
    struct arena *arena;    /* if set, the slots are put there, and need no freeing */
};

/* Keys often count up, so four neighbours start side by side, in one line of the cache. */
static inline size_t hash_table_home(const struct hash_table *table, uint64_t key)
{
    uint64_t group = (key >> 2) * 0x9e3779b97f4a7c15U >> 32;

    return (group << 2 | (key & 3)) & (table->capacity - 1);
}

/* The key's slot, or the free one where it belongs. The table must have slots. */
static inline struct hash_slot *hash_table_slot(const struct hash_table *table, uint64_t key)
{
    size_t at = hash_table_home(table, key);

    while (table->slots[at].value.number && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

static inline union hash_value hash_table_get(const struct hash_table *table, uint64_t key)
{
    return table->count ? hash_table_slot(table, key)->value : (union hash_value){0};
}

void hash_table_grow(struct hash_table *table);

/* Replaces any value that the key had. */
static inline void hash_table_put(struct hash_table *table, uint64_t key, union hash_value value)
{
    assert(value.number);
    if (2 * table->count >= table->capacity)
        hash_table_grow(table);

    struct hash_slot *slot = hash_table_slot(table, key);

    table->count += !slot->value.number;
    *slot = (struct hash_slot){key, value};
}

/* The key must be there. */
void hash_table_remove(struct hash_table *table, uint64_t key);
void hash_table_free(struct hash_table *table);
