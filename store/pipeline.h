/* pipeline.h - the store's two threads. The committer appends each batch to the active journal and
 * flushes it. When that journal is full it is sealed, and the writer settles it into the main file
 * while commits go on in the other. So nothing but one append comes before an acknowledgement.
 *
 * Every call is for the store's own thread. After a failure both threads stop working. */
#pragma once

#include "store/files.h"

struct pipeline;

/* Borrows the files. Each piece of news is signalled on the eventfd. */
struct pipeline *pipeline_start(struct store_files *files, uint64_t mark, int event_fd);
/* Drops whatever is not yet committed. Chores that have not finished are told so. */
void pipeline_stop(struct pipeline *pipeline);

/* Takes the batch's contents, and leaves it empty. If `here` and nothing is in the way, commits it
 * on this thread and returns true. */
bool pipeline_submit(struct pipeline *pipeline, struct buffer *batch, uint64_t ticket, bool here);
/* Waits until everything submitted is durable, or there is a failure. */
void pipeline_wait(struct pipeline *pipeline);
/* Has the active journal settled soon, though it is not full. */
void pipeline_hurry(struct pipeline *pipeline);
void pipeline_fail(struct pipeline *pipeline, const struct error *err);

struct progress {
    uint64_t durable, settled;
    size_t backlog;
    bool behind; /* the active journal is full, and the other is not yet settled */
};

/* Fills in the progress, and is false if there has been a failure. */
MUST_CHECK bool pipeline_progress(struct pipeline *pipeline, struct progress *progress,
                                  struct error *err);

/* Settles everything submitted and holds both threads, so that the caller may use the files. Call
 * pipeline_resume() whether or not it succeeds. */
MUST_CHECK bool pipeline_pause(struct pipeline *pipeline, struct error *err);
void pipeline_resume(struct pipeline *pipeline);

/* Long work on the main file, which the writer does in steps between journals. */
struct chore {
    /* On the writer's thread, in a transaction. Returns whether there is more to do. */
    bool (*step)(struct chore *chore, struct database *main);
    /* On the store's thread, once. `failure` is NULL if the steps were all taken. */
    void (*finish)(struct chore *chore, const struct error *failure);
    struct chore *next;
};

void pipeline_add_chore(struct pipeline *pipeline, struct chore *chore);
/* Calls `finish` for each chore whose steps are over. */
void pipeline_finish_chores(struct pipeline *pipeline);
