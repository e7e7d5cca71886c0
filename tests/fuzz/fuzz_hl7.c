/* Splitting and parsing: text comes out as UTF-8, and tidying a message changes no segment. */
#include "parsers/hl7/hl7.h"
#include "parsers/hl7/hl7_split.h"
#include "tests/fuzz/fuzz.h"

static void check_segment(const struct hl7_message *message, const struct hl7_segment *segment)
{
    for (size_t number = 3; number <= segment->field_count; number++) {
        struct text field = hl7_field(segment, number);
        struct text parts[3];

        hl7_components(message, field, parts, COUNT_OF(parts));
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            REQUIRE(text_equal(parts[i], hl7_component(message, field, i + 1)));
            REQUIRE(is_utf8(hl7_decode(message, parts[i])));
        }
        REQUIRE(is_one_field(hl7_normalise(message, field)));
    }
}

static void check_message(struct text bytes, struct arena *arena)
{
    struct hl7_message message;
    struct hl7_message again;
    struct buffer tidied = {0};
    struct error err;

    if (!hl7_parse(&message, bytes, arena, &err))
        return;
    hl7_add_tidied(&tidied, bytes);
    REQUIRE(hl7_parse(&again, buffer_text(&tidied), arena, &err));
    REQUIRE(again.segment_count == message.segment_count);
    for (size_t i = 0; i < message.segment_count; i++) {
        REQUIRE(text_equal(again.segments[i].line, message.segments[i].line));
        check_segment(&message, &message.segments[i]);
    }
    buffer_free(&tidied);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text rest = {(const char *)data, size};
    struct arena arena = {0};
    struct hl7_piece piece;

    while (hl7_split_next(&rest, &piece)) {
        REQUIRE(piece.bytes.length > 0);
        check_message(piece.bytes, &arena);
    }
    arena_free(&arena);
    return 0;
}
