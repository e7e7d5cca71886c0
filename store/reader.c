/* reader.c - opens a snapshot of the store, and walks its entries and records. */
#include "base/memory.h"
#include "store/blocks.h"
#include "store/queue_tables.h"
#include "store/snapshot.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { OPEN_TRIES = 5, OPEN_PAUSE_US = 100000 };

static void copy_commit(void *context, const struct commit *commit)
{
    struct store_reader *reader = context;
    struct commit copy = *commit;

    copy.items = arena_copy(&reader->arena, commit->items);
    LIST_APPEND(&reader->tail, copy);
}

/* Returns the journal's id, or 0 with the cause. */
static int64_t copy_journal(struct store_reader *reader, size_t index, struct error *err)
{
    struct path path = journal_path(reader->folder, index);
    struct database *journal = db_open(path.text, DATABASE_READER);
    int64_t id = journal_id(journal);

    journal_each(journal, copy_commit, reader);
    if (!db_check(journal, err))
        id = 0;
    db_close(journal);
    return id;
}

static int by_ticket(const void *a, const void *b)
{
    uint64_t first = ((const struct commit *)a)->ticket;
    uint64_t second = ((const struct commit *)b)->ticket;

    return (first > second) - (first < second);
}

/* A gap can only come before commits that were made while the journals were being copied. */
static void keep_unsettled(struct store_reader *reader)
{
    size_t count = reader->state.journal_id ? reader->tail.count : 0;
    uint64_t last = reader->state.mark;

    if (count)
        qsort(reader->tail.items, count, sizeof *reader->tail.items, by_ticket);
    reader->tail.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (reader->tail.items[i].follows == last) {
            last = reader->tail.items[i].ticket;
            reader->tail.items[reader->tail.count++] = reader->tail.items[i];
        }
    }
}

/* The journals come first: whatever leaves them meanwhile is in the main file by then. */
static bool take_snapshot(struct store_reader *reader, struct error *err)
{
    int64_t ids[JOURNAL_COUNT];

    error_set(err, "the journals in %s are damaged, or of another store", reader->folder);
    arena_reset(&reader->arena);
    reader->tail.count = 0;
    for (size_t i = 0; i < JOURNAL_COUNT; i++)
        ids[i] = copy_journal(reader, i, err);
    db_script(reader->db, "BEGIN");
    reader->state = state_load(reader->db);
    keep_unsettled(reader);

    int64_t id = reader->state.journal_id;

    if (!id || (ids[0] == id && ids[1] == id))
        return true;
    /* The daemon may have been starting. */
    db_script(reader->db, "COMMIT");
    return false;
}

static void note_route(struct store_reader *reader, const struct route_state *route)
{
    for (size_t i = 0; i < reader->routes.count; i++) {
        if (reader->routes.items[i].key == route->key) {
            reader->routes.items[i] = *route;
            return;
        }
    }
    LIST_APPEND(&reader->routes, *route);
}

static void include_tail(struct store_reader *reader)
{
    struct route_state route = {0};
    struct item item;

    while (route_load_next(reader->db, &reader->arena, &route))
        note_route(reader, &route);
    for (struct tail_walk walk = {0}; tail_next(reader, &walk, &item);) {
        if (item.kind == ITEM_ENTRY)
            state_count(&reader->state, &item.entry);
        else if (item.kind == ITEM_ROUTE)
            note_route(reader, &item.route);
        else if (item.kind == ITEM_PARKING)
            LIST_APPEND(&reader->tail_parkings, item.parking);
    }
}

static bool open_snapshot(struct store_reader *reader, struct error *err)
{
    struct path path = path_in(reader->folder, MAIN_FILE);

    if (access(path.text, R_OK) != 0)
        return errno == ENOENT ? FAIL(err, "there is no store in %s", reader->folder)
                               : FAIL(err, "cannot read %s: %s", path.text, strerror(errno));
    reader->db = reader->records.db = schema_open(path.text, DATABASE_READER, err);
    if (!reader->db)
        return false;
    for (int tries = 1; !take_snapshot(reader, err); tries++) {
        if (tries == OPEN_TRIES)
            return false;
        usleep(OPEN_PAUSE_US);
    }
    include_tail(reader);
    return db_check(reader->db, err);
}

struct store_reader *store_reader_open(const char *state_dir, struct error *err)
{
    struct store_reader *reader = xcalloc(1, sizeof *reader);

    reader->folder = xstrdup(state_dir);
    if (open_snapshot(reader, err))
        return reader;
    store_reader_close(reader);
    return NULL;
}

void store_reader_close(struct store_reader *reader)
{
    if (!reader)
        return;
    cache_clear(&reader->records);
    db_close(reader->db);
    arena_free(&reader->arena);
    buffer_free(&reader->scratch);
    free(reader->tail.items);
    free(reader->routes.items);
    free(reader->tail_parkings.items);
    free(reader->folder);
    free(reader);
}

bool store_reader_check(const struct store_reader *reader, struct error *err)
{
    return db_check(reader->db, err);
}

bool tail_next(struct store_reader *reader, struct tail_walk *walk, struct item *item)
{
    arena_reset(&walk->lists);
    while (!walk->in.rest.length && walk->next_commit < reader->tail.count)
        walk->in.rest = reader->tail.items[walk->next_commit++].items;
    if (item_unpack(&walk->in, &walk->lists, item))
        return true;
    if (walk->in.damaged)
        db_damaged(reader->db, "a commit in its journals cannot be read");
    tail_leave(walk);
    return false;
}

void tail_leave(struct tail_walk *walk)
{
    arena_free(&walk->lists);
}

static bool get_record(void *context, int64_t key, struct text *bytes, struct error *err)
{
    struct store_reader *reader = context;

    *bytes = cache_get(&reader->records, key);
    return db_check(reader->db, err);
}

static void put_record(void *context, int64_t key, UNUSED int64_t owner, struct text bytes)
{
    cache_set(&((struct store_reader *)context)->records, key, bytes, 1);
}

struct record_source store_reader_records(struct store_reader *reader)
{
    struct item item;

    for (struct tail_walk walk = {0};
         !reader->records_patched && tail_next(reader, &walk, &item);) {
        if (item.kind == ITEM_PATCH)
            cache_patch(&reader->records, &item.patch, 1);
    }
    reader->records_patched = true;
    return (struct record_source){reader, get_record, put_record};
}

int64_t store_reader_first_live_day(const struct store_reader *reader)
{
    return reader->state.first_live_day;
}

struct store_status store_reader_status(struct store_reader *reader)
{
    struct folder_usage usage = folder_usage(reader->folder);

    return (struct store_status){reader->state.totals, usage.used, usage.free, usage.total};
}

/* Which entries a walk gives: those that hold any of `holds`, of these patients if there are any.
 */
struct selection {
    unsigned holds;
    const int64_t *keys;
    size_t key_count;
};

static bool selects(const struct selection *selection, const struct stored_entry *entry)
{
    return (entry_holds(entry) & selection->holds) &&
           (!selection->keys || entry_concerns(entry, selection->keys, selection->key_count));
}

/* The first block after this one that may hold a selected entry, or 0. */
static int64_t next_block(struct database *db, const struct selection *selection, int64_t after)
{
    int64_t next = 0;

    if (selection->holds == HOLDS_PROBLEMS)
        return db_number(db, "SELECT min(first) FROM blocks WHERE holds & 8 AND first > ?",
                         VALUES(NUMBER(after)));
    if (!selection->keys)
        return db_number(db, "SELECT min(first) FROM blocks WHERE first > ?",
                         VALUES(NUMBER(after)));
    for (size_t i = 0; i < selection->key_count; i++) {
        int64_t block =
            db_number(db, "SELECT min(block) FROM mentions WHERE patient = ? AND block > ?",
                      VALUES(NUMBER(selection->keys[i]), NUMBER(after)));

        if (block && (!next || block < next))
            next = block;
    }
    return next;
}

static bool walk_entries(struct store_reader *reader, const struct selection *selection,
                         entry_visitor visitor, void *context, struct error *err)
{
    struct block_reader blocks = {0};
    struct tail_walk tail = {0};
    struct item item;
    bool wanted = true;

    for (int64_t block = 0; wanted && (block = next_block(reader->db, selection, block));) {
        block_load(&blocks, reader->db, block);
        while (wanted && block_next(&blocks, &item.entry))
            wanted = !selects(selection, &item.entry) || visitor(context, &item.entry);
    }
    while (wanted && !db_failed(reader->db) && tail_next(reader, &tail, &item))
        wanted = item.kind != ITEM_ENTRY || !selects(selection, &item.entry) ||
                 visitor(context, &item.entry);
    tail_leave(&tail);
    block_reader_free(&blocks);
    return db_check(reader->db, err);
}

bool store_reader_each(struct store_reader *reader, entry_visitor visitor, void *context,
                       struct error *err)
{
    return walk_entries(reader, &(struct selection){HOLDS_MESSAGES | HOLDS_RESULTS}, visitor,
                        context, err);
}

bool store_reader_each_of(struct store_reader *reader, const int64_t *patient_keys,
                          size_t key_count, entry_visitor visitor, void *context, struct error *err)
{
    struct selection selection = {HOLDS_MESSAGES | HOLDS_RESULTS, patient_keys, key_count};

    return !key_count || walk_entries(reader, &selection, visitor, context, err);
}

bool store_reader_each_problem(struct store_reader *reader, entry_visitor visitor, void *context,
                               struct error *err)
{
    return walk_entries(reader, &(struct selection){HOLDS_PROBLEMS}, visitor, context, err);
}
