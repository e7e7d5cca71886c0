/* tables.h - the files of an OMOP export while they are written. Each has the columns that CDM 5.4
 * requires, and those others that acuityd can fill. */
#pragma once

#include "base/error.h"
#include "parsers/csv/csv_writer.h"

#include <stdio.h>

enum export_table {
    EXPORT_PERSON,
    EXPORT_PERIOD,
    EXPORT_VISIT,
    EXPORT_CONDITION,
    EXPORT_PROCEDURE,
    EXPORT_DRUG,
    EXPORT_MEASUREMENT,
    EXPORT_OBSERVATION,
    EXPORT_DEATH,
    EXPORT_CARE_SITE,
    EXPORT_TABLE_COUNT
};

struct export_file {
    const char *name;
    FILE *file;
    struct buffer pending;
    struct csv_writer writer;
    int64_t rows;
};

/* It must not move while it is open. */
struct export_tables {
    const char *folder;
    struct export_file files[EXPORT_TABLE_COUNT];
    int failure; /* the errno of the first write that failed */
};

/* Makes the folder and its files, for their owner alone. They get their names only once all are
 * whole, so a failed export leaves an earlier one as it was. Without `replace`, that is an error.
 */
MUST_CHECK bool export_tables_open(struct export_tables *tables, const char *folder, bool replace,
                                   struct error *err);

/* Starts a row with its first cell, and gives the writer of the rest. An `id` of 0 numbers it. */
struct csv_writer *export_row(struct export_tables *tables, enum export_table table, int64_t id);

MUST_CHECK bool export_tables_commit(struct export_tables *tables, struct error *err);
/* Call this last, whatever happened. It removes what was not committed. */
void export_tables_close(struct export_tables *tables);
