/* dial.h - looks a name up, and connects to the first of its addresses that answers. Private to
 * net/. */
#pragma once

#include "net/address.h"

#include <ev.h>

struct dial;

/* Gets a connected socket to keep, or -1 and the cause. It must free the dial. */
typedef void dial_done(void *context, int fd, const char *cause);

/* `done` is called once, and never from inside this call. */
struct dial *dial_start(struct ev_loop *loop, const struct address *address, dial_done *done,
                        void *context);

/* Tells it that `seconds` more have passed. The look-up, and then the last address, may each take
 * `limit` seconds, or any time if that is 0. */
void dial_tick(struct dial *dial, double seconds, double limit);

/* Cancels it, if it is not done. Takes NULL. */
void dial_free(struct dial *dial);
