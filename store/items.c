#include "store/items.h"

static void pack_64_bits(struct buffer *out, uint64_t bits)
{
    pack_hash(out, (uint32_t)bits);
    pack_hash(out, (uint32_t)(bits >> 32));
}

static uint64_t unpack_64_bits(struct unpacker *in)
{
    uint64_t low = unpack_hash(in);

    return low | (uint64_t)unpack_hash(in) << 32;
}

/* Each of the things counted takes at least a byte, which bounds what damage can ask for. */
static size_t unpack_count(struct unpacker *in)
{
    return unpack_below(in, in->rest.length);
}

static void placement_pack(struct buffer *out, struct placement place)
{
    pack_hash(out, place.route_key);
    pack_signed(out, place.position);
}

static struct placement placement_unpack(struct unpacker *in)
{
    uint32_t route_key = unpack_hash(in);

    return (struct placement){route_key, unpack_signed(in)};
}

static void stored_result_pack(struct buffer *out, const struct stored_result *result)
{
    pack_text(out, result->packed);
    pack_signed(out, result->patient_key);
    pack_unsigned(out, result->placement_count);
    for (size_t i = 0; i < result->placement_count; i++)
        placement_pack(out, result->placements[i]);
}

static void stored_result_unpack(struct unpacker *in, struct arena *arena,
                                 struct stored_result *result)
{
    result->packed = unpack_text(in);
    result->patient_key = unpack_signed(in);
    result->placement_count = unpack_count(in);
    result->placements = arena_alloc(arena, result->placement_count * sizeof *result->placements);
    for (size_t i = 0; i < result->placement_count; i++)
        result->placements[i] = placement_unpack(in);
}

void entry_pack(struct buffer *out, const struct stored_entry *entry)
{
    pack_signed(out, entry->number);
    pack_signed(out, entry->received);
    pack_unsigned(out, entry->flags);
    pack_text(out, entry->version);
    pack_64_bits(out, entry->config_digest);
    pack_text(out, entry->refusal);
    pack_text(out, entry->message);
    pack_text(out, entry->control_id);
    pack_64_bits(out, entry->fingerprint[0]);
    pack_64_bits(out, entry->fingerprint[1]);
    pack_signed(out, entry->content_time);
    pack_unsigned(out, entry->mention_count);
    for (size_t i = 0; i < entry->mention_count; i++)
        pack_signed(out, entry->mentions[i].patient_key);
    pack_unsigned(out, entry->result_count);
    for (size_t i = 0; i < entry->result_count; i++)
        stored_result_pack(out, &entry->results[i]);
}

bool entry_unpack(struct unpacker *in, struct arena *arena, struct stored_entry *entry)
{
    if (!in->rest.length)
        return false;
    entry->number = unpack_signed(in);
    entry->received = unpack_signed(in);
    entry->flags = (unsigned)unpack_unsigned(in);
    entry->version = unpack_text(in);
    entry->config_digest = unpack_64_bits(in);
    entry->refusal = unpack_text(in);
    entry->message = unpack_text(in);
    entry->control_id = unpack_text(in);
    entry->fingerprint[0] = unpack_64_bits(in);
    entry->fingerprint[1] = unpack_64_bits(in);
    entry->content_time = unpack_signed(in);
    entry->mention_count = unpack_count(in);
    entry->mentions = arena_alloc(arena, entry->mention_count * sizeof *entry->mentions);
    for (size_t i = 0; i < entry->mention_count; i++)
        entry->mentions[i].patient_key = unpack_signed(in);
    entry->result_count = unpack_count(in);
    entry->results = arena_alloc(arena, entry->result_count * sizeof *entry->results);
    for (size_t i = 0; i < entry->result_count; i++)
        stored_result_unpack(in, arena, &entry->results[i]);
    return !in->damaged;
}

void slot_pack(struct buffer *out, const struct slot *slot)
{
    placement_pack(out, slot->place);
    pack_signed(out, slot->since);
    pack_signed(out, slot->entry_number);
    pack_signed(out, slot->patient_key);
    pack_text(out, slot->id);
    pack_text(out, slot->bytes);
}

bool slot_unpack(struct unpacker *in, struct slot *slot)
{
    if (!in->rest.length)
        return false;
    slot->place = placement_unpack(in);
    slot->since = unpack_signed(in);
    slot->entry_number = unpack_signed(in);
    slot->patient_key = unpack_signed(in);
    slot->id = unpack_text(in);
    slot->bytes = unpack_text(in);
    return !in->damaged;
}

static void patch_pack(struct buffer *out, const struct patch *patch)
{
    pack_signed(out, patch->key);
    pack_unsigned(out, patch->head);
    pack_unsigned(out, patch->tail);
    pack_text(out, patch->middle);
}

static void patch_unpack(struct unpacker *in, struct patch *patch)
{
    patch->key = unpack_signed(in);
    patch->head = unpack_below(in, UINT32_MAX);
    patch->tail = unpack_below(in, UINT32_MAX);
    patch->middle = unpack_text(in);
}

static void route_pack(struct buffer *out, const struct route_state *route)
{
    pack_hash(out, route->key);
    pack_signed(out, route->queued);
    pack_signed(out, route->cursor);
    pack_signed(out, route->cancelled);
    pack_signed(out, route->parked);
    pack_text(out, route->name);
}

static void route_unpack(struct unpacker *in, struct route_state *route)
{
    route->key = unpack_hash(in);
    route->queued = unpack_signed(in);
    route->cursor = unpack_signed(in);
    route->cancelled = unpack_signed(in);
    route->parked = unpack_signed(in);
    route->name = unpack_text(in);
}

void item_pack(struct buffer *out, const struct item *item)
{
    pack_unsigned(out, item->kind);
    switch (item->kind) {
    case ITEM_ENTRY:
        entry_pack(out, &item->entry);
        break;
    case ITEM_PATCH:
        patch_pack(out, &item->patch);
        break;
    case ITEM_SLOT:
        slot_pack(out, &item->slot);
        break;
    case ITEM_ROUTE:
        route_pack(out, &item->route);
        break;
    default:
        pack_signed(out, item->parking.time);
        pack_text(out, item->parking.reason);
        slot_pack(out, &item->parking.slot);
    }
}

bool item_unpack(struct unpacker *in, struct arena *arena, struct item *item)
{
    bool whole = true;

    if (!in->rest.length)
        return false;
    item->kind = unpack_below(in, ITEM_KIND_COUNT);
    switch (item->kind) {
    case ITEM_ENTRY:
        whole = entry_unpack(in, arena, &item->entry);
        break;
    case ITEM_PATCH:
        patch_unpack(in, &item->patch);
        break;
    case ITEM_SLOT:
        whole = slot_unpack(in, &item->slot);
        break;
    case ITEM_ROUTE:
        route_unpack(in, &item->route);
        break;
    default:
        item->parking.time = unpack_signed(in);
        item->parking.reason = unpack_text(in);
        whole = slot_unpack(in, &item->parking.slot);
    }
    in->damaged |= !whole;
    return !in->damaged;
}

struct patch patch_between(int64_t key, struct text before, struct text after)
{
    enum { STRIDE = 16 };
    size_t most = LESSER(before.length, after.length);
    size_t head = 0;
    size_t tail = 0;

    if (!most)
        return (struct patch){key, 0, 0, after};
    while (head + STRIDE <= most && memcmp(before.at + head, after.at + head, STRIDE) == 0)
        head += STRIDE;
    while (head < most && before.at[head] == after.at[head])
        head++;

    const char *before_end = before.at + before.length;
    const char *after_end = after.at + after.length;

    most -= head;
    while (tail + STRIDE <= most &&
           memcmp(before_end - tail - STRIDE, after_end - tail - STRIDE, STRIDE) == 0)
        tail += STRIDE;
    while (tail < most && *(before_end - tail - 1) == *(after_end - tail - 1))
        tail++;
    return (struct patch){key, head, tail, {after.at + head, after.length - head - tail}};
}
