/* row.h - rows that end in a checksum.
 *
 * The database notices a malformed page, but not a changed value. So every row is written and read
 * whole, through these calls. */
#pragma once

#include "store/internal.h"

enum table {
    TABLE_STATE,
    TABLE_KEYS,
    TABLE_IDENTITIES,
    TABLE_RECORDS,
    TABLE_MESSAGES,
    TABLE_MENTIONS,
    TABLE_RESULTS,
    TABLE_DESTINATIONS,
    TABLE_DELIVERIES,
    TABLE_OUTBOX,
    TABLE_RETAINED,
    TABLE_AUDIT,
    TABLE_DAMAGE,
    TABLE_COUNT
};

enum { MOST_COLUMNS = 21 };

/* Without the checksum. A row's number is its first value. */
struct row {
    struct db_value values[MOST_COLUMNS];
};

#define ROW(...) (&(struct row){{__VA_ARGS__}})

static inline struct db_value time_value(int64_t time)
{
    return time == NO_TIME ? NO_VALUE : NUMBER(time);
}

static inline struct db_value optional_words(struct text text)
{
    return text.length ? WORDS(text) : NO_VALUE;
}

static inline int64_t row_number(const struct row *row, int column)
{
    return row->values[column].type == DB_NUMBER ? row->values[column].number : 0;
}

static inline int64_t row_time(const struct row *row, int column)
{
    return row->values[column].type == DB_NUMBER ? row->values[column].number : NO_TIME;
}

static inline struct text row_bytes(const struct row *row, int column)
{
    return row->values[column].type >= DB_WORDS ? row->values[column].bytes : NO_TEXT;
}

void row_insert(struct store *store, enum table table, struct row *row);
/* Runs a statement whose parameters are the row's values and then its checksum. */
void row_write(struct store *store, enum table table, const char *sql, struct row *row);

/* Writes to a table of two columns and a checksum, several rows in a statement, since a server
 * spends more on a statement than on a row. The rows' keys must differ. */
enum { BATCH_ROWS = 8, BATCH_COLUMNS = 3 };

struct row_batch {
    struct store *store;
    const char *insert_one, *insert_all;
    size_t count;
    struct db_value values[BATCH_ROWS][BATCH_COLUMNS];
};

#define ROW_BATCH(store, table, on_conflict)                                                       \
    {                                                                                              \
        store, "INSERT INTO " table " VALUES (?1, ?2, ?3) ON CONFLICT " on_conflict,               \
            "INSERT INTO " table " VALUES (?1, ?2, ?3), (?4, ?5, ?6), (?7, ?8, ?9),"               \
            " (?10, ?11, ?12), (?13, ?14, ?15), (?16, ?17, ?18), (?19, ?20, ?21),"                 \
            " (?22, ?23, ?24) ON CONFLICT " on_conflict                                            \
    }

/* Copies any bytes. */
void row_batch_add(struct row_batch *batch, struct db_value first, struct db_value second);
void row_batch_end(struct row_batch *batch);

/* A walk over whole rows of one table, in the order of their numbers.
 *
 * A row whose number is damaged would seem to be absent. But a search for it ends beside it, so a
 * cursor also checks the rows just outside its range. On a server the search is by an index, and
 * would not end beside it. */
struct cursor {
    struct store *store;
    enum table table;
    struct rows *rows;
    int64_t first, last;
    const char *before_sql; /* for the row before the range, until that has been checked */
    struct db_value bounds[2];
    bool met_damage;
    int64_t number;
    struct row row; /* its bytes last until the next step */
};

void cursor_open_range(struct cursor *cursor, struct store *store, enum table table, int64_t first,
                       int64_t last);
void cursor_open_at(struct cursor *cursor, struct store *store, enum table table, int64_t number);
void cursor_open_all(struct cursor *cursor, struct store *store, enum table table);
/* For a table whose key has two parts: the rows of this number, from that second value on. */
void cursor_open_within(struct cursor *cursor, struct store *store, enum table table,
                        int64_t number, int64_t second);
/* Any query that selects every column. */
void cursor_open_query(struct cursor *cursor, struct store *store, enum table table,
                       const char *sql, const struct db_value *values);

/* Notes each damaged row, and passes over it. Call it until it is false, or else cursor_close(). */
bool cursor_next(struct cursor *cursor);
void cursor_close(struct cursor *cursor);

/* "" for TABLE_COUNT. */
const char *table_name(enum table table);
