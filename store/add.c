/* add.c - turns the engine's output for a message into the items of a commit. */
#include "base/version.h"
#include "store/internal.h"

static unsigned flags_of(const struct arrival *arrival, const struct engine_output *output)
{
    unsigned flags =
        (arrival->imported ? ENTRY_IMPORTED : 0) | (arrival->quarantined ? ENTRY_QUARANTINED : 0);

    if (!output)
        return arrival->quarantined ? flags : flags | ENTRY_REFUSED;
    if (verdict_is_refusal(output->verdict))
        flags |= ENTRY_REFUSED;
    if (output->verdict == VERDICT_UNUSED || output->verdict == VERDICT_OWN_RESULT)
        flags |= ENTRY_IGNORED;
    for (size_t i = 0; i < output->mentions.count; i++) {
        if (output->mentions.items[i].birth_date_conflict)
            flags |= ENTRY_CONFLICT;
    }
    return flags;
}

static struct stored_result add_result(struct store *store, const struct stored_entry *entry,
                                       const struct issued_result *issued)
{
    struct stored_result stored = {
        .patient_key = issued->patient_key,
        .placements = arena_alloc(&store->arena, issued->delivery_count * sizeof(struct placement)),
        .placement_count = issued->delivery_count,
    };

    store->scratch.length = 0;
    result_pack(&store->scratch, &issued->result);
    stored.packed = arena_copy(&store->arena, buffer_text(&store->scratch));
    for (size_t i = 0; i < issued->delivery_count; i++) {
        struct slot slot = {
            .place.route_key = issued->deliveries[i].route_key,
            .since = entry->received,
            .entry_number = entry->number,
            .patient_key = issued->patient_key,
            .id = text_of(issued->result.id),
            .bytes = issued->deliveries[i].bytes,
        };

        stored.placements[i] = queues_add(store, slot);
    }
    return stored;
}

static void add_output(struct store *store, struct stored_entry *entry,
                       const struct engine_output *output)
{
    entry->control_id = output->facts.control_id;
    if (verdict_is_refusal(output->verdict)) {
        entry->refusal = text_of(output->error.text);
        return;
    }
    memcpy(entry->fingerprint, output->facts.fingerprint, sizeof entry->fingerprint);
    entry->content_time = output->facts.content_time;
    entry->mention_count = output->mentions.count;
    entry->mentions = arena_alloc(&store->arena, entry->mention_count * sizeof *entry->mentions);
    for (size_t i = 0; i < entry->mention_count; i++)
        entry->mentions[i].patient_key = output->mentions.items[i].patient_key;
    entry->result_count = output->results.count;
    entry->results = arena_alloc(&store->arena, entry->result_count * sizeof *entry->results);
    for (size_t i = 0; i < entry->result_count; i++)
        entry->results[i] = add_result(store, entry, output->results.items[i]);
}

uint64_t store_add(struct store *store, const struct arrival *arrival,
                   const struct engine_output *output)
{
    if (store->failed)
        return store->ticket;
    if (output && output->verdict == VERDICT_RESENT)
        return store->batch.length ? store->ticket : store->submitted;

    struct item item = {ITEM_ENTRY, .entry = {
                                        .number = store->state.totals.messages + 1,
                                        .received = arrival->received,
                                        .flags = flags_of(arrival, output),
                                        .message = arrival->bytes,
                                        .refusal = text_of(arrival->refusal),
                                        .version = TEXT(ACUITYD_VERSION),
                                        .config_digest = arrival->config_digest,
                                    }};

    arena_reset(&store->arena);
    if (output)
        add_output(store, &item.entry, output);
    item_pack(&store->batch, &item);
    state_count(&store->state, &item.entry);
    return store->ticket;
}
