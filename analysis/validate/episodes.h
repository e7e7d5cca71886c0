/* episodes.h - what a score that repeats would have done as a pager's source: the episodes that it
 * caught, how early, and at the cost of how many alerts. docs/validation.md has the rules.
 *
 *     struct watch watch = {.horizon = 24 * HOUR, .repeat = HOUR};
 *     watch_add(&watch, &spell, time);              for each set, a stay at a time, in time order
 *     episodes_measure(&watch, values, cutoff);     with a value for each set, in the same order */
#pragma once

#include "analysis/stats/cutoff.h"
#include "base/calendar.h"

/* A stay's time outside intensive care, up to an event or its end. */
struct spell {
    int64_t stay; /* any number that tells one from the next */
    uint32_t patient;
    int64_t start;
    int64_t end;   /* NO_TIME if the stay has not ended: it then runs to its last set */
    int64_t event; /* when the patient's next one was, or END_OF_TIME */
};

struct result_version;

/* A zeroed one is empty. It holds no values, so that several scores can share it. */
struct watch {
    int64_t horizon; /* an alert catches an event that follows within this */
    int64_t repeat;  /* the pager's repeat_minutes, in seconds */
    int from_rank;   /* the pager's first band, or 0 for any that escalates */
    int64_t from;    /* earlier alerts can catch a later event, but nothing earlier is counted */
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
    /* The result at each time. With none, each counts as a complete set that has no total. */
    struct {
        const struct result_version **items;
        size_t count, capacity;
    } versions;
};

void watch_add(struct watch *watch, const struct spell *spell, int64_t time);
void watch_free(struct watch *watch);

/* For a spell that has a set. */
int64_t watched_start(const struct watch *watch, const struct watched_spell *watched);
int64_t watched_end(const struct watch *watch, const struct watched_spell *watched);

/* Every spell's patient is below this. */
size_t watch_patient_limit(const struct watch *watch);

/* As a cut-off: each result's own band and flags decide, as they do for a pager. */
#define AS_IT_ALERTS NAN
/* As a value: the pager is not shown this result. */
#define UNSEEN (-INFINITY)

struct spell_tally {
    size_t sets, alerts, repeats;
    double days;
    bool is_episode;
    size_t chances;    /* sets within the horizon of the event */
    int64_t caught_at; /* the first alert within that horizon, or END_OF_TIME */
};

static inline bool tally_is_caught(const struct spell_tally *tally)
{
    return tally->is_episode && tally->caught_at != END_OF_TIME;
}

/* A set calls for an alert if its value is at or above the cut-off. Returns a tally for each spell,
 * for the caller to free. Unless it is NULL, `paged` is marked for each set that alerted. */
struct spell_tally *episodes_tally(const struct watch *watch, const double *values, double cutoff,
                                   bool *paged);

struct episode_figures {
    size_t episodes, caught, alerts;
    double patient_days;
    double alerts_per_100_days, alerts_per_catch;
    double median_lead_hours; /* from the first alert within the horizon; NAN if none was caught */
    double caught_at_random;  /* NAN until the caller sets it; see random_alerts.h */
    size_t repeats;           /* of the alerts */
    size_t unobserved;        /* episodes with no set within the horizon */
    /* Both allow for the likeness of one patient's spells. */
    struct estimate share_caught, alert_rate;
    double lead_quartiles[2];
};

struct episode_figures episodes_sum(const struct watch *watch, const struct spell_tally *tallies);

/* The two steps above in one. */
struct episode_figures episodes_measure(const struct watch *watch, const double *values,
                                        double cutoff);
