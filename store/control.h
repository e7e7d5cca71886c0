/* control.h - the socket in state_dir by which acuity asks things of the running daemon.
 * A request is a name and a body; its reply is a body or an error. Only the folder's owner (and
 * root) can reach it. */
#pragma once

#include "store/store.h"

/* The daemon's side. It serves the requests that change the store by itself. */

struct control;

struct control *control_listen(struct store *store, struct error *err);
/* Call just before store_close(), with no store_poll() between them. */
void control_close(struct control *control);

/* The engine that requests use, over this store's records. Call at once, and after each reload. */
void control_set_engine(struct control *control, struct engine *engine, uint64_t config_digest);

typedef bool (*control_handler)(void *context, struct text body, struct buffer *reply,
                                struct error *err);

/* Adds a request, such as "status". Borrows the name. */
void control_add_request(struct control *control, const char *name, control_handler handler,
                         void *context);

/* Call control_poll() whenever this is readable. A request may call store_add() and store_sync().
 */
int control_fd(const struct control *control);
void control_poll(struct control *control);

/* acuity's side */

struct control_client;

/* Returns NULL on failure; *stopped then says whether that is because no daemon is running. */
struct control_client *control_connect(const char *state_dir, bool *stopped, struct error *err);

/* As control_connect(), but with no daemon running it opens the store and serves the requests that
 * change it in this process, with an engine of this configuration. Only `create` lets it begin a
 * new store. */
struct control_client *control_connect_or_open(const struct store_config *config,
                                               const struct scoring_config *scoring,
                                               uint64_t config_digest, bool create,
                                               struct error *err);
void control_disconnect(struct control_client *client);

/* Replaces the buffer's contents with the reply. Waits for at most `seconds`, or for ever if 0. */
MUST_CHECK bool control_ask(struct control_client *client, const char *name, struct text body,
                            int seconds, struct buffer *reply, struct error *err);
