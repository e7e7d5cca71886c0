/* How long a feed's problems last, which the end-to-end tests cannot wait for. */
#include "scoring/feed_check/feed_check.h"
#include "tests/unit/unit.h"

static const int64_t START = 1800000000;

static size_t problems_at(const struct feed_check *check, int64_t now)
{
    struct arena arena = {0};
    size_t count = feed_check_problems(check, now, &arena).count;

    arena_free(&arena);
    return count;
}

/* Shows the check a message with nothing in it but its time and the engine's doubts. */
static void see(struct feed_check *check, int64_t now, int64_t sent, unsigned doubts)
{
    struct scoring_config config = {0};
    struct engine_output output = {.doubts = doubts,
                                   .facts = {.event = EVENT_UPDATE, .sent = sent}};
    struct arena arena = {0};

    assert_true(hl7_parse(&output.facts.message, TEXT("MSH|^~\\&|A\r"), &arena, &output.error));
    feed_check_see(check, &config, &output, now);
    arena_free(&arena);
}

TEST(a_problem_lapses_once_nothing_repeats_it)
{
    static const struct {
        int64_t ahead;
        unsigned doubts;
        int64_t lasts;
    } causes[] = {
        {5 * MINUTE + 1, 0, HOUR},
        {0, DOUBT_BIT(DOUBT_AFTER_DISCHARGE), HOUR},
        {0, DOUBT_BIT(DOUBT_AFTER_DEATH), HOUR},
        {0, DOUBT_BIT(DOUBT_UNMATCHED), HOUR},
        {0, DOUBT_BIT(DOUBT_SHARED_NUMBER), DAY},
        {0, DOUBT_BIT(DOUBT_BIRTH_DATE), DAY},
        {0, DOUBT_BIT(DOUBT_PREGNANCY), DAY},
    };

    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        for (enum feed_span span = FEED_LIVE; span <= FEED_SAMPLE; span++) {
            struct feed_check *check = feed_check_new(span);

            see(check, START, START + causes[i].ahead, causes[i].doubts);
            assert_int_equal(problems_at(check, START + causes[i].lasts), 1);
            assert_int_equal(problems_at(check, START + causes[i].lasts + 1), span == FEED_SAMPLE);
            feed_check_free(check);
        }
    }
}

/* Whatever came before, a fast clock shows at once, and 200 sound messages end it. */
TEST(a_fast_clock_always_shows_and_always_ends)
{
    struct feed_check *check = feed_check_new(FEED_LIVE);
    uint64_t seed = 1;
    int64_t now = START;

    for (int spell = 0; spell < 200; spell++) {
        uint64_t sound = draw(&seed, 260);

        now += (int64_t)draw(&seed, 2 * HOUR);
        see(check, now, now + HOUR, 0);
        assert_int_equal(problems_at(check, now), 1);
        for (uint64_t i = 0; i < sound; i++)
            see(check, now, now + 5 * MINUTE, 0);
        if (sound >= 200)
            assert_int_equal(problems_at(check, now), 0);
    }
    feed_check_free(check);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_problem_lapses_once_nothing_repeats_it),
        cmocka_unit_test(a_fast_clock_always_shows_and_always_ends),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
