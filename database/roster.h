/* roster.h - the daemons that share a database on a server, and what they know of that server. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

struct database;

struct member {
    const char *name, *version;
    uint64_t configuration;
    struct text memory; /* what it wants the others to know. No patient data. */

    /* These are only read. */
    bool is_self, is_present, is_active;
    int64_t seen;
};

struct roster {
    struct {
        struct member *items;
        size_t count, capacity;
    } members;
    int64_t epoch;
    bool is_asynchronous; /* the server has standbys, and a commit waits for none of them */
    struct arena arena;
};

/* Call it about once a second. It replaces the row of any earlier run under the same name. For the
 * holder of the lock, it takes effect with the next commit. */
void roster_sign(struct database *db, const struct member *self);

/* Replaces the contents of a zeroed or used roster, unless the connection fails. */
void roster_read(struct database *db, struct roster *roster);
void roster_free(struct roster *roster);

/* Whether any daemon is connected, and has signed lately. */
bool roster_has_daemon(struct database *db);

/* What the tables take on the server's disk. It looks at every file, so ask seldom. */
int64_t server_bytes_used(struct database *db);
