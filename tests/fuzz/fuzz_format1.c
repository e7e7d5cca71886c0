/* The records and messages of a version 1 store, with their checksums taken on trust: each is
 * converted or else called damaged. The input is a run of keys and their bytes; key 0 is a message.
 */
#include "store/format1/items.h"
#include "store/format1/records.h"
#include "store/format1/results.h"
#include "tests/fuzz/fuzz.h"

static bool next_entry(struct unpacker *in, int64_t *key, struct text *bytes)
{
    *key = unpack_signed(in);
    *bytes = unpack_text(in);
    return !in->damaged;
}

static bool get_old(void *input, int64_t wanted, struct text *bytes, struct error *err)
{
    struct unpacker in = {*(const struct text *)input};

    (void)err;
    for (int64_t key; next_entry(&in, &key, bytes);) {
        if (key == wanted)
            return true;
    }
    *bytes = NO_TEXT;
    return true;
}

/* memory_records_new() would take room for every key below the highest. */
struct converted {
    struct converted_record {
        int64_t key;
        struct text bytes;
    } * items;
    size_t count, capacity;
    struct arena arena;
};

static bool get_converted(void *context, int64_t key, struct text *bytes, struct error *err)
{
    const struct converted *records = context;
    size_t end = records->count;

    (void)err;
    while (end && records->items[end - 1].key != key)
        end--;
    *bytes = end ? records->items[end - 1].bytes : NO_TEXT;
    return true;
}

static void put_converted(void *context, int64_t key, int64_t owner, struct text bytes)
{
    struct converted *records = context;
    struct converted_record record = {key, arena_copy(&records->arena, bytes)};

    (void)owner;
    ARENA_APPEND(&records->arena, records, record);
}

static void read_message(struct text bytes)
{
    static struct result result;
    struct unpacker in = {bytes};
    struct arena arena = {0};
    struct old_message message;

    old_message_unpack(&in, &arena, &message);
    for (size_t i = 0; !in.damaged && i < message.result_count; i++) {
        if (format1_result_unpack(message.results[i].packed, &result))
            REQUIRE(result.finding.input_count <= MOST_INPUTS && *result.score_name);
    }
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text input = {(const char *)data, size}, bytes;
    struct converted converted = {0};
    struct record_source old = {&input, get_old}, new = {&converted, get_converted, put_converted};
    struct unpacker in = {input};
    struct error err = {0};
    bool ok = true;

    for (int64_t key, last = 0; ok && next_entry(&in, &key, &bytes); last = GREATER(key, last)) {
        if (key == 0)
            read_message(bytes);
        else if (key > last)
            ok = format1_convert_record(old, new, key, &err);
    }
    REQUIRE(ok || strstr(err.text, "damaged"));
    arena_free(&converted.arena);
    return 0;
}
