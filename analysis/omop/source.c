#include "analysis/omop/source.h"

#include "analysis/omop/container.h"
#include "analysis/progress.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct omop_source {
    const char *path;
    const struct container_kind *kind;
    void *handle;
    struct text_lookup entries;
    struct omop_source *vocabulary; /* or NULL */
};

static void *open_folder(const char *path, struct text_lookup *entries, struct error *err)
{
    DIR *listing = opendir(path);

    if (!listing) {
        if (errno == ENOTDIR)
            error_set(err, "is not a folder, a zip or an SQLite file");
        else
            error_set(err, "cannot read the folder: %s", strerror(errno));
        return NULL;
    }
    for (struct dirent *entry; (entry = readdir(listing));)
        text_lookup_add(entries, text_of(entry->d_name));
    return listing;
}

static struct csv *read_from_folder(void *listing UNUSED, const char *entry UNUSED,
                                    const char *name, const struct csv_column *columns,
                                    struct error *err)
{
    return csv_open(name, columns, err);
}

static void close_folder(void *listing)
{
    closedir(listing);
}

static const struct container_kind *kind_of(const char *path)
{
    static const struct container_kind folder = {
        {0}, true, open_folder, read_from_folder, close_folder};
    char first[16];
    FILE *file = fopen(path, "rbe");
    struct text start = {first, file ? fread(first, 1, sizeof first, file) : 0};

    if (file)
        fclose(file);
    if (text_starts_with(start, zip_container.signature))
        return &zip_container;
    return text_starts_with(start, database_container.signature) ? &database_container : &folder;
}

static void close_one(struct omop_source *source)
{
    if (!source)
        return;
    if (source->handle)
        source->kind->close(source->handle);
    text_lookup_free(&source->entries);
    free(source);
}

static struct omop_source *open_one(const char *path, struct error *err)
{
    struct omop_source *source = xmalloc(sizeof *source);

    *source = (struct omop_source){path, kind_of(path)};
    source->handle = source->kind->open(path, &source->entries, err);
    if (source->handle)
        return source;
    error_prefix(err, "%s", path);
    close_one(source);
    return NULL;
}

struct omop_source *omop_source_open(const char *path, const char *vocabulary, struct error *err)
{
    struct omop_source *source = open_one(path, err);

    if (!source || !vocabulary)
        return source;
    source->vocabulary = open_one(vocabulary, err);
    if (source->vocabulary)
        return source;
    close_one(source);
    return NULL;
}

void omop_source_close(struct omop_source *source)
{
    if (source)
        close_one(source->vocabulary);
    close_one(source);
}

const char *omop_source_path(const struct omop_source *source)
{
    return source->path;
}

static bool is_vocabulary(const char *table)
{
    return text_starts_with(text_of(table), TEXT("concept"));
}

static const struct omop_source *holder_of(const struct omop_source *source, const char *table)
{
    return source->vocabulary && is_vocabulary(table) ? source->vocabulary : source;
}

/* PowerShell's zips have backslashes between their folders. */
static const char *last_name_in(const char *path)
{
    for (const char *slash; (slash = strpbrk(path, "/\\"));)
        path = slash + 1;
    return path;
}

static bool is_file_of(const char *entry, const char *table)
{
    static const char *const endings[] = {"csv", "tsv", "txt", "csv.gz", "tsv.gz", "txt.gz"};
    struct text ending = text_of(last_name_in(entry));

    if (!text_is_any_case(text_split(&ending, '.'), table))
        return false;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (text_is_any_case(ending, endings[i]))
            return true;
    }
    return false;
}

/* How many entries could be the table, and one of them. */
static int find_table(const struct omop_source *source, const char *table, const char **found)
{
    int count = 0;

    for (size_t i = 0; i < source->entries.count; i++) {
        struct text entry = source->entries.items[i];

        if (source->kind->holds_files ? is_file_of(entry.at, table)
                                      : text_is_any_case(entry, table)) {
            *found = entry.at;
            count++;
        }
    }
    return count;
}

bool omop_has_table(const struct omop_source *source, const char *table)
{
    const char *entry;

    return find_table(holder_of(source, table), table, &entry) > 0;
}

bool omop_require_table(const struct omop_source *source, const char *table, struct error *err)
{
    const struct omop_source *holder = holder_of(source, table);

    if (omop_has_table(source, table))
        return true;
    if (!holder->kind->holds_files)
        return FAIL(err, "%s: the table %s is missing", holder->path, table);
    return FAIL(err, "%s: the table %s is missing: there is no %s.csv", holder->path, table, table);
}

bool omop_open(struct omop_file *file, const struct omop_source *source, const char *table,
               const struct csv_column *columns, struct error *err)
{
    const struct omop_source *holder = holder_of(source, table);
    const char *entry = "";
    int count = find_table(holder, table, &entry);

    if (!omop_require_table(source, table, err))
        return false;
    if (count > 1)
        return FAIL(err, "%s: %d files could be the table %s; keep one", holder->path, count,
                    table);
    snprintf(file->path, sizeof file->path, "%s/%s", holder->path, entry);
    file->table = table;
    file->rows = 0;
    file->csv = holder->kind->read(holder->handle, entry, file->path, columns, err);
    /* Athena never quotes, and some of its names start with a quote. */
    if (file->csv && is_vocabulary(table))
        csv_allow_bare_quotes(file->csv);
    return file->csv != NULL;
}

bool omop_next(struct omop_file *file)
{
    enum { ROWS_BETWEEN_LOOKS = 1 << 16 };

    if (!csv_next(file->csv))
        return false;
    if (++file->rows % ROWS_BETWEEN_LOOKS == 0)
        progress_show("Reading %s: %.1f million rows", file->table, (double)file->rows / 1e6);
    return true;
}
