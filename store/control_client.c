/* control_client.c - asks the daemon, or a server in this process if no daemon is running. */
#include "base/memory.h"
#include "store/control_wire.h"
#include "store/files.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024 };

struct control_client {
    int fd;
    struct buffer in, out;

    /* Only with no daemon. */
    struct store *store;
    struct scoring_config scoring;
    struct engine *engine;
    struct control *server;
};

struct control_client *control_connect(const char *state_dir, bool *stopped, struct error *err)
{
    int fd = control_socket(state_dir, false);

    *stopped = fd < 0 && (errno == ENOENT || errno == ECONNREFUSED);
    if (fd < 0) {
        error_set(err, "cannot reach acuityd in %s: %s", state_dir,
                  *stopped ? "it is not running" : strerror(errno));
        return NULL;
    }

    struct control_client *client = xcalloc(1, sizeof *client);

    client->fd = fd;
    return client;
}

static bool serve_here(struct control_client *client, uint64_t config_digest, struct error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(err, "cannot open a socket: %s", strerror(errno));
    client->fd = ends[0];
    client->server = control_adopt(client->store, ends[1], err);
    if (!client->server)
        return false;
    if (client->scoring.history_since == NO_TIME)
        client->scoring.history_since = store_first_live_day(client->store, time(NULL));
    client->engine = engine_new(&client->scoring, store_records(client->store));
    control_set_engine(client->server, client->engine, config_digest);
    return true;
}

struct control_client *control_connect_or_open(const struct store_config *config,
                                               const struct scoring_config *scoring,
                                               uint64_t config_digest, bool create,
                                               struct error *err)
{
    bool stopped = false;
    struct control_client *client = control_connect(config->state_dir, &stopped, err);

    if (!stopped)
        return client;
    if (!create && !files_exist(config->state_dir)) {
        error_set(err, "there is no store in %s", config->state_dir);
        return NULL;
    }
    client = xmalloc(sizeof *client);
    *client = (struct control_client){-1, .store = store_open(config, err), .scoring = *scoring};
    if (client->store && serve_here(client, config_digest, err))
        return client;
    control_disconnect(client);
    return NULL;
}

void control_disconnect(struct control_client *client)
{
    if (!client)
        return;
    control_close(client->server);
    store_close(client->store);
    if (client->engine)
        engine_free(client->engine);
    if (client->fd >= 0)
        close(client->fd);
    buffer_free(&client->in);
    buffer_free(&client->out);
    free(client);
}

static bool transfer(struct control_client *client, struct text *unsent, struct error *err)
{
    ssize_t length =
        unsent->length
            ? send(client->fd, unsent->at, unsent->length, MSG_DONTWAIT | MSG_NOSIGNAL)
            : recv(client->fd, buffer_reserve(&client->in, READ_SIZE), READ_SIZE, MSG_DONTWAIT);

    if (length == 0 || (length < 0 && errno != EAGAIN))
        return FAIL(err, "acuityd stopped before it had answered");
    if (length > 0 && unsent->length)
        *unsent = text_skip(*unsent, (size_t)length);
    else if (length > 0)
        client->in.length += (size_t)length;
    return true;
}

static bool make_progress(struct control_client *client, struct text *unsent, int seconds,
                          struct error *err)
{
    struct pollfd watched[] = {
        {client->fd, unsent->length ? POLLOUT : POLLIN},
        {client->server ? control_fd(client->server) : -1, POLLIN},
        {client->server ? store_fd(client->store) : -1, POLLIN},
    };

    if (poll(watched, COUNT_OF(watched), seconds ? seconds * 1000 : -1) == 0)
        return FAIL(err, "acuityd has not answered for %d seconds", seconds);
    if (watched[1].revents)
        control_poll(client->server);
    if (watched[2].revents && !store_poll(client->store, err))
        return false;
    return !watched[0].revents || transfer(client, unsent, err);
}

bool control_ask(struct control_client *client, const char *name, struct text body, int seconds,
                 struct buffer *reply, struct error *err)
{
    struct text frame;

    reply->length = client->in.length = client->out.length = 0;
    pack_text(reply, text_of(name));
    frame_add(&client->out, buffer_text(reply), body);
    reply->length = 0;

    struct text unsent = buffer_text(&client->out);

    while (!frame_find(buffer_text(&client->in), &frame)) {
        if (!make_progress(client, &unsent, seconds, err))
            return false;
    }
    if (!text_starts_with(frame, TEXT("+")))
        return FAIL(err, "%.*s", TEXT_ARGS(text_skip(frame, 1)));
    buffer_add(reply, text_skip(frame, 1));
    return true;
}

bool control_ask_counts(struct control_client *client, const char *name, struct text body,
                        void *counts, size_t size, struct error *err)
{
    struct buffer reply = {0};
    bool answered = control_ask(client, name, body, 0, &reply, err) &&
                    (reply.length == size || FAIL(err, OTHER_VERSION));

    if (answered)
        memcpy(counts, reply.bytes, size);
    buffer_free(&reply);
    return answered;
}
