/* csv.h - streams the named columns of a CSV file, as people and databases save it.
 *
 *     enum { ID, BORN };
 *     static const struct csv_column columns[] = {{"person_id"}, {"born", .optional = true}, {0}};
 *     struct csv *csv = csv_open(path, columns, err);
 *     while (csv_next(csv))
 *         use(csv_integer(csv, ID), csv_date(csv, BORN));
 *     return csv_close(csv, err);
 *
 * Cells are split by commas, semicolons, tabs or bars, and may be quoted. The file may be gzipped,
 * and have a byte-order mark, titles above the header, empty rows and any line ends.
 *
 * The first failure sticks: after it csv_next() is false, and csv_close() reports it with the file
 * and row. A row's number is its line in the file. A cell that cannot be read gives what an empty
 * one would, so nothing read may be trusted until csv_close() has succeeded. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

enum {
    CSV_MOST_ROW_BYTES = 1 << 20,
    CSV_MOST_COLUMNS = 16384,
    CSV_MOST_TITLE_ROWS = 100,
};

#define CSV_NO_INTEGER INT64_MIN

struct csv_column {
    /* Matched in any case, with space, _ and - alike. Other names may follow, each after a |. */
    const char *name;
    bool optional;     /* the file may lack the column, which then reads as empty */
    bool may_be_empty; /* else a number, flag or date must be there; implied by `optional` */
};

struct csv;

/* `columns` ends with a zeroed row, and is borrowed until csv_close(), as is `path`. The path "-"
 * is standard input. Returns NULL and fills err if the file or its header is unusable. */
struct csv *csv_open(const char *path, const struct csv_column *columns, struct error *err);

/* The same for text in memory, which is copied. `name` stands for it in errors. */
struct csv *csv_open_text(const char *name, struct text contents, const struct csv_column *columns,
                          struct error *err);

/* Bytes from elsewhere than a file. `read` gives fewer than `size` only at the end, and -1 after a
 * failure. */
struct csv_stream {
    void *context;
    ptrdiff_t (*read)(void *context, char *bytes, size_t size, struct error *err);
    void (*close)(void *context);
};

/* The same for a stream, which the reader closes, even if this fails. */
struct csv *csv_open_stream(const char *name, struct csv_stream stream,
                            const struct csv_column *columns, struct error *err);

/* Call before the first row. If the header has tabs and no quotes, a quote is then plain text. */
void csv_allow_bare_quotes(struct csv *csv);

/* Frees the reader. False, with err filled, if anything failed. */
MUST_CHECK bool csv_close(struct csv *csv, struct error *err);

/* Moves to the next row that is not empty. False at the end, or after a failure. */
bool csv_next(struct csv *csv);

/* What to call the file in a message. */
const char *csv_file_name(const char *path);

/* In all that follows, `column` is an index into the columns given to csv_open(). */
bool csv_has(const struct csv *csv, int column);
/* Which of its names the file uses, as given to csv_open(). */
struct text csv_column_name(const struct csv *csv, int column);
size_t csv_row_number(const struct csv *csv);

/* The cell without quotes or outer spaces, valid until the next row. */
struct text csv_text(const struct csv *csv, int column);

/* For columns whose names are not known beforehand. A position is below the width, and a cell is
 * the header's until the first csv_next(). Ask for each cell once. */
size_t csv_width(const struct csv *csv);
struct text csv_cell(struct csv *csv, size_t position);
/* Whether one of the columns given to csv_open() is there. */
bool csv_is_wanted(const struct csv *csv, size_t position);
/* By the rule in struct csv_column. */
bool csv_is_name(struct text cell, struct text name);
bool csv_means_empty(struct text cell);

/* The typed readers take NA, N/A, NaN, NULL, None, \N, ?, - and a lone dot for an empty cell. */

/* With a decimal point or comma. A spelling that could mean two numbers fails. NAN if empty. */
double csv_number(struct csv *csv, int column);
/* The same, but a laboratory's <5 or >90 is also read, as its limit. */
double csv_measurement(struct csv *csv, int column);
/* From 0 to 1, or a percentage with its sign. NAN if empty. */
double csv_probability(struct csv *csv, int column);
/* CSV_NO_INTEGER if empty. "12.0" is 12. */
int64_t csv_integer(struct csv *csv, int column);
/* 1 or 0, also from true, false, yes and no. -1 if empty. */
int csv_flag(struct csv *csv, int column);
/* The time at which the day starts in UTC; a time of day is ignored. NO_TIME if empty. Whether
 * 01/02/2024 has its day first is decided by the file's other dates, and fails if none shows it. */
int64_t csv_date(struct csv *csv, int column);
/* A date with its time of day, in the zone unless it has an offset. NO_TIME if it is empty, or a
 * date alone. */
struct timezone_rules;
int64_t csv_time(struct csv *csv, int column, const struct timezone_rules *zone);

/* Fails the file at this row, for the caller's own checks. With a column, the cause follows its
 * name and value: `data.csv, row 7: age "-3" ` then "is negative". */
enum { CSV_WHOLE_ROW = -1 };
PRINTF_LIKE(3) void csv_fail(struct csv *csv, int column, const char *format, ...);
