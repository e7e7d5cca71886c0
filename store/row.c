#include "store/row.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"

#include <inttypes.h>

enum { MOST_DAMAGED_ROWS = 1000 };

#define UP_TO_3 "?1, ?2, ?3"
#define UP_TO_5 UP_TO_3 ", ?4, ?5"
#define UP_TO_6 UP_TO_5 ", ?6"
#define UP_TO_7 UP_TO_6 ", ?7"
#define UP_TO_8 UP_TO_7 ", ?8"
#define UP_TO_15 UP_TO_8 ", ?9, ?10, ?11, ?12, ?13, ?14, ?15"
#define UP_TO_16 UP_TO_15 ", ?16"
#define UP_TO_21 UP_TO_16 ", ?17, ?18, ?19, ?20, ?21"

#define TABLE(name, first_column, columns)                                                         \
    {                                                                                              \
        name, columns, "INSERT INTO " name " VALUES (" UP_TO_##columns ")",                        \
            "SELECT * FROM " name " ORDER BY " first_column,                                       \
            "SELECT * FROM " name " WHERE " first_column " = ?1"                                   \
    }

static const struct {
    const char *name;
    int columns; /* with the checksum */
    const char *insert, *select_all, *select_one;
} tables[TABLE_COUNT] = {
    [TABLE_STATE] = TABLE("state", "id", 15),
    [TABLE_KEYS] = TABLE("keys", "number", 5),
    [TABLE_IDENTITIES] = TABLE("identities", "number", 8),
    [TABLE_RECORDS] = TABLE("records", "key", 3),
    [TABLE_MESSAGES] = TABLE("messages", "number", 16),
    [TABLE_MENTIONS] = TABLE("mentions", "patient_key", 3),
    [TABLE_RESULTS] = TABLE("stored_results", "number", 21),
    [TABLE_DESTINATIONS] = TABLE("destinations", "number", 7),
    [TABLE_DELIVERIES] = TABLE("stored_deliveries", "result", 8),
    [TABLE_OUTBOX] = TABLE("outbox", "place", 8),
    [TABLE_RETAINED] = TABLE("retained", "kind", 3),
    [TABLE_AUDIT] = TABLE("audit", "number", 6),
    [TABLE_DAMAGE] = TABLE("damage", "in_table", 3),
};

static_assert(DB_NULL == 0 && DB_NUMBER == 1 && DB_REAL == 2 && DB_WORDS == 3 && DB_BYTES == 4,
              "checksums hold these");

/* It always takes four bytes in the file, so that overwriting a row never resizes it. */
static int64_t checksum(const struct row *row, int count)
{
    uint64_t words[2 * MOST_COLUMNS];
    size_t used = 0;

    for (const struct db_value *value = row->values; value < row->values + count; value++) {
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

    row->values[last] = NUMBER(checksum(row, last));
    db_run(store_writing(store), sql, row->values);
}

void row_insert(struct store *store, enum table table, struct row *row)
{
    row_write(store, table, tables[table].insert, row);
}

void cursor_open(struct cursor *cursor, struct store *store, enum table table, const char *sql,
                 const struct db_value *values, int64_t near)
{
    cursor->store = store;
    cursor->table = table;
    cursor->rows = store_is_sound(store) ? db_query(store->db, sql, values) : NULL;
    cursor->number = near;
    cursor->met_damage = false;
}

void cursor_open_all(struct cursor *cursor, struct store *store, enum table table)
{
    cursor_open(cursor, store, table, tables[table].select_all, NULL, 0);
}

void cursor_open_at(struct cursor *cursor, struct store *store, enum table table, int64_t number)
{
    cursor_open(cursor, store, table, tables[table].select_one, VALUES(NUMBER(number)), number);
}

static bool take_row(struct cursor *cursor)
{
    int last = tables[cursor->table].columns - 1;

    for (int i = 0; i <= last; i++)
        cursor->row.values[i] = column_value(cursor->rows, i);
    cursor->number = row_number(&cursor->row, 0);
    return row_number(&cursor->row, last) == checksum(&cursor->row, last);
}

bool cursor_next(struct cursor *cursor)
{
    struct store *store = cursor->store;

    if (!cursor->rows)
        return false;
    while (db_next(store->db, cursor->rows)) {
        if (take_row(cursor))
            return true;
        cursor->met_damage = true;
        damage_note(store, cursor->table, cursor->number);
    }
    cursor->rows = NULL;
    if (db_is_damaged(store->db) && !store->failed) {
        cursor->met_damage = true;
        damage_note(store, TABLE_COUNT, 0);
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

static const char *table_name(int table)
{
    return table < TABLE_COUNT ? tables[table].name : "";
}

static bool add_to_list(struct store *store, struct damaged_row row)
{
    for (size_t i = 0; i < store->damage.count; i++) {
        if (store->damage.items[i].table == row.table &&
            store->damage.items[i].number == row.number)
            return false;
    }
    if (store->damage.count == MOST_DAMAGED_ROWS)
        return false;
    LIST_APPEND(&store->damage, row);
    return true;
}

void damage_note(struct store *store, enum table table, int64_t number)
{
    struct error what = {"a page is malformed"};

    if (store->failed)
        return;
    if (table < TABLE_COUNT)
        error_set(&what, "row %" PRId64 " of the table %s", number, tables[table].name);
    error_set(&store->error, "%s is damaged (%s); restore a backup", store->path, what.text);
    store->met_damage = true;
    if (add_to_list(store, (struct damaged_row){(int)table, number}) && store->witness)
        log_error("%s", store->error.text);
}

void damage_load(struct store *store)
{
    struct cursor cursor;

    for (cursor_open_all(&cursor, store, TABLE_DAMAGE); cursor_next(&cursor);) {
        int table = 0;

        while (table < TABLE_COUNT && !text_is(row_bytes(&cursor.row, 0), tables[table].name))
            table++;
        add_to_list(store, (struct damaged_row){table, row_number(&cursor.row, 1)});
    }
}

void damage_save(struct store *store)
{
    if (store->damage.saved == store->damage.count)
        return;
    db_run(store_writing(store), "DELETE FROM damage", NULL);
    for (size_t i = 0; i < store->damage.count; i++) {
        struct damaged_row row = store->damage.items[i];

        row_insert(store, TABLE_DAMAGE,
                   ROW(WORDS(text_of(table_name(row.table))), NUMBER(row.number)));
    }
    store->damage.saved = store->damage.count;
}

static bool is_still_damaged(struct store *store, struct damaged_row row, bool pages_too)
{
    struct cursor cursor;
    bool found = false;

    if (row.table == TABLE_COUNT) {
        if (!pages_too)
            return true;
        db_verify(store->db);

        bool damaged = db_failed(store->db);
        db_pass_damage(store->db);
        return damaged;
    }
    for (cursor_open_at(&cursor, store, row.table, row.number); cursor_next(&cursor);)
        found = true;
    /* No key is ever deleted. */
    return cursor.met_damage || store->failed || (row.table == TABLE_KEYS && !found);
}

void damage_review(struct store *store, bool pages_too)
{
    for (size_t i = store->damage.count; i-- > 0;) {
        if (is_still_damaged(store, store->damage.items[i], pages_too))
            continue;
        store->damage.items[i] = store->damage.items[--store->damage.count];
        store->damage.saved = SIZE_MAX;
    }
}
