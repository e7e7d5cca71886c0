#include "store/tables/row.h"

#include "base/hash.h"
#include "store/damage.h"

#define UP_TO_3 "?1, ?2, ?3"
#define UP_TO_5 UP_TO_3 ", ?4, ?5"
#define UP_TO_6 UP_TO_5 ", ?6"
#define UP_TO_7 UP_TO_6 ", ?7"
#define UP_TO_8 UP_TO_7 ", ?8"
#define UP_TO_15 UP_TO_8 ", ?9, ?10, ?11, ?12, ?13, ?14, ?15"
#define UP_TO_16 UP_TO_15 ", ?16"
#define UP_TO_21 UP_TO_16 ", ?17, ?18, ?19, ?20, ?21"

#define TABLE(name, key, columns)                                                                  \
    {                                                                                              \
        {name,                                                                                     \
         "SELECT * FROM " name " WHERE " key " BETWEEN ?1 AND ?3 ORDER BY " key " LIMIT ?4"},      \
            "INSERT INTO " name " VALUES (" UP_TO_##columns ")",                                   \
            "SELECT * FROM " name " WHERE " key " >= ?1 ORDER BY " key,                            \
            "SELECT * FROM " name " WHERE " key " < ?1 ORDER BY " key " DESC", columns             \
    }

#define PAIR_TABLE(name, key, second, columns)                                                     \
    {                                                                                              \
        {name,                                                                                     \
         "SELECT * FROM " name " WHERE (" key ", " second ") >= (?1, ?2)"                          \
         " AND " key " BETWEEN ?1 AND ?3 ORDER BY " key ", " second " LIMIT ?4",                   \
         true},                                                                                    \
            "INSERT INTO " name " VALUES (" UP_TO_##columns ")",                                   \
            "SELECT * FROM " name " WHERE (" key ", " second ") >= (?1, ?2)"                       \
            " ORDER BY " key ", " second,                                                          \
            "SELECT * FROM " name " WHERE (" key ", " second ") < (?1, ?2)"                        \
            " ORDER BY " key " DESC, " second " DESC",                                             \
            columns                                                                                \
    }

static const struct {
    struct db_table shape;
    const char *insert, *select_from, *select_before;
    int columns; /* with the checksum */
} tables[TABLE_COUNT] = {
    [TABLE_STATE] = TABLE("state", "id", 15),
    [TABLE_KEYS] = TABLE("keys", "number", 5),
    [TABLE_IDENTITIES] = TABLE("identities", "number", 8),
    [TABLE_RECORDS] = TABLE("records", "key", 3),
    [TABLE_MESSAGES] = TABLE("messages", "number", 16),
    [TABLE_MENTIONS] = PAIR_TABLE("mentions", "patient_key", "message", 3),
    [TABLE_RESULTS] = TABLE("stored_results", "number", 21),
    [TABLE_DESTINATIONS] = TABLE("destinations", "number", 7),
    [TABLE_DELIVERIES] = PAIR_TABLE("stored_deliveries", "result", "destination", 8),
    [TABLE_OUTBOX] = TABLE("outbox", "place", 8),
    [TABLE_RETAINED] = PAIR_TABLE("retained", "kind", "message", 3),
    [TABLE_AUDIT] = TABLE("audit", "number", 6),
    [TABLE_DAMAGE] = TABLE("damage", "number", 3),
};

static_assert(DB_NULL == 0 && DB_NUMBER == 1 && DB_REAL == 2 && DB_WORDS == 3 && DB_BYTES == 4,
              "checksums hold these");

/* It always takes four bytes in the file, so that overwriting a row never resizes it. */
static int64_t checksum(const struct db_value *values, int count)
{
    uint64_t words[2 * MOST_COLUMNS];
    size_t used = 0;

    for (const struct db_value *value = values; value < values + count; value++) {
        uint64_t word = 0;

        if (value->type >= DB_WORDS)
            word = hash_text(value->bytes, 0);
        else if (value->type != DB_NULL)
            word = (uint64_t)value->number; /* or the bits of a real */
        words[used++] = htole64(value->type);
        words[used++] = htole64(word);
    }
    return (int64_t)(XXH3_64bits(words, used * sizeof *words) >> 34 | 1U << 30);
}

void row_write(struct store *store, enum table table, const char *sql, struct row *row)
{
    int last = tables[table].columns - 1;

    row->values[last] = NUMBER(checksum(row->values, last));
    db_run(store_writing(store), sql, row->values);
}

void row_insert(struct store *store, enum table table, struct row *row)
{
    row_write(store, table, tables[table].insert, row);
}

void row_batch_add(struct row_batch *batch, struct db_value first, struct db_value second)
{
    struct store *store = batch->store;
    struct db_value *row = batch->values[batch->count++];

    if (second.type >= DB_WORDS)
        second.bytes = arena_copy(&store->batched, second.bytes);
    row[0] = first;
    row[1] = second;
    row[2] = NUMBER(checksum(row, 2));
    if (batch->count < BATCH_ROWS)
        return;
    db_run(store_writing(store), batch->insert_all, batch->values[0]);
    batch->count = 0;
    arena_reset(&store->batched);
}

void row_batch_end(struct row_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        db_run(store_writing(batch->store), batch->insert_one, batch->values[i]);
    arena_reset(&batch->store->batched);
}

const char *table_name(enum table table)
{
    return table < TABLE_COUNT ? tables[table].shape.name : "";
}

static void open_rows(struct cursor *cursor, struct store *store, enum table table,
                      struct rows *rows)
{
    cursor->store = store;
    cursor->table = table;
    cursor->rows = rows;
    cursor->first = cursor->number = INT64_MIN;
    cursor->last = INT64_MAX;
    cursor->before_sql = NULL;
    cursor->met_damage = false;
}

void cursor_open_query(struct cursor *cursor, struct store *store, enum table table,
                       const char *sql, const struct db_value *values)
{
    open_rows(cursor, store, table,
              store_is_sound(store) ? db_query(store->db, sql, values) : NULL);
}

static void open_between(struct cursor *cursor, struct store *store, enum table table,
                         int64_t first, int64_t second, int64_t last)
{
    if (store_is_sound(store) && db_is_server(store->db)) {
        open_rows(cursor, store, table,
                  db_walk(store->db, &tables[table].shape, (struct db_key){first, second}, last));
        return;
    }
    cursor->bounds[0] = NUMBER(first);
    cursor->bounds[1] = NUMBER(second);
    cursor_open_query(cursor, store, table, tables[table].select_from, cursor->bounds);
    cursor->first = first;
    cursor->last = last;
    cursor->before_sql = tables[table].select_before;
}

void cursor_open_range(struct cursor *cursor, struct store *store, enum table table, int64_t first,
                       int64_t last)
{
    open_between(cursor, store, table, first, INT64_MIN, last);
}

void cursor_open_at(struct cursor *cursor, struct store *store, enum table table, int64_t number)
{
    open_between(cursor, store, table, number, INT64_MIN, number);
}

void cursor_open_all(struct cursor *cursor, struct store *store, enum table table)
{
    open_between(cursor, store, table, INT64_MIN, INT64_MIN, INT64_MAX);
}

void cursor_open_within(struct cursor *cursor, struct store *store, enum table table,
                        int64_t number, int64_t second)
{
    open_between(cursor, store, table, number, second, number);
}

static bool take_row(enum table table, struct rows *rows, struct row *row)
{
    int last = tables[table].columns - 1;

    for (int i = 0; i <= last; i++)
        row->values[i] = column_value(rows, i);
    return row_number(row, last) == checksum(row->values, last);
}

static void note(struct cursor *cursor, enum table table, int64_t number)
{
    cursor->met_damage = true;
    damage_note(cursor->store, table, number);
}

static void check_row_before(struct cursor *cursor)
{
    struct database *db = cursor->store->db;
    struct rows *rows = db_query(db, cursor->before_sql, cursor->bounds);
    struct row row = {0};

    cursor->before_sql = NULL;
    if (db_next(db, rows) &&
        (!take_row(cursor->table, rows, &row) || row_number(&row, 0) > cursor->first))
        note(cursor, cursor->table, row_number(&row, 0));
    db_finish(rows);
}

/* To the next sound row, in the range or beyond it. */
static bool step(struct cursor *cursor)
{
    while (db_next(cursor->store->db, cursor->rows)) {
        bool sound = take_row(cursor->table, cursor->rows, &cursor->row);

        if (sound && row_number(&cursor->row, 0) >= cursor->first)
            return true;
        note(cursor, cursor->table, row_number(&cursor->row, 0));
    }
    return false;
}

bool cursor_next(struct cursor *cursor)
{
    struct store *store = cursor->store;

    if (!cursor->rows) {
        store_is_sound(store);
        return false;
    }

    bool found = step(cursor) && row_number(&cursor->row, 0) <= cursor->last;

    if (found)
        cursor->number = row_number(&cursor->row, 0);
    if (found && cursor->number == cursor->first && !tables[cursor->table].shape.has_two_keys)
        cursor->before_sql = NULL;
    if (cursor->before_sql)
        check_row_before(cursor);
    if (found && !db_failed(store->db))
        return true;
    cursor_close(cursor);
    if (db_is_damaged(store->db) && !store->failed) {
        note(cursor, TABLE_COUNT, 0);
        db_pass_damage(store->db);
    }
    store_is_sound(store);
    return false;
}

void cursor_close(struct cursor *cursor)
{
    db_finish(cursor->rows);
    cursor->rows = NULL;
}
