#include "store/journal.h"

#include "base/hash.h"

/* Beyond `room`, for frame headers, the commit that fills it and the emptying. */
enum { SPARE_FRACTION = 12 };

struct path journal_path(const char *folder, size_t index)
{
    return path_in(folder, index ? "journal-b.db" : "journal-a.db");
}

struct database *journal_create(const char *path, int64_t id, size_t room, struct error *err)
{
    struct buffer script = {0};

    file_remove_database(path);
    if (!file_create(path, true, err))
        return NULL;

    struct database *journal = db_open(path, DATABASE_JOURNAL);

    buffer_printf(&script,
                  "PRAGMA page_size = %d; PRAGMA journal_mode = MEMORY; BEGIN;"
                  "CREATE TABLE commits (ticket INTEGER PRIMARY KEY, follows, checksum, items);"
                  "PRAGMA user_version = %d; COMMIT; PRAGMA journal_mode = WAL;"
                  "SELECT count(*) FROM commits",
                  JOURNAL_PAGE_BYTES, (int)id);
    db_script(journal, buffer_string(&script));
    buffer_free(&script);
    db_reserve_log(journal, room + room / SPARE_FRACTION);
    if (db_check(journal, err))
        return journal;
    db_close(journal);
    return NULL;
}

int64_t journal_id(struct database *journal)
{
    return db_number(journal, "PRAGMA user_version", NULL);
}

static int64_t checksum(const struct commit *commit)
{
    return (int64_t)hash_text(commit->items, commit->ticket);
}

void journal_append(struct database *journal, const struct commit *commit)
{
    db_hold_read_lock(journal);
    db_run(journal, "INSERT INTO commits VALUES (?, ?, ?, ?)",
           VALUES(NUMBER(commit->ticket), NUMBER(commit->follows), NUMBER(checksum(commit)),
                  BYTES(commit->items)));
}

uint64_t journal_oldest(struct database *journal)
{
    /* One that was still being made has no table yet. */
    return journal_id(journal)
               ? (uint64_t)db_number(journal, "SELECT min(ticket) FROM commits", NULL)
               : 0;
}

uint64_t journal_newest(struct database *journal)
{
    return (uint64_t)db_number(journal, "SELECT max(ticket) FROM commits", NULL);
}

void journal_each(struct database *journal, commit_visitor visitor, void *context)
{
    struct rows *rows = db_query(
        journal, "SELECT ticket, follows, checksum, items FROM commits ORDER BY ticket", NULL);

    while (db_next(journal, rows)) {
        struct commit commit = {(uint64_t)column_number(rows, 0), (uint64_t)column_number(rows, 1),
                                column_bytes(rows, 3)};

        if (column_number(rows, 2) == checksum(&commit))
            visitor(context, &commit);
        else
            db_damaged(journal, "a commit fails its checksum");
    }
}

/* Shrinking the file first leaves the checkpoint nothing to copy, and later commits no list of
 * free pages to keep. */
void journal_empty(struct database *journal)
{
    db_release_read_lock(journal);
    db_script(journal, "DELETE FROM commits; VACUUM");
    db_checkpoint(journal, false);
}

bool journal_wipe(struct database *journal, size_t room)
{
    if (!db_checkpoint(journal, true))
        return false;
    db_reserve_log(journal, room + room / SPARE_FRACTION);
    return true;
}
