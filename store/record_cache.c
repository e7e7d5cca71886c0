#include "store/record_cache.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>

#define uthash_fatal(message) out_of_memory()
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits(key, length))
#include <uthash.h>
#include <utlist.h>

/* uthash lets chains reach ten before it grows, and each link is a miss in the processor's cache.
 * So start with about as many buckets as the cache holds records. */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS_LOG2 13U
#define HASH_INITIAL_NUM_BUCKETS (1U << HASH_INITIAL_NUM_BUCKETS_LOG2)

enum { MOST_UNPINNED_BYTES = 1536 << 10 };

struct cached_record {
    UT_hash_handle hh;
    int64_t key;
    uint64_t ticket; /* of its last change while it is pinned, and otherwise 0 */
    struct cached_record *prev, *next;
    char *bytes;
    size_t length;
};

static struct text bytes_of(const struct cached_record *record)
{
    return (struct text){record->bytes, record->length};
}

static uint32_t checksum(int64_t key, struct text bytes)
{
    return (uint32_t)hash_text(bytes, (uint64_t)key) >> 1;
}

static struct cached_record *find(const struct record_cache *cache, int64_t key)
{
    struct cached_record *record = NULL;

    HASH_FIND(hh, cache->table, &key, sizeof key, record);
    return record;
}

static void enlist(struct record_cache *cache, struct cached_record *record)
{
    if (record->ticket) {
        DL_APPEND(cache->pinned, record);
        cache->pinned_count++;
        cache->pinned_bytes += sizeof *record + record->length;
    } else {
        DL_APPEND(cache->unpinned, record);
        cache->unpinned_count++;
        cache->unpinned_bytes += sizeof *record + record->length;
    }
}

/* The analyser cannot tell that a record is in the table, and in the list that its ticket names. */
/* NOLINTBEGIN(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc) */
static void delist(struct record_cache *cache, struct cached_record *record)
{
    if (record->ticket) {
        DL_DELETE(cache->pinned, record);
        cache->pinned_count--;
        cache->pinned_bytes -= sizeof *record + record->length;
    } else {
        DL_DELETE(cache->unpinned, record);
        cache->unpinned_count--;
        cache->unpinned_bytes -= sizeof *record + record->length;
    }
}

static void evict(struct record_cache *cache, struct cached_record *record)
{
    delist(cache, record);
    HASH_DELETE(hh, cache->table, record);
    free(record->bytes);
    free(record);
}

/* The newest always stays, as a caller may be about to use it. */
static void trim(struct record_cache *cache)
{
    while (cache->unpinned_count > 1 &&
           (cache->most_unpinned ? cache->unpinned_count > cache->most_unpinned
                                 : cache->unpinned_bytes > MOST_UNPINNED_BYTES))
        evict(cache, cache->unpinned);
}
/* NOLINTEND(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc) */

static struct cached_record *keep(struct record_cache *cache, int64_t key, struct text bytes,
                                  uint64_t ticket)
{
    struct cached_record *record = find(cache, key);

    if (record) {
        delist(cache, record);
    } else {
        record = xcalloc(1, sizeof *record);
        record->key = key;
        HASH_ADD(hh, cache->table, key, sizeof key, record);
    }
    if (!record->bytes || bytes.length != record->length) {
        free(record->bytes);
        record->bytes = xmalloc(bytes.length + 1);
    }
    if (bytes.length)
        memcpy(record->bytes, bytes.at, bytes.length);
    record->length = bytes.length;
    record->ticket = ticket;
    enlist(cache, record);
    return record;
}

static struct text checked_bytes(struct database *db, struct rows *row, int64_t key)
{
    struct text bytes = column_bytes(row, 1);

    if (column_number(row, 0) != checksum(key, bytes))
        db_damaged(db, "a patient record fails its checksum");
    return bytes;
}

void records_verify(struct database *db)
{
    struct rows *rows = db_query(db, "SELECT checksum, bytes, key FROM records", NULL);

    while (db_next(db, rows))
        checked_bytes(db, rows, column_number(rows, 2));
}

static struct text load(struct record_cache *cache, int64_t key)
{
    struct rows *row = db_query(cache->db, "SELECT checksum, bytes FROM records WHERE key = ?",
                                VALUES(NUMBER(key)));
    struct text bytes = db_next(cache->db, row) ? checked_bytes(cache->db, row, key) : NO_TEXT;

    cache->reads++;
    bytes = db_failed(cache->db) ? NO_TEXT : bytes_of(keep(cache, key, bytes, 0));
    db_finish(row);
    trim(cache);
    return bytes;
}

struct text cache_get(struct record_cache *cache, int64_t key)
{
    struct cached_record *record = find(cache, key);

    if (!record)
        return load(cache, key);
    if (!record->ticket) {
        delist(cache, record);
        enlist(cache, record);
    }
    return bytes_of(record);
}

struct text cache_peek(const struct record_cache *cache, int64_t key, struct text otherwise)
{
    const struct cached_record *record = find(cache, key);

    return record ? bytes_of(record) : otherwise;
}

void cache_set(struct record_cache *cache, int64_t key, struct text bytes, uint64_t ticket)
{
    keep(cache, key, bytes, ticket);
}

void cache_patch(struct record_cache *cache, const struct patch *patch, uint64_t ticket)
{
    struct text before = patch->head || patch->tail ? cache_get(cache, patch->key) : NO_TEXT;
    struct buffer *after = &cache->scratch;

    if (patch->head + patch->tail > before.length) {
        db_damaged(cache->db, "a change does not fit its patient record");
        return;
    }
    after->length = 0;
    buffer_add(after, text_head(before, patch->head));
    buffer_add(after, patch->middle);
    buffer_add(after, text_skip(before, before.length - patch->tail));
    keep(cache, patch->key, buffer_text(after), ticket);
}

void cache_unpin(struct record_cache *cache, uint64_t mark)
{
    while (cache->pinned && cache->pinned->ticket <= mark) {
        struct cached_record *record = cache->pinned;

        delist(cache, record);
        record->ticket = 0;
        enlist(cache, record);
    }
    trim(cache);
}

static int by_key(const struct cached_record *a, const struct cached_record *b)
{
    return (a->key > b->key) - (a->key < b->key);
}

/* In order of key, so that each page of the table is visited once. */
void cache_write(struct record_cache *cache)
{
    DL_SORT(cache->pinned, by_key);
    for (const struct cached_record *record = cache->pinned; record; record = record->next) {
        struct text bytes = bytes_of(record);

        if (bytes.length)
            db_run(cache->db, "REPLACE INTO records VALUES (?, ?, ?)",
                   VALUES(NUMBER(record->key), NUMBER(checksum(record->key, bytes)), BYTES(bytes)));
        else
            db_run(cache->db, "DELETE FROM records WHERE key = ?", VALUES(NUMBER(record->key)));
    }
}

static void free_all(struct cached_record *records)
{
    for (struct cached_record *next = NULL; records; records = next) {
        next = records->next;
        free(records->bytes);
        free(records);
    }
}

void cache_clear(struct record_cache *cache)
{
    HASH_CLEAR(hh, cache->table);
    free_all(cache->pinned);
    free_all(cache->unpinned);
    cache->pinned = cache->unpinned = NULL;
    cache->pinned_count = cache->pinned_bytes = cache->unpinned_count = cache->unpinned_bytes = 0;
    buffer_free(&cache->scratch);
}
