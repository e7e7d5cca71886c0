#include "analysis/stats/estimate.h"

#include "analysis/stats/distributions.h"

struct estimate estimate_normal(double value, double se)
{
    return (struct estimate){value, value - Z_95 * se, value + Z_95 * se, se};
}

struct estimate estimate_proportion(double x, double n)
{
    if (!(n > 0))
        return NO_ESTIMATE;
    return (struct estimate){
        .value = x / n,
        .low = x > 0 ? beta_quantile(0.025, x, n - x + 1) : 0,
        .high = x < n ? beta_quantile(0.975, x + 1, n - x) : 1,
        .se = NAN,
    };
}

struct estimate estimate_from_draws(double value, double *draws, size_t count)
{
    if (!count)
        return (struct estimate){value, NAN, NAN, NAN};
    sort_numbers(draws, count);
    return (struct estimate){value, sorted_quantile(draws, count, 0.025),
                             sorted_quantile(draws, count, 0.975), NAN};
}

struct estimate estimate_difference(struct estimate first, struct estimate second)
{
    double value = first.value - second.value;

    return (struct estimate){
        value, value - hypot(first.value - first.low, second.high - second.value),
        value + hypot(first.high - first.value, second.value - second.low), NAN};
}

struct estimate estimate_ratio(const struct ratio_terms *patients, size_t count)
{
    double above = 0, below = 0, present = 0, squares = 0;

    for (size_t i = 0; i < count; i++) {
        above += patients[i].above;
        below += patients[i].below;
        present += patients[i].below > 0;
    }
    for (size_t i = 0; i < count; i++) {
        double excess = patients[i].above - above / below * patients[i].below;

        squares += excess * excess;
    }
    return estimate_normal(above / below, sqrt(squares * present / (present - 1)) / below);
}

void estimate_json_members(struct json *json, struct estimate estimate)
{
    json_number(json, "estimate", estimate.value);
    if (!isnan(estimate.se))
        json_number(json, "se", estimate.se);
    json_open_array(json, "ci");
    json_number(json, NULL, estimate.low);
    json_number(json, NULL, estimate.high);
    json_close_array(json);
}

void estimate_json(struct json *json, const char *key, struct estimate estimate)
{
    json_open_object(json, key);
    estimate_json_members(json, estimate);
    json_close_object(json);
}
