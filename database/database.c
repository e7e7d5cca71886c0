/* database.c - what is the same for every driver, and the way to what is not. */
#include "database/driver.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void (*wait_watcher)(bool is_waiting);

void db_watch_waits(void (*watcher)(bool is_waiting))
{
    wait_watcher = watcher;
}

void db_waiting(bool is_waiting)
{
    if (wait_watcher)
        wait_watcher(is_waiting);
}

void db_close(struct database *db)
{
    if (!db)
        return;
    background_stop(db);
    db->driver->close(db);
    free(db->name);
    free(db);
}

const char *db_name(const struct database *db)
{
    return db->name;
}

bool db_is_server(const struct database *db)
{
    return db->is_server;
}

void db_fail(struct database *db, const char *format, ...)
{
    va_list arguments;

    if (db->failed)
        return;
    va_start(arguments, format);
    vsnprintf(db->error.text, sizeof db->error.text, format, arguments);
    va_end(arguments);
    db->failed = true;
}

bool db_check(const struct database *db, struct error *err)
{
    if (db->failed)
        *err = db->error;
    return !db->failed;
}

bool db_failed(const struct database *db)
{
    return db->failed;
}

void db_damaged(struct database *db, const char *what)
{
    db->damaged |= !db->failed;
    db_fail(db, "%s is damaged (%s); restore a backup", db->name, what);
}

bool db_is_damaged(const struct database *db)
{
    return db->damaged;
}

static void add_dialect_word(struct buffer *out, const struct dialect_word *dialect,
                             struct text word)
{
    struct text name = text_split(&word, ' ');

    for (; dialect->name; dialect++) {
        if (text_is(name, dialect->name))
            buffer_printf(out, "%s%.*s%s", dialect->before_argument, TEXT_ARGS(word),
                          dialect->after_argument);
    }
}

void db_script(struct database *db, const char *sql)
{
    struct buffer own = {0};

    for (struct text rest = text_of(sql); rest.length;) {
        buffer_add(&own, text_split(&rest, '{'));
        add_dialect_word(&own, db->driver->dialect, text_split(&rest, '}'));
    }
    background_catch_up(db);
    if (!db->failed)
        db->driver->script(db, buffer_string(&own));
    buffer_free(&own);
}

size_t statement_slot(const struct database *db, const char *sql)
{
    for (size_t tried = 0; tried < STATEMENT_SLOTS; tried++) {
        size_t slot = ((uintptr_t)sql / 8 + tried) % STATEMENT_SLOTS;

        if (db->statements[slot] == sql || !db->statements[slot])
            return slot;
    }
    abort(); /* the program has far fewer statements */
}

void db_run(struct database *db, const char *sql, const struct db_value *values)
{
    if (db->failed || (db->background && background_keep(db, sql, values)))
        return;
    background_catch_up(db);
    if (!db->failed)
        db->driver->run(db, sql, values);
}

struct rows *db_query(struct database *db, const char *sql, const struct db_value *values)
{
    struct database *reader = background_reader(db);
    struct rows *rows = db->failed ? NULL : reader->driver->query(reader, sql, values);

    background_share_failure(db, reader);
    return rows;
}

void db_allow_lag(struct database *db, bool allowed)
{
    db->may_lag = allowed;
}

bool db_next(struct database *db, struct rows *rows)
{
    if (!rows)
        return false;

    struct database *reader = rows->db;
    if (!db->failed && reader->driver->next(reader, rows))
        return true;
    db_finish(rows);
    background_share_failure(db, reader);
    return false;
}

void db_finish(struct rows *rows)
{
    if (rows)
        rows->db->driver->finish(rows);
}

struct db_value column_value(struct rows *rows, int column)
{
    return rows->db->driver->value(rows, column);
}

int64_t column_number(struct rows *rows, int column)
{
    struct db_value value = column_value(rows, column);

    return value.type == DB_NUMBER ? value.number : 0;
}

struct text column_bytes(struct rows *rows, int column)
{
    struct db_value value = column_value(rows, column);

    return value.type >= DB_WORDS ? value.bytes : NO_TEXT;
}

int64_t db_number(struct database *db, const char *sql, const struct db_value *values)
{
    struct rows *rows = db_query(db, sql, values);
    int64_t number = db_next(db, rows) ? column_number(rows, 0) : 0;

    db_finish(rows);
    return number;
}

void db_begin(struct database *db)
{
    if (!db->in_transaction)
        db_run(db, "BEGIN", NULL);
    db->in_transaction = true;
}

void db_commit(struct database *db)
{
    background_catch_up(db);
    if (!db->failed)
        db->driver->commit(db);
    db->in_transaction = false;
}

bool db_in_transaction(const struct database *db)
{
    return db->in_transaction;
}

struct db_label db_label(struct database *db)
{
    return db->driver->label(db);
}

void db_set_label(struct database *db, struct db_label label)
{
    db->driver->set_label(db, label);
}

bool db_checkpoint(struct database *db, enum checkpoint kind)
{
    background_catch_up(db);
    return !db->failed && db->driver->checkpoint(db, kind);
}
