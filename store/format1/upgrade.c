#include "store/format1/upgrade.h"

#include "base/log.h"
#include "store/folder.h"
#include "store/format1/convert.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const side_files[] = {OLD_JOURNAL_A, OLD_JOURNAL_B, OLD_WITNESS};

/* SQLite cannot be asked without making or changing files. See "The Database Header" in its file
 * format, for the user version and the application id. */
bool format1_labels(const char *path)
{
    enum { VERSION_AT = 60, APPLICATION_AT = 68 };
    char header[APPLICATION_AT + 4];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool whole = fd >= 0 && read(fd, header, sizeof header) == (ssize_t)sizeof header;

    if (fd >= 0)
        close(fd);
    return whole && memcmp(header + VERSION_AT, "\0\0\0\1", 4) == 0 &&
           memcmp(header + APPLICATION_AT, "ACTY", 4) == 0;
}

bool format1_left_files(const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(side_files); i++) {
        struct path path = path_in(folder, side_files[i]);

        if (path_exists(path.text))
            return true;
    }
    return false;
}

void format1_remove_leftovers(const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(side_files); i++) {
        struct path path = path_in(folder, side_files[i]);

        file_remove_database(path.text);
    }
}

static bool convert(const char *path, const char *journal_folder, struct database *draft,
                    const char *folder, const struct upgrade_config *config, struct error *err)
{
    struct old_store *old = old_store_open(path, journal_folder, err);
    bool converted = old && old_store_convert(old, draft, folder, config, err);

    old_store_close(old);
    return converted;
}

static bool write_draft(const char *folder, const char *main, const char *path,
                        const struct upgrade_config *config, struct error *err)
{
    if (!file_create(path, true, err))
        return false;

    struct database *draft = db_open(path, DATABASE_DRAFT);
    bool written = convert(main, folder, draft, folder, config, err);

    /* With a log, a reader of the new store cannot keep the daemon from starting. */
    db_start_log(draft);
    db_checkpoint(draft, CHECKPOINT_LAST);
    written = written && db_check(draft, err);
    db_close(draft);
    return written;
}

/* SQLite would apply the old log to the new file, so the log must be gone for good first. */
static bool replace_main(const char *main, const char *draft, struct error *err)
{
    if (!old_file_absorb_log(main, err) || !file_flush_folder(main, err))
        return false;
    if (rename(draft, main) != 0)
        return FAIL(err, "cannot replace %s: %s", main, strerror(errno));
    return file_flush_folder(main, err);
}

bool format1_upgrade(const char *folder, const struct upgrade_config *config, struct error *err)
{
    struct path main = path_in(folder, MAIN_FILE);
    struct path draft = path_with(main.text, DRAFT_SUFFIX);

    log_info("upgrading the store from format 1");
    if (!write_draft(folder, main.text, draft.text, config, err) ||
        !replace_main(main.text, draft.text, err)) {
        file_remove_database(draft.text);
        error_prefix(err, "the store was not upgraded");
        return false;
    }
    log_info("upgraded the store");
    return true;
}

bool format1_restore(const char *backup_path, struct database *draft, const char *folder,
                     const struct upgrade_config *config, struct error *err)
{
    log_info("upgrading the backup from format 1");
    return convert(backup_path, NULL, draft, folder, config, err);
}

/* It takes the lock only for an instant, so that it cannot keep the daemon from starting. */
static bool is_at_rest(const char *folder, struct stat *main, struct error *err)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool at_rest =
        fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) == 0 && fstatat(fd, MAIN_FILE, main, 0) == 0;

    if (!at_rest)
        error_set(err, "cannot read the store in %s: %s", folder,
                  errno == EWOULDBLOCK ? "it is being upgraded, or an older acuityd is running"
                                       : strerror(errno));
    if (fd >= 0)
        close(fd);
    return at_rest;
}

/* Whatever has opened a store of format 1 for writing has changed its main file. */
static bool stayed_at_rest(const char *folder, const struct stat *before, struct error *err)
{
    struct stat after;

    return is_at_rest(folder, &after, err) &&
           (memcmp(&after.st_mtim, &before->st_mtim, sizeof after.st_mtim) == 0 ||
            FAIL(err, "the store in %s changed while it was being read; try again", folder));
}

static struct database *open_nameless(const char *folder, struct error *err)
{
    struct path path = path_in(folder, MAIN_FILE ".XXXXXX");
    int fd = mkostemp(path.text, O_CLOEXEC);

    if (fd < 0) {
        error_set(err, "cannot make a file in %s: %s", folder, strerror(errno));
        return NULL;
    }
    close(fd);

    struct database *db = db_open(path.text, DATABASE_DRAFT);

    unlink(path.text);
    return db;
}

struct database *format1_open_copy(const char *folder, const struct upgrade_config *config,
                                   struct error *err)
{
    struct path main = path_in(folder, MAIN_FILE);
    struct stat before;
    struct database *copy = is_at_rest(folder, &before, err) ? open_nameless(folder, err) : NULL;

    if (!copy)
        return NULL;
    log_info("the store has format 1, so a converted copy is read; starting acuityd upgrades it");

    bool converted = convert(main.text, folder, copy, folder, config, err);

    if (stayed_at_rest(folder, &before, err) && converted)
        return copy;
    db_close(copy);
    return NULL;
}
