/* tables.h - reading the CSV tables that are built into the program. Private to this folder. */
#pragma once

#include "parsers/csv/csv.h"

typedef void (*table_row_reader)(struct csv *csv);

/* Calls the reader at each row. A fault in a built-in table is a bug, and aborts. */
void table_read(const char *name, struct text contents, const struct csv_column *columns,
                table_row_reader read_row);

/* A copy of the cell that lasts as long as the process. */
const char *table_string(const struct csv *csv, int column);
