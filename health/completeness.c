#include "health/completeness.h"

#include "scoring/scores/score.h"

enum { RECENT_RESULTS = 100 };

static const struct health_column score_columns[] = {
    {"score", "Score", CELL_NAME},
    {"complete", "Complete", CELL_COUNT, "results_total", "Results made.", "status=\"complete\""},
    {"incomplete", "Incomplete", CELL_COUNT, "results_total", NULL, "status=\"incomplete\""},
    {"not_scored", "Not scored", CELL_COUNT, "results_total", NULL, "status=\"not_scored\""},
    {"withdrawn", "Withdrawn", CELL_COUNT, "results_total", NULL, "status=\"withdrawn\""},
    {"recently_complete", "Complete of late", CELL_SHARE, "recently_complete_ratio",
     "The share that was complete, over about the last 100 scored."},
    {0},
};

static const struct health_layout scores_layout = {
    "scores", "Scores", score_columns,
    "Counted since the last start. The share is over about the last 100 scored.", "None."};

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

void completeness_see(struct completeness *completeness, const struct result *result)
{
    struct score_counts *counts = &completeness->scores[result->score];
    const struct finding *finding = &result->finding;
    bool complete = finding->status == STATUS_COMPLETE;

    counts->results[finding->status]++;
    if (!complete && finding->status != STATUS_INCOMPLETE)
        return;
    counts->recent_share +=
        (complete - counts->recent_share) / (double)LESSER(scored(counts), RECENT_RESULTS);
    for (size_t i = 0; !complete && i < finding->input_count; i++)
        counts->missing[finding->inputs[i].concept] += finding->inputs[i].missing;
}

void health_add_completeness(struct health *health, const struct completeness *completeness)
{
    health_add_table(health, &scores_layout);
    for (enum score_id id = 0; id < SCORE_COUNT; id++) {
        const struct score_counts *counts = &completeness->scores[id];

        HEALTH_ADD_ROW(health, WORDS(scores[id]->name), NUMBER(counts->results[STATUS_COMPLETE]),
                       NUMBER(counts->results[STATUS_INCOMPLETE]),
                       NUMBER(counts->results[STATUS_NOT_SCORED]),
                       NUMBER(counts->results[STATUS_WITHDRAWN]),
                       scored(counts) ? NUMBER(counts->recent_share) : NO_NUMBER);
    }
    health_add_table(health, &missing_layout);
    for (enum score_id id = 0; id < SCORE_COUNT; id++) {
        const uint64_t *missing = completeness->scores[id].missing;

        for (size_t i = 0; i < CONCEPT_COUNT; i++) {
            if (missing[i])
                HEALTH_ADD_ROW(health, WORDS(scores[id]->name), WORDS(concepts[i].name),
                               NUMBER(missing[i]));
        }
    }
}
