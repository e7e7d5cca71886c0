/* A score that has a result for each reading, and looks back into earlier visits. It is invented:
 * the rise of a value over the lowest of the 30 days before it. With no such value there is none.
 */
#include "base/memory.h"
#include "scoring/engine.h"
#include "scoring/models/models.h"
#include "scoring/registry.h"
#include "scoring/scores/score.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define START ((int64_t)1773129600)
#define LOOK_BACK (30 * DAY)

enum { MOST_HOURS = 150 * 24, NONE = -1000, VISITS = 4, HOURS_APART = 12 * 24 };

static int64_t lowest_before(const struct stay *stay, enum concept concept, int64_t time)
{
    const struct kind_list kinds = readings_of(concept, ANY_ORIGIN);
    struct history_walk walk =
        history_walk(stay->workspace, stay->patient, KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);
    int64_t lowest = INT64_MAX;

    while (history_next(&walk)) {
        struct stay other =
            stay_open(stay->workspace, stay->config, visit_load(stay->workspace, walk.visit_key));
        struct readings found = {.time = time};
        struct reading reading;

        while (stay_latest(&other, kinds_in(&kinds), time - LOOK_BACK, found.time - 1, &found)) {
            while (readings_next(&found, &reading))
                lowest = LESSER(lowest, reading.value);
        }
    }
    return lowest;
}

/* NOLINTBEGIN(readability-non-const-parameter): the signature is that of every score. */
static bool evaluate_rise(const struct score *score, const struct stay *stay,
                          struct finding *finding, int64_t *time)
{
    enum concept concept = score->sources[0].concept;
    struct reading reading;

    if (!stay_in_force(stay, concept, *time, &reading) || reading.time != *time)
        return false;

    int64_t lowest = lowest_before(stay, concept, *time);
    if (lowest == INT64_MAX)
        return false;
    finding->status = STATUS_COMPLETE;
    finding->has_value = true;
    finding->value = finding->value_max = (int)((reading.value - lowest) / MILLIONTHS);
    return true;
}
/* NOLINTEND(readability-non-const-parameter) */

struct measure {
    enum concept concept;
    const char *code, *unit;
};

static struct measure creatinine = {CONCEPT_CREATININE, "14682-9", "umol/L"};
static struct measure pulse = {CONCEPT_PULSE, "8867-4", "/min"};

struct rig {
    const struct measure *measure;
    struct source source;
    struct score score;
    struct scoring_config config;
    struct record_source records;
    struct timezone_rules *zone;
    struct mapping *mapping;
    struct models *models;
    struct engine *engine;
    int clock;             /* the hour of the latest message */
    int sent, issued;      /* counts of messages, and of the score's results */
    int rises[MOST_HOURS]; /* the result that stands at each hour, or NONE */
};

static struct rig *rig_new(const struct measure *measure)
{
    static const struct line lines[] = {{"RISE", "Rise", "NM", line_total}, {0}};
    struct rig *rig = xcalloc(1, sizeof *rig);
    struct error err;

    rig->measure = measure;
    rig->source =
        (struct source){measure->concept, LOOK_BACK, .triggers = true, .across_visits = true};
    rig->score = (struct score){"rise",
                                "RISE",
                                "Rise",
                                .id = SCORE_OF_SITE,
                                .cadence = EACH_READING,
                                .sources = &rig->source,
                                .source_count = 1,
                                .looks_across_visits = true,
                                .evaluate = evaluate_rise,
                                .lines = lines};
    rig->config = scoring_config_defaults();
    rig->config.zone = rig->zone = timezone_open("UTC", &err);
    rig->config.mapping = rig->mapping = mapping_new(rig->zone);
    rig->config.models = rig->models = models_new();
    /* The real score of this kind would keep creatinine for longer, so this one takes its place. */
    rig->config.scores[SCORE_AKI] = &rig->score;
    rig->records = memory_records_new();
    rig->engine = engine_new(&rig->config, rig->records);
    for (int hour = 0; hour < MOST_HOURS; hour++)
        rig->rises[hour] = NONE;
    return rig;
}

static void rig_free(struct rig *rig)
{
    engine_free(rig->engine);
    memory_records_free(rig->records);
    models_free(rig->models);
    mapping_free(rig->mapping);
    timezone_close(rig->zone);
    free(rig);
}

static int64_t time_of(int hour)
{
    return START + hour * HOUR;
}

static void follow(struct rig *rig, const struct engine_output *output)
{
    assert_int_equal(output->verdict, VERDICT_APPLIED);
    for (size_t i = 0; i < output->results.count; i++) {
        const struct result *result = &output->results.items[i]->result;

        if (output->results.items[i]->score != &rig->score)
            continue;
        rig->issued++;
        rig->rises[(result->time - START) / HOUR] =
            result->finding.status == STATUS_WITHDRAWN ? NONE : result->finding.value;
    }
}

/* Each hundred visits belong to one patient. `hour` is that of the event. */
static void send(struct rig *rig, const char *type, int visit, int hour, const char *more)
{
    struct buffer out = {0};
    struct job_status jobs;
    struct error err;

    rig->clock = GREATER(rig->clock, hour);
    buffer_add_string(&out, "MSH|^~\\&|||||");
    calendar_add_hl7(&out, time_of(rig->clock) + ++rig->sent, 0);
    buffer_printf(&out, "||%s|%d|P|2.5\rEVN||", type, rig->sent);
    calendar_add_hl7(&out, time_of(hour), 0);
    buffer_printf(&out, "\rPID|1||P%d||||19580412\rPV1|1|I|||||||||||||||||V%d\r%s", visit / 100,
                  visit, more);
    follow(rig, engine_process(rig->engine, buffer_text(&out), ENGINE_REPLAY, NO_TIME));
    while (engine_jobs(rig->engine, &jobs, &err) && jobs.waiting)
        follow(rig, engine_work(rig->engine, NO_TIME));
    buffer_free(&out);
}

/* `status` is OBX-11. */
static void report(struct rig *rig, int visit, int hour, int value, char status)
{
    struct buffer out = {0};

    buffer_printf(&out, "OBR|1||O%d|X\rOBX|1|NM|%s^^LN||%d|%s|||||%c|||", hour, rig->measure->code,
                  value, rig->measure->unit, status);
    calendar_add_hl7(&out, time_of(hour), 0);
    send(rig, "ORU^R01", visit, hour, buffer_string(&out));
    buffer_free(&out);
}

/* A visit of two days, with one value in its first hour. */
static void short_stay(struct rig *rig, int visit, int day, int value)
{
    send(rig, "ADT^A01", visit, day * 24, "");
    report(rig, visit, day * 24 + 1, value, 'F');
    send(rig, "ADT^A03", visit, (day + 2) * 24, "");
}

static int rise_on(const struct rig *rig, int day)
{
    return rig->rises[day * 24 + 1];
}

static void retire(struct rig *rig, int before_day)
{
    int64_t cursor = 0;
    struct error err;

    do
        assert_true(registry_retire(rig->engine, time_of(before_day * 24), &cursor, 5, &err));
    while (cursor);
}

static void count_readings(void *count, struct stay *stay)
{
    struct readings found = {.time = NO_TIME};

    while (stay_earliest(stay, READING_KINDS, found.time + 1, END_OF_TIME, &found))
        ++*(int *)count;
}

static int readings_held(struct rig *rig)
{
    int count = 0;
    struct error err;

    assert_true(registry_each_visit(rig->engine, count_readings, &count, &err));
    return count;
}

TEST(a_change_in_an_earlier_visit_corrects_later_results)
{
    struct rig *rig = rig_new(&creatinine);

    short_stay(rig, 1, 0, 80);
    short_stay(rig, 2, 20, 150);
    short_stay(rig, 3, 40, 200);
    assert_int_equal(rise_on(rig, 0), NONE);
    assert_int_equal(rise_on(rig, 20), 70);
    assert_int_equal(rise_on(rig, 40), 50);

    report(rig, 1, 1, 60, 'C');
    assert_int_equal(rise_on(rig, 20), 90);
    assert_int_equal(rig->issued, 3);
    report(rig, 1, 1, 60, 'D');
    assert_int_equal(rise_on(rig, 20), NONE);
    rig_free(rig);
}

TEST(a_late_baseline_gives_a_result_to_a_reading_that_had_none)
{
    for (int visit = 1; visit <= 2; visit++) {
        struct rig *rig = rig_new(&creatinine);

        send(rig, "ADT^A01", 1, 0, "");
        send(rig, "ADT^A03", 1, 48, "");
        short_stay(rig, 2, 10, 200);
        report(rig, visit, visit == 1 ? 5 : 10 * 24, 70, 'F');
        assert_int_equal(rise_on(rig, 10), 130);
        rig_free(rig);
    }
}

TEST(results_follow_a_visit_that_joins_or_leaves_the_patient)
{
    struct rig *rig = rig_new(&creatinine);

    short_stay(rig, 101, 0, 60);
    short_stay(rig, 1, 5, 90);
    short_stay(rig, 2, 10, 200);
    short_stay(rig, 102, 15, 100);
    send(rig, "ADT^A23", 1, 20 * 24, "");
    assert_int_equal(rise_on(rig, 10), NONE);
    send(rig, "ADT^A40", 2, 21 * 24, "MRG|P1\r");
    assert_int_equal(rise_on(rig, 10), 140);
    assert_int_equal(rise_on(rig, 15), 40);
    rig_free(rig);
}

TEST(a_change_that_reaches_very_many_results_is_finished_by_a_job)
{
    struct rig *rig = rig_new(&creatinine);

    short_stay(rig, 1, 0, 80);
    send(rig, "ADT^A01", 2, 72, "");
    for (int hour = 73; hour < 700; hour++)
        report(rig, 2, hour, 100 + hour, 'F');
    report(rig, 1, 1, 50, 'C');
    for (int hour = 73; hour < 700; hour++)
        assert_int_equal(rig->rises[hour], 50 + hour);
    rig_free(rig);
}

/* `values` has what stands at each hour, or 0. */
static int expected_rise(const int *values, int hour)
{
    int lowest = 0;

    for (int earlier = GREATER(hour - 30 * 24, 0); values[hour] && earlier < hour; earlier++) {
        if (values[earlier] && (!lowest || values[earlier] < lowest))
            lowest = values[earlier];
    }
    return lowest ? values[hour] - lowest : NONE;
}

TEST(results_do_not_depend_on_the_order_of_reports_corrections_and_deletions)
{
    for (uint64_t round = 0; round < 30; round++) {
        struct rig *rig = rig_new(round % 2 ? &pulse : &creatinine);
        int values[VISITS * HOURS_APART] = {0};
        uint64_t seed = round;

        for (int visit = 0; visit < VISITS; visit++) {
            send(rig, "ADT^A01", visit, visit * HOURS_APART, "");
            if (visit < VISITS - 1)
                send(rig, "ADT^A03", visit, visit * HOURS_APART + 160, "");
        }
        for (int step = 0; step < 40; step++) {
            int visit = (int)draw(&seed, VISITS);
            int hour = visit * HOURS_APART + 36 * (int)draw(&seed, 5);
            int value = 40 + (int)draw(&seed, 200);
            const char *status = !values[hour] ? "F" : draw(&seed, 2) ? "C" : "D";

            report(rig, visit, hour, value, *status);
            values[hour] = *status == 'D' ? 0 : value;
            for (hour = 0; hour < (int)COUNT_OF(values); hour++)
                assert_int_equal(rig->rises[hour], expected_rise(values, hour));
        }
        rig_free(rig);
    }
}

TEST(retention_keeps_a_reading_for_as_long_as_it_can_count)
{
    for (int round = 0; round < 2; round++) {
        struct rig *rig = rig_new(round ? &pulse : &creatinine);

        short_stay(rig, 1, 0, 80);
        short_stay(rig, 2, 10, 100);
        retire(rig, 20);
        assert_int_equal(readings_held(rig), 2);
        short_stay(rig, 3, 25, 200);
        assert_int_equal(rise_on(rig, 25), 120);
        retire(rig, 35);
        assert_int_equal(readings_held(rig), 2);
        retire(rig, 60);
        assert_int_equal(readings_held(rig), 0);
        rig_free(rig);
    }
}

TEST(retention_keeps_what_the_early_results_of_a_long_stay_rest_on)
{
    struct rig *rig = rig_new(&creatinine);

    short_stay(rig, 1, 0, 80);
    send(rig, "ADT^A01", 2, 10 * 24, "");
    for (int day = 10; day <= 100; day += 10)
        report(rig, 2, day * 24 + 1, 200, 'F');
    retire(rig, 70);
    report(rig, 2, 10 * 24 + 1, 210, 'C');
    assert_int_equal(rise_on(rig, 10), 130);
    rig_free(rig);
}

TEST(a_reading_that_retention_kept_is_not_reported_again)
{
    struct rig *rig = rig_new(&creatinine);

    short_stay(rig, 1, 0, 80);
    short_stay(rig, 2, 10, 100);
    retire(rig, 20);
    send(rig, "ADT^A01", 101, 21 * 24, "");
    send(rig, "ADT^A40", 101, 22 * 24, "MRG|P0\r");
    assert_int_equal(rig->issued, 1);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_in_an_earlier_visit_corrects_later_results),
        cmocka_unit_test(a_late_baseline_gives_a_result_to_a_reading_that_had_none),
        cmocka_unit_test(results_follow_a_visit_that_joins_or_leaves_the_patient),
        cmocka_unit_test(a_change_that_reaches_very_many_results_is_finished_by_a_job),
        cmocka_unit_test(results_do_not_depend_on_the_order_of_reports_corrections_and_deletions),
        cmocka_unit_test(retention_keeps_a_reading_for_as_long_as_it_can_count),
        cmocka_unit_test(retention_keeps_what_the_early_results_of_a_long_stay_rest_on),
        cmocka_unit_test(a_reading_that_retention_kept_is_not_reported_again),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
