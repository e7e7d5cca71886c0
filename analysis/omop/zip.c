/* Tables in a zip, in any folder of it. They are unpacked as they are read. */
#include "analysis/omop/container.h"

#include <zip.h>

static void *open_archive(const char *path, struct text_lookup *entries, struct error *err)
{
    int code = 0;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);

    if (!archive) {
        zip_error_t cause;

        zip_error_init_with_code(&cause, code);
        error_set(err, "the zip is cut or damaged: %s", zip_error_strerror(&cause));
        zip_error_fini(&cause);
        return NULL;
    }
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++)
        text_lookup_add(entries, text_of(zip_get_name(archive, (zip_uint64_t)i, 0)));
    return archive;
}

/* libzip checks an entry's checksum only when a read finds nothing left, so a short read is not
 * taken for the end. */
static ptrdiff_t read_bytes(void *file, char *bytes, size_t size, struct error *err)
{
    size_t length = 0;

    for (zip_int64_t got = 1; got && length < size; length += (size_t)got) {
        got = zip_fread(file, bytes + length, size - length);
        if (got < 0) {
            error_set(err, "cannot be unpacked: %s", zip_file_strerror(file));
            return -1;
        }
    }
    return (ptrdiff_t)length;
}

static void close_entry(void *file)
{
    zip_fclose(file);
}

static struct csv *read_entry(void *archive, const char *entry, const char *name,
                              const struct csv_column *columns, struct error *err)
{
    if (text_is_any_case(text_of(strrchr(entry, '.')), ".gz")) {
        error_set(err, "%s: is gzipped inside the zip: unpack the zip, and give the folder", name);
        return NULL;
    }

    zip_file_t *file = zip_fopen(archive, entry, 0);

    if (!file) {
        error_set(err, "%s: cannot be unpacked: %s", name, zip_strerror(archive));
        return NULL;
    }
    return csv_open_stream(name, (struct csv_stream){file, read_bytes, close_entry}, columns, err);
}

static void close_archive(void *archive)
{
    zip_discard(archive);
}

const struct container_kind zip_container = {
    {"PK", 2}, true, open_archive, read_entry, close_archive};
