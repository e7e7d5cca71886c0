/* entries.h - the tables of messages, of their patients and of results. */
#pragma once

#include "store/internal.h"

/* messages.c */

/* An entry that was read, with the memory that it points into. */
struct held_entry {
    struct stored_entry entry;
    int64_t key_number;
    struct buffer plain;
    struct arena arena;
};

struct held_entry *held_entry_new(void);
void held_entry_free(struct held_entry *held);

/* Adds the entry and its results, and gives the results their numbers. */
void entry_add(struct store *store, const struct stored_entry *entry,
               const struct stored_result *results, size_t result_count);

/* Reads the first sound entry after *number, or the first that mentions the key unless that is 0,
 * and moves *number to it. */
bool entry_next(struct store *store, int64_t patient_key, int64_t *number, struct held_entry *held);
/* False if it is absent or damaged. */
bool entry_read(struct store *store, int64_t number, struct held_entry *held);
/* Puts a changed copy in its place, or deletes it if the copy holds nothing. */
void entry_replace(struct store *store, const struct held_entry *held,
                   const struct stored_entry *changed);

/* NULL if it has none. */
const struct entry_mention *entry_mention_of(const struct stored_entry *entry, int64_t patient_key);
/* On attaching: makes up, in memory, for the mentions and fingerprints that were not yet saved. */
void entries_note_unindexed(struct store *store);

/* mentions.c */

/* Messages that were refused, quarantined or doubted are indexed under this. */
enum { PROBLEMS_KEY = -1 };

/* The first only remembers the entry's mentions. The second may also save them. */
void mentions_note(struct store *store, const struct stored_entry *entry);
void mentions_add(struct store *store, const struct stored_entry *entry);
void mentions_replace(struct store *store, const struct stored_entry *old,
                      const struct stored_entry *new);
void mentions_save(struct store *store);
/* The number of the key's first entry after this one, or 0. */
int64_t mention_after(struct store *store, int64_t patient_key, int64_t after);

/* alerts.c */

void alert_recall(struct store *store, const struct alert_ticket *ticket, int64_t now);

/* results.c */

void result_add(struct store *store, const struct stored_entry *entry,
                const struct stored_result *stored);
/* Without its deliveries. False if it is absent or damaged. `plain` holds the texts. */
bool result_read(struct store *store, int64_t number, struct stored_result *stored,
                 struct result *result, struct buffer *plain);
void result_add_ward(struct store *store, int64_t number, struct buffer *out);
bool results_remain(struct store *store, const struct stored_entry *entry);
bool result_is_replaced(struct store *store, struct text id);

/* Deletes those of the entry's results that have been replaced, or are no longer waiting or parked,
 * and returns whether that was all of them. */
bool results_expire(struct store *store, const struct stored_entry *entry, int64_t now,
                    int64_t *deleted);

/* Overwrites the patient's numbers, wherever results have them. */
void identities_erase(struct store *store, int64_t patient_key);
void identities_forget(struct store *store);
