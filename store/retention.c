/* retention.c - deletes what has passed its age, in a round each hour and a slice at a time.
 *
 * Messages are numbered in order of arrival, so each kind of data has a mark in `state`, behind
 * which it has gone. The exceptions are listed in `retained`, and each round looks at them again.
 *
 * A deletion cannot be undone, so both the wall clock and the feed's own times must agree to it. */
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "scoring/registry.h"
#include "store/tables/entries.h"
#include "store/tables/row.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    RESEND_MEMORY_DAYS = 30,
    MOST_DAYS = 100000,
    /* A message whose time is wrong can seem young among old ones. So a round looks this far past
     * one before it stops. */
    LOOK_AHEAD = 200,
    RETIRED_A_STEP = 50,
};

static const double SLICE_SECONDS = 0.003;

struct round {
    int64_t wall, feed; /* the present by each clock, when it began */
    enum expiry kind;   /* EXPIRY_COUNT once it has come to retiring visits */
    int64_t last_retained;
    bool retained_are_done;
    int64_t retire_cursor;
    int64_t deleted[EXPIRY_COUNT];
    struct held_entry *held;
};

/* Resends are recognised, and visits kept whole, for as long as messages are, or else 30 days. */
static int64_t life_of(const struct retention_config *config, enum expiry kind)
{
    int64_t days = kind == EXPIRY_RESULTS ? config->results_days : config->messages_days;

    if (days && kind >= EXPIRY_FINGERPRINTS)
        days = GREATER(days, RESEND_MEMORY_DAYS);
    return LESSER(days, MOST_DAYS) * DAY;
}

/* A time that is still to come was wrong, and leaves the other to decide. */
static bool has_expired(const struct round *round, int64_t life, const struct stored_entry *entry)
{
    int64_t sent = entry->sent == NO_TIME ? entry->received : entry->sent;
    bool old_by_wall = entry->received < round->wall - life;
    bool old_by_feed = sent < round->feed - life;

    if (entry->received > round->wall + DAY)
        return old_by_feed;
    return old_by_wall && (old_by_feed || sent > round->wall + DAY);
}

static int64_t present(const struct round *round)
{
    return LESSER(round->wall, round->feed);
}

/* A rebuild of the stay would need it. So might one of a patient who cannot be read. */
static bool is_of_open_stay(const struct round *round, struct engine *engine,
                            const struct stored_entry *entry)
{
    for (size_t i = 0; i < entry->mention_count; i++) {
        int64_t since = NO_TIME;
        struct error err;

        if (entry->mentions[i].by_result_only)
            continue;
        if (!registry_open_since(engine, entry->mentions[i].patient_key, present(round), &since,
                                 &err) ||
            (since != NO_TIME && GREATER(entry->received, entry->sent) >= since - DAY))
            return true;
    }
    return false;
}

/* Deletes the round's kind of data from the entry in hand. False if some must stay for now. */
static bool expire(struct store *store, struct engine *engine, struct round *round)
{
    struct stored_entry entry = round->held->entry;
    struct error err;

    if (round->kind == EXPIRY_RESULTS) {
        if (!results_remain(store, &entry))
            return true;
        if (!results_expire(store, &entry, round->wall, &round->deleted[EXPIRY_RESULTS]))
            return false;
        if (entry.message.length)
            return true;
    } else if (round->kind == EXPIRY_MESSAGES) {
        if (!entry.message.length && !entry.refusal.length)
            return true;
        if (is_of_open_stay(round, engine, &entry))
            return false;
        entry.message = entry.refusal = NO_TEXT;
        round->deleted[EXPIRY_MESSAGES]++;
    } else {
        if (!entry.fingerprint[0] && !entry.fingerprint[1])
            return true;
        if (entry.message.length ||
            !registry_forget_message(engine, entry.fingerprint, entry.content_time, &err))
            return false;
        entry.fingerprint[0] = entry.fingerprint[1] = 0;
    }
    entry_replace(store, round->held, &entry);
    return true;
}

static bool is_due(const struct store *store, const struct round *round)
{
    return has_expired(round, life_of(&store->retention.config, round->kind), &round->held->entry);
}

static void review_retained(struct store *store, struct engine *engine, struct round *round)
{
    const struct db_value *place = VALUES(NUMBER(round->kind), NUMBER(round->last_retained));
    int64_t number = db_number(
        store->db, "SELECT min(message) FROM retained WHERE kind = ?1 AND message > ?2", place);

    round->last_retained = number;
    round->retained_are_done = !number;
    if (number && (!entry_read(store, number, round->held) ||
                   (is_due(store, round) && expire(store, engine, round))))
        db_run(store_writing(store), "DELETE FROM retained WHERE kind = ?1 AND message = ?2",
               VALUES(NUMBER(round->kind), NUMBER(number)));
}

static void retain(struct store *store, enum expiry kind, int64_t number)
{
    row_write(store, TABLE_RETAINED,
              "INSERT INTO retained VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
              ROW(NUMBER(kind), NUMBER(number)));
}

/* Moves the mark to the next entry that is due, and is false if there is none. */
static bool advance_mark(struct store *store, struct engine *engine, struct round *round)
{
    int64_t *mark = &store->state.expired[round->kind];
    int64_t young[LOOK_AHEAD];
    size_t count = 0;
    int64_t number = *mark;

    for (;;) {
        if (count == LOOK_AHEAD || !entry_next(store, 0, &number, round->held))
            return false;
        if (is_due(store, round))
            break;
        young[count++] = number;
    }
    if (!expire(store, engine, round))
        retain(store, round->kind, number);
    while (count)
        retain(store, round->kind, young[--count]);
    *mark = number;
    store->state.changed = true;
    return true;
}

/* False once the round is over. */
static bool take_step(struct store *store, struct engine *engine, struct round *round)
{
    int64_t life = life_of(&store->retention.config, round->kind);
    struct error err;

    if (round->kind == EXPIRY_COUNT)
        return life &&
               registry_retire(engine, present(round) - life, &round->retire_cursor, RETIRED_A_STEP,
                               &err) &&
               round->retire_cursor;
    if (life && !round->retained_are_done) {
        review_retained(store, engine, round);
    } else if (!life || !advance_mark(store, engine, round)) {
        round->kind++;
        round->retained_are_done = false;
    }
    return true;
}

static void log_round(const struct store *store, const struct round *round)
{
    const struct retention_config *config = &store->retention.config;

    if (round->deleted[EXPIRY_MESSAGES])
        log_info("messages deleted by retention (messages_days: %" PRId64 "): %" PRId64,
                 config->messages_days, round->deleted[EXPIRY_MESSAGES]);
    if (round->deleted[EXPIRY_RESULTS])
        log_info("results deleted by retention (results_days: %" PRId64 "): %" PRId64,
                 config->results_days, round->deleted[EXPIRY_RESULTS]);
}

void retention_end_round(struct store *store)
{
    struct round *round = store->retention.round;

    if (!round)
        return;
    log_round(store, round);
    held_entry_free(round->held);
    free(round);
    store->retention.round = NULL;
}

/* A step of the wall clock starts a round too, since it may have been put right. */
static bool start_round(struct store *store, int64_t now)
{
    struct retention *retention = &store->retention;

    if ((!retention->config.messages_days && !retention->config.results_days) ||
        store->state.feed_time == NO_TIME || llabs(now - retention->last_round) < HOUR)
        return false;
    retention->last_round = now;
    retention->round = xmalloc(sizeof *retention->round);
    *retention->round = (struct round){now, store->state.feed_time, .held = held_entry_new()};
    return true;
}

bool store_expire(struct store *store, struct engine *engine, int64_t now)
{
    if (store->failed || (!store->retention.round && !start_round(store, now)))
        return false;

    double end = monotonic_seconds() + SLICE_SECONDS;
    bool more = true;

    do
        more = take_step(store, engine, store->retention.round) && store_is_sound(store);
    while (more && monotonic_seconds() < end);
    if (!more)
        retention_end_round(store);
    store->awaited++;
    return more;
}

/* A tick is about a second, whatever the wall clock does. */
void retention_tick(struct store *store, int64_t now)
{
    if (store->state.feed_time != NO_TIME && store->state.feed_time < now)
        store->state.feed_time++;
}

void store_set_retention(struct store *store, struct retention_config config)
{
    struct retention *retention = &store->retention;

    if (config.messages_days == retention->config.messages_days &&
        config.results_days == retention->config.results_days)
        return;
    retention_end_round(store);
    retention->config = config;
    retention->last_round = NO_TIME;
}
