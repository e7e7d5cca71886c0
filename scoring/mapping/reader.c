/* reader.c - walks a message's segments, and gives each to the subject that it belongs to. */
#include "scoring/mapping/reader.h"

/* A segment's name as a number, for a switch. */
#define NAME(a, b, c) ((unsigned)(a) << 16 | (unsigned)(b) << 8 | (unsigned)(c))

/* The segments that the mapping's fields are read from. */
struct field_sources {
    const struct hl7_segment *segments[MOST_SITE_FIELDS];
};

struct walk {
    struct reader reader;
    struct field_sources shared; /* from above the first PID */
    struct field_sources own;
    bool seen_pid, has_pv1, has_mrg;
};

static unsigned name_of(const struct hl7_segment *segment)
{
    const unsigned char *name = (const unsigned char *)segment->line.at;

    return segment->starts[1] == 4 ? NAME(name[0], name[1], name[2]) : 0;
}

static void note_field_source(struct walk *walk, const struct hl7_segment *segment)
{
    const struct mapping *mapping = walk->reader.mapping;
    struct field_sources *sources = walk->seen_pid ? &walk->own : &walk->shared;

    for (size_t i = 0; i < mapping->field_count; i++) {
        if (hl7_segment_is(segment, mapping->fields[i].segment) &&
            !hl7_field(sources->segments[i], mapping->fields[i].field).length)
            sources->segments[i] = segment;
    }
}

static void finish_subject(struct walk *walk)
{
    struct reader *reader = &walk->reader;

    if (!reader->subject)
        return;
    if (reader->facts->event == EVENT_ORDER)
        reader_finish_order(reader);
    else
        reader_finish_request(reader);
    reader_weigh_sources(reader);
    reader_tell_placeholders_apart(reader);
    for (size_t i = 0; i < reader->mapping->field_count; i++) {
        if (!walk->own.segments[i])
            walk->own.segments[i] = walk->shared.segments[i];
    }
    reader_take_site_fields(reader, walk->own.segments);
    reader_sort_diagnoses(reader);
}

static void start_subject(struct walk *walk)
{
    struct reader *reader = &walk->reader;
    struct facts *facts = reader->facts;

    finish_subject(walk);
    ARENA_APPEND(reader->arena, &facts->subjects,
                 ((struct subject){.visit = {.start = NO_TIME, .end = NO_TIME},
                                   .updates_diagnoses = reader->updates_diagnoses}));
    reader->subject = &facts->subjects.items[facts->subjects.count - 1];
    reader->request = (struct request){0};
    reader->parent_count = 0;
    walk->own = (struct field_sources){0};
    walk->has_pv1 = walk->has_mrg = false;
}

/* Notes a PV1 or an MRG. A second one under a PID starts another subject, for the same person. */
static void note_part(struct walk *walk, bool *has_part)
{
    if (*has_part) {
        const struct subject before = *walk->reader.subject;

        start_subject(walk);
        walk->reader.subject->person = before.person;
        walk->reader.subject->visit.account = before.visit.account;
        walk->reader.subject->visit.account_echo = before.visit.account_echo;
    }
    *has_part = true;
}

/* Returns false if the segment makes its subject unusable. */
static bool read_segment(struct walk *walk, const struct hl7_segment *segment, unsigned name)
{
    struct reader *reader = &walk->reader;

    switch (name) {
    case NAME('P', 'I', 'D'):
        return reader_take_pid(reader, segment);
    case NAME('P', 'V', '1'):
        note_part(walk, &walk->has_pv1);
        return reader_take_pv1(reader, segment);
    case NAME('M', 'R', 'G'):
        note_part(walk, &walk->has_mrg);
        return reader_take_mrg(reader, segment);
    case NAME('O', 'B', 'X'):
        if (!reader->request.is_own)
            reader_take_obx(reader, segment);
        break;
    case NAME('O', 'R', 'C'):
    case NAME('O', 'B', 'R'):
    case NAME('S', 'P', 'M'):
        if (reader->facts->event == EVENT_ORDER)
            reader_take_order_segment(reader, segment);
        else
            reader_take_request(reader, segment);
        break;
    case NAME('T', 'Q', '1'):
        if (reader->facts->event == EVENT_ORDER)
            reader_take_order_segment(reader, segment);
        break;
    case NAME('D', 'G', '1'):
        reader_take_dg1(reader, segment);
        break;
    case NAME('P', 'R', '1'):
        reader->subject->procedure_count += !text_is(hl7_field(segment, 20), "D");
        break;
    default:
        break;
    }
    return true;
}

static bool is_within_limits(const struct reader *reader, struct error *err)
{
    if (reader->facts->subjects.count > MOST_SUBJECTS)
        return FAIL(err, "the message has more than %d patients and visits", MOST_SUBJECTS);
    if (reader->order_count > MOST_ORDERS)
        return FAIL(err, "the message starts, ends or cancels more than %d orders", MOST_ORDERS);
    if (reader->time_changes > MOST_OBSERVATION_TIMES)
        return FAIL(err, "the message's observations change their time more than %d times",
                    MOST_OBSERVATION_TIMES);
    return true;
}

/* What lies under a PID that names nobody is left out, and never given to the patient above. */
static enum mapping_outcome read_subjects(struct walk *walk, struct error *err)
{
    struct reader *reader = &walk->reader;
    struct facts *facts = reader->facts;

    for (size_t i = 0; i < reader->message->segment_count; i++) {
        const struct hl7_segment *segment = &reader->message->segments[i];
        unsigned name = name_of(segment);

        if (name == NAME('P', 'I', 'D')) {
            walk->seen_pid = true;
            start_subject(walk);
        }
        if (reader->subject && !read_segment(walk, segment, name)) {
            reader->subject = NULL;
            facts->subjects.count--;
            facts->subjects_left_out++;
        }
        if (!is_within_limits(reader, err))
            return MAPPING_OVER_LIMIT;
        note_field_source(walk, segment);
    }
    finish_subject(walk);
    if (!is_within_limits(reader, err))
        return MAPPING_OVER_LIMIT;
    if (facts->subjects.count)
        return MAPPING_READ;
    error_set(err, "no patient: %s",
              reader->unusable ? reader->unusable : "there is no PID segment");
    return MAPPING_NO_PATIENT;
}

/* For a message whose header has no time. */
static struct timing first_time(struct reader *reader)
{
    static const struct {
        const char *segment;
        size_t field;
    } places[] = {{"OBR", 7}, {"OBX", 14}, {"ORC", 9}, {"PV1", 45}, {"PV1", 44}};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        for (size_t j = 0; j < reader->message->segment_count; j++) {
            const struct hl7_segment *segment = &reader->message->segments[j];
            struct text field = hl7_segment_is(segment, places[i].segment)
                                    ? hl7_field(segment, places[i].field)
                                    : NO_TEXT;
            struct timing timing = clock_read(&reader->clock, field);

            if (timing.time != NO_TIME)
                return timing;
        }
    }
    return (struct timing){NO_TIME, TIMING_ABSENT};
}

static struct timing readable_or(struct reader *reader, struct text field, struct timing fallback)
{
    struct timing timing = clock_read_or(&reader->clock, field, fallback);

    return timing.quality == TIMING_UNREADABLE ? fallback : timing;
}

static void read_times(struct reader *reader, enum occurrence occurrence)
{
    const struct hl7_segment *evn = hl7_find(reader->message, "EVN");
    struct facts *facts = reader->facts;

    clock_start(&reader->clock, reader->message, reader->mapping->zone, reader->sender.zone,
                occurrence);
    facts->is_in_repeated_hour = reader->clock.is_first_of_two;

    struct timing recorded = readable_or(reader, hl7_field(evn, 2), reader->clock.sent);
    reader->occurred = readable_or(reader, hl7_field(evn, 6), recorded);
    if (reader->occurred.time == NO_TIME)
        reader->occurred = first_time(reader);
    facts->occurred = reader->occurred.time;
    facts->recorded = recorded.time == NO_TIME ? facts->occurred : recorded.time;
    facts->sent = reader->clock.sent.time == NO_TIME ? facts->occurred : reader->clock.sent.time;
    /* One mistyped year must not make every later message look old. */
    if (reader->clock.sent.quality == TIMING_EXACT)
        facts->recorded = LESSER(facts->recorded, facts->sent + HOUR);
}

/* HL7 table 0207: archive, restore from archive, and initial load. */
static bool is_archive_mode(struct text mode)
{
    return mode.length == 1 && (text_is_any_case(mode, "A") || text_is_any_case(mode, "R") ||
                                text_is_any_case(mode, "I"));
}

static void read_header(struct facts *facts)
{
    const struct hl7_message *message = &facts->message;
    const struct hl7_segment *msh = message->segments;

    facts->event = header_event(message);
    facts->begins_leave = facts->event == EVENT_TRANSFER && header_begins_leave(message);
    facts->control_id = reader_short_text(message, hl7_field(msh, 10));
    facts->processing_id =
        reader_short_text(message, hl7_component(message, hl7_field(msh, 11), 1));
    facts->is_from_archive = is_archive_mode(hl7_component(message, hl7_field(msh, 11), 2));
    facts->sending_application =
        reader_short_text(message, hl7_component(message, hl7_field(msh, 3), 1));
    facts->sending_facility =
        reader_short_text(message, hl7_component(message, hl7_field(msh, 4), 1));
    header_fingerprint(facts);
}

enum mapping_outcome mapping_read(const struct mapping *mapping, struct text bytes,
                                  enum occurrence occurrence, struct arena *arena,
                                  struct facts *facts, struct error *err)
{
    struct walk walk = {{mapping, &facts->message, facts, arena}};

    *facts = (struct facts){
        .sent = NO_TIME, .recorded = NO_TIME, .occurred = NO_TIME, .content_time = NO_TIME};
    if (!hl7_parse(&facts->message, bytes, arena, err))
        return MAPPING_NOT_HL7;
    read_header(facts);
    walk.reader.sender =
        mapping_sender(mapping, facts->sending_application, facts->sending_facility);
    facts->sender_authority = walk.reader.sender.authority;
    read_times(&walk.reader, occurrence);
    if (facts->event == EVENT_UNUSED || facts->event == EVENT_OWN_RESULT ||
        facts->event == EVENT_ACK)
        return MAPPING_READ;
    walk.reader.updates_diagnoses =
        facts->event == EVENT_CODING && header_updates_diagnoses(&facts->message);

    enum mapping_outcome outcome = read_subjects(&walk, err);
    if (outcome == MAPPING_READ && facts->occurred == NO_TIME) {
        error_set(err, "no time: MSH-7, EVN, OBR-7 and OBX-14 are all empty or unreadable");
        outcome = MAPPING_NO_TIME;
    }
    if (outcome == MAPPING_READ)
        return outcome;
    facts->subjects.count = 0;

    /* Orders and bills need not be about a patient. */
    if (outcome == MAPPING_OVER_LIMIT ||
        (facts->event != EVENT_ORDER && facts->event != EVENT_CODING))
        return outcome;
    facts->event = EVENT_UNUSED;
    return MAPPING_READ;
}
