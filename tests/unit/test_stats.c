#include "analysis/report/figure.h"
#include "analysis/stats/distributions.h"
#include "analysis/stats/impute.h"
#include "analysis/stats/logistic.h"
#include "analysis/stats/lowess.h"
#include "analysis/stats/random.h"
#include "analysis/validate/breakdown.h"
#include "base/memory.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

TEST(distributions_agree_with_scipy_in_their_tails)
{
    assert_near(beta_quantile(0.025, 0.5, 0.5) / 0.001541333133436012, 1, 1e-7);
    assert_near(beta_quantile(0.975, 3, 10000000.0) / 7.224684335744816e-07, 1, 1e-7);
    assert_near(beta_quantile(0.025, 4000000.0, 6000000.0) / 0.3996963826501897, 1, 1e-7);
    assert_near(chi_squared_tail(0.5, 1) / 0.47950012218695337, 1, 1e-7);
    assert_near(chi_squared_tail(300, 10) / 1.5546747543803087e-58, 1, 1e-7);
    assert_near(chi_squared_tail(1000, 1000) / 0.49405285382923964, 1, 1e-7);
}

/* Cutrona and others published 86.0% (79.2 to 91.2). */
TEST(exact_intervals)
{
    assert_string_equal(figure_percent_estimate(estimate_proportion(123, 143)).text,
                        "86.0% (79.2 to 91.2)");
    assert_near(estimate_proportion(0, 20).high, 1 - pow(0.025, 1.0 / 20), 1e-12);
    assert_near(estimate_proportion(20, 20).low, pow(0.025, 1.0 / 20), 1e-12);
    assert_string_equal(figure_percent_estimate(estimate_proportion(0, 0)).text, "n/a");
    assert_string_equal(figure_percent(0.999999).text, ">99.99%");
}

TEST(beta_draws_follow_their_distribution)
{
    enum { DRAWS = 20000 };
    struct random random = random_seeded(1);
    double below = 0;

    for (int i = 0; i < DRAWS; i++)
        below += random_beta(&random, 0.5, 7.5) < 0.05;
    assert_near(below / DRAWS, beta_cdf(0.05, 0.5, 7.5), 0.012);
}

TEST(sorting_is_ordered_and_stable)
{
    uint64_t seed = 1;

    for (int trial = 0; trial < 40; trial++) {
        struct predictions rows = {0};
        uint64_t values = 1 + draw(&seed, 1U << trial % 20), count = draw(&seed, 6000);

        for (uint32_t i = 0; i < count; i++) {
            double value =
                ldexp((double)draw(&seed, values) - 3, -(int)draw(&seed, 1 + values % 900));

            LIST_APPEND(&rows, ((struct prediction){value, i}));
        }
        predictions_sort(&rows);
        for (const struct prediction *row = rows.items; count > 1; count--, row++)
            assert_true(row[0].value < row[1].value ||
                        (row[0].value == row[1].value && row[0].patient < row[1].patient));
        predictions_free(&rows);
    }
}

TEST(a_logistic_fit_gives_the_odds_ratio_or_refuses)
{
    const double x[] = {0, 0, 1, 1}, y[] = {0, 1, 0, 1}, weight[] = {90, 10, 60, 40};
    struct logistic_data data = {4, 1, x, y, weight};
    struct estimate fit[2];

    assert_true(logistic_fit(&data, fit));
    assert_near(fit[1].value, log(6), 1e-12);
    assert_near(fit[1].se, sqrt(1 / 90.0 + 1 / 10.0 + 1 / 60.0 + 1 / 40.0), 1e-8);
    data.y = x;
    assert_false(logistic_fit(&data, fit));
    data = (struct logistic_data){4, 1, (const double[]){2, 2, 2, 2}, y};
    assert_false(logistic_fit(&data, fit));
    data = (struct logistic_data){4, 0, NULL, y, weight, (const double[]){25, 25, 25, 25}};
    assert_true(logistic_fit(&data, fit));
    assert_near(fit[0].value, logit(0.25) - 25, 1e-9);
}

enum { ROWS = 600, COLUMNS = 4 };

static double distance(const double *a, const double *b)
{
    double sum = 0, shared = 0;

    for (int j = 0; j < COLUMNS; j++) {
        if (!isnan(a[j] - b[j])) {
            sum += (a[j] - b[j]) * (a[j] - b[j]);
            shared++;
        }
    }
    return shared > 0 ? sum / shared : INFINITY;
}

static double impute_by_trying_all(double given[][COLUMNS], int row, int column)
{
    bool taken[ROWS] = {0};
    double sum = 0;

    for (int k = 0; k < IMPUTE_NEIGHBOURS; k++) {
        double least = INFINITY;
        int nearest = 0;

        for (int i = 0; i < ROWS; i++) {
            if (!taken[i] && !isnan(given[i][column]) && distance(given[row], given[i]) < least)
                least = distance(given[row], given[nearest = i]);
        }
        taken[nearest] = true;
        sum += given[nearest][column];
    }
    return sum / IMPUTE_NEIGHBOURS;
}

/* Small whole numbers make ties the rule. */
TEST(imputation_finds_what_a_full_search_does)
{
    static double given[ROWS][COLUMNS], filled[ROWS][COLUMNS];
    uint64_t seed = 1;

    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < COLUMNS; j++)
            filled[i][j] = given[i][j] =
                j == i % COLUMNS || draw(&seed, 4) ? (double)draw(&seed, 7) : NAN;
    }
    impute_nearest((double *)filled, ROWS, COLUMNS, (const double[]){1, 1, 1, 1});
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < COLUMNS; j++)
            assert_near(filled[i][j],
                        isnan(given[i][j]) ? impute_by_trying_all(given, i, j) : given[i][j],
                        1e-12);
    }
}

TEST(lowess_of_many_points_sees_through_outliers)
{
    enum { POINTS = 3 * LOWESS_EXACT_UP_TO };
    static double x[POINTS], y[POINTS], smooth[POINTS];
    struct random random = random_seeded(1);

    for (int i = 0; i < POINTS; i++) {
        x[i] = floor(i / 3.0) / 1000;
        y[i] = 2 * x[i] + random_normal(&random) / 100 + (i % 50 ? 0 : 30);
    }
    lowess(x, y, POINTS, smooth);
    for (int i = 0; i < POINTS; i++)
        assert_near(smooth[i], 2 * x[i], 0.003);
}

TEST(every_row_of_a_breakdown_has_enough_patients_and_none_is_left_over)
{
    enum { MOST_ROWS = 200 };
    static const char *const labels[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    struct prediction items[MOST_ROWS];
    uint32_t of_row[MOST_ROWS];
    uint64_t seed = 1;

    for (int trial = 0; trial < 300; trial++) {
        struct predictions rows = {items, draw(&seed, MOST_ROWS), 0, 1 + draw(&seed, 80)};
        size_t covered = 0;

        for (size_t i = 0; i < rows.count; i++) {
            items[i] = (struct prediction){(double)draw(&seed, 9),
                                           (uint32_t)draw(&seed, rows.patients), !draw(&seed, 4)};
            of_row[i] = (uint32_t)draw(&seed, 1 + draw(&seed, COUNT_OF(labels)));
        }
        struct breakdown breakdown = breakdown_make(
            &rows, &(struct grouping){"", labels, COUNT_OF(labels), of_row, trial % 2},
            &(struct assessment_plan){.points = true});

        for (size_t i = 0; i < breakdown.count; i++) {
            assert_true(breakdown.items[i].assessment.measured);
            covered += breakdown.items[i].predictions.count;
        }
        bool enough = predictions_patients_with(&rows, true) >= SMALL_COUNT &&
                      predictions_patients_with(&rows, false) >= SMALL_COUNT;

        assert_int_equal(covered, enough ? rows.count : 0);
        breakdown_free(&breakdown);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distributions_agree_with_scipy_in_their_tails),
        cmocka_unit_test(exact_intervals),
        cmocka_unit_test(beta_draws_follow_their_distribution),
        cmocka_unit_test(sorting_is_ordered_and_stable),
        cmocka_unit_test(a_logistic_fit_gives_the_odds_ratio_or_refuses),
        cmocka_unit_test(imputation_finds_what_a_full_search_does),
        cmocka_unit_test(lowess_of_many_points_sees_through_outliers),
        cmocka_unit_test(every_row_of_a_breakdown_has_enough_patients_and_none_is_left_over),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
