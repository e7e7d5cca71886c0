/* requests.c - the ORC, OBR and SPM above a result, and the time that they give each OBX. */
#include "base/hash.h"
#include "scoring/mapping/reader.h"

uint32_t reader_hash(const struct hl7_message *message, struct text value)
{
    value = hl7_text(message, value);
    return value.length ? (uint32_t)hash_text(value, 0) | 1 : 0;
}

static uint32_t number_or(const struct reader *reader, struct text field, uint32_t fallback)
{
    struct text number = hl7_component(reader->message, field, 1);

    return number.length && !hl7_is_null(number) ? reader_hash(reader->message, number) : fallback;
}

void reader_take_control(struct reader *reader, const struct hl7_segment *orc)
{
    reader->request.control = orc;
    reader->request.control_placer = number_or(reader, reader_shared_field(orc, 2), 0);
    reader->request.control_filler = number_or(reader, reader_shared_field(orc, 3), 0);
}

uint32_t reader_placer_number(const struct reader *reader)
{
    return number_or(reader, reader_shared_field(reader->request.detail, 2),
                     reader->request.control_placer);
}

uint32_t reader_filler_number(const struct reader *reader)
{
    return number_or(reader, reader_shared_field(reader->request.detail, 3),
                     reader->request.control_filler);
}

uint32_t reader_issuer(const struct reader *reader, size_t field)
{
    struct text number = reader_shared_field(reader->request.detail, field);

    if (!number.length)
        number = reader_shared_field(reader->request.control, field);
    return reader_hash(reader->message, hl7_component(reader->message, number, 2));
}

static bool has_time(struct reader *reader, struct text field)
{
    return clock_read(&reader->clock, field).quality != TIMING_ABSENT;
}

/* Whether the field, and not the message's own time, is what gave the timing. */
static bool gives(struct reader *reader, struct text field, struct timing timing)
{
    enum timing_quality quality = clock_read(&reader->clock, field).quality;

    return quality != TIMING_ABSENT && quality == timing.quality;
}

static void read_request(struct reader *reader)
{
    struct request *request = &reader->request;

    if (request->is_read)
        return;

    struct text collected = reader_shared_field(request->specimen, 17);
    struct text observed = reader_shared_field(request->detail, 7);
    request->is_read = true;
    request->number = reader_filler_number(reader);
    request->issuer = reader_issuer(reader, 3);
    request->time = clock_read_or(&reader->clock, observed,
                                  clock_read_or(&reader->clock, collected, reader->occurred));
    request->is_timed =
        gives(reader, observed, request->time) || gives(reader, collected, request->time);
}

/* An OBR is under an ORC, except in OUL, where it is under an SPM and its ORC follows. */
void reader_take_request(struct reader *reader, const struct hl7_segment *segment)
{
    struct request *request = &reader->request;

    if (hl7_segment_is(segment, "ORC")) {
        reader_take_control(reader, segment);
    } else if (hl7_segment_is(segment, "OBR")) {
        reader_finish_request(reader);
        request->detail = segment;
        request->is_cancelled = text_is_any_case(hl7_field(segment, 25), "X");
        request->is_own = header_is_own_request(reader->message, segment);
        reader->parent_count = 0;
        if (request->is_cancelled) {
            request->is_read = false;
            read_request(reader);
            return;
        }
    } else if (request->specimen || !request->detail) {
        reader_finish_request(reader);
        *request = (struct request){.specimen = segment};
    }
    request->is_read &= request->is_cancelled;
}

void reader_finish_request(struct reader *reader)
{
    struct request *request = &reader->request;

    if (request->is_cancelled && request->number) {
        reader->order_count++;
        ARENA_APPEND(
            reader->arena, &reader->subject->cancelled_requests,
            ((struct cancelled_request){request->number, request->time.time, request->issuer}));
    }
    request->is_cancelled = false;
}

/* OBX-4 as a place in a device's tree, in which 1.2.0.0 and 1.2 are the same. */
static struct text tree_path(const struct hl7_segment *obx)
{
    enum { LONGEST_PATH = 32 };
    struct text path = text_head(hl7_field(obx, 4), LONGEST_PATH);

    while (path.length > 2 && text_is(text_skip(path, path.length - 2), ".0"))
        path.length -= 2;
    return path;
}

void reader_note_obx(struct reader *reader, const struct hl7_segment *obx)
{
    reader->request.is_cancelled = false;
    /* A heading has no value. A row with one may still have rows under it, if it is near the top.
     */
    if (hl7_field(obx, 4).length && hl7_field(obx, 14).length &&
        (!hl7_field(obx, 5).length || tree_path(obx).length <= sizeof "1.1.1"))
        reader->parents[reader->parent_count++ % MOST_PARENTS] = obx;
}

/* OBX-14 of the nearest row above it in the tree that has one, as IHE PCD has it. */
static struct text inherited_time(const struct reader *reader, const struct hl7_segment *obx)
{
    struct text path = tree_path(obx);
    struct text time = NO_TEXT;
    size_t nearest = 0;

    for (size_t i = 1; i <= LESSER(reader->parent_count, (size_t)MOST_PARENTS); i++) {
        const struct hl7_segment *parent =
            reader->parents[(reader->parent_count - i) % MOST_PARENTS];
        struct text start = tree_path(parent);

        if (start.length > nearest && start.length < path.length && path.at[start.length] == '.' &&
            text_starts_with(path, start)) {
            nearest = start.length;
            time = reader_shared_field(parent, 14);
        }
    }
    return time;
}

struct timing reader_obx_time(struct reader *reader, const struct hl7_segment *obx, bool *untimed)
{
    struct text field = hl7_field(obx, 14);

    read_request(reader);
    if (reader->parent_count && !has_time(reader, field))
        field = inherited_time(reader, obx);

    struct timing timing = clock_read_or(&reader->clock, field, reader->request.time);
    *untimed = !reader->request.is_timed && !gives(reader, field, timing);
    return timing;
}
