/* daemon.h - the running daemon: what its parts share. All of it belongs to the loop's thread,
 * which lends it to the stand-in during a long wait for the database.
 *
 *     feeds -> intake -> exchange (engine, store) -> storage (flush) -+-> intake (reply)
 *                                                                     +-> destinations
 *
 * daemon.c holds the table of parts, in the order in which they start. */
#pragma once

#include "daemon/status/counters.h"
#include "net/network.h"
#include "settings/settings.h"
#include "store/store.h"

struct daemon {
    struct ev_loop *loop;
    struct network *network;
    struct store *store;
    struct control *control;
    struct counters counters;
    bool is_active; /* else it is a standby, and only some of its parts are running */
    bool is_stopping;

    /* These two are replaced from time to time, so keep no pointer into them. */
    struct settings *settings;
    struct engine *engine;

    /* Each part's private state. */
    struct storage *storage;
    struct destinations *destinations;
    struct intake *intake;
    struct jobs *jobs;
    struct alerts *alerts;
    struct feed *feeds;
    struct monitor *monitor;
    struct failover *failover;
    struct http *http;
    struct service *service;
};

/* Runs until SIGTERM or SIGINT, and returns the exit status. */
int daemon_run(const char *config_path);

/* By the wall clock, as of this pass of the loop. */
static inline int64_t daemon_now(const struct daemon *daemon)
{
    return (int64_t)ev_now(daemon->loop);
}
