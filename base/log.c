#include "base/log.h"

#include "base/buffer.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LINE = 1024, LONGEST_SAMPLE = 320, MOST_PLACES = 64 };

struct level {
    const char *label;    /* for a terminal */
    const char *priority; /* for the journal: sd-daemon(3) */
};

static const struct level error_level = {"", "<3>"};
static const struct level warning_level = {"warning: ", "<4>"};
static const struct level info_level = {"", "<6>"};

/* A call of a log function that has been reached in this period. */
struct place {
    const void *address;
    const struct level *level;
    unsigned long lines;
    char last[LONGEST_SAMPLE];
};

static struct {
    pthread_mutex_t lock;
    bool limited, to_journal;
    struct place places[MOST_PLACES];
    size_t place_count;
} service = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void write_line(const struct level *level, const char *line)
{
    /* On the stack, and large enough never to grow: this also reports a failed allocation. */
    char room[4 * LONGEST_LINE + 256];
    struct buffer printable = {.bytes = room, .capacity = sizeof room};

    buffer_add_printable(&printable, text_of(line));
    if (service.to_journal)
        fprintf(stderr, "%s%s\n", level->priority, buffer_string(&printable));
    else
        fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, level->label,
                buffer_string(&printable));
}

/* When the table is full, all further calls share its last row. */
static struct place *find_place(const void *address)
{
    for (size_t i = 0; i < service.place_count; i++) {
        if (service.places[i].address == address)
            return &service.places[i];
    }
    if (service.place_count < MOST_PLACES)
        service.places[service.place_count++] = (struct place){.address = address};
    return &service.places[service.place_count - 1];
}

static bool within_limit(const void *address, const struct level *level, const char *line)
{
    pthread_mutex_lock(&service.lock);

    struct place *place = find_place(address);
    bool within = ++place->lines <= LOG_LINES_PER_PERIOD;
    place->level = level;
    snprintf(place->last, sizeof place->last, "%.*s", LONGEST_SAMPLE - 1, line);

    pthread_mutex_unlock(&service.lock);
    return within;
}

#define DEFINE_LOG(name, level)                                                                    \
    __attribute__((noinline)) void name(const char *format, ...)                                   \
    {                                                                                              \
        char line[LONGEST_LINE];                                                                   \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(line, sizeof line, format, arguments);                                           \
        va_end(arguments);                                                                         \
        if (!service.limited || within_limit(__builtin_return_address(0), level, line))            \
            write_line(level, line);                                                               \
    }

DEFINE_LOG(log_error, &error_level)
DEFINE_LOG(log_warning, &warning_level)
DEFINE_LOG(log_info, &info_level)

/* The variable is inherited by children whose output goes elsewhere: systemd.exec(5). */
static bool stderr_is_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    char ours[64];

    if (!stream || fstat(STDERR_FILENO, &status) != 0)
        return false;
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(stream, ours) == 0;
}

void log_as_service(void)
{
    service.to_journal = stderr_is_journal();
    service.limited = true;
}

void log_end_period(void)
{
    pthread_mutex_lock(&service.lock);
    for (size_t i = 0; i < service.place_count; i++) {
        const struct place *place = &service.places[i];
        char line[LONGEST_LINE];

        if (place->lines <= LOG_LINES_PER_PERIOD)
            continue;
        snprintf(line, sizeof line, "%lu similar lines were left out; the last was: %s",
                 place->lines - LOG_LINES_PER_PERIOD, place->last);
        write_line(place->level, line);
    }
    service.place_count = 0;
    pthread_mutex_unlock(&service.lock);
}
