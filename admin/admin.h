/* admin.h - how an operator's changes reach the store, whether or not its daemon is running.
 *
 * Each request is served by the holder of the store's lock: the daemon, or else the command itself.
 * One takes a few milliseconds, and is durable when it is answered. Longer work is a series of
 * requests, whose progress the command keeps, so the live feed gets a turn after each. */
#pragma once

#include "control/client.h"
#include "store/store.h"

/* What a request is served with. */
struct admin {
    struct store *store;
    struct engine *engine; /* over the store's records */
    uint64_t config_digest;
};

struct admin_request {
    const char *name;
    bool (*serve)(const struct admin *admin, struct text body, struct buffer *reply,
                  struct error *err);
};

/* All that the daemon serves. NULL ends it. */
extern const struct admin_request *const admin_requests[];

/* Serves the request, and commits what it changed. */
MUST_CHECK bool admin_serve(const struct admin *admin, const struct admin_request *request,
                            struct text body, struct buffer *reply, struct error *err);

struct admin_client;

/* Reaches the daemon, or else opens the store in this process, with an engine of this
 * configuration. Only `create` lets it begin a new store. Returns NULL on failure. */
struct admin_client *admin_connect(const struct store_config *config,
                                   const struct scoring_config *scoring, uint64_t config_digest,
                                   bool create, struct error *err);
void admin_disconnect(struct admin_client *client);

/* Replaces the buffer's contents with the reply. */
MUST_CHECK bool admin_ask(struct admin_client *client, const struct admin_request *request,
                          struct text body, struct buffer *reply, struct error *err);

/* With no daemon to do them, does the jobs that wait in the store. */
MUST_CHECK bool admin_finish_jobs(struct admin_client *client, struct error *err);
