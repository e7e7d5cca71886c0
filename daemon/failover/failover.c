#include "daemon/failover/failover.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/version.h"
#include "control/server.h"
#include "daemon/crash_guard.h"
#include "database/mailbox.h"
#include "database/roster.h"
#include "health/daemons.h"
#include "health/troubles.h"
#include "store/audit_spool.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* How often a standby tries the lock, and the active daemon looks for a request. */
static const double POLL_SECONDS = 0.1;
/* A command's next request is likely to follow its last at once. */
static const double EAGER_POLL_SECONDS = 0.001;
static const double RECONNECT_SECONDS = 0.5, SIGNING_SECONDS = 1;

struct failover {
    struct runtime *runtime;
    struct storage *storage;
    const struct troubles *troubles; /* or NULL */
    struct buffer name, memory;
    struct roster roster;
    ev_timer poll, signing;
    bool has_said_standing_by;
};

/* A daemon's memory is its troubles, and then its counts of crashes. */
enum { TROUBLES_BYTES = TROUBLE_COUNT * sizeof(struct growth) };

static void sign(struct failover *failover)
{
    struct database *db = store_database(storage_store(failover->storage));
    const struct troubles *troubles =
        failover->troubles ? failover->troubles : &(struct troubles){0};

    failover->memory.length = 0;
    buffer_add(&failover->memory, (struct text){(const char *)troubles->kinds, TROUBLES_BYTES});
    buffer_add(&failover->memory, crash_guard_own_counts());
    roster_sign(db, &(struct member){buffer_string(&failover->name), ACUITYD_VERSION,
                                     failover->runtime->settings->digest,
                                     buffer_text(&failover->memory)});
    roster_read(db, &failover->roster);
    crash_guard_forget_others();
    for (size_t i = 0; i < failover->roster.members.count; i++) {
        const struct member *member = &failover->roster.members.items[i];

        if (!member->is_self)
            crash_guard_add_others(text_skip(member->memory, TROUBLES_BYTES));
    }
}

void failover_share_troubles(struct failover *failover, struct troubles *troubles)
{
    failover->troubles = troubles;
    for (size_t i = 0; troubles && i < failover->roster.members.count; i++) {
        struct text memory = failover->roster.members.items[i].memory;
        struct growth seen[TROUBLE_COUNT] = {0};

        memcpy(seen, memory.at, LESSER(memory.length, sizeof seen));
        for (size_t kind = 0; kind < TROUBLE_COUNT; kind++) {
            struct growth *own = &troubles->kinds[kind];

            if (seen[kind].count >= own->count && seen[kind].when >= own->when)
                *own = seen[kind];
        }
    }
}

/* The others see the holder's row only once it is committed. */
static void sign_and_commit(struct failover *failover)
{
    struct error err;

    sign(failover);
    if (!store_sync(storage_store(failover->storage), &err))
        storage_fail(failover->storage, &err);
}

static void on_signing(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct failover *failover = watcher->data;

    if (storage_is_usable(failover->storage)) {
        sign_and_commit(failover);
    } else if (store_awaits_lock(storage_store(failover->storage))) {
        sign(failover);
        audit_spool_hand_in(failover->runtime->settings->store.state_dir,
                            store_database(storage_store(failover->storage)));
    }
}

static void note_standing_by(struct failover *failover)
{
    failover->runtime->counters.store_failing = false;
    if (failover->has_said_standing_by)
        return;
    failover->has_said_standing_by = true;
    sign(failover);
    log_info("standing by: another process is using the store");
}

static void note_outage(struct failover *failover, const struct error *cause)
{
    struct counters *counters = &failover->runtime->counters;

    if (!counters->store_failing || strcmp(counters->store_cause.text, cause->text) != 0)
        log_error("the store cannot be used: %s", cause->text);
    counters->store_failing = true;
    counters->store_cause = *cause;
    failover->has_said_standing_by = false;
    roster_free(&failover->roster);
}

/* These two return the seconds until the next poll. */
static double try_to_take_over(struct failover *failover)
{
    struct error err;

    if (storage_recover(failover->storage, &err)) {
        failover->has_said_standing_by = false;
        sign_and_commit(failover);
        ev_break(failover->runtime->loop, EVBREAK_ALL);
    } else if (store_awaits_lock(storage_store(failover->storage))) {
        note_standing_by(failover);
    } else {
        note_outage(failover, &err);
        return RECONNECT_SECONDS;
    }
    return POLL_SECONDS;
}

static double serve_mailbox(struct failover *failover)
{
    bool served = mailbox_serve(store_database(storage_store(failover->storage)), control_dispatch,
                                storage_control(failover->storage));
    struct error err;

    if (!(served ? store_sync : store_check)(storage_store(failover->storage), &err))
        storage_fail(failover->storage, &err);
    return served ? EAGER_POLL_SECONDS : LESSER(failover->poll.repeat * 1.25, POLL_SECONDS);
}

/* Between losing the store and leaving its role, a daemon keeps its connection, and so any lock. */
static void on_poll(struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct failover *failover = watcher->data;

    if (storage_is_usable(failover->storage))
        watcher->repeat = serve_mailbox(failover);
    else if (!failover->runtime->is_active)
        watcher->repeat = try_to_take_over(failover);
    ev_now_update(loop);
    ev_timer_again(loop, watcher);
}

void failover_begin(struct failover *failover)
{
    ev_invoke(failover->runtime->loop, &failover->poll, EV_TIMER);
    ev_timer_again(failover->runtime->loop, &failover->signing);
}

void failover_add_health(const struct failover *failover, struct health *health)
{
    health_add_daemons(health, &failover->roster);
}

struct failover *failover_start(struct runtime *runtime, struct storage *storage)
{
    struct failover *failover = xmalloc(sizeof *failover);
    char host[HOST_NAME_MAX + 1] = "";

    *failover = (struct failover){runtime, storage};
    gethostname(host, HOST_NAME_MAX);
    buffer_printf(&failover->name, "%s:%s", host, failover->runtime->settings->store.state_dir);
    ev_timer_init(&failover->poll, on_poll, 0, POLL_SECONDS);
    ev_timer_init(&failover->signing, on_signing, 0, SIGNING_SECONDS);
    failover->poll.data = failover->signing.data = failover;
    return failover;
}

void failover_drain(struct failover *failover)
{
    ev_timer_stop(failover->runtime->loop, &failover->poll);
    ev_timer_stop(failover->runtime->loop, &failover->signing);
}

void failover_stop(struct failover *failover)
{
    failover_drain(failover);
    roster_free(&failover->roster);
    buffer_free(&failover->name);
    buffer_free(&failover->memory);
    free(failover);
}
