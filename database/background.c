/* background.c - commits on a second thread, while the first prepares the next transaction.
 *
 * From the first such commit on, writes are kept in a batch, which the thread runs as it commits.
 * The connection is only ever used by one thread at a time: whatever else needs it first waits for
 * those commits, and runs the batch itself. */
#include "base/arena.h"
#include "base/memory.h"
#include "base/thread.h"
#include "database/sqlite.h"

#include <assert.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/eventfd.h>

/* A larger batch would only be a second copy of a large message. */
enum { MOST_BATCH_BYTES = 256 * 1024 };

enum { KNOWN_STATEMENTS = 127, BATCHES = MOST_COMMITS_UNDER_WAY + 1 };

struct write {
    const char *sql;
    const struct db_value *values;
};

struct batch {
    struct arena arena;
    struct {
        struct write *items;
        size_t count, capacity;
    } writes;
    size_t bytes;
};

struct background {
    struct database *committed;        /* a second connection, which sees only that */
    struct batch batches[BATCHES];     /* a ring */
    uint64_t begun_count, ended_count; /* as far as the first thread knows */
    struct known_statement {
        const char *sql;
        size_t parameters;
    } known[KNOWN_STATEMENTS];
    pthread_t thread;
    sem_t begun, ended;
    bool must_exit;
    int done_fd;
};

static struct batch *filling(struct background *background)
{
    return &background->batches[background->begun_count % BATCHES];
}

static void run_batch(struct database *db, struct batch *batch)
{
    for (size_t i = 0; i < batch->writes.count && !db->failed; i++)
        db->driver->run(db, batch->writes.items[i].sql, batch->writes.items[i].values);
    db->has_lost_writes |= db->failed;
    batch->writes.count = batch->bytes = 0;
    arena_reset(&batch->arena);
}

static void free_batch(struct batch *batch)
{
    arena_free(&batch->arena);
    free(batch->writes.items);
}

static void wait_on(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue; /* a signal came */
}

static void *run_commits(void *context)
{
    struct database *db = context;
    struct background *background = db->background;

    for (uint64_t count = 0;; count++) {
        wait_on(&background->begun);
        if (background->must_exit)
            return NULL;
        run_batch(db, &background->batches[count % BATCHES]);
        sqlite_check_files(db);
        sem_post(&background->ended);
        eventfd_write(background->done_fd, 1);
    }
}

static bool start(struct database *db, int done_fd)
{
    struct background *background = db->background = xcalloc(1, sizeof *background);

    background->done_fd = done_fd;
    sem_init(&background->begun, 0, 0);
    sem_init(&background->ended, 0, 0);
    background->committed = db_open(db->name, DATABASE_READER);
    if (!db_failed(background->committed) &&
        thread_start_helper(&background->thread, run_commits, db))
        return true;
    db_close(background->committed);
    free(background);
    db->background = NULL;
    return false;
}

size_t db_commits_under_way(struct database *db)
{
    struct background *background = db->background;

    if (!background)
        return 0;
    while (background->ended_count < background->begun_count &&
           sem_trywait(&background->ended) == 0)
        background->ended_count++;
    return (size_t)(background->begun_count - background->ended_count);
}

void db_await_commits(struct database *db)
{
    for (; db_commits_under_way(db); db->background->ended_count++) {
        db_waiting(true);
        wait_on(&db->background->ended);
        db_waiting(false);
    }
}

void background_catch_up(struct database *db)
{
    db_await_commits(db);
    if (db->background && filling(db->background)->bytes)
        run_batch(db, filling(db->background));
}

void background_stop(struct database *db)
{
    struct background *background = db->background;

    if (!background)
        return;
    db_await_commits(db);
    background->must_exit = true;
    sem_post(&background->begun);
    pthread_join(background->thread, NULL);
    db_close(background->committed);
    for (size_t i = 0; i < BATCHES; i++)
        free_batch(&background->batches[i]);
    free(background);
    db->background = NULL;
}

static size_t count_parameters(const char *sql)
{
    size_t count = 0;

    for (const char *at = strchr(sql, '?'); at; at = strchr(at + 1, '?'))
        count = GREATER(count, strtoul(at + 1, NULL, 10));
    return count;
}

static size_t parameters_of(struct background *background, const char *sql)
{
    struct known_statement *known = &background->known[(uintptr_t)sql / 8 % KNOWN_STATEMENTS];

    if (known->sql != sql)
        *known = (struct known_statement){sql, count_parameters(sql)};
    return known->parameters;
}

bool background_keep(struct database *db, const char *sql, const struct db_value *values)
{
    struct batch *batch = filling(db->background);
    size_t count = values ? parameters_of(db->background, sql) : 0;

    batch->bytes += sizeof(struct write) + count * sizeof *values;
    for (size_t i = 0; i < count; i++)
        batch->bytes += values[i].type >= DB_WORDS ? values[i].bytes.length : 0;
    if (batch->bytes > MOST_BATCH_BYTES)
        return false;

    struct db_value *kept = count ? arena_alloc(&batch->arena, count * sizeof *kept) : NULL;
    for (size_t i = 0; i < count; i++) {
        kept[i] = values[i];
        if (kept[i].type >= DB_WORDS)
            kept[i].bytes = arena_copy(&batch->arena, kept[i].bytes);
    }
    LIST_APPEND(&batch->writes, ((struct write){sql, kept}));
    return true;
}

size_t db_most_background_commits(const struct database *db)
{
    return db->is_server ? 0 : MOST_COMMITS_UNDER_WAY;
}

bool db_commit_in_background(struct database *db, int done_fd)
{
    if (!db_most_background_commits(db) || db->failed || !db->in_transaction ||
        (!db->background && !start(db, done_fd)))
        return false;

    struct background *background = db->background;

    assert(db_commits_under_way(db) < MOST_COMMITS_UNDER_WAY);
    LIST_APPEND(&filling(background)->writes, ((struct write){"COMMIT"}));
    background->begun_count++;
    db->in_transaction = false;
    sem_post(&background->begun);
    return true;
}

struct database *background_reader(struct database *db)
{
    if (!db->may_lag)
        background_catch_up(db);
    return db_commits_under_way(db) ? db->background->committed : db;
}

void background_share_failure(struct database *db, struct database *reader)
{
    if (reader == db || !reader->failed)
        return;
    db_await_commits(db);
    db->damaged |= reader->damaged && !db->failed;
    db_fail(db, "%s", reader->error.text);
    reader->failed = reader->damaged = false;
}
