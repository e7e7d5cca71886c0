#include "net/closing.h"

#include "base/memory.h"
#include "net/dial.h"
#include "net/state.h"

#include <assert.h>
#include <stdarg.h>

size_t connection_unsent(const struct connection *connection)
{
    assert(connection->written <= connection->output.length);
    return connection->output.length - connection->written;
}

void connection_finish(struct connection *connection)
{
    connection->finishing = true;
    network_attend_to(connection);
}

void connection_close(struct connection *connection, const char *cause)
{
    struct network *network = connection->network;

    if (connection->state == CONNECTION_CLOSED)
        return;
    connection->state = CONNECTION_CLOSED;
    connection->cause = cause ? xstrdup(cause) : NULL;
    dial_free(connection->dial);
    connection->dial = NULL;
    ev_io_stop(network->loop, &connection->readable);
    ev_io_stop(network->loop, &connection->writable);
    ev_timer_stop(network->loop, &connection->turn);
    stream_close(&connection->stream, !cause);
    buffer_free(&connection->output);
    connection->written = 0;
    assert(network->counts.accepted >= connection->accepted);
    assert(network->counts.buffered >= connection->counted_bytes);
    network->counts.accepted -= connection->accepted;
    network->counts.buffered -= connection->counted_bytes;
    connection->became_heavy = 0;
    network_attend_to(connection);
}

void connection_fail(struct connection *connection, const char *format, ...)
{
    struct error cause;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    connection_close(connection, cause.text);
}
