#include "base/memory.h"
#include "scoring/engine.h"
#include "scoring/models/models.h"
#include "scoring/registry.h"
#include "scoring/state/records/timeline.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

/* Records in memory, with a count of the bytes that pass, and reads that can be made to fail. */
struct meter {
    struct record_source inner;
    size_t bytes_moved, puts;
    int64_t bytes_held;
    int gets_until_failure; /* 0 for never */
};

static bool metered_get(void *context, int64_t key, struct text *bytes, struct error *err)
{
    struct meter *meter = context;

    if (meter->gets_until_failure && --meter->gets_until_failure == 0)
        return FAIL(err, "cannot read");

    bool ok = meter->inner.get(meter->inner.context, key, bytes, err);
    meter->bytes_moved += bytes->length;
    return ok;
}

static void metered_put(void *context, int64_t key, int64_t owner, struct text bytes)
{
    struct meter *meter = context;

    meter->puts++;
    meter->bytes_moved += bytes.length;
    struct text before = NO_TEXT;
    struct error err;

    assert_true(meter->inner.get(meter->inner.context, key, &before, &err));
    meter->bytes_held += (int64_t)bytes.length - (int64_t)before.length;
    meter->inner.put(meter->inner.context, key, owner, bytes);
}

static int64_t no_messages(void *context UNUSED)
{
    return 0;
}

struct rig {
    struct meter meter;
    struct scoring_config config;
    struct timezone_rules *zone;
    struct mapping *mapping;
    struct models *models;
    struct engine *engine;
    struct buffer message;
};

static int set_up(void **state)
{
    struct rig *rig = *state = xcalloc(1, sizeof *rig);
    struct error err;

    rig->meter.inner = memory_records_new();
    rig->config = scoring_config_defaults();
    rig->config.zone = rig->zone = timezone_open("UTC", &err);
    rig->config.mapping = rig->mapping = mapping_new(rig->zone);
    rig->config.models = rig->models = models_new();
    rig->engine =
        engine_new(&rig->config, (struct record_source){&rig->meter, metered_get, metered_put,
                                                        .last_message = no_messages});
    return 0;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;

    engine_free(rig->engine);
    models_free(rig->models);
    mapping_free(rig->mapping);
    timezone_close(rig->zone);
    memory_records_free(rig->meter.inner);
    buffer_free(&rig->message);
    free(rig);
    return 0;
}

#define START ((int64_t)1773129600)
#define MONITOR "OBX|1|NM|8867-4^^LN||80|/min|||||R\rOBX|2|NM|59408-5^^LN||97|%|||||R\r"
#define TRIAGE "OBX|1|NM|11283-9^^LN||3||||||F\rDG1|1||E11.9^^I10\r"

static const struct engine_output *send(struct rig *rig, const char *type, int64_t time,
                                        const char *class, int visit, const char *more)
{
    struct buffer *out = &rig->message;

    out->length = 0;
    buffer_add_string(out, "MSH|^~\\&|||||");
    calendar_add_hl7(out, time, 0);
    buffer_printf(out, "||%s|%ld|P|2.5\rEVN||", type, (long)time);
    calendar_add_hl7(out, time, 0);
    buffer_printf(out, "\rPID|1||1001||||19580412\rPV1|1|%s|||||||||||||||||V%d\r%s", class, visit,
                  more);
    return engine_process(rig->engine, buffer_text(out), ENGINE_REPLAY, NO_TIME);
}

static size_t bytes_for_monitor_hour(struct rig *rig, int hour)
{
    rig->meter.bytes_moved = 0;
    for (int64_t second = 0; second < HOUR; second += 5)
        assert_int_equal(
            send(rig, "ORU^R01", START + hour * HOUR + second, "I", 1, MONITOR)->results.count, 1);
    return rig->meter.bytes_moved;
}

TEST(a_monitor_s_messages_cost_the_same_however_long_it_runs)
{
    size_t early = bytes_for_monitor_hour(*state, 0);
    size_t late = 0;

    for (int hour = 1; hour < 48; hour++)
        late = bytes_for_monitor_hour(*state, hour);
    assert_in_range(late, 1, early * 11 / 10);
}

static size_t bytes_for_visits(struct rig *rig, int first, int count)
{
    rig->meter.bytes_moved = 0;
    for (int visit = first; visit < first + count; visit++) {
        int64_t start = START + visit * 2 * DAY;

        assert_int_equal(send(rig, "ADT^A04", start, "E", visit, TRIAGE)->results.count, 1);
        send(rig, "ADT^A06", start + HOUR, "I", visit, "");
        send(rig, "ADT^A03", start + DAY, "I", visit, "");
    }
    return rig->meter.bytes_moved;
}

TEST(a_patient_s_5000th_visit_costs_no_more_than_their_500th)
{
    bytes_for_visits(*state, 0, 400);

    size_t early = bytes_for_visits(*state, 400, 100);
    bytes_for_visits(*state, 500, 4400);
    assert_in_range(bytes_for_visits(*state, 4900, 100), 1, early * 3 / 2);
}

TEST(a_failed_read_changes_no_record)
{
    struct rig *rig = *state;
    int failures = 0;

    bytes_for_visits(rig, 0, 50);
    for (;; failures++) {
        rig->meter.puts = 0;
        rig->meter.gets_until_failure = failures + 1;
        if (send(rig, "ADT^A42", START + 200 * DAY, "I", 7, "MRG|||||V3\r")->verdict !=
            VERDICT_FAILED)
            break;
        assert_int_equal(rig->meter.puts, 0);
    }
    assert_true(failures > 10);
    assert_true(rig->meter.puts > 0);
}

TEST(erasing_a_patient_leaves_only_the_fingerprints_of_their_messages)
{
    struct rig *rig = *state;
    struct patient_matches matches;
    struct error err;

    bytes_for_visits(rig, 0, 100);
    send(rig, "ADT^A04", START + 300 * DAY, "E", 100, TRIAGE);
    assert_true(registry_find(rig->engine, (struct patient_number){TEXT("1001")}, &matches, &err));
    assert_int_equal(matches.count, 1);
    assert_true(registry_erase(rig->engine, matches.items[0].keys[0], &err));
    assert_in_range(rig->meter.bytes_held, 1, 301 * 20);
    assert_true(registry_find(rig->engine, (struct patient_number){TEXT("1001")}, &matches, &err));
    assert_int_equal(matches.count, 0);
}

enum { TIMES = 3000, KINDS = 5 };

/* The time that a search should find in a plain table of which kinds each time has, or -1. */
static int64_t search_table(const uint64_t *table, uint64_t kinds, int64_t from, int64_t to,
                            bool latest)
{
    for (int64_t i = 0; i <= to - from; i++) {
        if (table[latest ? to - i : from + i] & kinds)
            return latest ? to - i : from + i;
    }
    return -1;
}

static void toggle_and_search(struct timeline timeline, uint64_t *table, uint64_t *seed,
                              bool adding)
{
    int64_t time = (int64_t)draw(seed, TIMES);
    unsigned kind = draw(seed, 50) ? 0 : (unsigned)draw(seed, KINDS);
    struct text payload = TEXT("a payload that is long enough to make the tree three levels deep");

    if (table[time] & KIND_BIT(kind))
        timeline_remove_equal(timeline, time, kind, payload);
    else if (adding)
        timeline_add(timeline, time, kind, payload);
    table[time] = adding ? table[time] ^ KIND_BIT(kind) : table[time] & ~KIND_BIT(kind);

    uint64_t kinds = draw(seed, KIND_BIT(KINDS));
    int64_t from = (int64_t)draw(seed, TIMES);
    int64_t to = from + (int64_t)draw(seed, (uint64_t)(TIMES - from));
    struct moment last = timeline_latest(timeline, KINDS_WITH(kinds), from, to);
    struct moment first = timeline_earliest(timeline, KINDS_WITH(kinds), from, to);

    assert_int_equal(last.count ? last.time : -1, search_table(table, kinds, from, to, true));
    assert_int_equal(first.count ? first.time : -1, search_table(table, kinds, from, to, false));
    assert_int_equal(first.count, first.count ? __builtin_popcountll(table[first.time]) : 0);
}

TEST(a_timeline_agrees_with_a_plain_table)
{
    struct rig *rig = *state;
    struct workspace workspace = {.source = {&rig->meter, metered_get, metered_put}};
    uint64_t table[TIMES] = {0};
    uint64_t seed = 7;
    struct error err;

    for (int round = 0; round <= 3000; round++) {
        workspace_begin(&workspace);

        struct timeline timeline = timeline_open(&workspace, KEY_SEEN_MESSAGES, 0);
        for (int step = 0; step < 10; step++)
            toggle_and_search(timeline, table, &seed, round < 1000 || round > 2800);
        if (round == 3000)
            timeline_clear(timeline);
        assert_true(workspace_commit(&workspace, &err));
    }
    assert_in_range(rig->meter.bytes_held, 1, 5); /* the count of keys */
    workspace_free(&workspace);
}

#define WITH_RIG(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_RIG(a_monitor_s_messages_cost_the_same_however_long_it_runs),
        WITH_RIG(a_patient_s_5000th_visit_costs_no_more_than_their_500th),
        WITH_RIG(a_failed_read_changes_no_record),
        WITH_RIG(erasing_a_patient_leaves_only_the_fingerprints_of_their_messages),
        WITH_RIG(a_timeline_agrees_with_a_plain_table),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
