#include "health/completeness.h"

#include "base/memory.h"
#include "scoring/publish/routing.h"
#include "scoring/scores/score.h"

#include <inttypes.h>
#include <stdlib.h>

enum { RECENT_RESULTS = 100 };

struct score_counts {
    char *name;
    uint64_t results[STATUS_COUNT], held_back, escalating;
    uint64_t missing[CONCEPT_COUNT];
    double recent_share;
};

static const struct health_column score_columns[] = {
    {"score", "Score", CELL_NAME},
    {"complete", "Complete", CELL_COUNT, "results_total", "Results made.", "status=\"complete\""},
    {"incomplete", "Incomplete", CELL_COUNT, "results_total", NULL, "status=\"incomplete\""},
    {"not_scored", "Not scored", CELL_COUNT, "results_total", NULL, "status=\"not_scored\""},
    {"withdrawn", "Withdrawn", CELL_COUNT, "results_total", NULL, "status=\"withdrawn\""},
    {"recently_complete", "Complete of late", CELL_SHARE, "recently_complete_ratio",
     "The share that was complete, over about the last 100 scored."},
    {"held_back", "Held back", CELL_COUNT, "results_held_back_total",
     "Incomplete results that a destination's send_incomplete kept from it."},
    {0},
};

static const struct health_layout scores_layout = {
    "scores", "Scores", score_columns,
    "Counted since the last start. The share is over about the last 100 scored. A result is held "
    "back when a destination's send_incomplete keeps it from going there.",
    "None."};

static const struct health_column missing_columns[] = {
    {"score", "Score", CELL_NAME},
    {"input", "Input", CELL_NAME},
    {"results", "Results without it", CELL_COUNT, "missing_inputs_total",
     "Incomplete results that lacked the input."},
    {0},
};

static const struct health_layout missing_layout = {"missing", "What incomplete scores lacked",
                                                    missing_columns,
                                                    .if_empty = "Nothing since the last start."};

static uint64_t scored(const struct score_counts *counts)
{
    return counts->results[STATUS_COMPLETE] + counts->results[STATUS_INCOMPLETE];
}

static struct score_counts *counts_of(struct completeness *completeness, struct text name)
{
    for (size_t i = 0; i < completeness->count; i++) {
        if (text_is(name, completeness->items[i].name))
            return &completeness->items[i];
    }
    LIST_APPEND(completeness, (struct score_counts){xstrndup(name.at, name.length)});
    return &completeness->items[completeness->count - 1];
}

void completeness_list_scores(struct completeness *completeness,
                              const struct scoring_config *config)
{
    for (size_t i = 0; i < config->score_count; i++)
        counts_of(completeness, text_of(config->scores[i]->name));
}

void completeness_free(struct completeness *completeness)
{
    for (size_t i = 0; i < completeness->count; i++)
        free(completeness->items[i].name);
    free(completeness->items);
}

void completeness_see(struct completeness *completeness, const struct issued_result *issued)
{
    struct score_counts *counts = counts_of(completeness, result_score_name(&issued->result));
    const struct finding *finding = &issued->result.finding;
    bool complete = finding->status == STATUS_COMPLETE;

    counts->results[finding->status]++;
    counts->held_back += issued->held_back;
    counts->escalating += finding_has_figures(finding) && finding_alert(finding)[0];
    if (!complete && finding->status != STATUS_INCOMPLETE)
        return;
    counts->recent_share +=
        (complete - counts->recent_share) / (double)LESSER(scored(counts), RECENT_RESULTS);
    for (size_t i = 0; !complete && i < finding->input_count; i++)
        counts->missing[finding->inputs[i].concept] += finding->inputs[i].missing;
}

static void report_if_unsent(struct health *health, const struct score_counts *counts,
                             const struct scoring_config *config)
{
    const struct score *score = score_numbered(config, score_number(counts->name));

    if (counts->escalating && score && chart_goes_nowhere(config, score))
        health_add_problem(health, HEALTH_WARNING, "ChartUnsent",
                           "No destination takes %s, and %" PRIu64 " of its results escalated.",
                           counts->name, counts->escalating);
}

void health_add_completeness(struct health *health, const struct completeness *completeness,
                             const struct scoring_config *config)
{
    health_add_table(health, &scores_layout);
    for (size_t score = 0; score < completeness->count; score++) {
        const struct score_counts *counts = &completeness->items[score];

        HEALTH_ADD_ROW(
            health, WORDS(counts->name), NUMBER(counts->results[STATUS_COMPLETE]),
            NUMBER(counts->results[STATUS_INCOMPLETE]), NUMBER(counts->results[STATUS_NOT_SCORED]),
            NUMBER(counts->results[STATUS_WITHDRAWN]),
            scored(counts) ? NUMBER(counts->recent_share) : NO_NUMBER, NUMBER(counts->held_back));
        report_if_unsent(health, counts, config);
    }
    health_add_table(health, &missing_layout);
    for (size_t score = 0; score < completeness->count; score++) {
        const uint64_t *missing = completeness->items[score].missing;

        for (size_t i = 0; i < CONCEPT_COUNT; i++) {
            if (missing[i])
                HEALTH_ADD_ROW(health, WORDS(completeness->items[score].name),
                               WORDS(concepts[i].name), NUMBER(missing[i]));
        }
    }
}
