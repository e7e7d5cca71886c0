#include "scoring/state/records/jobs.h"

enum { KEY_BITS = 48 };

/* The numbers are stored. */
enum { KIND_WAITING = 0, KIND_ABANDONED = 1 };

#define IN(member) offsetof(struct job_totals, member)

static const struct field totals_fields[] = {
    [0] = {FIELD_INT64, IN(waiting)},     [1] = {FIELD_INT64, IN(abandoned)},
    [2] = {FIELD_BOOL, IN(has_digest)},   [3] = {FIELD_INT64, IN(digest)},
    [4] = {FIELD_INT64, IN(sweep_place)}, [5] = {FIELD_INT64, IN(requests)},
};
static const struct record_class totals_class = {RECORD_JOB_TOTALS,
                                                 LAYOUT(struct job_totals, totals_fields)};

struct job_totals *jobs_totals(struct workspace *workspace)
{
    return workspace_load(workspace, KEY_JOB_TOTALS, &totals_class);
}

static void set_listed(struct workspace *workspace, struct job job, unsigned kind, bool listed)
{
    struct timeline queue = timeline_open(workspace, KEY_JOBS, 0);
    int64_t place = (int64_t)job.type << KEY_BITS | job.key;

    if (timeline_has_equal(queue, place, kind, NO_TEXT) == listed)
        return;
    if (listed)
        timeline_add(queue, place, kind, NO_TEXT);
    else
        timeline_remove_equal(queue, place, kind, NO_TEXT);

    struct job_totals *totals = jobs_totals(workspace);
    *(kind == KIND_WAITING ? &totals->waiting : &totals->abandoned) += listed ? 1 : -1;
    totals->record.changed = true;
}

void jobs_add(struct workspace *workspace, struct job job)
{
    workspace->has_no_jobs = false;
    set_listed(workspace, job, KIND_WAITING, true);
}

static struct job job_at(int64_t place)
{
    return (struct job){(enum job_type)(place >> KEY_BITS), place & (((int64_t)1 << KEY_BITS) - 1)};
}

static struct moment first_from(struct workspace *workspace, unsigned kind, int64_t place)
{
    return timeline_earliest(timeline_open(workspace, KEY_JOBS, 0), KINDS_WITH(KIND_BIT(kind)),
                             place, ((int64_t)JOB_TYPE_COUNT << KEY_BITS) - 1);
}

bool jobs_first(struct workspace *workspace, struct job *job)
{
    struct moment first = first_from(workspace, KIND_WAITING, 0);

    *job = job_at(first.time);
    return first.count > 0;
}

void jobs_finish(struct workspace *workspace, struct job job)
{
    set_listed(workspace, job, KIND_WAITING, false);
    set_listed(workspace, job, KIND_ABANDONED, false);
}

void jobs_abandon(struct workspace *workspace, struct job job)
{
    set_listed(workspace, job, KIND_WAITING, false);
    set_listed(workspace, job, KIND_ABANDONED, true);
}

void jobs_retry_abandoned(struct workspace *workspace)
{
    for (struct moment found = first_from(workspace, KIND_ABANDONED, 0); found.count;
         found = first_from(workspace, KIND_ABANDONED, found.time + 1))
        jobs_add(workspace, job_at(found.time));
}
