/* reader.h - the store as it was at one moment, read-only, whether or not the daemon is running.
 * It sees every message that had been acknowledged when it was opened. Close it when done: the
 * daemon's log grows, and an erasure cannot finish, while one is open.
 *
 * A walk passes over damaged rows, and so gives all that can be read. Check the reader after it. */
#pragma once

#include "store/erasing.h"

struct store_reader;
struct database;

/* Returns NULL on failure, as when the folder holds no store. */
struct store_reader *store_reader_open(const struct store_config *config, struct error *err);
/* As that, but takes over a connection to a store of today's format. */
struct store_reader *store_reader_adopt(struct database *db, const char *state_dir,
                                        struct error *err);
void store_reader_close(struct store_reader *reader);

/* False if any read has failed or met damage, or if the daemon would refuse this store. */
MUST_CHECK bool store_reader_check(struct store_reader *reader, struct error *err);

/* For engine_new(), and so for scoring/registry.h. What is put stays in the reader's memory. */
struct record_source store_reader_records(struct store_reader *reader);

/* The start of the day of the first live message, or NO_TIME if there has been none. */
int64_t store_reader_first_live_day(const struct store_reader *reader);

/* As store_status(), store_queue_status() and store_parked_next(). */
struct store_status store_reader_status(struct store_reader *reader);
bool store_reader_queue_status(struct store_reader *reader, size_t index,
                               struct queue_status *status);
bool store_reader_parked_next(struct store_reader *reader, uint32_t route_key, int64_t after,
                              struct parked *parked);

/* The entry lasts only for the call. Return false to end the walk early, which is no failure. */
typedef bool (*entry_visitor)(void *context, const struct stored_entry *entry);

/* Each walks in order of arrival, in flat memory, and then checks the reader. */
MUST_CHECK bool store_reader_each(struct store_reader *reader, entry_visitor visitor, void *context,
                                  struct error *err);
/* Those that mention any of these patients, or gave a result for one. */
MUST_CHECK bool store_reader_each_of(struct store_reader *reader, struct patient_keys keys,
                                     entry_visitor visitor, void *context, struct error *err);
/* Those that were refused or quarantined, or raised a doubt. */
MUST_CHECK bool store_reader_each_problem(struct store_reader *reader, entry_visitor visitor,
                                          void *context, struct error *err);

/* One of an entry's results, without its ward and deliveries; or NULL if it is deleted or damaged.
 * It lasts until the next call. */
const struct stored_result *store_reader_result(struct store_reader *reader, int64_t number);
/* Where its patient was when it was made, if that was recorded. It lasts until the next call. */
struct text store_reader_ward(struct store_reader *reader, int64_t result_number);
void store_reader_each_delivery(struct store_reader *reader, int64_t result_number,
                                delivery_visitor visitor, void *context);

/* Writes a whole store, as one new private file. Only an empty file is ever replaced. */
MUST_CHECK bool store_reader_backup(struct store_reader *reader, const char *path,
                                    struct error *err);

/* Makes a store from a backup, in a folder that holds none. */
MUST_CHECK bool store_restore(const char *backup_path, const struct store_config *config,
                              struct error *err);
