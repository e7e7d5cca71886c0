#include "net/connection.h"

#include "net/dial.h"
#include "net/transfer.h"

#include <assert.h>

static void ignore_frame(UNUSED void *context, UNUSED struct connection *connection,
                         UNUSED struct mllp_frame frame)
{
}

static const struct connection_events no_events = {.frame = ignore_frame};

static void shake_hands(struct connection *connection)
{
    struct ev_loop *loop = connection->network->loop;
    struct error err;
    enum stream_step step = stream_handshake(&connection->stream, &err);

    if (step == STREAM_FAILED || step == STREAM_ENDED) {
        connection_close(connection, step == STREAM_FAILED ? err.text : NULL);
        return;
    }
    ev_io_stop(loop, step == STREAM_WANTS_WRITE ? &connection->readable : &connection->writable);
    ev_io_start(loop, step == STREAM_WANTS_WRITE ? &connection->writable : &connection->readable);
    if (step != STREAM_DONE)
        return;
    connection->state = CONNECTION_OPEN;
    connection->was_opened = true;
    connection->last_read = connection->last_written = connection->network->clock;
    network_attend_to(connection);
    if (connection->events->opened)
        connection->events->opened(connection->context, connection);
}

static void close_if_finished(struct connection *connection)
{
    if (!connection->finishing || connection->holds || connection_unsent(connection))
        return;

    bool cut_short = connection->peer_finished && connection->reader.inside;

    connection_close(connection, cut_short ? "the peer closed in the middle of a frame" : NULL);
}

static void on_ready(UNUSED struct ev_loop *loop, ev_io *watcher, int events)
{
    struct connection *connection = watcher->data;

    if (connection->state == CONNECTION_HANDSHAKING) {
        shake_hands(connection);
        return;
    }
    if (events & EV_WRITE || connection->write_wants_read)
        transfer_write(connection);
    if (events & EV_READ || connection->read_wants_write)
        transfer_read(connection);
    close_if_finished(connection);
}

static void on_turn(UNUSED struct ev_loop *loop, ev_timer *watcher, UNUSED int events)
{
    transfer_read(watcher->data);
}

void connection_start(struct connection *connection)
{
    assert(connection->state == CONNECTION_CONNECTING && connection->stream.fd >= 0);
    connection->state = CONNECTION_HANDSHAKING;
    connection->stage_began = connection->network->clock;
    ev_io_init(&connection->readable, on_ready, connection->stream.fd, EV_READ);
    ev_set_priority(&connection->readable,
                    connection->accepted ? PRIORITY_ACCEPTED : PRIORITY_USUAL);
    ev_io_init(&connection->writable, on_ready, connection->stream.fd, EV_WRITE);
    ev_timer_init(&connection->turn, on_turn, 0, 0);
    connection->readable.data = connection->writable.data = connection->turn.data = connection;
    shake_hands(connection);
}

static void on_dialled(void *context, int fd, const char *cause)
{
    struct connection *connection = context;

    if (fd < 0) {
        connection_close(connection, cause);
        return;
    }
    dial_free(connection->dial);
    connection->dial = NULL;
    connection->stream.fd = fd;
    connection_start(connection);
}

struct connection *connection_dial(struct network *network, const struct address *address,
                                   struct tls_context *tls, struct connection_limits limits,
                                   const struct connection_events *events, void *context)
{
    struct connection *connection = connection_new(network, address, limits, events, context);

    stream_use_tls(&connection->stream, tls, address);
    connection->dial = dial_start(network->loop, address, on_dialled, connection);
    return connection;
}

void connection_attend(struct connection *connection)
{
    if (connection->state != CONNECTION_CLOSED) {
        transfer_write(connection);
        close_if_finished(connection);
        return;
    }
    /* connection_close() could not free these: a frame event may have been reading them. */
    mllp_reader_free(&connection->reader);
    buffer_free(&connection->unread);
    if (!connection->reported && connection->events->closed)
        connection->events->closed(connection->context, connection, connection->cause);
    connection->reported = true;
    if (!connection->holds)
        connection_free(connection);
}

static void check_open_time(struct connection *connection)
{
    const struct network *network = connection->network;
    const struct connection_limits *limits = &connection->limits;

    /* Time that we make the peer wait does not count against it. */
    if (!transfer_wants_frames(connection))
        connection->frame_began = network->clock;
    if (!transfer_wants_frames(connection) || connection->holds)
        connection->last_read = network->clock;
    if (!connection->output.length)
        buffer_free(&connection->output);

    if (connection_unsent(connection) &&
        network_is_late(network, connection->last_written, limits->write_seconds))
        connection_fail(connection, "the peer read nothing for %g seconds", limits->write_seconds);
    else if (connection->reader.inside &&
             network_is_late(network, connection->frame_began, limits->frame_seconds))
        connection_fail(connection, "a frame was not finished in %g seconds",
                        limits->frame_seconds);
    else if (network_is_late(network, connection->last_read, limits->idle_seconds))
        connection_fail(connection, "it was idle for %g seconds", limits->idle_seconds);
}

void connection_check_time(struct connection *connection)
{
    double limit = connection->limits.handshake_seconds;

    if (connection->state == CONNECTION_CONNECTING)
        dial_tick(connection->dial, TICK_SECONDS, limit);
    else if (connection->state == CONNECTION_OPEN)
        check_open_time(connection);
    else if (network_is_late(connection->network, connection->stage_began, limit))
        connection_fail(connection, "the TLS handshake was not finished in %g seconds", limit);
}

/* The output, ready to be added to; or NULL once closed. */
static struct buffer *output_of(struct connection *connection)
{
    if (connection->state == CONNECTION_CLOSED)
        return NULL;
    if (!connection_unsent(connection))
        connection->last_written = connection->network->clock;
    return &connection->output;
}

/* While the socket is full, there is no use in trying before it reports that it is writable. */
static void write_now(struct connection *connection)
{
    if (ev_is_active(&connection->writable) || connection->finishing)
        network_attend_to(connection);
    else
        transfer_write(connection);
}

void connection_send(struct connection *connection, struct text message)
{
    struct buffer *output = output_of(connection);

    if (output) {
        mllp_add_frame(output, message);
        write_now(connection);
    }
}

void connection_write(struct connection *connection, struct text frames)
{
    struct buffer *output = output_of(connection);

    if (output) {
        buffer_add(output, frames);
        write_now(connection);
    }
}

void connection_hold(struct connection *connection)
{
    connection->holds++;
}

void connection_release(struct connection *connection)
{
    assert(connection->holds > 0);
    connection->holds--;
    network_attend_to(connection);
}

void connection_pause(struct connection *connection, bool paused)
{
    if (connection->paused && !paused)
        network_attend_to(connection);
    connection->paused = paused;
}

void connection_abandon(struct connection *connection)
{
    connection->events = &no_events;
    connection_close(connection, NULL);
}

void connection_set_limits(struct connection *connection, struct connection_limits limits)
{
    connection->limits = limits;
}

bool connection_was_opened(const struct connection *connection)
{
    return connection->was_opened;
}

bool connection_is_closed(const struct connection *connection)
{
    return connection->state == CONNECTION_CLOSED;
}

int connection_socket(const struct connection *connection)
{
    return connection->stream.fd;
}

uint64_t connection_id(const struct connection *connection)
{
    return connection->id;
}

const char *connection_peer(const struct connection *connection)
{
    return connection->peer;
}
