#include "scoring/mapping/clock.h"

/* How far a device's clock may run ahead of the sender's, in the hour that autumn repeats. */
#define CLOCK_SKEW (2 * MINUTE)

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

static struct timing resolve(const struct message_clock *clock, const struct hl7_time *time)
{
    enum timing_quality quality = time->precision > TO_DAY ? TIMING_EXACT : TIMING_DATE;

    if (time->precision < TO_DAY)
        return (struct timing){NO_TIME, TIMING_UNREADABLE};
    if (time->has_offset || clock->foreign)
        return (struct timing){calendar_join(time->civil) -
                                   (time->has_offset ? time->offset : clock->offset),
                               quality};
    return (struct timing){
        timezone_resolve(clock->zone, time->civil, clock->sent.time + CLOCK_SKEW), quality};
}

void clock_start(struct message_clock *clock, const struct hl7_message *message,
                 const struct timezone_rules *zone)
{
    struct text field = hl7_field(message->segments, 7);
    struct hl7_time time;

    *clock = (struct message_clock){message, zone, .sent = {NO_TIME}, .last = {NO_TIME}};
    if (!clock_parse(message, field, &time))
        return;
    clock->sent = resolve(clock, &time);
    clock->offset = time.offset;
    clock->foreign = time.has_offset && clock->sent.time != NO_TIME &&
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

struct timing clock_read_or(struct message_clock *clock, struct text field, struct timing fallback)
{
    struct timing timing = clock_read(clock, field);

    if (timing.quality == TIMING_ABSENT)
        return fallback;
    if (timing.quality == TIMING_UNREADABLE)
        timing.time = fallback.time;
    else if (timing.quality == TIMING_DATE)
        timing.time = GREATER(timing.time, LESSER(fallback.time, timing.time + DAY - 1));
    return timing;
}
