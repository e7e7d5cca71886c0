/* clock.h - turns the times in one message into instants. */
#pragma once

#include "parsers/hl7/hl7_time.h"
#include "scoring/mapping/mapping.h"

enum timing_quality {
    TIMING_ABSENT,
    TIMING_UNREADABLE, /* or no finer than a month */
    TIMING_DATE,
    TIMING_EXACT,
};

struct timing {
    int64_t time; /* NO_TIME if there is none to go by */
    enum timing_quality quality;
};

struct message_clock {
    const struct hl7_message *message;
    const struct timezone_rules *zone;
    struct timing sent;
    bool
        is_first_of_two; /* `sent` lies in the hour that autumn repeats, and may be an hour later */
    bool foreign; /* MSH-7 has an offset that the zone did not, so a local time may be in either */
    int offset;
    struct text last_field; /* most of a message's times are the same one */
    struct timing last;
};

/* A sender's own zone, which may be NULL, leaves no doubt about its local times. */
void clock_start(struct message_clock *clock, const struct hl7_message *message,
                 const struct timezone_rules *site_zone, const struct timezone_rules *own_zone,
                 enum occurrence occurrence);

/* A date alone gives the start of its day. A null, zeros or a placeholder is absent. */
struct timing clock_read(struct message_clock *clock, struct text field);

/* The instant of a day that is nearest to the fallback. An exact fallback on that day is taken as
 * it is, as it would have been had no date been sent. */
struct timing clock_within_day(struct timing day, struct timing fallback);

/* The field's time, else the fallback. A date alone is placed within its day. An unreadable time
 * takes the fallback's, and keeps its poor quality. */
struct timing clock_read_or(struct message_clock *clock, struct text field, struct timing fallback);

/* The time in a TS or DTM field, not yet in any zone. */
MUST_CHECK bool clock_parse(const struct hl7_message *message, struct text field,
                            struct hl7_time *time);
