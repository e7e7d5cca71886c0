#include "scoring/state/reading.h"

#include "scoring/result.h"

unsigned reading_kind(const struct reading *reading)
{
    bool monitored = reading->flags & READING_DEVICE && CONCEPT_BIT(reading->concept) & VITAL_SIGNS;

    return (unsigned)reading->concept + (monitored ? KIND_FIRST_MONITORED : 0);
}

void reading_add(struct timeline timeline, const struct reading *reading)
{
    struct buffer *out = &timeline.workspace->scratch;

    out->length = 0;
    pack_unsigned(out, reading->flags);
    pack_unsigned(out, reading->rejection);
    pack_signed(out, reading->value);
    pack_signed(out, reading->set_time - reading->time);
    pack_hash(out, reading->code);
    pack_hash(out, reading->order);
    pack_unsigned(out, reading->sub_id);
    pack_text(out, reading->message);
    timeline_add(timeline, reading->time, reading_kind(reading), buffer_text(out));
}

struct reading reading_unpack(struct workspace *workspace, const struct entry *entry)
{
    struct unpacker in = {entry->payload};
    struct reading reading = {.concept = kind_concept(entry->kind), .time = entry->time};

    reading.flags = (unsigned)unpack_unsigned(&in);
    reading.rejection = unpack_below(&in, REJECTION_COUNT);
    reading.value = unpack_signed(&in);
    reading.set_time = entry->time + (int)unpack_signed(&in);
    reading.code = unpack_hash(&in);
    reading.order = unpack_hash(&in);
    reading.sub_id = (uint32_t)unpack_unsigned(&in);
    reading.message = unpack_text(&in);
    if (in.damaged)
        workspace_report_damage(workspace, 0);
    return reading;
}

void reading_fill_input(const struct reading *reading, struct input *input)
{
    input->missing = reading->rejection != NOT_REJECTED;
    input->rejection = reading->rejection;
    input->value = reading->value;
    input->time = reading->time;
    input->message = reading->message;
    if (reading->flags & (READING_PRELIMINARY | READING_DEVICE))
        input->flags |= FLAG_BIT(FLAG_UNVERIFIED);
    if (reading->flags & READING_FUTURE)
        input->flags |= FLAG_BIT(FLAG_FUTURE_TIME);
}

int by_leading_time(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a;
    int64_t second = *(const int64_t *)b;

    return (first > second) - (first < second);
}
