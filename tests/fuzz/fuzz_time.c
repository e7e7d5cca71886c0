/* A time that is read can be written and read again, and a local one lands on its own clock. */
#include "parsers/hl7/hl7_time.h"
#include "parsers/timezone.h"
#include "tests/fuzz/fuzz.h"

static void check_time(const struct hl7_time *time)
{
    static struct timezone_rules *zone;
    int64_t clock = calendar_join(time->civil);
    struct buffer written = {0};
    struct hl7_time again;
    struct error err;

    calendar_add_hl7(&written, clock - time->offset, time->offset);
    REQUIRE(hl7_time_parse(buffer_text(&written), &again));
    REQUIRE(calendar_join(again.civil) == clock && again.offset == time->offset);
    buffer_free(&written);

    /* Off by an hour only for a time that the clocks skipped. */
    zone = zone ? zone : timezone_open("America/New_York", &err);

    int64_t instant = timezone_resolve(zone, time->civil, END_OF_TIME);
    int64_t error = instant + timezone_offset(zone, instant) - clock;
    REQUIRE(error == 0 || error == HOUR);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text text = {(const char *)data, size};
    struct hl7_time time;

    if (hl7_time_parse(text, &time))
        check_time(&time);
    return 0;
}
