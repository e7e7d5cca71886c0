/* internal.h - what the parts of an open store share. Only store/ includes this.
 * A reader and a load are each a `struct store` too, over another kind of connection. */
#pragma once

#include "base/calendar.h"
#include "database/database.h"
#include "store/audit_spool.h"
#include "store/store.h"

/* The kinds of data that retention deletes. The numbers are stored. */
enum expiry { EXPIRY_MESSAGES = 0, EXPIRY_RESULTS = 1, EXPIRY_FINGERPRINTS = 2, EXPIRY_COUNT };

/* The one row of the table `state`. It is saved only when `changed`, so the last numbers, which the
 * other tables show, may be behind there. The fingerprints are saved with it: see records.c. */
struct state {
    int64_t run; /* random from a start until a clean stop, and then 0, as in a backup */
    int64_t last_message, last_result;
    int64_t last_indexed; /* in `mentions` */
    int64_t jobs, refused, quarantined, conflicts;
    int64_t first_live_day;
    int64_t feed_time;             /* the present, by the feed's own times */
    int64_t expired[EXPIRY_COUNT]; /* the last message that retention has passed */
    bool changed;
};

/* See files.h. */
struct witness {
    int64_t run; /* as in the table `state`; 0 after a clean stop */
    int64_t last_message;
    int64_t file_bytes;     /* the database's size at the last checkpoint; it never shrinks */
    int64_t run_is_in_file; /* whether the database has that run even without its log */
};

struct unindexed_mention {
    int64_t patient_key, message;
};

struct damaged_row {
    int table; /* enum table */
    int64_t number;
};

struct damage_search {
    int table; /* enum table */
    bool has_begun, has_found;
    int64_t last;
};

struct retention {
    struct retention_config config;
    int64_t last_round;
    struct round *round; /* the one in progress, or NULL */
};

struct store {
    char *folder, *path;           /* the second is the database's name */
    struct upgrade_config upgrade; /* used only as it is opened */
    struct database *db;           /* NULL while it waits for store_recover(), unless for a lock */
    bool failed, met_damage;
    struct error error; /* of the failure, or else of the last damage */

    struct state state; /* with everything that has been added */
    struct keyring *keyring;
    struct record_cache *records;
    struct identities *identities;
    struct fresh_letter *fresh_letters;
    struct {
        struct queue *items;
        size_t count, capacity;
    } queues;
    struct {
        struct unindexed_mention *items;
        size_t count, capacity;
    } unindexed;
    struct {
        struct damaged_row *items;
        size_t count, capacity, saved;
    } damage;
    struct arena arena, batched;
    struct buffer plain, sealed, opened;
    struct held_entry *past; /* what the engine was last given */

    /* Only for the store that holds the lock. */
    bool holds_lock;
    char *address; /* of its server, or NULL */
    bool stands_by, awaits_lock;
    struct loss lost;
    int64_t bytes_on_server;
    double next_measuring;
    int lock_fd, event_fd;
    struct witness *witness;  /* mapped from its file */
    struct witness witnessed; /* the same, safe from whatever is done to that file */
    uint64_t ticket, durable; /* `ticket` is that of the next commit */
    size_t awaited;           /* how many messages or slices wait for the next commit */
    size_t committing;        /* how many commits before that one have yet to be ended */
    int64_t last_message_in[MOST_COMMITS_UNDER_WAY]; /* by commit_slot() */
    size_t backlog;
    bool wipe_wanted, is_blocked; /* by a reader, at the last checkpoint */
    int64_t blocked_since, size_limit;
    struct damage_search search;
    struct retention retention;
};

static inline size_t commit_slot(uint64_t ticket)
{
    return ticket % MOST_COMMITS_UNDER_WAY;
}

/* tables.c: what a store, a reader and a load all do. */

/* Takes the connection, and loads the state, the queues and the list of damage. */
void tables_attach(struct store *store, struct database *db);
/* As that, for an empty database, in which it makes the tables. It leaves a transaction open. */
void tables_create(struct store *store, struct database *db);
/* Forgets all that was read or changed, and returns the connection. */
struct database *tables_detach(struct store *store);
void tables_free(struct store *store);
/* Writes out what has changed only in memory, and commits. */
void tables_commit(struct store *store);
/* The first half of that. */
void tables_save(struct store *store);
/* Lets queries lag, so that they need not wait for a commit that is under way, if all that was
 * written up to that ticket is durable. */
void store_allow_lag(struct store *store, uint64_t ticket);
void store_forbid_lag(struct store *store);

/* The connection, in a transaction. */
struct database *store_writing(struct store *store);
/* False, and the store has failed, if the connection has. */
bool store_is_sound(struct store *store);
/* False if the store has failed, or has met damage since this was last called. */
MUST_CHECK bool store_outcome(struct store *store, struct error *err);

/* records.c */

void records_open(struct store *store, size_t most_cached, bool read_only);
/* Writes the changed records to their table. */
void records_save(struct store *store);
void records_forget(struct store *store);
void records_add_status(const struct store *store, struct store_status *status);

/* outbox.c */

void queues_load(struct store *store);
void queues_save(struct store *store);
void queues_note_committing(struct store *store, size_t slot);
void queues_note_durable(struct store *store, size_t slot);
void queues_free(struct store *store);
void letters_forget(struct store *store);
/* Positions up to this one are taken. */
void queue_reserve(struct store *store, uint32_t route_key, int64_t last_position);

/* deliveries.c */

/* A position of 0 is the end of the queue. */
void delivery_add(struct store *store, const struct stored_result *result,
                  struct stored_delivery delivery);

void deliveries_each(struct store *store, int64_t result, delivery_visitor visitor, void *context);
bool deliveries_are_over(struct store *store, int64_t result);
/* Returns how many were still waiting or parked. */
int64_t deliveries_delete(struct store *store, int64_t result);
/* Drops the result wherever it is waiting or parked. */
void deliveries_drop(struct store *store, int64_t result, int64_t now);

/* retention.c */

/* Moves the feed's time on while the feed is silent. */
void retention_tick(struct store *store, int64_t now);
void retention_end_round(struct store *store);

/* audit.c */

void audit_add_all(struct store *store, const struct audit_lines *lines);
/* Adds the spool's lines and calls `commit`. If that succeeds, they leave the spool. */
bool audit_commit_spooled(struct store *store, const char *state_dir,
                          bool (*commit)(struct store *store));

/* reader.c */

struct store_reader {
    struct store store;
    bool is_flawed;
    struct error flaw; /* the first */
    struct stored_result stored;
    struct result result;
    struct buffer result_texts, ward;
    struct audit_lines spooled; /* read before the tables, so that no line falls between them */
};

/* In a transaction. `alone` says that nothing can be writing to the file. */
struct database *reader_connect(const char *path, bool alone);
