/* control_server.c - serves the control socket without ever blocking on a client. */
#include "base/memory.h"
#include "store/control_wire.h"
#include "store/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <utlist.h>

enum { MOST_CLIENTS = 32, READ_SIZE = 64 * 1024 };

static const struct {
    const char *name;
    void (*serve)(struct call *call, struct text body);
} store_requests[] = {
    {"import", serve_import}, {"erase", serve_erase}, {"wipe", serve_wipe},
    {"resend", serve_resend}, {"park", serve_park},
};

struct added_request {
    const char *name;
    control_handler handler;
    void *context;
};

/* A client, which has one request at a time. While that is served its socket is not watched. */
struct call {
    struct control *control; /* NULL if the socket was closed while it was being served */
    struct store *store;
    int fd;
    bool serving;
    struct buffer in, out;
    struct call *prev, *next;
};

struct control {
    struct store *store;
    struct engine *engine;
    uint64_t config_digest;
    int epoll_fd, listen_fd;
    struct call *calls;
    size_t call_count;
    struct {
        struct added_request *items;
        size_t count, capacity;
    } added;
};

int control_socket(const char *folder, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t room = sizeof address.sun_path;
    int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (folder_fd < 0)
        return -1;
    /* A socket's address is far shorter than a path may be. */
    if ((size_t)snprintf(address.sun_path, room, "%s/" CONTROL_FILE, folder) >= room)
        snprintf(address.sun_path, room, "/proc/self/fd/%d/" CONTROL_FILE, folder_fd);
    if (listening)
        unlink(address.sun_path);

    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listening ? SOCK_NONBLOCK : 0), 0);
    bool ready = fd >= 0 && (listening ? bind(fd, &address, sizeof address) == 0 &&
                                             chmod(address.sun_path, S_IRUSR | S_IWUSR) == 0 &&
                                             listen(fd, MOST_CLIENTS) == 0
                                       : connect(fd, &address, sizeof address) == 0);
    int cause = errno;

    close(folder_fd);
    if (!ready && fd >= 0)
        close(fd);
    errno = cause;
    return ready ? fd : -1;
}

static void free_call(struct call *call)
{
    close(call->fd);
    buffer_free(&call->in);
    buffer_free(&call->out);
    free(call);
}

static void end_call(struct call *call)
{
    DL_DELETE(call->control->calls, call);
    call->control->call_count--;
    free_call(call);
}

static void watch(struct call *call, int operation, uint32_t events)
{
    struct epoll_event event = {.events = events | EPOLLONESHOT, .data.ptr = call};

    if (epoll_ctl(call->control->epoll_fd, operation, call->fd, &event) != 0)
        out_of_memory();
}

static void add_call(struct control *control, int fd)
{
    struct call *call = xmalloc(sizeof *call);

    *call = (struct call){.control = control, .store = control->store, .fd = fd};
    DL_APPEND(control->calls, call);
    control->call_count++;
    watch(call, EPOLL_CTL_ADD, EPOLLIN);
}

void call_answer(struct call *call, const struct error *failure, struct text body)
{
    call->serving = false;
    if (!call->control) {
        free_call(call);
        return;
    }
    frame_add(&call->out, failure ? TEXT("-") : TEXT("+"), failure ? text_of(failure->text) : body);
    watch(call, EPOLL_CTL_MOD, EPOLLOUT);
}

struct store *call_store(const struct call *call)
{
    return call->store;
}

struct engine *call_engine(const struct call *call)
{
    return call->control->engine;
}

uint64_t call_config_digest(const struct call *call)
{
    return call->control->config_digest;
}

static void serve_added(struct call *call, struct text name, struct text body)
{
    struct buffer reply = {0};
    struct error err = {OTHER_VERSION};
    bool succeeded = false;

    for (size_t i = 0; i < call->control->added.count; i++) {
        const struct added_request *added = &call->control->added.items[i];

        if (text_is(name, added->name))
            succeeded = added->handler(added->context, body, &reply, &err);
    }
    call_answer(call, succeeded ? NULL : &err, buffer_text(&reply));
    buffer_free(&reply);
}

static void serve(struct call *call, struct text frame)
{
    struct unpacker in = {frame};
    struct text name = unpack_text(&in);

    call->serving = true;
    call->in.length = 0;
    for (size_t i = 0; i < COUNT_OF(store_requests); i++) {
        if (!text_is(name, store_requests[i].name))
            continue;
        if (call->store->failed)
            call_answer(call, &call->store->error, NO_TEXT);
        else
            store_requests[i].serve(call, in.rest);
        return;
    }
    serve_added(call, name, in.rest);
}

static void transfer(struct call *call)
{
    bool sending = call->out.length;
    ssize_t length =
        sending ? send(call->fd, call->out.bytes, call->out.length, MSG_DONTWAIT | MSG_NOSIGNAL)
                : recv(call->fd, buffer_reserve(&call->in, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
    struct text frame;

    if (length == 0 || (length < 0 && errno != EAGAIN) || call->in.length > LARGEST_FRAME) {
        end_call(call);
        return;
    }
    if (length > 0 && sending)
        buffer_drop(&call->out, (size_t)length);
    else if (length > 0)
        call->in.length += (size_t)length;
    if (frame_find(buffer_text(&call->in), &frame))
        serve(call, frame);
    else
        watch(call, EPOLL_CTL_MOD, call->out.length ? EPOLLOUT : EPOLLIN);
}

/* The listener is edge-triggered, so that running out of descriptors does not spin the loop. */
static void accept_clients(struct control *control)
{
    for (int fd = 0; (fd = accept4(control->listen_fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (control->call_count < MOST_CLIENTS)
            add_call(control, fd);
        else
            close(fd);
    }
}

void control_poll(struct control *control)
{
    struct epoll_event events[MOST_CLIENTS];
    int count = epoll_wait(control->epoll_fd, events, MOST_CLIENTS, 0);

    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr)
            transfer(events[i].data.ptr);
        else
            accept_clients(control);
    }
}

static struct control *control_new(struct store *store, struct error *err)
{
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC);

    if (epoll_fd < 0) {
        error_set(err, "cannot open the control socket: %s", strerror(errno));
        return NULL;
    }

    struct control *control = xmalloc(sizeof *control);

    *control = (struct control){.store = store, .epoll_fd = epoll_fd, .listen_fd = -1};
    return control;
}

struct control *control_adopt(struct store *store, int fd, struct error *err)
{
    struct control *control = control_new(store, err);

    if (control)
        add_call(control, fd);
    else
        close(fd);
    return control;
}

struct control *control_listen(struct store *store, struct error *err)
{
    struct control *control = control_new(store, err);
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};

    if (!control)
        return NULL;
    control->listen_fd = control_socket(store->folder, true);
    if (control->listen_fd >= 0 &&
        epoll_ctl(control->epoll_fd, EPOLL_CTL_ADD, control->listen_fd, &event) == 0)
        return control;
    error_set(err, "cannot listen on %s/" CONTROL_FILE ": %s", store->folder, strerror(errno));
    control_close(control);
    return NULL;
}

void control_close(struct control *control)
{
    if (!control)
        return;
    /* One that is being served is freed when store_close() ends its chore. */
    for (struct call *call = control->calls, *next = NULL; call; call = next) {
        next = call->next;
        call->control = NULL;
        if (!call->serving)
            free_call(call);
    }
    if (control->listen_fd >= 0) {
        struct path path = path_in(control->store->folder, CONTROL_FILE);

        unlink(path.text);
        close(control->listen_fd);
    }
    close(control->epoll_fd);
    free(control->added.items);
    free(control);
}

void control_set_engine(struct control *control, struct engine *engine, uint64_t config_digest)
{
    control->engine = engine;
    control->config_digest = config_digest;
}

void control_add_request(struct control *control, const char *name, control_handler handler,
                         void *context)
{
    LIST_APPEND(&control->added, ((struct added_request){name, handler, context}));
}

int control_fd(const struct control *control)
{
    return control->epoll_fd;
}
