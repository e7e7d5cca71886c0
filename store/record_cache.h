/* record_cache.h - the engine's records in memory, in front of the main file's `records` table.
 * A changed record is pinned until the table has caught up with it; the rest are a bounded cache.
 */
#pragma once

#include "store/database.h"
#include "store/items.h"

struct cached_record;

/* Zero it, then set `db`. Failures stick to that connection. */
struct record_cache {
    struct database *db;
    size_t most_unpinned; /* 0 bounds them by size instead */
    struct cached_record *table;
    struct cached_record *pinned, *unpinned; /* each has its oldest first */
    size_t pinned_count, pinned_bytes, unpinned_count, unpinned_bytes;
    int64_t reads;
    struct buffer scratch;
};

/* An absent record is empty. The bytes last until the cache is next used. */
struct text cache_get(struct record_cache *cache, int64_t key);
/* What is in memory for the key, or else `otherwise`. */
struct text cache_peek(const struct record_cache *cache, int64_t key, struct text otherwise);

/* Both pin the record. Tickets must not go down. */
void cache_set(struct record_cache *cache, int64_t key, struct text bytes, uint64_t ticket);
void cache_patch(struct record_cache *cache, const struct patch *patch, uint64_t ticket);

/* Says that the table holds every change up to this ticket. */
void cache_unpin(struct record_cache *cache, uint64_t mark);
/* Writes the pinned records to the table. */
void cache_write(struct record_cache *cache);
/* Forgets every record. The cache can be used again. */
void cache_clear(struct record_cache *cache);

/* Reads the whole table, to fail the connection if any record is damaged. */
void records_verify(struct database *db);
