#include "analysis/report/curves.h"

#include "analysis/stats/calibration.h"
#include "base/memory.h"

#include <stdlib.h>

static const struct plot_point diagonal[] = {{0, 0}, {1, 1}};

void curves_add_marked_roc(struct report *report, const struct predictions *predictions,
                           struct marked_cutoffs cutoffs)
{
    const double finest = 0.004; /* a step that the eye can just see */
    double events = (double)predictions_events(predictions);
    double others = (double)predictions->count - events, tp = events, fp = others;
    struct {
        struct plot_point *items;
        size_t count, capacity;
    } points = {0};
    struct plot_point *marks = xcalloc(cutoffs.count, sizeof *marks);

    for (size_t i = 0; i < cutoffs.count; i++)
        marks[i] =
            (struct plot_point){(double)cutoffs.items[i].fp / others,
                                (double)cutoffs.items[i].tp / events, .label = cutoffs.names[i]};
    LIST_APPEND(&points, diagonal[1]);
    for (struct tie tie = {0}; predictions_next_tie(predictions, &tie);) {
        const struct plot_point *last = &points.items[points.count - 1];
        struct plot_point point = {(fp -= (double)tie.others) / others,
                                   (tp -= (double)tie.events) / events};

        if (last->x - point.x + last->y - point.y >= finest || tie.end == predictions->count)
            LIST_APPEND(&points, point);
    }
    report_plot(report, &(struct plot){
                            "Ranking (ROC curve)",
                            "The line runs through every possible cut-off. The nearer the top left "
                            "corner, the better.",
                            {"False alarms (1 − specificity)", 0, 1, true},
                            {"Sensitivity", 0, 1, true},
                            {{"This score", PLOT_LINE, points.items, points.count},
                             {"Cut-offs", PLOT_POINTS, marks, cutoffs.count},
                             {"Chance", PLOT_GUIDE, diagonal, 2}},
                        });
    free(points.items);
    free(marks);
}

static struct plot_point group_point(const struct predictions *predictions, size_t start,
                                     const struct risk_group *group)
{
    struct estimate rate = risk_group_rate(predictions, start, group);

    return (struct plot_point){group->expected / (double)group->count, rate.value, rate.low,
                               rate.high};
}

void curves_add_calibration(struct report *report, const struct predictions *predictions)
{
    struct hosmer_lemeshow test = hosmer_lemeshow_test(predictions);
    struct curve_point curve[CURVE_POINTS];
    struct plot_point groups[RISK_GROUPS], smooth[CURVE_POINTS];
    size_t smooth_count = calibration_curve(predictions, curve) ? CURVE_POINTS : 0;
    double top = 0.01;

    for (size_t i = 0, start = 0; i < test.group_count; start += test.groups[i++].count) {
        groups[i] = group_point(predictions, start, &test.groups[i]);
        top = fmax(top, fmax(groups[i].x, groups[i].high));
    }
    for (size_t i = 0; i < smooth_count; i++) {
        smooth[i] = (struct plot_point){curve[i].predicted, curve[i].observed};
        top = fmax(top, fmax(smooth[i].x, smooth[i].y));
    }
    top = top > 0.7 ? 1 : top * 1.05;
    report_plot(report,
                &(struct plot){
                    "Accuracy of the risks (calibration)",
                    "Above the dashed line, the score understates the risk. Below it, the score "
                    "overstates it. Bars are 95% intervals.",
                    {"Predicted risk", 0, top, true},
                    {"Observed rate", 0, top, true},
                    {{"Tenths of risk", PLOT_POINTS, groups, test.group_count},
                     {"Smoothed", PLOT_LINE, smooth, smooth_count},
                     {"Perfect", PLOT_GUIDE, (struct plot_point[]){{0, 0}, {top, top}}, 2}},
                });
}

/* The plot comes with its first series. Adds the two policies that need no score. */
static void add_decision_plot(struct report *report, struct plot *plot, size_t series,
                              const struct predictions *predictions, double end)
{
    size_t rows = predictions->count, events = predictions_events(predictions);
    double rate = (double)events / (double)rows;
    struct plot_point all[DECISION_POINTS], none[] = {{0, 0}, {end, 0}};

    for (int i = 0; i < DECISION_POINTS; i++) {
        double risk = end * i / (DECISION_POINTS - 1);

        all[i] = (struct plot_point){risk, 100 * net_benefit(events, rows - events, rows, risk)};
    }
    plot->title = "Benefit of acting (decision curve)";
    plot->caption = "The score helps at the risks where it is above both grey lines.";
    plot->x = (struct plot_axis){"Risk at which you would act", 0, end, true};
    plot->y = (struct plot_axis){"Net true alerts per 100", -25 * rate, 105 * rate};
    plot->series[series] = (struct plot_series){"Act on all", PLOT_GUIDE, all, DECISION_POINTS};
    plot->series[series + 1] = (struct plot_series){"Act on none", PLOT_GUIDE, none, 2};
    report_plot(report, plot);
    *plot = (struct plot){0};
}

void curves_add_decision(struct report *report, const struct predictions *predictions)
{
    enum { LEAST_SHOWN = 10 };
    struct decision_point curve[DECISION_POINTS];
    struct plot_point score[DECISION_POINTS];
    double rate = (double)predictions_events(predictions) / (double)predictions->count;
    size_t shown = LEAST_SHOWN;

    decision_curve(predictions, curve);
    for (size_t i = 0; i < DECISION_POINTS; i++) {
        score[i] = (struct plot_point){curve[i].risk, 100 * curve[i].benefit};
        if (fabs(curve[i].benefit) > rate / 50 || curve[i].treat_all > 0)
            shown = LESSER(DECISION_POINTS, GREATER(shown, i + 5));
    }
    add_decision_plot(report, &(struct plot){.series = {{"This score", PLOT_LINE, score, shown}}},
                      1, predictions, curve[shown - 1].risk);
}

void curves_add_points_decision(struct report *report, const struct predictions *predictions,
                                struct marked_cutoffs cutoffs)
{
    enum { MOST_LINES = 3 };
    struct plot_point lines[MOST_LINES][DECISION_POINTS];
    struct plot plot = {0};
    double end = 0.01;

    size_t count = LESSER(cutoffs.count, MOST_LINES);
    for (size_t i = 0; i < count; i++)
        end = fmin(fmax(end, 1.2 * cutoffs.items[i].ppv.estimate.value), 0.9);
    for (size_t i = 0; i < count; i++) {
        for (int j = 0; j < DECISION_POINTS; j++) {
            double risk = end * j / (DECISION_POINTS - 1);

            lines[i][j] = (struct plot_point){risk, 100 * net_benefit(cutoffs.items[i].tp,
                                                                      cutoffs.items[i].fp,
                                                                      predictions->count, risk)};
        }
        plot.series[i] =
            (struct plot_series){cutoffs.names[i], PLOT_LINE, lines[i], DECISION_POINTS};
    }
    add_decision_plot(report, &plot, count, predictions, end);
}

void curves_add_rates(struct report *report, const struct predictions *predictions)
{
    enum { MOST_POINTS = 40, LEAST_ROWS = 30 };
    size_t least = GREATER(LEAST_ROWS, predictions->count / 1000), count = 0, start = 0;
    struct plot_point points[MOST_POINTS];
    struct risk_group group = {0};

    for (struct tie tie = {0}; predictions_next_tie(predictions, &tie);) {
        size_t left = predictions->count - tie.end;

        group.count = tie.end - start;
        group.expected += tie.value * (double)(tie.end - tie.start);
        if (left && (group.count < least || left < least || count + 1 == MOST_POINTS))
            continue;
        points[count++] = group_point(predictions, start, &group);
        group.expected = 0;
        start = tie.end;
    }
    report_plot(report, &(struct plot){
                            "Outcomes at each score",
                            "The rate should rise with the score. "
                            "Rare scores are pooled, and bars are 95% intervals.",
                            {"Score"},
                            {"Observed rate", .percent = true},
                            {{NULL, PLOT_POINTS, points, count}},
                        });
}
