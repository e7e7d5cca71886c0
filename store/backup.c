/* backup.c - a backup is a stopped store, made by copying every row into a new database. So it is
 * checked as it is made, and holds nothing that has been deleted. A restore copies it back. */
#include "base/memory.h"
#include "database/lock.h"
#include "store/folder.h"
#include "store/format1/upgrade.h"
#include "store/reader.h"
#include "store/server.h"
#include "store/tables/row.h"
#include "store/tables/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool copy_rows(struct store_reader *reader, struct database *draft, struct error *err)
{
    struct store *from = &reader->store;
    struct store to = {.path = xstrdup("the copy")};
    struct cursor cursor;

    db_verify(from->db);
    records_open(&to, 0, false);
    tables_create(&to, draft);
    to.state = from->state;
    to.state.run = 0;
    to.state.changed = true;
    for (enum table table = TABLE_STATE + 1; table < TABLE_DAMAGE; table++) {
        cursor_open_all(&cursor, from, table);
        while (!db_failed(draft) && cursor_next(&cursor))
            row_insert(&to, table, &cursor.row);
        cursor_close(&cursor);
    }
    audit_add_all(&to, &reader->spooled);

    bool copied = store_reader_check(reader, err);

    if (copied)
        tables_commit(&to);
    copied = copied && db_check(draft, err);
    tables_detach(&to);
    tables_free(&to);
    return copied;
}

/* The draft loses its name as soon as it is open, so nothing is left of it however this ends. */
bool store_reader_backup(struct store_reader *reader, const char *path, struct error *err)
{
    struct path name = path_with(path, ".XXXXXX");

    if (!store_reader_check(reader, err) || !file_may_be_made(path, err))
        return false;

    int fd = mkostemp(name.text, O_CLOEXEC);

    if (fd < 0)
        return FAIL(err, "cannot create %s: %s", path, strerror(errno));

    struct database *draft = db_open(name.text, DATABASE_DRAFT);

    unlink(name.text);

    bool copied = copy_rows(reader, draft, err);

    db_close(draft);
    copied = copied && file_publish_nameless(fd, path, err);
    close(fd);
    return copied;
}

static bool fill_draft(const char *backup_path, struct database *draft,
                       const struct store_config *config, struct error *err)
{
    if (format1_labels(backup_path))
        return format1_restore(backup_path, draft, config->state_dir, &config->upgrade, err);

    struct database *db = reader_connect(backup_path, true);

    if (!schema_format(db, backup_path, err)) {
        db_close(db);
        return false;
    }

    struct store_reader *reader = store_reader_adopt(db, "", err);

    if (!reader)
        return false;
    free(reader->store.path);
    reader->store.path = xstrdup(backup_path);

    bool copied = reader->store.state.run
                      ? FAIL(err, "%s is part of a running store, not a backup", backup_path)
                      : copy_rows(reader, draft, err);

    store_reader_close(reader);
    return copied;
}

static bool restore_to_folder(const char *backup_path, const struct store_config *config,
                              struct error *err)
{
    const char *state_dir = config->state_dir;
    struct path path = path_in(state_dir, MAIN_FILE);
    struct path name = path_with(path.text, DRAFT_SUFFIX);

    if (store_exists(state_dir))
        return FAIL(err, "%s already holds a store; move its files away first", state_dir);
    file_remove_database(name.text);
    if (!file_create(name.text, true, err))
        return false;

    struct database *draft = db_open(name.text, DATABASE_DRAFT);
    bool restored = fill_draft(backup_path, draft, config, err);

    /* With a log, a reader of the restored store cannot keep the daemon from starting. */
    db_start_log(draft);
    db_checkpoint(draft, CHECKPOINT_LAST);
    restored = restored && db_check(draft, err);
    db_close(draft);
    restored = restored && file_publish(name.text, path.text, err);
    file_remove_database(name.text);
    return restored;
}

/* It is one transaction, so a failure leaves no store. */
static bool restore_to_server(const char *backup_path, const struct store_config *config,
                              struct error *err)
{
    struct database *db = server_open_empty(config->postgresql, err);
    bool restored = db && fill_draft(backup_path, db, config, err);

    if (restored)
        db_give_up_lock(db);
    db_close(db);
    return restored;
}

bool store_restore(const char *backup_path, const struct store_config *config, struct error *err)
{
    if (access(backup_path, R_OK) != 0)
        return FAIL(err, "cannot read %s: %s", backup_path, strerror(errno));

    int lock_fd = folder_lock(config->state_dir, err);

    if (lock_fd < 0)
        return false;

    bool restored =
        (config->postgresql ? restore_to_server : restore_to_folder)(backup_path, config, err);

    if (restored)
        unlink(path_in(config->state_dir, SERVER_WITNESS_FILE).text);
    close(lock_fd);
    return restored;
}
