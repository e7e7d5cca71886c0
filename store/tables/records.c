/* records.c - the engine's record source: a cache in front of the table `records`.
 * A changed record stays in memory until the commit, so it is written once for many messages.
 *
 * The records of fingerprints stay longer. They are an index of `messages`, as `mentions` is, and
 * would add a page to the commit for each sender. So they are saved only with the table `state`,
 * which says how far the indexes reach, and after a crash the rest is made from the messages. */
#include "base/hash_table.h"
#include "base/memory.h"
#include "store/seal.h"
#include "store/tables/entries.h"
#include "store/tables/row.h"

#include <stdlib.h>
#include <utlist.h>

enum { MOST_SAVED_BYTES = 4 << 20, MOST_CHANGED_BYTES = 1 << 20 };

struct cached_record {
    struct cached_record *prev, *next;
    int64_t key, owner;
    uint64_t ticket; /* of the commit that saves it */
    bool changed;
    size_t length;
    char bytes[];
};

struct record_list {
    struct cached_record *oldest;
    size_t count, bytes;
};

struct record_cache {
    struct hash_table table;
    struct record_list saved, changed, redoable;
    size_t most_saved; /* 0 bounds them by size instead */
    bool read_only;    /* so what is put stays in memory */
    int64_t reads;
    uint64_t last_evicted; /* the greatest ticket: every later change is in the cache */
};

void records_open(struct store *store, size_t most_cached, bool read_only)
{
    store->records = xmalloc(sizeof *store->records);
    *store->records = (struct record_cache){.most_saved = most_cached, .read_only = read_only};
}

static struct text bytes_of(const struct cached_record *record)
{
    return (struct text){record->bytes, record->length};
}

static struct cached_record *find(const struct record_cache *cache, int64_t key)
{
    return hash_table_get(&cache->table, (uint64_t)key).item;
}

static struct record_list *list_of(struct record_cache *cache, const struct cached_record *record)
{
    if (!record->changed)
        return &cache->saved;
    return record->owner == REDOABLE_RECORD ? &cache->redoable : &cache->changed;
}

static void enlist(struct record_cache *cache, struct cached_record *record)
{
    struct record_list *list = list_of(cache, record);

    DL_APPEND(list->oldest, record);
    list->count++;
    list->bytes += sizeof *record + record->length;
}

/* The analyser cannot tell that a record is in the table, and in the list that it names. */
/* NOLINTBEGIN(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc) */
static void delist(struct record_cache *cache, struct cached_record *record)
{
    struct record_list *list = list_of(cache, record);

    DL_DELETE(list->oldest, record);
    list->count--;
    list->bytes -= sizeof *record + record->length;
}

static void evict(struct record_cache *cache, struct cached_record *record)
{
    delist(cache, record);
    hash_table_remove(&cache->table, (uint64_t)record->key);
    free(record);
}

/* The newest always stays, as a caller may be about to use it. */
static void trim(struct record_cache *cache)
{
    while (cache->saved.count > 1 && (cache->most_saved ? cache->saved.count > cache->most_saved
                                                        : cache->saved.bytes > MOST_SAVED_BYTES)) {
        cache->last_evicted = GREATER(cache->last_evicted, cache->saved.oldest->ticket);
        evict(cache, cache->saved.oldest);
    }
}

void records_forget(struct store *store)
{
    struct record_cache *cache = store->records;

    while (cache->saved.oldest)
        evict(cache, cache->saved.oldest);
    while (cache->changed.oldest)
        evict(cache, cache->changed.oldest);
    while (cache->redoable.oldest)
        evict(cache, cache->redoable.oldest);
    hash_table_free(&cache->table);
}

static struct cached_record *keep(struct record_cache *cache, int64_t key, int64_t owner,
                                  struct text bytes, bool changed)
{
    struct cached_record *old = find(cache, key);
    struct cached_record *record = xmalloc(sizeof *record + bytes.length);

    *record = (struct cached_record){
        .key = key, .owner = owner, .changed = changed, .length = bytes.length};
    if (bytes.length)
        memcpy(record->bytes, bytes.at, bytes.length);
    hash_table_put(&cache->table, (uint64_t)key, (union hash_value){record});
    enlist(cache, record);
    if (old)
        delist(cache, old);
    free(old);
    return record;
}

static void save_record(struct store *store, struct row_batch *batch,
                        const struct cached_record *record)
{
    if (record->length) {
        int64_t owner = record->owner == REDOABLE_RECORD ? NO_OWNER : record->owner;

        row_batch_add(batch, NUMBER(record->key), BYTES(seal(store, owner, bytes_of(record))));
        return;
    }
    db_run(store_writing(store), "DELETE FROM records WHERE key = ?1", VALUES(NUMBER(record->key)));
    if (record->key > 0 && record->key == record->owner)
        seal_destroy_owner(store, record->owner);
}

static void save_list(struct store *store, struct row_batch *batch, struct record_list *list)
{
    while (list->oldest) {
        struct cached_record *record = list->oldest;

        save_record(store, batch, record);
        store->backlog += record->length;
        delist(store->records, record);
        record->changed = false;
        record->ticket = store->ticket;
        enlist(store->records, record);
    }
}

void records_save(struct store *store)
{
    struct record_cache *cache = store->records;
    struct row_batch batch =
        ROW_BATCH(store, "records",
                  "(key) DO UPDATE SET sealed = excluded.sealed, checksum = excluded.checksum");

    save_list(store, &batch, &cache->changed);
    if (store->state.changed)
        save_list(store, &batch, &cache->redoable);
    row_batch_end(&batch);
    trim(cache);
}
/* NOLINTEND(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc) */

void records_add_status(const struct store *store, struct store_status *status)
{
    status->cached_records = (int64_t)store->records->table.count;
    status->record_reads = store->records->reads;
}

static struct cached_record *load(struct store *store, int64_t key)
{
    struct cursor cursor;

    store->records->reads++;
    store->opened.length = 0;
    store_allow_lag(store, store->records->last_evicted);
    cursor_open_at(&cursor, store, TABLE_RECORDS, key);

    bool readable = cursor_next(&cursor) ? unseal(store, row_bytes(&cursor.row, 1), &store->opened)
                                         : !cursor.met_damage;

    cursor_close(&cursor);
    store_forbid_lag(store);
    if (!readable || store->failed)
        return NULL;
    return keep(store->records, key, NO_OWNER, buffer_text(&store->opened), false);
}

static bool get_record(void *context, int64_t key, struct text *bytes, struct error *err)
{
    struct store *store = context;
    struct record_cache *cache = store->records;
    struct cached_record *record = store->failed ? NULL : find(cache, key);

    if (!record) {
        record = load(store, key);
        trim(cache);
    } else if (!record->changed) {
        delist(cache, record);
        enlist(cache, record);
    }
    if (record)
        *bytes = bytes_of(record);
    else
        *err = store->error;
    return record;
}

static void put_record(void *context, int64_t key, int64_t owner, struct text bytes)
{
    struct store *store = context;
    struct record_cache *cache = store->records;

    if (store->failed)
        return;
    keep(cache, key, owner, bytes, true);
    if (cache->read_only || cache->changed.bytes + cache->redoable.bytes <= MOST_CHANGED_BYTES)
        return;
    store->state.changed = true;
    records_save(store);
}

static bool can_be_replayed(const struct stored_entry *entry, int64_t patient_key)
{
    const struct entry_mention *mention = entry_mention_of(entry, patient_key);

    return entry->message.length && mention && !mention->by_result_only &&
           !(entry->flags & (ENTRY_REFUSED | ENTRY_QUARANTINED | ENTRY_REDACTED));
}

static bool next_message(void *context, int64_t patient_key, int64_t after,
                         struct past_message *message, struct error *err)
{
    struct store *store = context;

    if (!store->past)
        store->past = held_entry_new();

    const struct stored_entry *entry = &store->past->entry;

    *message = (struct past_message){0};
    store->met_damage = false;
    while (!message->number && entry_next(store, patient_key, &after, store->past)) {
        if (can_be_replayed(entry, patient_key))
            *message = (struct past_message){after, entry->received, entry->flags & ENTRY_IMPORTED,
                                             entry->message};
    }
    return store_outcome(store, err);
}

static int64_t last_message(void *context)
{
    return ((const struct store *)context)->state.last_message;
}

struct record_source store_records(struct store *store)
{
    return (struct record_source){store, get_record, put_record, next_message, last_message};
}
