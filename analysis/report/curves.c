#include "analysis/report/curves.h"

#include "analysis/stats/calibration.h"
#include "analysis/stats/cutoff.h"
#include "base/memory.h"

#include <stdlib.h>

static const struct chart_point diagonal[] = {{0, 0}, {1, 1}};

void curves_add_roc(struct report *report, const struct predictions *predictions)
{
    const double finest = 0.004; /* a step that the eye can just see */
    double events = (double)predictions_events(predictions);
    double others = (double)predictions->count - events, tp = events, fp = others;
    struct {
        struct chart_point *items;
        size_t count, capacity;
    } points = {0};

    LIST_APPEND(&points, diagonal[1]);
    for (struct tie tie = {0}; predictions_next_tie(predictions, &tie);) {
        const struct chart_point *last = &points.items[points.count - 1];
        struct chart_point point = {(fp -= (double)tie.others) / others,
                                    (tp -= (double)tie.events) / events};

        if (last->x - point.x + last->y - point.y >= finest || tie.end == predictions->count)
            LIST_APPEND(&points, point);
    }
    report_chart(report, &(struct chart){
                             "Ranking (ROC curve)",
                             "Each point is a cut-off. The nearer the top left corner, the better.",
                             {"False alarms, of those with no event", 0, 1, true},
                             {"Events caught", 0, 1, true},
                             {{"This score", CHART_LINE, points.items, points.count},
                              {"Chance", CHART_GUIDE, diagonal, 2}},
                         });
    free(points.items);
}

static struct chart_point group_point(const struct predictions *predictions, size_t start,
                                      const struct risk_group *group)
{
    struct predictions rows = {predictions->items + start, group->count, 0, predictions->patients};
    struct estimate rate = event_rate(&rows).estimate;

    return (struct chart_point){group->expected / (double)group->count, rate.value, rate.low,
                                rate.high};
}

void curves_add_calibration(struct report *report, const struct predictions *predictions)
{
    struct hosmer_lemeshow test = hosmer_lemeshow_test(predictions);
    struct curve_point curve[CURVE_POINTS];
    struct chart_point groups[RISK_GROUPS], smooth[CURVE_POINTS];
    size_t smooth_count = calibration_curve(predictions, curve) ? CURVE_POINTS : 0;
    double top = 0.01;

    for (size_t i = 0, start = 0; i < test.group_count; start += test.groups[i++].count) {
        groups[i] = group_point(predictions, start, &test.groups[i]);
        top = fmax(top, fmax(groups[i].x, groups[i].high));
    }
    for (size_t i = 0; i < smooth_count; i++) {
        smooth[i] = (struct chart_point){curve[i].predicted, curve[i].observed};
        top = fmax(top, fmax(smooth[i].x, smooth[i].y));
    }
    top = top > 0.7 ? 1 : top * 1.05;
    report_chart(report,
                 &(struct chart){
                     "Accuracy of the risks (calibration)",
                     "Above the dashed line, the score understates the risk. Below it, the score "
                     "overstates it. Bars are 95% intervals.",
                     {"Predicted risk", 0, top, true},
                     {"Observed rate", 0, top, true},
                     {{"Tenths of risk", CHART_POINTS, groups, test.group_count},
                      {"Smoothed", CHART_LINE, smooth, smooth_count},
                      {"Perfect", CHART_GUIDE, (struct chart_point[]){{0, 0}, {top, top}}, 2}},
                 });
}

void curves_add_decision(struct report *report, const struct predictions *predictions)
{
    enum { LEAST_SHOWN = 10 };
    struct decision_point curve[DECISION_POINTS];
    struct chart_point score[DECISION_POINTS], all[DECISION_POINTS];
    double rate = (double)predictions_events(predictions) / (double)predictions->count;
    size_t shown = LEAST_SHOWN;

    decision_curve(predictions, curve);
    for (size_t i = 0; i < DECISION_POINTS; i++) {
        score[i] = (struct chart_point){curve[i].risk, 100 * curve[i].benefit};
        all[i] = (struct chart_point){curve[i].risk, 100 * curve[i].treat_all};
        if (fabs(curve[i].benefit) > rate / 50 || curve[i].treat_all > 0)
            shown = LESSER(DECISION_POINTS, GREATER(shown, i + 5));
    }
    double end = curve[shown - 1].risk;

    report_chart(report,
                 &(struct chart){
                     "Benefit of acting (decision curve)",
                     "The score helps at the risks where its line is above both grey lines.",
                     {"Risk at which you would act", 0, end, true},
                     {"Net true alerts per 100", -25 * rate, 105 * rate},
                     {{"This score", CHART_LINE, score, shown},
                      {"Act on all", CHART_GUIDE, all, shown},
                      {"Act on none", CHART_GUIDE, (struct chart_point[]){{0, 0}, {end, 0}}, 2}},
                 });
}
