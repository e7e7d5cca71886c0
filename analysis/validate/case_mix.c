#include "analysis/validate/case_mix.h"

#include "analysis/report/figure.h"
#include "analysis/stats/distributions.h"
#include "analysis/validate/verdict.h"
#include "base/memory.h"

#include <stdlib.h>

/* The sum of the risks, and the variance of the count of events that they imply. */
struct expectation {
    double mean, variance;
};

/* What the likeness of each patient's visits adds to the variance: the products of their residuals.
 */
static double covariance_within_patients(const struct predictions *predictions,
                                         const struct platt *line)
{
    double *sums = xcalloc(predictions->patients, sizeof *sums), products = 0;

    for (size_t i = 0; predictions->patients && i < predictions->count; i++) {
        const struct prediction *row = &predictions->items[i];
        double residual = row->outcome - (line ? platt_apply(*line, row->value) : row->value);

        products += 2 * residual * sums[row->patient];
        sums[row->patient] += residual;
    }
    free(sums);
    return fmax(products, 0);
}

static struct expectation expect(const struct predictions *predictions, const struct platt *line)
{
    struct expectation sum = {0, covariance_within_patients(predictions, line)};

    for (struct tie tie = {0}; predictions_next_tie(predictions, &tie);) {
        double risk = line ? platt_apply(*line, tie.value) : tie.value;

        sum.mean += (double)(tie.end - tie.start) * risk;
        sum.variance += (double)(tie.end - tie.start) * risk * (1 - risk);
    }
    return sum;
}

static double z_score(const struct breakdown_row *row, struct expectation expected)
{
    return ((double)row->assessment.events - expected.mean) / sqrt(expected.variance);
}

/* The first cells of a row, and the first members of its JSON object, which is left open. */
static void open_row(struct report *report, const struct breakdown_row *row)
{
    const struct calibration *calibration = &row->assessment.calibration;
    struct json *json = report_json(report);

    report_cell(report, "%s%s", row->label, row->combined ? " *" : "");
    report_cell(report, "%s", figure_count(row->predictions.count).text);
    report_cell(report, "%s", figure_count(row->assessment.events).text);
    report_cell(report, "%.1f", calibration->expected);
    report_cell(report, "%s", figure_estimate(calibration->ratio, 2).text);
    json_open_object(json, NULL);
    json_string(json, "group", row->label);
    json_count(json, "rows", row->predictions.count);
    json_count(json, "observed", row->assessment.events);
    json_number(json, "expected", calibration->expected);
    estimate_json(json, "ratio", calibration->ratio);
}

/* Sums (O - E)^2 / variance over the table of scores, with one degree of freedom for each row. */
static void add_chi_squared(struct report *report, const struct breakdown *by_points)
{
    struct json *json = report_json(report);
    double statistic = 0;

    for (size_t i = 0; i < by_points->count; i++) {
        const struct breakdown_row *row = &by_points->items[i];

        statistic += pow(z_score(row, expect(&row->predictions, NULL)), 2);
    }
    double p = chi_squared_tail(statistic, (double)by_points->count);

    report_paragraph(report,
                     "Admissions %s those expected at each score: chi-squared %.1f on %zu "
                     "degrees of freedom, %s.",
                     p < 0.05 ? "differ from" : "are not shown to differ from", statistic,
                     by_points->count, figure_p_value(p).text);
    json_number(json, "statistic", statistic);
    json_count(json, "df", by_points->count);
    json_number(json, "p_value", p);
}

void case_mix_add_scores(struct report *report, const struct breakdown *by_points,
                         const struct assessment *whole)
{
    struct json *json = report_json(report);

    report_subheading(report, "Admissions at each score");
    json_open_object(json, "by_score");
    if (whole->predictions->patients)
        report_paragraph(report,
                         "Some patients came more than once, so a chi-squared test would "
                         "not hold. The page and the JSON give an interval for each score.");
    else
        add_chi_squared(report, by_points);
    json_open_array(json, "groups");
    report_page_only(report, true);
    report_table(report, "Score|>Visits|>Admitted|>Expected|>Observed / expected");
    for (size_t i = 0; i < by_points->count; i++) {
        open_row(report, &by_points->items[i]);
        json_close_object(json);
    }
    report_page_only(report, false);
    json_close_array(json);
    json_close_object(json);
}

/* The score's risks, refitted to the whole hospital. Otherwise a score that is off for everyone
 * would make every unit an outlier. */
static struct expectation expect_locally(const struct breakdown_row *row,
                                         const struct assessment *whole)
{
    struct platt line = {whole->calibration.intercept.value, whole->calibration.slope.value};

    if (isnan(line.slope))
        line = (struct platt){whole->calibration.in_the_large.value, 1};
    return expect(&row->predictions, isnan(line.intercept) ? NULL : &line);
}

static const char *funnel_position(double z)
{
    if (fabs(z) > Z_998)
        return z > 0 ? "high" : "low";
    if (fabs(z) > Z_95)
        return z > 0 ? "perhaps high" : "perhaps low";
    return "within limits";
}

static void add_comparison(struct report *report, const struct breakdown *breakdown,
                           const struct assessment *whole)
{
    struct json *json = report_json(report);
    struct buffer columns = {0};

    if (!breakdown_compares(breakdown))
        return;
    buffer_printf(&columns,
                  "%s|>Visits|>Admitted|>Expected|>Observed / expected|>Against hospital|Funnel",
                  breakdown->title);
    report_table(report, buffer_string(&columns));
    buffer_free(&columns);
    json_open_array(json, breakdown->key);
    for (size_t i = 0; i < breakdown->count; i++) {
        const struct breakdown_row *row = &breakdown->items[i];
        struct expectation local = expect_locally(row, whole);
        double ratio = (double)row->assessment.events / local.mean, z = z_score(row, local);

        open_row(report, row);
        report_cell(report, "%s", figure_number(ratio, 2).text);
        report_cell(report, "%s", funnel_position(z));
        json_number(json, "ratio_to_hospital", ratio);
        json_number(json, "z", z);
        json_string(json, "funnel", funnel_position(z));
        json_close_object(json);
    }
    json_close_array(json);
}

enum { LIMIT_STEPS = 60, LIMIT_POINTS = 2 * LIMIT_STEPS + 1, MOST_NAMED = 6 };

/* The upper limit, a gap, and the lower one. */
static void trace_limits(struct plot_point *points, double z, double widest)
{
    points[LIMIT_STEPS] = (struct plot_point){NAN, NAN};
    for (int i = 0; i < LIMIT_STEPS; i++) {
        double x = widest * pow((i + 1.0) / LIMIT_STEPS, 2);

        points[i] = (struct plot_point){x, 1 + z / sqrt(x)};
        points[LIMIT_STEPS + 1 + i] = (struct plot_point){x, 1 - z / sqrt(x)};
    }
}

/* Spiegelhalter, Stat Med 2005. Across is the precision of the ratio, so one pair of limits is
 * right for every group. */
static void add_funnel(struct report *report, const struct breakdown *breakdown,
                       const struct assessment *whole)
{
    struct plot_point *points = xcalloc(breakdown->count, sizeof *points);
    struct plot_point inner[LIMIT_POINTS], outer[LIMIT_POINTS];
    double widest = 0, reach = 0;
    struct buffer title = {0};

    for (size_t i = 0; i < breakdown->count; i++) {
        const struct breakdown_row *row = &breakdown->items[i];
        struct expectation local = expect_locally(row, whole);
        bool named = breakdown->count <= MOST_NAMED || fabs(z_score(row, local)) > Z_998;

        points[i] = (struct plot_point){local.mean * local.mean / local.variance,
                                        (double)row->assessment.events / local.mean,
                                        .label = named ? row->label : NULL};
        widest = fmax(widest, 1.15 * points[i].x);
        reach = fmax(reach, 1.2 * fabs(points[i].y - 1));
    }
    reach = fmax(reach, 2 * Z_998 / sqrt(widest));
    trace_limits(inner, Z_95, widest);
    trace_limits(outer, Z_998, widest);
    buffer_printf(&title, "Funnel plot by %s", breakdown->key);
    report_plot(report,
                &(struct plot){
                    buffer_string(&title),
                    "By chance alone, 1 in 20 falls outside the inner limits, and 1 in "
                    "500 outside the outer.",
                    {"Size (effective admissions)", 0, widest},
                    {"Admissions against hospital", fmax(0, 1 - reach), 1 + reach},
                    {{"95% limits", PLOT_GUIDE, inner, LIMIT_POINTS},
                     {"99.8% limits", PLOT_GUIDE, outer, LIMIT_POINTS},
                     {"Hospital", PLOT_GUIDE, (struct plot_point[]){{0, 1}, {widest, 1}}, 2},
                     {breakdown->title, PLOT_POINTS, points, breakdown->count}},
                });
    buffer_free(&title);
    free(points);
}

void case_mix_add_comparisons(struct report *report, const struct breakdown *breakdowns,
                              size_t count, const struct assessment *whole)
{
    bool any = false;

    for (size_t i = 0; i < count; i++)
        any |= breakdown_compares(&breakdowns[i]);
    if (!any)
        return;
    report_subheading(report, "Admissions, allowing for case mix");
    report_note(report,
                "\"Expected\" is the sum of the score's risks. \"Against hospital\" divides "
                "admissions by what this hospital as a whole would admit of the same "
                "patients. A group outside the funnel differs in practice, in recording or "
                "in something that the score misses; that alone is no fault of care.");
    for (size_t i = 0; i < count; i++) {
        if (breakdown_compares(&breakdowns[i]))
            add_funnel(report, &breakdowns[i], whole);
    }
    json_open_object(report_json(report), "case_mix");
    for (size_t i = 0; i < count; i++)
        add_comparison(report, &breakdowns[i], whole);
    json_close_object(report_json(report));
}

void case_mix_name_outliers(struct buffer *reservations, struct buffer *remarks,
                            const struct breakdown *breakdowns, size_t count,
                            const struct assessment *whole)
{
    struct buffer named = {0};
    bool matters = false;

    for (const struct breakdown *breakdown = breakdowns; breakdown < breakdowns + count;
         breakdown++) {
        for (size_t i = 0; i < breakdown->count; i++) {
            const struct breakdown_row *row = &breakdown->items[i];
            struct expectation local = expect_locally(row, whole);
            double ratio = (double)row->assessment.events / local.mean, z = z_score(row, local);

            if (!(fabs(z) > Z_998))
                continue;
            matters |= ratio < LEAST_ACCURATE || ratio > MOST_ACCURATE;
            buffer_printf(&named, "%s%s in %s (%s times the hospital's)", named.length ? ", " : "",
                          funnel_position(z), row->label, figure_number(ratio, 2).text);
        }
    }
    if (named.length)
        buffer_printf(matters ? reservations : remarks,
                      "Allowing for case mix, admissions are unusually %s. ",
                      buffer_string(&named));
    buffer_free(&named);
}
