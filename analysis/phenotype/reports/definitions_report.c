#include "analysis/phenotype/reports/counts.h"
#include "analysis/phenotype/reports/reports.h"

enum { MOST_ATTRITIONS_IN_SUMMARY = 10 };

/* Each definition has its own, so that a small loss in one does not round them all. */
static struct disclosure disclosure_of(const struct definition_result *result, size_t least)
{
    const struct attrition_step *steps = result->attrition.items;
    struct disclosure disclosure = {least};

    for (size_t i = 1; i < result->attrition.count; i++)
        disclosure_protect(&disclosure, steps[i - 1].people - steps[i].people);
    return disclosure;
}

static void add_size(struct report *report, const struct definition_result *result, size_t everyone,
                     struct disclosure disclosure)
{
    report_cell(report, "%s", result->name);
    count_add_cell(report, result->people, disclosure);
    count_add_share_cell(report, result->people, everyone, disclosure);
    report_cell(report, "%s",
                count_is_small(result->people, disclosure)
                    ? WITHHELD
                    : count_shown(result->eras, disclosure).text);
}

struct report *definitions_report(const struct dataset *data,
                                  const struct definition_result *results, size_t count,
                                  size_t least)
{
    struct disclosure disclosure = {least};
    struct report *report = report_new("Cohorts");
    struct json *json = report_json(report);

    report_subtitle(report, "%s ATLAS definition%s: %s people in %s", figure_count(count).text,
                    count == 1 ? "" : "s", figure_count(data->people.count).text,
                    omop_source_path(data->source));
    json_count(json, "people", data->people.count);
    report_heading(report, "Definitions");
    report_table(report, "Definition|>People|>Of everyone|>Eras");
    json_open_object(json, "definitions");
    for (const struct definition_result *result = results; result < results + count; result++) {
        struct disclosure own = disclosure_of(result, least);

        disclosure.rounds |= own.rounds;
        add_size(report, result, data->people.count, own);
        json_key(json, text_of(result->name));
        json_open_object(json, NULL);
        json_count(json, "people", result->people);
        json_count(json, "eras", result->eras);
        count_json_attrition(json, &result->attrition);
        json_close_object(json);
    }
    json_close_object(json);
    report_note(report,
                "An era is one unbroken stay in a cohort, and one row of the members file.");
    if (count > MOST_ATTRITIONS_IN_SUMMARY)
        report_paragraph(
            report,
            "The attrition of each definition is on the page that --html writes, and in --json.");
    report_page_only(report, count > MOST_ATTRITIONS_IN_SUMMARY);
    count_start_attrition(report);
    for (size_t i = 0; i < count; i++)
        count_add_attrition(report, results[i].name, &results[i].attrition,
                            disclosure_of(&results[i], least));
    report_page_only(report, false);
    return count_finish(report, data, disclosure);
}
