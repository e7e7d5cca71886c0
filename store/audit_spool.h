/* audit_spool.h - a file in state_dir, where audit lines wait for the holder of the store's lock.
 * Its room is set aside beforehand, so that it takes lines while the disk is full. */
#pragma once

#include "store/audit.h"

#define AUDIT_SPOOL_FILE "audit-spool"

struct audit_lines {
    struct audit_line *items;
    size_t count, capacity;
};

/* Makes the file if need be, and sets its room aside if the disk has any. */
void audit_spool_prepare(const char *state_dir);

/* The line is on disk when this returns true. */
MUST_CHECK bool audit_spool_add(const char *state_dir, const struct audit_line *line,
                                struct error *err);

/* In order of time. Free the items. */
struct audit_lines audit_spool_read(const char *state_dir);

/* Call this once the lines are safe in the store. It never waits: if a command is using the spool,
 * they stay there, to be read again. */
void audit_spool_remove(const char *state_dir, const struct audit_lines *lines);

struct database;
struct store_config;

/* The holder of a server's lock may be on another machine, so anybody may take the lines there. The
 * second makes its own connection, and does nothing for SQLite. Lines that fail stay in the spool.
 */
void audit_spool_hand_in(const char *state_dir, struct database *db);
void audit_spool_send(const struct store_config *config);
