#include "net/lookup.h"

#include "base/memory.h"

#include <ares.h>
#include <stdlib.h>
#include <string.h>

enum { QUERY_TIMEOUT_MS = 2000 };
static const double RETRY_CHECK_SECONDS = 0.1;

/* Each has its own channel, so it sees the present resolv.conf and can be cancelled alone. */
struct lookup {
    struct ev_loop *loop;
    ares_channel channel;
    ev_io sockets[ARES_GETSOCK_MAXNUM];
    ev_timer timer;
    uint16_t port;
    bool uses_library, answered;
    struct found_addresses found;
    void (*done)(void *context, const struct found_addresses *found);
    void *context;
};

/* c-ares may answer from inside any of its calls, where its channel cannot be destroyed. */
static void answer_from_loop(struct lookup *lookup)
{
    lookup->answered = true;
    ev_feed_event(lookup->loop, &lookup->timer, EV_TIMER);
}

static void on_answer(void *context, int status, UNUSED int timeouts, struct ares_addrinfo *answer)
{
    struct lookup *lookup = context;
    struct found_addresses *found = &lookup->found;

    found->failure = ares_strerror(status ? status : ARES_ENODATA);
    for (const struct ares_addrinfo_node *node = answer ? answer->nodes : NULL;
         node && found->count < MOST_ADDRESSES; node = node->ai_next) {
        union socket_address *address = &found->items[found->count++];

        memcpy(address, node->ai_addr, LESSER(node->ai_addrlen, sizeof *address));
        if (node->ai_family == AF_INET6)
            address->v6.sin6_port = htons(lookup->port);
        else
            address->v4.sin_port = htons(lookup->port);
    }
    if (answer)
        ares_freeaddrinfo(answer);
    answer_from_loop(lookup);
}

static void on_socket(UNUSED struct ev_loop *loop, ev_io *watcher, int events)
{
    struct lookup *lookup = watcher->data;

    ares_process_fd(lookup->channel, events & EV_READ ? watcher->fd : ARES_SOCKET_BAD,
                    events & EV_WRITE ? watcher->fd : ARES_SOCKET_BAD);
}

static void watch_socket(void *context, ares_socket_t fd, int readable, int writable)
{
    struct lookup *lookup = context;
    ev_io *spare = NULL;

    for (ev_io *watcher = lookup->sockets; watcher < lookup->sockets + COUNT_OF(lookup->sockets);
         watcher++) {
        if (ev_is_active(watcher) && watcher->fd == fd)
            ev_io_stop(lookup->loop, watcher);
        if (!ev_is_active(watcher))
            spare = watcher;
    }
    if (spare && (readable || writable)) {
        ev_io_init(spare, on_socket, fd, (readable ? EV_READ : 0) | (writable ? EV_WRITE : 0));
        spare->data = lookup;
        ev_io_start(lookup->loop, spare);
    }
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct lookup *lookup = timer->data;
    struct found_addresses found = lookup->found;

    if (!lookup->answered) {
        ares_process_fd(lookup->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
        return;
    }
    ev_timer_stop(loop, timer);
    lookup->done(lookup->context, &found);
}

static void ask(struct lookup *lookup, const char *name)
{
    struct ares_options options = {
        .timeout = QUERY_TIMEOUT_MS, .sock_state_cb = watch_socket, .sock_state_cb_data = lookup};
    struct ares_addrinfo_hints hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    int status = ares_library_init(ARES_LIB_INIT_ALL); /* which counts its users */

    lookup->uses_library = status == ARES_SUCCESS;
    if (status == ARES_SUCCESS)
        status = ares_init_options(&lookup->channel, &options,
                                   ARES_OPT_TIMEOUTMS | ARES_OPT_SOCK_STATE_CB);
    if (status == ARES_SUCCESS)
        ares_getaddrinfo(lookup->channel, name, NULL, &hints, on_answer, lookup);
    else
        on_answer(lookup, status, 0, NULL);
}

struct lookup *lookup_start(struct ev_loop *loop, const struct address *address,
                            void (*done)(void *context, const struct found_addresses *found),
                            void *context)
{
    struct lookup *lookup = xmalloc(sizeof *lookup);

    *lookup =
        (struct lookup){.loop = loop, .port = address->port, .done = done, .context = context};
    ev_timer_init(&lookup->timer, on_timer, RETRY_CHECK_SECONDS, RETRY_CHECK_SECONDS);
    lookup->timer.data = lookup;
    ev_timer_start(loop, &lookup->timer);
    if (address_to_socket(address, &lookup->found.items[0])) {
        lookup->found.count = 1;
        answer_from_loop(lookup);
    } else {
        ask(lookup, address->host);
    }
    return lookup;
}

void lookup_free(struct lookup *lookup)
{
    if (!lookup)
        return;
    if (lookup->channel)
        ares_destroy(lookup->channel);
    if (lookup->uses_library)
        ares_library_cleanup();
    for (size_t i = 0; i < COUNT_OF(lookup->sockets); i++)
        ev_io_stop(lookup->loop, &lookup->sockets[i]);
    ev_timer_stop(lookup->loop, &lookup->timer);
    free(lookup);
}
