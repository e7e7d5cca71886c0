/* targets.h - what a feed can validate. A target is a score with one outcome, and all that is known
 * of it comes from what the score declares, so a site's own chart is served like any other. */
#pragma once

#include "analysis/validate/assessment.h"
#include "analysis/validate/feed/follow_up.h"
#include "scoring/alerts/rules.h"
#include "scoring/scores/score.h"

struct target {
    const char *name, *title;
    const struct score *score;
    size_t place; /* of the score, in the configuration */
    follower follow;
    int64_t horizon;
    /* For a score whose points have a published risk, or NULL. */
    double (*risk_of_points)(const struct models *models, int points);
    struct alert_rules rules;
    bool wanted;    /* it is to be reported */
    bool from_file; /* its outcome is that in the outcomes file */
};

/* GAPS has two. */
enum { MOST_TARGETS = MOST_SCORES + 1 };

struct targets {
    struct target items[MOST_TARGETS];
    size_t count;
};

/* All are wanted. A horizon other than 0 replaces that of each score that repeats. */
void targets_list(struct targets *targets, const struct scoring_config *config, int64_t horizon);

/* In any letter case. NULL if there is none. */
struct target *targets_find(struct targets *targets, struct text name);

static inline bool target_repeats(const struct target *target)
{
    return target->score->cadence != EACH_VISIT;
}

/* The model behind its risks, or NULL. */
const struct model *target_model(const struct target *target, const struct scoring_config *config);

/* Its probability, or else its points. An incomplete result has its least value, or NAN. */
double target_value(const struct target *target, const struct scoring_config *config,
                    const struct result_version *version);

/* Such as "intensive care or death within 24 hours". `timed` says that a file gives times. */
void target_add_outcome(struct buffer *out, const struct target *target, bool timed);

/* The cut-offs that it is judged at. The plan points into this, so it must not be moved. */
struct target_plan {
    struct assessment_plan plan;
    int points[MOST_CUTOFFS]; /* of each cut-off, for a score with `risk_of_points` */
    char names[CUTOFF_PLACES][48];
    bool risks_are_for_another_horizon;
};

/* `asked` has the thresholds for a score that gives risks. */
void target_choose_cutoffs(struct target_plan *chosen, const struct target *target,
                           const struct feed_log *log, const struct assessment_plan *asked);
