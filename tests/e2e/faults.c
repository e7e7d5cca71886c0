/* Preloaded into acuityd, to break it from outside.
 *
 * A message that is converted from another character set, and holds POISON, does what the variable
 * POISON says. While the file named by STALL exists, no flush returns, and each takes at least
 * FLUSH_MS. The wall clock is AHEAD by that many seconds. SQLite keeps to the setting SYNCHRONOUS,
 * whatever it is told. With FREEZE, the process stops itself as it is about to send a result. If
 * CLOCKS names a file, the wall clock stands still at the first number of seconds in it, and the
 * monotonic clock is ahead by the second. While the file named by UNREADABLE exists, a read
 * of the database gives EIO if it starts at the offset in that file. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static void fail(const char *how)
{
    volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    fputs("poisoned\n", stderr);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    while (strcmp(how, "spin") == 0)
        continue;
    while (strcmp(how, "wait") == 0)
        pause();
    while (strcmp(how, "stack") == 0)
        *(volatile char *)__builtin_alloca(1024) = 0;
    *forbidden = 0;
}

size_t iconv(iconv_t cd, char **inbuf, size_t *inbytesleft, char **outbuf, size_t *outbytesleft)
{
    __typeof__(iconv) *real = dlsym(RTLD_NEXT, "iconv");
    const char *how = getenv("POISON");

    if (how && inbuf && memmem(*inbuf, *inbytesleft, "POISON", strlen("POISON")))
        fail(how);
    return real(cd, inbuf, inbytesleft, outbuf, outbytesleft);
}

static int flush(const char *name, int descriptor)
{
    int (*real)(int) = dlsym(RTLD_NEXT, name);
    const char *flag = getenv("STALL");
    const char *delay = getenv("FLUSH_MS");

    if (delay)
        usleep(1000 * (useconds_t)strtoul(delay, NULL, 10));
    if (flag && access(flag, F_OK) == 0)
        fputs("stalled\n", stderr);
    while (flag && access(flag, F_OK) == 0)
        usleep(1000);
    return real(descriptor);
}

int fdatasync(int fildes)
{
    return flush("fdatasync", fildes);
}

int fsync(int fd)
{
    return flush("fsync", fd);
}

ssize_t send(int fd, const void *buf, size_t n, int flags)
{
    if (getenv("FREEZE") && memmem(buf, n, "|ORU^R01", strlen("|ORU^R01")))
        raise(SIGSTOP);
    return sendto(fd, buf, n, flags, NULL, 0);
}

static int read_numbers(const char *variable, long *first, long *second)
{
    const char *path = getenv(variable);
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char text[64] = "";
    char *rest = NULL;

    if (file < 0)
        return 0;
    if (read(file, text, sizeof text - 1) <= 0)
        abort();
    close(file);
    *first = strtol(text, &rest, 10);
    *second = strtol(rest, NULL, 10);
    return 1;
}

static int is_database(int fd)
{
    char magic[sizeof "SQLite format 3"] = "";

    syscall(SYS_pread64, fd, magic, sizeof magic, 0L);
    return memcmp(magic, "SQLite format 3", sizeof magic) == 0;
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
{
    long bad = 0, unused = 0;

    if (!read_numbers("UNREADABLE", &bad, &unused) || offset != bad || !is_database(fd))
        return syscall(SYS_pread64, fd, buf, nbytes, offset);
    errno = EIO;
    return -1;
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    return pread64(fd, buf, nbytes, offset);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    long wall = 0, monotonic = 0;

    if (clock_id == CLOCK_MONOTONIC && read_numbers("CLOCKS", &wall, &monotonic))
        tp->tv_sec += monotonic;
    return result;
}

/* This is where libev, and so the daemon, gets the time. */
int gettimeofday(struct timeval *restrict tv, void *restrict tz)
{
    const char *ahead = getenv("AHEAD");
    int result = (int)syscall(SYS_gettimeofday, tv, tz);
    long wall = 0, monotonic = 0;

    tv->tv_sec += ahead ? strtol(ahead, NULL, 10) : 0;
    if (read_numbers("CLOCKS", &wall, &monotonic))
        *tv = (struct timeval){wall};
    return result;
}

static int ignore_synchronous(void *context, int action, const char *name, const char *value,
                              const char *database, const char *trigger)
{
    (void)context, (void)value, (void)database, (void)trigger;
    return action == SQLITE_PRAGMA && strcmp(name, "synchronous") == 0 ? SQLITE_IGNORE : SQLITE_OK;
}

int sqlite3_open_v2(const char *filename, sqlite3 **ppDb, int flags, const char *zVfs)
{
    __typeof__(sqlite3_open_v2) *real = dlsym(RTLD_NEXT, "sqlite3_open_v2");
    const char *setting = getenv("SYNCHRONOUS");
    int code = real(filename, ppDb, flags, zVfs);

    if (code == SQLITE_OK && setting) {
        char *pragma = sqlite3_mprintf("PRAGMA synchronous = %s", setting);

        sqlite3_exec(*ppDb, pragma, NULL, NULL, NULL);
        sqlite3_free(pragma);
        sqlite3_set_authorizer(*ppDb, ignore_synchronous, NULL);
    }
    return code;
}
