/* The C library reads the system's zone files, but can switch zones only for the whole process, by
 * way of TZ. So opening a zone switches to it for a moment, and copies its changes of offset into a
 * table. ICU needs no switch, but has its own copy of the rules, which Debian does not update. */
#include "parsers/timezone.h"

#include "base/memory.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The offset is sampled at each step, which is shorter than any offset lasts in those years. From
 * 2090 every zone follows one yearly rule. Times outside the spans take the nearest offset. */
static const struct span {
    int until_year, step_days;
} spans[] = {{1940, 3}, {2090, 6}, {2201, 60}};
enum { FIRST_YEAR = 1900 };

struct transition {
    int64_t from;
    int offset;
};

struct timezone_rules {
    struct transition *items; /* in order; the first also serves for all earlier times */
    size_t count, capacity;
};

static struct tm process_clock(int64_t time)
{
    struct tm clock = {0};

    localtime_r(&(time_t){time}, &clock);
    return clock;
}

static int process_offset(int64_t time)
{
    return (int)process_clock(time).tm_gmtoff;
}

/* The first second after `before` whose offset is no longer `offset`. That of `after` is not. */
static int64_t find_change(int64_t before, int64_t after, int offset)
{
    while (after - before > 1) {
        int64_t middle = before + (after - before) / 2;

        if (process_offset(middle) == offset)
            before = middle;
        else
            after = middle;
    }
    return after;
}

static int64_t start_of(int year)
{
    return calendar_join((struct civil_time){year, 1, 1});
}

static void copy_process_zone(struct timezone_rules *zone)
{
    int64_t time = start_of(FIRST_YEAR);
    int offset = process_offset(time);

    LIST_APPEND(zone, ((struct transition){NO_TIME, offset}));
    for (const struct span *span = spans; span < spans + COUNT_OF(spans); span++) {
        for (int64_t end = start_of(span->until_year); time < end;) {
            int64_t next = time + span->step_days * DAY;

            if (process_offset(next) != offset) {
                next = find_change(time, next, offset);
                offset = process_offset(next);
                LIST_APPEND(zone, ((struct transition){next, offset}));
            }
            time = next;
        }
    }
}

static void set_process_zone(const char *tz)
{
    if ((tz ? setenv("TZ", tz, 1) : unsetenv("TZ")) != 0)
        out_of_memory();
    tzset();
}

/* False if the zone's file cannot be read. The C library then uses UTC, but gives it no name. */
static bool copy_zone(struct timezone_rules *zone, const char *tz)
{
    const char *usual = getenv("TZ");
    char *saved = usual ? xstrdup(usual) : NULL;

    set_process_zone(tz);

    const char *abbreviation = process_clock(0).tm_zone;
    bool known = abbreviation && abbreviation[0];

    if (known)
        copy_process_zone(zone);
    set_process_zone(saved);
    free(saved);
    return known;
}

/* By its full path, or the C library would take a misspelt name for the start of a rule. */
static bool copy_zone_file(struct timezone_rules *zone, const char *name)
{
    struct buffer path = {0};

    buffer_printf(&path, "%s%s", name[0] == '/' ? "" : "/usr/share/zoneinfo/", name);

    bool known = copy_zone(zone, buffer_string(&path));
    buffer_free(&path);
    return known;
}

static bool use_utc(struct timezone_rules *zone)
{
    LIST_APPEND(zone, ((struct transition){NO_TIME, 0}));
    return true;
}

/* Whether it starts as a POSIX rule does, such as "GMT0BST,M3.5.0/1,M10.5.0" or "<+0545>-5:45". */
static bool is_rule(const char *tz)
{
    char digit[2];

    return sscanf(tz, "%*[A-Za-z]%1[0-9]", digit) == 1 ||
           sscanf(tz, "%*[A-Za-z]%*1[+-]%1[0-9]", digit) == 1 || tz[0] == '<';
}

/* TZ, which may also be a rule; else /etc/localtime; else UTC. */
static bool copy_system_zone(struct timezone_rules *zone, struct error *err)
{
    const char *tz = getenv("TZ");

    if (!tz)
        return copy_zone_file(zone, "/etc/localtime") || use_utc(zone);

    char *name = xstrdup(tz + (tz[0] == ':'));
    bool known = !name[0] || strcmp(name, "UTC") == 0
                     ? use_utc(zone)
                     : copy_zone_file(zone, name) || (is_rule(name) && copy_zone(zone, name));

    if (!known)
        error_set(err, "unknown time zone '%s' in the environment variable TZ", name);
    free(name);
    return known;
}

struct timezone_rules *timezone_open(const char *name, struct error *err)
{
    struct timezone_rules *zone = xcalloc(1, sizeof *zone);
    bool known = true;

    if (!name)
        known = copy_system_zone(zone, err);
    else if (strcmp(name, "UTC") == 0)
        use_utc(zone);
    else if (name[0] == '/' || strstr(name, "..") || !copy_zone_file(zone, name))
        known = FAIL(err, "unknown time zone '%s'; use a name such as Europe/London", name);
    if (known)
        return zone;
    timezone_close(zone);
    return NULL;
}

void timezone_close(struct timezone_rules *zone)
{
    if (zone)
        free(zone->items);
    free(zone);
}

int timezone_offset(const struct timezone_rules *zone, int64_t time)
{
    const struct transition *found = zone->items;

    assert(zone->count > 0);
    for (size_t count = zone->count; count > 1; count -= count / 2) {
        if (found[count / 2].from <= time)
            found += count / 2;
    }
    return found->offset;
}

int64_t timezone_resolve(const struct timezone_rules *zone, struct civil_time local,
                         int64_t known_by)
{
    int64_t clock = calendar_join(local);
    int before = timezone_offset(zone, clock - DAY);
    int after = timezone_offset(zone, clock + DAY);

    if (before == after || timezone_offset(zone, clock - after) != after)
        return clock - before; /* also for a time that the clocks skipped */
    if (timezone_offset(zone, clock - before) != before)
        return clock - after;
    return clock - after <= known_by ? clock - after : clock - before;
}
