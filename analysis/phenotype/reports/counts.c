#include "analysis/phenotype/reports/counts.h"

#include <stdio.h>

struct figure count_shown(size_t count, size_t least)
{
    struct figure figure = figure_count(count);

    if (count_is_small(count, least))
        snprintf(figure.text, sizeof figure.text, "<%zu", least);
    return figure;
}

void count_add_cell(struct report *report, size_t count, size_t least)
{
    report_cell(report, "%s", count_shown(count, least).text);
}

void count_add_part_cell(struct report *report, size_t part, size_t whole, size_t least)
{
    if (!count_is_small(part, least) && count_is_small(whole - part, least))
        report_cell(report, WITHHELD);
    else
        count_add_cell(report, part, least);
}

void count_add_share_cell(struct report *report, size_t part, size_t whole, size_t least)
{
    report_cell(report, "%s",
                count_splits_small(part, whole, least)
                    ? WITHHELD
                    : figure_percent(share_of(part, whole)).text);
}

void count_start_attrition(struct report *report)
{
    report_heading(report, "Attrition");
    report_table(report, "Cohort|>People|>Lost|>Kept|Criterion");
}

void count_add_attrition(struct report *report, const char *name, const struct attrition *attrition,
                         size_t least)
{
    const struct attrition_step *steps = attrition->items;

    for (size_t i = 1; i < attrition->count; i++) {
        report_cell(report, "%s", i == 1 ? name : "");
        count_add_cell(report, steps[i].people, least);
        count_add_part_cell(report, steps[i - 1].people - steps[i].people, steps[i - 1].people,
                            least);
        count_add_share_cell(report, steps[i].people, steps[i - 1].people, least);
        report_cell(report, "%s", steps[i].criterion);
    }
}

void count_json_attrition(struct json *json, const struct attrition *attrition)
{
    json_open_array(json, "attrition");
    for (size_t i = 0; i < attrition->count; i++) {
        json_open_object(json, NULL);
        json_string(json, "criterion", attrition->items[i].criterion);
        json_count(json, "people", attrition->items[i].people);
        json_close_object(json);
    }
    json_close_array(json);
}

struct report *count_finish(struct report *report, const struct dataset *data, size_t least)
{
    struct json *json = report_json(report);
    struct buffer all = {0};

    json_open_array(json, "cautions");
    for (size_t i = 0; i < data->cautions.count; i++) {
        struct buffer exact = {0};

        dataset_write_caution(&exact, data->cautions.items[i], 0);
        json_text(json, NULL, buffer_text(&exact));
        buffer_free(&exact);
        buffer_add_string(&all, i ? " " : "");
        dataset_write_caution(&all, data->cautions.items[i], least);
    }
    json_close_array(json);
    if (all.length)
        report_verdict(report, VERDICT_CAUTION, "Take care", "%s", buffer_string(&all));
    if (least > 1)
        report_paragraph(report,
                         "A count from 1 to %zu is shown as <%zu, and a figure that would give it "
                         "away as " WITHHELD ". --min-cell-count 0 shows them.",
                         least - 1, least);
    buffer_free(&all);
    return report;
}
