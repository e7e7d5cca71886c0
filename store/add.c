/* add.c - turns the engine's output for a message, or for a slice of a job, into rows. */
#include "base/version.h"
#include "store/tables/entries.h"

static unsigned flags_of(const struct arrival *arrival, const struct engine_output *output)
{
    unsigned flags =
        (arrival->imported ? ENTRY_IMPORTED : 0) | (arrival->quarantined ? ENTRY_QUARANTINED : 0);

    if (!output)
        return arrival->quarantined ? flags : flags | ENTRY_REFUSED;
    if (output->is_job)
        return flags | ENTRY_JOB;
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

static struct stored_result result_of(struct arena *arena, const struct issued_result *issued,
                                      int64_t now)
{
    struct stored_delivery *deliveries =
        arena_alloc(arena, issued->delivery_count * sizeof *deliveries);

    for (size_t i = 0; i < issued->delivery_count; i++)
        deliveries[i] =
            (struct stored_delivery){issued->deliveries[i].route_key, DELIVERY_WAITING,
                                     .changed = now, .oru = issued->deliveries[i].bytes};
    return (struct stored_result){.patient_key = issued->patient_key,
                                  .visit_key = issued->visit_key,
                                  .ward = issued->ward,
                                  .result = &issued->result,
                                  .deliveries = deliveries,
                                  .delivery_count = issued->delivery_count};
}

static void describe_message(struct arena *arena, struct stored_entry *entry,
                             const struct engine_output *output)
{
    const struct facts *facts = &output->facts;

    entry->control_id = facts->control_id;
    if (verdict_is_refusal(output->verdict)) {
        entry->refusal = text_of(output->error.text);
        return;
    }
    if (output->verdict == VERDICT_APPLIED && !(entry->flags & ENTRY_IMPORTED))
        entry->sent = facts->sent;
    memcpy(entry->fingerprint, facts->fingerprint, sizeof entry->fingerprint);
    entry->content_time = facts->content_time;
    entry->doubts = output->doubts;
    entry->mention_count = output->mentions.count;
    entry->mentions = arena_alloc(arena, entry->mention_count * sizeof *entry->mentions);
    for (size_t i = 0; i < entry->mention_count; i++)
        entry->mentions[i] = (struct entry_mention){output->mentions.items[i].patient_key};
}

/* Sealing goes by whom a message is about, so the row is written again. */
static void move_message(struct store *store, struct moved_message move, struct held_entry *held)
{
    if (!entry_read(store, move.number, held))
        return;

    struct stored_entry moved = held->entry;

    moved.mentions = arena_alloc(&held->arena, (moved.mention_count + 1) * sizeof *moved.mentions);
    moved.mention_count = 0;
    for (size_t i = 0; i < held->entry.mention_count; i++) {
        struct entry_mention mention = held->entry.mentions[i];

        mention.by_result_only |= mention.patient_key == move.from_key;
        if (!mention.by_result_only || moved.result_count)
            moved.mentions[moved.mention_count++] = mention;
    }
    if (move.to_key)
        moved.mentions[moved.mention_count++] = (struct entry_mention){move.to_key};
    entry_replace(store, held, &moved);
}

static void move_messages(struct store *store, const struct engine_output *output)
{
    struct held_entry *held = output->moved_messages.count ? held_entry_new() : NULL;

    for (size_t i = 0; i < output->moved_messages.count; i++)
        move_message(store, output->moved_messages.items[i], held);
    held_entry_free(held);
}

/* Either clock may be wrong. History that seems too short is the safe fault, so each message
 * counts for the later of its two times, and the earliest message then decides. */
static void note_live_day(struct state *state, const struct stored_entry *entry)
{
    int64_t time = GREATER(entry->received, entry->sent);
    int64_t day = time - time % DAY;

    if (entry->flags & (ENTRY_IMPORTED | ENTRY_REFUSED | ENTRY_JOB) || entry->sent == NO_TIME ||
        (state->first_live_day != NO_TIME && state->first_live_day <= day))
        return;
    state->first_live_day = day;
    state->changed = true;
}

/* It is held to the wall clock too, so that it takes two wrong clocks to move it far. */
static void note_feed_time(struct state *state, const struct stored_entry *entry)
{
    if (entry->sent != NO_TIME)
        state->feed_time = GREATER(state->feed_time, LESSER(entry->sent, entry->received + DAY));
    else if (state->feed_time == NO_TIME)
        state->feed_time = entry->received;
}

static void count_entry(struct state *state, const struct stored_entry *entry)
{
    state->jobs += (entry->flags & ENTRY_JOB) != 0;
    state->refused += (entry->flags & ENTRY_REFUSED) != 0;
    state->quarantined += (entry->flags & ENTRY_QUARANTINED) != 0;
    state->conflicts += (entry->flags & ENTRY_CONFLICT) != 0;
    state->changed |= (entry->flags & (ENTRY_PROBLEMS | ENTRY_JOB)) != 0;
    note_live_day(state, entry);
    note_feed_time(state, entry);
}

static void add_entry(struct store *store, const struct arrival *arrival,
                      const struct engine_output *output)
{
    size_t count = output ? output->results.count : 0;
    struct stored_entry entry = {
        .number = store->state.last_message + 1,
        .received = arrival->received,
        .sent = NO_TIME,
        .flags = flags_of(arrival, output),
        .cause = output ? output->cause_number : 0,
        .version = TEXT(ACUITYD_VERSION),
        .config_digest = arrival->config_digest,
        .message = arrival->bytes,
        .refusal = text_of(arrival->refusal),
    };
    struct stored_result *results = arena_alloc(&store->arena, count * sizeof *results);

    if (output && !output->is_job)
        describe_message(&store->arena, &entry, output);
    for (size_t i = 0; i < count; i++)
        results[i] = result_of(&store->arena, output->results.items[i], arrival->received);
    entry_add(store, &entry, results, count);
    count_entry(&store->state, &entry);
    arena_reset(&store->arena);
}

uint64_t store_add(struct store *store, const struct arrival *arrival,
                   const struct engine_output *output)
{
    if (store->failed)
        return store->ticket;
    if (output && (output->verdict == VERDICT_RESENT || output->verdict == VERDICT_ACK))
        return store->awaited      ? store->ticket
               : store->committing ? store->ticket - 1
                                   : store->durable;
    if (!output || !output->is_job || output->results.count)
        add_entry(store, arrival, output);
    if (output)
        move_messages(store, output);
    for (size_t i = 0; output && i < output->recalled.count; i++)
        alert_recall(store, &output->recalled.items[i], arrival->received);
    store->awaited++;
    store_is_sound(store);
    return store->ticket;
}
