#include "daemon/failover/stand_in.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "control/server.h"
#include "daemon/service.h"
#include "daemon/status/http.h"
#include "database/database.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A shorter wait is only a slow flush, unless the store is known to be failing. */
static const double LONG_WAIT_SECONDS = 2, STOP_SECONDS = 4;

enum { WATCHING_MS = 200, SERVING_MS = 10 };

static struct {
    pthread_mutex_t turn;
    pthread_t thread;
    int end_fd;
    double waiting_since, seconds;
} stand_in = {PTHREAD_MUTEX_INITIALIZER, .end_fd = -1};

double stand_in_seconds(void)
{
    return stand_in.seconds;
}

static void on_wait(bool is_waiting)
{
    if (is_waiting) {
        stand_in.waiting_since = monotonic_seconds();
        pthread_mutex_unlock(&stand_in.turn);
    } else {
        pthread_mutex_lock(&stand_in.turn);
    }
}

static bool serve_if_needed(struct daemon *daemon)
{
    double seconds = monotonic_seconds() - stand_in.waiting_since;
    bool is_lost =
        daemon->settings->store.postgresql && !daemon->is_active && daemon->counters.store_failing;

    if (seconds < LONG_WAIT_SECONDS && !is_lost)
        return false;
    /* Nothing that is unflushed has been acknowledged, so this loses nothing. */
    if (service_is_asked_to_stop() && (seconds >= STOP_SECONDS || !daemon->is_active)) {
        log_warning("stopping without waiting any longer for the database");
        _exit(EXIT_SUCCESS);
    }
    stand_in.seconds = seconds;
    http_serve(daemon);
    control_serve_only(daemon->control, "status");
    stand_in.seconds = 0;
    /* A restart cannot mend a server. A local disk that hangs is left to the watchdog. */
    if (daemon->settings->store.postgresql)
        service_feed_watchdog(daemon);
    return true;
}

static void *watch(void *daemon)
{
    struct pollfd end = {stand_in.end_fd, POLLIN};
    bool is_serving = false;

    while (poll(&end, 1, is_serving ? SERVING_MS : WATCHING_MS) <= 0) {
        is_serving = false;
        if (pthread_mutex_trylock(&stand_in.turn) != 0)
            continue;
        is_serving = serve_if_needed(daemon);
        pthread_mutex_unlock(&stand_in.turn);
    }
    return NULL;
}

bool stand_in_start(struct daemon *daemon, struct error *err)
{
    pthread_mutex_lock(&stand_in.turn);
    stand_in.end_fd = eventfd(0, EFD_CLOEXEC);
    if (stand_in.end_fd >= 0 && !thread_start_helper(&stand_in.thread, watch, daemon)) {
        close(stand_in.end_fd);
        stand_in.end_fd = -1;
    }
    db_watch_waits(on_wait);
    return stand_in.end_fd >= 0 || FAIL(err, "cannot start a thread");
}

void stand_in_stop(UNUSED struct daemon *daemon)
{
    db_watch_waits(NULL);
    if (stand_in.end_fd >= 0) {
        eventfd_write(stand_in.end_fd, 1);
        pthread_join(stand_in.thread, NULL);
        close(stand_in.end_fd);
    }
    pthread_mutex_unlock(&stand_in.turn);
}
