#include "store/format1/convert.h"

#include "base/calendar.h"
#include "base/log.h"
#include "scoring/engine.h"
#include "store/folder.h"
#include "store/format1/deliveries.h"
#include "store/format1/records.h"
#include "store/format1/results.h"
#include "store/load.h"

#include <inttypes.h>
#include <time.h>

static_assert((int)OLD_IMPORTED == ENTRY_IMPORTED && (int)OLD_REFUSED == ENTRY_REFUSED &&
                  (int)OLD_QUARANTINED == ENTRY_QUARANTINED &&
                  (int)OLD_CONFLICT == ENTRY_CONFLICT && (int)OLD_REDACTED == ENTRY_REDACTED &&
                  (int)OLD_IGNORED == ENTRY_IGNORED,
              "a message's flags are copied as they are");

enum { MEGABYTE = 1000000, LOGGED_PERCENT_STEP = 10 };

struct conversion {
    const struct upgrade_config *config;
    struct old_store *old;
    struct load *load;
    struct engine *engine;
    struct arena arena; /* for the message in hand */

    int64_t rows, rows_done;
    int logged_percent;
    time_t reported_at;
    bool stopped;
};

static int should_stop(void *context)
{
    struct conversion *conversion = context;
    const struct upgrade_config *config = conversion->config;
    int percent = (int)LESSER(99, 100 * conversion->rows_done / GREATER(conversion->rows, 1));
    time_t now = time(NULL);

    if (now == conversion->reported_at || conversion->stopped)
        return conversion->stopped;
    conversion->reported_at = now;
    if (percent >= conversion->logged_percent + LOGGED_PERCENT_STEP) {
        conversion->logged_percent = percent - percent % LOGGED_PERCENT_STEP;
        log_info("converted %d%% of the store", percent);
    }
    conversion->stopped = config->progress && !config->progress(percent);
    return conversion->stopped;
}

/* The extra three fifths are the unused ends of pages, when each message just fills half of one. */
static int64_t space_needed(struct old_size size, const struct old_totals *totals)
{
    enum { EACH_RECORD = 50, EACH_MESSAGE = 100, EACH_RESULT = 200, BESIDES = 8 * MEGABYTE };
    double results_a_message = (double)totals->results / (double)GREATER(totals->messages, 1);
    int64_t results = (int64_t)(results_a_message * (double)size.messages);

    return (size.record_bytes + size.block_bytes + size.oru_bytes) * 8 / 5 +
           size.records * EACH_RECORD + size.messages * EACH_MESSAGE + results * EACH_RESULT +
           BESIDES;
}

static bool check_first(struct conversion *conversion, const char *folder, struct error *err)
{
    struct old_size size = old_store_measure(conversion->old);
    int64_t needed = space_needed(size, &conversion->old->totals);
    int64_t available = folder_usage(folder).free;

    if (!old_store_check(conversion->old, err))
        return false;
    if (available < needed)
        return FAIL(err,
                    "converting the store needs %" PRId64 " MB of free space in %s, "
                    "which has %" PRId64 " MB",
                    needed / MEGABYTE + 1, folder, available / MEGABYTE);
    log_info("converting the store needs up to %" PRId64 " MB of free space",
             needed / MEGABYTE + 1);
    conversion->rows = size.records + size.messages;
    old_store_verify(conversion->old);
    return old_store_check(conversion->old, err);
}

static bool convert_records(struct conversion *conversion, const struct database *draft,
                            struct error *err)
{
    struct record_source old = old_store_records(conversion->old);
    struct record_source new = load_records(conversion->load);

    for (int64_t key = 0; old_store_next_key(conversion->old, &key); conversion->rows_done++) {
        if (!format1_convert_record(old, new, key, err) || !db_check(draft, err))
            return false;
    }
    return old_store_check(conversion->old, err);
}

static struct stored_delivery convert_delivery(struct conversion *conversion,
                                               struct old_place place, const char *id)
{
    static const enum delivery_state states[] = {
        [OLD_WAITING] = DELIVERY_WAITING,
        [OLD_DELIVERED] = DELIVERY_DELIVERED,
        [OLD_PARKED] = DELIVERY_PARKED,
        [OLD_DROPPED] = DELIVERY_DROPPED,
    };
    struct old_delivery old = old_delivery_find(conversion->old, place, id);

    return (struct stored_delivery){
        .route_key = place.route_key,
        .state = states[old.state],
        .position = old.position,
        .changed = old.since,
        .parkings = old.parkings,
        .reason = arena_copy(&conversion->arena, old.reason),
        .oru = arena_copy(&conversion->arena, old.oru),
    };
}

/* Format 1 recorded neither a result's ward nor the key of its visit. */
static struct stored_result convert_result(struct conversion *conversion,
                                           const struct old_result *old)
{
    struct result *result = arena_alloc(&conversion->arena, sizeof *result);
    struct stored_delivery *deliveries =
        arena_zeroed(&conversion->arena, old->place_count, sizeof *deliveries);

    if (!format1_result_unpack(old->packed, result))
        old_file_damaged(conversion->old->main, "a stored result cannot be read");
    for (size_t i = 0; i < old->place_count && !conversion->old->main->failed; i++)
        deliveries[i] = convert_delivery(conversion, old->places[i], result->id);
    return (struct stored_result){.patient_key = old->patient_key,
                                  .result = result,
                                  .deliveries = deliveries,
                                  .delivery_count = old->place_count};
}

static struct stored_entry entry_of(const struct old_message *old, struct arena *arena)
{
    struct stored_entry entry = {
        .number = old->number,
        .received = old->received,
        .sent = NO_TIME,
        .flags = old->flags,
        .version = old->version,
        .config_digest = old->config_digest,
        .fingerprint = {old->fingerprint[0], old->fingerprint[1]},
        .content_time = old->content_time,
        .mentions = arena_zeroed(arena, old->patient_count, sizeof *entry.mentions),
        .mention_count = old->patient_count,
        .message = old->bytes,
        .control_id = old->bytes.length ? old->control_id : NO_TEXT,
        .refusal = old->refusal,
    };

    for (size_t i = 0; i < old->patient_count; i++)
        entry.mentions[i].patient_key = old->patient_keys[i];
    return entry;
}

/* Takes from the message itself what format 1 did not record: its time, and which numbers are one
 * patient's. One that was quarantined is not read, since that may be what crashed. */
static bool read_again(struct conversion *conversion, struct stored_entry *entry, struct error *err)
{
    struct mapped_message mapped;

    if (!entry->message.length || entry->flags & (ENTRY_REFUSED | ENTRY_QUARANTINED))
        return true;
    engine_map(conversion->config->scoring->mapping, entry->message, &conversion->arena, &mapped);
    if (mapped.outcome != MAPPING_READ || mapped.facts.event < EVENT_OBSERVATIONS)
        return true;
    entry->sent = mapped.facts.sent;
    return mapped.facts.event < EVENT_ADMIT ||
           engine_link_numbers(conversion->engine, entry->message, err);
}

static bool convert_message(struct conversion *conversion, const struct old_message *old,
                            struct error *err)
{
    arena_reset(&conversion->arena);

    struct stored_entry entry = entry_of(old, &conversion->arena);
    struct stored_result *results =
        arena_alloc(&conversion->arena, old->result_count * sizeof *results);

    for (size_t i = 0; i < old->result_count; i++)
        results[i] = convert_result(conversion, &old->results[i]);
    if (!old_store_check(conversion->old, err) || !read_again(conversion, &entry, err))
        return false;
    load_entry(conversion->load, &entry, results, old->result_count);
    return true;
}

static bool convert_messages(struct conversion *conversion, const struct database *draft,
                             struct error *err)
{
    struct old_store *old = conversion->old;

    for (size_t i = 0; i < old->queues.count; i++) {
        const struct old_route *route = &old->queues.items[i].route;

        load_destination(conversion->load, route->key, route->name, route->queued);
    }
    for (struct old_message message; old_store_next_message(old, &message);
         conversion->rows_done++) {
        if (!convert_message(conversion, &message, err) || !db_check(draft, err))
            return false;
    }
    old_deliveries_verify(old);
    return old_store_check(old, err);
}

static bool convert(struct conversion *conversion, struct database *draft, struct error *err)
{
    const struct old_totals *old = &conversion->old->totals;
    struct store_totals totals = {old->messages, old->results, old->refused, old->quarantined,
                                  old->conflicts};
    struct error later;

    conversion->load = load_begin(draft);
    conversion->engine = engine_new(conversion->config->scoring, load_records(conversion->load));

    bool converted =
        convert_records(conversion, draft, err) && convert_messages(conversion, draft, err);

    engine_free(conversion->engine);
    arena_free(&conversion->arena);
    return load_end(conversion->load, &totals, conversion->old->first_live_day,
                    converted ? err : &later) &&
           converted;
}

bool old_store_convert(struct old_store *old, struct database *draft, const char *folder,
                       const struct upgrade_config *config, struct error *err)
{
    struct conversion conversion = {.config = config, .old = old};

    old_store_watch(old, should_stop, &conversion);

    bool converted = check_first(&conversion, folder, err) && convert(&conversion, draft, err);

    old_store_watch(old, NULL, NULL);
    if (converted && config->progress)
        conversion.stopped = !config->progress(100);
    return conversion.stopped ? FAIL(err, "a stop was asked for") : converted;
}
