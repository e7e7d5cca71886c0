#include "store/witness.h"

#include "store/folder.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct witness *witness_open(const char *folder, struct error *err)
{
    struct path path = path_in(folder, WITNESS_FILE);
    int fd = file_open_for_service(path.text, err);

    if (fd < 0)
        return NULL;

    int cause = posix_fallocate(fd, 0, sizeof(struct witness));
    void *mapped =
        cause ? MAP_FAILED
              : mmap(NULL, sizeof(struct witness), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (mapped == MAP_FAILED)
        error_set(err, "cannot open %s: %s", path.text, strerror(cause ? cause : errno));
    close(fd);
    return mapped == MAP_FAILED ? NULL : mapped;
}

void witness_close(struct witness *witness)
{
    if (witness)
        munmap(witness, sizeof *witness);
}

bool witness_start(struct witness *witness, int64_t journal_id, struct error *err)
{
    witness->ticket = witness->named_in_file = 0;
    atomic_signal_fence(memory_order_release); /* a kill may come between the two */
    witness->journal_id = journal_id;
    return msync(witness, sizeof *witness, MS_SYNC) == 0 ||
           FAIL(err, "cannot flush " WITNESS_FILE ": %s", strerror(errno));
}

/* -1 if it cannot be read. */
static int64_t journals_named(const char *path, enum database_role role)
{
    struct database *db = db_open(path, role);
    int64_t id = state_load(db).journal_id;

    if (db_failed(db))
        id = -1;
    db_close(db);
    return id;
}

bool witness_check_main(const char *folder, struct error *err)
{
    struct path main = path_in(folder, MAIN_FILE);
    struct path path = path_in(folder, WITNESS_FILE);
    int64_t id = journals_named(main.text, DATABASE_READER);

    if (id <= 0 || !path_exists(path.text))
        return true;

    struct witness *witness = witness_open(folder, err);

    if (!witness)
        return false;

    bool replaced = witness->journal_id == id
                        ? witness->named_in_file && !journals_named(main.text, DATABASE_FILE_ALONE)
                        : witness->journal_id != 0;

    witness_close(witness);
    return !replaced || FAIL(err,
                             "%s holds files of two stores, as when a copy is put over one that "
                             "crashed; restore into an empty folder",
                             folder);
}
