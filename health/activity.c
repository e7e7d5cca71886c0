#include "health/activity.h"

static const char *const titles[ACTIVITY_KIND_COUNT] = {
    [ACTIVITY_MESSAGES] = "Messages received",
    [ACTIVITY_RESULTS] = "Complete scores",
    [ACTIVITY_WAITING] = "Most results waiting",
};

static int64_t *values_at(struct activity *activity, int64_t now)
{
    int64_t number = now / PLOT_STEP_SECONDS;
    struct activity_step *step = &activity->steps[(uint64_t)number % PLOT_STEPS];

    if (step->number != number)
        *step = (struct activity_step){number};
    return step->values;
}

void activity_see(struct activity *activity, const struct engine_output *output, int64_t now)
{
    int64_t *values = values_at(activity, now);

    values[ACTIVITY_MESSAGES] += !output->is_job;
    for (size_t i = 0; i < output->results.count; i++) {
        if (output->results.items[i]->result.finding.status == STATUS_COMPLETE) {
            values[ACTIVITY_RESULTS]++;
            activity->last_complete_result = now;
        }
    }
}

void activity_note_waiting(struct activity *activity, int64_t results_waiting, int64_t now)
{
    int64_t *values = values_at(activity, now);

    values[ACTIVITY_WAITING] = GREATER(values[ACTIVITY_WAITING], results_waiting);
}

void health_add_activity(struct health *health, const struct activity *activity)
{
    int64_t first = health->now / PLOT_STEP_SECONDS - (PLOT_STEPS - 1);

    for (enum activity_kind kind = 0; kind < ACTIVITY_KIND_COUNT; kind++) {
        struct health_plot plot = {titles[kind]};

        for (int i = 0; i < PLOT_STEPS; i++) {
            const struct activity_step *step = &activity->steps[(uint64_t)(first + i) % PLOT_STEPS];

            plot.values[i] = step->number == first + i ? (double)step->values[kind] : NAN;
        }
        ARENA_APPEND(&health->arena, &health->plots, plot);
    }
}
