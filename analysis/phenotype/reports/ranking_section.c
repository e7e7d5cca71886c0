#include "analysis/phenotype/reports/ranking_section.h"

#include <stdio.h>

enum { MOST_RIVALS_NAMED = 3 };

static const char *name_in_place(const struct ranking_section *section, size_t place)
{
    return section->measured.cohorts->algorithms[section->ranking->order[place]].name;
}

/* With nobody rightly flagged, or nothing known, there is no best. */
static bool has_best(const struct ranking_section *section)
{
    return section->measured.performances[section->ranking->order[0]].measures[F1].value > 0;
}

static void add_json(struct json *json, const struct ranking_section *section)
{
    const struct ranking *ranking = section->ranking;

    json_open_object(json, "ranking");
    json_string(json, "best", name_in_place(section, 0));
    json_bool(json, "lead_is_clear", !ranking_rivals(ranking) && !section->is_provisional);
    json_string(json, "basis", section->basis);
    json_open_array(json, "order");
    for (size_t place = 0; place < ranking->count; place++)
        json_string(json, NULL, name_in_place(section, place));
    json_close_array(json);
    json_open_array(json, "rivals");
    for (size_t place = 0; place < ranking->count; place++) {
        if (ranking_is_rival(ranking, ranking->order[place]))
            json_string(json, NULL, name_in_place(section, place));
    }
    json_close_array(json);
    json_close_object(json);
}

static void name_rivals(struct buffer *out, const struct ranking_section *section)
{
    const struct ranking *ranking = section->ranking;
    size_t rivals = ranking_rivals(ranking), named = 0;

    for (size_t place = 0; place < ranking->count && named < MOST_RIVALS_NAMED; place++) {
        if (!ranking_is_rival(ranking, ranking->order[place]))
            continue;
        if (named++)
            buffer_add_string(out, named == rivals ? " and " : ", ");
        buffer_add_string(out, name_in_place(section, place));
    }
    if (named < rivals)
        buffer_printf(out, " and %zu more", rivals - named);
}

void ranking_section_add_verdict(struct report *report, const struct ranking_section *section)
{
    struct buffer headline = {0}, rivals = {0};

    if (!has_best(section))
        return;
    add_json(report_json(report), section);
    if (section->ranking->count == 1)
        return;
    name_rivals(&rivals, section);
    buffer_printf(&headline, "%s %s",
                  parts_label(section->measured.cohorts, section->ranking->order[0]).text,
                  rivals.length             ? "comes first, but its lead is not clear"
                  : section->is_provisional ? "is best so far"
                                            : "is best, and its lead is clear");
    if (rivals.length)
        report_verdict(report, VERDICT_CAUTION, buffer_string(&headline),
                       "%s has the highest F1, but %s could be as good. %s %s",
                       name_in_place(section, 0), buffer_string(&rivals), section->caveat,
                       section->next_step);
    else
        report_verdict(report, section->is_provisional ? VERDICT_CAUTION : VERDICT_GOOD,
                       buffer_string(&headline),
                       "%s has the highest F1, by more than the doubt in the figures. %s",
                       name_in_place(section, 0), section->caveat);
    buffer_free(&headline);
    buffer_free(&rivals);
}

/* A range of 20 points has no use for tenths. */
static struct figure rough_percent(struct estimate estimate)
{
    struct figure figure = figure_percent(estimate.value);

    if (isfinite(estimate.value))
        snprintf(figure.text, sizeof figure.text, "%.0f%% (%.0f to %.0f)", 100 * estimate.value,
                 floor(100 * estimate.low), ceil(100 * estimate.high));
    return figure;
}

static void add_measure(struct report *report, const struct ranking_section *section, size_t a,
                        enum measure measure)
{
    const struct measured *measured = &section->measured;

    if (measured->reviewed || measure == F1 || measures_withhold(measured, a, measure))
        report_cell(report, "%s", measures_shown(measured, a, measure).text);
    else
        report_cell(report, "%s", rough_percent(measured->performances[a].measures[measure]).text);
}

void ranking_section_add_table(struct report *report, const struct ranking_section *section)
{
    const struct ranking *ranking = section->ranking;

    report_table(report, "Algorithm|>Sensitivity|>PPV|>F1|Place");
    for (size_t place = 0; place < ranking->count; place++) {
        size_t a = ranking->order[place];

        report_cell(report, "%s", parts_label(section->measured.cohorts, a).text);
        add_measure(report, section, a, SENSITIVITY);
        add_measure(report, section, a, PPV);
        add_measure(report, section, a, F1);
        report_cell(report, "%s",
                    !has_best(section)             ? "not known"
                    : place == 0                   ? "first"
                    : ranking_is_rival(ranking, a) ? "could be first"
                                                   : "behind");
    }
    parts_add_long_names(report, section->measured.cohorts);
    report_paragraph(report,
                     "Sensitivity is the share of cases that are flagged, and PPV the share of "
                     "those flagged who are cases. F1 is their harmonic mean, from 0 to 1: it is "
                     "high only if both are. It weighs a missed case and a false one alike, so if "
                     "one matters more to your study, choose by that column.");
    report_note(report, "One algorithm can be clearly behind another though their ranges overlap. "
                        "They flag many of the same people, so most errors move both alike.");
}
