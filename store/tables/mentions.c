/* mentions.c - the table `mentions`, which is the index of messages by patient.
 *
 * Each patient has their own place in it, so it would add a page to every commit. Instead it is
 * brought up to date in batches. A message's row lists its patients too, which is where the rest
 * is found after a crash, and by a reader. */
#include "base/memory.h"
#include "store/tables/entries.h"
#include "store/tables/row.h"

enum { MOST_UNINDEXED = 1024 };

static struct row_batch new_batch(struct store *store)
{
    return (struct row_batch)ROW_BATCH(store, "mentions", "DO NOTHING");
}

void mentions_save(struct store *store)
{
    if (store->state.last_indexed == store->state.last_message)
        return;

    struct row_batch batch = new_batch(store);

    for (size_t i = 0; i < store->unindexed.count; i++)
        row_batch_add(&batch, NUMBER(store->unindexed.items[i].patient_key),
                      NUMBER(store->unindexed.items[i].message));
    row_batch_end(&batch);
    store->unindexed.count = 0;
    store->state.last_indexed = store->state.last_message;
    store->state.changed = true;
}

static bool is_problem(const struct stored_entry *entry)
{
    return entry->flags & ENTRY_PROBLEMS || entry->doubts;
}

static void remove_mention(struct store *store, int64_t patient_key, int64_t message)
{
    db_run(store_writing(store), "DELETE FROM mentions WHERE patient_key = ?1 AND message = ?2",
           VALUES(NUMBER(patient_key), NUMBER(message)));
}

void mentions_note(struct store *store, const struct stored_entry *entry)
{
    if (is_problem(entry))
        LIST_APPEND(&store->unindexed, ((struct unindexed_mention){PROBLEMS_KEY, entry->number}));
    for (size_t i = 0; i < entry->mention_count; i++)
        LIST_APPEND(&store->unindexed,
                    ((struct unindexed_mention){entry->mentions[i].patient_key, entry->number}));
}

void mentions_add(struct store *store, const struct stored_entry *entry)
{
    mentions_note(store, entry);
    if (entry->number - store->state.last_indexed >= MOST_UNINDEXED)
        mentions_save(store);
}

void mentions_replace(struct store *store, const struct stored_entry *old,
                      const struct stored_entry *new)
{
    struct row_batch added = new_batch(store);

    if (old->number > store->state.last_indexed)
        mentions_save(store);
    if (is_problem(old) && !new->message.length && !new->refusal.length)
        remove_mention(store, PROBLEMS_KEY, old->number);
    for (size_t i = 0; i < old->mention_count; i++) {
        if (!entry_mention_of(new, old->mentions[i].patient_key))
            remove_mention(store, old->mentions[i].patient_key, old->number);
    }
    for (size_t i = 0; i < new->mention_count; i++) {
        if (!entry_mention_of(old, new->mentions[i].patient_key))
            row_batch_add(&added, NUMBER(new->mentions[i].patient_key), NUMBER(new->number));
    }
    row_batch_end(&added);
}

int64_t mention_after(struct store *store, int64_t patient_key, int64_t after)
{
    struct cursor cursor;

    cursor_open_within(&cursor, store, TABLE_MENTIONS, patient_key, after + 1);

    int64_t number = cursor_next(&cursor) ? row_number(&cursor.row, 1) : 0;

    cursor_close(&cursor);
    for (size_t i = 0; !number && i < store->unindexed.count; i++) {
        struct unindexed_mention mention = store->unindexed.items[i];

        if (mention.patient_key == patient_key && mention.message > after)
            number = mention.message;
    }
    return number;
}
