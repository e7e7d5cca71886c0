/* glibc can only switch zones through the environment, for the whole process, which a reload must
 * not do under running threads. So the system's TZif files (RFC 8536) are read here. */
#include "parsers/timezone.h"

#include "base/memory.h"
#include "parsers/posix_zone.h"

#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_FILE = 64 * 1024, HEADER_BYTES = 44, TYPE_BYTES = 6, LAST_YEAR = 2200 };

struct transition {
    int64_t from;
    int offset;
};

struct timezone_rules {
    struct transition *items; /* in order; the first also serves for all earlier times */
    size_t count, capacity;
};

/* The counts in a TZif header. */
struct tzif_header {
    size_t utc_marks, standard_marks, leaps, times, types, name_bytes;
};

static void add_transition(struct timezone_rules *zone, int64_t from, int offset)
{
    if (!zone->count || from > zone->items[zone->count - 1].from)
        LIST_APPEND(zone, ((struct transition){from, offset}));
    else if (from == zone->items[zone->count - 1].from)
        zone->items[zone->count - 1].offset = offset;
}

/* Continues the table with a rule for every year. */
static void add_yearly_rule(struct timezone_rules *zone, const struct posix_zone *rule)
{
    if (!zone->count)
        add_transition(zone, NO_TIME, rule->standard_offset);
    if (!rule->has_summer)
        return;

    int64_t last = zone->items[zone->count - 1].from;
    for (int year = calendar_split(GREATER(last, 0)).year; year <= LAST_YEAR; year++) {
        struct transition start = {posix_zone_summer_start(rule, year), rule->summer_offset};
        struct transition end = {posix_zone_summer_end(rule, year), rule->standard_offset};

        if (end.from < start.from)
            add_transition(zone, end.from, end.offset);
        add_transition(zone, start.from, start.offset);
        add_transition(zone, end.from, end.offset);
    }
}

static int64_t big_endian(const char *at, size_t bytes)
{
    uint64_t number = (signed char)at[0] < 0 ? UINT64_MAX : 0;

    for (size_t i = 0; i < bytes; i++)
        number = number << 8 | (unsigned char)at[i];
    return (int64_t)number;
}

/* Takes a header and its data, in which a time has `time_bytes`. */
static bool take_block(struct text *rest, size_t time_bytes, struct tzif_header *header,
                       const char **data)
{
    size_t counts[6];

    if (rest->length < HEADER_BYTES || !text_starts_with(*rest, TEXT("TZif")))
        return false;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        counts[i] = (size_t)big_endian(rest->at + 20 + 4 * i, 4);
        if (counts[i] > LARGEST_FILE)
            return false;
    }
    *header =
        (struct tzif_header){counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]};

    size_t length = HEADER_BYTES + header->times * (time_bytes + 1) + header->types * TYPE_BYTES +
                    header->name_bytes + header->leaps * (time_bytes + 4) + header->standard_marks +
                    header->utc_marks;
    *data = rest->at + HEADER_BYTES;
    if (length > rest->length || !header->types)
        return false;
    *rest = text_skip(*rest, length);
    return true;
}

/* The first block has 32-bit times, and the second repeats it with 64. A yearly rule ends it. */
static bool read_tzif(struct timezone_rules *zone, struct text rest)
{
    struct tzif_header header;
    struct posix_zone rule;
    const char *times = NULL;

    if (!take_block(&rest, 4, &header, &times) || !take_block(&rest, 8, &header, &times))
        return false;

    const char *type_numbers = times + 8 * header.times;
    const char *types = type_numbers + header.times;
    add_transition(zone, NO_TIME, (int)big_endian(types, 4));
    for (size_t i = 0; i < header.times; i++) {
        size_t type = (unsigned char)type_numbers[i];

        if (type >= header.types)
            return false;
        add_transition(zone, big_endian(times + 8 * i, 8),
                       (int)big_endian(types + type * TYPE_BYTES, 4));
    }
    text_split(&rest, '\n');
    if (posix_zone_parse(text_split(&rest, '\n'), &rule))
        add_yearly_rule(zone, &rule);
    return true;
}

static bool read_zone_file(struct timezone_rules *zone, const char *name)
{
    struct buffer bytes = {0};

    buffer_printf(&bytes, "%s%s", name[0] == '/' ? "" : "/usr/share/zoneinfo/", name);

    FILE *file = fopen(buffer_string(&bytes), "rbe");
    bytes.length = 0;
    if (file) {
        bytes.length = fread(buffer_reserve(&bytes, LARGEST_FILE), 1, LARGEST_FILE, file);
        fclose(file);
    }

    bool read = read_tzif(zone, buffer_text(&bytes));
    buffer_free(&bytes);
    return read;
}

/* TZ, which may also be a rule; else /etc/localtime; else UTC. */
static bool read_system_zone(struct timezone_rules *zone, struct error *err)
{
    const char *name = getenv("TZ");
    struct posix_zone rule = {0};

    if (name && name[0] == ':')
        name++;
    if (read_zone_file(zone, name ? name : "/etc/localtime"))
        return true;
    if (name && name[0] && strcmp(name, "UTC") != 0 && !posix_zone_parse(text_of(name), &rule))
        return FAIL(err, "unknown time zone '%s' in the environment variable TZ", name);
    zone->count = 0;
    add_yearly_rule(zone, &rule);
    return true;
}

struct timezone_rules *timezone_open(const char *name, struct error *err)
{
    struct timezone_rules *zone = xcalloc(1, sizeof *zone);
    bool known = true;

    if (!name)
        known = read_system_zone(zone, err);
    else if (strcmp(name, "UTC") == 0)
        add_transition(zone, NO_TIME, 0);
    else if (name[0] == '/' || strstr(name, "..") || !read_zone_file(zone, name))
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
