#include "store/file_layer.h"

#include "store/give_way.h"

#include <pthread.h>
#include <sqlite3.h>

enum { MOST_GATHERED = 64 * 1024, MOST_UNFLUSHED = 192 * 1024, WINDOW = 64 * 1024 };

/* This follows the system's own file object, whose methods it replaces. */
struct layer {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *system;
    struct buffer gathered;
    sqlite3_int64 gathered_at;
    struct buffer window;
    sqlite3_int64 window_at;
    bool flushes_early;
    size_t unflushed;
};

static sqlite3_vfs *system_vfs;
static sqlite3_vfs main_vfs, journal_vfs;

static struct layer *layer_of(sqlite3_file *file)
{
    return (struct layer *)((char *)file + system_vfs->szOsFile);
}

static int write_through(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset)
{
    struct layer *layer = layer_of(file);
    int code = layer->system->xWrite(file, bytes, length, offset);

    give_way();
    layer->unflushed += (size_t)length;
    if (code != SQLITE_OK || !layer->flushes_early || layer->unflushed < MOST_UNFLUSHED)
        return code;
    layer->unflushed = 0;
    return layer->system->xSync(file, SQLITE_SYNC_NORMAL);
}

static size_t read_16_bits(const unsigned char *at)
{
    return (size_t)at[0] << 8 | at[1];
}

/* See "B-tree Pages" in SQLite's "Database File Format". The first page holds only the schema. */
static int write_wiped(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset)
{
    enum { INDEX_INTERIOR = 2, TABLE_INTERIOR = 5, INDEX_LEAF = 10, TABLE_LEAF = 13 };
    unsigned char page[PAGE_BYTES];

    if (length != PAGE_BYTES || offset == 0)
        return write_through(file, bytes, length, offset);
    memcpy(page, bytes, sizeof page);

    bool leaf = page[0] == INDEX_LEAF || page[0] == TABLE_LEAF;
    bool interior = page[0] == INDEX_INTERIOR || page[0] == TABLE_INTERIOR;
    size_t pointers_end = (leaf ? 8 : 12) + 2 * read_16_bits(page + 3);
    size_t cells_start = read_16_bits(page + 5);

    if ((leaf || interior) && pointers_end < cells_start && cells_start <= sizeof page)
        memset(page + pointers_end, 0, cells_start - pointers_end);
    return write_through(file, page, length, offset);
}

static int write_gathered(sqlite3_file *file)
{
    struct layer *layer = layer_of(file);
    int length = (int)layer->gathered.length;

    layer->gathered.length = 0;
    return length ? write_through(file, layer->gathered.bytes, length, layer->gathered_at)
                  : SQLITE_OK;
}

/* With synchronous=FULL, no other connection looks for a commit until it has been flushed. */
static int log_write(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset)
{
    struct layer *layer = layer_of(file);
    bool follows = offset == layer->gathered_at + (sqlite3_int64)layer->gathered.length;

    layer->window.length = 0;
    if (!follows || layer->gathered.length >= MOST_GATHERED) {
        int code = write_gathered(file);

        if (code != SQLITE_OK)
            return code;
        layer->gathered_at = offset;
    }
    buffer_add(&layer->gathered, (struct text){bytes, (size_t)length});
    return SQLITE_OK;
}

static int log_sync(sqlite3_file *file, int flags)
{
    int code = write_gathered(file);

    return code == SQLITE_OK ? layer_of(file)->system->xSync(file, flags) : code;
}

static int log_read(sqlite3_file *file, void *bytes, int length, sqlite3_int64 offset)
{
    int code = write_gathered(file);

    return code == SQLITE_OK ? layer_of(file)->system->xRead(file, bytes, length, offset) : code;
}

/* A journal is read back in nearly the order that it was written, and by its only writer. */
static int journal_log_read(sqlite3_file *file, void *bytes, int length, sqlite3_int64 offset)
{
    struct layer *layer = layer_of(file);
    struct buffer *window = &layer->window;

    if (offset < layer->window_at ||
        offset + length > layer->window_at + (sqlite3_int64)window->length) {
        layer->window_at = GREATER(offset - WINDOW / 4, 0);
        window->length = 0;

        int code = length > WINDOW / 2
                       ? SQLITE_IOERR_SHORT_READ
                       : log_read(file, buffer_reserve(window, WINDOW), WINDOW, layer->window_at);
        if (code != SQLITE_OK)
            return code == SQLITE_IOERR_SHORT_READ ? log_read(file, bytes, length, offset) : code;
        window->length = WINDOW;
    }
    memcpy(bytes, window->bytes + (offset - layer->window_at), (size_t)length);
    return SQLITE_OK;
}

static int log_size(sqlite3_file *file, sqlite3_int64 *size)
{
    int code = write_gathered(file);

    return code == SQLITE_OK ? layer_of(file)->system->xFileSize(file, size) : code;
}

static int log_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    int code = write_gathered(file);

    layer_of(file)->window.length = 0;
    return code == SQLITE_OK ? layer_of(file)->system->xTruncate(file, size) : code;
}

static int log_close(sqlite3_file *file)
{
    buffer_free(&layer_of(file)->gathered);
    buffer_free(&layer_of(file)->window);
    return layer_of(file)->system->xClose(file);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *out_flags)
{
    int code = system_vfs->xOpen(system_vfs, name, file, flags, out_flags);
    struct layer *layer = layer_of(file);

    if (code != SQLITE_OK)
        return code;
    *layer = (struct layer){
        .methods = *file->pMethods, .system = file->pMethods, .flushes_early = vfs == &main_vfs};
    if (vfs == &main_vfs && (flags & SQLITE_OPEN_MAIN_DB)) {
        layer->methods.xWrite = write_wiped;
        file->pMethods = &layer->methods;
    } else if (flags & SQLITE_OPEN_WAL) {
        layer->methods.xWrite = log_write;
        layer->methods.xSync = log_sync;
        layer->methods.xRead = vfs == &journal_vfs ? journal_log_read : log_read;
        layer->methods.xFileSize = log_size;
        layer->methods.xTruncate = log_truncate;
        layer->methods.xClose = log_close;
        file->pMethods = &layer->methods;
    }
    return SQLITE_OK;
}

static void register_layer(sqlite3_vfs *vfs, const char *name)
{
    *vfs = *system_vfs;
    vfs->zName = name;
    vfs->szOsFile += (int)sizeof(struct layer);
    vfs->xOpen = open_file;
    sqlite3_vfs_register(vfs, 0);
}

static void register_layers(void)
{
    /* Counting allocations would make the threads share a lock. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    system_vfs = sqlite3_vfs_find(NULL);
    register_layer(&main_vfs, "acuityd-main");
    register_layer(&journal_vfs, "acuityd-journal");
}

const char *file_layer_name(enum database_role role)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, register_layers);
    return role == DATABASE_MAIN      ? main_vfs.zName
           : role == DATABASE_JOURNAL ? journal_vfs.zName
                                      : NULL;
}
