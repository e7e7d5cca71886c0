/* backup.c - a backup is a stopped store: one main file, with the tail settled into it. */
#include "store/compress.h"
#include "store/files.h"
#include "store/settle.h"
#include "store/snapshot.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Checks the pages, and then every checksum. */
static void verify(struct database *db)
{
    struct buffer plain = {0};
    struct rows *row = db_query(db, "PRAGMA quick_check(1)", NULL);

    if (db_next(db, row) && !text_is(column_bytes(row, 0), "ok"))
        db_damaged(db, "its pages are inconsistent");
    db_finish(row);
    row = db_query(db, "SELECT bytes FROM blocks UNION ALL SELECT bytes FROM queue", NULL);
    while (db_next(db, row))
        expand_bytes(db, &plain, column_bytes(row, 0));
    buffer_free(&plain);
    records_verify(db);
}

static void settle_tail(struct database *copy, const struct store_reader *reader)
{
    struct settlement *settlement = settle_begin(copy);

    for (size_t i = 0; i < reader->tail.count; i++)
        settle_commit(settlement, &reader->tail.items[i]);
    settle_end(settlement);
    db_script(copy, "UPDATE state SET journal_id = 0");
}

/* The copy gets its name only once it is whole and flushed. With a reader, it is a backup. */
static bool copy_store(struct database *from, const struct store_reader *reader, const char *path,
                       struct error *err)
{
    struct path draft = path_with(path, ".partial");

    if (!file_may_be_made(path, err))
        return false;
    file_remove_database(draft.text);
    if (!file_create(draft.text, !reader, err))
        return false;

    struct database *copy = db_open(draft.text, DATABASE_MAIN);

    db_script(copy, "PRAGMA journal_mode = OFF");
    db_copy(copy, from);
    if (reader)
        settle_tail(copy, reader);
    /* Without a log, a backup can be read where nothing can be written. With one, a reader of a
     * restored store cannot keep the daemon from starting. */
    db_script(copy, reader ? "PRAGMA journal_mode = DELETE" : "PRAGMA journal_mode = WAL");

    bool copied = db_check(from, err) && db_check(copy, err);

    db_close(copy);
    copied = copied && file_publish(draft.text, path, err);
    file_remove_database(draft.text);
    return copied;
}

bool store_reader_backup(struct store_reader *reader, const char *path, struct store_totals *totals,
                         struct error *err)
{
    *totals = reader->state.totals;
    verify(reader->db);
    return copy_store(reader->db, reader, path, err);
}

static bool restore_from(struct database *backup, const char *backup_path, const char *state_dir,
                         struct error *err)
{
    if (state_load(backup).journal_id)
        return FAIL(err, "%s is part of a running store, not a backup", backup_path);
    verify(backup);

    int lock_fd = db_check(backup, err) ? folder_lock(state_dir, err) : -1;

    if (lock_fd < 0)
        return false;

    struct path path = path_in(state_dir, MAIN_FILE);
    bool restored =
        files_exist(state_dir)
            ? FAIL(err, "%s already holds a store; move its files away first", state_dir)
            : copy_store(backup, NULL, path.text, err);

    close(lock_fd);
    return restored;
}

bool store_restore(const char *backup_path, const char *state_dir, struct error *err)
{
    if (access(backup_path, R_OK) != 0)
        return FAIL(err, "cannot read %s: %s", backup_path, strerror(errno));

    struct database *backup = schema_open(backup_path, DATABASE_READER, err);
    bool restored = backup && restore_from(backup, backup_path, state_dir, err);

    db_close(backup);
    return restored;
}
