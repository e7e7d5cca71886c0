/* old_store.h - a store of format 1, as version 1.0.0 wrote it: stopped, crashed or backed up.
 *
 * Its main file held everything up to a mark. Later commits, the tail, were rows in two journals.
 * A tiny witness file named the last commit, so that a log which had lost its end would show.
 *
 * Nothing here writes, and nothing else may while it is open. Any damage sticks, and ends every
 * walk early, so call old_store_check() before trusting what was read. */
#pragma once

#include "scoring/records.h"
#include "store/format1/file.h"
#include "store/format1/items.h"

#define OLD_WITNESS "last-commit"
#define OLD_JOURNAL_A "journal-a.db"
#define OLD_JOURNAL_B "journal-b.db"

struct old_totals {
    int64_t messages, results, refused, quarantined, conflicts;
};

/* A route, and how far it has been read. */
struct old_queue {
    struct old_route route;
    int64_t waiting_found, parked_found;
    struct buffer run; /* some slots in order, of which the last is at `run_last` */
    int64_t run_last;
    struct unpacker unread;
    int64_t read_position;
};

struct old_store {
    /* These include the tail. */
    struct old_totals totals;
    int64_t first_live_day; /* or NO_TIME */
    struct {
        struct old_queue *items;
        size_t count, capacity;
    } queues;

    /* The rest is private to this folder. The tail's records, slots and parkings are in temporary
     * tables of the main file's connection. */
    struct old_file *main;
    int64_t journal_id;
    uint64_t last_commit;
    struct buffer tail_messages;
    struct arena names, lists;
    struct buffer block;
    struct unpacker unread;
    int64_t last_number;
    bool in_tail;
    struct {
        sqlite3_stmt *blocks, *keys, *record, *changed_record, *parked, *run, *tail_slot;
    } sql;
};

/* `folder` is where its journals are, or NULL for a backup. Returns NULL on failure. */
struct old_store *old_store_open(const char *path, const char *folder, struct error *err);
void old_store_close(struct old_store *store);
MUST_CHECK bool old_store_check(const struct old_store *store, struct error *err);

/* From here on `should_stop` is called often, and fails whatever is being read by being nonzero. */
void old_store_watch(struct old_store *store, int (*should_stop)(void *context), void *context);

/* Checks every page and index, which shows rows that have been lost. */
void old_store_verify(struct old_store *store);

/* About how much the store holds once it is expanded. */
struct old_size {
    int64_t records, record_bytes;
    int64_t messages, block_bytes; /* the bytes include the results */
    int64_t oru_bytes;             /* waiting or parked */
};

struct old_size old_store_measure(struct old_store *store);

/* Gives each record's key, in ascending order. */
bool old_store_next_key(struct old_store *store, int64_t *key);
/* It can only get. */
struct record_source old_store_records(struct old_store *store);

/* Gives each message in order of arrival. It lasts until the next call. */
bool old_store_next_message(struct old_store *store, struct old_message *message);

/* The route's queue, which is added if it is new. */
struct old_queue *old_store_queue(struct old_store *store, uint32_t route_key);
