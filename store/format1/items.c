#include "store/format1/items.h"

/* Each of the things counted takes at least a byte, which bounds what damage can ask for. */
static size_t unpack_count(struct unpacker *in)
{
    return unpack_below(in, in->rest.length);
}

static void place_unpack(struct unpacker *in, struct old_place *place)
{
    place->route_key = unpack_hash(in);
    place->position = unpack_signed(in);
}

static void old_result_unpack(struct unpacker *in, struct arena *arena, struct old_result *result)
{
    result->packed = unpack_text(in);
    result->patient_key = unpack_signed(in);
    result->place_count = unpack_count(in);
    result->places = arena_alloc(arena, result->place_count * sizeof *result->places);
    for (size_t i = 0; i < result->place_count; i++)
        place_unpack(in, &result->places[i]);
}

void old_message_unpack(struct unpacker *in, struct arena *arena, struct old_message *message)
{
    message->number = unpack_signed(in);
    message->received = unpack_signed(in);
    message->flags = (unsigned)unpack_unsigned(in);
    message->version = unpack_text(in);
    message->config_digest = unpack_word(in);
    message->refusal = unpack_text(in);
    message->bytes = unpack_text(in);
    message->control_id = unpack_text(in);
    message->fingerprint[0] = unpack_word(in);
    message->fingerprint[1] = unpack_word(in);
    message->content_time = unpack_signed(in);
    message->patient_count = unpack_count(in);
    message->patient_keys = arena_alloc(arena, message->patient_count * sizeof(int64_t));
    for (size_t i = 0; i < message->patient_count; i++)
        message->patient_keys[i] = unpack_signed(in);
    message->result_count = unpack_count(in);
    message->results = arena_alloc(arena, message->result_count * sizeof *message->results);
    for (size_t i = 0; i < message->result_count; i++)
        old_result_unpack(in, arena, &message->results[i]);
}

void old_slot_unpack(struct unpacker *in, struct old_slot *slot)
{
    place_unpack(in, &slot->place);
    slot->since = unpack_signed(in);
    slot->message_number = unpack_signed(in);
    slot->patient_key = unpack_signed(in);
    slot->id = unpack_text(in);
    slot->bytes = unpack_text(in);
}

void old_route_unpack(struct unpacker *in, struct old_route *route)
{
    route->key = unpack_hash(in);
    route->queued = unpack_signed(in);
    route->cursor = unpack_signed(in);
    route->cancelled = unpack_signed(in);
    route->parked = unpack_signed(in);
    route->name = unpack_text(in);
}

void old_patch_unpack(struct unpacker *in, struct old_patch *patch)
{
    patch->key = unpack_signed(in);
    patch->head = unpack_below(in, UINT32_MAX);
    patch->tail = unpack_below(in, UINT32_MAX);
    patch->middle = unpack_text(in);
}
