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
/* However short each wait for a server, a stop must end within five seconds. */
static const double LONGEST_STOP_SECONDS = 4.5;

enum { WATCHING_MS = 200, SERVING_MS = 10 };

static struct {
    pthread_mutex_t turn;
    pthread_t thread;
    int end_fd;
    double waiting_since;
    struct runtime *runtime;
    struct http *http; /* NULL once it has stopped serving */
    struct control *control;
} stand_in = {PTHREAD_MUTEX_INITIALIZER, .end_fd = -1};

static void on_wait(bool is_waiting)
{
    if (is_waiting) {
        stand_in.waiting_since = monotonic_seconds();
        pthread_mutex_unlock(&stand_in.turn);
    } else {
        pthread_mutex_lock(&stand_in.turn);
    }
}

/* Nothing that is unflushed has been acknowledged, so this loses nothing. */
static _Noreturn void exit_now(void)
{
    log_warning("stopping without waiting any longer for the database");
    _exit(EXIT_SUCCESS);
}

/* `stopping` is the seconds since a stop was asked for. */
static bool serve_if_needed(struct runtime *runtime, double stopping)
{
    double seconds = monotonic_seconds() - stand_in.waiting_since;
    bool is_server = runtime->settings->store.postgresql;
    bool is_lost = is_server && !runtime->is_active && runtime->counters.store_failing;

    if (is_server && service_is_asked_to_stop() && stopping >= LONGEST_STOP_SECONDS)
        exit_now();
    /* A local store is left to close, however slowly, so that it ends up in one file. */
    if ((seconds < LONG_WAIT_SECONDS && !is_lost) || (!stand_in.http && !is_server))
        return false;
    if (service_is_asked_to_stop() && (seconds >= STOP_SECONDS || !runtime->is_active))
        exit_now();
    if (!stand_in.http)
        return false;
    runtime->stalled_seconds = seconds;
    http_serve(stand_in.http);
    control_serve_only(stand_in.control, "status");
    runtime->stalled_seconds = 0;
    /* A restart cannot mend a server. A local disk that hangs is left to the watchdog. */
    if (is_server)
        service_feed_watchdog();
    return true;
}

static void *watch(UNUSED void *context)
{
    struct pollfd end = {stand_in.end_fd, POLLIN};
    bool is_serving = false;
    double last_running = monotonic_seconds(); /* when no stop had yet been asked for */

    while (poll(&end, 1, is_serving ? SERVING_MS : WATCHING_MS) <= 0) {
        is_serving = false;
        if (!service_is_asked_to_stop())
            last_running = monotonic_seconds();
        if (pthread_mutex_trylock(&stand_in.turn) != 0)
            continue;
        is_serving = serve_if_needed(stand_in.runtime, monotonic_seconds() - last_running);
        pthread_mutex_unlock(&stand_in.turn);
    }
    return NULL;
}

bool stand_in_start(struct runtime *runtime, struct http *http, struct control *control,
                    struct error *err)
{
    stand_in.runtime = runtime;
    stand_in.http = http;
    stand_in.control = control;
    pthread_mutex_lock(&stand_in.turn);
    stand_in.end_fd = eventfd(0, EFD_CLOEXEC);
    if (stand_in.end_fd >= 0 && !thread_start_helper(&stand_in.thread, watch, NULL)) {
        close(stand_in.end_fd);
        stand_in.end_fd = -1;
    }
    db_watch_waits(on_wait);
    return stand_in.end_fd >= 0 || FAIL(err, "cannot start a thread");
}

void stand_in_stop_serving(void)
{
    stand_in.http = NULL;
}

void stand_in_stop(void)
{
    db_watch_waits(NULL);
    if (stand_in.end_fd >= 0) {
        eventfd_write(stand_in.end_fd, 1);
        pthread_join(stand_in.thread, NULL);
        close(stand_in.end_fd);
    }
    pthread_mutex_unlock(&stand_in.turn);
}
