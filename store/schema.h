/* schema.h - the main file: its tables, its version and its one row of state. */
#pragma once

#include "store/database.h"
#include "store/entry.h"

struct store_state {
    /* Names the journals that hold the rest of the store. 0 if the file is whole by itself. */
    int64_t journal_id;
    uint64_t mark; /* the ticket of the last commit that the tables include */
    int64_t first_live_day;
    struct store_totals totals;
};

/* Makes an empty store at a path that must be free. It appears whole, or not at all. */
MUST_CHECK bool schema_create(const char *path, struct error *err);

/* Returns NULL, with the file unchanged, unless it is a store that this version can read. */
struct database *schema_open(const char *path, enum database_role role, struct error *err);

struct store_state state_load(struct database *db);
void state_save(struct database *db, const struct store_state *state);
/* Counts a new entry. */
void state_count(struct store_state *state, const struct stored_entry *entry);
