#include "store/schema.h"

#include "parsers/calendar.h"
#include "store/folder.h"

enum { SCHEMA_VERSION = 1, APPLICATION_ID = 0x41435459 /* "ACTY" */ };

/* docs/store.md describes each table. A block's `holds` is a set of enum block_content. */
static const char tables[] =
    "CREATE TABLE state (id INTEGER PRIMARY KEY, journal_id, mark, first_live_day,"
    "    messages, results, refused, quarantined, conflicts);"
    "CREATE TABLE records (key INTEGER PRIMARY KEY, checksum, bytes);"
    "CREATE TABLE blocks (first INTEGER PRIMARY KEY, received, holds, bytes);"
    "CREATE INDEX blocks_with_messages ON blocks (received) WHERE holds & 1;"
    "CREATE INDEX blocks_with_results ON blocks (received) WHERE holds & 2;"
    "CREATE INDEX blocks_with_fingerprints ON blocks (received) WHERE holds & 4;"
    "CREATE INDEX blocks_with_problems ON blocks (first) WHERE holds & 8;"
    "CREATE TABLE mentions (patient, block, PRIMARY KEY (patient, block)) WITHOUT ROWID;"
    "CREATE TABLE routes (key INTEGER PRIMARY KEY, queued, cursor, cancelled, parked, name);"
    "CREATE TABLE queue (route, last, bytes, PRIMARY KEY (route, last));"
    "CREATE TABLE parked (route, position, state, moved_to, parked_at, patient, entry, id,"
    "    replaced, reason, slot, PRIMARY KEY (route, position));"
    "CREATE INDEX parked_by_id ON parked (id);";

bool schema_create(const char *path, struct error *err)
{
    struct path draft = path_with(path, ".new");
    struct buffer start = {0};

    file_remove_database(draft.text);
    if (!file_create(draft.text, true, err))
        return false;

    struct database *db = db_open(draft.text, DATABASE_MAIN);

    buffer_printf(&start,
                  "PRAGMA page_size = %d; PRAGMA auto_vacuum = NONE; PRAGMA journal_mode = OFF;"
                  "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
                  PAGE_BYTES, APPLICATION_ID, SCHEMA_VERSION);
    db_script(db, buffer_string(&start));
    db_script(db, tables);
    state_save(db, &(struct store_state){.first_live_day = NO_TIME});
    db_script(db, "COMMIT");

    bool made = db_check(db, err);

    db_close(db);
    buffer_free(&start);
    return made && file_publish(draft.text, path, err);
}

struct database *schema_open(const char *path, enum database_role role, struct error *err)
{
    struct database *db = db_open(path, role);
    int64_t version = db_number(db, "PRAGMA user_version", NULL);

    if (db_number(db, "PRAGMA application_id", NULL) != APPLICATION_ID || version < 1)
        db_damaged(db, "it is not an acuityd store");
    if (db_check(db, err)) {
        if (version <= SCHEMA_VERSION)
            return db;
        error_set(err,
                  "%s was written by a newer acuityd: its format is %lld, and this one reads %d",
                  path, (long long)version, SCHEMA_VERSION);
    }
    db_close(db);
    return NULL;
}

struct store_state state_load(struct database *db)
{
    struct rows *row = db_query(db,
                                "SELECT journal_id, mark, first_live_day, messages, results,"
                                " refused, quarantined, conflicts FROM state",
                                NULL);

    if (!db_next(db, row)) {
        db_damaged(db, "its state is missing");
        return (struct store_state){0};
    }

    struct store_state state = {
        .journal_id = column_number(row, 0),
        .mark = (uint64_t)column_number(row, 1),
        .first_live_day = column_number(row, 2),
        .totals = {column_number(row, 3), column_number(row, 4), column_number(row, 5),
                   column_number(row, 6), column_number(row, 7)},
    };

    db_finish(row);
    return state;
}

void state_save(struct database *db, const struct store_state *state)
{
    const struct store_totals *totals = &state->totals;

    db_run(db, "REPLACE INTO state VALUES (1, ?, ?, ?, ?, ?, ?, ?, ?)",
           VALUES(NUMBER(state->journal_id), NUMBER(state->mark), NUMBER(state->first_live_day),
                  NUMBER(totals->messages), NUMBER(totals->results), NUMBER(totals->refused),
                  NUMBER(totals->quarantined), NUMBER(totals->conflicts)));
}

void state_count(struct store_state *state, const struct stored_entry *entry)
{
    state->totals.messages = entry->number;
    state->totals.results += (int64_t)entry->result_count;
    state->totals.refused += (entry->flags & ENTRY_REFUSED) != 0;
    state->totals.quarantined += (entry->flags & ENTRY_QUARANTINED) != 0;
    state->totals.conflicts += (entry->flags & ENTRY_CONFLICT) != 0;
    if (state->first_live_day == NO_TIME && !(entry->flags & (ENTRY_IMPORTED | ENTRY_REFUSED)))
        state->first_live_day = entry->received - entry->received % DAY;
}
