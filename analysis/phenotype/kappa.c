#include "analysis/phenotype/kappa.h"

struct agreement kappa_measure(const struct rating_table *table)
{
    double rows[KAPPA_MOST_CATEGORIES] = {0}, columns[KAPPA_MOST_CATEGORIES] = {0};
    double same = 0, chance = 0, n = 0, spread = 0;

    for (size_t i = 0; i < table->categories; i++) {
        for (size_t j = 0; j < table->categories; j++) {
            rows[i] += (double)table->counts[i][j];
            columns[j] += (double)table->counts[i][j];
        }
        same += (double)table->counts[i][i];
        n += rows[i];
    }
    if (n == 0)
        return (struct agreement){0, NAN, NO_ESTIMATE};
    for (size_t i = 0; i < table->categories; i++)
        chance += rows[i] / n * columns[i] / n;
    if (chance >= 1)
        return (struct agreement){(size_t)n, same / n, NO_ESTIMATE};

    double kappa = (same / n - chance) / (1 - chance);

    for (size_t i = 0; i < table->categories; i++) {
        for (size_t j = 0; j < table->categories; j++)
            spread += (double)table->counts[i][j] / n *
                      pow((i == j) - (columns[i] + rows[j]) / n * (1 - kappa), 2);
    }
    spread -= pow(kappa - chance * (1 - kappa), 2);

    struct estimate estimate = estimate_normal(kappa, sqrt(fmax(spread, 0) / n) / (1 - chance));

    estimate.low = fmax(estimate.low, -1);
    estimate.high = fmin(estimate.high, 1);
    return (struct agreement){(size_t)n, same / n, estimate};
}
