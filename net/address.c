#include "net/address.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

enum { V4_MAPPED_BITS = 96 };

static bool read_number(struct text digits, unsigned most, unsigned *number)
{
    *number = 0;
    for (size_t i = 0; i < digits.length; i++) {
        if (!isdigit((unsigned char)digits.at[i]) || *number > most)
            return false;
        *number = *number * 10 + (unsigned)(digits.at[i] - '0');
    }
    return digits.length && *number <= most;
}

/* Digits and dots alone are a mistyped IP address. */
static bool is_name(const char *host)
{
    for (const char *c = host; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr("-._", *c))
            return false;
    }
    return host[strspn(host, "0123456789.")] != '\0';
}

static bool split(struct address *address, const char *text, struct error *err)
{
    const char *colon = strrchr(text, ':');
    union socket_address numeric;
    unsigned port;

    if (!colon || colon == text || strchr(colon, ']'))
        return FAIL(err, "'%s' is not HOST:PORT, such as 127.0.0.1:2575", text);
    if (!read_number(text_of(colon + 1), UINT16_MAX, &port))
        return FAIL(err, "the port in '%s' is not a number up to 65535", text);

    struct text host = {text, (size_t)(colon - text)};

    if (text[0] == '[' && colon[-1] == ']')
        host = (struct text){text + 1, host.length - 2};
    else if (memchr(host.at, ':', host.length))
        return FAIL(err, "'%s' is not HOST:PORT; an IPv6 host goes in brackets, as in [::1]:2575",
                    text);
    *address = (struct address){.port = (uint16_t)port};
    if (host.length < sizeof address->host)
        memcpy(address->host, host.at, host.length);
    if (!address_to_socket(address, &numeric) && !is_name(address->host))
        return FAIL(err, "the host in '%s' is neither an IP address nor a name", text);
    return true;
}

bool address_parse(struct address *address, const char *text, struct error *err)
{
    if (!split(address, text, err))
        return false;
    return address->port || FAIL(err, "'%s' needs a port other than 0", text);
}

bool address_parse_local(struct address *address, const char *text, struct error *err)
{
    union socket_address numeric;

    if (!split(address, text, err))
        return false;
    if (strcasecmp(address->host, "localhost") == 0)
        strncpy(address->host, "127.0.0.1", sizeof address->host);
    if (!address_to_socket(address, &numeric))
        return FAIL(err, "'%s' needs an IP address to listen on, such as 127.0.0.1 or 0.0.0.0",
                    text);
    *address = address_of_socket(&numeric);
    return true;
}

bool address_equal(const struct address *a, const struct address *b)
{
    return a->port == b->port && strcasecmp(a->host, b->host) == 0;
}

static struct in6_addr as_v6(const union socket_address *address)
{
    struct in6_addr mapped = {.s6_addr = {[10] = 0xff, [11] = 0xff}};

    if (address->any.sa_family == AF_INET6)
        return address->v6.sin6_addr;
    memcpy(&mapped.s6_addr[12], &address->v4.sin_addr, sizeof address->v4.sin_addr);
    return mapped;
}

bool address_is_loopback(const struct address *address)
{
    union socket_address numeric;

    if (!address_to_socket(address, &numeric))
        return strcasecmp(address->host, "localhost") == 0;

    struct in6_addr ip = as_v6(&numeric);

    return IN6_IS_ADDR_LOOPBACK(&ip) || (IN6_IS_ADDR_V4MAPPED(&ip) && ip.s6_addr[12] == 127);
}

struct address_text address_format(const struct address *address)
{
    struct address_text out;

    snprintf(out.text, sizeof out.text, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u",
             address->host, address->port);
    return out;
}

static bool read_ip(const char *host, uint16_t port, union socket_address *out)
{
    out->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
    if (inet_pton(AF_INET6, host, &out->v6.sin6_addr) == 1)
        return true;
    out->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    return inet_pton(AF_INET, host, &out->v4.sin_addr) == 1;
}

bool address_to_socket(const struct address *address, union socket_address *socket_address)
{
    return read_ip(address->host, address->port, socket_address);
}

struct address address_of_socket(const union socket_address *socket_address)
{
    struct in6_addr ip = as_v6(socket_address);
    bool v6 = socket_address->any.sa_family == AF_INET6;
    struct address address = {
        .port = ntohs(v6 ? socket_address->v6.sin6_port : socket_address->v4.sin_port)};

    if (IN6_IS_ADDR_V4MAPPED(&ip))
        inet_ntop(AF_INET, &ip.s6_addr[12], address.host, sizeof address.host);
    else
        inet_ntop(AF_INET6, &ip, address.host, sizeof address.host);
    return address;
}

socklen_t socket_address_size(const union socket_address *socket_address)
{
    return socket_address->any.sa_family == AF_INET6 ? sizeof socket_address->v6
                                                     : sizeof socket_address->v4;
}

static bool cidr_holds(const struct cidr *cidr, struct in6_addr ip)
{
    for (unsigned bit = cidr->bits; bit < 128; bit++)
        ip.s6_addr[bit / 8] &= (uint8_t) ~(0x80U >> bit % 8);
    return memcmp(ip.s6_addr, cidr->prefix.s6_addr, sizeof ip.s6_addr) == 0;
}

bool cidr_parse(struct cidr *cidr, const char *text, struct error *err)
{
    struct text bits = text_of(text);
    struct text host = text_split(&bits, '/');
    char ip[INET6_ADDRSTRLEN] = "";
    union socket_address numeric;

    if (host.length < sizeof ip)
        memcpy(ip, host.at, host.length);
    if (!read_ip(ip, 0, &numeric))
        return FAIL(err, "'%s' is not an IP address or a network, such as 10.1.2.0/24", text);

    unsigned fixed = numeric.any.sa_family == AF_INET ? V4_MAPPED_BITS : 0;
    unsigned length = 128 - fixed;

    if (strchr(text, '/') && !read_number(bits, 128 - fixed, &length))
        return FAIL(err, "the length in '%s' is not a number up to %u", text, 128 - fixed);
    *cidr = (struct cidr){as_v6(&numeric), fixed + length};
    if (!cidr_holds(cidr, cidr->prefix))
        return FAIL(err,
                    "'%s' is not the start of a network: give the first address of the "
                    "range, or leave out /%u for this one host",
                    text, length);
    return true;
}

bool allow_list_allows(const struct allow_list *list, const union socket_address *peer)
{
    for (size_t i = 0; i < list->count; i++) {
        if (cidr_holds(&list->items[i], as_v6(peer)))
            return true;
    }
    return list->count == 0;
}
