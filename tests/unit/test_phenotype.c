#include "analysis/phenotype/features.h"
#include "analysis/phenotype/kappa.h"
#include "analysis/stats/distributions.h"
#include "base/memory.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum { ROWS = 600, COLUMNS = 24 };

struct problem {
    bool x[ROWS][COLUMNS], is_case[ROWS];
    uint8_t folds[ROWS];
    struct index_list columns[COLUMNS];
    struct lasso_data data;
};

/* Among the columns are a constant, an empty one, a copy, an opposite, and for some seeds one that
 * splits the outcomes perfectly. */
static void invent(struct problem *problem, uint64_t seed)
{
    bool separable = seed % 3 == 0;

    *problem = (struct problem){
        .data = {problem->columns, COLUMNS, problem->is_case, problem->folds, ROWS}};
    for (uint32_t i = 0; i < ROWS; i++) {
        bool *x = problem->x[i];

        for (size_t j = 0; j < COLUMNS; j++)
            x[j] = draw(&seed, 2 + 2 * j) == 0;
        problem->is_case[i] =
            (double)draw(&seed, 1000) < 1000 * logistic(-2 + 2 * x[0] - 1.5 * x[1] + 3 * x[5]);
        problem->folds[i] = (uint8_t)(i % LASSO_FOLDS);
        x[19] = separable && problem->is_case[i];
        x[20] = true;
        x[21] = false;
        x[22] = x[0];
        x[23] = !x[1];
        for (size_t j = 0; j < COLUMNS; j++) {
            if (x[j])
                LIST_APPEND(&problem->columns[j], i);
        }
    }
}

static void problem_free(struct problem *problem)
{
    for (size_t j = 0; j < COLUMNS; j++)
        free(problem->columns[j].items);
}

/* The problem is convex, so the Karush-Kuhn-Tucker conditions prove the optimum. */
static void assert_optimal(const struct problem *problem, const struct lasso_model *model)
{
    double pulls[COLUMNS] = {0}, total = 0;

    for (size_t i = 0; i < ROWS; i++) {
        double z = model->intercept;

        for (size_t j = 0; j < COLUMNS; j++)
            z += problem->x[i][j] * model->coefficients[j];
        total += problem->is_case[i] - logistic(z);
        for (size_t j = 0; j < COLUMNS; j++)
            pulls[j] += problem->x[i][j] * (problem->is_case[i] - logistic(z));
    }
    assert_near(total, 0, 0.005);
    for (size_t j = 0; j < COLUMNS; j++) {
        if (model->coefficients[j] == 0)
            assert_near(pulls[j], 0, model->penalty + 0.005);
        else
            assert_near(pulls[j], copysign(model->penalty, model->coefficients[j]), 0.005);
    }
}

TEST(the_lasso_reaches_the_optimum)
{
    static const double penalties[] = {0, 0.1, 3, 1000};
    static struct problem problem;

    for (uint64_t seed = 1; seed <= 9; seed++) {
        invent(&problem, seed);
        for (size_t k = 0; k < COUNT_OF(penalties); k++) {
            struct lasso_choice choice = lasso_cross_validate(&problem.data, penalties[k]);

            assert_optimal(&problem, &choice.model);
            lasso_choice_free(&choice);
        }
        problem_free(&problem);
    }
}

TEST(the_chosen_penalty_has_the_least_held_out_loss)
{
    static struct problem problem;
    double loss = 0;

    invent(&problem, 1);

    struct lasso_choice choice = lasso_cross_validate(&problem.data, 0);

    for (size_t i = 0; i < ROWS; i++)
        loss -= log(logistic(problem.is_case[i] ? choice.held_out[i] : -choice.held_out[i])) / ROWS;
    for (size_t n = 0; n < choice.trial_count; n++) {
        if (choice.trials[n].penalty == choice.model.penalty)
            assert_near(choice.trials[n].loss, loss, 1e-12);
        else
            assert_true(choice.trials[n].loss > loss);
    }
    assert_true(choice.model.penalty < choice.trials[0].penalty);
    assert_true(choice.model.penalty > choice.trials[choice.trial_count - 1].penalty);
    lasso_choice_free(&choice);
    problem_free(&problem);
}

TEST(repeated_rows_in_any_order_take_no_more_room)
{
    enum { PEOPLE = 100000 };
    static const uint32_t distinct[] = {10, 5000};
    const struct people everyone = {.count = PEOPLE};
    struct features features = {&everyone};
    uint64_t seed = 1;

    for (size_t f = 0; f < COUNT_OF(distinct); f++) {
        uint32_t feature = features_name(&features, "%zu", f), gap = PEOPLE / distinct[f];

        for (size_t n = 0; n < 200000; n++)
            features_mark(&features, feature, gap * (uint32_t)draw(&seed, distinct[f]));
        features_finish(&features);

        const struct index_list *people = &features.all.items[feature].people;

        assert_int_equal(people->count, distinct[f]);
        assert_true(people->capacity <= 4 * people->count);
        for (uint32_t k = 0; k < people->count; k++)
            assert_int_equal(people->items[k], gap * k);
    }
    features_free(&features);
}

TEST(kappa_needs_more_than_one_answer)
{
    assert_true(isnan(kappa_measure(&(struct rating_table){2, {{9, 0}, {0, 0}}}).kappa.value));
    assert_near(kappa_measure(&(struct rating_table){2, {{9, 0}, {0, 3}}}).kappa.low, 1, 1e-7);
    assert_near(kappa_measure(&(struct rating_table){2, {{0, 5}, {5, 0}}}).kappa.value, -1, 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lasso_reaches_the_optimum),
        cmocka_unit_test(the_chosen_penalty_has_the_least_held_out_loss),
        cmocka_unit_test(repeated_rows_in_any_order_take_no_more_room),
        cmocka_unit_test(kappa_needs_more_than_one_answer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
