/* retention.c - deletes what has passed its age, a little at a time.
 *
 * A round starts every hour. The writer takes expired messages, results and fingerprints out of a
 * few blocks at a time. The engine's share, forgetting those fingerprints and retiring old visits,
 * is done on the store's thread in a slice of each tick. */
#include "base/memory.h"
#include "scoring/registry.h"
#include "store/blocks.h"
#include "store/internal.h"
#include "store/queue_tables.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    RESEND_MEMORY_DAYS = 30,
    MOST_DAYS = 100000,
    BLOCKS_A_STEP = 16,
    FORGOTTEN_A_TICK = 1000,
    RETIRED_A_TICK = 500,
};

enum stage { STAGE_MESSAGES, STAGE_RESULTS, STAGE_FINGERPRINTS, STAGE_COUNT };

#define NEXT_EXPIRED(content)                                                                      \
    "SELECT received, first FROM blocks WHERE holds & " #content " AND received >= ?1 AND"         \
    " (received, first) > (?1, ?2) AND received < ?3 ORDER BY received, first LIMIT 1"

static const char *const next_expired[STAGE_COUNT] = {NEXT_EXPIRED(1), NEXT_EXPIRED(2),
                                                      NEXT_EXPIRED(4)};

struct seen {
    uint64_t fingerprint[2];
    int64_t content_time;
};

struct sweep {
    struct chore chore;
    bool with_writer; /* and so not to be touched on the store's thread */
    bool failed;
    atomic_bool outdated; /* the limits have changed, so it must delete no more */
    struct database *db;
    int64_t before[STAGE_COUNT];
    enum stage stage;
    int64_t received, block; /* how far the stage has got */
    struct {
        struct seen *items;
        size_t count, capacity;
    } to_forget;
};

/* Deletes the notes of each time that the slot was parked. */
static void forget_parking(struct database *db, struct placement place)
{
    while (place.position)
        place.position =
            db_number(db, "DELETE FROM parked WHERE route = ? AND position = ? RETURNING moved_to",
                      VALUES(NUMBER(place.route_key), NUMBER(place.position)));
}

static bool drop_results(struct sweep *sweep, struct stored_entry *entry)
{
    size_t count = entry->result_count;

    entry->result_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct stored_result result = entry->results[i];

        if (result_is_undelivered(sweep->db, &result)) {
            entry->results[entry->result_count++] = result;
            continue;
        }
        parking_note_replacement(sweep->db, &result);
        for (size_t k = 0; k < result.placement_count; k++)
            forget_parking(sweep->db, result.placements[k]);
    }
    return entry->result_count < count;
}

static bool drop_expired(void *context, struct stored_entry *entry)
{
    struct sweep *sweep = context;
    unsigned held = entry_holds(entry);

    if (entry->received < sweep->before[STAGE_MESSAGES])
        entry->message = entry->refusal = NO_TEXT;
    if (entry->received < sweep->before[STAGE_FINGERPRINTS] && (held & HOLDS_FINGERPRINTS)) {
        struct seen seen = {{entry->fingerprint[0], entry->fingerprint[1]}, entry->content_time};

        LIST_APPEND(&sweep->to_forget, seen);
        entry->fingerprint[0] = entry->fingerprint[1] = 0;
        entry->content_time = 0;
    }
    return (entry->received < sweep->before[STAGE_RESULTS] && drop_results(sweep, entry)) ||
           entry_holds(entry) != held;
}

static bool has_room(const struct sweep *sweep)
{
    return !sweep->outdated && sweep->stage < STAGE_COUNT &&
           sweep->to_forget.count < FORGOTTEN_A_TICK;
}

static bool sweep_step(struct chore *chore, struct database *db)
{
    struct sweep *sweep = (struct sweep *)chore;

    sweep->db = db;
    for (int i = 0; i < BLOCKS_A_STEP && has_room(sweep); i++) {
        struct rows *row = db_query(db, next_expired[sweep->stage],
                                    VALUES(NUMBER(sweep->received), NUMBER(sweep->block),
                                           NUMBER(sweep->before[sweep->stage])));

        if (!db_next(db, row)) {
            sweep->stage++;
            sweep->received = sweep->block = 0;
            continue;
        }
        sweep->received = column_number(row, 0);
        sweep->block = column_number(row, 1);
        db_finish(row);
        block_edit(db, sweep->block, drop_expired, sweep);
    }
    return has_room(sweep);
}

static void sweep_returned(struct chore *chore, const struct error *failure)
{
    struct sweep *sweep = (struct sweep *)chore;

    sweep->with_writer = false;
    sweep->failed = failure;
}

static int64_t days_before(int64_t now, int64_t days)
{
    return days ? now - LESSER(days, MOST_DAYS) * DAY : NO_TIME;
}

/* Resends are recognised, and visits kept whole, for as long as messages are, or else 30 days. */
static int64_t memory_starts(const struct retention *retention, int64_t now)
{
    int64_t days = retention->config.messages_days;

    return days_before(now, days ? GREATER(days, RESEND_MEMORY_DAYS) : 0);
}

static void start_round(struct store *store, int64_t now)
{
    struct retention *retention = &store->retention;

    retention->sweep = xmalloc(sizeof *retention->sweep);
    *retention->sweep = (struct sweep){
        .chore = {sweep_step, sweep_returned},
        .before = {days_before(now, retention->config.messages_days),
                   days_before(now, retention->config.results_days), memory_starts(retention, now)},
    };
    retention->next_round = now + HOUR;
    retention->retiring = retention->config.messages_days > 0;
    /* A quiet feed might otherwise leave old messages in a journal. */
    pipeline_hurry(store->pipeline);
}

/* A failure to read a record has failed the store, which reports it. */
static void continue_sweep(struct store *store, struct engine *engine)
{
    struct sweep *sweep = store->retention.sweep;
    struct error err;

    for (size_t i = 0; i < sweep->to_forget.count && !sweep->failed; i++) {
        const struct seen *seen = &sweep->to_forget.items[i];

        sweep->failed =
            !registry_forget_message(engine, seen->fingerprint, seen->content_time, &err);
    }
    sweep->to_forget.count = 0;
    if (sweep->failed || sweep->outdated || sweep->stage == STAGE_COUNT) {
        retention_free(&store->retention);
        return;
    }
    sweep->with_writer = true;
    pipeline_add_chore(store->pipeline, &sweep->chore);
}

void retention_tick(struct store *store, struct engine *engine, int64_t now)
{
    struct retention *retention = &store->retention;
    bool wanted = retention->config.messages_days || retention->config.results_days;
    struct error err;

    if (wanted && !retention->sweep && now >= retention->next_round)
        start_round(store, now);
    if (retention->sweep && !retention->sweep->with_writer)
        continue_sweep(store, engine);
    if (retention->retiring)
        retention->retiring = registry_retire(engine, memory_starts(retention, now),
                                              &retention->retire_cursor, RETIRED_A_TICK, &err) &&
                              retention->retire_cursor;
}

void retention_free(struct retention *retention)
{
    if (!retention->sweep)
        return;
    free(retention->sweep->to_forget.items);
    free(retention->sweep);
    retention->sweep = NULL;
}

void store_set_retention(struct store *store, struct retention_config config)
{
    struct retention *retention = &store->retention;

    if (config.messages_days == retention->config.messages_days &&
        config.results_days == retention->config.results_days)
        return;
    retention->config = config;
    retention->next_round = 0;
    retention->retiring = false;
    if (retention->sweep)
        retention->sweep->outdated = true;
}
