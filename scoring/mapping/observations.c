/* observations.c - OBX. */
#include "base/hash.h"
#include "parsers/scan.h"
#include "scoring/mapping/reader.h"

/* What OBX-11 makes of a value. */
struct status {
    enum observation_action action;
    unsigned flags;
    bool unobtainable;
    bool no_observation;
};

/* HL7 table 0085. */
static struct status read_status(struct text sent)
{
    switch (sent.length == 1 ? char_upper(sent.at[0]) : sent.length ? '?' : 'F') {
    case 'F':
    case 'U':
    case 'V':
        return (struct status){OBSERVATION_STATE};
    case 'R':
        return (struct status){OBSERVATION_STATE, READING_DEVICE};
    case 'C':
    case 'A':
        return (struct status){OBSERVATION_CORRECT};
    case 'D':
    case 'W':
        return (struct status){OBSERVATION_DELETE};
    case 'X':
        return (struct status){.unobtainable = true};
    case 'I':
    case 'N':
        return (struct status){.no_observation = true};
    default:
        return (struct status){OBSERVATION_STATE, READING_PRELIMINARY};
    }
}

/* In OBX-8, an IHE PCD device marks a number that is not a measurement of the patient. */
static bool is_marked_invalid(const struct hl7_message *message, struct text flags)
{
    static const char *const marks[] = {"INV", "QUES", "NAV", "CAL", "TEST", "DEMO"};

    while (flags.length > 2) {
        struct text flag;

        flags = hl7_components(message, flags, &flag, 1);
        for (size_t i = 0; i < COUNT_OF(marks); i++) {
            if (text_is(flag, marks[i]))
                return true;
        }
    }
    return false;
}

static uint32_t hash_of(const struct hl7_message *message, struct text value)
{
    value = hl7_text(message, value);
    return value.length ? (uint32_t)hash_text(value, 0) | 1 : 0;
}

/* An order keeps its placer's number throughout, and may get the filler's only later. */
static uint32_t request_number(const struct reader *reader)
{
    const struct request *request = &reader->request;
    size_t first = reader->facts->event == EVENT_ORDER ? 2 : 3;
    struct text number = NO_TEXT;

    for (size_t field = first; field <= 3 && !number.length; field++) {
        number = hl7_component(reader->message, reader_shared_field(request->detail, field), 1);
        if (!number.length)
            number =
                hl7_component(reader->message, reader_shared_field(request->control, field), 1);
    }
    return hash_of(reader->message, number);
}

static bool has_time(struct reader *reader, struct text field)
{
    return clock_read(&reader->clock, field).quality != TIMING_ABSENT;
}

void reader_settle_request(struct reader *reader)
{
    struct request *request = &reader->request;

    if (request->settled)
        return;
    request->settled = true;
    request->number = request_number(reader);
    if (reader->facts->event == EVENT_ORDER) {
        request->time = reader_order_time(reader);
        return;
    }

    struct text collected = reader_shared_field(request->specimen, 17);
    struct text observed = reader_shared_field(request->detail, 7);
    request->time = clock_read_or(&reader->clock, observed,
                                  clock_read_or(&reader->clock, collected, reader->occurred));
    request->is_timed = has_time(reader, observed) || has_time(reader, collected);
}

struct observation *reader_add_observation(struct reader *reader, const struct hl7_segment *segment,
                                           const struct sent_value *value, int64_t time)
{
    struct subject *subject = reader->subject;
    struct observation observation = {
        .flags = value->flags,
        .time = time,
        .value_count = value->count,
        .segment = segment,
    };

    memcpy(observation.values, value->values, sizeof observation.values);
    if (reader->clock.sent.quality == TIMING_EXACT && time > reader->clock.sent.time + HOUR)
        observation.flags |= READING_FUTURE;
    reader->time_changes +=
        subject->observations.count &&
        subject->observations.items[subject->observations.count - 1].time != time;
    ARENA_APPEND(reader->arena, &subject->observations, observation);
    return &subject->observations.items[subject->observations.count - 1];
}

void reader_identify_observation(struct reader *reader, struct observation *observation,
                                 const struct code_match *match)
{
    observation->code = lexicon_hash(match->measure->concept, match->code);
    observation->order = reader->request.number;
    if (hl7_segment_is(observation->segment, "OBX"))
        observation->sub_id = hash_of(reader->message, hl7_field(observation->segment, 4));
}

/* Every concept that the code can have given, since "2L NC" gives more than its own. */
static struct sent_value removal(const struct measure *measure)
{
    static const enum concept oxygen[] = {CONCEPT_ON_OXYGEN, CONCEPT_OXYGEN_FLOW, CONCEPT_FIO2};
    struct sent_value value = value_of(measure->concept, 0);

    for (size_t i = 0; measure_is_oxygen(measure) && i < COUNT_OF(oxygen); i++) {
        if (oxygen[i] != measure->concept)
        value.values[value.count++].concept = oxygen[i];
    }
    return value;
}

static struct sent_value read_time_value(struct reader *reader, enum concept concept,
                                         struct text field)
{
    struct timing timing = clock_read(&reader->clock, field);

    if (timing.quality == TIMING_ABSENT)
        return (struct sent_value){0};
    if (timing.quality == TIMING_UNREADABLE)
        return value_rejected(concept, REJECTED_UNREADABLE);
    return value_of(concept, timing.time);
}

static void read_unit_names(const struct hl7_message *message, struct text field,
                            struct text *names)
{
    struct text parts[4];

    hl7_components(message, field, parts, COUNT_OF(parts));
    names[0] = hl7_is_null(parts[0]) ? NO_TEXT : hl7_text(message, parts[0]);
    names[1] = hl7_text(message, parts[1]);
    names[2] = hl7_text(message, parts[3]);
    /* Laboratories write "10^9/L" without escaping it. */
    if (parts[0].length && parts[1].length)
        names[3] = (struct text){parts[0].at, parts[0].length + 1 + parts[1].length};
}

static struct sent_value read_value(struct reader *reader, const struct hl7_segment *obx,
                                    const struct code_match *match)
{
    struct value_context context = {&reader->mapping->vocabulary, match->measure};

    if (match->measure->form == FORM_TIME)
        return read_time_value(reader, match->measure->concept, hl7_field(obx, 5));
    if (match->site) {
        context.assumed_unit = match->site->unit;
        context.site_values = &match->site->values;
    }
    read_unit_names(reader->message, hl7_field(obx, 6), context.unit_names);

    struct sent_value value = value_read_field(&context, reader->message, hl7_field(obx, 5));
    if (value.count && is_marked_invalid(reader->message, hl7_field(obx, 8)))
        return value_rejected(match->measure->concept, REJECTED_UNOBTAINABLE);
    return value;
}

/* A device sends X for each row that it is not measuring, and for the headings of its tree. */
static bool is_device_code(const struct reader *reader, const struct code_match *match)
{
    const struct built_in_code *code =
        vocabulary_code(&reader->mapping->vocabulary, match->code, match->system);

    return (code ? code->coding : coding_named(match->system)) == CODING_MDC;
}

/* The count is 0 if the OBX says nothing. */
static struct sent_value read_outcome(struct reader *reader, const struct hl7_segment *obx,
                                      const struct code_match *match, struct status *status)
{
    if (status->no_observation || (status->unobtainable && is_device_code(reader, match)))
        return (struct sent_value){0};
    if (status->unobtainable)
        return value_rejected(match->measure->concept, REJECTED_UNOBTAINABLE);
    if (status->action != OBSERVATION_DELETE &&
        hl7_is_null(hl7_text(reader->message, hl7_field(obx, 5))))
        status->action = OBSERVATION_CLEAR;
    if (status->action == OBSERVATION_DELETE || status->action == OBSERVATION_CLEAR)
        return removal(match->measure);
    return read_value(reader, obx, match);
}

/* A vital sign counts for an hour, so its date alone is not enough. */
static bool is_timed(enum concept concept, struct timing timing)
{
    return timing.quality >= ((int)concept < VITAL_SIGN_COUNT ? TIMING_EXACT : TIMING_DATE);
}

void reader_take_obx(struct reader *reader, const struct hl7_segment *obx)
{
    const struct hl7_message *message = reader->message;
    struct code_match match = mapping_match(reader->mapping, message, hl7_field(obx, 3));

    if (!match.measure) {
        if (!match.site && match.code.length)
            ARENA_APPEND(reader->arena, &reader->facts->unmapped,
                         ((struct unmapped_code){match.code, match.system}));
        return;
    }

    struct status status =
        read_status(hl7_text(message, hl7_component(message, hl7_field(obx, 11), 1)));
    struct sent_value value = read_outcome(reader, obx, &match, &status);
    bool removes = status.action == OBSERVATION_DELETE || status.action == OBSERVATION_CLEAR;
    if (!value.count)
        return;
    reader_settle_request(reader);
    if (reader->facts->event == EVENT_ORDER) {
        if (!removes)
            reader_add_ordered(reader, obx, &match, &value);
        return;
    }

    struct timing timing = clock_read_or(&reader->clock, hl7_field(obx, 14), reader->request.time);
    if (!removes && !is_timed(match.measure->concept, timing))
        value = value_rejected(match.measure->concept, REJECTED_BAD_TIME);

    struct observation *observation = reader_add_observation(reader, obx, &value, timing.time);
    observation->action = status.action;
    observation->flags |= status.flags;
    observation->untimed = !reader->request.is_timed && !has_time(reader, hl7_field(obx, 14));
    reader_identify_observation(reader, observation, &match);
}
