/* server.h - the daemon's end of the socket in state_dir, by which acuity asks things of it.
 * A request is a name and a body; its reply is a body or an error. Only the folder's owner (and
 * root) can reach it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct control;
struct ev_loop;

/* The caller holds the folder's lock. */
struct control *control_listen(struct ev_loop *loop, const char *state_dir, struct error *err);
void control_close(struct control *control);

/* It runs on the loop, so it must be quick. Long work is asked for a slice at a time. */
typedef bool (*control_handler)(void *context, struct text body, struct buffer *reply,
                                struct error *err);

/* Adds a request, such as "status". Borrows the name. */
void control_add_request(struct control *control, const char *name, control_handler handler,
                         void *context);

/* Serves a request that has come some other way. The first argument is the control. */
MUST_CHECK bool control_dispatch(void *context, struct text name, struct text body,
                                 struct buffer *reply, struct error *err);

/* For when the loop is held up, even by a handler: serves any requests of this name, and leaves the
 * others for the loop. */
void control_serve_only(struct control *control, const char *name);
