#include "base/calendar.h"

#include <stdlib.h>

/* timegm() and gmtime_r() take a process-wide lock and cost more than the rest of a time's parsing.
 * The arithmetic below counts 400-year eras from 1 March, which puts each leap day last. */
enum { DAYS_AN_ERA = 146097, ERA_START_TO_1970 = 719468 };

static int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

    return days[month - 1] + (month == 2 && leap);
}

static bool within(int value, int least, int most)
{
    return value >= least && value <= most;
}

bool calendar_is_valid(struct civil_time civil)
{
    return within(civil.year, 1, 9999) && within(civil.month, 1, 12) &&
           within(civil.day, 1, days_in_month(civil.year, civil.month)) &&
           within(civil.hour, 0, 23) && within(civil.minute, 0, 59) && within(civil.second, 0, 59);
}

static int64_t floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static int64_t days_before_year(int64_t year_of_era)
{
    return year_of_era * 365 + year_of_era / 4 - year_of_era / 100;
}

int64_t calendar_join(struct civil_time civil)
{
    int64_t year = civil.year - (civil.month <= 2);
    int64_t era = floor_divide(year, 400);
    int months_since_march = (civil.month + 9) % 12;
    int64_t days = era * DAYS_AN_ERA + days_before_year(year - era * 400) +
                   (153 * months_since_march + 2) / 5 + civil.day - 1 - ERA_START_TO_1970;

    return days * DAY + civil.hour * HOUR + civil.minute * MINUTE + civil.second;
}

struct civil_time calendar_split(int64_t time)
{
    int64_t days = floor_divide(time, DAY);
    int second = (int)(time - days * DAY);
    int64_t era = floor_divide(days + ERA_START_TO_1970, DAYS_AN_ERA);
    int day = (int)(days + ERA_START_TO_1970 - era * DAYS_AN_ERA);
    int year = (day - day / 1460 + day / 36524 - day / 146096) / 365;
    int day_of_year = day - (int)days_before_year(year);
    int months_since_march = (5 * day_of_year + 2) / 153;
    int month = (months_since_march + 2) % 12 + 1;

    return (struct civil_time){
        .year = (int)(era * 400) + year + (month <= 2),
        .month = month,
        .day = day_of_year - (153 * months_since_march + 2) / 5 + 1,
        .hour = second / 3600,
        .minute = second / 60 % 60,
        .second = second % 60,
    };
}

static void put_pair(char *at, int number)
{
    unsigned pair = (unsigned)number % 100;

    at[0] = (char)('0' + pair / 10);
    at[1] = (char)('0' + pair % 10);
}

/* `stride` is the distance from one two-digit field to the next. */
static void put_fields(char *at, int64_t time, size_t stride)
{
    struct civil_time civil = calendar_split(time);
    const int fields[] = {civil.year, civil.month,  civil.day,
                          civil.hour, civil.minute, civil.second};

    put_pair(at, civil.year / 100);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put_pair(at + 2 + i * stride, fields[i]);
}

void calendar_add_iso(struct buffer *out, int64_t time)
{
    char text[] = "YYYY-MM-DDThh:mm:ssZ";

    put_fields(text, time, 3);
    buffer_add(out, (struct text){text, sizeof text - 1});
}

void calendar_add_local(struct buffer *out, int64_t time, int offset)
{
    int minutes = offset / 60;

    calendar_add_iso(out, time + MINUTE * minutes);
    if (!minutes)
        return;
    out->length--;
    buffer_printf(out, "%c%02d:%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60,
                  abs(minutes) % 60);
}

void calendar_add_hl7(struct buffer *out, int64_t time, int offset)
{
    char text[] = "YYYYMMDDhhmmss+hhmm";
    int minutes = abs(offset) / 60;
    int sign = offset < 0 ? -1 : 1;

    put_fields(text, time + MINUTE * sign * minutes, 2);
    text[14] = sign < 0 ? '-' : '+';
    put_pair(text + 15, minutes / 60);
    put_pair(text + 17, minutes % 60);
    buffer_add(out, (struct text){text, sizeof text - 1});
}
