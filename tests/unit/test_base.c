#include "base/arena.h"
#include "base/buffer.h"
#include "parsers/calendar.h"
#include "parsers/json.h"
#include "parsers/pack.h"
#include "tests/unit/unit.h"

#include <time.h>

TEST(decimals_drop_only_trailing_zeros)
{
    static const struct {
        int64_t number;
        int places;
        const char *text;
    } cases[] = {
        {3750, 2, "37.5"}, {100, 2, "1"},    {5, 3, "0.005"},
        {0, 6, "0"},       {-50, 2, "-0.5"}, {INT64_MIN, 0, "-9223372036854775808"},
        {1200, 0, "1200"}, {1200, 1, "120"},
    };
    struct buffer out = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        out.length = 0;
        buffer_add_decimal(&out, cases[i].number, cases[i].places);
        assert_text(buffer_text(&out), cases[i].text);
    }
    buffer_free(&out);
}

TEST(printable_text_cannot_drive_a_terminal)
{
    struct buffer out = {0};

    buffer_add_printable(&out, TEXT("Zo\xc3\xab\x1b[2J\n\xc2\x9b\xff"));
    assert_text(buffer_text(&out), "Zo\xc3\xab\\x1b[2J\\x0a\\xc2\\x9b\\xff");
    buffer_free(&out);
}

TEST(json_stays_utf8)
{
    struct buffer out = {0};
    struct json json = {.out = &out};

    json_open_object(&json, NULL);
    json_text(&json, "a", TEXT("\"\\\n\xc3\xab\xed\xa0\x80"));
    json_key(&json, TEXT("b\""));
    json_number(&json, NULL, NAN);
    json_close_object(&json);
    assert_text(buffer_text(&out),
                "{\"a\":\"\\\"\\\\\\u000a\xc3\xab\\ufffd\\ufffd\\ufffd\",\"b\\\"\":null}");
    buffer_free(&out);
}

TEST(calendar_agrees_with_the_c_library)
{
    uint64_t seed = 1;
    struct buffer out = {0};

    for (int i = 0; i < 20000; i++) {
        time_t time = (time_t)draw(&seed, 20000000000) - 10000000000;
        struct tm fields;
        char expected[32];

        strftime(expected, sizeof expected, "%FT%TZ", gmtime_r(&time, &fields));
        out.length = 0;
        calendar_add_iso(&out, time);
        assert_text(buffer_text(&out), expected);
        assert_int_equal(calendar_join(calendar_split(time)), time);
    }
    buffer_free(&out);
}

TEST(packed_values_come_back_and_cut_ones_are_noticed)
{
    struct buffer out = {0};

    pack_signed(&out, INT64_MIN);
    pack_double(&out, 0.1);
    pack_text(&out, TEXT("abc"));
    for (size_t length = 0; length <= out.length; length++) {
        struct unpacker in = {text_head(buffer_text(&out), length)};
        bool same = unpack_signed(&in) == INT64_MIN;

        same &= unpack_double(&in) == 0.1;
        same &= text_is(unpack_text(&in), "abc");
        assert_int_equal(in.damaged, length < out.length);
        assert_int_equal(same, length == out.length);
    }
    buffer_free(&out);
}

TEST(arena_lists_keep_their_items_as_they_grow)
{
    struct arena arena = {0};

    for (int round = 0; round < 2; round++) {
        struct {
            size_t *items, count, capacity;
        } list = {0};

        for (size_t i = 0; i < 100000; i++)
            ARENA_APPEND(&arena, &list, i);
        for (size_t i = 0; i < list.count; i++)
            assert_int_equal(list.items[i], i);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_drop_only_trailing_zeros),
        cmocka_unit_test(printable_text_cannot_drive_a_terminal),
        cmocka_unit_test(json_stays_utf8),
        cmocka_unit_test(calendar_agrees_with_the_c_library),
        cmocka_unit_test(packed_values_come_back_and_cut_ones_are_noticed),
        cmocka_unit_test(arena_lists_keep_their_items_as_they_grow),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
