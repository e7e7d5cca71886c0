/* server.h - opens a store that is in PostgreSQL, where files.h opens one that is in the folder. */
#pragma once

#include "store/internal.h"

/* The witness (files.h) of a store on a server. It shows only what this machine has seen of it. */
#define SERVER_WITNESS_FILE "last-message-on-server"

/* As files_open(). While another process has the lock, it fails but keeps its connection. */
MUST_CHECK bool server_open(struct store *store, struct error *err);

/* A connection that holds the lock of a database with no store in it; or NULL. */
struct database *server_open_empty(const char *address, struct error *err);

/* In a transaction, to a store of today's format; or NULL. */
struct database *server_open_snapshot(const char *address, struct error *err);
