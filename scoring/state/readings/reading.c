#include "scoring/state/readings/reading.h"

#include "scoring/result.h"

uint32_t reading_kind(const struct reading *reading)
{
    return kind_of(!concept_is_vital_sign(reading->concept)    ? GROUP_OTHER_READING
                   : reading_flags_are_charted(reading->flags) ? GROUP_CHARTED_VITAL
                                                               : GROUP_UNCHARTED_VITAL,
                   reading->concept);
}

static bool has_second_time(const struct reading *reading)
{
    return reading->marks & (MARK_CORRECTED | MARK_ORDER) || reading->concept == CONCEPT_VOID;
}

/* Readings are most of what is stored, so their fields go by position. What is rare comes last, and
 * is there only if a mark says so; bytes after it are ignored. */
struct text reading_pack(struct workspace *workspace, const struct reading *reading)
{
    struct buffer *out = &workspace->scratch;

    out->length = 0;

    char *at = buffer_reserve(out, PACKED_ROOM(*reading) + reading->message.length);
    at = put_unsigned(at, reading->flags);
    at = put_unsigned(at, reading->rejection);
    at = put_signed(at, reading->value);
    at = put_signed(at, reading->set_time - reading->time);
    at = put_hash(at, reading->code);
    at = put_hash(at, reading->order);
    at = put_unsigned(at, reading->sub_id);
    at = put_text(at, reading->message);
    if (reading->marks || reading->issuer || reading->concept == CONCEPT_VOID)
        at = put_unsigned(at, reading->marks);
    if (has_second_time(reading))
        at = put_signed(at, reading->until);
    if (reading->concept == CONCEPT_VOID)
        at = put_unsigned(at, reading->former_concept);
    if (reading->issuer)
        at = put_hash(at, reading->issuer);
    buffer_end_at(out, at);
    return buffer_text(out);
}

void reading_add(struct timeline timeline, const struct reading *reading)
{
    timeline_add(timeline, reading->time, reading_kind(reading),
                 reading_pack(timeline.workspace, reading));
}

void reading_unpack_into(struct workspace *workspace, const struct entry *entry,
                         struct reading *reading)
{
    struct unpacker in = {entry->payload};
    uint32_t concept = kind_number(entry->kind);

    reading->concept = concept < CONCEPT_COUNT ? concept : 0;
    reading->time = entry->time;
    reading->flags = (unsigned)unpack_unsigned(&in);
    reading->rejection = unpack_below(&in, REJECTION_COUNT);
    reading->value = unpack_signed(&in);
    reading->set_time = entry->time + (int)unpack_signed(&in);
    reading->code = unpack_hash(&in);
    reading->order = unpack_hash(&in);
    reading->sub_id = (uint32_t)unpack_unsigned(&in);
    reading->message = unpack_text(&in);
    reading->marks = in.rest.length ? (unsigned)unpack_unsigned(&in) : 0;
    reading->until = has_second_time(reading) ? unpack_signed(&in) : 0;
    reading->former_concept = concept == CONCEPT_VOID ? unpack_below(&in, CONCEPT_COUNT) : 0;
    reading->issuer = in.rest.length ? unpack_hash(&in) : 0;
    if (in.damaged || concept >= CONCEPT_COUNT)
        workspace_report_damage(workspace, 0);
}

void reading_fill_input(const struct reading *reading, struct input *input)
{
    input->missing = reading->rejection != NOT_REJECTED;
    input->uncharted = !reading_is_charted(reading);
    input->rejection = reading->rejection;
    input->value = reading->value;
    input->time = reading->time;
    input->message = reading->message;
    if (reading->flags & READING_PRELIMINARY)
        input->flags |= FLAG_BIT(FLAG_UNVERIFIED);
    if (reading->flags & READING_FUTURE)
        input->flags |= FLAG_BIT(FLAG_FUTURE_TIME);
    if (reading->flags & READING_TWIN_IGNORED)
        input->flags |= FLAG_BIT(FLAG_SOURCE_IGNORED);
}
