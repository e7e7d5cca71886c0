#include "analysis/validate/covid/covid_script.h"

#include "analysis/stats/calibration.h"
#include "analysis/stats/distributions.h"
#include "analysis/stats/lowess.h"
#include "base/memory.h"

#include <stdlib.h>

enum { LEAST_BINS = 5, MOST_BINS = 10, EVENTS_PER_BIN = 15, MOST_CURVE_POINTS = 101 };

struct cutoff covid_script_cutoff(const struct predictions *predictions)
{
    return cutoff_measure(predictions, nextafter(0.5, 1));
}

static void add_discrimination(struct json *json, const struct predictions *predictions)
{
    struct cutoff cutoff = covid_script_cutoff(predictions);

    json_open_object(json, "discrimination");
    json_count(json, "tp", cutoff.tp);
    json_count(json, "tn", cutoff.tn);
    json_count(json, "fp", cutoff.fp);
    json_count(json, "fn", cutoff.fn);
    json_number(json, "sensitivity", cutoff.sensitivity.estimate.value);
    json_number(json, "specificity", cutoff.specificity.estimate.value);
    json_number(json, "ppv", cutoff.tp ? cutoff.ppv.estimate.value : NAN);
    json_number(json, "npv", cutoff.tn ? cutoff.npv.estimate.value : NAN);
    json_number(json, "event_rate", event_rate(predictions).estimate.value);
    json_close_object(json);
}

/* The edges are quantiles, and a value on an edge goes to the lower bin. */
static void add_bins(struct json *json, const struct predictions *predictions, const double *values)
{
    size_t count = predictions->count, filled = 0, at = 0;
    size_t bins = predictions_events(predictions) / EVENTS_PER_BIN;
    struct curve_point points[MOST_BINS];

    bins = bins < LEAST_BINS ? LEAST_BINS : LESSER(bins, MOST_BINS);
    for (size_t bin = 1; bin <= bins; bin++) {
        double edge = values[bin * (count - 1) / bins], sum = 0, events = 0, rows = 0;

        for (; at < count && values[at] <= edge; at++) {
            sum += values[at];
            events += predictions->items[at].outcome;
            rows++;
        }
        if (rows > 0)
            points[filled++] = (struct curve_point){sum / rows, events / rows};
    }
    curve_json(json, "bins", points, filled);
}

/* The rate that a logistic line fits to each row, against a LOWESS of the predictions on it. */
static void add_curve(struct json *json, const struct predictions *predictions, double *values)
{
    struct calibration calibration = calibration_measure(predictions);
    struct platt line = {calibration.intercept.value, calibration.slope.value};
    size_t count = isnan(line.slope) ? 0 : predictions->count;
    size_t shown = LESSER(count, MOST_CURVE_POINTS);
    double *fitted = xcalloc(count, sizeof *fitted), *smooth = xcalloc(count, sizeof *smooth);
    struct curve_point points[MOST_CURVE_POINTS];

    for (size_t i = 0; i < count; i++) {
        values[i] = predictions->items[line.slope < 0 ? count - 1 - i : i].value;
        fitted[i] = platt_apply(line, values[i]);
    }
    lowess(fitted, values, count, smooth);
    for (size_t i = 0; i < shown; i++) {
        size_t row = i * (count - 1) / GREATER(shown - 1, 1);

        points[i] = (struct curve_point){smooth[row], fitted[row]};
    }
    curve_json(json, "curve", points, shown);
    free(fitted);
    free(smooth);
}

void covid_script_json(struct json *json, const struct predictions *predictions)
{
    double *values = xcalloc(predictions->count, sizeof *values);

    for (size_t i = 0; i < predictions->count; i++)
        values[i] = predictions->items[i].value;
    add_discrimination(json, predictions);
    json_open_object(json, "calibration_plot");
    add_bins(json, predictions, values);
    add_curve(json, predictions, values);
    json_close_object(json);
    free(values);
}
