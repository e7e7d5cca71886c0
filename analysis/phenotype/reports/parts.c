#include "analysis/phenotype/reports/parts.h"

#include "base/memory.h"

#include <stdlib.h>

struct report *parts_start(const char *title, const struct extract *extract)
{
    struct report *report = report_new(title);

    report_subtitle(report, "%s: %s people in %s", extract->study->name,
                    figure_count(extract->people.count).text, extract->folder);
    json_string(report_json(report), "study", extract->study->name);
    json_count(report_json(report), "people", extract->people.count);
    return report;
}

struct report *parts_finish(struct report *report, const struct extract *extract)
{
    struct json *json = report_json(report);
    struct buffer all = {0};

    json_open_array(json, "cautions");
    for (size_t i = 0; i < extract->cautions.count; i++) {
        json_text(json, NULL, extract->cautions.items[i]);
        buffer_printf(&all, "%s%s", i ? " " : "", extract->cautions.items[i].at);
    }
    json_close_array(json);
    if (all.length)
        report_verdict(report, VERDICT_CAUTION, "Take care", "%s", buffer_string(&all));
    buffer_free(&all);
    return report;
}

static size_t people_in(const struct coded_rows *rows)
{
    size_t people = 0;

    for (size_t i = 0; i < rows->count; i++)
        people += i == 0 || rows->items[i].person != rows->items[i - 1].person;
    return people;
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
        size_t people = people_in(&extract->rows[i]);

        codes.length = 0;
        code_set_describe(set, &codes);
        report_cell(report, "%s%s", set->name, set->builtin ? " (as scored live)" : "");
        report_cell(report, "%s", omop_nouns[set->table]);
        report_cell(report, "%s", figure_count(extract->rows[i].count).text);
        report_cell(report, "%s", figure_count(people).text);
        report_cell(report, "%s", buffer_string(&codes));
        json_key(json, text_of(set->name));
        json_open_object(json, NULL);
        json_string(json, "table", omop_table_names[set->table]);
        json_text(json, "codes", buffer_text(&codes));
        json_count(json, "rows", extract->rows[i].count);
        json_count(json, "people", people);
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

static void add_steps(struct report *report, const struct cohort *cohort)
{
    const struct attrition_step *steps = cohort->attrition.items;

    for (size_t i = 1; i < cohort->attrition.count; i++) {
        report_cell(report, "%s", i == 1 ? cohort->name : "");
        report_cell(report, "%s", figure_count(steps[i].people).text);
        report_cell(report, "%s", figure_count(steps[i - 1].people - steps[i].people).text);
        report_cell(report, "%s",
                    figure_percent(share_of(steps[i].people, steps[i - 1].people)).text);
        report_cell(report, "%s", steps[i].criterion);
    }
}

void parts_add_attrition(struct report *report, const struct extract *extract,
                         const struct cohorts *cohorts)
{
    const struct cohort *supporting[MOST_SUPPORTING];
    size_t count = list_supporting(extract, cohorts, supporting);

    report_heading(report, "Attrition");
    report_table(report, "Cohort|>People|>Lost|>Kept|Criterion");
    for (size_t a = 0; a < cohorts->algorithm_count; a++)
        add_steps(report, &cohorts->algorithms[a]);
    for (size_t i = 0; i < count; i++)
        add_steps(report, supporting[i]);
    report_note(report, "Each cohort starts from everyone. A line counts the people who meet its "
                        "criterion and all those above it.");
}

static void json_open_cohort(struct json *json, const struct cohort *cohort, const char *size_key)
{
    json_key(json, text_of(cohort->name));
    json_open_object(json, NULL);
    json_count(json, size_key, cohort->size);
    json_open_array(json, "attrition");
    for (size_t i = 0; i < cohort->attrition.count; i++) {
        json_open_object(json, NULL);
        json_string(json, "criterion", cohort->attrition.items[i].criterion);
        json_count(json, "people", cohort->attrition.items[i].people);
        json_close_object(json);
    }
    json_close_array(json);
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
                        const struct performance *performances)
{
    static const enum measure shown[] = {SENSITIVITY, PPV, SPECIFICITY, NPV};

    report_table(report, "Algorithm|>Sensitivity|>PPV|>Specificity|>NPV");
    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        report_cell(report, "%s", cohorts->algorithms[a].name);
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            report_cell(report, "%s",
                        figure_percent_estimate(performances[a].measures[shown[i]]).text);
    }
}

static void count_cell(struct report *report, double count)
{
    report_cell(report, "%s", isnan(count) ? "n/a" : figure_count((size_t)llround(count)).text);
}

void parts_add_matrices(struct report *report, const struct cohorts *cohorts,
                        const struct performance *performances)
{
    report_table(report, "Algorithm|>Flagged|>Rightly (TP)|>Wrongly (FP)|>Missed (FN)|"
                         ">Others (TN)|>F1");
    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        struct matrix matrix = performances[a].matrix;

        report_cell(report, "%s", cohorts->algorithms[a].name);
        count_cell(report, matrix.tp + matrix.fp);
        count_cell(report, matrix.tp);
        count_cell(report, matrix.fp);
        count_cell(report, matrix.fn);
        count_cell(report, matrix.tn);
        report_cell(report, "%s", figure_number(performances[a].measures[F1].value, 3).text);
    }
}

void parts_add_forest(struct report *report, const struct cohorts *cohorts,
                      const struct performance *performances, enum measure measure)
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
        struct estimate estimate = performances[a].measures[measure];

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
