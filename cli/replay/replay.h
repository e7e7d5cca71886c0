/* replay.h - plays HL7 files through an engine, for the commands that work on a feed. */
#pragma once

#include "base/options.h"
#include "scoring/engine.h"

/* An engine whose patients are in memory. */
struct replay {
    const struct scoring_config *config;
    struct engine *engine;
    struct record_source records;
    /* Optional. Sees every message, whatever its verdict, and each slice of a job. */
    void (*observe)(void *context, const struct engine_output *output);
    void *context;
    /* Optional. Drops the readings of stays that are long over, as the daemon's retention does, so
     * that a feed of years fits in memory. */
    bool retires;
    bool refused_any;
    size_t messages, next_sweep;
    int64_t earliest; /* that a message was sent since the last sweep */
    int64_t now;      /* for jobs: NO_TIME, unless the caller plays the part of a clock */
};

struct replay replay_begin(const struct scoring_config *config);

/* Reports on standard error whatever cannot be read, is refused or is not applied, and goes on.
 * Returns whether all were read. */
MUST_CHECK bool replay_files(struct replay *replay, struct operands files, size_t largest_message);

/* For a caller that gives the engine a message itself: observes the output, and does the jobs that
 * it left. */
void replay_follow(struct replay *replay, struct text bytes, const struct engine_output *output);

void replay_end(struct replay *replay);
