/* container.h - what source.c needs of each kind of place that holds tables. */
#pragma once

#include "analysis/lookup.h"
#include "parsers/csv/csv.h"

struct container_kind {
    struct text signature; /* the first bytes of such a file */
    bool holds_files;      /* its entries are named TABLE.csv, and not TABLE */
    /* Lists the entries, and gives a handle; or NULL, with the cause but not the path in err. */
    void *(*open)(const char *path, struct text_lookup *entries, struct error *err);
    /* `name` is the container's path, a slash and the entry. */
    struct csv *(*read)(void *handle, const char *entry, const char *name,
                        const struct csv_column *columns, struct error *err);
    void (*close)(void *handle);
};

extern const struct container_kind zip_container, database_container;
