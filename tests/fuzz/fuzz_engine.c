/* A feed through the whole engine: no message fails, and every ORU that it sends can be parsed. */
#include "parsers/hl7_split.h"
#include "scoring/engine.h"
#include "scoring/output/result_json.h"
#include "settings/settings.h"
#include "tests/fuzz/fuzz.h"

static void check_delivery(const struct issued_result *issued, struct text bytes)
{
    struct arena arena = {0};
    struct hl7_message message;
    struct error err;

    REQUIRE(hl7_parse(&message, bytes, &arena, &err) && message.tidy && is_utf8(bytes));
    REQUIRE(!memchr(bytes.at, 0x0B, bytes.length) && !memchr(bytes.at, 0x1C, bytes.length));
    REQUIRE(text_is(hl7_field(message.segments, 10), issued->result.id));
    arena_free(&arena);
}

static void check_result(const struct issued_result *issued)
{
    const struct finding *finding = &issued->result.finding;
    struct buffer out = {0};
    struct json json = {.out = &out};

    result_add_json(&json, &issued->result);
    REQUIRE(is_utf8(buffer_text(&out)));
    buffer_free(&out);
    if (finding->status == STATUS_INCOMPLETE)
        REQUIRE(strcmp(finding->band.name, "low") != 0);
    for (size_t i = 0; i < issued->delivery_count; i++)
        check_delivery(issued, issued->deliveries[i].bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct settings *settings;
    struct text rest = {(const char *)data, size};
    struct hl7_piece piece;
    struct error err;

    settings = settings ? settings : settings_load("tests/fuzz/site.yaml", &err);
    REQUIRE(settings != NULL);

    struct record_source records = memory_records_new();
    struct engine *engine = engine_new(&settings->scoring, records);
    while (hl7_split_next(&rest, &piece)) {
        const struct engine_output *output =
            engine_process(engine, piece.bytes, ENGINE_LIVE, NO_TIME);

        REQUIRE(output->verdict != VERDICT_FAILED);
        for (size_t i = 0; i < output->results.count; i++)
            check_result(output->results.items[i]);
    }
    engine_free(engine);
    memory_records_free(records);
    return 0;
}
