/* The series and continued fractions are those of the NIST Digital Library of Mathematical
 * Functions, chapter 8. */
#include "analysis/stats/distributions.h"

#include <float.h>
#include <stdbool.h>
#include <stdlib.h>

/* The terms needed grow with the square root of the parameters. */
enum { MOST_TERMS = 1000000 };

/* Lentz's way to evaluate b0 + a1 / (b1 + a2 / (b2 + ...)) from the front. */
struct fraction {
    double value, upper, lower;
};

static double away_from_zero(double x)
{
    return fabs(x) < 1e-300 ? 1e-300 : x;
}

static struct fraction fraction_start(double b0)
{
    return (struct fraction){away_from_zero(b0), away_from_zero(b0), 0};
}

/* True once the value has converged. */
static bool fraction_extend(struct fraction *fraction, double a, double b)
{
    fraction->lower = 1 / away_from_zero(b + a * fraction->lower);
    fraction->upper = away_from_zero(b + a / fraction->upper);
    double change = fraction->upper * fraction->lower;

    fraction->value *= change;
    return fabs(change - 1) < 4 * DBL_EPSILON;
}

/* Converges quickly for x below the mean. */
static double beta_lower_tail(double x, double a, double b)
{
    struct fraction fraction = fraction_start(1);

    for (int m = 0; m < MOST_TERMS; m++) {
        double odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1));
        double even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2));
        bool converged = fraction_extend(&fraction, odd, 1);

        if (fraction_extend(&fraction, even, 1) && converged)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) /
           (a * fraction.value);
}

double beta_cdf(double x, double a, double b)
{
    if (x <= 0 || x >= 1)
        return x >= 1;
    return x < (a + 1) / (a + b + 2) ? beta_lower_tail(x, a, b) : 1 - beta_lower_tail(1 - x, b, a);
}

double beta_quantile(double p, double a, double b)
{
    double low = 0, high = 1;

    if (!(a > 0 && b > 0))
        return NAN;
    for (int i = 0; i < 60; i++) {
        double middle = (low + high) / 2;

        *(beta_cdf(middle, a, b) < p ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

double chi_squared_tail(double statistic, double degrees)
{
    double a = degrees / 2, x = statistic / 2;

    if (!(a > 0) || isnan(x))
        return NAN;
    if (x <= 0 || isinf(x))
        return x <= 0;
    double front = exp(a * log(x) - x - lgamma(a));

    if (x < a + 1) {
        double term = 1 / a, sum = term;

        for (int k = 1; k < MOST_TERMS && term > sum * DBL_EPSILON; k++)
            sum += term *= x / (a + k);
        return 1 - front * sum;
    }
    struct fraction fraction = fraction_start(x + 1 - a);

    for (int k = 1; k < MOST_TERMS; k++) {
        if (fraction_extend(&fraction, -k * (k - a), x + 1 - a + 2 * k))
            break;
    }
    return front / fraction.value;
}

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

void sort_numbers(double *numbers, size_t count)
{
    if (count)
        qsort(numbers, count, sizeof *numbers, compare_numbers);
}

double sorted_quantile(const double *sorted, size_t count, double q)
{
    double position = q * (double)(count - 1);
    size_t below = (size_t)position;

    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}
