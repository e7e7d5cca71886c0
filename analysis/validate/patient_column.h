/* patient_column.h - finds the column of a CSV file that says whose each row is. Rows of one
 * patient that pass for many patients make every interval too narrow, so a column that might be it
 * is never ignored in silence. */
#pragma once

#include "analysis/lookup.h"
#include "base/buffer.h"
#include "parsers/csv/csv.h"

enum { MOST_DOUBTFUL_COLUMNS = 8 };

struct id_column {
    char name[64];
    size_t position;
};

struct patient_column {
    bool found;
    struct id_column column;
    struct text_lookup ids;

    /* Others that look like identifiers. */
    struct doubtful_column {
        struct id_column column;
        struct buffer last;
        struct {
            uint64_t *items; /* the hashes of its values, while each has been above the last */
            size_t count, capacity;
        } rising;
        struct id_lookup seen; /* and from then on */
    } doubtful[MOST_DOUBTFUL_COLUMNS];
    size_t doubtful_count;
};

/* Call it before the first csv_next(). `named` is the user's choice, "none" or NULL. A name that
 * the file lacks fails it. */
void patient_column_find(struct patient_column *patients, struct csv *csv, const char *named);

/* The row's patient, numbered from 0; NOT_FOUND if the cell is empty, and 0 with no column. With
 * none, a value that repeats in a doubtful column fails the file. */
uint32_t patient_column_read(struct patient_column *patients, struct csv *csv);

void patient_column_free(struct patient_column *patients);
