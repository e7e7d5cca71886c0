#include "scoring/mapping/clock.h"

/* How far a device's clock may run ahead of the sender's, when a time has two readings. */
#define CLOCK_SKEW (2 * MINUTE)

/* Systems write an unknown time as their calendar's first day, in 1970 or before, and a device that
 * has lost its clock counts on from there. Taken as real, a new reading would be filed as history.
 */
enum { FIRST_REAL_YEAR = 1971 };

bool clock_parse(const struct hl7_message *message, struct text field, struct hl7_time *time)
{
    return hl7_time_parse(field, time) ||
           hl7_time_parse(text_trim(hl7_component(message, field, 1)), time);
}

static bool is_absent(const struct hl7_message *message, struct text field)
{
    struct text first = text_trim(hl7_component(message, field, 1));

    while (first.length && first.at[0] == '0')
        first = text_skip(first, 1);
    return !first.length || hl7_is_null(first);
}

/* Of two readings of one time, the nearest before the message; failing that, the nearest after. */
static int64_t nearest_before(int64_t a, int64_t b, int64_t known_by)
{
    return GREATER(a, b) <= known_by ? GREATER(a, b) : LESSER(a, b);
}

static struct timing resolve(const struct message_clock *clock, const struct hl7_time *time)
{
    enum timing_quality quality = time->precision > TO_DAY ? TIMING_EXACT : TIMING_DATE;
    int64_t known_by = clock->sent.time + CLOCK_SKEW;

    if (time->civil.year < FIRST_REAL_YEAR)
        return (struct timing){NO_TIME, TIMING_ABSENT};
    if (time->precision < TO_DAY)
        return (struct timing){NO_TIME, TIMING_UNREADABLE};
    if (time->has_offset)
        return (struct timing){calendar_join(time->civil) - time->offset, quality};

    int64_t local = timezone_resolve(clock->zone, time->civil, known_by);
    if (clock->foreign)
        local = nearest_before(local, calendar_join(time->civil) - clock->offset, known_by);
    return (struct timing){local, quality};
}

void clock_start(struct message_clock *clock, const struct hl7_message *message,
                 const struct timezone_rules *site_zone, const struct timezone_rules *own_zone,
                 enum occurrence occurrence)
{
    const struct timezone_rules *zone = own_zone ? own_zone : site_zone;
    struct text field = hl7_field(message->segments, 7);
    struct hl7_time time;

    *clock = (struct message_clock){message, zone, .sent = {NO_TIME}, .last = {NO_TIME}};
    if (!clock_parse(message, field, &time))
        return;
    clock->sent = resolve(clock, &time);
    if (!time.has_offset && clock->sent.quality == TIMING_EXACT) {
        int64_t second = timezone_resolve(zone, time.civil, END_OF_TIME);

        if (occurrence == SECOND_OCCURRENCE)
            clock->sent.time = second;
        clock->is_first_of_two = clock->sent.time != second;
    }
    clock->offset = time.offset;
    clock->foreign = !own_zone && time.has_offset && clock->sent.time != NO_TIME &&
                     timezone_offset(zone, clock->sent.time) != time.offset;
    clock->last_field = field;
    clock->last = clock->sent;
}

struct timing clock_read(struct message_clock *clock, struct text field)
{
    struct hl7_time time;

    if (!field.length)
        return (struct timing){NO_TIME, TIMING_ABSENT};
    if (text_equal(field, clock->last_field))
        return clock->last;
    clock->last_field = field;
    if (clock_parse(clock->message, field, &time))
        clock->last = resolve(clock, &time);
    else
        clock->last = (struct timing){
            NO_TIME, is_absent(clock->message, field) ? TIMING_ABSENT : TIMING_UNREADABLE};
    return clock->last;
}

struct timing clock_within_day(struct timing day, struct timing fallback)
{
    day.time = GREATER(day.time, LESSER(fallback.time, day.time + DAY - 1));
    return day.time == fallback.time && fallback.quality == TIMING_EXACT ? fallback : day;
}

struct timing clock_read_or(struct message_clock *clock, struct text field, struct timing fallback)
{
    struct timing timing = clock_read(clock, field);

    if (timing.quality == TIMING_ABSENT)
        return fallback;
    if (timing.quality == TIMING_UNREADABLE)
        timing.time = fallback.time;
    else if (timing.quality == TIMING_DATE)
        timing = clock_within_day(timing, fallback);
    return timing;
}
