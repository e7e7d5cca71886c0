/* source.h - where the tables of an OMOP CDM 5.x export lie: a folder, a zip or an SQLite file.
 * Whichever it is, a table is read as CSV. */
#pragma once

#include "parsers/csv/csv.h"

#include <limits.h>

struct omop_source;

/* `vocabulary`, if not NULL, is a second place that holds the concept tables. Both paths are
 * borrowed. Returns NULL and fills err on failure. */
struct omop_source *omop_source_open(const char *path, const char *vocabulary, struct error *err);
void omop_source_close(struct omop_source *source);
const char *omop_source_path(const struct omop_source *source);

/* A table's file is TABLE.csv, .tsv or .txt in any letter case, and in a folder may add .gz. */
bool omop_has_table(const struct omop_source *source, const char *table);
/* Fails with words that say where the table was looked for. */
MUST_CHECK bool omop_require_table(const struct omop_source *source, const char *table,
                                   struct error *err);

/* An open table. It must not move until `csv` is closed. */
struct omop_file {
    struct csv *csv;
    const char *table;
    char path[PATH_MAX];
    size_t rows; /* read so far */
};

MUST_CHECK bool omop_open(struct omop_file *file, const struct omop_source *source,
                          const char *table, const struct csv_column *columns, struct error *err);
/* csv_next(), which also shows progress. */
bool omop_next(struct omop_file *file);
