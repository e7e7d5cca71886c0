#include "analysis/stats/calibration.h"

#include "analysis/stats/cutoff.h"
#include "analysis/stats/distributions.h"
#include "analysis/stats/logistic.h"
#include "base/memory.h"

#include <stdlib.h>

double brier_score(const struct predictions *predictions)
{
    double sum = 0;

    for (size_t i = 0; i < predictions->count; i++) {
        double error = predictions->items[i].value - predictions->items[i].outcome;

        sum += error * error;
    }
    return sum / (double)predictions->count;
}

struct estimate brier_difference(const struct predictions *first, const struct predictions *second)
{
    size_t count = first->patients ? first->patients : first->count;
    struct ratio_terms *patients = xcalloc(count, sizeof *patients);

    for (size_t i = 0; i < first->count; i++) {
        struct ratio_terms *patient = &patients[first->patients ? first->items[i].patient : i];
        double a = first->items[i].value - first->items[i].outcome;
        double b = second->items[i].value - second->items[i].outcome;

        patient->above += a * a - b * b;
        patient->below++;
    }
    struct estimate difference = estimate_ratio(patients, count);

    free(patients);
    return difference;
}

double bounded_logit(double probability)
{
    const double edge = 1e-12;

    return logit(probability < edge ? edge : probability > 1 - edge ? 1 - edge : probability);
}

static double unchanged(double probability)
{
    return probability;
}

/* The predictions as rows for a logistic fit. */
struct design {
    double *x, *y, *weight;
    uint32_t *patient;
    size_t rows;
};

static struct design design_new(size_t rows)
{
    return (struct design){xcalloc(rows, sizeof(double)), xcalloc(rows, sizeof(double)),
                           xcalloc(rows, sizeof(double)), xcalloc(rows, sizeof(uint32_t))};
}

static void design_add(struct design *design, double x, bool outcome, double weight)
{
    design->x[design->rows] = x;
    design->y[design->rows] = outcome;
    design->weight[design->rows++] = weight;
}

static void design_free(struct design *design)
{
    free(design->x);
    free(design->y);
    free(design->weight);
    free(design->patient);
}

static struct design design_by_row(const struct predictions *predictions)
{
    struct design design = design_new(predictions->count);

    for (struct tie tie = {0}; predictions_next_tie(predictions, &tie);) {
        double x = bounded_logit(tie.value);

        for (size_t i = tie.start; i < tie.end; i++) {
            design.patient[i] = predictions->items[i].patient;
            design_add(&design, x, predictions->items[i].outcome, 1);
        }
    }
    return design;
}

enum { FINE_POOLS = 1 << 16, COARSE_POOLS = 1 << 11 };

/* Ties become one weighted row for each outcome. With more rows than `pools`, so do values within
 * 1 / pools of the range, at their mean. The error is of the order of that width squared. */
static struct design design_pooled(const struct predictions *predictions, double (*scale)(double),
                                   size_t pools)
{
    const struct prediction *items = predictions->items;
    size_t count = predictions->count;
    struct design design = design_new(LESSER(count, 2 * pools + 2));
    double width = 0;

    if (count > pools)
        width = (scale(items[count - 1].value) - scale(items[0].value)) / (double)pools;
    for (size_t i = 0; i < count;) {
        double first = scale(items[i].value), x = first, excess[2] = {0}, weight[2] = {0};

        do {
            excess[items[i].outcome] += x - first;
            weight[items[i].outcome]++;
            if (++i < count && items[i].value != items[i - 1].value)
                x = scale(items[i].value);
        } while (i < count && x - first <= width);
        for (int outcome = 0; outcome <= 1; outcome++) {
            if (weight[outcome] > 0)
                design_add(&design, first + excess[outcome] / weight[outcome], outcome,
                           weight[outcome]);
        }
    }
    return design;
}

static struct logistic_data design_data(const struct design *design)
{
    return (struct logistic_data){design->rows, 1, design->x, design->y, design->weight};
}

static void compare_totals(const struct predictions *predictions, struct calibration *calibration)
{
    struct share rate = event_rate(predictions);

    calibration->observed = (double)rate.x;
    for (size_t i = 0; i < predictions->count; i++)
        calibration->expected += predictions->items[i].value;
    double scale = calibration->expected > 0 ? (double)rate.n / calibration->expected : NAN;

    calibration->ratio = (struct estimate){rate.estimate.value * scale, rate.estimate.low * scale,
                                           rate.estimate.high * scale, NAN};
}

struct calibration calibration_measure(const struct predictions *predictions)
{
    struct design design = predictions->patients
                               ? design_by_row(predictions)
                               : design_pooled(predictions, bounded_logit, FINE_POOLS);
    struct logistic_data data = design_data(&design);
    struct calibration calibration = {0};
    struct estimate line[2];

    data.cluster = predictions->patients ? design.patient : NULL;
    data.clusters = predictions->patients;
    logistic_fit(&data, line);
    calibration.intercept = line[0];
    calibration.slope = line[1];
    data.columns = 0;
    data.offset = design.x;
    logistic_fit(&data, &calibration.in_the_large);
    design_free(&design);
    compare_totals(predictions, &calibration);
    return calibration;
}

struct platt platt_fit(const struct predictions *predictions, enum platt_input input)
{
    struct design design =
        design_pooled(predictions, input == PLATT_ON_LOGIT ? bounded_logit : unchanged, FINE_POOLS);
    struct logistic_data data = design_data(&design);
    double events = (double)predictions_events(predictions);
    double others = (double)predictions->count - events;
    struct estimate line[2];

    for (size_t i = 0; i < design.rows; i++)
        design.y[i] = design.y[i] > 0 ? (events + 1) / (events + 2) : 1 / (others + 2);
    logistic_fit(&data, line);
    design_free(&design);
    return (struct platt){line[0].value, line[1].value};
}

struct platt platt_fit_rising(const struct predictions *predictions)
{
    struct platt line = platt_fit(predictions, PLATT_ON_LOGIT);
    double rate = share_of(predictions_events(predictions), predictions->count);

    return line.slope > 0 ? line : (struct platt){bounded_logit(rate), 0};
}

double platt_apply(struct platt line, double probability)
{
    return logistic(line.intercept + line.slope * bounded_logit(probability));
}

static double chi_squared_part(const struct risk_group *group)
{
    double error = (double)group->observed - group->expected;

    if (error == 0)
        return 0;
    return error * error / (group->expected * (1 - group->expected / (double)group->count));
}

struct hosmer_lemeshow hosmer_lemeshow_test(const struct predictions *predictions)
{
    const struct prediction *items = predictions->items;
    struct hosmer_lemeshow test = {0};
    size_t count = predictions->count, at = 0;

    for (size_t k = 1; k <= RISK_GROUPS && at < count; k++) {
        struct risk_group group = {items[(k * count + RISK_GROUPS - 1) / RISK_GROUPS - 1].value};

        for (; at < count && items[at].value <= group.upper; at++) {
            group.count++;
            group.observed += items[at].outcome;
            group.expected += items[at].value;
        }
        if (group.count) {
            test.groups[test.group_count++] = group;
            test.statistic += chi_squared_part(&group);
        }
    }
    test.p_external = chi_squared_tail(test.statistic, (double)test.group_count);
    test.p_fitted = chi_squared_tail(test.statistic, (double)test.group_count - 2);
    return test;
}

struct estimate risk_group_rate(const struct predictions *predictions, size_t start,
                                const struct risk_group *group)
{
    struct predictions rows = {predictions->items + start, group->count, 0, predictions->patients};

    return event_rate(&rows).estimate;
}

enum { KNOTS = 4, SPLINE_TERMS = KNOTS - 1, LEAST_FOR_CURVE = 20 };

static double cube_past(double x, double knot)
{
    return x > knot ? (x - knot) * (x - knot) * (x - knot) : 0;
}

/* The basis of a cubic spline that is straight beyond its outer knots. */
static void spline_terms(double x, const double *knots, double *terms)
{
    double last = knots[KNOTS - 1], before = knots[KNOTS - 2];

    terms[0] = x;
    for (int j = 0; j < KNOTS - 2; j++)
        terms[j + 1] = cube_past(x, knots[j]) -
                       cube_past(x, before) * (last - knots[j]) / (last - before) +
                       cube_past(x, last) * (before - knots[j]) / (last - before);
}

static double value_at(const struct predictions *predictions, double quantile)
{
    return predictions->items[(size_t)(quantile * (double)(predictions->count - 1))].value;
}

static bool fit_spline(const struct predictions *predictions, double *knots,
                       struct estimate *coefficients)
{
    static const double places[KNOTS] = {0.05, 0.35, 0.65, 0.95};

    for (int j = 0; j < KNOTS; j++) {
        knots[j] = bounded_logit(value_at(predictions, places[j]));
        if (j && knots[j] == knots[j - 1])
            return false;
    }
    struct design design = design_pooled(predictions, bounded_logit, COARSE_POOLS);
    struct logistic_data data = design_data(&design);
    double *terms = xcalloc(design.rows, SPLINE_TERMS * sizeof *terms);

    for (size_t i = 0; i < design.rows; i++)
        spline_terms(design.x[i], knots, terms + i * SPLINE_TERMS);
    data.columns = SPLINE_TERMS;
    data.x = terms;
    bool fitted = logistic_fit(&data, coefficients);

    free(terms);
    design_free(&design);
    return fitted;
}

bool calibration_curve(const struct predictions *predictions,
                       struct curve_point curve[CURVE_POINTS])
{
    size_t events = predictions_events(predictions);
    struct estimate coefficients[SPLINE_TERMS + 1];
    double knots[KNOTS], terms[SPLINE_TERMS];

    if (LESSER(events, predictions->count - events) < LEAST_FOR_CURVE ||
        !fit_spline(predictions, knots, coefficients))
        return false;
    double low = value_at(predictions, 0.01), high = value_at(predictions, 0.99);

    for (int i = 0; i < CURVE_POINTS; i++) {
        double predicted = low + (high - low) * i / (CURVE_POINTS - 1), z = coefficients[0].value;

        spline_terms(bounded_logit(predicted), knots, terms);
        for (int j = 0; j < SPLINE_TERMS; j++)
            z += coefficients[j + 1].value * terms[j];
        curve[i] = (struct curve_point){predicted, logistic(z)};
    }
    return true;
}

void curve_json(struct json *json, const char *key, const struct curve_point *points, size_t count)
{
    json_open_array(json, key);
    for (size_t i = 0; i < count; i++) {
        json_open_object(json, NULL);
        json_number(json, "predicted", points[i].predicted);
        json_number(json, "observed", points[i].observed);
        json_close_object(json);
    }
    json_close_array(json);
}
