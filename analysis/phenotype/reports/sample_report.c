#include "analysis/phenotype/reports/parts.h"
#include "analysis/stats/distributions.h"

/* The half-width that the PPV's interval would have if every stratum were 80% cases. */
static double planned_margin(const struct strata *strata, const struct cohort *algorithm,
                             size_t *case_notes)
{
    double people = 0, variance = 0;

    *case_notes = 0;
    for (const struct stratum *at = strata->items; at < strata->items + strata->count; at++) {
        if (!stratum_is_flagged(at, algorithm))
            continue;
        *case_notes += at->sampled;
        people += (double)at->people;
        if (at->sampled < at->people)
            variance += pow((double)at->people, 2) * 0.8 * 0.2 / (double)at->sampled;
    }
    return people > 0 ? Z_95 * sqrt(variance) / people : NAN;
}

static void add_precision(struct report *report, const struct extract *extract,
                          const struct cohorts *cohorts, const struct strata *strata,
                          struct disclosure disclosure)
{
    struct json *json = report_json(report);

    report_heading(report, "Precision to expect");
    report_table(report, "Algorithm|>Flagged|>Case notes|>Margin on a PPV of 80%");
    json_open_object(json, "algorithms");
    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        size_t case_notes;
        double margin = planned_margin(strata, &cohorts->algorithms[a], &case_notes);

        report_cell(report, "%s", parts_label(cohorts, a).text);
        count_add_cell(report, parts_evaluated(extract, cohorts, &cohorts->algorithms[a]),
                       disclosure);
        count_add_cell(report, case_notes, disclosure);
        report_cell(report, "%s%s", figure_number(100 * margin, 1).text,
                    case_notes ? " points" : "");
        parts_json_open_algorithm(json, &cohorts->algorithms[a]);
        json_count(json, "charts", case_notes);
        json_number(json, "margin", margin);
        json_close_object(json);
    }
    json_close_object(json);
    parts_add_long_names(report, cohorts);
    report_note(report,
                "Half the width of a 95%% interval. Halving it takes four times the case notes.");
}

static size_t add_strata(struct report *report, const struct cohorts *cohorts,
                         const struct strata *strata, struct disclosure disclosure)
{
    struct json *json = report_json(report);
    size_t case_notes = 0;

    report_heading(report, "Strata");
    report_table(report, ">People|>Case notes|Flagged by");
    json_open_array(json, "strata");
    for (const struct stratum *at = strata->items; at < strata->items + strata->count; at++) {
        count_add_cell(report, at->people, disclosure);
        count_add_cell(report, at->sampled, disclosure);
        parts_stratum_cell(report, cohorts, at);
        parts_json_open_stratum(json, at);
        json_close_object(json);
        case_notes += at->sampled;
    }
    json_close_array(json);
    return case_notes;
}

struct report *sample_report(const struct extract *extract, const struct cohorts *cohorts,
                             const struct strata *strata, const struct sample_design *design,
                             const char *folder)
{
    struct disclosure disclosure = parts_disclosure(extract, cohorts, strata);
    struct report *report = parts_start("Sample for case note review", extract, disclosure);
    size_t case_notes = add_strata(report, cohorts, strata, disclosure);

    json_count(report_json(report), "charts", case_notes);
    json_integer(report_json(report), "seed", design->seed);
    add_precision(report, extract, cohorts, strata, disclosure);
    report_heading(report, "What to do next");
    report_paragraph(report,
                     "%s case notes were drawn with the seed %lld. Agree on written case "
                     "criteria first. Then give each reviewer their own sheet from %s/worksheets, "
                     "and charts.html, which shows the same records. Keep key.csv from them: it "
                     "ties each case note to its person and stratum.",
                     count_shown(case_notes, disclosure).text, (long long)design->seed, folder);
    report_paragraph(
        report,
        "Each verdict is definite, probable, no or unable. When the sheets "
        "come back, as CSV or .xlsx, give them and the key to 'acuity phenotype review', with "
        "this same study file and export.");
    return count_finish(report, &extract->data, disclosure);
}
