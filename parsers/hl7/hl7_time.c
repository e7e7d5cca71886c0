#include "parsers/hl7/hl7_time.h"

#include "parsers/scan.h"

static inline bool take_pair(struct text *rest, int *number)
{
    if (rest->length < 2 || !char_is_digit(rest->at[0]) || !char_is_digit(rest->at[1]))
        return false;
    *number = (rest->at[0] - '0') * 10 + rest->at[1] - '0';
    *rest = (struct text){rest->at + 2, rest->length - 2};
    return true;
}

/* Takes the month and what follows it, for as far as they are given. */
static enum time_precision take_parts(struct text *rest, int *parts)
{
    static const char iso_separators[] = " --T::";
    bool iso = rest->length > 3 && rest->at[0] == '-' && rest->at[3] == '-';
    int part = TO_MONTH;

    for (; part <= TO_SECOND; part++) {
        struct text next = *rest;

        if (iso && !scan_char(&next, iso_separators[part]) &&
            !(part == TO_HOUR && scan_char(&next, ' ')))
            break;
        if (!take_pair(&next, &parts[part]))
            break;
        *rest = next;
    }
    return (enum time_precision)(part - 1);
}

static bool take_offset(struct text *rest, struct hl7_time *time)
{
    enum { WIDEST_HOURS = 14 };
    int sign = scan_char(rest, '-') ? -1 : scan_char(rest, '+');
    int hours = 0;
    int minutes = 0;

    time->has_offset = sign || scan_char(rest, 'Z');
    if (!sign)
        return true;
    if (!take_pair(rest, &hours))
        return false;
    if ((scan_char(rest, ':') || rest->length) && !take_pair(rest, &minutes))
        return false;
    time->offset = sign * (hours * 3600 + minutes * 60);
    return hours <= WIDEST_HOURS && minutes < 60;
}

bool hl7_time_parse(struct text text, struct hl7_time *time)
{
    int century = 0;
    int parts[TO_SECOND + 1] = {[TO_MONTH] = 1, [TO_DAY] = 1};

    *time = (struct hl7_time){0};
    if (!take_pair(&text, &century) || !take_pair(&text, &parts[TO_YEAR]))
        return false;
    time->precision = take_parts(&text, parts);
    if (time->precision == TO_SECOND && scan_char(&text, '.'))
        scan_digits(&text);
    if (!take_offset(&text, time) || text.length)
        return false;

    /* Some systems write the end of a day as 2400, and a leap second as 60. */
    bool end_of_day = parts[TO_HOUR] == 24 && !parts[TO_MINUTE] && !parts[TO_SECOND];
    time->civil = (struct civil_time){
        .year = century * 100 + parts[TO_YEAR],
        .month = parts[TO_MONTH],
        .day = parts[TO_DAY],
        .hour = end_of_day ? 0 : parts[TO_HOUR],
        .minute = parts[TO_MINUTE],
        .second = parts[TO_SECOND] == 60 ? 59 : parts[TO_SECOND],
    };
    if (!calendar_is_valid(time->civil))
        return false;
    if (end_of_day)
        time->civil = calendar_split(calendar_join(time->civil) + DAY);
    return calendar_is_valid(time->civil);
}
