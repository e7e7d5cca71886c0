#include "daemon/service.h"

#include "base/clock.h"
#include "base/log.h"
#include "daemon/crash_guard.h"

#include <signal.h>
#include <stdatomic.h>
#include <systemd/sd-daemon.h>

/* Often enough that a slow flush is not taken for a hang. */
enum { CHECKS_PER_WATCHDOG_PERIOD = 4 };

static struct {
    ev_timer watchdog, second;
    uint64_t seconds;
    double next_feeding;
} service;

static atomic_bool has_stop_signal;

/* This timer shows that the loop is alive, and so that no flush has hung. */
static void on_watchdog(UNUSED struct ev_loop *loop, UNUSED ev_timer *watcher, UNUSED int events)
{
    sd_notify(0, "WATCHDOG=1");
}

void service_feed_watchdog(void)
{
    if (!ev_is_active(&service.watchdog) || monotonic_seconds() < service.next_feeding)
        return;
    service.next_feeding = monotonic_seconds() + service.watchdog.repeat;
    sd_notify(0, "WATCHDOG=1");
}

static void on_second(UNUSED struct ev_loop *loop, UNUSED ev_timer *watcher, UNUSED int events)
{
    crash_guard_tick();
    if (++service.seconds % LOG_PERIOD_SECONDS == 0)
        log_end_period();
}

void service_start(struct ev_loop *loop)
{
    uint64_t microseconds = 0;

    ev_timer_init(&service.second, on_second, 0, 1);
    ev_timer_start(loop, &service.second);

    if (sd_watchdog_enabled(0, &microseconds) > 0) {
        ev_timer_init(&service.watchdog, on_watchdog, 0,
                      (double)microseconds / 1e6 / CHECKS_PER_WATCHDOG_PERIOD);
        ev_timer_start(loop, &service.watchdog);
    }
}

void service_stop(struct ev_loop *loop)
{
    ev_timer_stop(loop, &service.watchdog);
    ev_timer_stop(loop, &service.second);
}

void service_say_ready(const char *status)
{
    sd_notifyf(0, "READY=1\nSTATUS=%s", status);
}

void service_say_status(const char *status)
{
    sd_notifyf(0, "STATUS=%s", status);
}

void service_say_reloading(void)
{
    sd_notify(0, "RELOADING=1");
}

void service_say_stopping(void)
{
    sd_notify(0, "STOPPING=1\nSTATUS=Stopping");
}

/* The time allowed must cover the last flush of a large store, during which nothing is said. */
bool service_say_upgrading(int percent)
{
    sd_notifyf(0, "STATUS=Upgrading the store: %d%%\nEXTEND_TIMEOUT_USEC=600000000", percent);
    return !service_is_asked_to_stop();
}

static void on_stop_signal(int number)
{
    has_stop_signal = true;
    ev_feed_signal(number);
}

void service_note_stop_signals(void)
{
    const struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};

    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

/* A signal stays pending while the loop's thread is stuck on a disk. */
bool service_is_asked_to_stop(void)
{
    sigset_t pending;

    return has_stop_signal || (sigpending(&pending) == 0 &&
                               (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT)));
}
