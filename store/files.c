#include "store/files.h"

#include "store/settle.h"

#include <stdlib.h>
#include <sys/resource.h>

/* On a nearly full disk, or under a limit on the size of files, the journals are smaller, to leave
 * room for settling them. */
enum { JOURNAL_ROOM = 4 << 20, LEAST_JOURNAL_ROOM = 32 << 10, FREE_SPACE_SHARE = 16 };

static bool journal_exists(const char *folder, size_t index)
{
    struct path path = journal_path(folder, index);

    return path_exists(path.text);
}

bool files_exist(const char *folder)
{
    struct path main = path_in(folder, MAIN_FILE);
    struct path log = path_with(main.text, "-wal");

    return path_exists(main.text) || path_exists(log.text) || journal_exists(folder, 0) ||
           journal_exists(folder, 1);
}

static bool open_main(struct store_files *files, struct error *err)
{
    struct path path = path_in(files->folder, MAIN_FILE);
    struct path witness = path_in(files->folder, WITNESS_FILE);

    if (!files_exist(files->folder) && !path_exists(witness.text) && !schema_create(path.text, err))
        return false;
    if (!path_exists(path.text))
        return FAIL(err,
                    "the store is damaged: %s is missing; restore a backup, or empty the folder to "
                    "begin again",
                    path.text);
    if (!witness_check_main(files->folder, err))
        return false;
    files->main = schema_open(path.text, DATABASE_MAIN, err);
    if (!files->main)
        return false;
    db_script(files->main, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216");
    if (db_check(files->main, err))
        files->witness = witness_open(files->folder, err);
    return files->witness;
}

/* A journal that the main file does not name may only be an empty one, left by a crash. */
static bool open_old_journal(struct store_files *files, size_t index, int64_t id, struct error *err)
{
    struct path path = journal_path(files->folder, index);

    if (!path_exists(path.text))
        return !id || FAIL(err, "the store is damaged: %s is missing; restore a backup", path.text);

    struct database *journal = db_open(path.text, DATABASE_JOURNAL);
    bool belongs = id ? journal_id(journal) == id : !journal_oldest(journal);

    files->journals[index] = journal;
    return db_check(journal, err) &&
           (belongs || FAIL(err,
                            "%s is damaged, or is not of the same store as " MAIN_FILE
                            "; restore a backup into an empty folder",
                            path.text));
}

static void name_journals(struct database *main, int64_t id)
{
    db_run(main, "UPDATE state SET journal_id = ?", VALUES(NUMBER(id)));
}

static void close_journals(struct store_files *files)
{
    for (size_t i = 0; i < JOURNAL_COUNT; i++) {
        db_close(files->journals[i]);
        files->journals[i] = NULL;
    }
}

static bool has_last_commit(const struct store_files *files, const struct store_state *state,
                            struct error *err)
{
    uint64_t last = state->mark;

    for (size_t i = 0; i < JOURNAL_COUNT; i++) {
        uint64_t newest = journal_newest(files->journals[i]);

        if (!db_check(files->journals[i], err))
            return false;
        last = GREATER(last, newest);
    }
    if (files->witness->journal_id != state->journal_id || files->witness->ticket <= last)
        return true;
    return FAIL(err,
                "the store in %s is damaged: acknowledged messages are missing from its journals; "
                "restore a backup, or delete " WITNESS_FILE " to go on without them",
                files->folder);
}

static bool recover(struct store_files *files, struct error *err)
{
    struct store_state state = state_load(files->main);
    int64_t id = state.journal_id;
    uint64_t mark = 0;

    if (!db_check(files->main, err) || !open_old_journal(files, 0, id, err) ||
        !open_old_journal(files, 1, id, err))
        return false;
    if (id) {
        size_t older = journal_oldest(files->journals[1]) < journal_oldest(files->journals[0]);

        if (!has_last_commit(files, &state, err))
            return false;
        /* After a failed flush, the log may show commits that are not on the disk, and that no
         * later flush would write. Copying them writes them, before their journal is emptied. */
        db_checkpoint(files->main, true);
        if (!settle_journal(files->main, files->journals[older], &mark, err) ||
            !settle_journal(files->main, files->journals[!older], &mark, err))
            return false;
        name_journals(files->main, 0);
        db_checkpoint(files->main, true);
    }
    close_journals(files);
    return db_check(files->main, err);
}

static void remove_journals(const char *folder)
{
    for (size_t i = 0; i < JOURNAL_COUNT; i++) {
        struct path path = journal_path(folder, i);

        file_remove_database(path.text);
    }
}

static size_t choose_journal_room(const char *folder)
{
    struct rlimit limit = {RLIM_INFINITY};

    getrlimit(RLIMIT_FSIZE, &limit);

    size_t space = LESSER((size_t)folder_usage(folder).free, limit.rlim_cur);

    return GREATER(LEAST_JOURNAL_ROOM, LESSER(JOURNAL_ROOM, space / FREE_SPACE_SHARE));
}

static bool start_journals(struct store_files *files, struct error *err)
{
    int64_t id = 1 + arc4random_uniform(INT32_MAX);

    remove_journals(files->folder);
    files->journal_room = choose_journal_room(files->folder);
    for (size_t i = 0; i < JOURNAL_COUNT; i++) {
        struct path path = journal_path(files->folder, i);

        files->journals[i] = journal_create(path.text, id, files->journal_room, err);
        if (!files->journals[i])
            return false;
    }
    if (!witness_start(files->witness, id, err))
        return false;
    name_journals(files->main, id);
    files->witness->named_in_file = db_checkpoint(files->main, true);
    return db_check(files->main, err);
}

bool files_open(struct store_files *files, const char *folder, struct error *err)
{
    *files = (struct store_files){.folder = folder};
    return open_main(files, err) && recover(files, err) && start_journals(files, err);
}

void files_close(struct store_files *files, bool settled)
{
    close_journals(files);
    if (settled) {
        name_journals(files->main, 0);
        if (!db_failed(files->main))
            remove_journals(files->folder);
    }
    db_close(files->main);
    witness_close(files->witness);
    *files = (struct store_files){0};
}
