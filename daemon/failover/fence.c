#include "daemon/failover/fence.h"

#include "base/memory.h"
#include "database/lock.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <time.h>

/* Less than the silence after which a standby takes over. */
enum { LONGEST_RESENDING_MS = 10000 };

static volatile sig_atomic_t sending_on = -1;

/* The kernel must not go on trying to deliver for a daemon that is dead, frozen or replaced. */
void fence_prepare(const struct runtime *runtime, const struct connection *connection)
{
    int fd = connection_socket(connection);

    if (!runtime->settings->store.postgresql)
        return;
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){LONGEST_RESENDING_MS}, sizeof(int));
}

static void on_lease_end(UNUSED int number)
{
    int saved = errno;

    if (sending_on >= 0)
        shutdown(sending_on, SHUT_RDWR);
    errno = saved;
}

/* By the lease's clock. 0 clears it. */
static void set_alarm(double time)
{
    static timer_t timer;
    static bool is_made;
    struct itimerspec when = {.it_value.tv_sec = (time_t)time};

    if (!is_made) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_lease_end, .sa_flags = SA_RESTART},
                  NULL);
        if (timer_create(LEASE_CLOCK, NULL, &timer) != 0)
            out_of_memory();
        is_made = true;
    }
    when.it_value.tv_nsec = (long)((time - (double)when.it_value.tv_sec) * 1e9);
    timer_settime(timer, TIMER_ABSTIME, &when, NULL);
}

/* The process may be frozen between its look at the clock and its write. Then the alarm is the
 * first thing that it meets on waking, and the write fails. */
bool fence_send(const struct runtime *runtime, struct store *store, struct connection *connection,
                struct text message)
{
    if (!runtime->settings->store.postgresql) {
        connection_send(connection, message);
        return true;
    }

    double end = db_lease_end(store_database(store));
    struct error reported_by_poll;

    if (!store_check(store, &reported_by_poll) || lease_clock() >= end)
        return false;
    sending_on = connection_socket(connection);
    set_alarm(end);

    bool may_send = lease_clock() < end;

    if (may_send)
        connection_send(connection, message);
    sending_on = -1;
    set_alarm(0);
    return may_send;
}
