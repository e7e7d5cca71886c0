/* jobs.h - the queue of work that goes on after a message. What each job has left to do is in its
 * visit or patient, so the queue holds only keys. */
#pragma once

#include "scoring/state/records/timeline.h"

/* In the order in which they are taken. The numbers are stored. */
enum job_type {
    JOB_SET_ASIDE = 0, /* applies the messages of a patient whose birth date is confirmed */
    JOB_VISIT = 1,     /* transfers entries, and works results out again */
    JOB_REBUILD = 2,
    JOB_SWEEP = 3, /* queues a rebuild of each open stay; its key is 0 */
    JOB_TYPE_COUNT
};
_Static_assert(JOB_SWEEP == 3, "these numbers are stored");

struct job {
    enum job_type type;
    int64_t key;
};

struct job_totals {
    struct record record;
    int64_t waiting, abandoned;
    bool has_digest;
    uint64_t digest;     /* of the scoring settings that were last noted */
    int64_t sweep_place; /* how far the sweep has come, or 0 before it begins */
    int64_t requests;    /* for a rebuild, by an operator */
};

struct job_totals *jobs_totals(struct workspace *workspace);

/* A job that is already waiting is not added again. */
void jobs_add(struct workspace *workspace, struct job job);
bool jobs_first(struct workspace *workspace, struct job *job);

/* Also forgets that it was once abandoned. */
void jobs_finish(struct workspace *workspace, struct job job);
void jobs_abandon(struct workspace *workspace, struct job job);
void jobs_retry_abandoned(struct workspace *workspace);
