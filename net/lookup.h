/* lookup.h - finds a host's addresses with c-ares, without blocking. Private to net/. */
#pragma once

#include "net/address.h"

#include <ev.h>

enum { MOST_ADDRESSES = 8 };

struct found_addresses {
    union socket_address items[MOST_ADDRESSES];
    size_t count;
    const char *failure; /* if the count is 0 */
};

struct lookup;

/* `done` is called once, from the loop, and may free the look-up. */
struct lookup *lookup_start(struct ev_loop *loop, const struct address *address,
                            void (*done)(void *context, const struct found_addresses *found),
                            void *context);

/* Cancels it, if it is not done. Takes NULL. */
void lookup_free(struct lookup *lookup);
