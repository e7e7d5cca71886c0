/* csv_private.h - what the files behind csv.h share. */
#pragma once

#include "parsers/csv/csv.h"
#include "parsers/csv/csv_rows.h"

#define CSV_ABSENT SIZE_MAX

struct csv_field {
    size_t position; /* in the row, or CSV_ABSENT */
    struct text name, text;
    /* What the column has shown so far, or 0. */
    char decimal_mark; /* '.' or ',' */
    char date_order;   /* 'd' or 'm', whichever comes first */
};

struct csv {
    const char *name;
    bool can_reopen;
    struct csv_rows rows;
    char separator;
    size_t width; /* of the header */

    const struct csv_column *columns;
    struct csv_field *fields;
    size_t count;

    bool failed;
    struct error failure;
};

/* Whether the cell holds no value, which fails the file if the column needs one. */
bool csv_lacks_value(struct csv *csv, int column);

/* The first thing other than 0 that `judge` makes of a later cell in the column, or else 0. In a
 * pipe, it sees only as far as has been read. */
char csv_look_ahead(const struct csv *csv, int column, char (*judge)(struct text cell));
