#include "store/pipeline.h"

#include "base/memory.h"
#include "store/give_way.h"
#include "store/settle.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <utlist.h>

enum {
    /* A journal may reach this many times its room while the other is settled. Then commits wait,
     * which bounds memory and the work of a recovery. */
    MOST_OVERFLOW = 2,
    LARGEST_KEPT_BATCH = 1 << 20,
    STACK_BYTES = 1 << 20,
};

/* The lock guards every member. A journal's connection belongs to whoever set `committing` while it
 * is active, and to whoever set `writing` while it is sealed, as does the main file's. */
struct pipeline {
    pthread_mutex_t lock;
    pthread_cond_t committer_wanted, writer_wanted, progressed;
    pthread_t committer, writer;
    struct store_files *files;
    int event_fd;

    struct buffer pending, in_hand;
    uint64_t pending_ticket, durable, settled;
    size_t active, active_length;
    bool sealed, hurry;
    bool committing, writing, paused, stopping, failed;
    struct error error;
    struct chore *chores, *finished;
};

static void announce(struct pipeline *pipeline)
{
    pthread_cond_broadcast(&pipeline->progressed);
    eventfd_write(pipeline->event_fd, 1);
}

static void fail(struct pipeline *pipeline, const struct error *err)
{
    if (!pipeline->failed)
        pipeline->error = *err;
    pipeline->failed = true;
    announce(pipeline);
}

static void seal_if_due(struct pipeline *pipeline)
{
    size_t due = pipeline->hurry ? 1 : pipeline->files->journal_room;

    if (pipeline->sealed || pipeline->committing || pipeline->active_length < due)
        return;
    pipeline->active = !pipeline->active;
    pipeline->active_length = 0;
    pipeline->sealed = true;
    pipeline->hurry = false;
    pthread_cond_signal(&pipeline->writer_wanted);
}

static bool can_commit(const struct pipeline *pipeline)
{
    return pipeline->pending.length && !pipeline->committing && !pipeline->failed &&
           pipeline->active_length < MOST_OVERFLOW * pipeline->files->journal_room;
}

static void swap_buffers(struct buffer *a, struct buffer *b)
{
    struct buffer old = *a;

    *a = *b;
    *b = old;
}

/* This, settle_sealed() and step_chore() are called with the lock, and release it as they work. */
static void commit_pending(struct pipeline *pipeline)
{
    struct database *journal = pipeline->files->journals[pipeline->active];
    struct error err;

    swap_buffers(&pipeline->pending, &pipeline->in_hand);

    struct commit commit = {pipeline->pending_ticket, pipeline->durable,
                            buffer_text(&pipeline->in_hand)};

    pipeline->committing = true;
    pthread_mutex_unlock(&pipeline->lock);
    journal_append(journal, &commit);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->committing = false;
    pipeline->in_hand.length = 0;
    if (pipeline->in_hand.capacity > LARGEST_KEPT_BATCH)
        buffer_free(&pipeline->in_hand);
    if (!db_check(journal, &err)) {
        fail(pipeline, &err);
        return;
    }
    pipeline->durable = pipeline->files->witness->ticket = commit.ticket;
    pipeline->active_length = db_log_length(journal);
    seal_if_due(pipeline);
}

static void *run_committer(void *context)
{
    struct pipeline *pipeline = context;

    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping) {
        if (!can_commit(pipeline)) {
            pthread_cond_wait(&pipeline->committer_wanted, &pipeline->lock);
            continue;
        }
        commit_pending(pipeline);
        /* Without the lock, which whoever is woken will want at once. */
        pthread_mutex_unlock(&pipeline->lock);
        announce(pipeline);
        pthread_mutex_lock(&pipeline->lock);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

static bool checkpoint_if_due(const struct store_files *files, struct error *err)
{
    if (db_log_length(files->main) >= files->journal_room)
        db_checkpoint(files->main, false);
    return db_check(files->main, err);
}

static void settle_sealed(struct pipeline *pipeline)
{
    struct store_files *files = pipeline->files;
    struct database *journal = files->journals[!pipeline->active];
    uint64_t mark = 0;
    struct error err;

    pipeline->writing = true;
    pthread_mutex_unlock(&pipeline->lock);

    bool done = settle_journal(files->main, journal, &mark, &err) && checkpoint_if_due(files, &err);

    pthread_mutex_lock(&pipeline->lock);
    pipeline->writing = false;
    if (!done) {
        fail(pipeline, &err);
        return;
    }
    pipeline->settled = mark;
    pipeline->sealed = false;
    seal_if_due(pipeline);
    pthread_cond_signal(&pipeline->committer_wanted);
    announce(pipeline);
}

static void step_chore(struct pipeline *pipeline)
{
    struct chore *chore = pipeline->chores;
    struct database *main = pipeline->files->main;
    struct error err;

    pipeline->writing = true;
    pthread_mutex_unlock(&pipeline->lock);
    db_script(main, "BEGIN IMMEDIATE");

    bool more = chore->step(chore, main);

    db_script(main, "COMMIT");

    bool done = checkpoint_if_due(pipeline->files, &err);

    pthread_mutex_lock(&pipeline->lock);
    pipeline->writing = false;
    if (!done) {
        fail(pipeline, &err);
    } else if (more) {
        pthread_cond_broadcast(&pipeline->progressed);
    } else {
        LL_DELETE(pipeline->chores, chore);
        LL_APPEND(pipeline->finished, chore);
        announce(pipeline);
    }
}

static void *run_writer(void *context)
{
    struct pipeline *pipeline = context;
    bool chore_is_next = false;

    give_way_on_this_thread();
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->stopping) {
        bool has_chore = pipeline->chores && !pipeline->paused;

        if (pipeline->failed || (!pipeline->sealed && !has_chore)) {
            pthread_cond_wait(&pipeline->writer_wanted, &pipeline->lock);
        } else if (has_chore && (chore_is_next || !pipeline->sealed)) {
            step_chore(pipeline);
            chore_is_next = false;
        } else {
            settle_sealed(pipeline);
            chore_is_next = true;
        }
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

/* Signals are left to the caller's thread. */
static void start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *context)
{
    sigset_t all;
    sigset_t old;
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    if (pthread_create(thread, &attributes, run, context) != 0)
        out_of_memory();
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    pthread_attr_destroy(&attributes);
    pthread_setname_np(*thread, name);
}

/* glibc gives each thread a heap that takes 64 MB of addresses, however little of it is used. */
static void share_heap_if_addresses_are_limited(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}

struct pipeline *pipeline_start(struct store_files *files, uint64_t mark, int event_fd)
{
    struct pipeline *pipeline = xmalloc(sizeof *pipeline);

    *pipeline = (struct pipeline){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .committer_wanted = PTHREAD_COND_INITIALIZER,
        .writer_wanted = PTHREAD_COND_INITIALIZER,
        .progressed = PTHREAD_COND_INITIALIZER,
        .files = files,
        .event_fd = event_fd,
        .durable = mark,
        .settled = mark,
    };
    share_heap_if_addresses_are_limited();
    start_thread(&pipeline->committer, "store-commit", run_committer, pipeline);
    start_thread(&pipeline->writer, "store-write", run_writer, pipeline);
    return pipeline;
}

static void finish_all(struct chore *chores, const struct error *failure)
{
    for (struct chore *next = NULL; chores; chores = next) {
        next = chores->next;
        chores->finish(chores, failure);
    }
}

void pipeline_stop(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->stopping = true;
    pthread_cond_signal(&pipeline->committer_wanted);
    pthread_cond_signal(&pipeline->writer_wanted);
    pthread_mutex_unlock(&pipeline->lock);
    pthread_join(pipeline->committer, NULL);
    pthread_join(pipeline->writer, NULL);
    if (!pipeline->failed)
        error_set(&pipeline->error, "the store was closed before this had finished");
    finish_all(pipeline->finished, &pipeline->error);
    finish_all(pipeline->chores, &pipeline->error);
    buffer_free(&pipeline->pending);
    buffer_free(&pipeline->in_hand);
    free(pipeline);
}

bool pipeline_submit(struct pipeline *pipeline, struct buffer *batch, uint64_t ticket, bool here)
{
    pthread_mutex_lock(&pipeline->lock);
    here = here && !pipeline->pending.length;
    if (pipeline->pending.length)
        buffer_add(&pipeline->pending, buffer_text(batch));
    else
        swap_buffers(&pipeline->pending, batch);
    batch->length = 0;
    pipeline->pending_ticket = ticket;
    here = here && can_commit(pipeline);
    if (here)
        commit_pending(pipeline);
    pthread_mutex_unlock(&pipeline->lock);
    if (!here)
        pthread_cond_signal(&pipeline->committer_wanted);
    return here;
}

void pipeline_wait(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->failed && (pipeline->pending.length || pipeline->committing))
        pthread_cond_wait(&pipeline->progressed, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_hurry(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->hurry = pipeline->active_length || pipeline->pending.length || pipeline->committing;
    seal_if_due(pipeline);
    pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_fail(struct pipeline *pipeline, const struct error *err)
{
    pthread_mutex_lock(&pipeline->lock);
    fail(pipeline, err);
    pthread_mutex_unlock(&pipeline->lock);
}

bool pipeline_progress(struct pipeline *pipeline, struct progress *progress, struct error *err)
{
    pthread_mutex_lock(&pipeline->lock);

    bool failed = pipeline->failed;

    *progress = (struct progress){pipeline->durable, pipeline->settled,
                                  pipeline->pending.length + pipeline->in_hand.length,
                                  pipeline->active_length >= pipeline->files->journal_room};
    if (failed)
        *err = pipeline->error;
    pthread_mutex_unlock(&pipeline->lock);
    return !failed;
}

bool pipeline_pause(struct pipeline *pipeline, struct error *err)
{
    struct progress progress;

    pipeline_wait(pipeline);
    pipeline_hurry(pipeline);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->paused = true;
    while (pipeline->writing || (pipeline->sealed && !pipeline->failed))
        pthread_cond_wait(&pipeline->progressed, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);
    return pipeline_progress(pipeline, &progress, err);
}

void pipeline_resume(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->paused = false;
    pthread_cond_signal(&pipeline->writer_wanted);
    pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_add_chore(struct pipeline *pipeline, struct chore *chore)
{
    pthread_mutex_lock(&pipeline->lock);
    LL_APPEND(pipeline->chores, chore);
    pthread_cond_signal(&pipeline->writer_wanted);
    pthread_mutex_unlock(&pipeline->lock);
}

void pipeline_finish_chores(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);

    struct chore *finished = pipeline->finished;

    pipeline->finished = NULL;
    pthread_mutex_unlock(&pipeline->lock);
    finish_all(finished, NULL);
}
