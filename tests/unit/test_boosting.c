/* Boosted trees on features that are held as levels, and can be unknown. */
#include "analysis/fit/tree.h"
#include "scoring/models/deterioration_features.h"
#include "scoring/models/training_stays.h"
#include "tests/unit/unit.h"

enum { ROWS = 2000, COLUMNS = 6, BINS = 12, TREES = 40 };

/* Each level is its own bin. Odd columns may only raise the risk. */
struct grown {
    struct arena arena;
    uint8_t levels[ROWS][MOST_FEATURES];
    struct booster booster;
    struct term_model model;
    float targets[ROWS];
};

static struct columns draw_columns(struct grown *grown, struct random *random,
                                   struct term_input *inputs)
{
    struct columns columns = {.rows = ROWS};

    for (unsigned c = 0; c < COLUMNS; c++) {
        double *edges = arena_zeroed(&grown->arena, BINS, sizeof *edges);
        uint8_t *bins = arena_zeroed(&grown->arena, ROWS, 1);

        for (unsigned bin = 0; bin < BINS; bin++)
            edges[bin] = bin ? deterioration_table.level_value(c, (uint8_t)bin) : -INFINITY;
        /* The first is never unknown. */
        for (size_t i = 0; i < ROWS; i++)
            grown->levels[i][c] = bins[i] = (uint8_t)(!c + random_below(random, BINS + (c > 0)));
        inputs[c] = (struct term_input){.median = edges[BINS / 2], .known = c < 3};
        ARENA_APPEND(&grown->arena, &columns,
                     ((struct column){{(uint8_t)c}, BINS, edges, bins, true, (int)c % 2}));
    }
    return columns;
}

static struct grown *grow(uint64_t seed)
{
    const struct tree_rules rules = {1 + seed % MOST_FACTORS, 2, 1, newton_step, 0.3};
    struct grown *grown = test_calloc(1, sizeof *grown);
    struct term_input *inputs = arena_zeroed(&grown->arena, MOST_FEATURES, sizeof *inputs);
    struct random random = random_seeded(seed);
    struct columns columns = draw_columns(grown, &random, inputs);

    for (size_t i = 0; i < ROWS; i++) {
        const uint8_t *levels = grown->levels[i];
        double risk = 0.03 * levels[0] + 0.2 * (levels[1] % 5 < 2) + 0.3 * !levels[2];

        grown->targets[i] = random_uniform(&random) < risk ? 1.0F : 0.0F;
    }
    grown->booster = booster_new(columns, grown->targets);

    struct fit sum = {grown->booster.intercept};

    for (int tree = 0; tree < TREES; tree++) {
        forester_draw_columns(grown->booster.forester, 0.5, &random);

        struct fit fit = booster_grow(&grown->booster, &rules, &grown->arena);

        fit_add(&sum, &fit, 1, &grown->arena);
    }
    grown->model = (struct term_model){
        &deterioration_table, 0, inputs, sum.intercept, sum.terms.items, sum.terms.count};
    term_model_plan(&grown->model, &grown->arena);
    return grown;
}

static void grown_free(struct grown *grown)
{
    booster_free(&grown->booster);
    arena_free(&grown->arena);
    test_free(grown);
}

static double walk(const struct grown *grown, const uint8_t *levels)
{
    double effects[MOST_FEATURES];

    return term_model_walk(&grown->model, levels, effects);
}

TEST(walking_the_terms_gives_each_row_the_logit_that_it_was_fitted)
{
    for (uint64_t seed = 0; seed < MOST_FACTORS; seed++) {
        struct grown *grown = grow(seed);

        for (size_t i = 0; i < ROWS; i++)
            assert_near(walk(grown, grown->levels[i]), grown->booster.logits[i], 1e-5);
        grown_free(grown);
    }
}

TEST(a_direction_holds_for_every_patient_whatever_the_data_say)
{
    struct grown *grown = grow(3);

    for (size_t i = 0; i < ROWS; i += 10) {
        for (unsigned c = 1; c < COLUMNS; c += 2) {
            double lower = -INFINITY;

            for (unsigned level = 1; level <= BINS; level++) {
                grown->levels[i][c] = (uint8_t)level;
                assert_true(walk(grown, grown->levels[i]) >= lower - 1e-6);
                lower = walk(grown, grown->levels[i]);
            }
        }
    }
    grown_free(grown);
}

TEST(an_unknown_that_training_never_saw_is_taken_for_the_worse)
{
    struct grown *grown = grow(0);
    uint8_t *levels = grown->levels[0];

    levels[0] = BINS;

    double highest = walk(grown, levels);

    levels[0] = UNKNOWN_LEVEL;
    assert_true(walk(grown, levels) >= highest - 1e-6);
    grown_free(grown);
}

TEST(a_sketch_of_stays_tells_of_a_feed_and_not_of_one_stay)
{
    enum { STAYS = 6000, FITTED = STAYS / 2 };
    uint64_t keys[STAYS];
    struct arena arena = {0};
    size_t mistaken = 0;

    for (int i = 0; i < STAYS; i++)
        keys[i] = training_stay_key(TEXT("V1"), i);

    struct training_stays stays = training_stays_of(keys, FITTED, &arena);

    for (size_t i = 0; i < FITTED; i++) {
        assert_true(training_stays_may_have(stays, keys[i]));
        assert_false(training_stays_overlap(stays, &keys[i], 1).is_certain);
        mistaken += training_stays_may_have(stays, keys[FITTED + i]);
    }
    assert_near((double)mistaken / FITTED, 1 / 3.0, 0.03);
    assert_false(training_stays_overlap(stays, keys + FITTED, FITTED).is_certain);
    assert_true(training_stays_overlap(stays, keys, 20).is_certain);
    assert_near(training_stays_overlap(stays, keys, STAYS).share, 0.5, 0.03);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walking_the_terms_gives_each_row_the_logit_that_it_was_fitted),
        cmocka_unit_test(a_direction_holds_for_every_patient_whatever_the_data_say),
        cmocka_unit_test(an_unknown_that_training_never_saw_is_taken_for_the_worse),
        cmocka_unit_test(a_sketch_of_stays_tells_of_a_feed_and_not_of_one_stay),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
