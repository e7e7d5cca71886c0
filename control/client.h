/* client.h - acuity's end of the control socket. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define OTHER_VERSION "the running acuityd is of another version; restart it"

struct control_client;

/* Returns NULL on failure; *stopped then says whether that is because no daemon is running. */
struct control_client *control_connect(const char *state_dir, bool *stopped, struct error *err);
void control_disconnect(struct control_client *client);

/* Replaces the buffer's contents with the reply. Waits for at most `seconds`, or for ever if 0. */
MUST_CHECK bool control_ask(struct control_client *client, const char *name, struct text body,
                            int seconds, struct buffer *reply, struct error *err);
