#include "base/memory.h"
#include "net/internal.h"

#include <signal.h>
#include <sys/resource.h>

/* One timer serves every deadline, so that no message has to restart one. */
static const double TICK_SECONDS = 0.25;

static void on_attend(UNUSED struct ev_loop *loop, ev_idle *watcher, UNUSED int events)
{
    struct network *network = watcher->data;
    struct connection *connection;

    while ((connection = TAILQ_FIRST(&network->waiting))) {
        TAILQ_REMOVE(&network->waiting, connection, waiting);
        connection->waits = false;
        connection_attend(connection);
    }
}

static void on_tick(UNUSED struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct network *network = timer->data;

    network->clock += TICK_SECONDS;
    for (struct connection *each = TAILQ_FIRST(&network->all); each; each = TAILQ_NEXT(each, all))
        connection_check_time(each);
}

static size_t raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return SIZE_MAX;

    struct rlimit raised = {limit.rlim_max, limit.rlim_max};

    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

struct network *network_new(struct ev_loop *loop, struct network_limits limits)
{
    struct network *network = xcalloc(1, sizeof *network);

    signal(SIGPIPE, SIG_IGN);
    network->loop = loop;
    network->limits = limits;
    network->most_descriptors = raise_descriptor_limit();
    TAILQ_INIT(&network->all);
    TAILQ_INIT(&network->waiting);
    ev_idle_init(&network->attendant, on_attend);
    ev_set_priority(&network->attendant, EV_MINPRI);
    ev_timer_init(&network->ticker, on_tick, 0, TICK_SECONDS);
    network->attendant.data = network->ticker.data = network;
    return network;
}

void network_free(struct network *network)
{
    if (!network)
        return;
    for (struct connection *each = TAILQ_FIRST(&network->all), *next; each; each = next) {
        next = TAILQ_NEXT(each, all);
        connection_close(each, NULL);
        connection_free(each);
    }
    ev_idle_stop(network->loop, &network->attendant);
    free(network);
}

void network_set_limits(struct network *network, struct network_limits limits)
{
    network->limits = limits;
}

void network_pause_intake(struct network *network, bool paused)
{
    if (network->intake_paused == paused)
        return;
    network->intake_paused = paused;
    if (paused)
        return;
    for (struct connection *each = TAILQ_FIRST(&network->all); each; each = TAILQ_NEXT(each, all))
        network_attend_to(each);
}

struct network_counts network_counts(const struct network *network)
{
    struct network_counts counts = network->counts;

    for (struct connection *each = TAILQ_FIRST(&network->all); each; each = TAILQ_NEXT(each, all))
        counts.unsent += each->accepted && connection_unsent(each);
    return counts;
}

void network_add(struct network *network, struct connection *connection)
{
    if (TAILQ_EMPTY(&network->all))
        ev_timer_again(network->loop, &network->ticker);
    TAILQ_INSERT_TAIL(&network->all, connection, all);
}

void network_remove(struct network *network, struct connection *connection)
{
    if (connection->waits)
        TAILQ_REMOVE(&network->waiting, connection, waiting);
    TAILQ_REMOVE(&network->all, connection, all);
    if (TAILQ_EMPTY(&network->all))
        ev_timer_stop(network->loop, &network->ticker);
}

void network_attend_to(struct connection *connection)
{
    struct network *network = connection->network;

    if (connection->waits)
        return;
    connection->waits = true;
    TAILQ_INSERT_TAIL(&network->waiting, connection, waiting);
    ev_feed_event(network->loop, &network->attendant, EV_IDLE);
}

bool network_is_late(const struct network *network, double since, double limit)
{
    /* `since` was read up to a tick after the clock last moved. */
    return limit > 0 && network->clock - since >= limit + TICK_SECONDS;
}
