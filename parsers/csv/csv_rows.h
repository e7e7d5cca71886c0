/* csv_rows.h - the layer under csv.h: splits a stream into rows of cells. */
#pragma once

#include "base/buffer.h"
#include "parsers/csv/csv.h"

struct csv_rows {
    struct csv_stream stream; /* its context is NULL once all of it is in the window */
    bool bare_quotes;
    struct buffer window; /* a newline follows its last byte, which ends every scan */
    size_t at;            /* where the row starts in the window */
    size_t line;          /* the row's first line, from 1 */

    /* The row, as csv_rows_split() found it. A quoted cell still has its quotes. */
    struct text *cells;
    size_t count;
    size_t bytes, lines;
};

enum csv_split { CSV_SPLIT_ROW, CSV_SPLIT_END, CSV_SPLIT_MALFORMED, CSV_SPLIT_UNREADABLE };

MUST_CHECK bool csv_rows_open(struct csv_rows *rows, const char *path, struct error *err);
MUST_CHECK bool csv_rows_open_stream(struct csv_rows *rows, struct csv_stream stream,
                                     struct error *err);
void csv_rows_open_text(struct csv_rows *rows, struct text contents);
void csv_rows_close(struct csv_rows *rows);

/* Splits the row without passing it, so that another separator can be tried. A malformed row is
 * taken to be one line long. */
enum csv_split csv_rows_split(struct csv_rows *rows, char separator, struct error *err);

static inline void csv_rows_pass(struct csv_rows *rows)
{
    rows->at += rows->bytes;
    rows->line += rows->lines;
    rows->bytes = rows->lines = 0;
}

/* What lies between a cell's outer spaces and quotes. Quotes within it are still doubled. */
struct text csv_cell_inside(struct text cell);
