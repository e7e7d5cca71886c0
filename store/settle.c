#include "store/settle.h"

#include "base/memory.h"
#include "store/blocks.h"
#include "store/queue_tables.h"
#include "store/record_cache.h"
#include "store/schema.h"

#include <stdlib.h>

enum { RUN_BYTES = 96 * 1024 };

/* Most slots are delivered a few commits after they are queued, and so are never written. */
struct route_changes {
    struct route_state state;
    bool stated;
    struct buffer slots;
    int64_t last_slot;
};

struct settlement {
    struct database *db;
    struct store_state state;
    struct record_cache records;
    struct block_writer blocks;
    struct {
        struct route_changes *items;
        size_t count, capacity;
    } routes;
    struct arena names, lists;
};

struct settlement *settle_begin(struct database *main)
{
    struct settlement *settlement = xcalloc(1, sizeof *settlement);

    settlement->db = settlement->records.db = settlement->blocks.db = main;
    db_script(main, "BEGIN IMMEDIATE");
    settlement->state = state_load(main);
    return settlement;
}

static struct route_changes *route_of(struct settlement *settlement, uint32_t key)
{
    for (size_t i = 0; i < settlement->routes.count; i++) {
        if (settlement->routes.items[i].state.key == key)
            return &settlement->routes.items[i];
    }
    LIST_APPEND(&settlement->routes, (struct route_changes){.state.key = key});
    return &settlement->routes.items[settlement->routes.count - 1];
}

static void drop_delivered(struct route_changes *route)
{
    struct unpacker in = {buffer_text(&route->slots)};
    struct slot slot;
    size_t delivered = 0;

    while (slot_unpack(&in, &slot) && slot.place.position <= route->state.cursor)
        delivered = route->slots.length - in.rest.length;
    if (delivered)
        buffer_drop(&route->slots, delivered);
}

static void write_run(struct database *db, struct route_changes *route)
{
    if (route->slots.length)
        run_save(db, (struct placement){route->state.key, route->last_slot},
                 buffer_text(&route->slots));
    route->slots.length = 0;
}

static void settle_slot(struct settlement *settlement, const struct slot *slot)
{
    struct route_changes *route = route_of(settlement, slot->place.route_key);

    if (route->slots.length >= RUN_BYTES) {
        drop_delivered(route);
        if (route->slots.length >= RUN_BYTES / 2)
            write_run(settlement->db, route);
    }
    slot_pack(&route->slots, slot);
    route->last_slot = slot->place.position;
}

static void settle_route(struct settlement *settlement, const struct route_state *state)
{
    struct route_changes *route = route_of(settlement, state->key);
    struct text name = route->state.name;

    route->state = *state;
    route->state.name =
        text_equal(name, state->name) ? name : arena_copy(&settlement->names, state->name);
    route->stated = true;
}

static void settle_item(struct settlement *settlement, const struct item *item, uint64_t ticket)
{
    switch (item->kind) {
    case ITEM_ENTRY:
        state_count(&settlement->state, &item->entry);
        block_writer_add(&settlement->blocks, &item->entry);
        break;
    case ITEM_PATCH:
        cache_patch(&settlement->records, &item->patch, ticket);
        break;
    case ITEM_SLOT:
        settle_slot(settlement, &item->slot);
        break;
    case ITEM_ROUTE:
        settle_route(settlement, &item->route);
        break;
    default:
        parking_save(settlement->db, &item->parking);
    }
}

void settle_commit(void *context, const struct commit *commit)
{
    struct settlement *settlement = context;
    struct unpacker in = {commit->items};
    struct item item;

    if (commit->ticket <= settlement->state.mark)
        return;
    if (commit->follows != settlement->state.mark)
        db_damaged(settlement->db, "commits are missing between it and its journals");
    while (!db_failed(settlement->db) && item_unpack(&in, &settlement->lists, &item))
        settle_item(settlement, &item, commit->ticket);
    if (in.damaged)
        db_damaged(settlement->db, "a commit in its journals cannot be read");
    arena_reset(&settlement->lists);
    settlement->state.mark = commit->ticket;
}

uint64_t settle_end(struct settlement *settlement)
{
    struct database *db = settlement->db;
    uint64_t mark = settlement->state.mark;

    block_writer_finish(&settlement->blocks);
    cache_write(&settlement->records);
    cache_clear(&settlement->records);
    for (size_t i = 0; i < settlement->routes.count; i++) {
        struct route_changes *route = &settlement->routes.items[i];

        drop_delivered(route);
        write_run(db, route);
        if (route->stated)
            route_save(db, &route->state);
        buffer_free(&route->slots);
    }
    state_save(db, &settlement->state);
    db_script(db, "COMMIT");
    free(settlement->routes.items);
    arena_free(&settlement->names);
    arena_free(&settlement->lists);
    free(settlement);
    return mark;
}

bool settle_journal(struct database *main, struct database *journal, uint64_t *mark,
                    struct error *err)
{
    struct settlement *settlement = settle_begin(main);

    journal_each(journal, settle_commit, settlement);

    uint64_t new_mark = settle_end(settlement);

    if (!db_check(journal, err) || !db_check(main, err))
        return false;
    *mark = new_mark;
    journal_empty(journal);
    return db_check(journal, err);
}
