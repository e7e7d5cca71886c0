#include "store/erasing.h"

#include "store/seal.h"
#include "store/tables/entries.h"

const struct stored_entry *store_next_entry(struct store *store, int64_t patient_key,
                                            int64_t *number, bool *met_damage)
{
    if (!store->past)
        store->past = held_entry_new();
    store->met_damage = false;

    bool found = entry_next(store, patient_key, number, store->past);

    *met_damage |= store->met_damage;
    return found ? &store->past->entry : NULL;
}

void store_cut_entry(struct store *store, struct patient_keys keys, struct text left)
{
    struct held_entry *held = store->past;
    struct stored_entry cut = held->entry;

    cut.mentions = arena_alloc(&held->arena, cut.mention_count * sizeof *cut.mentions);
    cut.mention_count = 0;
    for (size_t i = 0; i < held->entry.mention_count; i++) {
        if (!keys_hold(keys.items, keys.count, held->entry.mentions[i].patient_key))
            cut.mentions[cut.mention_count++] = held->entry.mentions[i];
    }
    if (!text_equal(left, cut.message)) {
        cut.flags |= ENTRY_REDACTED;
        cut.message = left;
        cut.refusal = left.length ? cut.refusal : NO_TEXT;
    }
    entry_replace(store, held, &cut);
}

void store_erase_identities(struct store *store, struct patient_keys keys)
{
    records_save(store);
    for (size_t i = 0; i < keys.count; i++) {
        identities_erase(store, keys.items[i]);
        seal_destroy_owner(store, keys.items[i]);
    }
    store->wipe_wanted = true;
}
