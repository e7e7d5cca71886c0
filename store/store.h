/* store.h - everything on disk: messages, results, patient records and delivery queues.
 * tables/schema.c defines the tables. reader.h reads them from any process.
 *
 * Use a store from one thread. The live path is:
 *
 *     output = engine_process(engine, bytes, ...);    an engine over store_records()
 *     ticket = store_add(store, &arrival, output);
 *     store_commit(store);                            once all that is ready has been added
 *     store_poll(store, &err);                        whenever store_fd() is readable
 *
 * and a message may be acknowledged once store_durable() has reached its ticket. */
#pragma once

#include "scoring/engine.h"
#include "store/config.h"
#include "store/entry.h"

struct store;

/* Makes the private folder if need be, takes its lock and recovers. Returns NULL if the store is in
 * use, damaged or from a newer version; none of those is ever replaced. */
struct store *store_open(const struct store_config *config, struct error *err);
/* Commits what was added, and leaves the whole store in one file. */
void store_close(struct store *store);

/* For a store in PostgreSQL: whether store_recover() failed only because another has the lock. */
bool store_awaits_lock(const struct store *store);
/* Its connection, for the lock, the roster and the mailbox; NULL after any other such failure. */
struct database *store_database(const struct store *store);

/* Whether there is any part of a store in the folder. */
bool store_exists(const char *state_dir);

/* For engine_new(). It stays valid until the store is closed, also across store_recover(). */
struct record_source store_records(struct store *store);

/* The start of the day (UTC) on which the first live message came, or else of the day of `now`. */
int64_t store_first_live_day(const struct store *store, int64_t now);

/* Committing */

struct arrival {
    struct text bytes;
    int64_t received;       /* by the wall clock */
    uint64_t config_digest; /* of the configuration that scored it */
    bool imported;
    bool quarantined;
    const char *refusal; /* why it was refused, when there is no output; no patient data */
};

/* Adds a message, with its results, its deliveries and the records that the engine has just put.
 * Call it for every verdict but VERDICT_FAILED: a resent message is not stored again, but its
 * reply must still wait for the first copy. `output` is NULL for a message that the engine did not
 * see, such as the head of an oversized one. A slice of a job has an output and no bytes.
 * Returns a ticket; tickets never go down. */
uint64_t store_add(struct store *store, const struct arrival *arrival,
                   const struct engine_output *output);

/* Commits everything added so far, in one transaction; cheap if that is nothing. Returns whether
 * store_durable() has moved. A failure is reported by store_poll(). */
bool store_commit(struct store *store);

/* Call after each store_add() with the number of messages that await a reply, added or not. It may
 * begin a commit, whose end store_poll() reports. */
void store_commit_ahead(struct store *store, size_t messages_in_hand);

/* Commits every change, the outcomes of deliveries too. store_fd() becomes readable. */
MUST_CHECK bool store_sync(struct store *store, struct error *err);

/* Readable when store_poll() has news. It stays the same until the store is closed. */
int store_fd(const struct store *store);

/* False means that the store has failed: no ticket above store_durable() will ever be reached, so
 * close those connections without a reply. Until store_recover() succeeds, the engine gives
 * VERDICT_FAILED and the queues give nothing. A damaged row gives VERDICT_FAILED to whatever needs
 * it, and does not fail the store. */
MUST_CHECK bool store_poll(struct store *store, struct error *err);

/* As store_poll(), but it only looks. */
MUST_CHECK bool store_check(struct store *store, struct error *err);

/* Every ticket up to this one is flushed to disk. */
uint64_t store_durable(const struct store *store);

/* Bytes added but not yet durable. Commit before adding more while this is large. */
size_t store_backlog(const struct store *store);

/* Discards memory and starts again from the disk. Forget all waiting tickets first. If it fails,
 * as it does while the disk is full, try again later. */
MUST_CHECK bool store_recover(struct store *store, struct error *err);

/* Call about once a second: commits what no message has carried, and checkpoints. */
void store_tick(struct store *store, int64_t now);

/* Does a few milliseconds of retention, if any is due, and returns whether there is more. */
bool store_expire(struct store *store, struct engine *engine, int64_t now);
/* For a reload. */
void store_set_retention(struct store *store, struct retention_config retention);

/* Delivery queues, one for each route key. A queue outlives its destination's configuration. */

struct queued {
    int64_t position;  /* 0 if it is parked */
    int64_t number;    /* the result's */
    int64_t since;     /* when it joined the queue */
    int64_t parkings;  /* how often it has been parked before */
    struct text id;    /* the result's id, and so the MSH-10 */
    struct text bytes; /* the ORU; both last until the store next reads a result */
};

/* Records the destination's name, for listings. Call at start-up and after each reload. */
void store_name_queue(struct store *store, uint32_t route_key, const char *name);

/* How many results are waiting, durable or not. */
int64_t store_queue_length(struct store *store, uint32_t route_key);

/* Gives the oldest durable result not yet delivered or parked, if there is one. Ask again before
 * each attempt, as it may have been erased, and after each store_poll() or commit. A failure to
 * read is reported by store_poll(). */
bool store_queue_head(struct store *store, uint32_t route_key, struct queued *head);

/* The same for the first that lies beyond `position`. */
bool store_queue_after(struct store *store, uint32_t route_key, int64_t position,
                       struct queued *result);

/* False if a waiting result that this one replaces may lie ahead of it. */
bool store_queue_may_overtake(struct store *store, uint32_t route_key, const struct queued *result);

/* Whether the result of that number replaces the one with that id. */
bool store_result_replaces(struct store *store, int64_t number, struct text id);

/* Both take a result from the queue, if it is still at `position`. They are saved with the
 * next commit or tick, so a crash may repeat a few deliveries. The reason is kept for `acuity
 * resend`, and is erased with the patient. */
void store_queue_delivered(struct store *store, uint32_t route_key, int64_t position, int64_t now);
void store_queue_park(struct store *store, uint32_t route_key, int64_t position, struct text reason,
                      int64_t now);

/* Alerts */

/* Whether it is still waiting or parked. */
bool store_alert_is_waiting(struct store *store, const struct alert_ticket *ticket);

struct queued_alert {
    int64_t patient_key, made;
    int urgency; /* higher is sooner */
};

/* False if the result of that number is not an alert. */
bool store_alert_read(struct store *store, int64_t number, struct queued_alert *alert);

/* Parked results. None of this is patient data. */

struct parked {
    int64_t number; /* the result's, so they sort in the order in which they were made */
    char id[RESULT_ID_LENGTH + 1];
    int64_t parked;   /* when it last was */
    int64_t parkings; /* from 1 */
    bool is_replaced; /* or withdrawn, so that it must never be sent */
};

/* Gives the destination's first parked result whose number is above `after`, if there is one. */
bool store_parked_next(struct store *store, uint32_t route_key, int64_t after,
                       struct parked *parked);

/* Gives a parked result, to be tried where it lies. One that is replaced is dropped instead. */
bool store_parked_read(struct store *store, uint32_t route_key, int64_t number, int64_t now,
                       struct queued *result);

/* The outcomes of such a try. Both do nothing if the result is no longer parked. */
void store_parked_delivered(struct store *store, uint32_t route_key, int64_t number, int64_t now);
void store_parked_again(struct store *store, uint32_t route_key, int64_t number, struct text reason,
                        int64_t now);

/* Puts a parked result at the end of its queue, with the same bytes, and returns true. One that has
 * since been replaced or withdrawn is dropped instead, so that it can never overwrite its
 * correction. The queue gives it after the next store_commit() or tick. Each call takes some tens
 * of microseconds, so put back a long list a few hundred at a time. */
bool store_parked_retry(struct store *store, uint32_t route_key, int64_t number, int64_t now);

/* Both drop a result, never to be sent. The second takes the head, if there is one. */
void store_parked_discard(struct store *store, uint32_t route_key, int64_t number, int64_t now);
bool store_queue_discard(struct store *store, uint32_t route_key, int64_t now);

/* Status. None of it is patient data, and its cost does not grow with the store. */

enum { PARKED_IDS_SHOWN = 3 };

struct queue_status {
    uint32_t route_key;
    const char *name;
    int64_t waiting, parked;
    int64_t oldest;                                          /* `since` of the head, or NO_TIME */
    char parked_ids[PARKED_IDS_SHOWN][RESULT_ID_LENGTH + 1]; /* the first few; the rest are "" */
};

/* Gives each queue that the store has ever had, for index 0 and up, and then false. */
bool store_queue_status(struct store *store, size_t index, struct queue_status *status);

/* Acknowledged messages that a server no longer had, and when that was found. */
struct loss {
    int64_t messages, when;
};

struct store_status {
    struct store_totals totals;
    int64_t bytes_on_disk, bytes_free, bytes_total; /* the last two are its file system's, or 0 */
    int64_t bytes_limit;                  /* beyond which the database cannot grow, or 0 */
    int64_t cached_records, record_reads; /* reads are those that missed the cache */
    int64_t damaged_rows;                 /* found so far, and not mended */
    int64_t blocked_since; /* when a reader began to keep the log from being emptied, or NO_TIME */
    struct loss lost;
};

struct store_status store_status(struct store *store);
