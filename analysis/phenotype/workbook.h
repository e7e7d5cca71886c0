/* workbook.h - reads a sheet that a person has filled in, whether saved as CSV or as .xlsx. */
#pragma once

#include "parsers/csv/csv.h"

/* As csv_open(). Of a workbook it reads the one sheet that has the columns, with its cells as text:
 * dates are not decoded, and long cells are cut short. */
struct csv *workbook_or_csv_open(const char *path, const struct csv_column *columns,
                                 struct error *err);
