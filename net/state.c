#include "net/state.h"

#include "base/memory.h"

#include <assert.h>

void network_attend_to(struct connection *connection)
{
    struct network *network = connection->network;

    if (connection->waits)
        return;
    connection->waits = true;
    DL_APPEND2(network->waiting, connection, prev_waiting, next_waiting);
    ev_feed_event(network->loop, &network->attendant, EV_IDLE);
}

bool network_is_late(const struct network *network, double since, double limit)
{
    /* The wait may have begun up to a tick after `since`, so allow one more. */
    return limit > 0 && network->clock - since >= limit + TICK_SECONDS;
}

struct connection *connection_new(struct network *network, const struct address *peer,
                                  struct connection_limits limits,
                                  const struct connection_events *events, void *context)
{
    struct connection *connection = xmalloc(sizeof *connection);

    *connection = (struct connection){.network = network,
                                      .events = events,
                                      .context = context,
                                      .limits = limits,
                                      .id = ++network->last_id,
                                      .peer = xstrdup(address_format(peer).text),
                                      .stream = {.fd = -1},
                                      .stage_began = network->clock};
    if (!network->all)
        ev_timer_again(network->loop, &network->ticker);
    DL_APPEND(network->all, connection);
    return connection;
}

void connection_free(struct connection *connection)
{
    struct network *network = connection->network;

    assert(connection->state == CONNECTION_CLOSED);
    if (connection->waits)
        DL_DELETE2(network->waiting, connection, prev_waiting, next_waiting);
    DL_DELETE(network->all, connection);
    if (!network->all)
        ev_timer_stop(network->loop, &network->ticker);
    mllp_reader_free(&connection->reader);
    buffer_free(&connection->unread);
    free(connection->peer);
    free(connection->cause);
    free(connection);
}
