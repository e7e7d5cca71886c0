#include "parsers/csv/csv_rows.h"

#include "base/memory.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum { READ_BYTES = 1 << 17 };

/* How a scan of the window ended. */
enum scan { SCAN_DONE, SCAN_OPEN_QUOTE, SCAN_AFTER_QUOTE, SCAN_TOO_WIDE };

static void close_file(struct csv_rows *rows)
{
    if (rows->stream.context)
        rows->stream.close(rows->stream.context);
    rows->stream.context = NULL;
}

/* A line end just past the last byte stops every scan, so the scans need not check for the end. */
static void mark_end(struct buffer *window)
{
    *buffer_reserve(window, 1) = '\n';
}

static ptrdiff_t read_file(void *file, char *bytes, size_t size, struct error *err)
{
    int length = gzread(file, bytes, (unsigned)size);
    int cause = errno, status = Z_OK;

    gzerror(file, &status);
    if (length >= 0 && status == Z_OK)
        return length;
    error_set(err, "cannot be read: %s",
              status == Z_ERRNO ? strerror(cause) : "the compressed file is cut or damaged");
    return -1;
}

static void end_file(void *file)
{
    gzclose(file);
}

static bool read_more(struct csv_rows *rows, struct error *err)
{
    buffer_drop(&rows->window, rows->at);
    rows->at = 0;
    ptrdiff_t length = rows->stream.read(
        rows->stream.context, buffer_reserve(&rows->window, READ_BYTES), READ_BYTES, err);

    if (length < 0)
        return false;
    rows->window.length += (size_t)length;
    mark_end(&rows->window);
    if (length < READ_BYTES)
        close_file(rows);
    return true;
}

static void start(struct csv_rows *rows)
{
    const struct text byte_order_mark = TEXT("\xef\xbb\xbf");

    rows->line = 1;
    rows->cells = xreallocarray(NULL, CSV_MOST_COLUMNS, sizeof *rows->cells);
    if (text_starts_with(buffer_text(&rows->window), byte_order_mark))
        rows->at = byte_order_mark.length;
}

bool csv_rows_open(struct csv_rows *rows, const char *path, struct error *err)
{
    gzFile file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");

    if (!file)
        return FAIL(err, "cannot be opened: %s", strerror(errno));
    return csv_rows_open_stream(rows, (struct csv_stream){file, read_file, end_file}, err);
}

bool csv_rows_open_stream(struct csv_rows *rows, struct csv_stream stream, struct error *err)
{
    *rows = (struct csv_rows){stream};
    if (!read_more(rows, err)) {
        csv_rows_close(rows);
        return false;
    }
    start(rows);
    return true;
}

void csv_rows_open_text(struct csv_rows *rows, struct text contents)
{
    *rows = (struct csv_rows){0};
    buffer_add(&rows->window, contents);
    mark_end(&rows->window);
    start(rows);
}

void csv_rows_close(struct csv_rows *rows)
{
    close_file(rows);
    buffer_free(&rows->window);
    free(rows->cells);
    rows->cells = NULL;
}

static inline bool ends_cell(char c, char separator)
{
    return c == separator || ((unsigned char)c <= '\r' && (c == '\n' || c == '\r'));
}

static const char *skip_spaces(const char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

/* From an opening quote to just past its closing one, or NULL. */
static const char *skip_quoted(const char *at, const char *end, size_t *lines)
{
    for (at++; at < end; at++) {
        if (*at == '"' && *++at != '"')
            return at;
        *lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    return NULL;
}

/* Leaves *cursor on the row's line end, or where the scan stopped. */
static enum scan scan_row(struct csv_rows *rows, const char **cursor, const char *end,
                          char separator)
{
    const char *at = *cursor;
    struct text *cell = rows->cells;

    rows->lines = 1;
    for (;; at++) {
        const char *first = at = skip_spaces(at);

        if (*at == '"' && !rows->bare_quotes) {
            at = skip_quoted(at, end, &rows->lines);
            *cursor = at = at ? skip_spaces(at) : NULL;
            if (!at) {
                *cursor = end;
                return SCAN_OPEN_QUOTE;
            }
            if (!ends_cell(*at, separator))
                return SCAN_AFTER_QUOTE;
        }
        while (!ends_cell(*at, separator))
            at++;
        *cell++ = (struct text){first, (size_t)(at - first)};
        if (*at != separator || cell == rows->cells + CSV_MOST_COLUMNS)
            break;
    }
    rows->count = (size_t)(cell - rows->cells);
    *cursor = at;
    return *at == separator ? SCAN_TOO_WIDE : SCAN_DONE;
}

static void end_row_at(struct csv_rows *rows, const char *line_end, const char *end)
{
    const char *next = line_end + (line_end[0] == '\r' && line_end[1] == '\n' ? 2 : 1);

    rows->bytes = (size_t)(LESSER(next, end) - rows->window.bytes) - rows->at;
}

static enum csv_split refuse(struct csv_rows *rows, enum scan scan, struct error *err)
{
    const char *at = rows->window.bytes + rows->at;

    while (*at != '\n' && *at != '\r')
        at++;
    end_row_at(rows, at, rows->window.bytes + rows->window.length);
    rows->lines = 1;
    if (scan == SCAN_OPEN_QUOTE)
        error_set(err, "a quote is opened and never closed");
    else if (scan == SCAN_AFTER_QUOTE)
        error_set(err, "text follows a closing quote; a quote inside quotes is written twice");
    else if (scan == SCAN_TOO_WIDE)
        error_set(err, "there are more than %d cells", CSV_MOST_COLUMNS);
    else
        error_set(err, "the row is longer than %d bytes", CSV_MOST_ROW_BYTES);
    return CSV_SPLIT_MALFORMED;
}

enum csv_split csv_rows_split(struct csv_rows *rows, char separator, struct error *err)
{
    for (;;) {
        const char *first = rows->window.bytes + rows->at, *at = first;
        const char *end = rows->window.bytes + rows->window.length;

        assert(first <= end && *end == '\n');

        enum scan scan = scan_row(rows, &at, end, separator);

        if (at - first > CSV_MOST_ROW_BYTES)
            return refuse(rows, scan, err);
        /* The byte after a carriage return is needed too, to tell CR from CR LF. */
        if (rows->stream.context && at + 1 >= end) {
            if (!read_more(rows, err))
                return CSV_SPLIT_UNREADABLE;
            continue;
        }
        if (scan != SCAN_DONE)
            return refuse(rows, scan, err);
        end_row_at(rows, at, end);
        return first == end ? CSV_SPLIT_END : CSV_SPLIT_ROW;
    }
}

/* Spreadsheets and web pages leave no-break spaces as well as plain ones. */
static struct text trim(struct text text)
{
    const struct text no_break = TEXT("\xc2\xa0");

    for (;;) {
        text = text_trim(text);
        if (text_starts_with(text, no_break))
            text = text_skip(text, 2);
        else if (text.length >= 2 && text_equal(text_skip(text, text.length - 2), no_break))
            text.length -= 2;
        else
            return text;
    }
}

struct text csv_cell_inside(struct text cell)
{
    bool quoted = cell.length && cell.at[0] == '"';

    cell = trim(cell);
    return quoted && cell.length >= 2 ? trim((struct text){cell.at + 1, cell.length - 2}) : cell;
}
