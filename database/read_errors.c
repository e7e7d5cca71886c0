/* read_errors.c - tells a read error that will pass from one that will not.
 *
 * SQLite reports EIO on a read as a malformed page, and whatever needed that page is then given up:
 * a message is quarantined, or an alert skipped. That is right for a bad sector, which would
 * otherwise block a feed for ever, but wrong for a disk that falters. So such errors count as
 * damage only once they have kept recurring. Until then each fails the store, and all is tried
 * again. */
#include "base/clock.h"
#include "database/driver.h"

#include <errno.h>
#include <pthread.h>

/* A spell of errors ends after a gap that is longer than any sender waits to send again. */
enum { LASTING_SECONDS = 30, LASTING_ERRORS = 5, GAP_SECONDS = 600 };

/* It outlasts a connection, since recovery makes a new one. */
static struct {
    pthread_mutex_t lock;
    double began, last;
    uint64_t errors;
} spell = {PTHREAD_MUTEX_INITIALIZER};

static _Atomic bool retries;

void db_retry_read_errors(void)
{
    retries = true;
}

bool is_passing_read_error(void)
{
    /* SQLite takes ERANGE for damage too, but that is often left over from parsing a number. */
    if (!retries || (errno != EIO && errno != ENXIO))
        return false;
    errno = 0; /* so that it is not taken for the cause of a later failure too */
    pthread_mutex_lock(&spell.lock);

    double now = monotonic_seconds();

    if (!spell.errors || now - spell.last > GAP_SECONDS) {
        spell.began = now;
        spell.errors = 0;
    }
    spell.last = now;

    bool is_lasting = ++spell.errors >= LASTING_ERRORS && now - spell.began >= LASTING_SECONDS;

    pthread_mutex_unlock(&spell.lock);
    return !is_lasting;
}
