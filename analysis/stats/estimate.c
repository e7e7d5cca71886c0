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
