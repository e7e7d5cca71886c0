#include "analysis/validate/breakdown.h"

#include "analysis/report/figure.h"
#include "analysis/validate/verdict.h"
#include "base/memory.h"

#include <stdlib.h>

/* Up to SMALL_COUNT different patients with each outcome: enough to tell whether there are that
 * many, also across groups that share patients. */
struct witnesses {
    uint32_t patients[2][SMALL_COUNT];
    size_t count[2];
};

struct group {
    struct witnesses witnesses;
    size_t size;
    size_t row; /* of the breakdown */
};

static void witness(struct witnesses *witnesses, bool outcome, uint32_t patient)
{
    size_t *count = &witnesses->count[outcome];

    if (*count == SMALL_COUNT)
        return;
    for (size_t i = 0; i < *count; i++) {
        if (witnesses->patients[outcome][i] == patient)
            return;
    }
    witnesses->patients[outcome][(*count)++] = patient;
}

static void witness_all(struct witnesses *into, const struct witnesses *from)
{
    for (int outcome = 0; outcome <= 1; outcome++) {
        for (size_t i = 0; i < from->count[outcome]; i++)
            witness(into, outcome, from->patients[outcome][i]);
    }
}

static bool is_enough(const struct witnesses *witnesses)
{
    return witnesses->count[false] == SMALL_COUNT && witnesses->count[true] == SMALL_COUNT;
}

/* Both of these place the groups, and return the number of rows. */
static size_t join_neighbours(struct group *groups, size_t count)
{
    struct witnesses open = {0};
    size_t rows = 0;

    for (size_t i = 0; i < count; i++) {
        groups[i].row = rows;
        witness_all(&open, &groups[i].witnesses);
        if (is_enough(&open)) {
            open = (struct witnesses){0};
            rows++;
        }
    }
    for (size_t i = count; rows && i-- > 0 && groups[i].row == rows;)
        groups[i].row--;
    return rows;
}

static size_t gather_small(struct group *groups, size_t count)
{
    struct witnesses gathered = {0};
    struct group *smallest = NULL; /* of those that could stand alone */
    size_t rows = 0;

    for (size_t i = 0; i < count; i++) {
        if (!is_enough(&groups[i].witnesses))
            witness_all(&gathered, &groups[i].witnesses);
        else if (!smallest || groups[i].size < smallest->size)
            smallest = &groups[i];
    }
    bool any_small = gathered.count[false] || gathered.count[true];

    if (!smallest && !is_enough(&gathered))
        return 0;
    if (any_small && !is_enough(&gathered))
        smallest->witnesses = (struct witnesses){0};
    for (size_t i = 0; i < count; i++) {
        if (is_enough(&groups[i].witnesses))
            groups[i].row = rows++;
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_enough(&groups[i].witnesses))
            groups[i].row = rows;
    }
    return rows + any_small;
}

/* The groups in one row. */
struct members {
    size_t first, last, count;
};

static char *make_label(const struct grouping *grouping, struct members members)
{
    const char *first = grouping->labels[members.first], *last = grouping->labels[members.last];
    struct buffer label = {0};

    if (members.count == 1)
        buffer_add_string(&label, first);
    else if (grouping->ordered)
        buffer_printf(&label, "%s to %s", first, last);
    else if (members.count == 2)
        buffer_printf(&label, "%s and %s", first, last);
    else
        buffer_printf(&label, "%zu others", members.count);
    buffer_string(&label);
    return label.bytes;
}

static void name_rows(struct breakdown *breakdown, const struct grouping *grouping,
                      const struct group *groups)
{
    struct members *members = xcalloc(breakdown->count, sizeof *members);

    for (size_t i = 0; i < grouping->count; i++) {
        if (!groups[i].size)
            continue;
        struct members *row = &members[groups[i].row];

        *row = (struct members){row->count ? row->first : i, i, row->count + 1};
    }
    for (size_t i = 0; i < breakdown->count; i++) {
        breakdown->items[i].label = make_label(grouping, members[i]);
        breakdown->items[i].combined = members[i].count > 1;
    }
    free(members);
}

struct breakdown breakdown_make(const struct predictions *predictions,
                                const struct grouping *grouping, const struct assessment_plan *plan)
{
    struct group *groups = xcalloc(grouping->count, sizeof *groups);
    struct breakdown breakdown = {grouping->key, grouping->title};
    struct assessment_plan row_plan = *plan;

    row_plan.threshold_count = LESSER(plan->threshold_count, 1);
    row_plan.resampling.replicates = 0;
    for (size_t i = 0; i < predictions->count; i++) {
        const struct prediction *row = &predictions->items[i];
        struct group *group = &groups[grouping->of_row[i]];

        group->size++;
        witness(&group->witnesses, row->outcome,
                predictions->patients ? row->patient : (uint32_t)i);
    }
    breakdown.count = (grouping->ordered ? join_neighbours : gather_small)(groups, grouping->count);
    breakdown.items = xcalloc(breakdown.count, sizeof *breakdown.items);
    if (breakdown.count)
        name_rows(&breakdown, grouping, groups);
    for (size_t i = 0; breakdown.count && i < predictions->count; i++)
        LIST_APPEND(&breakdown.items[groups[grouping->of_row[i]].row].predictions,
                    predictions->items[i]);
    for (size_t i = 0; i < breakdown.count; i++) {
        breakdown.items[i].predictions.patients = predictions->patients;
        assessment_make(&breakdown.items[i].assessment, &breakdown.items[i].predictions, &row_plan);
    }
    free(groups);
    return breakdown;
}

void breakdown_free(struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->count; i++) {
        free(breakdown->items[i].label);
        predictions_free(&breakdown->items[i].predictions);
    }
    free(breakdown->items);
}

/* A share whose counts would be small is left out, since it would give them away. */
static struct estimate shown_sensitivity(const struct assessment *assessment)
{
    const struct cutoff *cutoff = &assessment->cutoffs[0];

    return LESSER(cutoff->tp, cutoff->fn) < SMALL_COUNT ? NO_ESTIMATE
                                                        : cutoff->sensitivity.estimate;
}

static void add_row_json(struct json *json, const struct breakdown_row *row)
{
    const struct assessment *assessment = &row->assessment;

    json_open_object(json, NULL);
    json_string(json, "group", row->label);
    json_bool(json, "combined", row->combined);
    json_count(json, "rows", row->predictions.count);
    json_count(json, "events", assessment->events);
    estimate_json(json, "auc", assessment->auc);
    estimate_json(json, "sensitivity", shown_sensitivity(assessment));
    if (!assessment->plan.points) {
        json_number(json, "expected", assessment->calibration.expected);
        estimate_json(json, "observed_expected", assessment->calibration.ratio);
        estimate_json(json, "slope", assessment->calibration.slope);
    }
    json_close_object(json);
}

static void add_row_cells(struct report *report, const struct breakdown_row *row)
{
    const struct assessment *assessment = &row->assessment;
    struct estimate sensitivity = shown_sensitivity(assessment);

    report_cell(report, "%s%s", row->label, row->combined ? " *" : "");
    report_cell(report, "%s", figure_count(row->predictions.count).text);
    report_cell(report, "%s", figure_count_of(assessment->events, row->predictions.count).text);
    report_cell(report, "%s", figure_estimate(assessment->auc, 2).text);
    if (!assessment->plan.points)
        report_cell(report, "%s", figure_estimate(assessment->calibration.ratio, 2).text);
    else
        report_cell(report, "%s",
                    isnan(sensitivity.value) ? "hidden"
                                             : figure_percent_estimate(sensitivity).text);
}

void breakdown_add(struct report *report, const struct breakdown *breakdown)
{
    struct json *json = report_json(report);

    if (breakdown->count) {
        const struct assessment_plan *plan = &breakdown->items[0].assessment.plan;
        struct buffer columns = {0};

        buffer_printf(&columns, "%s|>Predictions|>Outcomes|>AUC|>", breakdown->title);
        if (plan->points)
            buffer_printf(&columns, "Sensitivity at %g", plan->thresholds[0]);
        else
            buffer_add_string(&columns, "Observed / expected");
        report_table(report, buffer_string(&columns));
        buffer_free(&columns);
    }
    json_open_array(json, breakdown->key);
    for (size_t i = 0; i < breakdown->count; i++) {
        add_row_cells(report, &breakdown->items[i]);
        add_row_json(json, &breakdown->items[i]);
    }
    json_close_array(json);
}

/* The margins keep chance from raising a flag in one of many groups. */
static const char *shortfall(const struct assessment *group, const struct assessment *whole)
{
    const double auc_margin = 0.05;
    struct estimate ratio = group->calibration.ratio;

    if (group->auc.high < whole->auc.value - auc_margin)
        return "weaker ranking";
    if (group->plan.points)
        return NULL;
    if (ratio.low > MOST_ACCURATE * fmax(1, whole->calibration.ratio.value))
        return "risk understated";
    if (ratio.high < LEAST_ACCURATE * fmin(1, whole->calibration.ratio.value))
        return "risk overstated";
    return NULL;
}

void breakdown_add_reservation(struct buffer *out, const struct breakdown *breakdown,
                               const struct assessment *whole)
{
    enum { MOST_NAMED = 4 };
    size_t found = 0;

    for (size_t i = 0; i < breakdown->count; i++) {
        const char *fault = shortfall(&breakdown->items[i].assessment, whole);

        if (!fault || found++ >= MOST_NAMED)
            continue;
        if (found == 1)
            buffer_printf(out, "%s matters. It does worse for ", breakdown->title);
        buffer_printf(out, "%s%s (%s)", found > 1 ? ", " : "", breakdown->items[i].label, fault);
    }
    if (found > MOST_NAMED)
        buffer_printf(out, " and %zu more", found - MOST_NAMED);
    if (found)
        buffer_add_string(out, ". ");
}

bool breakdown_has_combined(const struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->count; i++) {
        if (breakdown->items[i].combined)
            return true;
    }
    return false;
}

void breakdown_add_note(struct report *report)
{
    report_paragraph(report,
                     "* Combined, so that no count under %d is shown or can be worked out from the "
                     "totals. A fault in a small group can hide in such a row.",
                     SMALL_COUNT);
}
