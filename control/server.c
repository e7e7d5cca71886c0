#include "control/server.h"

#include "base/memory.h"
#include "control/client.h"
#include "control/wire.h"

#include <errno.h>
#include <ev.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

static const double PAUSE_SECONDS = 0.1;

struct request {
    const char *name;
    control_handler handler;
    void *context;
};

/* It has one request at a time: it is read until that is whole, and then written to. */
struct client {
    ev_io socket;
    struct control *control;
    struct buffer in, out;
    bool is_being_served;
    struct client *prev, *next;
};

struct control {
    struct ev_loop *loop;
    struct buffer path;
    ev_io listener;
    ev_timer pause;
    struct client *clients;
    size_t client_count;
    struct {
        struct request *items;
        size_t count, capacity;
    } requests;
};

static void end_client(struct control *control, struct client *client)
{
    ev_io_stop(control->loop, &client->socket);
    close(client->socket.fd);
    DL_DELETE(control->clients, client);
    control->client_count--;
    buffer_free(&client->in);
    buffer_free(&client->out);
    free(client);
}

bool control_dispatch(void *context, struct text name, struct text body, struct buffer *reply,
                      struct error *err)
{
    const struct control *control = context;

    for (size_t i = 0; i < control->requests.count; i++) {
        const struct request *request = &control->requests.items[i];

        if (text_is(name, request->name))
            return request->handler(request->context, body, reply, err);
    }
    return FAIL(err, OTHER_VERSION);
}

static void serve(struct client *client, struct text name, struct text body)
{
    struct buffer reply = {0};
    struct error err;

    client->is_being_served = true;

    bool succeeded = control_dispatch(client->control, name, body, &reply, &err);

    client->is_being_served = false;
    frame_add(&client->out, succeeded ? TEXT("+") : TEXT("-"),
              succeeded ? buffer_text(&reply) : text_of(err.text));
    buffer_free(&reply);
    client->in.length = 0;
}

/* `only` is the one name to serve, or NULL for any. */
static void attend(struct client *client, const char *only)
{
    struct ev_loop *loop = client->control->loop;
    ev_io *socket = &client->socket;
    bool sending = client->out.length;
    ssize_t length = sending
                         ? send(socket->fd, client->out.bytes, client->out.length, MSG_NOSIGNAL)
                         : recv(socket->fd, buffer_reserve(&client->in, READ_SIZE), READ_SIZE, 0);
    struct text frame;

    if (length == 0 || (length < 0 && errno != EAGAIN) || client->in.length > LARGEST_FRAME) {
        end_client(client->control, client);
        return;
    }
    if (length > 0 && sending)
        buffer_drop(&client->out, (size_t)length);
    else if (length > 0)
        client->in.length += (size_t)length;
    if (frame_find(buffer_text(&client->in), &frame)) {
        struct unpacker in = {frame};
        struct text name = unpack_text(&in);

        if (only && !text_is(name, only)) {
            ev_feed_event(loop, socket, EV_READ);
            return;
        }
        serve(client, name, in.rest);
    }
    ev_io_stop(loop, socket);
    ev_io_set(socket, socket->fd, client->out.length ? EV_WRITE : EV_READ);
    ev_io_start(loop, socket);
}

static void on_client(UNUSED struct ev_loop *loop, ev_io *socket, UNUSED int events)
{
    attend(socket->data, NULL);
}

static void add_client(struct control *control, int fd)
{
    struct client *client = xcalloc(1, sizeof *client);

    client->control = control;
    ev_io_init(&client->socket, on_client, fd, EV_READ);
    client->socket.data = client;
    ev_io_start(control->loop, &client->socket);
    DL_APPEND(control->clients, client);
    control->client_count++;
}

static void on_listener(struct ev_loop *loop, ev_io *listener, UNUSED int events)
{
    struct control *control = listener->data;
    int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (fd >= 0 && control->client_count < MOST_CLIENTS) {
        add_client(control, fd);
    } else if (fd >= 0) {
        close(fd);
    } else if (errno != EAGAIN) {
        /* With no descriptor to spare, the loop would spin. */
        ev_io_stop(loop, listener);
        ev_timer_set(&control->pause, PAUSE_SECONDS, 0);
        ev_timer_start(loop, &control->pause);
    }
}

static void on_pause_over(struct ev_loop *loop, ev_timer *pause, UNUSED int events)
{
    ev_io_start(loop, &((struct control *)pause->data)->listener);
}

void control_serve_only(struct control *control, const char *name)
{
    if (!ev_is_active(&control->pause))
        on_listener(control->loop, &control->listener, EV_READ);
    for (struct client *client = control->clients, *next = NULL; client; client = next) {
        next = client->next;
        if (!client->is_being_served)
            attend(client, name);
    }
}

struct control *control_listen(struct ev_loop *loop, const char *state_dir, struct error *err)
{
    int fd = control_socket(state_dir, true);

    if (fd < 0) {
        error_set(err, "cannot listen on %s/" CONTROL_FILE ": %s", state_dir, strerror(errno));
        return NULL;
    }

    struct control *control = xcalloc(1, sizeof *control);

    control->loop = loop;
    buffer_printf(&control->path, "%s/" CONTROL_FILE, state_dir);
    ev_io_init(&control->listener, on_listener, fd, EV_READ);
    ev_init(&control->pause, on_pause_over);
    control->listener.data = control->pause.data = control;
    ev_io_start(loop, &control->listener);
    return control;
}

void control_close(struct control *control)
{
    if (!control)
        return;
    for (struct client *client = control->clients, *next = NULL; client; client = next) {
        next = client->next;
        end_client(control, client);
    }
    ev_timer_stop(control->loop, &control->pause);
    ev_io_stop(control->loop, &control->listener);
    close(control->listener.fd);
    unlink(buffer_string(&control->path));
    buffer_free(&control->path);
    free(control->requests.items);
    free(control);
}

void control_add_request(struct control *control, const char *name, control_handler handler,
                         void *context)
{
    LIST_APPEND(&control->requests, ((struct request){name, handler, context}));
}
