#include "analysis/validate/episodes_report.h"

#include "analysis/report/figure.h"

enum row {
    ROW_EPISODES,
    ROW_CAUGHT,
    ROW_SHARE,
    ROW_AT_RANDOM,
    ROW_LEAD,
    ROW_RATE,
    ROW_REPEATS,
    ROW_PER_CATCH,
    ROW_PER_RANDOM_CATCH,
    ROW_COUNT
};

static const char *const row_names[ROW_COUNT] = {
    [ROW_EPISODES] = "Episodes",
    [ROW_CAUGHT] = "Episodes caught",
    [ROW_SHARE] = "Share caught",
    [ROW_AT_RANDOM] = "  by as many random alerts",
    [ROW_LEAD] = "Hours of warning (quartiles)",
    [ROW_RATE] = "Alerts per 100 patient-days",
    [ROW_REPEATS] = "  of which repeats",
    [ROW_PER_CATCH] = "Alerts for each one caught",
    [ROW_PER_RANDOM_CATCH] = "  for random alerts",
};

static double alerts_per_random_catch(const struct episode_figures *figures)
{
    return (double)figures->alerts / (figures->caught_at_random * (double)figures->episodes);
}

static struct figure row_figure(const struct episode_figures *figures, enum row row)
{
    switch (row) {
    case ROW_EPISODES:
        return figure_count(figures->episodes);
    case ROW_CAUGHT:
        return figure_count(figures->caught);
    case ROW_SHARE:
        return figure_percent_estimate(figures->share_caught);
    case ROW_AT_RANDOM:
        return figure_percent(figures->caught_at_random);
    case ROW_LEAD:
        return figure_estimate((struct estimate){figures->median_lead_hours,
                                                 figures->lead_quartiles[0],
                                                 figures->lead_quartiles[1]},
                               1);
    case ROW_RATE:
        return figure_estimate(figures->alert_rate, figures->alerts_per_100_days < 10);
    case ROW_REPEATS:
        return figure_percent(share_of(figures->repeats, figures->alerts));
    case ROW_PER_CATCH:
        return figure_number(figures->alerts_per_catch, 1);
    default:
        return figure_number(alerts_per_random_catch(figures), 1);
    }
}

void episodes_add_table(struct report *report, const struct assessment *assessment)
{
    const struct episode_figures *figures = assessment->episodes;
    size_t count = assessment->plan.threshold_count;

    report_subheading(report, "Episodes and alerts");
    report_paragraph(
        report,
        "An episode is one event, however many sets came before it. It is caught if "
        "a pager would have alerted in the %g hours before. Alerts follow the "
        "pager's rules, with repeats after %g minutes, over %s patient-days. Random "
        "alerts are the same alerts dealt to patients by lot, at the same point in the stay.",
        (double)assessment->watch->horizon / HOUR, (double)assessment->watch->repeat / MINUTE,
        figure_count((size_t)llround(figures->patient_days)).text);
    for (size_t first = 0; first < count; first += CUTOFFS_ABREAST) {
        assessment_start_cutoff_table(report, assessment, "Alerting at", first);
        for (enum row row = 0; row < ROW_COUNT; row++) {
            report_cell(report, "%s", row_names[row]);
            for (size_t i = first; i < LESSER(first + CUTOFFS_ABREAST, count); i++)
                report_cell(report, "%s", row_figure(&figures[i], row).text);
        }
    }
}

void episodes_describe(struct buffer *out, const struct assessment *assessment)
{
    size_t cutoff = assessment->plan.main_threshold;
    const struct episode_figures *figures = &assessment->episodes[cutoff];

    buffer_printf(out, "Alerting at %s catches %s of %s episodes (%s)",
                  assessment->plan.threshold_names[cutoff], figure_count(figures->caught).text,
                  figure_count(figures->episodes).text,
                  figure_percent(figures->share_caught.value).text);
    if (figures->caught)
        buffer_printf(out, ", a median of %s hours ahead",
                      figure_number(figures->median_lead_hours, 1).text);
    buffer_printf(
        out, ". That takes %s alerts per 100 patient-days",
        figure_number(figures->alerts_per_100_days, figures->alerts_per_100_days < 10).text);
    if (figures->caught)
        buffer_printf(out, ", or %s for each episode caught",
                      figure_number(figures->alerts_per_catch, 1).text);
    buffer_printf(out, ". The same alerts, dealt to patients at random, would catch %s. ",
                  figure_percent(figures->caught_at_random).text);
    if (2 * figures->repeats > figures->alerts)
        buffer_printf(out,
                      "%s of the alerts repeat an earlier one; a longer repeat_minutes would "
                      "send fewer. ",
                      figure_percent(share_of(figures->repeats, figures->alerts)).text);
    if (figures->unobserved >= SMALL_COUNT)
        buffer_printf(out, "%s of the episodes had no result in the %g hours before. ",
                      figure_count(figures->unobserved).text,
                      (double)assessment->watch->horizon / HOUR);
}

void episodes_json(struct json *json, const struct episode_figures *figures)
{
    json_count(json, "episodes", figures->episodes);
    json_count(json, "episodes_caught", figures->caught);
    json_count(json, "episodes_unobserved", figures->unobserved);
    estimate_json(json, "share_of_episodes_caught", figures->share_caught);
    json_number(json, "median_lead_hours", figures->median_lead_hours);
    json_open_array(json, "lead_hours_quartiles");
    json_number(json, NULL, figures->lead_quartiles[0]);
    json_number(json, NULL, figures->lead_quartiles[1]);
    json_close_array(json);
    json_count(json, "alerts", figures->alerts);
    json_count(json, "repeat_alerts", figures->repeats);
    json_number(json, "patient_days", figures->patient_days);
    json_number(json, "alerts_per_100_patient_days", figures->alerts_per_100_days);
    json_number(json, "alerts_per_episode_caught", figures->alerts_per_catch);
    json_open_object(json, "random_alerts");
    json_number(json, "share_of_episodes_caught", figures->caught_at_random);
    json_number(json, "alerts_per_episode_caught", alerts_per_random_catch(figures));
    json_close_object(json);
}
