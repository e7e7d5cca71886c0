#include "base/memory.h"
#include "net/internal.h"
#include "net/lookup.h"

#include <errno.h>
#include <unistd.h>

/* A silent address must not use up the time of the next. */
static const double SECONDS_BEFORE_NEXT_ADDRESS = 2;

struct dial {
    struct lookup *lookup; /* NULL once it has answered */
    struct found_addresses found;
    size_t tried;
    ev_io connected;
};

static void drop_attempt(struct connection *connection)
{
    ev_io_stop(connection->network->loop, &connection->dial->connected);
    if (connection->stream.fd >= 0)
        close(connection->stream.fd);
    connection->stream.fd = -1;
}

static bool start_attempt(struct connection *connection, const union socket_address *address)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    connection->stream.fd = fd;
    if (fd < 0)
        return false;
    socket_tune(fd);
    if (connect(fd, &address->any, socket_address_size(address)) != 0 && errno != EINPROGRESS)
        return false;
    connection->stage_began = connection->network->clock;
    ev_io_set(&connection->dial->connected, fd, EV_WRITE);
    ev_io_start(connection->network->loop, &connection->dial->connected);
    return true;
}

/* `failure` is the errno of the attempt before. */
static void try_next_address(struct connection *connection, int failure)
{
    struct dial *dial = connection->dial;

    while (dial->tried < dial->found.count) {
        drop_attempt(connection);
        if (start_attempt(connection, &dial->found.items[dial->tried++]))
            return;
        /* That this machine has no IPv6 says less than an earlier refusal does. */
        failure = failure ? failure : errno;
    }
    connection_fail(connection, "cannot connect: %s", strerror(failure));
}

/* Dialling a closed local port can pick that port as its own, and would read its own messages. */
static bool is_connected_to_itself(int fd, const union socket_address *peer)
{
    union socket_address own = {0};
    socklen_t size = sizeof own;

    return getsockname(fd, &own.any, &size) == 0 && memcmp(&own, peer, size) == 0;
}

static void on_connected(UNUSED struct ev_loop *loop, ev_io *watcher, UNUSED int events)
{
    struct connection *connection = watcher->data;
    const struct dial *dial = connection->dial;
    int failure = 0;
    socklen_t size = sizeof failure;

    if (getsockopt(watcher->fd, SOL_SOCKET, SO_ERROR, &failure, &size) != 0)
        failure = errno;
    if (!failure && is_connected_to_itself(watcher->fd, &dial->found.items[dial->tried - 1]))
        failure = ECONNREFUSED;
    if (failure) {
        try_next_address(connection, failure);
        return;
    }
    dial_free(connection);
    connection_start(connection);
}

static void on_found(void *context, const struct found_addresses *found)
{
    struct connection *connection = context;
    struct dial *dial = connection->dial;

    dial->found = *found;
    lookup_free(dial->lookup);
    dial->lookup = NULL;
    if (found->count)
        try_next_address(connection, 0);
    else
        connection_fail(connection, "cannot look up the name: %s", found->failure);
}

struct connection *connection_dial(struct network *network, const struct address *address,
                                   struct tls_context *tls, struct connection_limits limits,
                                   const struct connection_events *events, void *context)
{
    struct connection *connection = connection_new(network, address, limits, events, context);
    struct dial *dial = xcalloc(1, sizeof *dial);

    connection->state = CONNECTION_DIALLING;
    connection->dial = dial;
    stream_use_tls(&connection->stream, tls, address);
    ev_init(&dial->connected, on_connected);
    dial->connected.data = connection;
    dial->lookup = lookup_start(network->loop, address, on_found, connection);
    return connection;
}

void dial_check_time(struct connection *connection)
{
    const struct dial *dial = connection->dial;
    bool has_more = dial->tried < dial->found.count;
    double limit = has_more ? SECONDS_BEFORE_NEXT_ADDRESS : connection->limits.handshake_seconds;

    if (!network_is_late(connection->network, connection->stage_began, limit))
        return;
    if (dial->lookup)
        connection_fail(connection, "cannot look up the name: no answer in %g seconds", limit);
    else
        try_next_address(connection, ETIMEDOUT);
}

void dial_free(struct connection *connection)
{
    struct dial *dial = connection->dial;

    if (!dial)
        return;
    lookup_free(dial->lookup);
    ev_io_stop(connection->network->loop, &dial->connected);
    free(dial);
    connection->dial = NULL;
}
