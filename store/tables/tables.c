/* tables.c - what a store, a reader and a load all do with their connection. */
#include "base/memory.h"
#include "store/damage.h"
#include "store/seal.h"
#include "store/tables/entries.h"
#include "store/tables/schema.h"

#include <stdlib.h>
#include <sys/eventfd.h>

struct database *store_writing(struct store *store)
{
    db_begin(store->db);
    return store->db;
}

bool store_is_sound(struct store *store)
{
    if (store->failed || !db_failed(store->db))
        return !store->failed;
    if (db_is_damaged(store->db))
        damage_note(store, TABLE_COUNT, 0);
    store->failed = !db_check(store->db, &store->error);
    if (store->holds_lock)
        eventfd_write(store->event_fd, 1);
    return false;
}

bool store_outcome(struct store *store, struct error *err)
{
    bool good = store_is_sound(store) && !store->met_damage;

    if (!good)
        *err = store->error;
    store->met_damage = false;
    return good;
}

static void state_save(struct store *store, const struct state *state)
{
    db_run(store_writing(store), "DELETE FROM state", NULL);
    row_insert(store, TABLE_STATE,
               ROW(NUMBER(1), NUMBER(state->run), NUMBER(state->last_message),
                   NUMBER(state->last_result), NUMBER(state->last_indexed), NUMBER(state->jobs),
                   NUMBER(state->refused), NUMBER(state->quarantined), NUMBER(state->conflicts),
                   time_value(state->first_live_day), time_value(state->feed_time),
                   NUMBER(state->expired[0]), NUMBER(state->expired[1]),
                   NUMBER(state->expired[2])));
}

static void state_load(struct store *store)
{
    struct state *state = &store->state;
    struct cursor cursor;
    const struct row *row = &cursor.row;

    cursor_open_at(&cursor, store, TABLE_STATE, 1);
    if (!cursor_next(&cursor)) {
        db_damaged(store->db, "its table state is unreadable");
        return;
    }
    *state = (struct state){
        .run = row_number(row, 1),
        .last_message = row_number(row, 2),
        .last_result = row_number(row, 3),
        .last_indexed = row_number(row, 4),
        .jobs = row_number(row, 5),
        .refused = row_number(row, 6),
        .quarantined = row_number(row, 7),
        .conflicts = row_number(row, 8),
        .first_live_day = row_time(row, 9),
        .feed_time = row_time(row, 10),
        .expired = {row_number(row, 11), row_number(row, 12), row_number(row, 13)},
    };
    cursor_close(&cursor);

    int64_t message = db_number(store->db, "SELECT max(number) FROM messages", NULL);
    int64_t result = db_number(store->db, "SELECT max(number) FROM stored_results", NULL);

    state->last_message = GREATER(state->last_message, message);
    state->last_result = GREATER(state->last_result, result);
}

void tables_attach(struct store *store, struct database *db)
{
    store->db = db;
    store->failed = false;
    if (db_is_server(db)) {
        free(store->path);
        store->path = xstrdup(db_name(db));
    }
    state_load(store);
    damage_load(store);
    queues_load(store);
    entries_note_unindexed(store);
    store->size_limit = db_size_limit(db);
    store_is_sound(store);
}

void tables_create(struct store *store, struct database *db)
{
    store->db = db;
    store->state = (struct state){.first_live_day = NO_TIME, .feed_time = NO_TIME, .changed = true};
    schema_create(store_writing(store));
}

struct database *tables_detach(struct store *store)
{
    struct database *db = store->db;

    store->db = NULL;
    store->failed = true;
    records_forget(store);
    keyring_free(store);
    identities_forget(store);
    letters_forget(store);
    return db;
}

void tables_free(struct store *store)
{
    queues_free(store);
    held_entry_free(store->past);
    arena_free(&store->arena);
    arena_free(&store->batched);
    buffer_free(&store->plain);
    buffer_free(&store->sealed);
    buffer_free(&store->opened);
    free(store->records);
    free(store->damage.items);
    free(store->unindexed.items);
    free(store->folder);
    free(store->path);
    free(store->address);
}

static void shrink(struct buffer *buffer)
{
    enum { LARGEST_KEPT = 1 << 20 };

    if (buffer->capacity > LARGEST_KEPT)
        buffer_free(buffer);
}

void tables_save(struct store *store)
{
    records_save(store);
    queues_save(store);
    if (store->state.changed)
        state_save(store, &store->state);
    store->state.changed = false;
    shrink(&store->plain);
    shrink(&store->sealed);
}

void tables_commit(struct store *store)
{
    tables_save(store);
    db_commit(store->db);
}

void store_allow_lag(struct store *store, uint64_t ticket)
{
    if (!store->failed)
        db_allow_lag(store->db, store->holds_lock && ticket <= store->durable);
}

void store_forbid_lag(struct store *store)
{
    if (store->db)
        db_allow_lag(store->db, false);
}
