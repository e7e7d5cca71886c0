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
    double waiting_since;
    struct runtime *runtime;
    struct http *http;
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

static bool serve_if_needed(struct runtime *runtime)
{
    double seconds = monotonic_seconds() - stand_in.waiting_since;
    bool is_lost = runtime->settings->store.postgresql && !runtime->is_active &&
                   runtime->counters.store_failing;

    if (seconds < LONG_WAIT_SECONDS && !is_lost)
        return false;
    /* Nothing that is unflushed has been acknowledged, so this loses nothing. */
    if (service_is_asked_to_stop() && (seconds >= STOP_SECONDS || !runtime->is_active)) {
        log_warning("stopping without waiting any longer for the database");
        _exit(EXIT_SUCCESS);
    }
    runtime->stalled_seconds = seconds;
    http_serve(stand_in.http);
    control_serve_only(stand_in.control, "status");
    runtime->stalled_seconds = 0;
    /* A restart cannot mend a server. A local disk that hangs is left to the watchdog. */
    if (runtime->settings->store.postgresql)
        service_feed_watchdog();
    return true;
}

static void *watch(UNUSED void *context)
{
    struct pollfd end = {stand_in.end_fd, POLLIN};
    bool is_serving = false;

    while (poll(&end, 1, is_serving ? SERVING_MS : WATCHING_MS) <= 0) {
        is_serving = false;
        if (pthread_mutex_trylock(&stand_in.turn) != 0)
            continue;
        is_serving = serve_if_needed(stand_in.runtime);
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
