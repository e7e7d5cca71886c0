#include "net/shedding.h"

#include "net/closing.h"

enum {
    /* Closing a connection that holds less than this would free too little. */
    HEAVY_BYTES = 8 * 1024,
    SPARED_SECONDS = 5,
    /* For the store, destinations, look-ups and the status page. */
    RESERVED_DESCRIPTORS = 96,
};

static void shed(struct connection *connection, const char *cause)
{
    connection->network->counts.shed++;
    connection_close(connection, cause);
}

/* A sender that has sent a whole frame before gets a few seconds to finish a large one. Otherwise a
 * flood of new connections, each with half a frame, would soon have it shed as the oldest. */
static bool is_spared(const struct connection *connection)
{
    return connection->last_frame &&
           !network_is_late(connection->network, connection->heavy_since, SPARED_SECONDS);
}

static bool goes_before(const struct connection *a, const struct connection *b)
{
    return is_spared(a) != is_spared(b) ? is_spared(b) : a->became_heavy < b->became_heavy;
}

/* A healthy sender holds bytes for a moment, so the one that has held them longest is stuck. */
static bool shed_longest_heavy(struct network *network)
{
    struct connection *longest = NULL;
    size_t heavy = 0;

    for (struct connection *each = network->all; each; each = each->next) {
        if (!each->became_heavy)
            continue;
        heavy++;
        if (!longest || goes_before(each, longest))
            longest = each;
    }
    if (heavy < 2)
        return false;
    shed(longest, "memory for half frames and unread replies ran short, and it had waited longest");
    return true;
}

void shedding_count_bytes(struct connection *connection)
{
    struct network *network = connection->network;
    size_t before = connection->counted_bytes;
    size_t bytes = connection->reader.partial.length + connection->unread.length +
                   connection_unsent(connection);

    if (!connection->accepted || connection->state == CONNECTION_CLOSED)
        return;
    network->counts.buffered += bytes - before;
    connection->counted_bytes = bytes;
    if (bytes < HEAVY_BYTES) {
        connection->became_heavy = 0;
    } else if (!connection->became_heavy) {
        connection->became_heavy = ++network->sequence;
        connection->heavy_since = network->clock;
    }
    if (bytes <= before || bytes < HEAVY_BYTES)
        return;
    while (network->counts.buffered > network->limits.most_buffered && shed_longest_heavy(network))
        continue;
}

bool shedding_is_full(const struct network *network)
{
    size_t reserved = LESSER(RESERVED_DESCRIPTORS, network->most_descriptors / 2);

    return network->counts.accepted >=
           LESSER(network->limits.most_connections, network->most_descriptors - reserved);
}

bool shedding_make_room(struct network *network)
{
    struct connection *idlest = NULL;

    for (struct connection *each = network->all; each; each = each->next) {
        if (!each->accepted || each->state == CONNECTION_CLOSED || each->holds)
            continue;
        if (!each->last_frame) {
            shed(each, "the limit on connections was reached, and it had sent no message");
            return true;
        }
        if (!idlest || each->last_frame < idlest->last_frame)
            idlest = each;
    }
    if (idlest)
        shed(idlest, "the limit on connections was reached, and it had been idle longest");
    return idlest != NULL;
}
