/* internal.h - what the parts of an open store share. Only store/ includes this. */
#pragma once

#include "store/items.h"
#include "store/pipeline.h"
#include "store/record_cache.h"
#include "store/store.h"

struct queue;

struct retention {
    struct retention_config config;
    struct sweep *sweep; /* the one in progress, or NULL */
    int64_t next_round;
    int64_t retire_cursor;
    bool retiring;
};

struct store {
    char *folder;
    int lock_fd, event_fd;
    struct store_files files;
    struct pipeline *pipeline; /* NULL while it waits for store_recover() */
    struct database *reader;   /* this thread's view of the main file */
    bool failed;
    struct error error;

    struct store_state state; /* with everything that has been added */
    struct progress progress;
    struct buffer batch; /* the items of the commit that will have `ticket` */
    uint64_t ticket;
    uint64_t submitted; /* the ticket of the last commit that was started */
    struct record_cache records;
    size_t newly_pinned; /* bytes, since the store last hurried a journal */
    struct {
        struct queue *items;
        size_t count, capacity;
    } queues;
    struct retention retention;
    struct arena arena;
    struct buffer scratch;
};

/* store.c */

/* False, and the store has failed, if the connection has. */
bool store_check(struct store *store, const struct database *db);

/* Settles everything and holds the threads, for a change to the main file that must see all of it.
 * Returns the main file in a transaction, or NULL. After success, call store_resume(), which
 * commits and takes in the change. Acknowledgements wait in between. */
struct database *store_pause(struct store *store, struct error *err);
MUST_CHECK bool store_resume(struct store *store, struct error *err);
/* Both at once, so that the main file has everything. */
MUST_CHECK bool store_settle(struct store *store, struct error *err);

/* Settles everything, and cuts the logs to nothing, unless a reader is in the way. */
MUST_CHECK bool store_wipe(struct store *store, bool *wiped, struct error *err);

/* queues.c */

/* Reads the routes from the main file, which must hold every commit. */
void queues_load(struct store *store);
void queues_free(struct store *store);
/* Puts the slot at the end of its route's queue, and returns its place. */
struct placement queues_add(struct store *store, struct slot slot);
/* Adds the state of each changed queue to the batch. */
void queues_save(struct store *store);
/* Frees the slots that the main file now has. */
void queues_release(struct store *store);

/* retention.c */

void retention_tick(struct store *store, struct engine *engine, int64_t now);
void retention_free(struct retention *retention);
