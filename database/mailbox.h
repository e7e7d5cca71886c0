/* mailbox.h - carries a command's requests to the active daemon through their server, and the
 * replies back. A connection has one request at a time, which ends with it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct database;

/* Sets *db to a connection, or to NULL if no daemon uses the database. */
MUST_CHECK bool mailbox_open(const char *address, struct database **db, struct error *err);
void mailbox_close(struct database *db);

/* Replaces the buffer's contents with the reply. It fails if no daemon takes the request within the
 * time of a failover, or if the one that took it loses the lock. No request is served twice. */
MUST_CHECK bool mailbox_ask(struct database *db, const char *name, struct text body,
                            struct buffer *reply, struct error *err);

typedef bool (*mailbox_server)(void *context, struct text name, struct text body,
                               struct buffer *reply, struct error *err);

/* For the holder of the lock: serves one request, if any waits. The reply leaves with the next
 * commit, if not before. */
bool mailbox_serve(struct database *db, mailbox_server server, void *context);
