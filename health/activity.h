/* activity.h - what the daemon did in each half hour of the last day, for the page's plots. */
#pragma once

#include "health/snapshot.h"
#include "scoring/engine.h"

enum activity_kind { ACTIVITY_MESSAGES, ACTIVITY_RESULTS, ACTIVITY_WAITING, ACTIVITY_KIND_COUNT };

/* A zeroed one is ready for use. */
struct activity {
    struct activity_step {
        int64_t number; /* of steps since 1970 */
        int64_t values[ACTIVITY_KIND_COUNT];
    } steps[PLOT_STEPS];
    int64_t last_complete_result;
};

/* Counts the output's message, if it has one, and its complete results. */
void activity_see(struct activity *activity, const struct engine_output *output, int64_t now);

/* Call it often: a step of which nothing was noted is shown as unknown. */
void activity_note_waiting(struct activity *activity, int64_t results_waiting, int64_t now);

void health_add_activity(struct health *health, const struct activity *activity);
