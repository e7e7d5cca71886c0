/* stay.h - what a score may ask about one visit. An emergency visit and the admission that
 * continues it under another number are one stay, and each sees the readings of both. */
#pragma once

#include "scoring/config.h"
#include "scoring/state/readings/reading.h"
#include "scoring/state/visits/history.h"

/* An admission this soon after an emergency visit continues it. */
#define CONTINUES_WITHIN (6 * HOUR)

struct stay {
    struct workspace *workspace; /* text that a finding refers to may go in its arena */
    const struct scoring_config *config;
    struct patient *patient;
    struct visit *visit;
    struct visit *partner;        /* or NULL; visit->continues_partner says which came first */
    struct timeline timelines[2]; /* the visit's, then any partner's */
    size_t timeline_count;
};

struct stay stay_open(struct workspace *workspace, const struct scoring_config *config,
                      struct visit *visit);

/* The stay as far as the visit's own readings go. */
static inline struct stay stay_own_part(const struct stay *stay)
{
    struct stay own = *stay;

    own.timeline_count = 1;
    return own;
}

/* The visit that one of its timelines belongs to. */
static inline struct visit *stay_visit_on(const struct stay *stay, size_t side)
{
    return side == 0 ? stay->visit : stay->partner;
}

/* The start of the emergency visit, if it began with one. */
int64_t stay_start(const struct stay *stay);
/* The admission that continues the visit, or else the visit itself. */
static inline struct visit *stay_last_visit(const struct stay *stay)
{
    return stay->partner && !stay->visit->continues_partner ? stay->partner : stay->visit;
}
static inline bool stay_may_have_results(const struct stay *stay, uint32_t score_number)
{
    return visit_may_have_results(stay->visit, score_number) ||
           (stay->partner && visit_may_have_results(stay->partner, score_number));
}
/* When the patient's recorded death was, unless they have been admitted since; or NO_TIME. */
int64_t stay_death_time(const struct stay *stay);
/* Whether the patient died in this visit, by its disposition or by their time of death. */
bool stay_ended_in_death(const struct stay *stay);

/* Whether the patient's visits are fully known for HISTORY_SPAN before the stay. */
bool stay_has_full_history(const struct stay *stay);

/* In whole years, from the birth date or else an observation of age. False if it is unknown. */
bool stay_age(const struct stay *stay, int64_t time, int *years);

/* The readings of some kinds at one time. Take them with readings_next(). */
struct readings {
    int64_t time;
    struct workspace *workspace;
    struct kinds kinds;
    struct moment moments[2];
};

/* Keeps whichever of the two timelines' moments is the later, or the earlier; both, if equal. */
bool readings_keep_nearest(struct readings *found, bool later);

/* Inline, since a message makes dozens of searches, and most end at once. */
static inline bool stay_nearest(const struct stay *stay, struct kinds kinds, struct span span,
                                bool later, struct readings *found)
{
    __auto_type find = later ? timeline_find_latest : timeline_find_earliest;

    found->workspace = stay->workspace;
    found->kinds = kinds;
    find(stay->timelines[0], &kinds, span.from, span.to, &found->moments[0]);
    if (stay->timeline_count > 1) {
        find(stay->timelines[1], &kinds, span.from, span.to, &found->moments[1]);
        return readings_keep_nearest(found, later);
    }
    found->moments[1] = (struct moment){0};
    found->time = found->moments[0].time;
    return found->moments[0].count;
}

/* Both ends are included. These return false if there are none. Rejected readings are among those
 * found. Any list behind `kinds` must last as long as `found` is used. */
static inline bool stay_earliest(const struct stay *stay, struct kinds kinds, int64_t from,
                                 int64_t to, struct readings *found)
{
    return stay_nearest(stay, kinds, (struct span){from, to}, false, found);
}

static inline bool stay_latest(const struct stay *stay, struct kinds kinds, int64_t from,
                               int64_t to, struct readings *found)
{
    return stay_nearest(stay, kinds, (struct span){from, to}, true, found);
}

bool readings_next(struct readings *readings, struct reading *reading);
/* The same for entries of any kind. NULL after the last. */
const struct entry *readings_next_entry(struct readings *readings);

/* Moves on to the moment before, or after, the one that was found last. */
static inline bool stay_step(const struct stay *stay, struct kinds kinds, int direction,
                             struct readings *found)
{
    return direction < 0 ? stay_latest(stay, kinds, NO_TIME, found->time - 1, found)
                         : stay_earliest(stay, kinds, found->time + 1, END_OF_TIME, found);
}

/* How many rejected readings a search for the first usable one looks past. */
enum { MOST_PASSED_OVER = 1000 };

/* The first reading of a concept that is not rejected; failing that, the first that is. Of several
 * at one time it gives the highest value, or the lowest. False if there is none at all. */
enum preference { PREFER_HIGHEST, PREFER_LOWEST };
bool stay_first_usable(const struct stay *stay, enum concept concept, int64_t from, int64_t to,
                       enum preference preference, struct reading *reading);

/* The latest reading of a concept up to a time, rejected or not; of several, the highest. */
bool stay_in_force(const struct stay *stay, enum concept concept, int64_t time,
                   struct reading *reading);
