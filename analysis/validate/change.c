#include "analysis/validate/change.h"

#include "analysis/report/figure.h"

enum measure { RATE, AUC, RATIO, SLOPE, SENSITIVITY, PPV, CAUGHT, ALERTS, MEASURE_COUNT };

static const struct {
    const char *key, *name;
    int places; /* or 0 for a percentage */
} measures[MEASURE_COUNT] = {
    [RATE] = {"event_rate", "Followed by the outcome"},
    [AUC] = {"auc", "AUC", 3},
    [RATIO] = {"observed_expected", "Observed / expected", 2},
    [SLOPE] = {"slope", "Calibration slope", 2},
    [SENSITIVITY] = {"sensitivity", "Sensitivity"},
    [PPV] = {"ppv", "PPV"},
    [CAUGHT] = {"share_of_episodes_caught", "Episodes caught"},
    [ALERTS] = {"alerts_per_100_patient_days", "Alerts per 100 patient-days", 1},
};

/* NO_ESTIMATE if it does not apply. */
static struct estimate estimate_of(const struct assessment *assessment, enum measure measure)
{
    size_t at = assessment->plan.main_threshold;
    const struct episode_figures *episodes = assessment->episodes;

    switch (measure) {
    case RATE:
        return event_rate(assessment->predictions).estimate;
    case AUC:
        return assessment->auc;
    case RATIO:
        return assessment->plan.points ? NO_ESTIMATE : assessment->calibration.ratio;
    case SLOPE:
        return assessment->plan.points ? NO_ESTIMATE : assessment->calibration.slope;
    case SENSITIVITY:
        return episodes ? NO_ESTIMATE : assessment->cutoffs[at].sensitivity.estimate;
    case PPV:
        return episodes ? NO_ESTIMATE : assessment->cutoffs[at].ppv.estimate;
    case CAUGHT:
        return episodes ? episodes[at].share_caught : NO_ESTIMATE;
    default:
        return episodes ? episodes[at].alert_rate : NO_ESTIMATE;
    }
}

static struct figure figure_of(struct estimate estimate, enum measure measure)
{
    return measures[measure].places ? figure_estimate(estimate, measures[measure].places)
                                    : figure_percent_estimate(estimate);
}

static void add_measure(struct report *report, enum measure measure, struct estimate earlier,
                        struct estimate now)
{
    struct estimate difference = estimate_difference(now, earlier);
    struct json *json = report_json(report);

    report_cell(report, "%s", measures[measure].name);
    report_cell(report, "%s", figure_of((struct estimate){earlier.value, NAN}, measure).text);
    report_cell(report, "%s", figure_of((struct estimate){now.value, NAN}, measure).text);
    report_cell(report, "%s", figure_of(difference, measure).text);
    json_open_object(json, measures[measure].key);
    estimate_json(json, "earlier", earlier);
    estimate_json(json, "now", now);
    estimate_json(json, "difference", difference);
    json_close_object(json);
}

void change_add(struct report *report, const struct assessment *earlier,
                const struct assessment *now)
{
    struct json *json = report_json(report);

    report_subheading(report, "Change since the earlier period");
    json_open_object(json, "change");
    json_count(json, "earlier_rows", earlier->predictions->count);
    if (earlier->measured && now->measured) {
        report_paragraph(report,
                         "The earlier period has %s results, of %s patients. The cut-off "
                         "is %s.",
                         figure_count(earlier->predictions->count).text,
                         figure_count(earlier->patients).text,
                         assessment_cutoff_name(now, now->plan.main_threshold).text);
        report_table(report, "Measure|>Earlier|>Now|>Change (95% interval)");
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
            struct estimate was = estimate_of(earlier, measure), is = estimate_of(now, measure);

            if (!isnan(was.value) && !isnan(is.value))
                add_measure(report, measure, was, is);
        }
    } else {
        report_paragraph(report, "%s period has too few patients with the outcome, or without it.",
                         now->measured ? "The earlier" : "This");
    }
    json_close_object(json);
}

void change_add_reservation(struct buffer *out, const struct assessment *earlier,
                            const struct assessment *now)
{
    /* With many patients, a fall that is too small to matter can still be clear. */
    static const struct {
        enum measure measure;
        const char *name;
        double margin;
    } watched[] = {{AUC, "AUC", 0.02}, {CAUGHT, "share of episodes caught", 0.05}};

    for (size_t i = 0; i < COUNT_OF(watched) && earlier->measured && now->measured; i++) {
        enum measure measure = watched[i].measure;
        struct estimate was = estimate_of(earlier, measure), is = estimate_of(now, measure);
        struct estimate difference = estimate_difference(is, was);

        if (difference.high < 0 && difference.value < -watched[i].margin)
            buffer_printf(out, "Its %s has fallen since the earlier period, from %s to %s. ",
                          watched[i].name,
                          figure_of((struct estimate){was.value, NAN}, measure).text,
                          figure_of((struct estimate){is.value, NAN}, measure).text);
    }
}
