#include "store/audit_spool.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/order.h"
#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* One whose checksum is wrong is free, so a torn write costs no other line. */
struct slot {
    struct audit_line line;
    uint64_t checksum;
};

enum { RESERVED_SLOTS = 256 };

struct slots {
    struct slot *items;
    size_t count;
    bool is_unreadable;
};

static uint64_t checksum_of(const struct audit_line *line)
{
    return hash_text((struct text){(const char *)line, sizeof *line}, 0);
}

static bool is_taken(const struct slot *slot)
{
    return slot->line.number && slot->checksum == checksum_of(&slot->line);
}

static struct slots read_slots(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    struct slot *items = xmalloc((size_t)GREATER(size, 0) + 1);
    ssize_t got = size < 0 ? -1 : pread(fd, items, (size_t)size, 0);

    return (struct slots){items, (size_t)GREATER(got, 0) / sizeof *items, got < 0};
}

static bool write_slot(int fd, size_t index, const struct slot *slot)
{
    errno = ENOSPC; /* which a short write does not set */
    return pwrite(fd, slot, sizeof *slot, (off_t)(index * sizeof *slot)) == sizeof *slot;
}

void audit_spool_prepare(const char *state_dir)
{
    struct path path = path_in(state_dir, AUDIT_SPOOL_FILE);
    struct error ignored;
    int fd = file_open_for_service(path.text, &ignored);

    if (fd < 0)
        return;
    posix_fallocate(fd, 0, RESERVED_SLOTS * sizeof(struct slot));
    close(fd);
}

static bool fill_free_slot(int fd, const struct audit_line *line)
{
    struct slots slots = read_slots(fd);
    size_t index = 0;

    while (index < slots.count && is_taken(&slots.items[index]))
        index++;
    free(slots.items);
    return !slots.is_unreadable && write_slot(fd, index, &(struct slot){*line, checksum_of(line)});
}

bool audit_spool_add(const char *state_dir, const struct audit_line *line, struct error *err)
{
    struct path path = path_in(state_dir, AUDIT_SPOOL_FILE);
    bool is_new = !path_exists(path.text);
    int fd = file_open_for_service(path.text, err);

    if (fd < 0)
        return false;

    bool added =
        file_lock(fd) && fill_free_slot(fd, line) && flock(fd, LOCK_UN) == 0 && fdatasync(fd) == 0;

    if (!added)
        error_set(err, "cannot write to %s: %s", path.text, strerror(errno));
    close(fd);
    return added && (!is_new || file_flush_folder(path.text, err));
}

static int open_spool(const char *state_dir, int access)
{
    struct path path = path_in(state_dir, AUDIT_SPOOL_FILE);

    return open(path.text, access | O_CLOEXEC | O_NOFOLLOW);
}

struct audit_lines audit_spool_read(const char *state_dir)
{
    struct audit_lines lines = {0};
    int fd = open_spool(state_dir, O_RDONLY);

    if (fd < 0)
        return lines;

    struct slots slots = read_slots(fd);
    for (size_t i = 0; i < slots.count; i++) {
        if (is_taken(&slots.items[i]))
            LIST_APPEND(&lines, slots.items[i].line);
    }
    if (lines.count)
        qsort(lines.items, lines.count, sizeof *lines.items, by_leading_int64);
    free(slots.items);
    close(fd);
    return lines;
}

void audit_spool_remove(const char *state_dir, const struct audit_lines *lines)
{
    int fd = lines->count ? open_spool(state_dir, O_RDWR) : -1;

    if (fd < 0)
        return;

    struct slots slots = flock(fd, LOCK_EX | LOCK_NB) == 0 ? read_slots(fd) : (struct slots){0};
    for (size_t i = 0; i < slots.count; i++) {
        if (bsearch(&slots.items[i].line, lines->items, lines->count, sizeof *lines->items,
                    by_leading_int64))
            write_slot(fd, i, &(struct slot){0});
    }
    free(slots.items);
    close(fd);
}
