/* The dates and times of csv.h. */
#include "parsers/csv/csv_private.h"
#include "parsers/hl7/hl7_time.h"
#include "parsers/scan.h"
#include "parsers/timezone.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

/* A run of digits, or a month's name. */
struct part {
    int value;
    size_t digits; /* 0 for a name */
};

struct written_date {
    struct part parts[3];
    bool dotted;
};

static int month_named(struct text word)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};

    for (int i = 0; i < 12 && word.length >= 3; i++) {
        if (text_equal_any_case(word, text_head(text_of(months[i]), word.length)))
            return i + 1;
    }
    return 0;
}

static bool take_part(struct text *text, struct part *part)
{
    size_t length = 0;

    *part = (struct part){0};
    for (; length < text->length && length < 8 && char_is_digit(text->at[length]); length++)
        part->value = part->value * 10 + (text->at[length] - '0');
    part->digits = length;
    if (!length) {
        while (length < text->length && isalpha((unsigned char)text->at[length]))
            length++;
        part->value = month_named(text_head(*text, length));
    }
    *text = text_skip(*text, length);
    return part->value > 0;
}

static bool starts_with_any(struct text text, const char *characters)
{
    return text.length && text.at[0] && strchr(characters, text.at[0]);
}

static bool read_parts(struct text text, struct written_date *date)
{
    struct part *parts = date->parts;

    *date = (struct written_date){0};
    if (!take_part(&text, &parts[0]))
        return false;
    if (parts[0].digits == 8) {
        int all = parts[0].value;

        *date = (struct written_date){{{all / 10000, 4}, {all / 100 % 100, 2}, {all % 100, 2}}};
        return !text.length || starts_with_any(text, " T0123456789");
    }
    date->dotted = starts_with_any(text, ".");
    for (int i = 1; i < 3; i++) {
        while (starts_with_any(text, "-/., "))
            text = text_skip(text, 1);
        if (!take_part(&text, &parts[i]))
            return false;
    }
    return !text.length || starts_with_any(text, " T,:");
}

/* Whether a date that ends in its year must have its day first ('d') or its month ('m'), or 0. */
static char order_of(const struct written_date *date)
{
    const struct part *first = &date->parts[0], *second = &date->parts[1];

    if (!first->digits || second->value > 12)
        return 'm';
    return !second->digits || first->value > 12 || date->dotted ? 'd' : 0;
}

static bool is_all_digits(const struct written_date *date)
{
    return date->parts[0].digits && date->parts[1].digits;
}

static char order_shown_by(struct text cell)
{
    struct written_date date;

    if (!read_parts(cell, &date) || date.parts[2].digits != 4 || !is_all_digits(&date))
        return 0;
    return order_of(&date);
}

/* For a date such as 01/02/2024: what the rest of its column shows, or else another column. */
static char infer_order(struct csv *csv, int column)
{
    char order = csv_look_ahead(csv, column, order_shown_by);

    for (size_t i = 0; i < csv->count && !order; i++)
        order = csv->fields[i].date_order;
    return order;
}

static char choose_order(struct csv *csv, int column, const struct written_date *date)
{
    char *known = &csv->fields[column].date_order;
    char shown = order_of(date);

    if (!is_all_digits(date))
        return shown;
    if (!shown && date->parts[0].value == date->parts[1].value)
        return 'd';
    if (shown && *known && shown != *known)
        csv_fail(csv, column, "has its day and month the other way round from other rows");
    if (!*known)
        *known = shown;
    if (!*known)
        *known = infer_order(csv, column);
    if (!*known)
        csv_fail(csv, column, "could have its day or its month first; write dates as 2024-12-31");
    return *known;
}

/* Spreadsheets count days, from 1900 or 1904, and show the count in a cell that lost its format. */
static bool is_day_number(struct text cell)
{
    struct part first;

    return take_part(&cell, &first) && first.digits == 5;
}

static struct civil_time read_date(struct csv *csv, int column)
{
    struct written_date date;
    const struct part *parts = date.parts;

    if (!read_parts(csv_text(csv, column), &date) || !parts[2].digits || parts[0].digits > 4)
        return (struct civil_time){0};
    if (parts[0].digits == 4)
        return (struct civil_time){parts[0].value, parts[1].value, parts[2].value};
    if (parts[2].digits != 4) {
        csv_fail(csv, column, "needs a year of four digits; write dates as 2024-12-31");
        return (struct civil_time){0};
    }
    int day = choose_order(csv, column, &date) == 'd' ? 0 : 1;

    return (struct civil_time){parts[2].value, parts[1 - day].value, parts[day].value};
}

int64_t csv_date(struct csv *csv, int column)
{
    if (csv_lacks_value(csv, column))
        return NO_TIME;

    struct civil_time civil = read_date(csv, column);

    if (!calendar_is_valid(civil))
        csv_fail(csv, column, "is %s; write dates as 2024-12-31",
                 is_day_number(csv_text(csv, column))
                     ? "not a date, but may be a spreadsheet's count of days"
                     : "not a date");
    return csv->failed ? NO_TIME : calendar_join(civil);
}

/* Reads the 9:05, 21:05:00 or 9:05 PM that ends a cell. */
static bool read_clock(struct text cell, const char *colon, struct tm *clock)
{
    static const char *const forms[] = {"%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"};
    size_t start = (size_t)(colon - cell.at);
    char written[32];

    while (start && char_is_digit(cell.at[start - 1]))
        start--;
    snprintf(written, sizeof written, "%.*s", TEXT_ARGS(text_skip(cell, start)));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        *clock = (struct tm){0};
        const char *end = strptime(written, forms[i], clock);

        if (end && !*end)
            return true;
    }
    return false;
}

int64_t csv_time(struct csv *csv, int column, const struct timezone_rules *zone)
{
    struct text cell = csv_text(csv, column);
    bool says_utc = cell.length > 4 && text_is(text_skip(cell, cell.length - 4), " UTC");
    struct hl7_time time;
    struct tm clock;

    cell.length -= says_utc ? 4 : 0;
    if (!hl7_time_parse(cell, &time) || time.precision < TO_HOUR) {
        int64_t day = csv_date(csv, column);
        const char *colon = day == NO_TIME ? NULL : memchr(cell.at, ':', cell.length);

        if (!colon)
            return NO_TIME;
        if (!read_clock(cell, colon, &clock)) {
            csv_fail(csv, column, "is not a time; write times as 2024-12-31 21:05");
            return NO_TIME;
        }
        time = (struct hl7_time){
            calendar_split(day + clock.tm_hour * HOUR + clock.tm_min * MINUTE + clock.tm_sec)};
    }
    if (time.has_offset || says_utc)
        return calendar_join(time.civil) - time.offset;
    return timezone_resolve(zone, time.civil, NO_TIME);
}
