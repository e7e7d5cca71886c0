/* publisher.h - compares what a score finds with the latest result of its chain, and issues any
 * difference. */
#pragma once

#include "scoring/engine.h"
#include "scoring/scores/score.h"
#include "scoring/state/changes.h"

/* As much of NEWS2's finding for one set as a score that follows it needs. */
struct news2_figures {
    bool is_known;
    int64_t time;
    enum status status;
    struct band band;
    int value;
    uint64_t flags;
};

struct publisher {
    struct workspace *workspace;
    const struct scoring_config *config;
    struct engine_output *output;
    enum engine_mode mode;
    struct job_cause cause;  /* the message in hand, or the one that began the job */
    uint64_t fingerprint[2]; /* of the message in hand, or zeros */
    int64_t arrived;         /* by the wall clock, or NO_TIME */
    bool follows_import;     /* the message was imported before, so its results were not sent */
    bool repeats_notice;     /* the result is issued even if it has not changed */
    int reviews_left;        /* before a job takes over */
    struct news2_figures last_news2; /* for the stay in hand */
};

/* Reviews share work, so open the stay again once its readings have changed. */
struct stay publisher_open_stay(struct publisher *publisher, struct visit *visit);

/* `time` is not used for a score that has one result in a visit. */
void publisher_review(struct publisher *publisher, const struct stay *stay,
                      const struct score *score, int64_t time);

void publisher_withdraw_orphan(const struct publisher *publisher, const struct orphan *orphan);
