#include "analysis/validate/names.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>

struct name_slot {
    uint32_t hash;
    uint32_t number_after; /* the number plus one, or 0 for a free slot */
};

static struct name_slot *find_slot(const struct names *names, struct text name, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct name_slot *slot = &names->slots[i & (names->slot_count - 1)];

        if (!slot->number_after ||
            (slot->hash == hash && text_equal(names->items[slot->number_after - 1], name)))
            return slot;
    }
}

static void double_slots(struct names *names)
{
    struct name_slot *old = names->slots;
    size_t old_count = names->slot_count;

    names->slot_count = old_count ? 2 * old_count : 64;
    names->slots = xcalloc(names->slot_count, sizeof *names->slots);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].number_after)
            *find_slot(names, names->items[old[i].number_after - 1], old[i].hash) = old[i];
    }
    free(old);
}

uint32_t names_add(struct names *names, struct text name)
{
    uint32_t hash = (uint32_t)hash_text(name, 0);

    if (2 * names->count >= names->slot_count)
        double_slots(names);
    struct name_slot *slot = find_slot(names, name, hash);

    if (!slot->number_after) {
        LIST_APPEND(names, arena_copy(&names->arena, name));
        *slot = (struct name_slot){hash, (uint32_t)names->count};
    }
    return slot->number_after - 1;
}

uint32_t names_find(const struct names *names, struct text name)
{
    if (!names->count)
        return NO_NAME;
    return find_slot(names, name, (uint32_t)hash_text(name, 0))->number_after - 1;
}

void names_free(struct names *names)
{
    free(names->items);
    free(names->slots);
    arena_free(&names->arena);
}
