#include "store/format1/old_store.h"

#include "base/hash.h"
#include "base/memory.h"
#include "store/format1/tail.h"

#include <stdlib.h>
#include <zstd.h>

/* The tables of the main file:
 *
 *   state     one row: the journals' id (0 after a clean stop), the mark, the first day and totals
 *   records   the engine's records, each with a checksum
 *   blocks    messages with their results, some dozens to a Zstandard frame
 *   mentions  an index from patients to blocks, which is not needed here
 *   routes    each destination's name, cursor and counts
 *   queue     runs of slots in Zstandard frames, each named by the position of its last
 *   parked    parked slots, and what became of them */
static const char *const tail_tables[] = {
    "CREATE TEMP TABLE changed_records (key INTEGER PRIMARY KEY, bytes)",
    "CREATE TEMP TABLE tail_slots (route, position, slot, PRIMARY KEY (route, position))",
    "CREATE TEMP TABLE tail_parkings (route, position, slot, parked_at, reason,"
    " PRIMARY KEY (route, position))",
};

static void prepare(struct old_store *store)
{
    struct old_file *main = store->main;

    for (size_t i = 0; i < COUNT_OF(tail_tables); i++)
        old_number(main, tail_tables[i]);
    store->sql.blocks = old_prepare(main, "SELECT bytes FROM blocks ORDER BY first");
    store->sql.keys = old_prepare(
        main, "SELECT key FROM records WHERE key NOT IN (SELECT key FROM changed_records)"
              " UNION ALL SELECT key FROM changed_records WHERE length(bytes) ORDER BY key");
    store->sql.record = old_prepare(main, "SELECT bytes, checksum FROM records WHERE key = ?");
    store->sql.changed_record =
        old_prepare(main, "SELECT bytes FROM changed_records WHERE key = ?");
    store->sql.parked = old_prepare(
        main, "SELECT 0, 0, parked_at, 0, reason, slot FROM tail_parkings"
              " WHERE route = ?1 AND position = ?2"
              " UNION ALL SELECT state, moved_to, parked_at, replaced, reason, slot FROM parked"
              " WHERE route = ?1 AND position = ?2");
    store->sql.run = old_prepare(
        main, "SELECT last, bytes FROM queue WHERE route = ? AND last >= ? ORDER BY last LIMIT 1");
    store->sql.tail_slot =
        old_prepare(main, "SELECT slot FROM tail_slots WHERE route = ? AND position = ?");
}

static void load_state(struct old_store *store)
{
    sqlite3_stmt *row =
        old_prepare(store->main, "SELECT journal_id, mark, first_live_day, messages, results,"
                                 " refused, quarantined, conflicts FROM state");

    if (!old_next(store->main, row)) {
        old_file_damaged(store->main, "its state is missing");
        return;
    }
    store->journal_id = sqlite3_column_int64(row, 0);
    store->last_commit = (uint64_t)sqlite3_column_int64(row, 1);
    store->first_live_day = sqlite3_column_int64(row, 2);
    store->totals = (struct old_totals){
        sqlite3_column_int64(row, 3), sqlite3_column_int64(row, 4), sqlite3_column_int64(row, 5),
        sqlite3_column_int64(row, 6), sqlite3_column_int64(row, 7),
    };
}

struct old_queue *old_store_queue(struct old_store *store, uint32_t route_key)
{
    for (size_t i = 0; i < store->queues.count; i++) {
        if (store->queues.items[i].route.key == route_key)
            return &store->queues.items[i];
    }
    LIST_APPEND(&store->queues, (struct old_queue){.route.key = route_key});
    return &store->queues.items[store->queues.count - 1];
}

/* Routes had no checksum. But a run was deleted as soon as the cursor had passed it, so one that is
 * still there shows a cursor that has jumped. */
static void load_routes(struct old_store *store)
{
    sqlite3_stmt *row =
        old_prepare(store->main,
                    "SELECT key, queued, cursor, cancelled, parked, name, cursor > queued OR EXISTS"
                    " (SELECT 1 FROM queue WHERE route = key AND last <= cursor) FROM routes");

    while (old_next(store->main, row)) {
        uint32_t key = (uint32_t)sqlite3_column_int64(row, 0);

        old_store_queue(store, key)->route = (struct old_route){
            .key = key,
            .queued = sqlite3_column_int64(row, 1),
            .cursor = sqlite3_column_int64(row, 2),
            .cancelled = sqlite3_column_int64(row, 3),
            .parked = sqlite3_column_int64(row, 4),
            .name = arena_copy(&store->names, old_bytes(row, 5)),
        };
        if (sqlite3_column_int(row, 6))
            old_file_damaged(store->main, "a queue's cursor is past results that are waiting");
    }
}

static bool load(struct old_store *store, const char *folder, struct error *err)
{
    prepare(store);
    load_state(store);
    load_routes(store);
    if (!old_store_check(store, err))
        return false;
    if (folder)
        return old_tail_load(store, folder, err);
    return !store->journal_id ||
           FAIL(err, "%s is part of a running store, not a backup", store->main->path);
}

struct old_store *old_store_open(const char *path, const char *folder, struct error *err)
{
    struct old_store *store = xcalloc(1, sizeof *store);

    store->main = old_file_open(path, true);
    if (load(store, folder, err))
        return store;
    old_store_close(store);
    return NULL;
}

void old_store_close(struct old_store *store)
{
    if (!store)
        return;
    old_file_close(store->main);
    for (size_t i = 0; i < store->queues.count; i++)
        buffer_free(&store->queues.items[i].run);
    free(store->queues.items);
    buffer_free(&store->tail_messages);
    buffer_free(&store->block);
    arena_free(&store->names);
    arena_free(&store->lists);
    free(store);
}

bool old_store_check(const struct old_store *store, struct error *err)
{
    return old_file_check(store->main, err);
}

void old_store_watch(struct old_store *store, int (*should_stop)(void *context), void *context)
{
    enum { STEPS_BETWEEN_CALLS = 200 };

    sqlite3_progress_handler(store->main->handle, STEPS_BETWEEN_CALLS, should_stop, context);
}

void old_store_verify(struct old_store *store)
{
    sqlite3_stmt *row = old_prepare(store->main, "PRAGMA main.integrity_check(1)");

    if (!old_next(store->main, row) || !text_is(old_bytes(row, 0), "ok"))
        old_file_damaged(store->main, "its pages are inconsistent");
    sqlite3_finalize(row);
}

static int64_t expanded_size(struct old_file *main, const char *sql)
{
    sqlite3_stmt *row = old_prepare(main, sql);
    int64_t size = 0;

    while (old_next(main, row)) {
        struct text frame = old_bytes(row, 0);
        unsigned long long length = ZSTD_getFrameContentSize(frame.at, frame.length);

        size += length <= INT32_MAX ? (int64_t)length : 0;
    }
    return size;
}

struct old_size old_store_measure(struct old_store *store)
{
    struct old_file *main = store->main;
    int64_t first = old_number(main, "SELECT min(first) FROM blocks");
    int64_t tail_bytes = old_number(main, "SELECT sum(length(slot)) FROM tail_slots");

    return (struct old_size){
        .records = old_number(main, "SELECT count(*) FROM records") +
                   old_number(main, "SELECT count(*) FROM changed_records"),
        .record_bytes = old_number(main, "SELECT sum(length(bytes)) FROM records") +
                        old_number(main, "SELECT sum(length(bytes)) FROM changed_records"),
        .messages = store->totals.messages - GREATER(first - 1, 0),
        .block_bytes =
            expanded_size(main, "SELECT bytes FROM blocks") + (int64_t)store->tail_messages.length,
        .oru_bytes = expanded_size(main, "SELECT bytes FROM queue") + tail_bytes +
                     old_number(main, "SELECT sum(length(slot)) FROM parked"),
    };
}

bool old_store_next_key(struct old_store *store, int64_t *key)
{
    if (!old_next(store->main, store->sql.keys))
        return false;
    *key = sqlite3_column_int64(store->sql.keys, 0);
    return true;
}

static bool get_record(void *context, int64_t key, struct text *bytes, struct error *err)
{
    struct old_store *store = context;

    *bytes = NO_TEXT;
    if (old_next(store->main, old_query(store->sql.changed_record, key, 0))) {
        *bytes = old_bytes(store->sql.changed_record, 0);
    } else if (old_next(store->main, old_query(store->sql.record, key, 0))) {
        *bytes = old_bytes(store->sql.record, 0);
        if (sqlite3_column_int64(store->sql.record, 1) !=
            (uint32_t)hash_text(*bytes, (uint64_t)key) >> 1)
            old_file_damaged(store->main, "a patient record fails its checksum");
    }
    return old_store_check(store, err);
}

struct record_source old_store_records(struct old_store *store)
{
    return (struct record_source){.context = store, .get = get_record};
}

/* The tail's messages are the last block. */
static bool load_block(struct old_store *store)
{
    if (store->in_tail)
        return false;
    store->in_tail = !old_next(store->main, store->sql.blocks);
    store->unread.rest =
        store->in_tail ? buffer_text(&store->tail_messages)
                       : old_expand(store->main, &store->block, old_bytes(store->sql.blocks, 0));
    return !store->main->failed;
}

bool old_store_next_message(struct old_store *store, struct old_message *message)
{
    while (!store->unread.rest.length) {
        if (!load_block(store))
            return false;
    }
    arena_reset(&store->lists);
    old_message_unpack(&store->unread, &store->lists, message);
    if (store->unread.damaged)
        old_file_damaged(store->main, "a stored message cannot be read");
    else if (message->number <= store->last_number || message->number > store->totals.messages)
        old_file_damaged(store->main, "its messages are out of order");
    store->last_number = message->number;
    return !store->main->failed;
}
