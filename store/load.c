#include "store/load.h"

#include "base/memory.h"
#include "store/tables/entries.h"

#include <stdlib.h>

struct load {
    struct store store;
};

struct load *load_begin(struct database *db)
{
    struct load *load = xcalloc(1, sizeof *load);

    load->store.path = xstrdup("the new store");
    records_open(&load->store, 0, false);
    tables_create(&load->store, db);
    return load;
}

struct record_source load_records(struct load *load)
{
    return store_records(&load->store);
}

void load_destination(struct load *load, uint32_t route_key, struct text name,
                      int64_t last_position)
{
    char *copy = xstrndup(name.at, name.length);

    store_name_queue(&load->store, route_key, copy);
    queue_reserve(&load->store, route_key, last_position);
    free(copy);
}

void load_entry(struct load *load, const struct stored_entry *entry,
                const struct stored_result *results, size_t result_count)
{
    entry_add(&load->store, entry, results, result_count);
    arena_reset(&load->store.arena);
    load->store.state.feed_time = entry->received;
}

bool load_end(struct load *load, const struct store_totals *totals, int64_t first_live_day,
              struct error *err)
{
    struct store *store = &load->store;
    struct state *state = &store->state;

    state->last_message = GREATER(state->last_message, totals->messages);
    state->last_result = GREATER(state->last_result, totals->results);
    state->refused = totals->refused;
    state->quarantined = totals->quarantined;
    state->conflicts = totals->conflicts;
    state->first_live_day = first_live_day;
    mentions_save(store);
    tables_commit(store);

    bool loaded = store_outcome(store, err);

    tables_detach(store);
    tables_free(store);
    free(load);
    return loaded;
}
