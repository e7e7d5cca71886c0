/* loopback.h - sockets for the benchmark's own tools, which share no code with what they measure.
 */
#pragma once

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

static inline void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        err(1, "calloc");
    return memory;
}

static inline struct sockaddr_in loopback(const char *port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)strtol(port, NULL, 10)),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static inline int prompt_socket(void)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

/* Accepted sockets inherit TCP_NODELAY. */
static inline int listen_on(const char *port)
{
    struct sockaddr_in address = loopback(port);
    int fd = prompt_socket();

    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, (void *)&address, sizeof address) || listen(fd, 1024))
        err(1, "port %s", port);
    return fd;
}

static inline void poll_for_input(int poller, int fd, void *owner)
{
    struct epoll_event event = {.events = EPOLLIN};

    event.data.ptr = owner;
    if (epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event))
        err(1, "epoll_ctl");
}
