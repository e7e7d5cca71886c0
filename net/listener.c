#include "net/listener.h"

#include "base/memory.h"
#include "net/shedding.h"

#include <errno.h>
#include <unistd.h>

/* Few enough that a newcomer is read before a flood behind it can push it out. */
enum { ACCEPTS_AT_ONCE = 16 };
static const double REST_SECONDS = 0.1;

struct listener {
    struct network *network;
    struct address address;
    struct allow_list allow;
    struct connection_limits limits;
    struct tls_context *tls;
    const struct connection_events *events;
    void *context;
    ev_io ready;
    ev_timer rest;
};

static void admit(struct listener *listener, int fd, const union socket_address *peer)
{
    struct network *network = listener->network;
    struct address address = address_of_socket(peer);
    struct connection *connection =
        connection_new(network, &address, listener->limits, listener->events, listener->context);

    connection->stream.fd = fd;
    if (!allow_list_allows(&listener->allow, peer)) {
        connection_close(connection, "its address is not in the listener's allow list");
    } else if (shedding_is_full(network) && !shedding_make_room(network)) {
        connection_close(connection, "the limit on connections is reached, and all are at work");
    } else {
        connection->accepted = true;
        connection->listener = listener;
        network->counts.accepted++;
        stream_use_tls(&connection->stream, listener->tls, NULL);
        connection_start(connection);
    }
}

/* The socket stays readable while nothing can be accepted, so watching it would spin. */
static void rest(struct listener *listener)
{
    ev_io_stop(listener->network->loop, &listener->ready);
    ev_timer_set(&listener->rest, REST_SECONDS, 0);
    ev_timer_start(listener->network->loop, &listener->rest);
}

static void on_rested(struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct listener *listener = timer->data;

    ev_io_start(loop, &listener->ready);
}

static void on_ready(UNUSED struct ev_loop *loop, ev_io *watcher, UNUSED int events)
{
    struct listener *listener = watcher->data;

    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        union socket_address peer = {0};
        socklen_t size = sizeof peer;
        int fd = accept4(watcher->fd, &peer.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd < 0) {
            bool no_descriptor = errno == EMFILE || errno == ENFILE;

            /* With no descriptor left, accept fails even if nobody is waiting. Only on the first
             * try is it certain that somebody is, and so worth making room. */
            if (i == 0 && errno != EAGAIN && errno != ECONNABORTED &&
                !(no_descriptor && shedding_make_room(listener->network)))
                rest(listener);
            return;
        }
        admit(listener, fd, &peer);
        if (shedding_is_full(listener->network))
            return;
    }
}

int listening_socket(struct address *address, struct error *err)
{
    union socket_address local;

    if (!address_to_socket(address, &local)) {
        error_set(err, "cannot listen on %s: not an IP address", address_format(address).text);
        return -1;
    }

    int fd = socket(local.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    socklen_t size = socket_address_size(&local);
    int on = 1;

    if (fd >= 0) {
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
        /* So that [::] and 0.0.0.0 mean the same on every machine, and can both be listed. */
        if (local.any.sa_family == AF_INET6)
            setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
        socket_tune(fd);
    }
    if (fd < 0 || bind(fd, &local.any, size) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &local.any, &size) != 0) {
        const char *cause = strerror(errno);

        error_set(err, "cannot listen on %s: %s", address_format(address).text, cause);
        if (fd >= 0)
            close(fd);
        return -1;
    }
    address->port = address_of_socket(&local).port;
    return fd;
}

struct listener *listener_open(struct network *network, const struct listener_config *config,
                               struct tls_context *tls, const struct connection_events *events,
                               void *context, struct error *err)
{
    struct address address = config->address;
    int fd = listening_socket(&address, err);

    if (fd < 0)
        return NULL;

    struct listener *listener = xmalloc(sizeof *listener);

    *listener = (struct listener){
        .network = network, .address = address, .events = events, .context = context};
    listener_update(listener, config, tls);
    ev_io_init(&listener->ready, on_ready, fd, EV_READ);
    ev_set_priority(&listener->ready, PRIORITY_LISTENER);
    ev_init(&listener->rest, on_rested);
    listener->ready.data = listener->rest.data = listener;
    ev_io_start(network->loop, &listener->ready);
    return listener;
}

/* The listener's next connection, or its first after NULL. */
static struct connection *next_of(const struct listener *listener, struct connection *after)
{
    struct connection *each = after ? after->next : listener->network->all;

    while (each && each->listener != listener)
        each = each->next;
    return each;
}

void listener_update(struct listener *listener, const struct listener_config *config,
                     struct tls_context *tls)
{
    struct tls_context *old = listener->tls;

    listener->tls = tls_context_share(tls);
    tls_context_free(old);
    listener->allow.count = 0;
    for (size_t i = 0; i < config->allow.count; i++)
        LIST_APPEND(&listener->allow, config->allow.items[i]);
    listener->limits = config->limits;
    for (struct connection *each = NULL; (each = next_of(listener, each));)
        connection_set_limits(each, config->limits);
}

void listener_close(struct listener *listener)
{
    if (!listener)
        return;
    for (struct connection *each = NULL; (each = next_of(listener, each));)
        each->listener = NULL;
    ev_io_stop(listener->network->loop, &listener->ready);
    ev_timer_stop(listener->network->loop, &listener->rest);
    close(listener->ready.fd);
    tls_context_free(listener->tls);
    free(listener->allow.items);
    free(listener);
}

void listener_finish_connections(struct listener *listener)
{
    for (struct connection *each = NULL; (each = next_of(listener, each));)
        connection_finish(each);
}

const struct address *listener_address(const struct listener *listener)
{
    return &listener->address;
}

size_t listener_connection_count(const struct listener *listener)
{
    size_t count = 0;

    for (struct connection *each = NULL; (each = next_of(listener, each));)
        count += !connection_is_closed(each);
    return count;
}
