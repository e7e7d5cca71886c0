#include "net/transfer.h"

#include "net/closing.h"
#include "net/shedding.h"

enum {
    MOST_UNREAD_REPLIES = 64 * 1024,
    KEPT_OUTPUT_CAPACITY = 16 * 1024,
};

bool transfer_wants_frames(const struct connection *connection)
{
    if (connection->state != CONNECTION_OPEN || connection->paused || connection->finishing)
        return false;
    return !connection->accepted ||
           (!connection->network->intake_paused && connection->holds < CONNECTION_MOST_HOLDS &&
            connection_unsent(connection) < MOST_UNREAD_REPLIES);
}

static void set_watching(struct connection *connection, ev_io *watcher, bool wanted)
{
    if (wanted && !ev_is_active(watcher))
        ev_io_start(connection->network->loop, watcher);
    else if (!wanted && ev_is_active(watcher))
        ev_io_stop(connection->network->loop, watcher);
}

static void watch(struct connection *connection)
{
    bool reads = transfer_wants_frames(connection);
    bool writes = connection_unsent(connection) > 0;

    if (connection->state != CONNECTION_OPEN)
        return;
    set_watching(connection, &connection->readable,
                 (reads && !connection->read_wants_write) ||
                     (writes && connection->write_wants_read));
    set_watching(connection, &connection->writable,
                 (writes && !connection->write_wants_read) ||
                     (reads && connection->read_wants_write));
}

/* Returns what a pause left over. */
static struct text give_frames(struct connection *connection, struct text input)
{
    struct network *network = connection->network;
    struct mllp_frame frame;

    while (transfer_wants_frames(connection)) {
        if (!connection->reader.inside)
            connection->frame_began = network->clock;
        if (!mllp_read(&connection->reader, &input, connection->limits.largest_message, &frame))
            break;
        connection->last_frame = ++network->sequence;
        connection->became_heavy = 0;
        connection->events->frame(connection->context, connection, frame);
    }
    if (!connection->reader.inside)
        mllp_reader_free(&connection->reader);
    return input;
}

/* False once there is nothing more to read for now. */
static bool read_once(struct connection *connection)
{
    struct network *network = connection->network;
    size_t length = sizeof network->input;
    struct error err;
    enum stream_step step = stream_read(&connection->stream, network->input, &length, &err);

    connection->read_wants_write = step == STREAM_WANTS_WRITE;
    if (step == STREAM_FAILED)
        connection_close(connection, err.text);
    if (step == STREAM_ENDED)
        connection_finish(connection);
    connection->peer_finished = step == STREAM_ENDED;
    if (step != STREAM_DONE)
        return false;
    connection->last_read = network->clock;
    buffer_add(&connection->unread, give_frames(connection, (struct text){network->input, length}));
    return stream_has_input(&connection->stream);
}

void transfer_read(struct connection *connection)
{
    /* TLS reads ahead, so its buffer can stay part full for as long as a fast peer likes. */
    enum { MOST_READS = 8 };

    if (connection->unread.length && transfer_wants_frames(connection)) {
        struct text rest = give_frames(connection, buffer_text(&connection->unread));

        buffer_drop(&connection->unread, connection->unread.length - rest.length);
        if (!rest.length)
            buffer_free(&connection->unread);
    }
    for (int reads = 0; transfer_wants_frames(connection); reads++) {
        if (reads == MOST_READS) {
            take_turn_in_next_pass(connection->network->loop, &connection->turn);
            break;
        }
        if (!read_once(connection))
            break;
    }
    watch(connection);
    shedding_count_bytes(connection);
}

/* Makes the watchers match what the connection now waits for. */
static void resume(struct connection *connection)
{
    if (transfer_wants_frames(connection) &&
        (connection->unread.length || stream_has_input(&connection->stream)))
        take_turn_in_next_pass(connection->network->loop, &connection->turn);
    watch(connection);
}

static void drop_written(struct connection *connection)
{
    struct buffer *output = &connection->output;

    if (connection->written < output->length / 2)
        return;
    buffer_drop(output, connection->written);
    connection->written = 0;
    if (!output->length && output->capacity > KEPT_OUTPUT_CAPACITY)
        buffer_free(output);
}

void transfer_write(struct connection *connection)
{
    enum stream_step step = STREAM_DONE;
    struct error err;

    while (step == STREAM_DONE && connection->state == CONNECTION_OPEN &&
           connection_unsent(connection)) {
        size_t length = connection_unsent(connection);

        step = stream_write(&connection->stream, connection->output.bytes + connection->written,
                            &length, &err);
        if (step == STREAM_DONE) {
            connection->written += length;
            connection->last_written = connection->network->clock;
        }
    }
    connection->write_wants_read = step == STREAM_WANTS_READ;
    drop_written(connection);
    if (step == STREAM_FAILED)
        connection_close(connection, err.text);
    resume(connection);
    shedding_count_bytes(connection);
}
