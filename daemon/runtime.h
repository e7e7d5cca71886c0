/* runtime.h - what every part of the daemon is given. All of it belongs to the loop's thread, which
 * lends it to the stand-in during a long wait for the database. */
#pragma once

#include "daemon/status/counters.h"
#include "settings/settings.h"

#include <ev.h>

struct runtime {
    struct ev_loop *loop;
    struct settings *settings; /* a reload replaces it, so keep no pointer into it */
    struct counters counters;
    bool is_active; /* else it is a standby, and only some of its parts are running */
    /* On the stand-in's thread, how long the loop has waited; the store must not be used. Else 0.
     */
    double stalled_seconds;
};

/* Both by the wall clock, as of this pass of the loop. */
static inline int64_t runtime_now(const struct runtime *runtime)
{
    return (int64_t)ev_now(runtime->loop);
}

static inline int64_t runtime_milliseconds(const struct runtime *runtime)
{
    return (int64_t)(ev_now(runtime->loop) * 1000);
}
