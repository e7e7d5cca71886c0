/* address.h - HOST:PORT addresses, and lists of the networks that may connect. */
#pragma once

#include "base/error.h"

#include <netinet/in.h>
#include <stddef.h>
#include <stdint.h>

enum { ADDRESS_HOST_SIZE = 254, ADDRESS_TEXT_SIZE = ADDRESS_HOST_SIZE + 8 };

struct address {
    char host[ADDRESS_HOST_SIZE]; /* a name, or an IP address without brackets */
    uint16_t port;
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Takes 10.1.2.3:2575, [::1]:2575 or engine.example.org:2575. The error quotes the text. */
MUST_CHECK bool address_parse(struct address *address, const char *text, struct error *err);

/* For an address to listen on. The host is an IP address or localhost, and port 0 is any free
 * port. */
MUST_CHECK bool address_parse_local(struct address *address, const char *text, struct error *err);

bool address_equal(const struct address *a, const struct address *b);
bool address_is_loopback(const struct address *address);

struct address_text {
    char text[ADDRESS_TEXT_SIZE];
};

/* As it is parsed: `log_info("%s", address_format(address).text)`. */
struct address_text address_format(const struct address *address);

/* False if the host is a name. */
bool address_to_socket(const struct address *address, union socket_address *socket_address);
struct address address_of_socket(const union socket_address *socket_address);
socklen_t socket_address_size(const union socket_address *socket_address);

/* IPv4 networks are held in their IPv6 form, so that they match on either kind of listener. */
struct cidr {
    struct in6_addr prefix;
    unsigned bits;
};

/* Takes 10.1.2.0/24, fd00::/8, or one address. Refuses 10.1.2.3/24, which could mean either. */
MUST_CHECK bool cidr_parse(struct cidr *cidr, const char *text, struct error *err);

/* An empty list allows everyone. */
struct allow_list {
    struct cidr *items;
    size_t count, capacity;
};

bool allow_list_allows(const struct allow_list *list, const union socket_address *peer);
