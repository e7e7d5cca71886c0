/* Tables and views in an SQLite file, which is only read. The wanted columns are handed on as CSV,
 * so that cells mean the same here as in a file. */
#include "analysis/omop/container.h"
#include "base/calendar.h"
#include "base/memory.h"

#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>

struct query {
    sqlite3_stmt *statement;
    struct {
        struct place {
            int index;
            bool is_date;
        } * items;
        size_t count, capacity;
    } places;
    struct buffer pending;
    bool ended;
};

static void *open_database(const char *path, struct text_lookup *entries, struct error *err)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *names = NULL;
    int status = sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);

    if (status == SQLITE_OK)
        status = sqlite3_prepare_v2(
            database, "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')", -1, &names,
            NULL);
    while (names && (status = sqlite3_step(names)) == SQLITE_ROW)
        text_lookup_add(entries, text_of((const char *)sqlite3_column_text(names, 0)));
    sqlite3_finalize(names);
    if (status == SQLITE_DONE)
        return database;
    error_set(err, "cannot be read: %s", sqlite3_errstr(status));
    sqlite3_close(database);
    return NULL;
}

static void add_quoted(struct buffer *out, const char *text)
{
    buffer_add_char(out, '"');
    for (; text && *text; text++) {
        if (*text == '"')
            buffer_add_char(out, '"');
        buffer_add_char(out, *text);
    }
    buffer_add_char(out, '"');
}

/* SQLite has no type for dates. OHDSI's tools write seconds since 1970, R days, Java milliseconds,
 * SQLite itself Julian days, and Athena 20240131. A number's size tells which it is, but for
 * midnights in 1970, which only a count of seconds puts on a multiple of DAY. */
static void add_date(struct buffer *out, double number)
{
    double size = fabs(number), seconds = number;

    if (size >= 2e10) {
        seconds = number / 1000;
    } else if (fmod(number, DAY) != 0) {
        if (number >= 18000101 && number <= 22001231) {
            buffer_add_integer(out, (int64_t)number);
            return;
        }
        if (size < 1e5)
            seconds = number * DAY;
        else if (number > 2.3e6 && number < 2.6e6)
            seconds = (number - 2440587.5) * DAY;
    }
    if (seconds > -6e10 && seconds < 2.54e11)
        calendar_add_iso(out, (int64_t)floor(seconds));
    else
        buffer_printf(out, "%g", number);
}

static void add_cell(struct buffer *out, sqlite3_stmt *row, struct place place)
{
    int type = sqlite3_column_type(row, place.index);

    if (type == SQLITE_NULL)
        return;
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
        add_quoted(out, (const char *)sqlite3_column_text(row, place.index));
        return;
    }

    double number = sqlite3_column_double(row, place.index);

    if (place.is_date)
        add_date(out, number);
    else if (type == SQLITE_INTEGER || (number == floor(number) && fabs(number) < 9e18))
        buffer_add_integer(out, sqlite3_column_int64(row, place.index));
    else
        buffer_printf(out, "%.15g", number);
}

static ptrdiff_t read_rows(void *context, char *bytes, size_t size, struct error *err)
{
    struct query *query = context;

    while (!query->ended && query->pending.length < size) {
        int status = sqlite3_step(query->statement);

        query->ended = status != SQLITE_ROW;
        if (query->ended && status != SQLITE_DONE) {
            error_set(err, "cannot be read: %s", sqlite3_errstr(status));
            return -1;
        }
        for (size_t i = 0; !query->ended && i < query->places.count; i++) {
            add_cell(&query->pending, query->statement, query->places.items[i]);
            buffer_add_char(&query->pending, i + 1 < query->places.count ? ',' : '\n');
        }
    }
    size = LESSER(size, query->pending.length);
    memcpy(bytes, query->pending.bytes, size);
    buffer_drop(&query->pending, size);
    return (ptrdiff_t)size;
}

static void close_query(void *context)
{
    struct query *query = context;

    sqlite3_finalize(query->statement);
    free(query->places.items);
    buffer_free(&query->pending);
    free(query);
}

static bool is_wanted(const char *name, const struct csv_column *columns)
{
    for (; columns->name; columns++) {
        for (struct text names = text_of(columns->name); names.length;) {
            if (text_is_any_case(text_split(&names, '|'), name))
                return true;
        }
    }
    return false;
}

static struct csv *read_table(void *database, const char *table, const char *name,
                              const struct csv_column *columns, struct error *err)
{
    char *select = sqlite3_mprintf("SELECT * FROM \"%w\"", table);
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(database, select, -1, &statement, NULL);

    sqlite3_free(select);
    if (status != SQLITE_OK) {
        error_set(err, "%s: cannot be read: %s", name, sqlite3_errmsg(database));
        return NULL;
    }

    struct query *query = xmalloc(sizeof *query);

    *query = (struct query){statement};
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *column = sqlite3_column_name(statement, i);

        if (!column || !is_wanted(column, columns))
            continue;
        if (query->places.count)
            buffer_add_char(&query->pending, ',');
        buffer_add_string(&query->pending, column);
        LIST_APPEND(&query->places, ((struct place){i, strcasestr(column, "_date") != NULL}));
    }
    buffer_add_char(&query->pending, '\n');
    return csv_open_stream(name, (struct csv_stream){query, read_rows, close_query}, columns, err);
}

static void close_database(void *database)
{
    sqlite3_close(database);
}

const struct container_kind database_container = {
    {"SQLite format 3", 15}, false, open_database, read_table, close_database};
