#include "control/client.h"

#include "base/memory.h"
#include "control/wire.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

struct control_client {
    int fd;
    struct buffer in, out;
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

void control_disconnect(struct control_client *client)
{
    if (!client)
        return;
    close(client->fd);
    buffer_free(&client->in);
    buffer_free(&client->out);
    free(client);
}

static bool transfer(struct control_client *client, struct text *unsent, int seconds,
                     struct error *err)
{
    struct pollfd watched = {client->fd, unsent->length ? POLLOUT : POLLIN};

    if (poll(&watched, 1, seconds ? seconds * 1000 : -1) == 0)
        return FAIL(err, "acuityd has not answered for %d seconds", seconds);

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
        if (!transfer(client, &unsent, seconds, err))
            return false;
    }
    if (!text_starts_with(frame, TEXT("+")))
        return FAIL(err, "%.*s", TEXT_ARGS(text_skip(frame, 1)));
    buffer_add(reply, text_skip(frame, 1));
    return true;
}
