/* people.c - PID and PV1. */
#include "base/utf8.h"
#include "scoring/mapping/reader.h"

struct text reader_short_text(const struct hl7_message *message, struct text value)
{
    return utf8_head(hl7_text(message, value), LONGEST_IDENTIFIER);
}

static struct text first_text(const struct hl7_message *message, struct text field)
{
    return field.length ? reader_short_text(message, hl7_component(message, field, 1)) : NO_TEXT;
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

/* A date alone is the start of its day, or for an ending as near to the event as that day gets. */
static int64_t read_time(struct reader *reader, struct text field, bool is_ending)
{
    if (hl7_is_null(field))
        return CLEARED_TIME;

    struct timing timing = clock_read(&reader->clock, field);
    if (timing.quality == TIMING_DATE && is_ending)
        timing = clock_read_or(&reader->clock, field, reader->occurred);
    return timing.time;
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
    struct person_facts *person = &reader->subject->person;

    if (!reader_take_identifiers(reader, pid) ||
        !reader_read_number(reader, hl7_field(pid, 18), &visit->account))
        return false;
    if (visit->account.length)
        visit->account_echo = echo(message, hl7_field(pid, 18));
    person->name_echo = echo(message, hl7_field(pid, 5));
    person->birth_date = read_birth_date(reader, hl7_field(pid, 7));
    person->sex = read_sex(first_text(message, hl7_field(pid, 8)));
    person->dead = read_dead(first_text(message, hl7_field(pid, 30)));
    person->death_time = read_death_time(reader, pid, person->dead);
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

/* The site's list is tried for the code, and then for its text. */
static struct text read_disposition(const struct reader *reader, struct text field)
{
    const struct lexicon *listed = &reader->mapping->dispositions;
    struct text code = first_text(reader->message, field);
    const char *standard = lexicon_get(listed, 0, code);

    if (!standard && listed->entries.count)
        standard = lexicon_get(listed, 0,
                               hl7_text(reader->message, hl7_component(reader->message, field, 2)));
    return standard ? text_of(standard) : code;
}

bool reader_take_pv1(struct reader *reader, const struct hl7_segment *pv1)
{
    const struct hl7_message *message = reader->message;
    struct visit_facts *visit = &reader->subject->visit;
    struct text class = hl7_component(message, hl7_field(pv1, 2), 1);
    struct text place[4];

    if (!reader_read_number(reader, hl7_field(pv1, 19), &visit->number))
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
    visit->disposition = read_disposition(reader, hl7_field(pv1, 36));
    visit->start = read_time(reader, hl7_field(pv1, 44), false);
    visit->end = read_time(reader, hl7_field(pv1, 45), true);
    visit->start_is_date = clock_read(&reader->clock, hl7_field(pv1, 44)).quality == TIMING_DATE;
    visit->end_is_date = clock_read(&reader->clock, hl7_field(pv1, 45)).quality == TIMING_DATE;
    return true;
}
