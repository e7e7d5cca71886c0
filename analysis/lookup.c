#include "analysis/lookup.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

struct id_slot {
    uint64_t id;
    uint32_t number_plus_one; /* 0 in an empty slot */
};

/* Exports mostly list ids in order, so each four neighbours start in one line of the cache. */
static struct id_slot *slot_for(const struct id_lookup *lookup, uint64_t id)
{
    uint64_t group = (id >> 2) * 0x9e3779b97f4a7c15U >> 32;
    size_t mask = lookup->capacity - 1, at = (group << 2 | (id & 3)) & mask;

    while (lookup->slots[at].number_plus_one && lookup->slots[at].id != id)
        at = (at + 1) & mask;
    return &lookup->slots[at];
}

static void grow(struct id_lookup *lookup)
{
    struct id_lookup old = *lookup;

    lookup->capacity = old.capacity ? 2 * old.capacity : 64;
    lookup->slots = xcalloc(lookup->capacity, sizeof *lookup->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].number_plus_one)
            *slot_for(lookup, old.slots[i].id) = old.slots[i];
    }
    free(old.slots);
}

uint32_t id_lookup_add(struct id_lookup *lookup, uint64_t id)
{
    if (2 * lookup->count >= lookup->capacity)
        grow(lookup);

    struct id_slot *slot = slot_for(lookup, id);

    if (!slot->number_plus_one)
        *slot = (struct id_slot){id, (uint32_t)++lookup->count};
    return slot->number_plus_one - 1;
}

uint32_t id_lookup_find(const struct id_lookup *lookup, uint64_t id)
{
    return lookup->count ? slot_for(lookup, id)->number_plus_one - 1 : NOT_FOUND;
}

void id_lookup_free(struct id_lookup *lookup)
{
    free(lookup->slots);
    *lookup = (struct id_lookup){0};
}

/* A text whose hash belongs to another takes the next free one. */
static uint32_t find_text(const struct text_lookup *lookup, struct text text, uint64_t *hash)
{
    for (*hash = hash_text(text, 0);; ++*hash) {
        uint32_t number = id_lookup_find(&lookup->hashes, *hash);

        if (number == NOT_FOUND || text_equal(lookup->items[number], text))
            return number;
    }
}

uint32_t text_lookup_find(const struct text_lookup *lookup, struct text text)
{
    uint64_t hash;

    return find_text(lookup, text, &hash);
}

uint32_t text_lookup_add(struct text_lookup *lookup, struct text text)
{
    uint64_t hash;
    uint32_t number = find_text(lookup, text, &hash);

    if (number != NOT_FOUND)
        return number;
    LIST_APPEND(lookup, arena_copy(&lookup->arena, text));
    return id_lookup_add(&lookup->hashes, hash);
}

uint32_t text_lookup_format(struct text_lookup *lookup, const char *format, va_list arguments)
{
    char text[1024];

    vsnprintf(text, sizeof text, format, arguments);
    return text_lookup_add(lookup, text_of(text));
}

static int by_text(const void *a, const void *b, void *texts)
{
    const struct text *items = texts;

    return strcmp(items[*(const uint32_t *)a].at, items[*(const uint32_t *)b].at);
}

uint32_t *text_lookup_order(const struct text_lookup *lookup)
{
    uint32_t *order = xcalloc(lookup->count + 1, sizeof *order);

    for (uint32_t i = 0; i < lookup->count; i++)
        order[i] = i;
    qsort_r(order, lookup->count, sizeof *order, by_text, lookup->items);
    return order;
}

void text_lookup_free(struct text_lookup *lookup)
{
    free(lookup->items);
    id_lookup_free(&lookup->hashes);
    arena_free(&lookup->arena);
    *lookup = (struct text_lookup){0};
}
