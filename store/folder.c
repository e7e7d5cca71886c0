#include "store/folder.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { LONGEST_FOLDER = 400, LOCK_TRIES = 100, LOCK_PAUSE_US = 10000 };

struct path path_in(const char *folder, const char *name)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

struct path path_folder(const char *path)
{
    struct path copy = path_with(path, "");

    return path_with(dirname(copy.text), "");
}

struct path path_with(const char *path, const char *suffix)
{
    struct path longer;

    snprintf(longer.text, sizeof longer.text, "%s%s", path, suffix);
    return longer;
}

bool path_exists(const char *path)
{
    return access(path, F_OK) == 0 || errno != ENOENT;
}

int64_t file_size(const char *path)
{
    struct stat file;

    return stat(path, &file) == 0 ? file.st_size : 0;
}

static bool make_folders(const char *folder)
{
    struct path part = path_with(folder, "/");
    struct error ignored;

    for (char *slash = strchr(part.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!path_exists(part.text) && ((mkdir(part.text, S_IRWXU) != 0 && errno != EEXIST) ||
                                        !file_flush_folder(part.text, &ignored)))
            return false;
        *slash = '/';
    }
    return true;
}

bool file_lock(int fd)
{
    for (int tries = 1; flock(fd, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
            return false;
        usleep(LOCK_PAUSE_US);
    }
    return true;
}

/* Making a folder such as /tmp or /var/lib private would lock its other users out. */
static bool is_shared(const char *folder)
{
    struct stat own, file;
    DIR *listing =
        stat(folder, &own) == 0 && (own.st_mode & (S_IRWXG | S_IRWXO)) ? opendir(folder) : NULL;
    bool shared = false;

    if (!listing)
        return false;
    for (const struct dirent *item; !shared && (item = readdir(listing));) {
        shared = strcmp(item->d_name, "..") != 0 &&
                 fstatat(dirfd(listing), item->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
                 file.st_uid != 0 && file.st_uid != own.st_uid;
    }
    closedir(listing);
    return shared;
}

int folder_lock(const char *folder, struct error *err)
{
    if (strlen(folder) > LONGEST_FOLDER) {
        error_set(err, "state_dir is longer than %d bytes", LONGEST_FOLDER);
        return -1;
    }

    int fd = make_folders(folder) ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

    if (fd < 0)
        error_set(err, "cannot open the state folder %s: %s", folder, strerror(errno));
    else if (!file_lock(fd))
        error_set(err, "cannot lock the store in %s: %s", folder,
                  errno == EWOULDBLOCK ? "it is in use by another process" : strerror(errno));
    else if (is_shared(folder))
        error_set(err, "%s holds other users' files; give state_dir a folder of its own", folder);
    else if (fchmod(fd, S_IRWXU) != 0)
        error_set(err, "cannot make the state folder %s private: %s", folder, strerror(errno));
    else
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool give_to_folder_owner(int fd, const char *path)
{
    struct path name = path_folder(path);
    struct stat folder;

    return stat(name.text, &folder) == 0 &&
           (folder.st_uid == 0 || fchown(fd, folder.st_uid, folder.st_gid) == 0);
}

bool file_create(const char *path, bool for_service, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool made = fd >= 0 && (!for_service || geteuid() != 0 || give_to_folder_owner(fd, path));

    if (!made)
        error_set(err, "cannot create %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return made;
}

int file_open_for_service(const char *path, struct error *err)
{
    if (!path_exists(path) && !file_create(path, true, err))
        return -1;

    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);

    if (fd < 0)
        error_set(err, "cannot open %s: %s", path, strerror(errno));
    return fd;
}

bool file_may_be_made(const char *path, struct error *err)
{
    struct stat file;

    return lstat(path, &file) != 0 || (S_ISREG(file.st_mode) && !file.st_size) ||
           FAIL(err, "%s already exists", path);
}

bool file_flush_folder(const char *path, struct error *err)
{
    struct path name = path_folder(path);
    int folder = open(name.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool flushed = folder >= 0 && fsync(folder) == 0;

    if (!flushed)
        error_set(err, "cannot flush the folder of %s: %s", path, strerror(errno));
    if (folder >= 0)
        close(folder);
    return flushed;
}

bool file_publish(const char *from, const char *to, struct error *err)
{
    if (!file_may_be_made(to, err))
        return false;
    if (rename(from, to) != 0)
        return FAIL(err, "cannot create %s: %s", to, strerror(errno));
    return file_flush_folder(to, err);
}

/* From the end, so that the two files together take little more room than one. */
static bool move_bytes(int from, int to)
{
    enum { PIECE_BYTES = 8 << 20 };
    char *piece = xmalloc(PIECE_BYTES);
    off_t end = lseek(from, 0, SEEK_END);
    bool moved = end >= 0;

    while (moved && end > 0) {
        off_t start = (end - 1) / PIECE_BYTES * PIECE_BYTES;
        size_t length = (size_t)(end - start);

        errno = ENOSPC; /* which a short write does not set */
        moved = pread(from, piece, length, start) == (ssize_t)length &&
                ftruncate(from, start) == 0 && pwrite(to, piece, length, start) == (ssize_t)length;
        end = start;
    }
    free(piece);
    return moved && fsync(to) == 0;
}

/* Of two that want the name, one gets it and the other an error. */
static bool take_name(const char *from, const char *to, int flags)
{
    struct stat file;

    if (lstat(to, &file) == 0 && S_ISREG(file.st_mode) && !file.st_size)
        unlink(to);
    if (linkat(AT_FDCWD, from, AT_FDCWD, to, flags) == 0)
        return true;
    /* Some file systems have no links. */
    return !flags && errno != EEXIST && !path_exists(to) && rename(from, to) == 0;
}

/* Only a file that was made with O_TMPFILE can be given a name, and SQLite cannot open one. */
bool file_publish_nameless(int fd, const char *to, struct error *err)
{
    struct path folder = path_folder(to);
    struct path name = path_with(to, ".partial-XXXXXX");
    int copy = open(folder.text, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool nameless = copy >= 0;

    if (nameless)
        snprintf(name.text, sizeof name.text, "/proc/self/fd/%d", copy);
    else
        copy = mkostemp(name.text, O_CLOEXEC);

    bool named = copy >= 0 && move_bytes(fd, copy) &&
                 take_name(name.text, to, nameless ? AT_SYMLINK_FOLLOW : 0);

    if (!named)
        error_set(err, "cannot create %s: %s", to, strerror(errno));
    if (copy >= 0 && !nameless)
        unlink(name.text);
    if (copy >= 0)
        close(copy);
    return named && file_flush_folder(to, err);
}

void file_remove_database(const char *path)
{
    static const char *const suffixes[] = {"", "-wal", "-shm", "-journal"};

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        struct path file = path_with(path, suffixes[i]);

        unlink(file.text);
    }
}

struct folder_usage folder_usage(const char *folder)
{
    struct folder_usage usage = {0};
    struct statvfs disk;
    DIR *listing = opendir(folder);

    if (statvfs(folder, &disk) == 0) {
        usage.free = (int64_t)(disk.f_bavail * disk.f_frsize);
        usage.total = (int64_t)(disk.f_blocks * disk.f_frsize);
    }
    if (!listing)
        return usage;
    for (const struct dirent *item = readdir(listing); item; item = readdir(listing)) {
        struct stat file;

        if (fstatat(dirfd(listing), item->d_name, &file, 0) == 0 && S_ISREG(file.st_mode))
            usage.used += file.st_size;
    }
    closedir(listing);
    return usage;
}
