/* erasing.h - what an erasure needs of the store that holds the lock. admin/erase.c decides what
 * is to go. Changes are committed by store_sync(). */
#pragma once

#include "store/store.h"

struct patient_keys {
    const int64_t *items;
    size_t count;
};

/* Moves *number on to the next entry, or to the next that mentions the key unless that is 0, and
 * gives it; or NULL. It lasts until the next call. Sets *met_damage if it passes a damaged one. */
const struct stored_entry *store_next_entry(struct store *store, int64_t patient_key,
                                            int64_t *number, bool *met_damage);

/* Replaces the entry that was last given, which loses its mentions of these patients and keeps
 * `left` of its message. */
void store_cut_entry(struct store *store, struct patient_keys keys, struct text left);

struct erased_results {
    int64_t results, deliveries; /* the second counts those still waiting or parked */
};

/* Deletes the entry's results for these patients, and adds to the counts. */
void store_erase_results(struct store *store, const struct stored_entry *entry,
                         struct patient_keys keys, struct erased_results *erased);

/* The last step, once their records have been deleted: overwrites their numbers, and destroys their
 * keys. */
void store_erase_identities(struct store *store, struct patient_keys keys);

/* Commits, and empties the log, which holds old copies of pages. If a reader is in the way, *wiped
 * is false, and store_tick() goes on trying. */
MUST_CHECK bool store_wipe(struct store *store, bool *wiped, struct error *err);
