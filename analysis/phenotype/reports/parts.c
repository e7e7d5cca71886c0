#include "analysis/phenotype/reports/parts.h"

#include "base/memory.h"

#include <stdlib.h>

struct report *parts_start(const char *title, const struct extract *extract)
{
    struct report *report = report_new(title);

    report_subtitle(report, "%s: %s people in %s", extract->study->name,
                    figure_count(extract->data.people.count).text,
                    omop_source_path(extract->data.source));
    json_string(report_json(report), "study", extract->study->name);
    json_count(report_json(report), "people", extract->data.people.count);
    return report;
}

void parts_add_code_sets(struct report *report, const struct extract *extract)
{
    struct json *json = report_json(report);
    struct buffer codes = {0};

    report_heading(report, "Code sets");
    report_table(report, "Code set|Table|>Rows|>People|Code");
    json_open_object(json, "code_sets");
    for (size_t i = 0; i < extract->study->set_count; i++) {
        const struct code_set *set = &extract->study->sets[i];
        struct set_size size = extract->set_sizes[i];
        const struct omop_layout *table = &omop_tables[set->rows.selection.table];

        codes.length = 0;
        code_set_describe(set, &extract->names, &codes);
        report_cell(report, "%s%s", set->name, set->builtin ? " (as scored live)" : "");
        report_cell(report, "%s", table->noun);
        count_add_cell(report, size.rows, extract->least_shown);
        count_add_cell(report, size.people, extract->least_shown);
        report_cell(report, "%s", buffer_string(&codes));
        json_key(json, text_of(set->name));
        json_open_object(json, NULL);
        json_string(json, "table", table->name);
        json_text(json, "codes", buffer_text(&codes));
        json_count(json, "rows", size.rows);
        json_count(json, "people", size.people);
        json_bool(json, "hidden_from_model", set->hidden_from_model);
        json_close_object(json);
    }
    json_close_object(json);
    buffer_free(&codes);
}

enum { MOST_SUPPORTING = 4 };

/* The cohorts that the study defines beside its algorithms. */
static size_t list_supporting(const struct extract *extract, const struct cohorts *cohorts,
                              const struct cohort *list[MOST_SUPPORTING])
{
    const struct cohort *all[MOST_SUPPORTING] = {&cohorts->xspec, &cohorts->xsens,
                                                 &cohorts->prevalence, &cohorts->evaluation};
    size_t count = 0;

    for (size_t i = 0; i < MOST_SUPPORTING; i++) {
        if (all[i]->has && (all[i] != &cohorts->evaluation || extract->study->evaluation))
            list[count++] = all[i];
    }
    return count;
}

void parts_add_attrition(struct report *report, const struct extract *extract,
                         const struct cohorts *cohorts)
{
    const struct cohort *supporting[MOST_SUPPORTING];
    size_t count = list_supporting(extract, cohorts, supporting);

    count_start_attrition(report);
    for (size_t a = 0; a < cohorts->algorithm_count; a++)
        count_add_attrition(report, cohorts->algorithms[a].name, &cohorts->algorithms[a].attrition,
                            extract->least_shown);
    for (size_t i = 0; i < count; i++)
        count_add_attrition(report, supporting[i]->name, &supporting[i]->attrition,
                            extract->least_shown);
    report_note(report, "Each cohort starts from everyone. A line counts the people who meet its "
                        "criterion and all those above it.");
}

static void json_open_cohort(struct json *json, const struct cohort *cohort, const char *size_key)
{
    json_key(json, text_of(cohort->name));
    json_open_object(json, NULL);
    json_count(json, size_key, cohort->size);
    count_json_attrition(json, &cohort->attrition);
}

void parts_json_open_algorithm(struct json *json, const struct cohort *algorithm)
{
    json_open_cohort(json, algorithm, "flagged");
}

void parts_json_cohorts(struct json *json, const struct extract *extract,
                        const struct cohorts *cohorts)
{
    const struct cohort *supporting[MOST_SUPPORTING];
    size_t count = list_supporting(extract, cohorts, supporting);

    json_open_object(json, "cohorts");
    for (size_t i = 0; i < count; i++) {
        json_open_cohort(json, supporting[i], "people");
        json_close_object(json);
    }
    json_close_object(json);
}

void parts_add_measures(struct report *report, const struct cohorts *cohorts,
                        const struct performance *performances, size_t least)
{
    static const enum measure shown[] = {SENSITIVITY, PPV, SPECIFICITY, NPV};

    report_table(report, "Algorithm|>Sensitivity|>PPV|>Specificity|>NPV");
    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        report_cell(report, "%s", cohorts->algorithms[a].name);
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            report_cell(report, "%s",
                        count_is_small(cohorts->algorithms[a].size, least)
                            ? WITHHELD
                            : figure_percent_estimate(performances[a].measures[shown[i]]).text);
    }
}

/* One of two cells that add up to a count which the report shows. */
static void count_cell(struct report *report, double count, double other, size_t least)
{
    if (isnan(count))
        report_cell(report, "n/a");
    else
        count_add_part_cell(report, (size_t)llround(count),
                            (size_t)(llround(count) + llround(other)), least);
}

void parts_add_confusion(struct report *report, const struct cohorts *cohorts,
                         const struct performance *performances, size_t least)
{
    report_table(report, "Algorithm|>Flagged|>Rightly (TP)|>Wrongly (FP)|>Missed (FN)|"
                         ">Others (TN)|>F1");
    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        struct confusion_matrix confusion = performances[a].confusion;

        report_cell(report, "%s", cohorts->algorithms[a].name);
        count_cell(report, confusion.tp + confusion.fp, 0, least);
        count_cell(report, confusion.tp, confusion.fp, least);
        count_cell(report, confusion.fp, confusion.tp, least);
        count_cell(report, confusion.fn, confusion.tn, least);
        count_cell(report, confusion.tn, confusion.fn, least);
        report_cell(report, "%s",
                    count_is_small(cohorts->algorithms[a].size, least)
                        ? WITHHELD
                        : figure_estimate(performances[a].measures[F1], 2).text);
    }
    report_note(report, "F1 is the harmonic mean of sensitivity and PPV, from 0 to 1. It is high "
                        "only if both are.");
}

void parts_add_forest(struct report *report, const struct cohorts *cohorts,
                      const struct performance *performances, enum measure measure, size_t least)
{
    struct plot_point *points = xcalloc(cohorts->algorithm_count, sizeof *points);
    struct plot plot = {
        .title = measure == PPV ? "Positive predictive value (PPV)" : "Sensitivity",
        .x = {measure == PPV ? "Share of those flagged who are cases"
                             : "Share of cases that are flagged",
              0, 1, true},
        .series = {{NULL, PLOT_ROWS, points, cohorts->algorithm_count}},
    };

    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        struct estimate estimate = count_is_small(cohorts->algorithms[a].size, least)
                                       ? NO_ESTIMATE
                                       : performances[a].measures[measure];

        points[a] = (struct plot_point){estimate.value, 0, estimate.low, estimate.high,
                                        cohorts->algorithms[a].name};
    }
    report_plot(report, &plot);
    free(points);
}

void parts_stratum_cell(struct report *report, const struct stratum *stratum)
{
    report_cell(report, "%s%s%s", stratum->name, stratum->site ? ", at site " : "",
                stratum->site ? stratum->site : "");
}

void parts_json_open_stratum(struct json *json, const struct stratum *stratum)
{
    json_open_object(json, NULL);
    json_string(json, "name", stratum->name);
    if (stratum->site)
        json_string(json, "site", stratum->site);
    json_bool(json, "coded", stratum->coded);
    json_count(json, "people", stratum->people);
    json_count(json, "sampled", stratum->sampled);
}
