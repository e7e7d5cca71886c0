/* observations.c - OBX. */
#include "parsers/scan.h"
#include "scoring/mapping/quantity.h"
#include "scoring/mapping/reader.h"

/* What OBX-11 makes of a value. */
struct status {
    enum observation_action action;
    unsigned flags;
    bool unobtainable;
    bool no_observation;
    bool confirms; /* the value that was sent before, unless it has one of its own */
};

/* Some systems send a word, as FHIR does. */
static char status_letter(struct text sent)
{
    static const struct {
        const char *word;
        char letter;
    } words[] = {
        {"\"\"", 'F'},      {"final", 'F'},    {"verified", 'F'},
        {"corrected", 'C'}, {"amended", 'C'},  {"modified", 'C'},
        {"deleted", 'D'},   {"in error", 'W'}, {"entered-in-error", 'W'},
    };

    if (!sent.length)
        return 'F';
    if (sent.length == 1)
        return char_upper(sent.at[0]);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_is_any_case(sent, words[i].word))
            return words[i].letter;
    }
    return '?';
}

/* HL7 table 0085. */
static struct status read_status(struct text sent)
{
    switch (status_letter(sent)) {
    case 'F':
    case 'V':
        return (struct status){OBSERVATION_STATE};
    case 'U':
        return (struct status){OBSERVATION_STATE, .confirms = true};
    case 'R':
        return (struct status){OBSERVATION_STATE, READING_PRELIMINARY | READING_DEVICE};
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
    /* Left at a mistyped date, it would stay the newest reading until that day came. */
    if (reader->clock.sent.quality == TIMING_EXACT && time > reader->clock.sent.time + DAY) {
        observation.time = reader->clock.sent.time;
        observation.untimed = true;
    }
    reader->time_changes +=
        subject->observations.count &&
        subject->observations.items[subject->observations.count - 1].time != observation.time;
    ARENA_APPEND(reader->arena, &subject->observations, observation);
    return &subject->observations.items[subject->observations.count - 1];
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
    if (measure->concept == CONCEPT_CREATININE) {
        value.values[value.count++].concept = CONCEPT_CREATININE_LOWER_LIMIT;
        value.values[value.count++].concept = CONCEPT_CREATININE_UPPER_LIMIT;
    }
    return value;
}

struct sent_value reader_time_value(struct reader *reader, enum concept concept, struct text field)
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

static void add_limit(const struct value_context *context, struct text text, enum concept concept,
                      struct sent_value *value)
{
    const struct unit *unit = quantity_sent_unit(context, context->measure);
    struct decimal number;

    text = text_trim(text);
    if (!decimal_take(&text, &number))
        return;

    struct concept_value limit =
        quantity_convert(context->measure, number, unit ? unit : context->assumed_unit);
    if (!limit.rejection)
        value->values[value->count++] = (struct concept_value){concept, NOT_REJECTED, limit.value};
}

/* OBX-7, as "59-104", "(0.7 - 1.3)" or "<104". A child's stage of kidney injury rests on it. */
static void add_creatinine_limits(const struct value_context *context, struct text range,
                                  struct sent_value *value)
{
    scan_char(&range, '(');
    if (scan_char(&range, '<'))
        scan_char(&range, '=');
    else
        add_limit(context, text_split(&range, '-'), CONCEPT_CREATININE_LOWER_LIMIT, value);
    add_limit(context, range, CONCEPT_CREATININE_UPPER_LIMIT, value);
    /* One number alone might be either limit. */
    if (value->values[value->count - 1].concept == CONCEPT_CREATININE_LOWER_LIMIT)
        value->count--;
}

static struct sent_value read_value(struct reader *reader, const struct hl7_segment *obx,
                                    const struct code_match *match, bool confirms)
{
    struct value_context context = {&reader->mapping->vocabulary, match->measure};

    if (match->measure->form == FORM_TIME)
        return reader_time_value(reader, match->measure->concept, hl7_field(obx, 5));
    if (match->site) {
        context.assumed_unit = match->site->unit;
        context.site_values = &match->site->values;
    }
    read_unit_names(reader->message, hl7_field(obx, 6), context.unit_names);

    struct sent_value value = value_read_field(&context, reader->message, hl7_field(obx, 5));
    if (!value.count && !confirms && match->built_in && match->built_in->is_finding)
        value = value_read_text(&context, match->code);
    if (value.count && is_marked_invalid(reader->message, hl7_field(obx, 8)))
        return value_rejected(match->measure->concept, REJECTED_UNOBTAINABLE);
    if (match->measure->concept == CONCEPT_CREATININE && value_is_usable(&value))
        add_creatinine_limits(&context, hl7_text(reader->message, hl7_field(obx, 7)), &value);
    return value;
}

static bool is_mdc(const struct code_match *match)
{
    return match->is_beside_mdc ||
           (match->built_in ? match->built_in->coding : coding_named(match->system)) == CODING_MDC;
}

/* Adds who took the reading to the flags of its status. */
static unsigned source_flags(const struct reader *reader, const struct code_match *match,
                             unsigned flags)
{
    if (reader->sender.kind == SENDER_CHARTS)
        return flags & ~(unsigned)READING_DEVICE;
    if (reader->sender.kind == SENDER_DEVICE || is_mdc(match))
        flags |= READING_DEVICE;
    /* Until the message's other readings are known. */
    if (match->built_in && match->built_in->is_laboratory)
        flags |= READING_LABORATORY;
    return flags;
}

/* Flowsheets leave a numeric row empty, and give the reason in a comment under it. */
static struct sent_value read_comment(const struct reader *reader, const struct hl7_segment *obx,
                                      const struct code_match *match)
{
    const struct hl7_message *message = reader->message;
    struct value_context context = {&reader->mapping->vocabulary, match->measure};

    if (obx + 1 == message->segments + message->segment_count || !hl7_segment_is(obx + 1, "NTE"))
        return (struct sent_value){0};

    struct sent_value reason = value_read_text(&context, hl7_text(message, hl7_field(obx + 1, 3)));
    return reason.flags & (READING_UNRECORDABLE | READING_OMISSION) ? reason
                                                                    : (struct sent_value){0};
}

/* OBX-11 X. A device sends it for each row that it is not measuring, and for the headings of its
 * tree. A person may say why in the value. */
static struct sent_value read_unobtained(struct reader *reader, const struct hl7_segment *obx,
                                         const struct code_match *match, unsigned flags)
{
    if (flags & READING_DEVICE)
        return (struct sent_value){0};

    struct sent_value reason = read_value(reader, obx, match, false);
    if (!reason.count)
        reason = read_comment(reader, obx, match);
    if (reason.flags & (READING_UNRECORDABLE | READING_OMISSION))
        return reason;
    return is_mdc(match) ? (struct sent_value){0}
                         : value_rejected(match->measure->concept, REJECTED_UNOBTAINABLE);
}

/* The count is 0 if the OBX says nothing. */
static struct sent_value read_outcome(struct reader *reader, const struct hl7_segment *obx,
                                      const struct code_match *match, struct status *status)
{
    if (status->no_observation)
        return (struct sent_value){0};
    if (status->unobtainable)
        return read_unobtained(reader, obx, match, status->flags);
    if (status->action == OBSERVATION_DELETE)
        return removal(match->measure);
    if (hl7_is_null(hl7_text(reader->message, hl7_field(obx, 5)))) {
        if (status->flags & READING_DEVICE && status->action == OBSERVATION_STATE)
            return (struct sent_value){0};
        status->action = OBSERVATION_CLEAR;
        return removal(match->measure);
    }

    struct sent_value value = read_value(reader, obx, match, status->confirms);
    if (!value.count && status->confirms) {
        status->action = OBSERVATION_CONFIRM;
        return removal(match->measure);
    }
    if (!value.count && !(status->flags & READING_DEVICE))
        return read_comment(reader, obx, match);
    /* A monitor cannot measure whenever its probe is off, and nobody has tried. */
    if (status->flags & READING_DEVICE)
        value.flags &= ~(unsigned)READING_UNRECORDABLE;
    return value;
}

/* A vital sign counts for an hour, so its date alone is not enough. */
static bool is_timed(enum concept concept, struct timing timing)
{
    return timing.quality >= (concept_is_vital_sign(concept) ? TIMING_EXACT : TIMING_DATE);
}

/* Whatever befalls "140/90" befalls both pressures, so that no old diastolic outlives it. */
static void complete_pressures(struct sent_value *value, bool has_value)
{
    enum rejection why = value->values[0].rejection;

    if (value->count == 1)
        value->values[value->count++] = (struct concept_value){
            CONCEPT_DIASTOLIC_BP, has_value && !why ? REJECTED_UNOBTAINABLE : why};
}

void reader_take_obx(struct reader *reader, const struct hl7_segment *obx)
{
    const struct hl7_message *message = reader->message;
    struct code_match match = mapping_match(reader->mapping, message, hl7_field(obx, 3));

    reader_note_obx(reader, obx);
    if (!match.measure) {
        if (!match.site && match.code.length)
            ARENA_APPEND(reader->arena, &reader->facts->unmapped,
                         ((struct unmapped_code){match.code, match.system}));
        return;
    }

    struct status status =
        read_status(hl7_text(message, hl7_component(message, hl7_field(obx, 11), 1)));
    status.flags = source_flags(reader, &match, status.flags);

    struct sent_value value = read_outcome(reader, obx, &match, &status);
    bool has_value = status.action == OBSERVATION_STATE || status.action == OBSERVATION_CORRECT;
    if (!value.count)
        return;
    if (reader->facts->event == EVENT_ORDER) {
        if (has_value)
            reader_take_answer(reader, obx, &value);
        return;
    }

    bool untimed = false;
    struct timing timing = reader_obx_time(reader, obx, &untimed);
    if (has_value && !is_timed(match.measure->concept, timing))
        value = value_rejected(match.measure->concept, REJECTED_BAD_TIME);
    if (match.measure->form == FORM_PRESSURES)
        complete_pressures(&value, has_value);

    struct observation *observation = reader_add_observation(reader, obx, &value, timing.time);
    observation->action = status.action;
    observation->flags |= status.flags;
    observation->untimed |= untimed;
    observation->code = lexicon_hash(match.measure->concept, match.code);
    observation->order = reader->request.number;
    observation->issuer = reader->request.issuer;
    observation->sub_id = reader_hash(message, hl7_field(obx, 4));
}
