/* reader.h - the store as it was at one moment, read-only, whether or not the daemon is running.
 * It sees every message that had been acknowledged when it was opened. Close it when done: the
 * daemon's files grow, and an erasure cannot finish, while one is open. */
#pragma once

#include "store/store.h"

struct store_reader;

/* Returns NULL on failure, as when the folder holds no store. */
struct store_reader *store_reader_open(const char *state_dir, struct error *err);
void store_reader_close(struct store_reader *reader);

/* For engine_new(), and so for scoring/registry.h. What is put stays in the reader's memory. */
struct record_source store_reader_records(struct store_reader *reader);

/* The start of the day of the first live message, or NO_TIME if there has been none. */
int64_t store_reader_first_live_day(const struct store_reader *reader);

/* As store_status() and store_queue_status(), the second of which is also false on failure. */
struct store_status store_reader_status(struct store_reader *reader);
bool store_reader_queue_status(struct store_reader *reader, size_t index,
                               struct queue_status *status);
/* False if any read has failed. */
MUST_CHECK bool store_reader_check(const struct store_reader *reader, struct error *err);

/* The entry lasts only for the call. Return false to end the walk early, which is no failure. */
typedef bool (*entry_visitor)(void *context, const struct stored_entry *entry);

/* Each walks in order of arrival, in flat memory. */
MUST_CHECK bool store_reader_each(struct store_reader *reader, entry_visitor visitor, void *context,
                                  struct error *err);
/* Those that mention any of these patients, or gave a result for one. */
MUST_CHECK bool store_reader_each_of(struct store_reader *reader, const int64_t *patient_keys,
                                     size_t key_count, entry_visitor visitor, void *context,
                                     struct error *err);
/* Those that were refused or quarantined, or had a birth-date conflict. */
MUST_CHECK bool store_reader_each_problem(struct store_reader *reader, entry_visitor visitor,
                                          void *context, struct error *err);

enum delivery_state {
    DELIVERY_WAITING,
    DELIVERY_DELIVERED,
    DELIVERY_PARKED,
    DELIVERY_DROPPED, /* parked and then replaced, or discarded by an operator */
    DELIVERY_STATE_COUNT
};

/* Its texts last until the next call on the reader. */
struct delivery_report {
    enum delivery_state state;
    struct text destination;
    struct text reason; /* why it was parked */
};

MUST_CHECK bool store_reader_delivery(struct store_reader *reader, struct placement placement,
                                      struct delivery_report *report, struct error *err);

struct parked_result {
    struct text destination, id, reason;
    int64_t parked; /* when */
};

typedef void (*parked_visitor)(void *context, const struct parked_result *parked);

MUST_CHECK bool store_reader_each_parked(struct store_reader *reader, parked_visitor visitor,
                                         void *context, struct error *err);

/* Writes a whole store, as one new private file. Only an empty file is ever replaced. */
MUST_CHECK bool store_reader_backup(struct store_reader *reader, const char *path,
                                    struct store_totals *totals, struct error *err);

/* Makes a store from a backup, in a folder that holds none. */
MUST_CHECK bool store_restore(const char *backup_path, const char *state_dir, struct error *err);
