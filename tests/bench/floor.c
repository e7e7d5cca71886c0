/* The least that a durable MLLP receiver can do: copy each message into a file that already has its
 * blocks, flush once for all that arrived together, acknowledge. It parses, scores and sends
 * nothing, so it marks the limit of this disk and kernel.
 *
 *   floor PORT [FILE]        without FILE nothing is stored */
#include "tests/bench/loopback.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { BUFFER = 1 << 16, BATCH = 256, RING_BYTES = 64 << 20, PAGE = 4096 };

struct link {
    int fd;
    size_t used, ack_length;
    char ack[512], in[BUFFER];
};

static char batch[BATCH * BUFFER];

static int open_ring(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);

    /* Small writes keep the page cache in small pages, so a flush writes only what changed. */
    for (off_t at = 0; at < RING_BYTES; at += PAGE) {
        if (pwrite(fd, batch, PAGE, at) < 0)
            err(1, "%s", path);
    }
    fsync(fd);
    return fd;
}

static void store(int ring, size_t length)
{
    static size_t at;

    if (at + length > RING_BYTES)
        at = 0;
    if (pwrite(ring, batch, length, (off_t)at) < 0 || fdatasync(ring))
        err(1, "store");
    at += length;
}

static void prepare_ack(struct link *link)
{
    const char *id = link->in, *end = link->in + link->used;

    for (int bars = 9; bars && id < end; id++)
        bars -= *id == '|';

    const char *stop = memchr(id, '|', (size_t)(end - id));
    int length = stop && stop - id < 200 ? (int)(stop - id) : 0;

    link->ack_length = (size_t)sprintf(
        link->ack, "\vMSH|^~\\&|FLOOR||||20260101000000||ACK|1|P|2.5.1\rMSA|AA|%.*s\r\x1c\r",
        length, id);
}

/* True once the link holds a whole frame. Frees a link that has closed. */
static bool read_frame(struct link *link)
{
    ssize_t got = read(link->fd, link->in + link->used, BUFFER - link->used);

    if (got <= 0) {
        close(link->fd);
        free(link);
        return false;
    }
    link->used += (size_t)got;
    return link->used >= 2 && memcmp(link->in + link->used - 2, "\x1c\r", 2) == 0;
}

static void serve_batch(int poller, int listener, int ring)
{
    struct epoll_event events[BATCH];
    struct link *ready[BATCH];
    size_t length = 0;
    int count = 0, event_count = epoll_wait(poller, events, BATCH, -1);

    for (int i = 0; i < event_count; i++) {
        struct link *link = events[i].data.ptr;

        if (!link) {
            link = zeroed(1, sizeof *link);
            link->fd = accept(listener, NULL, NULL);
            poll_for_input(poller, link->fd, link);
        } else if (read_frame(link)) {
            prepare_ack(link);
            memcpy(batch + length, link->in, link->used);
            length += link->used;
            link->used = 0;
            ready[count++] = link;
        }
    }
    if (ring >= 0 && length)
        store(ring, length);
    for (int i = 0; i < count; i++) {
        if (write(ready[i]->fd, ready[i]->ack, ready[i]->ack_length) < 0)
            warn("write");
    }
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: floor PORT [FILE]");

    int ring = argc > 2 ? open_ring(argv[2]) : -1;
    int listener = listen_on(argv[1]), poller = epoll_create1(0);

    poll_for_input(poller, listener, NULL);
    for (;;)
        serve_batch(poller, listener, ring);
}
