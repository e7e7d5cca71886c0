/* verdict.h - an assessment in plain words. A score is called good only when the whole of each
 * interval is good, so few data can never reassure. verdict.c has the limits. */
#pragma once

#include "analysis/validate/assessment.h"

/* The range within which observed / expected and the calibration slope count as accurate. */
#define LEAST_ACCURATE 0.8
#define MOST_ACCURATE 1.25

struct judgement {
    enum report_verdict rating;
    const char *words; /* such as "ranks patients well" */
};

struct judgement judge_ranking(struct estimate auc);

struct verdict_subject {
    const char *name;    /* starts the headline */
    const char *outcome; /* such as "admission", or NULL */
    /* Sentences, each followed by a space, or "". Any of them rules out "good". */
    const char *reservations;
    const char *remarks; /* the same, but they rule nothing out; or NULL */
};

/* Adds the verdict to the report, and as "verdict" to its open JSON object. */
void verdict_add(struct report *report, const struct verdict_subject *subject,
                 const struct assessment *assessment);

/* For a score that could not be assessed at all. */
void verdict_add_unknown(struct report *report, const char *name, const char *why);
