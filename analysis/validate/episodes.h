/* episodes.h - what a score that repeats would have done as a pager's source: the episodes that it
 * caught, how early, and at the cost of how many alerts. docs/validation.md has the rules.
 *
 *     struct watch watch = {.horizon = 24 * HOUR, .repeat = HOUR};
 *     watch_add(&watch, &spell, time);              for each set, a stay at a time, in time order
 *     episodes_measure(&watch, values, cutoff);     with a value for each set, in the same order */
#pragma once

#include "analysis/stats/cutoff.h"
#include "parsers/calendar.h"

/* A stay's time outside intensive care, up to an event or its end. */
struct spell {
    int64_t stay; /* any number that tells one from the next */
    uint32_t patient;
    int64_t start;
    int64_t end;   /* NO_TIME if the stay has not ended: it then runs to its last set */
    int64_t event; /* when the patient's next one was, or END_OF_TIME */
};

/* A zeroed one is empty. It holds no values, so that several scores can share it. */
struct watch {
    int64_t horizon; /* an alert catches an event that follows within this */
    int64_t repeat;  /* the pager's repeat_minutes, in seconds */
    struct {
        struct watched_spell {
            struct spell spell;
            size_t first, count; /* of the times */
        } * items;
        size_t count, capacity;
    } spells;
    struct {
        int64_t *items;
        size_t count, capacity;
    } times;
};

void watch_add(struct watch *watch, const struct spell *spell, int64_t time);
void watch_free(struct watch *watch);

struct episode_figures {
    size_t episodes, caught, alerts;
    double patient_days;
    double alerts_per_100_days, alerts_per_catch;
    double median_lead_hours; /* from the first alert within the horizon; NAN if none was caught */
    double caught_at_random;  /* the share that as many alerts would catch, at random sets */
};

/* A set calls for an alert if its value is at or above the cut-off. */
struct episode_figures episodes_measure(const struct watch *watch, const double *values,
                                        double cutoff);
