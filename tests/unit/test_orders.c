/* What an ORM says of an order. */
#include "tests/unit/mapped.h"

#define ORM MSH("ORM^O01") PID
#define SCALE_2 "OBR|1|||S2\r"

static const struct order *orders(const char *text, size_t count)
{
    if (!mapping_supplies(mapping, CONCEPT_SPO2_SCALE))
        assert_true(mapping_add_observation(
            mapping, &(struct observation_rule){"S2", NULL, "spo2_scale"}, &err));
    observations(text, 0);
    assert_int_equal(facts.subjects.items->orders.count, count);
    return facts.subjects.items->orders.items;
}

TEST(orc_1_and_orc_5_give_the_action)
{
    const struct order *found =
        orders(ORM "ORC|NW\r" SCALE_2 "ORC|RL\r" SCALE_2 "ORC|SC\r" SCALE_2 "ORC|SC||||IP\r" SCALE_2
                   "ORC|UD\r" SCALE_2 "ORC|SC||||CM\r" SCALE_2 "ORC|dc\r" SCALE_2 "ORC|CA\r" SCALE_2
                   "ORC|SC||||CA\r" SCALE_2,
               9);
    const enum order_action expected[] = {ORDER_START, ORDER_START,  ORDER_AMEND,
                                          ORDER_AMEND, ORDER_AMEND,  ORDER_END,
                                          ORDER_END,   ORDER_CANCEL, ORDER_CANCEL};

    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(found[i].action, expected[i]);
        assert_true(found[i].has_setting);
        assert_int_equal(found[i].setting.value, 2);
    }
}

TEST(an_ending_needs_only_its_number)
{
    const struct order *found =
        orders(ORM "ORC|NW|P1^EHR\r" SCALE_2 "ORC|NW|P2\rOBR|1|||XRAY\rORC|DC|P1\rORC|DC\r"
                   "ORC|DC\rOBR|1|P1\rORC|CA||F1\rORC|XO|P1|||||^^^^202603110800",
               5);

    assert_true(found[0].placer && !found[0].filler);
    assert_true(found[1].placer == found[0].placer && !found[1].has_setting);
    assert_int_equal(found[2].placer, found[0].placer);
    assert_true(found[3].filler && !found[3].placer);
    assert_int_equal(found[4].action, ORDER_AMEND);
    assert_int_equal(found[4].until, EIGHT_O_CLOCK + DAY);
}

TEST(a_schedule_gives_the_start_and_the_end)
{
    const struct order *found = orders(
        ORM "ORC|NW\rTQ1|1||||||202603100900|202603101000\rTQ1|2|||||||202603101100\r" SCALE_2
            "ORC|NW||||||1^^^202603100900&M^202603101100\r" SCALE_2 "ORC|NW\r" SCALE_2
            "TQ1|1||||||202603100900|202603101100\r"
            "ORC|NW\rTQ1|1||||||20260310|20260311\r" SCALE_2
            "ORC|NW\rTQ1|1||||||19000101|00000000\r" SCALE_2,
        5);

    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(found[i].time, EIGHT_O_CLOCK + HOUR);
        assert_int_equal(found[i].until, EIGHT_O_CLOCK + 3 * HOUR);
    }
    assert_int_equal(found[3].time, EIGHT_O_CLOCK);
    assert_int_equal(found[3].until, EIGHT_O_CLOCK + 40 * HOUR);
    assert_int_equal(found[4].time, EIGHT_O_CLOCK);
    assert_int_equal(found[4].until, NO_TIME);
}

TEST(an_ending_is_dated_by_orc_15_and_not_by_its_schedule)
{
    const struct order *found = orders(ORM "ORC|DC|P1|||||^^^202603010800||202603100700\r"
                                           "ORC|DC|P1|||||||202603100700||||||202603100600",
                                       2);

    assert_int_equal(found[0].time, EIGHT_O_CLOCK - HOUR);
    assert_int_equal(found[1].time, EIGHT_O_CLOCK - 2 * HOUR);
}

TEST(an_answer_under_an_order_gives_its_value)
{
    const struct order *found = orders(ORM "ORC|NW|P1\r" SCALE_2 "OBX|||S2||1\rOBX|||82810-3||Y\r"
                                           "ORC|NW|P2\r" SCALE_2 "PID|||\rORC|NW|P3\r" SCALE_2,
                                       3);

    assert_int_equal(found[0].setting.value, 1);
    assert_int_equal(found[1].setting.concept, CONCEPT_PREGNANT);
    assert_int_equal(found[1].placer, found[0].placer);
    assert_int_equal(found[2].setting.value, 2);
}

TEST(a_message_may_hold_only_so_many_orders)
{
    struct buffer text = {0};

    buffer_add_string(&text, ORM);
    for (int i = 0; i < MOST_ORDERS; i++)
        buffer_add_string(&text, "ORC|DC|1\r");
    orders(buffer_string(&text), MOST_ORDERS);
    buffer_add_string(&text, "ORC|DC|1\r");
    assert_int_equal(outcome(buffer_string(&text)), MAPPING_OVER_LIMIT);
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_MAPPING(orc_1_and_orc_5_give_the_action),
        WITH_MAPPING(an_ending_needs_only_its_number),
        WITH_MAPPING(a_schedule_gives_the_start_and_the_end),
        WITH_MAPPING(an_ending_is_dated_by_orc_15_and_not_by_its_schedule),
        WITH_MAPPING(an_answer_under_an_order_gives_its_value),
        WITH_MAPPING(a_message_may_hold_only_so_many_orders),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
