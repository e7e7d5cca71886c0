#include "analysis/lookup.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

uint32_t id_lookup_add(struct id_lookup *lookup, uint64_t id)
{
    uint32_t number = id_lookup_find(lookup, id);

    if (number != NOT_FOUND)
        return number;
    hash_table_put(&lookup->numbers, id, (union hash_value){.number = ++lookup->count});
    return (uint32_t)lookup->count - 1;
}

uint32_t id_lookup_find(const struct id_lookup *lookup, uint64_t id)
{
    return (uint32_t)hash_table_get(&lookup->numbers, id).number - 1;
}

void id_lookup_free(struct id_lookup *lookup)
{
    hash_table_free(&lookup->numbers);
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
