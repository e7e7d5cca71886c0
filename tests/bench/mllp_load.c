/* Plays a feed at an MLLP server on loopback the way an integration engine does: one message in
 * flight on each connection, a patient always on the same connection.
 *
 *   mllp_load [-c CONNECTIONS] [-n MESSAGES] [-s SINK_PORT] [-t PEM] FEED PORT
 *
 * FEED holds one message a line, segments ended by CR. Every reply must be AA or CA for the message
 * just sent. With -s it is also the destination: it acknowledges results, and the clock runs until
 * the last one has arrived. With -t every link is mutual TLS, and both ends use the self-signed
 * certificate and the key in that file. Prints one line of JSON. */
#include "tests/bench/loopback.h"

#include <openssl/ssl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { BUFFER = 1 << 17, REPLY_WAIT_MS = 30000, SINK_QUIET_MS = 1500 };

struct span {
    const char *at;
    size_t length;
};

struct message {
    struct span frame, id;
    struct message *next;
};

enum role { SENDER, SINK_LISTENER, SINK };

struct link {
    enum role role;
    int fd;
    SSL *tls;
    struct message *pending, **tail;
    double sent_at;
    size_t used;
    char in[BUFFER];
};

static int poller;
static SSL_CTX *tls_settings;
static struct link *senders;
static double *latencies, last_ack, last_result;
static size_t acked, results;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* The text after the nth bar of the first segment that starts with `segment`. */
static struct span field(struct span text, const char *segment, int bars)
{
    const char *end = text.at + text.length;
    const char *at = memmem(text.at, text.length, segment, strlen(segment));

    if (!at)
        return (struct span){"", 0};
    for (at++; at < end && *at != '\r' && bars; at++)
        bars -= *at == '|';

    const char *stop = at;

    while (stop < end && *stop != '|' && *stop != '\r' && *stop != 0x1c)
        stop++;
    return (struct span){at, (size_t)(stop - at)};
}

static void write_all(struct link *link, struct span bytes)
{
    while (bytes.length) {
        ssize_t sent = link->tls ? SSL_write(link->tls, bytes.at, (int)bytes.length)
                                 : write(link->fd, bytes.at, bytes.length);

        if (sent <= 0)
            err(1, "write");
        bytes = (struct span){bytes.at + sent, bytes.length - (size_t)sent};
    }
}

static void use_tls(const char *pem)
{
    tls_settings = SSL_CTX_new(TLS_method());
    if (!tls_settings || !SSL_CTX_use_certificate_chain_file(tls_settings, pem) ||
        !SSL_CTX_use_PrivateKey_file(tls_settings, pem, SSL_FILETYPE_PEM) ||
        !SSL_CTX_load_verify_file(tls_settings, pem))
        errx(1, "%s does not hold a certificate and its key", pem);
    SSL_CTX_set_verify(tls_settings, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    SSL_CTX_set_read_ahead(tls_settings, 1);
    SSL_CTX_set_num_tickets(tls_settings, 0);
}

static void watch(struct link *link, enum role role, int fd)
{
    link->role = role;
    link->fd = fd;
    poll_for_input(poller, fd, link);
    if (!tls_settings || role == SINK_LISTENER)
        return;
    link->tls = SSL_new(tls_settings);
    if (!link->tls || !SSL_set_fd(link->tls, fd) ||
        (role == SENDER ? SSL_connect : SSL_accept)(link->tls) != 1)
        errx(1, "the TLS handshake failed");
}

static void deal_message(struct span line, size_t sender_count)
{
    struct message *message = zeroed(1, sizeof *message);
    char *frame;
    int length = asprintf(&frame, "\v%.*s\x1c\r", (int)line.length, line.at);
    unsigned hash = 0;

    if (length < 0)
        err(1, "asprintf");
    message->frame = (struct span){frame, (size_t)length};
    message->id = field(message->frame, "\vMSH", 9);
    for (struct span patient = field(message->frame, "\rPID", 3); patient.length--;)
        hash = hash * 31 + (unsigned char)*patient.at++;

    struct link *link = &senders[hash % sender_count];

    *link->tail = message;
    link->tail = &message->next;
}

static size_t deal_feed(const char *path, size_t sender_count, size_t limit)
{
    FILE *feed = fopen(path, "r");
    char *line = NULL;
    size_t size = 0, total = 0;

    if (!feed)
        err(1, "%s", path);
    senders = zeroed(sender_count, sizeof *senders);
    for (size_t i = 0; i < sender_count; i++)
        senders[i].tail = &senders[i].pending;
    for (ssize_t length; total < limit && (length = getline(&line, &size, feed)) > 1; total++)
        deal_message((struct span){line, (size_t)length - (line[length - 1] == '\n')},
                     sender_count);
    fclose(feed);
    free(line);
    return total;
}

static void send_next(struct link *link)
{
    if (!link->pending)
        return;
    link->sent_at = now();
    write_all(link, link->pending->frame);
}

static void on_reply(struct link *link, struct span frame)
{
    if (!link->pending)
        errx(1, "a reply that no message asked for");

    struct span code = field(frame, "\rMSA", 1), id = field(frame, "\rMSA", 2);
    struct span wanted = link->pending->id;

    if (code.length != 2 || code.at[1] != 'A' || id.length != wanted.length ||
        memcmp(id.at, wanted.at, id.length) != 0)
        errx(1, "%.*s was answered %.*s for '%.*s'", (int)wanted.length, wanted.at,
             (int)code.length, code.at, (int)id.length, id.at);
    last_ack = now();
    latencies[acked++] = last_ack - link->sent_at;
    link->pending = link->pending->next;
    send_next(link);
}

static void on_result(struct link *link, struct span frame)
{
    struct span id = field(frame, "\vMSH", 9);
    char ack[512];
    int length = snprintf(
        ack, sizeof ack, "\vMSH|^~\\&|SINK||||20260101000000||ACK|%zu|P|2.5.1\rMSA|AA|%.*s\r\x1c\r",
        ++results, id.length > 200 ? 200 : (int)id.length, id.at);

    write_all(link, (struct span){ack, (size_t)length});
    last_result = now();
}

static void read_frames(struct link *link)
{
    do {
        size_t room = BUFFER - link->used;
        ssize_t got = link->tls ? SSL_read(link->tls, link->in + link->used, (int)room)
                                : read(link->fd, link->in + link->used, room);

        if (got <= 0) {
            if (link->pending)
                errx(1, "the server closed a connection before it replied");
            close(link->fd);
            return;
        }
        link->used += (size_t)got;
        for (char *end; (end = memmem(link->in, link->used, "\x1c\r", 2));) {
            size_t length = (size_t)(end + 2 - link->in);

            (link->role == SENDER ? on_reply : on_result)(link, (struct span){link->in, length});
            link->used -= length;
            memmove(link->in, link->in + length, link->used);
        }
    } while (link->tls && SSL_has_pending(link->tls));
}

static void accept_sink(const struct link *listener)
{
    struct link *link = zeroed(1, sizeof *link);

    watch(link, SINK, accept(listener->fd, NULL, NULL));
    /* The first result may have been read with the end of the handshake. */
    if (link->tls && SSL_has_pending(link->tls))
        read_frames(link);
}

static int pump(int wait_ms)
{
    struct epoll_event events[64];
    int count = epoll_wait(poller, events, 64, wait_ms);

    for (int i = 0; i < count; i++) {
        struct link *link = events[i].data.ptr;

        if (link->role == SINK_LISTENER)
            accept_sink(link);
        else
            read_frames(link);
    }
    return count;
}

static void open_sender(struct link *link, const char *port)
{
    struct sockaddr_in address = loopback(port);

    for (int tries = 0; tries < 600; tries++, usleep(50000)) {
        int fd = prompt_socket();

        if (connect(fd, (void *)&address, sizeof address) == 0) {
            watch(link, SENDER, fd);
            return;
        }
        close(fd);
    }
    err(1, "connect");
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(double start)
{
    double finish = last_result > last_ack ? last_result : last_ack;

    qsort(latencies, acked, sizeof *latencies, ascending);
    printf("{\"messages\":%zu,\"results\":%zu,\"acked_per_s\":%.0f,\"finished_per_s\":%.0f,"
           "\"ack_p50_us\":%.0f,\"ack_p99_us\":%.0f,\"ack_max_us\":%.0f}\n",
           acked, results, (double)acked / (last_ack - start), (double)acked / (finish - start),
           latencies[acked / 2] * 1e6, latencies[acked * 99 / 100] * 1e6,
           latencies[acked - 1] * 1e6);
}

int main(int argc, char **argv)
{
    size_t sender_count = 1, limit = SIZE_MAX;
    const char *sink_port = NULL;

    for (int option; (option = getopt(argc, argv, "c:n:s:t:")) != -1;) {
        if (option == 'c')
            sender_count = strtoul(optarg, NULL, 10);
        else if (option == 'n')
            limit = strtoul(optarg, NULL, 10);
        else if (option == 's')
            sink_port = optarg;
        else if (option == 't')
            use_tls(optarg);
    }
    if (argc - optind != 2 || !sender_count)
        errx(2,
             "usage: mllp_load [-c CONNECTIONS] [-n MESSAGES] [-s SINK_PORT] [-t PEM] FEED PORT");
    poller = epoll_create1(0);
    if (sink_port)
        watch(zeroed(1, sizeof(struct link)), SINK_LISTENER, listen_on(sink_port));

    size_t total = deal_feed(argv[optind], sender_count, limit);

    if (!total)
        errx(1, "the feed is empty");
    latencies = zeroed(total, sizeof *latencies);
    for (size_t i = 0; i < sender_count; i++)
        open_sender(&senders[i], argv[optind + 1]);

    double start = now();

    for (size_t i = 0; i < sender_count; i++)
        send_next(&senders[i]);
    while (acked < total) {
        if (pump(REPLY_WAIT_MS) == 0)
            errx(1, "no reply after %zu messages", acked);
    }
    while (sink_port && pump(SINK_QUIET_MS) > 0)
        continue;
    report(start);
}
