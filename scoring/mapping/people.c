/* people.c - PID, PV1 and MRG. */
#include "base/utf8.h"
#include "parsers/charset.h"
#include "parsers/hl7_writer.h"
#include "parsers/scan.h"
#include "scoring/mapping/reader.h"

/* One repetition of a CX. */
struct identifier {
    struct patient_number id;
    struct text type;
    struct text sent;
};

struct text reader_short_text(const struct hl7_message *message, struct text value)
{
    return utf8_head(hl7_text(message, value), LONGEST_IDENTIFIER);
}

static struct text first_text(const struct hl7_message *message, struct text field)
{
    return field.length ? reader_short_text(message, hl7_component(message, field, 1)) : NO_TEXT;
}

static struct text unless_null(struct text text)
{
    return hl7_is_null(text) ? NO_TEXT : text;
}

/* The whole field if it is short enough, else its first repetition, else its first component. */
static struct text echo(const struct hl7_message *message, struct text field)
{
    const char separators[] = {message->delimiters.repetition, message->delimiters.component};
    struct text normal = hl7_normalise(message, field);

    for (size_t i = 0; i < COUNT_OF(separators) && normal.length > LONGEST_ECHO; i++) {
        struct text rest = field;

        field = text_split(&rest, separators[i]);
        normal = hl7_normalise(message, field);
    }
    return normal.length > LONGEST_ECHO ? NO_TEXT : normal;
}

/* Numbers that differ only in bytes which did not decode would be taken for one. */
static bool is_usable_number(struct reader *reader, struct text number)
{
    if (number.length > LONGEST_IDENTIFIER)
        reader->unusable = "a patient, visit or account number is longer than 250 bytes";
    else if (!reader->message->plain && memmem(number.at, number.length, REPLACEMENT_CHARACTER, 3))
        reader->unusable =
            "a patient, visit or account number is not in the character set of MSH-18";
    else
        return true;
    return false;
}

static bool read_number(struct reader *reader, struct text field, struct text *number)
{
    *number = unless_null(hl7_text(reader->message, hl7_component(reader->message, field, 1)));
    return is_usable_number(reader, *number);
}

static struct identifier take_identifier(const struct hl7_message *message, struct text *rest)
{
    struct text parts[5];
    struct text field = *rest;

    *rest = hl7_components(message, field, parts, COUNT_OF(parts));

    /* An authority has a local name, or else a universal one. */
    struct text authority = unless_null(hl7_text(message, hl7_subcomponent(message, parts[3], 1)));
    if (!authority.length)
        authority = unless_null(hl7_text(message, hl7_subcomponent(message, parts[3], 2)));
    return (struct identifier){
        {unless_null(hl7_text(message, parts[0])), authority},
        hl7_text(message, parts[4]),
        text_head(field, field.length - rest->length - (rest->length > 0)),
    };
}

/* 2 if it is what is wanted, 1 if it is not stated or nothing is wanted, and 0 if it is another. */
static int agreement(struct text sent, struct text wanted)
{
    if (!wanted.length || !sent.length)
        return 1;
    return text_equal_any_case(sent, wanted) ? 2 : 0;
}

static int preference(const struct identifier *identifier, struct text type, struct text authority)
{
    int by_type = agreement(identifier->type, type);
    int by_authority = agreement(identifier->id.authority, authority);
    bool is_record_number =
        text_is_any_case(identifier->type, "MR") || text_is_any_case(identifier->type, "MRN");

    return 2 * by_type * by_authority + is_record_number;
}

/* The first of the repetitions that come nearest to the type and authority. */
static struct identifier choose_identifier(const struct hl7_message *message, struct text field,
                                           struct text type, struct text authority)
{
    struct identifier best = {{NO_TEXT, NO_TEXT}};

    while (field.length) {
        struct identifier next = take_identifier(message, &field);

        if (next.id.number.length &&
            (!best.id.number.length ||
             preference(&next, type, authority) > preference(&best, type, authority)))
            best = next;
    }
    return best;
}

static bool is_usable_id(struct reader *reader, struct patient_number id)
{
    if (id.authority.length <= LONGEST_IDENTIFIER)
        return is_usable_number(reader, id.number);
    reader->unusable = "an assigning authority is longer than 250 bytes";
    return false;
}

/* All of PID-3, or as much as names the patient. */
static struct text identifiers_echo(struct reader *reader, struct text field,
                                    const struct identifier *chosen)
{
    struct text normal = hl7_normalise(reader->message, field);
    struct buffer least = {0};

    if (normal.length > LONGEST_ECHO)
        normal = hl7_normalise(reader->message, chosen->sent);
    if (normal.length <= LONGEST_ECHO)
        return normal;
    hl7_add_escaped(&least, chosen->id.number);
    buffer_add_string(&least, "^^^");
    hl7_add_escaped(&least, chosen->id.authority);
    normal = arena_copy(reader->arena, buffer_text(&least));
    buffer_free(&least);
    return normal;
}

static bool is_far_ahead(const struct reader *reader, int64_t time)
{
    return time > reader->facts->sent + 2 * DAY;
}

/* Registration systems write an unknown birth date as 1 January 1900 or earlier, or far ahead.
 * Taken as real, the one would add points for age and the other stop a patient being scored. */
static int read_birth_date(const struct reader *reader, struct text field)
{
    struct hl7_time born;

    if (hl7_is_null(field))
        return CLEARED_DATE;
    if (!clock_parse(reader->message, field, &born) && !hl7_time_parse(text_head(field, 8), &born))
        return 0;

    int date = born.civil.year * 10000 + (born.precision >= TO_MONTH ? born.civil.month * 100 : 0) +
               (born.precision >= TO_DAY ? born.civil.day : 0);
    return date > 19000101 && !is_far_ahead(reader, calendar_join(born.civil)) ? date : 0;
}

static char read_sex(struct text sent)
{
    if (!sent.length)
        return 0;
    if (text_is_any_case(sent, "F") || text_is_any_case(sent, "female"))
        return 'F';
    return text_is_any_case(sent, "M") || text_is_any_case(sent, "male") ? 'M' : 'U';
}

static char read_dead(struct text sent)
{
    if (!sent.length)
        return 0;
    if (text_is_any_case(sent, "Y") || text_is_any_case(sent, "yes"))
        return 'Y';
    return text_is_any_case(sent, "N") || text_is_any_case(sent, "no") || hl7_is_null(sent) ? 'N'
                                                                                            : 0;
}

/* 1 January 1901. Anything earlier stands for "not known". */
#define FIRST_REAL_TIME (-25202 * DAY)

/* A date alone is the start of its day, or for an ending as near to the event as that day gets. */
static int64_t read_time(struct reader *reader, struct text field, bool is_ending)
{
    if (hl7_is_null(field))
        return CLEARED_TIME;

    struct timing timing = clock_read(&reader->clock, field);
    if (timing.quality == TIMING_DATE && is_ending)
        timing = clock_read_or(&reader->clock, field, reader->occurred);
    return timing.time < FIRST_REAL_TIME ? NO_TIME : timing.time;
}

/* Some systems give the living a date far ahead. Taken as real, it would silence every alert. */
static int64_t read_death_time(struct reader *reader, const struct hl7_segment *pid, char dead)
{
    int64_t time = read_time(reader, hl7_field(pid, 29), true);

    return dead == 'N' || is_far_ahead(reader, time) ? NO_TIME : time;
}

bool reader_take_pid(struct reader *reader, const struct hl7_segment *pid)
{
    const struct hl7_message *message = reader->message;
    struct visit_facts *visit = &reader->subject->visit;
    struct identifier chosen = choose_identifier(
        message, hl7_field(pid, 3), reader->mapping->id_type, reader->mapping->id_authority);

    if (!chosen.id.number.length) {
        reader->unusable = "PID-3 holds no patient identifier";
        return false;
    }
    if (!is_usable_id(reader, chosen.id) ||
        !read_number(reader, hl7_field(pid, 18), &visit->account))
        return false;
    if (visit->account.length)
        visit->account_echo = echo(message, hl7_field(pid, 18));

    char dead = read_dead(first_text(message, hl7_field(pid, 30)));
    reader->subject->person = (struct person_facts){
        .id = chosen.id,
        .identifiers_echo = identifiers_echo(reader, hl7_field(pid, 3), &chosen),
        .name_echo = echo(message, hl7_field(pid, 5)),
        .birth_date = read_birth_date(reader, hl7_field(pid, 7)),
        .sex = read_sex(first_text(message, hl7_field(pid, 8))),
        .dead = dead,
        .death_time = read_death_time(reader, pid, dead),
    };
    return true;
}

/* HL7 table 0004, and the words that some systems send in its place. */
static enum visit_class read_class(struct text sent)
{
    static const struct {
        const char *name;
        enum visit_class class;
    } classes[] = {
        {"I", CLASS_INPATIENT},
        {"E", CLASS_EMERGENCY},
        {"", CLASS_UNKNOWN},
        {"O", CLASS_OUTPATIENT},
        {"R", CLASS_OUTPATIENT},
        {"P", CLASS_PRE_ADMIT},
        {"N", CLASS_UNKNOWN},
        {"U", CLASS_UNKNOWN},
        {"\"\"", CLASS_UNKNOWN},
        {"INPATIENT", CLASS_INPATIENT},
        {"IP", CLASS_INPATIENT},
        {"IMP", CLASS_INPATIENT},
        {"EMERGENCY", CLASS_EMERGENCY},
        {"ED", CLASS_EMERGENCY},
        {"ER", CLASS_EMERGENCY},
        {"EMER", CLASS_EMERGENCY},
        {"OUTPATIENT", CLASS_OUTPATIENT},
        {"OP", CLASS_OUTPATIENT},
        {"PREADMIT", CLASS_PRE_ADMIT},
    };

    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (text_is_any_case(sent, classes[i].name))
            return classes[i].class;
    }
    return CLASS_OTHER;
}

bool reader_take_pv1(struct reader *reader, const struct hl7_segment *pv1)
{
    const struct hl7_message *message = reader->message;
    struct visit_facts *visit = &reader->subject->visit;
    struct text class = hl7_component(message, hl7_field(pv1, 2), 1);
    struct text place[4];

    if (!read_number(reader, hl7_field(pv1, 19), &visit->number))
        return false;
    if (visit->number.length)
        visit->number_echo = echo(message, hl7_field(pv1, 19));
    hl7_components(message, hl7_field(pv1, 3), place, COUNT_OF(place));
    visit->class_echo = echo(message, class);
    visit->class = read_class(hl7_text(message, class));
    visit->location_echo = echo(message, hl7_field(pv1, 3));
    visit->ward = reader_short_text(message, hl7_subcomponent(message, place[0], 1));
    visit->facility = reader_short_text(message, hl7_subcomponent(message, place[3], 1));
    visit->admission_type = first_text(message, hl7_field(pv1, 4));
    visit->service = first_text(message, hl7_field(pv1, 10));
    visit->source = first_text(message, hl7_field(pv1, 14));
    visit->disposition = first_text(message, hl7_field(pv1, 36));
    visit->start = read_time(reader, hl7_field(pv1, 44), false);
    visit->end = read_time(reader, hl7_field(pv1, 45), true);
    visit->start_is_date = clock_read(&reader->clock, hl7_field(pv1, 44)).quality == TIMING_DATE;
    visit->end_is_date = clock_read(&reader->clock, hl7_field(pv1, 45)).quality == TIMING_DATE;
    return true;
}

bool reader_take_mrg(struct reader *reader, const struct hl7_segment *mrg)
{
    const struct mapping *mapping = reader->mapping;
    struct prior_facts *prior = &reader->subject->prior;
    /* Of several old numbers, the one that counts is from the survivor's own authority. */
    struct text authority = reader->subject->person.id.authority;

    prior->id =
        choose_identifier(reader->message, hl7_field(mrg, 1), mapping->id_type, authority).id;
    if (!prior->id.number.length)
        prior->id =
            choose_identifier(reader->message, hl7_field(mrg, 4), mapping->id_type, authority).id;
    return is_usable_id(reader, prior->id) &&
           read_number(reader, hl7_field(mrg, 3), &prior->account) &&
           read_number(reader, hl7_field(mrg, 5), &prior->visit);
}
