/* posix_zone.h - a zone as one yearly rule, such as "GMT0BST,M3.5.0/1,M10.5.0". */
#pragma once

#include "parsers/calendar.h"

struct clock_change {
    int month, week, weekday; /* week 5 is the last, and weekday 0 is Sunday */
    int seconds;              /* after midnight, on the clocks before the change */
};

struct posix_zone {
    int standard_offset, summer_offset; /* seconds east of UTC */
    bool has_summer;
    struct clock_change start, end;
};

/* Changes must be given by month, week and day, as all those of the tz database are. */
MUST_CHECK bool posix_zone_parse(struct text text, struct posix_zone *zone);

int64_t posix_zone_summer_start(const struct posix_zone *zone, int year);
int64_t posix_zone_summer_end(const struct posix_zone *zone, int year);
