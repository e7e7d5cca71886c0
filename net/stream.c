#include "net/stream.h"

#include "base/memory.h"
#include "net/tls_cause.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <unistd.h>

static void expect_host(SSL *tls, const struct tls_context *context, const struct address *dialled)
{
    struct address expected = *dialled;
    union socket_address numeric;

    if (context->has_names)
        memcpy(expected.host, context->first_name, sizeof expected.host);
    else if (!SSL_set1_host(tls, expected.host)) /* which also takes an IP address */
        out_of_memory();
    if (!address_to_socket(&expected, &numeric) && !SSL_set_tlsext_host_name(tls, expected.host))
        out_of_memory();
}

void stream_use_tls(struct stream *stream, struct tls_context *context,
                    const struct address *dialled)
{
    if (!context)
        return;
    stream->tls = SSL_new(context->settings);
    if (!stream->tls)
        out_of_memory();
    if (dialled) {
        expect_host(stream->tls, context, dialled);
        SSL_set_connect_state(stream->tls);
    } else {
        SSL_set_accept_state(stream->tls);
    }
}

static enum stream_step socket_step(enum stream_step waiting, struct error *err)
{
    if (errno == EAGAIN || errno == EINTR)
        return waiting;
    error_set(err, "the connection broke: %s", strerror(errno));
    return STREAM_FAILED;
}

static enum stream_step tls_step(SSL *tls, int result, struct error *err)
{
    switch (SSL_get_error(tls, result)) {
    case SSL_ERROR_NONE:
        return STREAM_DONE;
    case SSL_ERROR_WANT_READ:
        return STREAM_WANTS_READ;
    case SSL_ERROR_WANT_WRITE:
        return STREAM_WANTS_WRITE;
    case SSL_ERROR_ZERO_RETURN:
        return STREAM_ENDED;
    case SSL_ERROR_SYSCALL:
        return errno ? socket_step(STREAM_WANTS_READ, err) : STREAM_ENDED;
    default:
        tls_explain_failure(tls, err);
        return STREAM_FAILED;
    }
}

/* Both queues of errors belong to the thread, and may hold another connection's. */
static void clear_errors(void)
{
    if (ERR_peek_error())
        ERR_clear_error();
    errno = 0;
}

enum stream_step stream_handshake(struct stream *stream, struct error *err)
{
    if (!stream->tls)
        return STREAM_DONE;
    if (SSL_get_fd(stream->tls) < 0 && !SSL_set_fd(stream->tls, stream->fd))
        out_of_memory();
    clear_errors();

    enum stream_step step = tls_step(stream->tls, SSL_do_handshake(stream->tls), err);

    /* A port check connects and leaves, which is no failure. */
    if (step != STREAM_ENDED || BIO_number_written(SSL_get_wbio(stream->tls)) == 0)
        return step;
    error_set(err, "the peer closed the connection during the TLS handshake");
    return STREAM_FAILED;
}

enum stream_step stream_read(struct stream *stream, char *into, size_t *length, struct error *err)
{
    if (stream->tls) {
        clear_errors();
        return tls_step(stream->tls, SSL_read_ex(stream->tls, into, *length, length), err);
    }

    ssize_t got = recv(stream->fd, into, *length, 0);

    if (got < 0)
        return socket_step(STREAM_WANTS_READ, err);
    *length = (size_t)got;
    return got ? STREAM_DONE : STREAM_ENDED;
}

static enum stream_step write_tls(struct stream *stream, const char *from, size_t *length,
                                  struct error *err)
{
    char ignored;

    clear_errors();

    enum stream_step step =
        tls_step(stream->tls, SSL_write_ex(stream->tls, from, *length, length), err);

    if (step == STREAM_ENDED)
        error_set(err, "the peer closed the connection");
    else if (step != STREAM_FAILED)
        return step;
    /* TLS 1.3 refuses a client's certificate after the handshake, so the reason may be unread. */
    clear_errors();
    if (SSL_get_error(stream->tls, SSL_peek(stream->tls, &ignored, 1)) == SSL_ERROR_SSL)
        tls_explain_failure(stream->tls, err);
    return STREAM_FAILED;
}

enum stream_step stream_write(struct stream *stream, const char *from, size_t *length,
                              struct error *err)
{
    if (stream->tls)
        return write_tls(stream, from, length, err);

    ssize_t sent = send(stream->fd, from, *length, MSG_NOSIGNAL);

    if (sent < 0)
        return socket_step(STREAM_WANTS_WRITE, err);
    *length = (size_t)sent;
    return STREAM_DONE;
}

bool stream_has_input(const struct stream *stream)
{
    return stream->tls && SSL_has_pending(stream->tls);
}

void stream_close(struct stream *stream, bool orderly)
{
    if (orderly && stream->tls && SSL_is_init_finished(stream->tls))
        SSL_shutdown(stream->tls);
    SSL_free(stream->tls);
    if (stream->fd >= 0)
        close(stream->fd);
    *stream = (struct stream){.fd = -1};
}

void socket_tune(int fd)
{
    static const struct {
        int level, name, value;
    } options[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},   {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 60}, {IPPROTO_TCP, TCP_KEEPINTVL, 10},
        {IPPROTO_TCP, TCP_KEEPCNT, 6},
    };

    for (size_t i = 0; i < COUNT_OF(options); i++)
        setsockopt(fd, options[i].level, options[i].name, &options[i].value, sizeof(int));
}
