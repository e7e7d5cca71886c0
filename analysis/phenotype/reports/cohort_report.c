#include "analysis/phenotype/reports/parts.h"

struct report *cohort_report(const struct extract *extract, const struct cohorts *cohorts)
{
    struct disclosure disclosure = parts_disclosure(extract, cohorts, NULL);
    struct report *report = parts_start("Cohorts", extract, disclosure);
    struct json *json = report_json(report);

    report_heading(report, "Algorithms");
    report_table(report, "Algorithm|>Flagged|>Of everyone");
    json_open_object(json, "algorithms");
    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        const struct cohort *algorithm = &cohorts->algorithms[a];

        report_cell(report, "%s", algorithm->name);
        count_add_cell(report, algorithm->size, disclosure);
        count_add_share_cell(report, algorithm->size, extract->data.people.count, disclosure);
        parts_json_open_algorithm(json, algorithm);
        json_close_object(json);
    }
    json_close_object(json);
    parts_json_cohorts(json, extract, cohorts);
    parts_add_attrition(report, extract, cohorts, disclosure);
    parts_add_code_sets(report, extract, disclosure);
    return count_finish(report, &extract->data, disclosure);
}
