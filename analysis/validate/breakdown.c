#include "analysis/validate/breakdown.h"

#include "analysis/report/figure.h"
#include "analysis/validate/verdict.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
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
    size_t row;   /* of the breakdown */
    bool has_few; /* under SMALL_COUNT patients with the outcome, and without */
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

/* Puts the groups before `end` that did not fill a row of their own into the row before. */
static void close_last_row(struct group *groups, size_t end, size_t rows)
{
    for (size_t i = end; rows && i-- > 0 && groups[i].row == rows;)
        groups[i].row--;
}

/* Both of these place the groups, and return the number of rows. */
static size_t join_neighbours(struct group *groups, const struct grouping *grouping)
{
    struct witnesses open = {0};
    size_t rows = 0, rows_before_band = 0;

    for (size_t i = 0; i < grouping->count; i++) {
        if (grouping->starts_band && grouping->starts_band[i]) {
            if (rows > rows_before_band)
                close_last_row(groups, i, rows);
            open = (struct witnesses){0};
            rows_before_band = rows;
        }
        groups[i].row = rows;
        witness_all(&open, &groups[i].witnesses);
        if (is_enough(&open)) {
            open = (struct witnesses){0};
            rows++;
        }
    }
    close_last_row(groups, grouping->count, rows);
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

enum { MOST_LISTED = 3 };

/* The groups in one row. */
struct members {
    const char *listed[MOST_LISTED], *last;
    size_t count;
    size_t unnamed; /* more, whose labels could identify a patient */
};

static char *make_label(const struct members *members, bool ordered)
{
    struct buffer label = {0};

    buffer_add(&label, text_of(members->listed[0]));
    if (ordered && members->count > 1)
        buffer_printf(&label, " to %s", members->last);
    else if (members->count > MOST_LISTED)
        buffer_printf(&label, " and %zu others", members->count - 1);
    for (size_t i = 1; !ordered && members->count <= MOST_LISTED && i < members->count; i++)
        buffer_printf(&label, "%s%s", i + 1 < members->count ? ", " : " and ", members->listed[i]);
    if (members->unnamed)
        buffer_printf(&label, "%s%zu small group%s", members->count ? " and " : "",
                      members->unnamed, members->unnamed > 1 ? "s" : "");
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

        if (grouping->may_identify && groups[i].has_few) {
            row->unnamed++;
            continue;
        }
        row->last = grouping->labels[i];
        if (row->count++ < MOST_LISTED)
            row->listed[row->count - 1] = row->last;
    }
    for (size_t i = 0; i < breakdown->count; i++) {
        breakdown->items[i].label = make_label(&members[i], grouping->ordered);
        breakdown->items[i].combined = members[i].count + members[i].unnamed > 1;
    }
    free(members);
}

static bool caught_and_missed_enough(const struct breakdown_row *row)
{
    const struct cutoff *cutoff = &row->assessment.cutoffs[0];
    struct predictions below = row->predictions, above = row->predictions;

    if (row->catches.patients)
        return predictions_patients_with(&row->catches, true) >= SMALL_COUNT &&
               predictions_patients_with(&row->catches, false) >= SMALL_COUNT;
    below.count = cutoff->fn + cutoff->tn;
    above.items += below.count;
    above.count -= below.count;
    return predictions_patients_with(&below, true) >= SMALL_COUNT &&
           predictions_patients_with(&above, true) >= SMALL_COUNT;
}

/* A sensitivity gives away its two counts. If any is hidden for that, so is the smallest of the
 * others, since the total would otherwise give the hidden ones back. */
static void choose_sensitivities(struct breakdown *breakdown)
{
    struct breakdown_row *smallest = NULL;
    bool any_hidden = false;

    for (size_t i = 0; i < breakdown->count; i++) {
        struct breakdown_row *row = &breakdown->items[i];
        bool shown = caught_and_missed_enough(row);

        row->sensitivity = !shown ? NO_ESTIMATE
                           : breakdown->has_episodes
                               ? event_rate(&row->catches).estimate
                               : row->assessment.cutoffs[0].sensitivity.estimate;
        any_hidden |= !shown;
        if (shown && (!smallest || row->assessment.events < smallest->assessment.events))
            smallest = row;
    }
    if (any_hidden && smallest)
        smallest->sensitivity = NO_ESTIMATE;
}

static void place_episodes(struct breakdown *breakdown, const struct grouping *grouping,
                           const struct group *groups)
{
    for (size_t i = 0; i < breakdown->count; i++)
        breakdown->items[i].catches.patients = grouping->patient_limit;
    for (size_t i = 0; breakdown->count && i < grouping->episode_count; i++) {
        const struct grouped_episode *episode = &grouping->episodes[i];
        const struct group *group = &groups[episode->group];

        /* A group with no result of its own is in no row. */
        if (group->size)
            LIST_APPEND(&breakdown->items[group->row].catches,
                        ((struct prediction){0, episode->patient, episode->caught}));
    }
}

static void set_title(struct breakdown *breakdown, const struct grouping *grouping)
{
    snprintf(breakdown->title, sizeof breakdown->title, "%s",
             grouping->title ? grouping->title : grouping->key);
    breakdown->title[0] = (char)toupper((unsigned char)breakdown->title[0]);
}

struct breakdown breakdown_make(const struct predictions *predictions,
                                const struct grouping *grouping, const struct assessment_plan *plan)
{
    struct group *groups = xcalloc(grouping->count, sizeof *groups);
    struct breakdown breakdown = {grouping->key, .has_episodes = grouping->has_episodes};
    struct assessment_plan row_plan = *plan;

    row_plan.thresholds[0] = plan->thresholds[plan->main_threshold];
    row_plan.threshold_names[0] = plan->threshold_names[plan->main_threshold];
    row_plan.threshold_count = 1;
    row_plan.main_threshold = 0;
    row_plan.resampling.replicates = 0;
    for (size_t i = 0; i < predictions->count; i++) {
        const struct prediction *row = &predictions->items[i];
        struct group *group = &groups[grouping->of_row[i]];

        group->size++;
        witness(&group->witnesses, row->outcome,
                predictions->patients ? row->patient : (uint32_t)i);
    }
    for (size_t i = 0; i < grouping->count; i++)
        groups[i].has_few = GREATER(groups[i].witnesses.count[false],
                                    groups[i].witnesses.count[true]) < SMALL_COUNT;
    breakdown.count = grouping->ordered ? join_neighbours(groups, grouping)
                                        : gather_small(groups, grouping->count);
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
    set_title(&breakdown, grouping);
    place_episodes(&breakdown, grouping, groups);
    choose_sensitivities(&breakdown);
    free(groups);
    return breakdown;
}

void breakdown_free(struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->count; i++) {
        free(breakdown->items[i].label);
        predictions_free(&breakdown->items[i].predictions);
        predictions_free(&breakdown->items[i].catches);
    }
    free(breakdown->items);
}

struct predictions breakdown_pooled(const struct breakdown *breakdown)
{
    struct predictions pooled = {0};

    for (size_t i = 0; i < breakdown->count; i++) {
        const struct breakdown_row *row = &breakdown->items[i];
        double mean = row->assessment.calibration.expected / (double)row->predictions.count;

        for (size_t j = 0; j < row->predictions.count; j++)
            LIST_APPEND(&pooled,
                        ((struct prediction){mean, .outcome = row->predictions.items[j].outcome}));
    }
    predictions_sort(&pooled);
    return pooled;
}

static void add_row_json(struct json *json, const struct breakdown_row *row)
{
    const struct assessment *assessment = &row->assessment;

    json_open_object(json, NULL);
    json_string(json, "group", row->label);
    json_bool(json, "combined", row->combined);
    json_count(json, "rows", row->predictions.count);
    json_count(json, "events", assessment->events);
    if (row->catches.patients)
        json_count(json, "episodes", row->catches.count);
    estimate_json(json, "auc", assessment->auc);
    estimate_json(json, "sensitivity", row->sensitivity);
    if (!assessment->plan.points) {
        json_number(json, "expected", assessment->calibration.expected);
        estimate_json(json, "observed_expected", assessment->calibration.ratio);
        estimate_json(json, "slope", assessment->calibration.slope);
    }
    json_close_object(json);
}

/* By result, it would count an event as often as the patient was observed before it. */
static bool shows_sensitivity(const struct breakdown *breakdown)
{
    const struct assessment_plan *plan = &breakdown->items[0].assessment.plan;

    return breakdown->has_episodes || (plan->points && !plan->rows_share_outcomes);
}

static void add_row_cells(struct report *report, const struct breakdown *breakdown,
                          const struct breakdown_row *row)
{
    const struct assessment *assessment = &row->assessment;
    struct estimate sensitivity = row->sensitivity;

    report_cell(report, "%s%s", row->label, row->combined ? " *" : "");
    report_cell(report, "%s", figure_count(row->predictions.count).text);
    report_cell(report, "%s",
                breakdown->has_episodes
                    ? figure_count(row->catches.count).text
                    : figure_count_of(assessment->events, row->predictions.count).text);
    report_cell(report, "%s", figure_estimate(assessment->auc, 2).text);
    if (!assessment->plan.points)
        report_cell(report, "%s", figure_estimate(assessment->calibration.ratio, 2).text);
    if (shows_sensitivity(breakdown))
        report_cell(report, "%s",
                    isnan(sensitivity.value) ? "hidden"
                                             : figure_percent_estimate(sensitivity).text);
}

static void start_table(struct report *report, const struct breakdown *breakdown)
{
    const struct assessment *first = &breakdown->items[0].assessment;
    struct buffer columns = {0};

    buffer_printf(&columns, "%s|>%s|>AUC", breakdown->title,
                  breakdown->has_episodes           ? "Results|>Episodes"
                  : first->plan.rows_share_outcomes ? "Results|>Before an outcome"
                                                    : "Predictions|>Outcomes");
    if (!first->plan.points)
        buffer_add_string(&columns, "|>Observed / expected");
    if (shows_sensitivity(breakdown))
        buffer_printf(&columns, "|>Caught at %s", assessment_cutoff_name(first, 0).text);
    report_table(report, buffer_string(&columns));
    buffer_free(&columns);
}

void breakdown_add(struct report *report, const struct breakdown *breakdown)
{
    struct json *json = report_json(report);

    if (breakdown_compares(breakdown))
        start_table(report, breakdown);
    json_key(json, text_of(breakdown->key));
    json_open_array(json, NULL);
    for (size_t i = 0; i < breakdown->count; i++) {
        if (breakdown_compares(breakdown))
            add_row_cells(report, breakdown, &breakdown->items[i]);
        add_row_json(json, &breakdown->items[i]);
    }
    json_close_array(json);
}

bool breakdowns_add(struct report *report, const struct breakdown *breakdowns, size_t count)
{
    struct buffer uncompared = {0};
    bool combined = false;

    json_open_object(report_json(report), "breakdowns");
    for (const struct breakdown *breakdown = breakdowns; breakdown < breakdowns + count;
         breakdown++) {
        if (!breakdown->title[0])
            continue;
        breakdown_add(report, breakdown);
        combined |= breakdown_has_combined(breakdown);
        if (breakdown->count == 1)
            buffer_printf(&uncompared, "%s%s", uncompared.length ? ", " : "", breakdown->key);
    }
    json_close_object(report_json(report));
    if (uncompared.length)
        report_paragraph(report, "Not compared, for want of two groups that are large enough: %s.",
                         buffer_string(&uncompared));
    buffer_free(&uncompared);
    return combined;
}

/* The margins keep chance from raising a flag in one of many groups. */
static const char *shortfall(const struct breakdown_row *row, const struct assessment *whole)
{
    const double auc_margin = 0.05, caught_margin = 0.1;
    const struct assessment *group = &row->assessment;
    struct estimate ratio = group->calibration.ratio;

    if (group->auc.high < whole->auc.value - auc_margin)
        return "weaker ranking";
    if (whole->episodes &&
        event_rate(&row->catches).estimate.high <
            whole->episodes[whole->plan.main_threshold].share_caught.value - caught_margin)
        return "fewer episodes caught";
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
    size_t found = 0;

    for (size_t i = 0; i < breakdown->count; i++) {
        const char *fault = shortfall(&breakdown->items[i], whole);

        if (!fault)
            continue;
        if (++found == 1)
            buffer_printf(out, "%s matters: it does worse for ", breakdown->title);
        buffer_printf(out, "%s%s (%s)", found > 1 ? ", " : "", breakdown->items[i].label, fault);
    }
    if (found)
        buffer_add_string(out, ". ");
}

bool breakdown_has_combined(const struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->count; i++) {
        if (breakdown->items[i].combined && breakdown_compares(breakdown))
            return true;
    }
    return false;
}

void breakdown_add_note(struct report *report)
{
    report_paragraph(
        report,
        "* Combined, so that no group shows a count under %d, or lets one be worked out from the "
        "totals. A fault in a small group can hide in such a row.",
        SMALL_COUNT);
}
