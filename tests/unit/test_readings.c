/* Who took a reading, when, and whether it is one at all. */
#include "tests/unit/mapped.h"

#define ORU MSH("ORU^R01") PID
#define ECG(value, rest) "OBX|||147842^^MDC||" value "||||||R" rest "\r"
#define OXIMETER(value, rest) "OBX|||149530^^MDC||" value "||||||R" rest "\r"

static void add_sender(struct sender_rule rule)
{
    assert_true(mapping_add_sender(mapping, &rule, &err));
}

static unsigned flags_of(const char *text)
{
    return observations(text, 1)->flags;
}

TEST(each_setting_comes_from_the_most_specific_sender_that_gives_it)
{
    add_sender((struct sender_rule){NULL, "WEST", "W", "America/Denver", SENDER_CHARTS});
    add_sender((struct sender_rule){"MON", .kind = SENDER_DEVICE});
    add_sender((struct sender_rule){"MON", "WEST", "M"});

    struct sender sender = mapping_sender(mapping, TEXT("mon"), TEXT("west"));
    assert_true(sender.kind == SENDER_DEVICE && sender.zone);
    assert_text(sender.authority, "M");
    assert_int_equal(mapping_sender(mapping, TEXT("EHR"), TEXT("WEST")).kind, SENDER_CHARTS);
    assert_false(mapping_sender(mapping, TEXT("EHR"), TEXT("EAST")).is_listed);
    assert_false(mapping_add_sender(mapping, &(struct sender_rule){"mon"}, &err));
    assert_false(mapping_add_sender(mapping, &(struct sender_rule){"X^1.2"}, &err));
    assert_false(mapping_add_sender(mapping, &(struct sender_rule){.timezone = "Mars"}, &err));
}

TEST(a_device_is_known_by_status_code_or_sender)
{
    assert_int_equal(flags_of(ORU "OBX|||8867-4||70||||||F"), 0);
    assert_int_equal(flags_of(ORU "OBX|||8867-4||70||||||P"), READING_PRELIMINARY);
    assert_int_equal(flags_of(ORU "OBX|||8867-4||70||||||R"), READING_PRELIMINARY | READING_DEVICE);
    assert_int_equal(flags_of(ORU "OBX|||147842||70||||||F"), READING_DEVICE);
    assert_int_equal(flags_of(ORU "OBX|||8867-4^^LN^147842^^MDC||70||||||F"), READING_DEVICE);
    add_sender((struct sender_rule){"A", .kind = SENDER_DEVICE});
    assert_int_equal(flags_of(ORU "OBX|||8867-4||70||||||F"), READING_DEVICE);
    observations(ORU "OBX|||8867-4||||||||X\rOBX|||8867-4||\"\"\rOBX|||8867-4", 0);
    add_sender((struct sender_rule){"A", "B", .kind = SENDER_CHARTS});
    assert_int_equal(flags_of(ORU "OBX|||150020^^MDC||||||||X\r" ECG("70", "")),
                     READING_PRELIMINARY);
}

TEST(a_blood_gas_is_a_laboratorys_only_with_no_other_vital_sign)
{
    const struct observation *found =
        observations(ORU "OBX|||2708-6||96\rOBX|||3150-0||21\rOBX|||1988-5||7|mg/L", 3);

    assert_true(found[0].flags == READING_LABORATORY && found[1].flags == READING_LABORATORY);
    assert_int_equal(found[2].flags, 0);
    assert_int_equal(observations(ORU "OBX|||2708-6||96\rOBX|||8867-4||70", 2)->flags, 0);
    add_sender((struct sender_rule){"A", .kind = SENDER_CHARTS});
    assert_int_equal(flags_of(ORU "OBX|||2708-6||96"), 0);
}

static void assert_only(const char *text, int64_t value)
{
    const struct observation *found = observations(text, 1);

    assert_int_equal(found->values[0].rejection, NOT_REJECTED);
    assert_int_equal(found->values[0].value, value * MILLIONTHS);
    assert_true(found->flags & READING_TWIN_IGNORED);
}

TEST(an_idle_or_invalid_second_source_is_ignored)
{
    assert_only(ORU ECG("72", "") OXIMETER("0", ""), 72);
    assert_only(ORU ECG("72", "") OXIMETER("---", ""), 72);
    assert_only(ORU ECG("0", "") OXIMETER("-1", "") OXIMETER("140", ""), 140);
    assert_only(ORU ECG("72", "") "OBX|||149530||80|||INV|||R", 72);
    assert_only(ORU "OBX|||150344|1.1|24\rOBX|||150344|1.2|39", 39);
    assert_only(ORU "OBX|||150021||120|||||||||202603100740\rOBX|||150033||0", 120);
}

TEST(a_zero_that_may_be_real_is_kept)
{
    assert_false(flags_of(ORU ECG("0", "")) & READING_TWIN_IGNORED);
    observations(ORU ECG("0", "") OXIMETER("0", ""), 2);
    assert_only(ORU ECG("0", "") OXIMETER("-1", ""), 0);
    observations(ORU ECG("0", "") "OBX|||149546||72||||||R|||202603100759", 2);
    observations(ORU ECG("72", "|||20260310075958") ECG("0", ""), 2);
    observations(ORU "OBX|||9279-1||0\rOBX|||151570||12", 2);
    observations(ORU "OBX|||3151-8||0\rOBX|||19941-4||4", 2);
    observations(ORU "OBX|||150344|1.1|24\rOBX|||150344|1.2|28", 2);
    observations(ORU ECG("0", "") "OBX|||151562||16", 2);
    observations(ORU ECG("72", "") OXIMETER("150", ""), 2);
}

TEST(only_a_failed_attempt_at_four_signs_is_unrecordable)
{
    const struct observation *found = observations(ORU "OBX|||85354-9||Unrecordable", 1);

    assert_int_equal(found->flags, READING_UNRECORDABLE);
    assert_int_equal(found->values[0].rejection, REJECTED_UNOBTAINABLE);
    assert_true(flags_of(ORU "OBX|||59408-5||UTO^Unable to obtain^L^UNK||||||X"));
    assert_true(flags_of(ORU "OBX|||8480-6||BP unrecordable, cold and clammy"));
    assert_true(flags_of(ORU "OBX|||8867-4||not palpable"));
    assert_false(flags_of(ORU "OBX|||8480-6||Unable to obtain as patient refused"));
    assert_false(flags_of(ORU "OBX|||8480-6||Not recorded"));
    assert_false(flags_of(ORU "OBX|||8480-6||||||||X"));
    assert_false(flags_of(ORU "OBX|||8310-5||Unrecordable"));
    assert_false(flags_of(ORU ECG("Unable to measure", "")) & READING_UNRECORDABLE);
    observations(ORU "OBX|||8480-6||Unrecordable\rOBX|||76534-7||120|||||||||202603100730", 2);
}

TEST(status_u_is_final_with_a_value_or_without)
{
    const struct observation *found =
        observations(ORU "OBX|||8867-4||70||||||U\rOBX|||371825009||||||||U", 2);

    assert_true(found[0].action == OBSERVATION_STATE && !found[0].flags);
    assert_int_equal(found[1].action, OBSERVATION_CONFIRM);
}

TEST(obr_25_x_cancels_a_request_only_with_no_obx)
{
    const struct subject *subject =
        subjects(ORU "OBR|1||F1||||202603100700||||||||||||||||||X\r"
                     "ORC|RE||F2\rOBR|2||||||||||||||||||||||||X\r"
                     "OBR|3||F3||||||||||||||||||||||X\rOBX|||LOCAL||1\r"
                     "OBR|4||F1\rOBX|||8867-4||70\rOBR|5||F5||||||||||||||||||||||X",
                 1);

    assert_int_equal(subject->cancelled_requests.count, 3);
    assert_int_equal(subject->cancelled_requests.items[0].order,
                     subject->observations.items->order);
    assert_int_equal(subject->cancelled_requests.items[0].time, EIGHT_O_CLOCK - HOUR);
    assert_int_equal(subject->cancelled_requests.items[1].time, EIGHT_O_CLOCK);
}

TEST(oxygen_and_air_codes_mean_themselves)
{
    const struct observation *found =
        observations(ORU "OBX|||371825009^^SCT\rOBX|||722742002^^SCT\rOBX|||3151-8^^LN", 2);

    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(found[i].values[0].concept, CONCEPT_ON_OXYGEN);
        assert_int_equal(found[i].values[0].rejection, NOT_REJECTED);
        assert_int_equal(found[i].values[0].value, !i);
    }
}

TEST(a_reading_over_a_day_ahead_takes_the_messages_time)
{
    const struct observation *found = observations(
        ORU "OBX|||8867-4||70|||||||||202603110800\rOBX|||8867-4||70|||||||||202603110801", 2);

    assert_int_equal(found[0].time, EIGHT_O_CLOCK + DAY);
    assert_int_equal(found[1].time, EIGHT_O_CLOCK);
    assert_true(found[0].flags == READING_FUTURE && found[1].flags == READING_FUTURE);
}

TEST(a_row_takes_the_time_of_the_nearest_above_it_in_the_tree)
{
    const struct observation *found = observations(
        ORU "OBR|1\rOBX|||1^^MDC|1.0.0.0|||||||X|||202603100700\r"
            "OBX|||150020^^MDC|1.1.1.0|||||||X|||202603100600\r"
            "OBX|||150021|1.1.1.1|120\rOBX|||147842|1.1.10.1|70\rOBX|||150456|2.1.1.1|97\r"
            "OBR|2\rOBX|||151562|1.1.1.1|16",
        4);
    const int hours_ago[] = {2, 1, 0, 0};

    for (size_t i = 0; i < COUNT_OF(hours_ago); i++) {
        assert_int_equal(found[i].time, EIGHT_O_CLOCK - hours_ago[i] * HOUR);
        assert_int_equal(found[i].untimed, !hours_ago[i]);
    }
}

#define SENT_AT(time) "MSH|^~\\&|A|B|||" time "||ORU^R01\r" PID "OBX|||8867-4||70|||||||||"

static int64_t age_of(const char *text)
{
    int64_t time = observations(text, 1)->time;

    return facts.sent - time;
}

TEST(beside_a_foreign_offset_a_local_time_is_the_nearest_before)
{
    assert_int_equal(age_of(SENT_AT("202607101201+0000") "202607101200"), MINUTE);
    assert_int_equal(age_of(SENT_AT("202607101201+0000") "202607101300"), MINUTE);
    assert_int_equal(age_of(SENT_AT("202607101201+0000") "202607101500"), MINUTE - 2 * HOUR);
    add_sender((struct sender_rule){"A", .timezone = "Asia/Tokyo"});
    assert_int_equal(age_of(SENT_AT("202607101201+0000") "202607101200"), MINUTE + 9 * HOUR);
    observations(ORU, 0);
    assert_int_equal(facts.sent, EIGHT_O_CLOCK - 9 * HOUR);
}

TEST(the_repeated_hour_can_be_read_as_either_occurrence)
{
    const char *text =
        SENT_AT("202610250110") "202610250105\rOBX|||8867-4||70|||||||||202610250150";
    const int64_t ten_past_midnight_utc = 1792887000;

    observations(text, 2);
    assert_true(facts.is_in_repeated_hour);
    assert_int_equal(facts.sent, ten_past_midnight_utc);
    assert_int_equal(mapping_read(mapping, text_of(text), SECOND_OCCURRENCE, &arena, &facts, &err),
                     MAPPING_READ);
    assert_int_equal(facts.sent, ten_past_midnight_utc + HOUR);
    assert_int_equal(facts.subjects.items->observations.items[0].time, facts.sent - 5 * MINUTE);
    assert_int_equal(facts.subjects.items->observations.items[1].time, facts.sent - 20 * MINUTE);
    observations(SENT_AT("202610250110+0100"), 1);
    assert_false(facts.is_in_repeated_hour);
    observations(SENT_AT("202610250200"), 1);
    assert_false(facts.is_in_repeated_hour);
}

TEST(a_placeholder_time_does_not_bury_a_reading)
{
    const struct observation *found =
        observations(ORU "OBR|1||||||19700103041500\rOBX|||8867-4||150\r"
                         "OBX|||9279-1||30|||||||||19000101000000",
                     2);

    assert_true(found[0].time == EIGHT_O_CLOCK && found[1].time == EIGHT_O_CLOCK);
    assert_int_equal(observations(SENT_AT("19700101000500") "202603100800", 1)->time,
                     EIGHT_O_CLOCK);
    subjects(MSH("ADT^A08") "EVN||||||19000101\rPID|||1||||||||||||||||||||||||||19700101", 1);
    assert_int_equal(facts.occurred, EIGHT_O_CLOCK);
    assert_int_equal(facts.subjects.items->person.death_time, NO_TIME);
}

TEST(a_date_alone_takes_a_time_of_that_day_from_above_it)
{
    const struct observation *found =
        observations(ORU "OBR|1||||||202603100700\rOBX|||8867-4||150|||||||||20260310\r"
                         "OBR|2||||||20260310\rOBX|||9279-1||30",
                     2);

    assert_true(!found[0].values[0].rejection && !found[1].values[0].rejection);
    assert_true(found[0].time == EIGHT_O_CLOCK - HOUR && !found[0].untimed);
    assert_true(found[1].time == EIGHT_O_CLOCK && found[1].untimed);
}

TEST(observations_beside_a_returned_score_are_read)
{
    const struct observation *found = observations(
        MSH("ORU_R01") PID "OBR|1||9^" OWN_NAMESPACE "\rOBX|||8867-4||3\rOBR|2\rOBX|||8867-4||150",
        1);

    assert_int_equal(found->values[0].value, 150 * MILLIONTHS);
}

TEST(a_status_may_be_a_word)
{
    const struct observation *found =
        observations(ORU "OBX|||8867-4||70||||||Final\rOBX|||8867-4||150||||||corrected\r"
                         "OBX|||8867-4||70||||||entered-in-error\rOBX|||8867-4||70||||||Dubious",
                     4);

    assert_int_equal(found[0].flags, 0);
    assert_int_equal(found[1].action, OBSERVATION_CORRECT);
    assert_int_equal(found[2].action, OBSERVATION_DELETE);
    assert_true(found[3].action == OBSERVATION_STATE && found[3].flags == READING_PRELIMINARY);
}

TEST(a_comment_can_say_that_an_empty_row_was_unrecordable)
{
    assert_true(flags_of(ORU "OBX|||8480-6||||||||X\rNTE|1||Unable to obtain, tried both arms"));
    assert_true(flags_of(ORU "OBX|||8480-6\rNTE|1||unrecordable"));
    assert_false(flags_of(ORU "OBX|||8480-6||120\rNTE|1||unable to obtain on left arm"));
    observations(ORU "OBX|||8480-6\rNTE|1||120", 0);
}

TEST(a_sites_unit_stands_for_an_unknown_one_only_in_a_vital_sign)
{
    assert_true(mapping_add_observation(
        mapping, &(struct observation_rule){"HR", NULL, "pulse", "/min"}, &err));
    assert_true(mapping_add_observation(
        mapping, &(struct observation_rule){"CR", NULL, "creatinine", "mg/dL"}, &err));

    const struct observation *found = observations(ORU "OBX|||HR||150|CD:271\rOBX|||CR||9|mg/d", 2);
    assert_int_equal(found[0].values[0].value, 150 * MILLIONTHS);
    assert_int_equal(found[1].values[0].rejection, REJECTED_UNKNOWN_UNIT);
}

/* Whatever the mix of sources and times, no real reading is dropped, and a zero only for another.
 */
TEST(no_plausible_reading_is_ever_ignored)
{
    static const char *const codes[] = {"147842", "149530", "8867-4", "151562", "9279-1"};
    static const char *const values[] = {"0", "-1", "---", "unrecordable", "35", "60"};
    enum { FIRST_PLAUSIBLE = 4, FIRST_RESP_CODE = 3 };
    uint64_t seed = 11;

    for (int round = 0; round < 2000; round++) {
        struct buffer text = {0};
        int sent[2] = {0};
        int plausible = 0;
        int zeros = 0;

        buffer_add_string(&text, ORU);
        for (uint64_t left = 1 + draw(&seed, 6); left > 0; left--) {
            uint64_t code = draw(&seed, COUNT_OF(codes));
            uint64_t value = draw(&seed, COUNT_OF(values));

            buffer_printf(&text, "OBX|||%s||%s|||||||||20260310075%d\r", codes[code], values[value],
                          (int)draw(&seed, 2));
            sent[code >= FIRST_RESP_CODE] = 1;
            plausible += value >= FIRST_PLAUSIBLE;
            zeros += value == 0;
        }

        const struct subject *subject = subjects(buffer_string(&text), 1);
        bool flagged = false;
        for (size_t i = 0; i < subject->observations.count; i++) {
            const struct concept_value *value = subject->observations.items[i].values;

            sent[value->concept == CONCEPT_RESP_RATE] = 0;
            plausible -= value->value > 0;
            zeros -= !value->value && !value->rejection;
            flagged |=
                value->value > 0 && subject->observations.items[i].flags & READING_TWIN_IGNORED;
        }
        assert_true(!plausible && !sent[0] && !sent[1]);
        assert_true(!zeros || flagged);
        buffer_free(&text);
        arena_reset(&arena);
    }
}

TEST(a_source_corrected_to_idle_loses_its_earlier_value_and_no_other)
{
    const struct observation *found =
        observations(ORU "OBX|||147842||72||||||C\rOBX|||149530||0||||||C", 2);

    assert_int_equal(found[0].action, OBSERVATION_CORRECT);
    assert_int_equal(found[1].action, OBSERVATION_DELETE);
    assert_only(ORU "OBX|||150344||39||||||C\rOBX|||150344||24||||||C", 39);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_MAPPING(each_setting_comes_from_the_most_specific_sender_that_gives_it),
        WITH_MAPPING(a_device_is_known_by_status_code_or_sender),
        WITH_MAPPING(a_blood_gas_is_a_laboratorys_only_with_no_other_vital_sign),
        WITH_MAPPING(an_idle_or_invalid_second_source_is_ignored),
        WITH_MAPPING(a_zero_that_may_be_real_is_kept),
        WITH_MAPPING(only_a_failed_attempt_at_four_signs_is_unrecordable),
        WITH_MAPPING(status_u_is_final_with_a_value_or_without),
        WITH_MAPPING(obr_25_x_cancels_a_request_only_with_no_obx),
        WITH_MAPPING(oxygen_and_air_codes_mean_themselves),
        WITH_MAPPING(a_reading_over_a_day_ahead_takes_the_messages_time),
        WITH_MAPPING(a_row_takes_the_time_of_the_nearest_above_it_in_the_tree),
        WITH_MAPPING(beside_a_foreign_offset_a_local_time_is_the_nearest_before),
        WITH_MAPPING(the_repeated_hour_can_be_read_as_either_occurrence),
        WITH_MAPPING(a_placeholder_time_does_not_bury_a_reading),
        WITH_MAPPING(a_date_alone_takes_a_time_of_that_day_from_above_it),
        WITH_MAPPING(observations_beside_a_returned_score_are_read),
        WITH_MAPPING(a_status_may_be_a_word),
        WITH_MAPPING(a_comment_can_say_that_an_empty_row_was_unrecordable),
        WITH_MAPPING(a_sites_unit_stands_for_an_unknown_one_only_in_a_vital_sign),
        WITH_MAPPING(no_plausible_reading_is_ever_ignored),
        WITH_MAPPING(a_source_corrected_to_idle_loses_its_earlier_value_and_no_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
