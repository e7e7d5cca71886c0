#include "daemon/failover/failover.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/version.h"
#include "control/server.h"
#include "daemon/intake/crash_guard.h"
#include "daemon/status/monitor.h"
#include "daemon/storage.h"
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
    struct buffer name, memory;
    struct roster roster;
    ev_timer poll, signing;
    bool has_said_standing_by;
};

/* A daemon's memory is its troubles, and then its counts of crashes. */
enum { TROUBLES_BYTES = TROUBLE_COUNT * sizeof(struct growth) };

static void sign(struct daemon *daemon)
{
    struct failover *failover = daemon->failover;
    struct database *db = store_database(daemon->store);
    const struct troubles *troubles =
        daemon->monitor ? monitor_troubles(daemon) : &(struct troubles){0};

    failover->memory.length = 0;
    buffer_add(&failover->memory, (struct text){(const char *)troubles->kinds, TROUBLES_BYTES});
    buffer_add(&failover->memory, crash_guard_own_counts());
    roster_sign(db, &(struct member){buffer_string(&failover->name), ACUITYD_VERSION,
                                     daemon->settings->digest, buffer_text(&failover->memory)});
    roster_read(db, &failover->roster);
    crash_guard_forget_others();
    for (size_t i = 0; i < failover->roster.members.count; i++) {
        const struct member *member = &failover->roster.members.items[i];

        if (!member->is_self)
            crash_guard_add_others(text_skip(member->memory, TROUBLES_BYTES));
    }
}

void failover_recall_troubles(const struct daemon *daemon, struct troubles *troubles)
{
    for (size_t i = 0; daemon->failover && i < daemon->failover->roster.members.count; i++) {
        struct text memory = daemon->failover->roster.members.items[i].memory;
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
static void sign_and_commit(struct daemon *daemon)
{
    struct error err;

    sign(daemon);
    if (!store_sync(daemon->store, &err))
        storage_fail(daemon, &err);
}

static void on_signing(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;

    if (storage_is_usable(daemon)) {
        sign_and_commit(daemon);
    } else if (store_awaits_lock(daemon->store)) {
        sign(daemon);
        audit_spool_hand_in(daemon->settings->store.state_dir, store_database(daemon->store));
    }
}

static void note_standing_by(struct daemon *daemon)
{
    daemon->counters.store_failing = false;
    if (daemon->failover->has_said_standing_by)
        return;
    daemon->failover->has_said_standing_by = true;
    sign(daemon);
    log_info("standing by: another process is using the store");
}

static void note_outage(struct daemon *daemon, const struct error *cause)
{
    struct counters *counters = &daemon->counters;

    if (!counters->store_failing || strcmp(counters->store_cause.text, cause->text) != 0)
        log_error("the store cannot be used: %s", cause->text);
    counters->store_failing = true;
    counters->store_cause = *cause;
    daemon->failover->has_said_standing_by = false;
    roster_free(&daemon->failover->roster);
}

/* These two return the seconds until the next poll. */
static double try_to_take_over(struct daemon *daemon)
{
    struct error err;

    if (storage_recover(daemon, &err)) {
        daemon->failover->has_said_standing_by = false;
        sign_and_commit(daemon);
        ev_break(daemon->loop, EVBREAK_ALL);
    } else if (store_awaits_lock(daemon->store)) {
        note_standing_by(daemon);
    } else {
        note_outage(daemon, &err);
        return RECONNECT_SECONDS;
    }
    return POLL_SECONDS;
}

static double serve_mailbox(struct daemon *daemon)
{
    bool served = mailbox_serve(store_database(daemon->store), control_dispatch, daemon->control);
    struct error err;

    if (!(served ? store_sync : store_check)(daemon->store, &err))
        storage_fail(daemon, &err);
    return served ? EAGER_POLL_SECONDS : LESSER(daemon->failover->poll.repeat * 1.25, POLL_SECONDS);
}

/* Between losing the store and leaving its role, a daemon keeps its connection, and so any lock. */
static void on_poll(struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    struct daemon *daemon = watcher->data;

    if (storage_is_usable(daemon))
        watcher->repeat = serve_mailbox(daemon);
    else if (!daemon->is_active)
        watcher->repeat = try_to_take_over(daemon);
    ev_now_update(loop);
    ev_timer_again(loop, watcher);
}

void failover_begin(struct daemon *daemon)
{
    if (!daemon->failover)
        return;
    ev_invoke(daemon->loop, &daemon->failover->poll, EV_TIMER);
    ev_timer_again(daemon->loop, &daemon->failover->signing);
}

void failover_add_health(const struct daemon *daemon, struct health *health)
{
    if (daemon->failover)
        health_add_daemons(health, &daemon->failover->roster);
}

bool failover_start(struct daemon *daemon, UNUSED struct error *err)
{
    if (!daemon->settings->store.postgresql)
        return true;

    struct failover *failover = daemon->failover = xcalloc(1, sizeof *failover);
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    buffer_printf(&failover->name, "%s:%s", host, daemon->settings->store.state_dir);
    ev_timer_init(&failover->poll, on_poll, 0, POLL_SECONDS);
    ev_timer_init(&failover->signing, on_signing, 0, SIGNING_SECONDS);
    failover->poll.data = failover->signing.data = daemon;
    return true;
}

void failover_drain(struct daemon *daemon)
{
    if (!daemon->failover)
        return;
    ev_timer_stop(daemon->loop, &daemon->failover->poll);
    ev_timer_stop(daemon->loop, &daemon->failover->signing);
}

void failover_stop(struct daemon *daemon)
{
    struct failover *failover = daemon->failover;

    if (!failover)
        return;
    failover_drain(daemon);
    roster_free(&failover->roster);
    buffer_free(&failover->name);
    buffer_free(&failover->memory);
    free(failover);
}
