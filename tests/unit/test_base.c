#include "base/arena.h"
#include "base/buffer.h"
#include "base/calendar.h"
#include "base/hash_table.h"
#include "base/json.h"
#include "base/pack.h"
#include "base/pool.h"
#include "tests/unit/unit.h"

#include <time.h>

TEST(decimals_drop_only_trailing_zeros)
{
    static const struct {
        int64_t number;
        int places;
        const char *text;
    } cases[] = {
        {3750, 2, "37.5"},     {100, 2, "1"},       {5, 3, "0.005"},
        {0, 6, "0"},           {-50, 2, "-0.5"},    {INT64_MIN, 0, "-9223372036854775808"},
        {1200, 0, "1200"},     {1200, 1, "120"},    {37000000, 6, "37"},
        {37500000, 6, "37.5"}, {5000000, 4, "500"},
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

TEST(pool_blocks_keep_their_bytes_as_others_come_and_go)
{
    struct pool pool = {0};
    struct {
        char *bytes;
        size_t size;
    } held[100] = {0};
    uint64_t seed = 1;

    for (int round = 0; round < 5000; round++) {
        size_t i = draw(&seed, COUNT_OF(held));
        size_t size = round % 1000 == 999 ? 3000000 : draw(&seed, (size_t)1 << draw(&seed, 15));

        if (held[i].bytes) {
            assert_null(memchr(held[i].bytes, 0, held[i].size));
            for (size_t k = 0; k < held[i].size; k += 8)
                assert_int_equal(held[i].bytes[k], i + 1);
            pool_give_back(&pool, held[i].bytes, held[i].size);
        }
        held[i].size = pool_block_size(size);
        assert_in_range(held[i].size, size, GREATER(size + size / 4, pool_block_size(0)));
        held[i].bytes = memset(pool_take(&pool, size), (int)i + 1, held[i].size);
        assert_int_equal((uintptr_t)held[i].bytes % sizeof(uint64_t), 0);
    }
    pool_give_back(&pool, held[0].bytes, held[0].size);
    assert_ptr_equal(pool_take(&pool, held[0].size), held[0].bytes);
    pool_free(&pool);
}

TEST(json_escapes_exactly_what_it_must)
{
    struct buffer out = {0};

    for (int c = 0; c <= UINT8_MAX; c++) {
        const char text[] = {'a', (char)c, 'z'};
        bool is_plain = c >= 0x20 && c < 0x7f && c != '"' && c != '\\';

        out.length = 0;
        json_add_quoted(&out, (struct text){text, sizeof text});
        assert_int_equal(out.length == sizeof text + 2, is_plain);
        assert_memory_equal(out.bytes, "\"a", 2);
        assert_memory_equal(out.bytes + out.length - 2, "z\"", 2);
    }
    out.length = 0;
    json_number(&(struct json){.out = &out}, NULL, -1.23456789012345e-300);
    assert_text(buffer_text(&out), "-1.23456789012345e-300");
    buffer_free(&out);
}

TEST(a_hash_table_agrees_with_an_array_as_keys_come_and_go)
{
    enum { KEYS = 200 };
    uint64_t keys[KEYS], seed = 5;
    uintptr_t values[KEYS] = {0};
    struct hash_table table = {0};

    /* Those that differ only in their highest bits all start at one slot. */
    for (uint64_t i = 0; i < KEYS; i++)
        keys[i] = i % 3 == 0 ? i : i % 3 == 1 ? i << 56 : 0 - i;
    for (uintptr_t step = 1; step < 5000; step++) {
        size_t chosen = draw(&seed, KEYS), count = 0;

        values[chosen] = values[chosen] && draw(&seed, 3) ? 0 : step;
        if (values[chosen])
            hash_table_put(&table, keys[chosen], (union hash_value){.number = step});
        else
            hash_table_remove(&table, keys[chosen]);
        for (size_t i = 0; i < KEYS; i++) {
            assert_int_equal(hash_table_get(&table, keys[i]).number, values[i]);
            count += values[i] != 0;
        }
        assert_int_equal(table.count, count);
    }
    hash_table_free(&table);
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
        cmocka_unit_test(pool_blocks_keep_their_bytes_as_others_come_and_go),
        cmocka_unit_test(a_hash_table_agrees_with_an_array_as_keys_come_and_go),
        cmocka_unit_test(json_escapes_exactly_what_it_must),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
