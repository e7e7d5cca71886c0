#include "parsers/posix_zone.h"

#include "parsers/scan.h"

static bool take_number(struct text *rest, int least, int most, int *number)
{
    size_t length = 0;

    for (*number = 0; length < rest->length && length < 3 && char_is_digit(rest->at[length]);
         length++)
        *number = *number * 10 + rest->at[length] - '0';
    *rest = text_skip(*rest, length);
    return length && *number >= least && *number <= most;
}

/* "GMT", or anything in angle brackets. */
static bool take_name(struct text *rest)
{
    size_t length = 0;

    if (scan_char(rest, '<'))
        return text_split(rest, '>').length > 0;
    while (length < rest->length && char_is_letter(rest->at[length]))
        length++;
    *rest = text_skip(*rest, length);
    return length >= 3;
}

/* [+-]h[:mm[:ss]] */
static bool take_duration(struct text *rest, int *seconds)
{
    bool negative = !scan_char(rest, '+') && scan_char(rest, '-');
    int hours = 0;
    int minutes = 0;

    *seconds = 0;
    if (!take_number(rest, 0, 167, &hours) ||
        (scan_char(rest, ':') && !take_number(rest, 0, 59, &minutes)) ||
        (scan_char(rest, ':') && !take_number(rest, 0, 59, seconds)))
        return false;
    *seconds = (hours * 3600 + minutes * 60 + *seconds) * (negative ? -1 : 1);
    return true;
}

/* POSIX counts westwards. */
static bool take_offset(struct text *rest, int *offset)
{
    bool taken = take_duration(rest, offset);

    *offset = -*offset;
    return taken;
}

static bool take_change(struct text *rest, struct clock_change *change)
{
    change->seconds = 2 * HOUR;
    return scan_char(rest, ',') && scan_char(rest, 'M') &&
           take_number(rest, 1, 12, &change->month) && scan_char(rest, '.') &&
           take_number(rest, 1, 5, &change->week) && scan_char(rest, '.') &&
           take_number(rest, 0, 6, &change->weekday) &&
           (!scan_char(rest, '/') || take_duration(rest, &change->seconds));
}

bool posix_zone_parse(struct text text, struct posix_zone *zone)
{
    *zone = (struct posix_zone){0};
    if (!take_name(&text) || !take_offset(&text, &zone->standard_offset))
        return false;
    if (!text.length)
        return true;
    zone->has_summer = true;
    zone->summer_offset = zone->standard_offset + (int)HOUR;
    return take_name(&text) &&
           (text_starts_with(text, TEXT(",")) || take_offset(&text, &zone->summer_offset)) &&
           take_change(&text, &zone->start) && take_change(&text, &zone->end) && !text.length;
}

/* `year` is 1970 or later. */
static int64_t change_time(const struct clock_change *change, int year, int offset)
{
    enum { THURSDAY = 4 }; /* 1 January 1970 */
    struct civil_time date = {year, change->month, 1, 0, 0, 0};
    int first_weekday = (int)((calendar_join(date) / DAY + THURSDAY) % 7);

    date.day += (change->weekday - first_weekday + 7) % 7 + 7 * (change->week - 1);
    if (!calendar_is_valid(date))
        date.day -= 7;
    return calendar_join(date) + change->seconds - offset;
}

int64_t posix_zone_summer_start(const struct posix_zone *zone, int year)
{
    return change_time(&zone->start, year, zone->standard_offset);
}

int64_t posix_zone_summer_end(const struct posix_zone *zone, int year)
{
    return change_time(&zone->end, year, zone->summer_offset);
}
