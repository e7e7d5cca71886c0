/* Retention, with the real engine and a clock that the tests set. */
#include "settings/settings.h"
#include "store/internal.h"
#include "store/reader.h"
#include "tests/unit/store_folder.h"

#include <poll.h>

enum { WARD = 7 };
/* 10 March 2026, the day of the messages. */
static const int64_t START = 20522 * DAY;

static struct settings *settings;
static struct store *store;
static struct engine *engine;

static void start(struct retention_config retention)
{
    settings = settings_load(NULL, &err);
    settings->scoring.routes[0] = (struct route){WARD, 1U << SCORE_NEWS2, SEND_ALWAYS};
    settings->scoring.route_count = 1;
    store = store_open(&(struct store_config){folder.text, .retention = retention}, &err);
    assert_non_null(store);
    engine = engine_new(&settings->scoring, store_records(store));
}

static void stop(void)
{
    engine_free(engine);
    store_close(store);
    settings_free(settings);
}

/* `time` is HL7's, and the message's content depends on nothing else that varies. */
static const struct engine_output *receive(int64_t day, const char *type, int patient,
                                           const char *time, const char *rest)
{
    static struct buffer message;

    message.length = 0;
    buffer_printf(&message,
                  "MSH|^~\\&|EHR|G|||%s+0000||%s|M|P|2.5.1\rEVN||%s+0000\r"
                  "PID|1||%d^^^G^MR||SAMPLE^ALEX||19580412\r%s\r",
                  time, type, time, patient, rest);

    const struct engine_output *output =
        engine_process(engine, buffer_text(&message), ENGINE_LIVE, NO_TIME);

    store_add(store, &(struct arrival){buffer_text(&message), START + day * DAY}, output);
    store_commit(store, false);
    return output;
}

#define VISIT(class, number) "PV1|1|" class "|||||||||||||||||" number
#define PULSE "\rOBX|1|NM|8867-4^^LN||115|/min|||||F"

static enum verdict receive_pulse(int64_t day, int patient)
{
    return receive(day, "ORU^R01", patient, "202603100800", VISIT("I", "V1") PULSE)->verdict;
}

static void run_round(int64_t day)
{
    assert_true(store_pause(store, &err) && store_resume(store, &err));
    do {
        store_tick(store, engine, START + day * DAY);
        poll(&(struct pollfd){store_fd(store), POLLIN}, 1, 2);
        assert_true(store_poll(store, &err));
    } while (store->retention.sweep || store->retention.retiring);
}

struct held {
    size_t messages, results;
};

static bool count_entry(void *context, const struct stored_entry *entry)
{
    struct held *held = context;

    held->messages += entry->message.length > 0;
    held->results += entry->result_count;
    return true;
}

static void assert_held_on(int64_t day, size_t messages, size_t results)
{
    struct held held = {0};

    run_round(day);

    struct store_reader *reader = store_reader_open(folder.text, &err);

    assert_true(store_reader_each(reader, count_entry, &held, &err));
    assert_int_equal(held.messages, messages);
    assert_int_equal(held.results, results);
    store_reader_close(reader);
}

static void deliver(int count)
{
    struct queued head;

    assert_true(store_sync(store, &err));
    for (; count > 0; count--) {
        assert_true(store_queue_head(store, WARD, &head));
        store_queue_delivered(store, WARD, head.position);
    }
}

TEST(messages_and_results_each_go_at_their_own_age)
{
    start((struct retention_config){.messages_days = 90, .results_days = 400});
    for (int patient = 1; patient <= 1500; patient++)
        receive_pulse(patient <= 1200 ? 0 : 10, patient);
    deliver(1500);
    assert_held_on(89, 1500, 1500);
    assert_held_on(91, 300, 1500);
    assert_held_on(401, 0, 300);
    assert_held_on(411, 0, 0);
    assert_int_equal(db_number(store->reader, "SELECT count(*) FROM blocks", NULL), 0);
    assert_int_equal(db_number(store->reader, "SELECT count(*) FROM mentions", NULL), 0);
    stop();
}

TEST(nothing_goes_unless_it_is_set)
{
    start((struct retention_config){0});
    receive_pulse(0, 1);
    deliver(1);
    assert_held_on(9000, 1, 1);
    store_set_retention(store, (struct retention_config){.results_days = 1});
    assert_held_on(9001, 1, 0);
    assert_int_equal(receive_pulse(9001, 1), VERDICT_RESENT);
    stop();
}

TEST(an_undelivered_result_stays)
{
    struct queued head;

    start((struct retention_config){1, 1});
    for (int patient = 1; patient <= 3; patient++)
        receive_pulse(0, patient);
    deliver(1);
    assert_true(store_queue_head(store, WARD, &head));
    store_queue_park(store, WARD, head.position, TEXT("AE"), START);
    assert_held_on(500, 0, 2);
    deliver(1);
    assert_held_on(501, 0, 1);
    stop();
}

TEST(a_resend_is_known_for_thirty_days_however_short_the_limit)
{
    start((struct retention_config){1, 1});
    assert_int_equal(receive_pulse(0, 1), VERDICT_APPLIED);
    deliver(1);
    assert_held_on(29, 0, 0);
    assert_int_equal(receive_pulse(29, 1), VERDICT_RESENT);
    run_round(31);
    assert_int_equal(receive_pulse(31, 1), VERDICT_APPLIED);
    stop();
}

static const struct finding *finding_of(const struct engine_output *output, enum score_id score)
{
    for (size_t i = 0; i < output->results.count; i++) {
        if (output->results.items[i]->result.score == score)
            return &output->results.items[i]->result.finding;
    }
    fail_msg("there is no such result");
    return NULL;
}

TEST(an_open_visit_and_past_admissions_stay)
{
    start((struct retention_config){1, 1});
    receive(0, "ADT^A01", 1, "202603100700", VISIT("I", "V1"));
    receive(1, "ADT^A03", 1, "202603110700", VISIT("I", "V1"));
    receive(0, "ADT^A01", 2, "202603100700", VISIT("I", "V2"));
    receive(0, "ORU^R01", 2, "202603100800", VISIT("I", "V2") PULSE);
    receive(50, "ADT^A08", 2, "202604290800", VISIT("I", "V2"));
    deliver(1);
    assert_held_on(60, 0, 0);

    const struct finding *gaps =
        finding_of(receive(60, "ORU^R01", 1, "202605090800",
                           VISIT("E", "E1") "\rOBX|1|NM|11283-9^^LN||3||||||F"),
                   SCORE_GAPS);

    assert_int_equal(finding_input(gaps, CONCEPT_PRIOR_ADMISSION)->points, 5);

    const struct finding *news2 =
        finding_of(receive(60, "ORU^R01", 2, "202603100810",
                           VISIT("I", "V2") "\rOBX|1|NM|9279-1^^LN||26|/min|||||F"),
                   SCORE_NEWS2);

    assert_int_equal(news2->value, 2 + 3);
    stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_FOLDER(messages_and_results_each_go_at_their_own_age),
        IN_NEW_FOLDER(nothing_goes_unless_it_is_set),
        IN_NEW_FOLDER(an_undelivered_result_stays),
        IN_NEW_FOLDER(a_resend_is_known_for_thirty_days_however_short_the_limit),
        IN_NEW_FOLDER(an_open_visit_and_past_admissions_stay),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
