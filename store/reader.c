#include "store/reader.h"

#include "base/memory.h"
#include "store/files.h"
#include "store/folder.h"
#include "store/format1/upgrade.h"
#include "store/server.h"
#include "store/tables/entries.h"
#include "store/tables/schema.h"

#include <stdlib.h>

/* A reader of a stopped store must make two small files beside it, which a full or read-only disk
 * does not allow. But with no witness and no log, the one file is the whole store. */
struct database *reader_connect(const char *path, bool alone)
{
    struct database *db = db_open(path, DATABASE_READER);

    db_begin(db);
    db_label(db);
    if (!db_failed(db) || db_is_damaged(db) || !alone)
        return db;
    db_close(db);
    return db_open(path, DATABASE_FILE_ALONE);
}

struct store_reader *store_reader_adopt(struct database *db, const char *state_dir,
                                        struct error *err)
{
    struct store_reader *reader = xcalloc(1, sizeof *reader);
    struct store *store = &reader->store;
    struct path path = path_in(state_dir, MAIN_FILE);

    store->folder = xstrdup(state_dir);
    store->path = xstrdup(path.text);
    store->blocked_since = NO_TIME;
    records_open(store, 0, true);
    tables_attach(store, db);
    if (store_check(store, err))
        return reader;
    store_reader_close(reader);
    return NULL;
}

static struct store_reader *open_files(const char *state_dir, const struct witness *witness,
                                       struct error *err)
{
    struct path path = path_in(state_dir, MAIN_FILE);
    struct path log = path_with(path.text, "-wal");

    if (!files_check_before(state_dir, witness, err))
        return NULL;

    struct database *db = reader_connect(path.text, !witness->run && !file_size(log.text));
    int64_t format = schema_format(db, path.text, err);

    if (format == STORE_FORMAT)
        return store_reader_adopt(db, state_dir, err);
    if (format)
        error_set(err, "%s is damaged (its log is another store's); restore a backup", path.text);
    db_close(db);
    return NULL;
}

static struct store_reader *open_tables(const struct store_config *config, struct error *err)
{
    const char *state_dir = config->state_dir;
    struct path path = path_in(state_dir, MAIN_FILE);

    if (config->postgresql) {
        struct database *db = server_open_snapshot(config->postgresql, err);

        return db ? store_reader_adopt(db, state_dir, err) : NULL;
    }
    if (!store_exists(state_dir)) {
        error_set(err, "there is no store in %s", state_dir);
        return NULL;
    }

    struct witness witness = witness_read(state_dir, WITNESS_FILE);

    if (!witness.run && format1_labels(path.text)) {
        struct database *copy = format1_open_copy(state_dir, &config->upgrade, err);

        return copy ? store_reader_adopt(copy, state_dir, err) : NULL;
    }

    struct store_reader *reader = open_files(state_dir, &witness, err);

    /* The daemon may have been restarted meanwhile. */
    if (witness_read(state_dir, WITNESS_FILE).run != witness.run) {
        witness = (struct witness){0};
        reader = reader ? reader : open_files(state_dir, &witness, err);
    }
    if (reader)
        reader->is_flawed = !files_check_state(&reader->store, &witness, &reader->flaw);
    return reader;
}

struct store_reader *store_reader_open(const struct store_config *config, struct error *err)
{
    struct audit_lines spooled = audit_spool_read(config->state_dir);
    struct store_reader *reader = open_tables(config, err);

    if (reader)
        reader->spooled = spooled;
    else
        free(spooled.items);
    return reader;
}

void store_reader_close(struct store_reader *reader)
{
    if (!reader)
        return;
    db_close(tables_detach(&reader->store));
    tables_free(&reader->store);
    buffer_free(&reader->result_texts);
    buffer_free(&reader->ward);
    free(reader->spooled.items);
    free(reader);
}

bool store_reader_check(struct store_reader *reader, struct error *err)
{
    if (!reader->is_flawed)
        reader->is_flawed = !store_outcome(&reader->store, &reader->flaw);
    if (reader->is_flawed)
        *err = reader->flaw;
    return !reader->is_flawed;
}

struct record_source store_reader_records(struct store_reader *reader)
{
    return store_records(&reader->store);
}

int64_t store_reader_first_live_day(const struct store_reader *reader)
{
    return reader->store.state.first_live_day;
}

struct store_status store_reader_status(struct store_reader *reader)
{
    return store_status(&reader->store);
}

bool store_reader_queue_status(struct store_reader *reader, size_t index,
                               struct queue_status *status)
{
    return store_queue_status(&reader->store, index, status);
}

bool store_reader_parked_next(struct store_reader *reader, uint32_t route_key, int64_t after,
                              struct parked *parked)
{
    return store_parked_next(&reader->store, route_key, after, parked);
}

bool store_reader_each(struct store_reader *reader, entry_visitor visitor, void *context,
                       struct error *err)
{
    struct held_entry *held = held_entry_new();

    for (int64_t number = 0; entry_next(&reader->store, 0, &number, held);) {
        if (!visitor(context, &held->entry))
            break;
    }
    held_entry_free(held);
    return store_reader_check(reader, err);
}

/* Merges the patients' lists in the index. */
bool store_reader_each_of(struct store_reader *reader, struct patient_keys keys,
                          entry_visitor visitor, void *context, struct error *err)
{
    struct store *store = &reader->store;
    struct held_entry *held = held_entry_new();
    int64_t *next = xcalloc(keys.count, sizeof *next);

    for (int64_t number = 0;;) {
        int64_t last = number;

        number = INT64_MAX;
        for (size_t i = 0; i < keys.count; i++) {
            if (next[i] == last)
                next[i] = mention_after(store, keys.items[i], last);
            number = next[i] > last ? LESSER(number, next[i]) : number;
        }
        if (number == INT64_MAX ||
            (entry_read(store, number, held) && !visitor(context, &held->entry)))
            break;
    }
    free(next);
    held_entry_free(held);
    return store_reader_check(reader, err);
}

bool store_reader_each_problem(struct store_reader *reader, entry_visitor visitor, void *context,
                               struct error *err)
{
    const int64_t key = PROBLEMS_KEY;

    return store_reader_each_of(reader, (struct patient_keys){&key, 1}, visitor, context, err);
}

const struct stored_result *store_reader_result(struct store_reader *reader, int64_t number)
{
    bool read = result_read(&reader->store, number, &reader->stored, &reader->result,
                            &reader->result_texts);

    return read ? &reader->stored : NULL;
}

struct text store_reader_ward(struct store_reader *reader, int64_t result_number)
{
    reader->ward.length = 0;
    result_add_ward(&reader->store, result_number, &reader->ward);
    return buffer_text(&reader->ward);
}

void store_reader_each_delivery(struct store_reader *reader, int64_t result_number,
                                delivery_visitor visitor, void *context)
{
    deliveries_each(&reader->store, result_number, visitor, context);
}
