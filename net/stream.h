/* stream.h - a non-blocking socket, with or without TLS. Private to net/. */
#pragma once

#include "net/config.h"

#include <openssl/ssl.h>

struct tls_context {
    SSL_CTX *settings;
    size_t references;
    bool has_names; /* so the host dialled is not the name to verify */
    char first_name[ADDRESS_HOST_SIZE];
};

struct stream {
    int fd;   /* or -1 */
    SSL *tls; /* or NULL */
};

enum stream_step {
    STREAM_DONE,
    STREAM_WANTS_READ,
    STREAM_WANTS_WRITE,
    STREAM_ENDED,  /* the peer has finished sending */
    STREAM_FAILED, /* err says why, in plain words */
};

/* `dialled` is NULL on an accepted connection. A NULL context leaves the stream plain. */
void stream_use_tls(struct stream *stream, struct tls_context *context,
                    const struct address *dialled);

enum stream_step stream_handshake(struct stream *stream, struct error *err);
/* These set *length to how much they moved, if the step is STREAM_DONE. */
enum stream_step stream_read(struct stream *stream, char *into, size_t *length, struct error *err);
enum stream_step stream_write(struct stream *stream, const char *from, size_t *length,
                              struct error *err);

/* Whether TLS holds input for which the socket will raise no event. */
bool stream_has_input(const struct stream *stream);

void stream_close(struct stream *stream, bool orderly);

/* TCP_NODELAY, and keepalives that find a dead peer in two minutes. Accepted sockets inherit it. */
void socket_tune(int fd);
