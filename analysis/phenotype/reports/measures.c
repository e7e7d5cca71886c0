#include "analysis/phenotype/reports/measures.h"

#include "analysis/phenotype/review_estimates.h"
#include "base/memory.h"

#include <stdlib.h>

/* The counts from which an algorithm's PPV is worked out. */
struct split {
    size_t cases, people;
};

static size_t nearest_count(double count)
{
    return isnan(count) ? 0 : (size_t)llround(count);
}

static struct split split_behind(const struct measured *measured, size_t algorithm)
{
    struct confusion_matrix confusion = measured->performances[algorithm].confusion;
    size_t flagged = nearest_count(confusion.tp + confusion.fp);

    if (measured->reviewed) {
        struct reviewed_flags flags =
            review_of_flags(measured->reviewed, &measured->cohorts->algorithms[algorithm]);

        return (struct split){flags.cases, flags.case_notes};
    }
    return (struct split){measured->counts_people ? nearest_count(confusion.tp) : 0, flagged};
}

bool measures_withhold(const struct measured *measured, size_t algorithm, enum measure measure)
{
    struct split split = split_behind(measured, algorithm);
    struct confusion_matrix confusion = measured->performances[algorithm].confusion;
    struct disclosure disclosure = measured->disclosure;

    if (count_is_small(split.people, disclosure))
        return true;
    if (!measured->counts_people)
        return false;

    bool tp = count_is_small(split.cases, disclosure),
         fp = count_is_small(split.people - split.cases, disclosure),
         fn = count_is_small(nearest_count(confusion.fn), disclosure),
         tn = count_is_small(nearest_count(confusion.tn), disclosure);
    /* F1 mixes three cells, and has too few places to give one away. */
    const bool shows_small[MEASURE_COUNT] = {
        [SENSITIVITY] = tp || fn, [SPECIFICITY] = tn || fp, [PPV] = tp || fp, [NPV] = tn || fn};

    return shows_small[measure];
}

struct figure measures_shown(const struct measured *measured, size_t algorithm,
                             enum measure measure)
{
    struct estimate estimate = measured->performances[algorithm].measures[measure];
    struct split split = split_behind(measured, algorithm);

    if (measure == PPV)
        return count_estimate_shown(estimate, split.cases, split.people, measured->disclosure);
    if (measures_withhold(measured, algorithm, measure))
        return (struct figure){WITHHELD};
    return measure == F1 ? figure_estimate(estimate, 2) : figure_percent_estimate(estimate);
}

void measures_add_table(struct report *report, const struct measured *measured)
{
    static const enum measure shown[] = {SENSITIVITY, PPV, SPECIFICITY, NPV};

    report_table(report, "Algorithm|>Sensitivity|>PPV|>Specificity|>NPV");
    for (size_t a = 0; a < measured->cohorts->algorithm_count; a++) {
        report_cell(report, "%s", parts_label(measured->cohorts, a).text);
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            report_cell(report, "%s", measures_shown(measured, a, shown[i]).text);
    }
}

/* Two cells that add up to a count which the report shows. */
static void add_pair(struct report *report, double first, double second, bool withheld,
                     struct disclosure disclosure)
{
    const double cells[] = {first, second};

    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        if (withheld || isnan(cells[i]))
            report_cell(report, "%s", withheld ? WITHHELD : "n/a");
        else
            count_add_part_cell(report, nearest_count(cells[i]),
                                nearest_count(first) + nearest_count(second), disclosure);
    }
}

void measures_add_confusion(struct report *report, const struct measured *measured)
{
    report_table(report, "Algorithm|>Flagged|>Rightly (TP)|>Wrongly (FP)|>Missed (FN)|"
                         ">Others (TN)|>F1");
    for (size_t a = 0; a < measured->cohorts->algorithm_count; a++) {
        struct confusion_matrix confusion = measured->performances[a].confusion;
        /* With the number of cases, either pair would give the other. */
        bool withheld = measures_withhold(measured, a, PPV) || measures_withhold(measured, a, NPV);

        report_cell(report, "%s", parts_label(measured->cohorts, a).text);
        if (isnan(confusion.tp))
            report_cell(report, "n/a");
        else
            count_add_cell(report, nearest_count(confusion.tp + confusion.fp),
                           measured->disclosure);
        add_pair(report, confusion.tp, confusion.fp, withheld, measured->disclosure);
        add_pair(report, confusion.fn, confusion.tn, withheld, measured->disclosure);
        report_cell(report, "%s", measures_shown(measured, a, F1).text);
    }
    report_note(report, "F1 is the harmonic mean of sensitivity and PPV, from 0 to 1. It is high "
                        "only if both are.");
}

static void add_plot(struct report *report, const struct measured *measured, enum measure measure)
{
    size_t count = measured->cohorts->algorithm_count;
    struct plot_point *points = xcalloc(count, sizeof *points);
    struct figure *labels = xcalloc(count, sizeof *labels);
    struct plot plot = {
        .title = measure == PPV ? "Positive predictive value (PPV)" : "Sensitivity",
        .x = {measure == PPV ? "Share of those flagged who are cases"
                             : "Share of cases that are flagged",
              0, 1, true},
        .series = {{NULL, PLOT_ROWS, points, count}},
    };

    for (size_t a = 0; a < count; a++) {
        struct estimate estimate = measures_withhold(measured, a, measure)
                                       ? NO_ESTIMATE
                                       : measured->performances[a].measures[measure];

        labels[a] = parts_label(measured->cohorts, a);
        points[a] =
            (struct plot_point){estimate.value, 0, estimate.low, estimate.high, labels[a].text};
    }
    report_plot(report, &plot);
    free(labels);
    free(points);
}

void measures_add_plots(struct report *report, const struct measured *measured)
{
    add_plot(report, measured, SENSITIVITY);
    add_plot(report, measured, PPV);
}
