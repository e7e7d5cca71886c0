#include "daemon/status/http.h"

#include "base/log.h"
#include "base/memory.h"
#include "daemon/status/monitor.h"
#include "health/forms.h"
#include "net/listener.h"

#include <assert.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <unistd.h>

/* The library stops accepting at its own limit, so that is kept out of reach. */
enum { MOST_CONNECTIONS = 32, LIBRARY_LIMIT = 4 * MOST_CONNECTIONS };
enum { IDLE_SECONDS = 5, REST_MILLISECONDS = 100 };

#define PLAIN_TEXT "text/plain; charset=utf-8"

/* A request that is suspended until there is a snapshot to answer it from. */
struct question {
    struct MHD_Connection *connection;
    const struct resource *resource;
};

struct http {
    struct runtime *runtime;
    struct monitor *monitor;
    struct address address;    /* as configured, so its port may be 0 */
    struct MHD_Daemon *server; /* or NULL */
    ev_io ready;
    ev_timer due;
    int sockets[MOST_CONNECTIONS]; /* of the open connections, oldest first */
    size_t socket_count;
    struct question questions[LIBRARY_LIMIT];
    size_t question_count;
};

static const struct resource {
    const char *path, *type;
    health_form write;
    bool is_probe;
} resources[] = {
    {"/", "text/html; charset=utf-8", health_write_page},
    {"/all", "text/html; charset=utf-8", health_write_unfolded_page},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", health_write_metrics},
    {"/status.json", "application/json", health_write_json},
    {"/healthz", PLAIN_TEXT, health_write_summary, .is_probe = true},
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               struct text body)
{
    static const char *const headers[][2] = {
        {"Allow", "GET, HEAD"},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:"},
    };
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.length, (void *)body.at, MHD_RESPMEM_MUST_COPY);

    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);

    enum MHD_Result queued = MHD_queue_response(connection, status, response);

    MHD_destroy_response(response);
    return queued;
}

/* A probe fails only for what another node could do better: a quiet feed is no reason to move. */
static void answer(struct question question, const struct health *health)
{
    struct buffer body = {0};
    bool down =
        question.resource->is_probe && (health->state >= HEALTH_FAILING || health->is_standby);

    question.resource->write(&body, health);
    respond(question.connection, down ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK,
            question.resource->type, buffer_text(&body));
    MHD_resume_connection(question.connection);
    buffer_free(&body);
}

/* The snapshot is taken outside the library, which the stand-in needs if the store hangs. */
static void answer_questions(struct http *http)
{
    bool are_all_probes = true;
    struct health health;

    for (size_t i = 0; i < http->question_count; i++)
        are_all_probes &= http->questions[i].resource->is_probe;
    monitor_take_snapshot(http->monitor, !are_all_probes, &health);
    while (http->question_count)
        answer(http->questions[--http->question_count], &health);
    health_free(&health);
}

/* Answering at the first call, before any body is read, also closes the connection afterwards. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, UNUSED const char *version,
                                  UNUSED const char *upload, UNUSED size_t *upload_size,
                                  UNUSED void **state)
{
    struct http *http = context;

    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, PLAIN_TEXT, TEXT("Use GET.\n"));
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        if (strcmp(path, resources[i].path) != 0)
            continue;
        assert(http->question_count < COUNT_OF(http->questions)); /* one for each connection */
        http->questions[http->question_count++] = (struct question){connection, &resources[i]};
        MHD_suspend_connection(connection);
        return MHD_YES;
    }
    return respond(connection, MHD_HTTP_NOT_FOUND, PLAIN_TEXT,
                   TEXT("Try /, /metrics, /status.json or /healthz.\n"));
}

static enum MHD_Result on_connect(void *context, const struct sockaddr *address, socklen_t size)
{
    const struct http *http = context;
    union socket_address peer = {0};

    memcpy(&peer, address, LESSER(size, sizeof peer));
    if (allow_list_allows(&http->runtime->settings->http.allow, &peer))
        return MHD_YES;
    log_warning("refused an HTTP connection from %s, which is not in http.allow",
                address_of_socket(&peer).host);
    return MHD_NO;
}

static void forget_socket(struct http *http, int fd)
{
    size_t kept = 0;

    for (size_t i = 0; i < http->socket_count; i++) {
        if (http->sockets[i] != fd)
            http->sockets[kept++] = http->sockets[i];
    }
    http->socket_count = kept;
}

/* A request takes a moment, so the oldest connection is a stalled one, and gives way to a newcomer.
 * The library tells of a connection's end before it closes the socket. */
static void on_start_or_end(void *context, struct MHD_Connection *connection, UNUSED void **state,
                            enum MHD_ConnectionNotificationCode event)
{
    struct http *http = context;
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        forget_socket(http, fd);
        return;
    }
    if (http->socket_count == MOST_CONNECTIONS) {
        shutdown(http->sockets[0], SHUT_RDWR);
        forget_socket(http, http->sockets[0]);
    }
    http->sockets[http->socket_count++] = fd;
}

static bool has_spare_descriptor(const struct http *http)
{
    int spare = dup(http->ready.fd);

    return spare >= 0 && close(spare) == 0;
}

static void run_server(struct http *http)
{
    struct ev_loop *loop = http->runtime->loop;
    MHD_UNSIGNED_LONG_LONG milliseconds = REST_MILLISECONDS;

    MHD_run(http->server);

    bool has_replies = http->question_count;

    if (has_replies)
        answer_questions(http);

    /* The library leaves a connection that it cannot accept waiting, so watching would spin. */
    bool rests = !has_spare_descriptor(http);

    (rests ? ev_io_stop : ev_io_start)(loop, &http->ready);
    ev_timer_stop(loop, &http->due);
    if (rests || MHD_get_timeout(http->server, &milliseconds) == MHD_YES || has_replies) {
        ev_timer_set(&http->due, has_replies ? 0 : (double)milliseconds / 1000, 0);
        ev_timer_start(loop, &http->due);
    }
}

void http_serve(struct http *http)
{
    if (http->server)
        run_server(http);
}

static void on_ready(UNUSED struct ev_loop *loop, ev_io *watcher, UNUSED int events)
{
    run_server(watcher->data);
}

static void on_due(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    run_server(watcher->data);
}

static bool open_server(struct http *http, struct error *err)
{
    struct address bound = http->address;
    int fd = listening_socket(&bound, err);

    if (fd < 0)
        return false;
    http->server =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, on_connect, http, on_request,
                         http, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
                         LIBRARY_LIMIT, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
                         MHD_OPTION_NOTIFY_CONNECTION, on_start_or_end, http, MHD_OPTION_END);
    if (!http->server)
        return FAIL(err, "cannot serve HTTP on %s", address_format(&bound).text);
    fd = MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    ev_io_init(&http->ready, on_ready, fd, EV_READ);
    ev_init(&http->due, on_due);
    http->ready.data = http->due.data = http;
    ev_io_start(http->runtime->loop, &http->ready);
    log_info("the status page is at http://%s/", address_format(&bound).text);
    return true;
}

static void close_server(struct http *http)
{
    if (!http->server)
        return;
    ev_io_stop(http->runtime->loop, &http->ready);
    ev_timer_stop(http->runtime->loop, &http->due);
    MHD_stop_daemon(http->server);
    *http = (struct http){http->runtime, http->monitor};
}

struct http *http_new(struct runtime *runtime, struct monitor *monitor)
{
    struct http *http = xmalloc(sizeof *http);

    *http = (struct http){runtime, monitor};
    return http;
}

bool http_prepare(struct http *http, const struct settings *next, struct error *err)
{
    if (http->server && next->http.enabled && address_equal(&http->address, &next->http.address))
        return true;
    close_server(http);
    http->address = next->http.address;
    return !next->http.enabled || open_server(http, err);
}

void http_free(struct http *http)
{
    close_server(http);
    free(http);
}
