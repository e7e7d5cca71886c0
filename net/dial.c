#include "net/dial.h"

#include "base/memory.h"
#include "net/lookup.h"
#include "net/stream.h"

#include <errno.h>
#include <unistd.h>

/* A silent address must not use up the time of the next. */
static const double SECONDS_BEFORE_NEXT_ADDRESS = 2;

struct dial {
    struct ev_loop *loop;
    struct lookup *lookup; /* NULL once it has answered */
    struct found_addresses found;
    size_t tried;
    int fd; /* of the attempt in progress, or -1 */
    ev_io connected;
    double waited; /* seconds, for the look-up or for this attempt */
    dial_done *done;
    void *context;
};

static void fail(const struct dial *dial, const char *action, const char *reason)
{
    struct error cause;

    error_set(&cause, "cannot %s: %s", action, reason);
    dial->done(dial->context, -1, cause.text);
}

static void drop_attempt(struct dial *dial)
{
    ev_io_stop(dial->loop, &dial->connected);
    if (dial->fd >= 0)
        close(dial->fd);
    dial->fd = -1;
}

static bool start_attempt(struct dial *dial, const union socket_address *address)
{
    dial->fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (dial->fd < 0)
        return false;
    socket_tune(dial->fd);
    if (connect(dial->fd, &address->any, socket_address_size(address)) != 0 && errno != EINPROGRESS)
        return false;
    dial->waited = 0;
    ev_io_set(&dial->connected, dial->fd, EV_WRITE);
    ev_io_start(dial->loop, &dial->connected);
    return true;
}

/* `failure` is the errno of the attempt before. */
static void try_next_address(struct dial *dial, int failure)
{
    while (dial->tried < dial->found.count) {
        drop_attempt(dial);
        if (start_attempt(dial, &dial->found.items[dial->tried++]))
            return;
        /* Report the earlier failure: a refusal is more use than "this machine has no IPv6". */
        failure = failure ? failure : errno;
    }
    fail(dial, "connect", strerror(failure));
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
    struct dial *dial = watcher->data;
    int fd = dial->fd, failure = 0;
    socklen_t size = sizeof failure;

    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &size) != 0)
        failure = errno;
    if (!failure && is_connected_to_itself(fd, &dial->found.items[dial->tried - 1]))
        failure = ECONNREFUSED;
    if (failure) {
        try_next_address(dial, failure);
        return;
    }
    dial->fd = -1;
    dial->done(dial->context, fd, NULL);
}

static void on_found(void *context, const struct found_addresses *found)
{
    struct dial *dial = context;

    dial->found = *found;
    lookup_free(dial->lookup);
    dial->lookup = NULL;
    if (dial->found.count)
        try_next_address(dial, 0);
    else
        fail(dial, "look up the name", dial->found.failure);
}

struct dial *dial_start(struct ev_loop *loop, const struct address *address, dial_done *done,
                        void *context)
{
    struct dial *dial = xmalloc(sizeof *dial);

    *dial = (struct dial){.loop = loop, .fd = -1, .done = done, .context = context};
    ev_init(&dial->connected, on_connected);
    dial->connected.data = dial;
    dial->lookup = lookup_start(loop, address, on_found, dial);
    return dial;
}

void dial_tick(struct dial *dial, double seconds, double limit)
{
    struct error reason;

    if (dial->tried < dial->found.count)
        limit = SECONDS_BEFORE_NEXT_ADDRESS;
    /* The wait began part way through its first tick, so this one is counted only afterwards. */
    if (limit <= 0 || dial->waited < limit) {
        dial->waited += seconds;
    } else if (dial->lookup) {
        error_set(&reason, "no answer in %g seconds", limit);
        fail(dial, "look up the name", reason.text);
    } else {
        try_next_address(dial, ETIMEDOUT);
    }
}

void dial_free(struct dial *dial)
{
    if (!dial)
        return;
    lookup_free(dial->lookup);
    drop_attempt(dial);
    free(dial);
}
