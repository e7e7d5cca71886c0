#include "analysis/phenotype/reports/counts.h"

#include <stdio.h>

size_t count_rounded(size_t count, struct disclosure disclosure)
{
    size_t step = disclosure.rounds ? disclosure.least : 1;

    return (count + step / 2) / step * step;
}

struct figure count_shown(size_t count, struct disclosure disclosure)
{
    struct figure figure = figure_count(count_rounded(count, disclosure));

    if (count_is_small(count, disclosure))
        snprintf(figure.text, sizeof figure.text, "<%zu", disclosure.least);
    return figure;
}

void count_add_cell(struct report *report, size_t count, struct disclosure disclosure)
{
    report_cell(report, "%s", count_shown(count, disclosure).text);
}

void count_add_part_cell(struct report *report, size_t part, size_t whole,
                         struct disclosure disclosure)
{
    if (!count_is_small(part, disclosure) && count_is_small(whole - part, disclosure))
        report_cell(report, WITHHELD);
    else
        count_add_cell(report, part, disclosure);
}

void count_add_share_cell(struct report *report, size_t part, size_t whole,
                          struct disclosure disclosure)
{
    report_cell(report, "%s",
                count_splits_small(part, whole, disclosure)
                    ? WITHHELD
                    : figure_percent(share_of(count_rounded(part, disclosure),
                                              count_rounded(whole, disclosure)))
                          .text);
}

struct figure count_estimate_shown(struct estimate estimate, size_t part, size_t whole,
                                   struct disclosure disclosure)
{
    struct figure figure = {WITHHELD};

    if (!count_splits_small(part, whole, disclosure))
        return figure_percent_estimate(estimate);
    if (whole < 2 * disclosure.least || isnan(estimate.value))
        return figure;

    bool is_low = count_is_small(part, disclosure);
    double from_end = 100 * (is_low ? estimate.value : 1 - estimate.value);
    /* A weighted estimate may lie further out than the counts do. */
    double margin = fmax(ceil(100 * share_of(disclosure.least, whole)), floor(from_end) + 1);

    snprintf(figure.text, sizeof figure.text, "%s %.0f%%", is_low ? "under" : "over",
             is_low ? margin : 100 - margin);
    return figure;
}

void count_start_attrition(struct report *report)
{
    report_heading(report, "Attrition");
    report_table(report, "Cohort|>People|>Lost|>Kept|Criterion");
}

void count_add_attrition(struct report *report, const char *name, const struct attrition *attrition,
                         struct disclosure disclosure)
{
    const struct attrition_step *steps = attrition->items;

    for (size_t i = 1; i < attrition->count; i++) {
        report_cell(report, "%s", i == 1 ? name : "");
        count_add_cell(report, steps[i].people, disclosure);
        count_add_part_cell(report, steps[i - 1].people - steps[i].people, steps[i - 1].people,
                            disclosure);
        count_add_share_cell(report, steps[i].people, steps[i - 1].people, disclosure);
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

struct report *count_finish(struct report *report, const struct dataset *data,
                            struct disclosure disclosure)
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
        dataset_write_caution(&all, data->cautions.items[i], disclosure.least);
    }
    json_close_array(json);
    if (all.length)
        report_verdict(report, VERDICT_CAUTION, "Take care", "%s", buffer_string(&all));
    if (disclosure.least > 1)
        report_paragraph(report,
                         "A count from 1 to %zu is shown as <%zu, and a figure that would give it "
                         "away as " WITHHELD ".%s --min-cell-count 0 shows them.",
                         disclosure.least - 1, disclosure.least,
                         disclosure.rounds ? " Subtraction would give one away here, so other "
                                             "counts are rounded, and may not add up. Plain shares "
                                             "come from the rounded counts."
                                           : "");
    buffer_free(&all);
    return report;
}
