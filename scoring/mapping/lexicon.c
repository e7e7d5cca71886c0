#include "scoring/mapping/lexicon.h"

struct lexicon_entry {
    struct text key;
    const void *item;
    struct lexicon_entry *next; /* with the same space and hash */
};

/* FNV-1a. Keys come from the configuration, so no sender can choose ones that collide. */
uint32_t lexicon_hash(unsigned space, struct text key)
{
    uint32_t hash = (2166136261U ^ space) * 16777619U;

    for (size_t i = 0; i < key.length; i++)
        hash = (hash ^ ((unsigned char)key.at[i] | 0x20U)) * 16777619U;
    return hash;
}

static uint64_t table_key(unsigned space, struct text key)
{
    return (uint64_t)space << 32 | lexicon_hash(space, key);
}

void lexicon_put(struct lexicon *lexicon, struct arena *arena, unsigned space, struct text key,
                 const void *item)
{
    struct lexicon_entry *entry = arena_alloc(arena, sizeof *entry);
    uint64_t hash = table_key(space, key);

    /* It goes first, and so hides any earlier entry for the key. */
    *entry = (struct lexicon_entry){arena_copy(arena, key), item,
                                    hash_table_get(&lexicon->entries, hash).item};
    lexicon->entries.arena = arena;
    hash_table_put(&lexicon->entries, hash, (union hash_value){entry});
}

const void *lexicon_get(const struct lexicon *lexicon, unsigned space, struct text key)
{
    if (!lexicon->entries.count)
        return NULL;

    const struct lexicon_entry *entry =
        hash_table_get(&lexicon->entries, table_key(space, key)).item;

    while (entry && !text_equal_any_case(entry->key, key))
        entry = entry->next;
    return entry ? entry->item : NULL;
}
