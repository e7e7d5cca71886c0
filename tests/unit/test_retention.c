/* Retention, with the real engine and clocks that the tests set. */
#include "tests/unit/live_store.h"

/* An update for somebody else shows that the feed's time has moved. It is left out of the count. */
static void assert_held(struct when when, int64_t messages, int64_t results)
{
    receive(when, "ADT^A31", 999999, "");
    run_retention(when.wall);
    assert_int_equal(
        ask("SELECT count(*) FROM messages WHERE sealed IS NOT NULL AND patients NOT IN"
            " (SELECT patients FROM messages ORDER BY number DESC LIMIT 1)"),
        messages);
    assert_int_equal(ask("SELECT count(*) FROM results WHERE score = 'news2'"), results);
}

TEST(messages_and_results_each_go_at_their_own_age)
{
    start((struct retention_config){.messages_days = 90, .results_days = 400});
    for (int patient = 1; patient <= 1500; patient++)
        receive_pulse(ON(patient <= 1200 ? 0 : 10), patient);
    deliver(1500);
    assert_held(ON(89), 1500, 1500);
    assert_held(ON(91), 300, 1500);
    assert_held(ON(401), 0, 300);
    assert_held(ON(411), 0, 0);
    assert_int_equal(ask("SELECT count(*) FROM messages"), 2);
    assert_int_equal(ask("SELECT count(*) FROM mentions WHERE message <= 1500"), 0);
    assert_int_equal(ask("SELECT count(*) FROM stored_deliveries"), 0);
    assert_int_equal(ask("SELECT count(*) FROM retained"), 0);
    stop();
}

TEST(nothing_goes_unless_it_is_set)
{
    start((struct retention_config){0});
    receive_pulse(ON(0), 1);
    deliver(1);
    assert_held(ON(9000), 1, 1);
    store_set_retention(store, (struct retention_config){.results_days = 1});
    assert_held(ON(9001), 1, 0);
    assert_int_equal(receive_pulse((struct when){9001, 0}, 1), VERDICT_RESENT);
    stop();
}

TEST(an_undelivered_result_stays)
{
    struct queued head;

    start((struct retention_config){1, 1});
    for (int patient = 1; patient <= 3; patient++)
        receive_pulse(ON(0), patient);
    deliver(1);
    assert_true(store_queue_head(store, WARD, &head));
    store_queue_park(store, WARD, head.position, TEXT("AE"), START);
    assert_held(ON(500), 0, 2);
    deliver(1);
    assert_held(ON(501), 0, 1);
    stop();
}

TEST(a_parked_result_does_not_outlive_its_correction)
{
    struct queued head;
    struct parked parked;

    start((struct retention_config){1, 1});
    receive_pulse(ON(0), 1);
    receive(ON(0), "ORU^R01", 1, VISIT("E", "E1") "\rOBX|1|NM|8867-4^^LN||135|/min|||||C");
    deliver(0);
    assert_true(store_queue_head(store, WARD, &head));
    store_queue_park(store, WARD, head.position, TEXT("AE"), START);
    deliver(1);
    assert_held(ON(500), 0, 0);
    assert_false(store_parked_next(store, WARD, 0, &parked));
    stop();
}

TEST(a_resend_is_known_for_thirty_days_however_short_the_limit)
{
    start((struct retention_config){1, 1});
    assert_int_equal(receive_pulse(ON(0), 1), VERDICT_APPLIED);
    deliver(1);
    assert_held(ON(29), 0, 0);
    assert_int_equal(receive_pulse((struct when){29, 0}, 1), VERDICT_RESENT);
    assert_held(ON(31), 0, 0);
    assert_int_equal(receive_pulse((struct when){31, 0}, 1), VERDICT_APPLIED);
    stop();
}

TEST(a_clock_that_jumps_ahead_deletes_nothing)
{
    start((struct retention_config){90, 90});
    receive_pulse(ON(0), 1);
    run_retention(3652);
    receive_pulse((struct when){3652, 1}, 2);
    deliver(2);
    assert_held((struct when){3653, 2}, 2, 2);
    assert_held(ON(3), 2, 2);
    /* What came meanwhile is not kept for ten years either. */
    assert_held(ON(92), 0, 0);
    stop();
}

TEST(what_came_while_the_clock_was_behind_is_kept)
{
    start((struct retention_config){90, 90});
    receive_pulse((struct when){-9000, 0}, 1);
    deliver(1);
    assert_held(ON(1), 1, 1);
    assert_int_equal(store_first_live_day(store, 0), START - START % DAY);
    assert_held(ON(91), 0, 0);
    stop();
}

TEST(a_sender_with_a_wrong_clock_neither_hastens_nor_holds_up_retention)
{
    start((struct retention_config){.messages_days = 90});
    receive((struct when){0, 3652}, "ADT^A31", 1, "");
    receive((struct when){0, 60}, "ADT^A31", 2, "");
    receive((struct when){0, -3652}, "ADT^A31", 3, "");
    receive(ON(0), "ADT^A31", 4, "");
    assert_held(ON(89), 4, 0);
    assert_held(ON(91), 1, 0);
    assert_held(ON(151), 0, 0);
    stop();
}

TEST(a_first_clock_that_is_ahead_does_not_fix_the_first_live_day)
{
    start((struct retention_config){0});
    receive_pulse((struct when){3652, 0}, 1);
    receive_pulse(ON(1), 2);
    assert_int_equal(store_first_live_day(store, 0), START - START % DAY + DAY);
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

TEST(an_open_stay_keeps_its_messages_and_past_admissions_count)
{
    start((struct retention_config){1, 1});
    receive(ON(0), "ADT^A01", 1, VISIT("I", "V1"));
    receive(ON(0), "ADT^A01", 2, VISIT("I", "V2"));
    receive(ON(0), "ORU^R01", 2, VISIT("I", "V2") PULSE);
    receive(ON(1), "ADT^A03", 1, VISIT("I", "V1"));
    receive(ON(25), "ADT^A08", 2, VISIT("I", "V2"));
    receive(ON(50), "ADT^A08", 2, VISIT("I", "V2"));
    deliver(1);
    assert_held(ON(55), 4, 0);
    receive(ON(56), "ADT^A03", 2, VISIT("I", "V2"));
    assert_held(ON(59), 0, 0);

    const struct finding *gaps = finding_of(
        receive(ON(60), "ORU^R01", 1, VISIT("E", "E1") "\rOBX|1|NM|11283-9^^LN||3||||||F"),
        SCORE_GAPS);

    assert_int_equal(finding_input(gaps, CONCEPT_PRIOR_ADMISSION)->points, 5);
    stop();
}

TEST(a_visit_that_was_planned_long_ago_is_scored_when_it_comes)
{
    start((struct retention_config){.messages_days = 90});
    receive(ON(0), "ADT^A05", 1, VISIT("I", "V1"));
    assert_held(ON(130), 0, 0);
    receive(ON(131), "ADT^A01", 1, VISIT("I", "V1"));
    finding_of(receive(ON(133), "ADT^A03", 1, VISIT("I", "V1") "\rDG1|1||E11.9^^I10"),
               SCORE_READMISSION);
    stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_FOLDER(messages_and_results_each_go_at_their_own_age),
        IN_NEW_FOLDER(nothing_goes_unless_it_is_set),
        IN_NEW_FOLDER(an_undelivered_result_stays),
        IN_NEW_FOLDER(a_parked_result_does_not_outlive_its_correction),
        IN_NEW_FOLDER(a_resend_is_known_for_thirty_days_however_short_the_limit),
        IN_NEW_FOLDER(a_clock_that_jumps_ahead_deletes_nothing),
        IN_NEW_FOLDER(what_came_while_the_clock_was_behind_is_kept),
        IN_NEW_FOLDER(a_sender_with_a_wrong_clock_neither_hastens_nor_holds_up_retention),
        IN_NEW_FOLDER(a_first_clock_that_is_ahead_does_not_fix_the_first_live_day),
        IN_NEW_FOLDER(an_open_stay_keeps_its_messages_and_past_admissions_count),
        IN_NEW_FOLDER(a_visit_that_was_planned_long_ago_is_scored_when_it_comes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
