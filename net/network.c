#include "net/network.h"

#include "base/memory.h"
#include "net/connection.h"
#include "net/state.h"

#include <signal.h>
#include <sys/resource.h>

static void on_attend(UNUSED struct ev_loop *loop, ev_idle *watcher, UNUSED int events)
{
    struct network *network = watcher->data;

    while (network->waiting) {
        struct connection *connection = network->waiting;

        DL_DELETE2(network->waiting, connection, prev_waiting, next_waiting);
        connection->waits = false;
        connection_attend(connection);
    }
}

static void on_tick(UNUSED struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct network *network = timer->data;

    network->clock += TICK_SECONDS;
    for (struct connection *each = network->all; each; each = each->next)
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
    ev_idle_init(&network->attendant, on_attend);
    ev_set_priority(&network->attendant, PRIORITY_LAST);
    ev_timer_init(&network->ticker, on_tick, 0, TICK_SECONDS);
    network->attendant.data = network->ticker.data = network;
    return network;
}

void network_free(struct network *network)
{
    if (!network)
        return;
    for (struct connection *each = network->all, *next; each; each = next) {
        next = each->next;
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
    for (struct connection *each = network->all; each; each = each->next)
        network_attend_to(each);
}

struct network_counts network_counts(const struct network *network)
{
    struct network_counts counts = network->counts;

    for (struct connection *each = network->all; each; each = each->next)
        counts.unsent += each->accepted && connection_unsent(each);
    return counts;
}
