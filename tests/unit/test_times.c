/* HL7 times, and time zones against glibc's reading of the same database. */
#include "parsers/hl7/hl7_time.h"
#include "parsers/timezone.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

TEST(times_at_every_precision)
{
    /* Seconds are those of `date -u -d ... +%s`. */
    static const struct {
        const char *text;
        int64_t time;
        enum time_precision precision;
    } rows[] = {
        {"2026", 1767225600, TO_YEAR},
        {"202603", 1772323200, TO_MONTH},
        {"20260310", 1773100800, TO_DAY},
        {"20260310-0500", 1773118800, TO_DAY},
        {"2026031008", 1773129600, TO_HOUR},
        {"202603100815", 1773130500, TO_MINUTE},
        {"20260310081530.9999", 1773130530, TO_SECOND},
        {"20260310081530+0530", 1773110730, TO_SECOND},
        {"20260310081530-0330", 1773143130, TO_SECOND},
        {"202603092400", 1773100800, TO_MINUTE},
        {"2026-03-10T08:15:30Z", 1773130530, TO_SECOND},
        {"2026-03-10 09:15+01:00", 1773130500, TO_MINUTE},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct hl7_time time;

        assert_true(hl7_time_parse(text_of(rows[i].text), &time));
        assert_int_equal(calendar_join(time.civil) - time.offset, rows[i].time);
        assert_int_equal(time.precision, rows[i].precision);
    }
}

TEST(unreal_times_are_refused)
{
    static const char *const texts[] = {
        "",           "202",          "20260",          "20260230",          "20261301",
        "0000",       "202603102401", "202603100860",   "202603100800+2500", "202603100800+010",
        "10/03/2026", "20260310 x",   "202603100800.5", "20260310080000123",
    };
    struct hl7_time time;

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (hl7_time_parse(text_of(texts[i]), &time))
            fail_msg("%s was read", texts[i]);
    }
}

static void compare_with_glibc(const char *name, const char *tz, uint64_t *seed)
{
    struct error err;

    setenv("TZ", tz, 1);
    tzset();

    struct timezone_rules *zone = timezone_open(name, &err);
    assert_non_null(zone);
    for (int i = 0; i < 300; i++) {
        time_t time = (time_t)draw(seed, 130 * 365 * DAY);
        struct tm local;

        localtime_r(&time, &local);
        if (timezone_offset(zone, time) != local.tm_gmtoff)
            fail_msg("%s at %ld", tz, (long)time);

        struct civil_time civil = calendar_split(time + local.tm_gmtoff);
        if (timezone_resolve(zone, civil, time) != time)
            fail_msg("%s does not resolve to %ld", tz, (long)time);
    }
    timezone_close(zone);
}

TEST(every_zone_agrees_with_glibc)
{
    FILE *table = fopen("/usr/share/zoneinfo/zone1970.tab", "r");
    char line[500];
    char name[100];
    uint64_t seed = 3;
    int count = 0;

    assert_non_null(table);
    while (fgets(line, sizeof line, table)) {
        if (line[0] != '#' && sscanf(line, "%*s %*s %99s", name) == 1 && ++count)
            compare_with_glibc(name, name, &seed);
    }
    fclose(table);
    assert_true(count > 200);
    compare_with_glibc(NULL, ":Europe/Dublin", &seed);
    compare_with_glibc(NULL, "GMT0BST,M3.5.0/1,M10.5.0", &seed);
    compare_with_glibc(NULL, "<+0545>-5:45", &seed);
    compare_with_glibc(NULL, "", &seed);
}

TEST(the_hours_that_clocks_repeat_and_skip)
{
    const int64_t first = 1792888200; /* 2026-10-25T00:30:00Z */
    const struct civil_time repeated = {2026, 10, 25, 1, 30, 0};
    const struct civil_time skipped = {2026, 3, 29, 1, 30, 0};
    struct error err;
    struct timezone_rules *london = timezone_open("Europe/London", &err);

    assert_int_equal(timezone_resolve(london, repeated, NO_TIME), first);
    assert_int_equal(timezone_resolve(london, repeated, first + HOUR - 1), first);
    assert_int_equal(timezone_resolve(london, repeated, first + HOUR), first + HOUR);
    assert_int_equal(timezone_resolve(london, skipped, NO_TIME), calendar_join(skipped));
    timezone_close(london);
}

TEST(a_misspelt_zone_is_an_error)
{
    static const char *const names[] = {"Europe/Londn", "Europe", "", "../zoneinfo/UTC",
                                        "zone.tab"};
    struct error err;

    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_null(timezone_open(names[i], &err));
    setenv("TZ", "Europe/Londn", 1);
    assert_null(timezone_open(NULL, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_at_every_precision),
        cmocka_unit_test(unreal_times_are_refused),
        cmocka_unit_test(every_zone_agrees_with_glibc),
        cmocka_unit_test(the_hours_that_clocks_repeat_and_skip),
        cmocka_unit_test(a_misspelt_zone_is_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
