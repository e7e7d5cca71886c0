/* bad_sectors.c - tells a read error that will pass from one that will not.
 *
 * SQLite reports EIO on a read as a malformed page, and whatever needed that page is then given up:
 * a message is quarantined, or an alert skipped. That is right for a bad sector, which would
 * otherwise block a feed for ever, but wrong for a disk that falters. So the error is passed on as
 * EIO only once the same place has kept failing. Until then it fails the store, and all is retried.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "database/database.h"

#include <errno.h>
#include <pthread.h>
#include <sqlite3.h>
#include <unistd.h>

enum { LASTING_SECONDS = 30, LASTING_FAILURES = 3 };

/* A place where every read since `since` has failed. */
struct suspect_sector {
    off_t offset;
    double since;
    uint64_t failures;
};

/* They outlast a connection, since recovery makes a new one. */
static struct {
    struct suspect_sector *items;
    size_t count, capacity;
} suspects;
static pthread_mutex_t suspects_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool has_suspects;

/* Returns whether the place is now taken to be bad. */
static bool note_read(off_t offset, bool failed)
{
    size_t index = 0;

    while (index < suspects.count && suspects.items[index].offset != offset)
        index++;
    if (!failed) {
        if (index < suspects.count)
            suspects.items[index] = suspects.items[--suspects.count];
        return false;
    }
    if (index == suspects.count)
        LIST_APPEND(&suspects, ((struct suspect_sector){offset, monotonic_seconds()}));

    struct suspect_sector *suspect = &suspects.items[index];

    return ++suspect->failures >= LASTING_FAILURES &&
           monotonic_seconds() - suspect->since >= LASTING_SECONDS;
}

static ssize_t read_and_note(int fd, void *into, size_t size, off_t offset)
{
    ssize_t got = pread(fd, into, size, offset);
    /* SQLite takes these three for damage. */
    bool failed = got < 0 && (errno == EIO || errno == ENXIO || errno == ERANGE);

    if (!failed && (got < 0 || !has_suspects))
        return got;
    pthread_mutex_lock(&suspects_lock);

    bool is_bad = note_read(offset, failed);

    has_suspects = suspects.count > 0;
    pthread_mutex_unlock(&suspects_lock);
    errno = is_bad ? EIO : 0; /* with 0, SQLite reports a plain "disk I/O error" */
    return got;
}

void db_retry_read_errors(void)
{
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);

    /* A build of SQLite uses one of these names. */
    files->xSetSystemCall(files, "pread", (sqlite3_syscall_ptr)read_and_note);
    files->xSetSystemCall(files, "pread64", (sqlite3_syscall_ptr)read_and_note);
}
