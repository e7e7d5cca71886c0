/* calendar.h - Gregorian dates. A time is an int64_t of seconds since 1970 in UTC. */
#pragma once

#include "base/buffer.h"

/* An unknown time. It sorts before every real one, and leaves room to add or take a duration. */
#define NO_TIME (-((int64_t)1 << 40))
/* Later than every real time. */
#define END_OF_TIME ((int64_t)1 << 40)

#define MINUTE ((int64_t)60)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

struct civil_time {
    int year, month, day, hour, minute, second;
};

/* Whether the fields name a real moment in the years 1 to 9999. */
bool calendar_is_valid(struct civil_time civil);

/* Both treat the fields as UTC. */
int64_t calendar_join(struct civil_time civil);
struct civil_time calendar_split(int64_t time);

/* Writes "2026-01-05T10:15:00Z". */
void calendar_add_iso(struct buffer *out, int64_t time);
/* Writes "2026-07-05T11:15:00+01:00", as the clock reads `offset` seconds east of UTC. */
void calendar_add_local(struct buffer *out, int64_t time, int offset);
/* Writes HL7's "20260105101500+0000", as the clock reads `offset` seconds east of UTC. */
void calendar_add_hl7(struct buffer *out, int64_t time, int offset);
