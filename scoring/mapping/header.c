/* header.c - what kind of message it is, and how a resend of it is known. */
#include "base/hash.h"
#include "parsers/scan.h"
#include "scoring/mapping/reader.h"

/* By the number in the trigger: 1 for A01. */
static const enum event adt_events[] = {
    [1] = EVENT_ADMIT,
    [2] = EVENT_TRANSFER,
    [3] = EVENT_DISCHARGE,
    [4] = EVENT_REGISTER,
    [5] = EVENT_PRE_ADMIT,
    [6] = EVENT_TO_INPATIENT,
    [7] = EVENT_TO_OUTPATIENT,
    [8] = EVENT_UPDATE,
    [11] = EVENT_CANCEL_ADMIT,
    [12] = EVENT_TRANSFER,
    [13] = EVENT_CANCEL_DISCHARGE,
    [14] = EVENT_PRE_ADMIT,
    [16] = EVENT_PENDING_DISCHARGE,
    [17] = EVENT_TRANSFER,
    [18] = EVENT_MERGE_PATIENT,
    [21] = EVENT_TRANSFER,
    [22] = EVENT_TRANSFER,
    [23] = EVENT_DELETE_VISIT,
    [25] = EVENT_CANCEL_PENDING,
    [27] = EVENT_CANCEL_PRE_ADMIT,
    [28] = EVENT_PERSON,
    [29] = EVENT_DELETE_PERSON,
    [30] = EVENT_MERGE_PATIENT,
    [31] = EVENT_PERSON,
    [34] = EVENT_MERGE_PATIENT,
    [35] = EVENT_MERGE_ACCOUNT,
    [36] = EVENT_MERGE_PATIENT,
    [37] = EVENT_UNLINK,
    [38] = EVENT_CANCEL_PRE_ADMIT,
    [39] = EVENT_MERGE_PATIENT,
    [40] = EVENT_MERGE_PATIENT,
    [41] = EVENT_MERGE_ACCOUNT,
    [42] = EVENT_MERGE_VISIT,
    [44] = EVENT_MOVE_ACCOUNT,
    [45] = EVENT_MOVE_VISIT,
    [46] = EVENT_MERGE_PATIENT,
    [47] = EVENT_MERGE_PATIENT,
    [49] = EVENT_MERGE_ACCOUNT,
    [50] = EVENT_MERGE_VISIT,
    [52] = EVENT_TRANSFER,
    [53] = EVENT_TRANSFER,
};

static enum event adt_event(struct text trigger)
{
    if (trigger.length != 3 || char_upper(trigger.at[0]) != 'A' || !char_is_digit(trigger.at[1]) ||
        !char_is_digit(trigger.at[2]))
        return EVENT_UNUSED;

    int number = (trigger.at[1] - '0') * 10 + trigger.at[2] - '0';
    return number < (int)COUNT_OF(adt_events) ? adt_events[number] : EVENT_UNUSED;
}

bool header_is_own_request(const struct hl7_message *message, const struct hl7_segment *obr)
{
    return text_is(hl7_component(message, hl7_field(obr, 3), 2), OWN_NAMESPACE);
}

/* A record system may send a score back in one message with the observations that it has filed. */
static bool is_own_result(const struct hl7_message *message)
{
    bool found = false;

    for (size_t i = 1; i < message->segment_count; i++) {
        if (!hl7_segment_is(&message->segments[i], "OBR"))
            continue;
        if (!header_is_own_request(message, &message->segments[i]))
            return false;
        found = true;
    }
    return found;
}

/* MSH-9.1. Some senders put the structure's name there, as in ORU_R01. */
static struct text read_type(const struct hl7_message *message)
{
    struct text type =
        hl7_text(message, hl7_component(message, hl7_field(message->segments, 9), 1));

    return type.length > 3 && type.at[3] == '_' ? text_head(type, 3) : type;
}

/* In version 2.1 it is in EVN alone. */
static struct text read_trigger(const struct hl7_message *message)
{
    struct text trigger = hl7_component(message, hl7_field(message->segments, 9), 2);

    if (!trigger.length)
        trigger = hl7_component(message, hl7_field(hl7_find(message, "EVN"), 1), 1);
    return hl7_text(message, trigger);
}

bool header_updates_diagnoses(const struct hl7_message *message)
{
    return text_is_any_case(read_trigger(message), "P12");
}

bool header_begins_leave(const struct hl7_message *message)
{
    struct text trigger = read_trigger(message);

    return text_is_any_case(trigger, "A21") || text_is_any_case(trigger, "A53");
}

enum event header_event(const struct hl7_message *message)
{
    struct text type = read_type(message);

    if (text_is_any_case(type, "ORU") || text_is_any_case(type, "OUL"))
        return is_own_result(message) ? EVENT_OWN_RESULT : EVENT_OBSERVATIONS;
    if (text_is_any_case(type, "ORM") || text_is_any_case(type, "OMG"))
        return EVENT_ORDER;
    if (text_is_any_case(type, "ACK"))
        return EVENT_ACK;

    struct text trigger = read_trigger(message);
    if (text_is_any_case(type, "ADT"))
        return adt_event(trigger);
    if (text_is_any_case(type, "BAR") &&
        (text_is_any_case(trigger, "P01") || text_is_any_case(trigger, "P05") ||
         text_is_any_case(trigger, "P12")))
        return EVENT_CODING;
    return EVENT_UNUSED;
}

/* The field that dates a segment's content, or an empty one. */
static struct text dating_field(const struct hl7_segment *segment)
{
    static const struct {
        const char *segment;
        size_t field;
    } places[] = {{"EVN", 2}, {"OBR", 7}, {"OBX", 14}, {"ORC", 9}};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (hl7_segment_is(segment, places[i].segment))
            return hl7_field(segment, places[i].field);
    }
    return NO_TEXT;
}

/* A local time is read as UTC: a resend must give the same, whatever its MSH-7 and whatever has
 * since changed in the configuration. */
static int64_t content_time(const struct hl7_message *message)
{
    for (size_t i = 1; i < message->segment_count; i++) {
        struct text field = dating_field(&message->segments[i]);
        struct hl7_time time;

        if (field.length && clock_parse(message, field, &time))
            return calendar_join(time.civil) - time.offset;
    }
    return NO_TIME;
}

/* The segments with one CR between each and the next, and no blanks at their ends. */
static struct text canonical_text(const struct hl7_message *message)
{
    struct text first = message->segments[0].line;
    struct text last = message->segments[message->segment_count - 1].line;
    struct text whole = {first.at, (size_t)(last.at + last.length - first.at)};
    bool canonical = message->tidy;

    for (size_t i = 0; i < message->segment_count; i++) {
        char end = message->segments[i].line.at[message->segments[i].line.length - 1];

        canonical &= end != ' ' && end != '\t';
    }
    if (canonical)
        return whole;

    char *copy = arena_alloc(message->arena, whole.length + 1);
    size_t length = 0;
    for (size_t i = 0; i < message->segment_count; i++) {
        struct text line = text_trim(message->segments[i].line);

        memcpy(copy + length, line.at, line.length);
        length += line.length;
        copy[length++] = '\r';
    }
    return (struct text){copy, length - 1};
}

void header_fingerprint(struct facts *facts)
{
    enum { SENT = 6 }; /* MSH-7, since MSH-1 has no place of its own */
    const struct hl7_segment *msh = facts->message.segments;
    struct text whole = canonical_text(&facts->message);
    size_t line = text_trim(msh->line).length;
    size_t from = msh->field_count > SENT ? msh->starts[SENT] : line;
    size_t to = LESSER(from + hl7_field(msh, 7).length, line);
    struct text after = text_skip(whole, to);
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(after.at, after.length, hash_text(text_head(whole, from), 0));

    facts->fingerprint[0] = hash.low64;
    facts->fingerprint[1] = hash.high64;
    facts->content_time = content_time(&facts->message);
}
