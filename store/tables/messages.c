/* messages.c - the table `messages`. */
#include "base/memory.h"
#include "base/order.h"
#include "scoring/state/records/seen.h"
#include "store/seal.h"
#include "store/tables/entries.h"
#include "store/tables/row.h"

#include <stdlib.h>

enum {
    MESSAGE_NUMBER,
    MESSAGE_RECEIVED,
    MESSAGE_SENT,
    MESSAGE_FLAGS,
    MESSAGE_DOUBTS,
    MESSAGE_CAUSE,
    MESSAGE_VERSION,
    MESSAGE_CONFIGURATION,
    MESSAGE_FINGERPRINT_0,
    MESSAGE_FINGERPRINT_1,
    MESSAGE_CONTENT_TIME,
    MESSAGE_FIRST_RESULT,
    MESSAGE_RESULT_COUNT,
    MESSAGE_PATIENTS,
    MESSAGE_SEALED,
};

struct held_entry *held_entry_new(void)
{
    return xcalloc(1, sizeof(struct held_entry));
}

void held_entry_free(struct held_entry *held)
{
    if (!held)
        return;
    buffer_free(&held->plain);
    arena_free(&held->arena);
    free(held);
}

/* Puts the mentions in order, with one for each patient. */
static void tidy_mentions(struct stored_entry *entry)
{
    size_t count = entry->mention_count;

    if (count < 2)
        return;
    qsort(entry->mentions, count, sizeof *entry->mentions, by_leading_int64);
    entry->mention_count = 1;
    for (size_t i = 1; i < count; i++) {
        struct entry_mention *last = &entry->mentions[entry->mention_count - 1];

        if (last->patient_key == entry->mentions[i].patient_key)
            last->by_result_only &= entry->mentions[i].by_result_only;
        else
            entry->mentions[entry->mention_count++] = entry->mentions[i];
    }
}

const struct entry_mention *entry_mention_of(const struct stored_entry *entry, int64_t patient_key)
{
    if (!entry->mention_count)
        return NULL;
    return bsearch(&(struct entry_mention){patient_key}, entry->mentions, entry->mention_count,
                   sizeof *entry->mentions, by_leading_int64);
}

/* A message about several patients, or none, must be erasable by itself. */
static int64_t owner_of(const struct stored_entry *entry)
{
    int64_t owner = OWN_KEY;

    for (size_t i = 0; i < entry->mention_count; i++) {
        if (entry->mentions[i].by_result_only)
            continue;
        if (owner != OWN_KEY)
            return OWN_KEY;
        owner = entry->mentions[i].patient_key;
    }
    return owner > 0 ? owner : OWN_KEY;
}

static struct db_value seal_message(struct store *store, const struct stored_entry *entry)
{
    struct buffer *plain = &store->plain;

    if (!entry->message.length && !entry->refusal.length)
        return NO_VALUE;
    plain->length = 0;
    pack_text(plain, entry->control_id);
    pack_text(plain, entry->refusal);
    buffer_add(plain, entry->message);
    return BYTES(seal(store, owner_of(entry), buffer_text(plain)));
}

static void insert(struct store *store, const struct stored_entry *entry)
{
    struct db_value sealed = seal_message(store, entry);
    struct buffer *patients = &store->plain;

    patients->length = 0;
    for (size_t i = 0; i < entry->mention_count; i++) {
        struct entry_mention mention = entry->mentions[i];

        pack_unsigned(patients, (uint64_t)mention.patient_key * 2 + mention.by_result_only);
    }
    row_insert(store, TABLE_MESSAGES,
               ROW(NUMBER(entry->number), NUMBER(entry->received), time_value(entry->sent),
                   NUMBER(entry->flags), NUMBER(entry->doubts), NUMBER(entry->cause),
                   WORDS(entry->version), NUMBER(entry->config_digest),
                   NUMBER(entry->fingerprint[0]), NUMBER(entry->fingerprint[1]),
                   NUMBER(entry->content_time), NUMBER(entry->first_result),
                   NUMBER(entry->result_count), BYTES(buffer_text(patients)), sealed));
    store->backlog += entry->message.length;
}

void entry_add(struct store *store, const struct stored_entry *entry,
               const struct stored_result *results, size_t result_count)
{
    struct stored_entry whole = *entry;

    whole.first_result = store->state.last_result + 1;
    whole.result_count = (int64_t)result_count;
    whole.mentions =
        arena_alloc(&store->arena, (entry->mention_count + result_count) * sizeof *whole.mentions);
    for (size_t i = 0; i < entry->mention_count; i++)
        whole.mentions[i] = entry->mentions[i];
    for (size_t i = 0; i < result_count; i++) {
        struct stored_result result = results[i];

        result.number = ++store->state.last_result;
        result_add(store, entry, &result);
        whole.mentions[whole.mention_count++] = (struct entry_mention){result.patient_key, true};
    }
    tidy_mentions(&whole);
    insert(store, &whole);
    store->state.last_message = entry->number;
    mentions_add(store, &whole);
}

static void unpack_mentions(struct held_entry *held, struct text packed)
{
    struct stored_entry *entry = &held->entry;

    entry->mentions = arena_alloc(&held->arena, packed.length * sizeof *entry->mentions);
    for (struct unpacker in = {packed}; in.rest.length;) {
        uint64_t word = unpack_unsigned(&in);

        entry->mentions[entry->mention_count++] =
            (struct entry_mention){(int64_t)(word / 2), word % 2};
    }
}

/* All but what is sealed. */
static void take_columns(const struct row *row, struct held_entry *held)
{
    arena_reset(&held->arena);
    held->entry = (struct stored_entry){
        .number = row_number(row, MESSAGE_NUMBER),
        .received = row_number(row, MESSAGE_RECEIVED),
        .sent = row_time(row, MESSAGE_SENT),
        .flags = (unsigned)row_number(row, MESSAGE_FLAGS),
        .doubts = (unsigned)row_number(row, MESSAGE_DOUBTS),
        .cause = row_number(row, MESSAGE_CAUSE),
        .version = arena_copy(&held->arena, row_bytes(row, MESSAGE_VERSION)),
        .config_digest = (uint64_t)row_number(row, MESSAGE_CONFIGURATION),
        .fingerprint = {(uint64_t)row_number(row, MESSAGE_FINGERPRINT_0),
                        (uint64_t)row_number(row, MESSAGE_FINGERPRINT_1)},
        .content_time = row_number(row, MESSAGE_CONTENT_TIME),
        .first_result = row_number(row, MESSAGE_FIRST_RESULT),
        .result_count = row_number(row, MESSAGE_RESULT_COUNT),
    };
    unpack_mentions(held, row_bytes(row, MESSAGE_PATIENTS));
}

static bool take_entry(struct store *store, const struct row *row, struct held_entry *held)
{
    struct stored_entry *entry = &held->entry;
    struct text sealed = row_bytes(row, MESSAGE_SEALED);

    take_columns(row, held);
    held->key_number = sealed_key(sealed);
    if (!unseal(store, sealed, &held->plain))
        return false;

    struct unpacker in = {buffer_text(&held->plain)};

    entry->control_id = unpack_text(&in);
    entry->refusal = unpack_text(&in);
    entry->message = in.rest;
    return true;
}

bool entry_read(struct store *store, int64_t number, struct held_entry *held)
{
    struct cursor cursor;

    cursor_open_at(&cursor, store, TABLE_MESSAGES, number);

    bool read = cursor_next(&cursor) && take_entry(store, &cursor.row, held);

    cursor_close(&cursor);
    return read;
}

bool entry_next(struct store *store, int64_t patient_key, int64_t *number, struct held_entry *held)
{
    struct cursor cursor;
    int64_t next = *number;
    bool found = false;

    if (patient_key) {
        while (!found && (next = mention_after(store, patient_key, next)))
            found = entry_read(store, next, held);
    } else {
        cursor_open_range(&cursor, store, TABLE_MESSAGES, next + 1, INT64_MAX);
        while (!found && cursor_next(&cursor))
            found = take_entry(store, &cursor.row, held);
        cursor_close(&cursor);
    }
    if (found)
        *number = held->entry.number;
    return found;
}

/* A record that cannot be read has been noted as damage, or has failed the store. */
static void add_fingerprint_again(struct workspace *workspace, const struct stored_entry *entry)
{
    struct error noted;

    if (!entry->fingerprint[0] && !entry->fingerprint[1])
        return;
    workspace_begin(workspace);
    seen_add(workspace, entry->fingerprint, entry->content_time, entry->flags & ENTRY_IMPORTED,
             entry->flags & ENTRY_QUARANTINED);
    (void)!workspace_commit(workspace, &noted);
}

void entries_note_unindexed(struct store *store)
{
    struct held_entry *held = held_entry_new();
    struct workspace workspace = {.source = store_records(store)};
    struct cursor cursor;

    store->unindexed.count = 0;
    cursor_open_range(&cursor, store, TABLE_MESSAGES, store->state.last_indexed + 1, INT64_MAX);
    while (cursor_next(&cursor)) {
        take_columns(&cursor.row, held);
        mentions_note(store, &held->entry);
        if (store->holds_lock)
            add_fingerprint_again(&workspace, &held->entry);
    }
    workspace_free(&workspace);
    held_entry_free(held);
}

/* It is deleted and added again, as a row that merely shrinks would free no page. */
void entry_replace(struct store *store, const struct held_entry *held,
                   const struct stored_entry *changed)
{
    const struct stored_entry *old = &held->entry;
    struct stored_entry new = *changed;
    bool has_use = new.message.length || new.refusal.length || results_remain(store, &new);

    if (!has_use)
        new.mention_count = 0;
    tidy_mentions(&new);
    mentions_replace(store, old, &new);
    db_run(store_writing(store), "DELETE FROM messages WHERE number = ?1",
           VALUES(NUMBER(old->number)));
    seal_release(store, held->key_number);
    if (has_use || new.fingerprint[0] || new.fingerprint[1])
        insert(store, &new);
    store->state.changed = true; /* this may have been the last number */
}
