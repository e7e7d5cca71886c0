/* A feed through the whole engine, and then a rebuild: no message fails, every job ends, and every
 * ORU that it sends can be parsed. */
#include "parsers/hl7/hl7_split.h"
#include "scoring/engine.h"
#include "scoring/memory/memory_messages.h"
#include "scoring/output/result_json.h"
#include "settings/settings.h"
#include "tests/fuzz/fuzz.h"

/* Far more than any input that libFuzzer makes can need. */
enum { MOST_SLICES = 10000 };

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

static void follow(struct record_source records, const struct engine_output *output)
{
    REQUIRE(output->verdict != VERDICT_FAILED);
    memory_messages_index(memory_records_messages(records), output);
    for (size_t i = 0; i < output->results.count; i++)
        check_result(output->results.items[i]);
}

static void finish_jobs(struct engine *engine, struct record_source records)
{
    struct job_status jobs;
    struct error err;

    for (int slices = 0;; slices++) {
        REQUIRE(engine_jobs(engine, &jobs, &err) && slices < MOST_SLICES);
        if (!jobs.waiting)
            return;
        follow(records, engine_work(engine, NO_TIME));
    }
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

        memory_messages_add(memory_records_messages(records), piece.bytes);
        follow(records, output);
        finish_jobs(engine, records);
    }
    follow(records, engine_queue_rebuild(engine, 0));
    finish_jobs(engine, records);
    engine_free(engine);
    memory_records_free(records);
    return 0;
}
