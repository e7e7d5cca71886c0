#include "scoring/mapping/lexicon.h"

struct lexicon_slot {
    struct text key;
    const void *item; /* NULL in a free slot */
    uint32_t hash;
    unsigned space;
};

/* FNV-1a. Keys come from the configuration, so no sender can choose ones that collide. */
uint32_t lexicon_hash(unsigned space, struct text key)
{
    uint32_t hash = (2166136261U ^ space) * 16777619U;

    for (size_t i = 0; i < key.length; i++)
        hash = (hash ^ ((unsigned char)key.at[i] | 0x20U)) * 16777619U;
    return hash;
}

/* The key's slot, or the free one where it belongs. */
static struct lexicon_slot *find_slot(const struct lexicon *lexicon, unsigned space,
                                      struct text key, uint32_t hash)
{
    for (size_t i = hash ^ hash >> 15;; i++) {
        struct lexicon_slot *slot = &lexicon->slots[i & (lexicon->capacity - 1)];

        if (!slot->item ||
            (slot->hash == hash && slot->space == space && text_equal_any_case(slot->key, key)))
            return slot;
    }
}

static void grow(struct lexicon *lexicon, struct arena *arena)
{
    struct lexicon old = *lexicon;

    lexicon->capacity = old.capacity ? 4 * old.capacity : 32;
    lexicon->slots = arena_zeroed(arena, lexicon->capacity, sizeof *lexicon->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        struct lexicon_slot slot = old.slots[i];

        if (slot.item)
            *find_slot(lexicon, slot.space, slot.key, slot.hash) = slot;
    }
}

void lexicon_put(struct lexicon *lexicon, struct arena *arena, unsigned space, struct text key,
                 const void *item)
{
    if (2 * lexicon->count >= lexicon->capacity)
        grow(lexicon, arena);

    uint32_t hash = lexicon_hash(space, key);
    struct lexicon_slot *slot = find_slot(lexicon, space, key, hash);
    lexicon->count += !slot->item;
    *slot = (struct lexicon_slot){arena_copy(arena, key), item, hash, space};
}

const void *lexicon_get(const struct lexicon *lexicon, unsigned space, struct text key)
{
    if (!lexicon->count)
        return NULL;
    return find_slot(lexicon, space, key, lexicon_hash(space, key))->item;
}
