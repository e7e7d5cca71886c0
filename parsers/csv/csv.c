#include "base/memory.h"
#include "parsers/csv/csv_private.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char separators[] = {',', ';', '\t', '|'};

static struct text first_name(const struct csv_column *column)
{
    struct text names = text_of(column->name);

    return text_split(&names, '|');
}

void csv_fail(struct csv *csv, int column, const char *format, ...)
{
    enum { MOST_SHOWN = 60 };
    struct buffer subject = {0};
    char cause[sizeof csv->failure.text];
    va_list arguments;

    if (csv->failed)
        return;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (column != CSV_WHOLE_ROW) {
        buffer_printf(&subject, "%.*s \"", TEXT_ARGS(csv->fields[column].name));
        buffer_add_printable(&subject, text_head(csv->fields[column].text, MOST_SHOWN));
        buffer_add_string(&subject, "\" ");
    }
    error_set(&csv->failure, "%s, row %zu: %s%s", csv->name, csv->rows.line,
              buffer_string(&subject), cause);
    csv->failed = true;
    buffer_free(&subject);
}

static int name_letter(char c)
{
    return c == ' ' || c == '-' ? '_' : tolower((unsigned char)c);
}

bool csv_is_name(struct text cell, struct text name)
{
    if (cell.length != name.length)
        return false;
    for (size_t i = 0; i < cell.length; i++) {
        if (name_letter(cell.at[i]) != name_letter(name.at[i]))
            return false;
    }
    return true;
}

static size_t find_name(const struct csv_rows *rows, size_t from, struct text name)
{
    for (size_t i = from; i < rows->count; i++) {
        if (csv_is_name(csv_cell_inside(rows->cells[i]), name))
            return i;
    }
    return CSV_ABSENT;
}

static struct csv_field find_column(const struct csv_rows *rows, const struct csv_column *column)
{
    struct csv_field field = {.position = CSV_ABSENT, .text = NO_TEXT};

    for (struct text names = text_of(column->name); names.length && field.position == CSV_ABSENT;) {
        field.name = text_split(&names, '|');
        field.position = find_name(rows, 0, field.name);
    }
    return field;
}

static bool row_is_empty(const struct csv_rows *rows, size_t from)
{
    for (size_t i = from; i < rows->count; i++) {
        if (rows->cells[i].length && csv_cell_inside(rows->cells[i]).length)
            return false;
    }
    return true;
}

/* How well one row, split one way, serves as the header. */
struct candidate {
    char separator;
    size_t line, width, found, missing;
    struct error lacks; /* the needed columns that it does not have */
};

static struct candidate try_as_header(const struct csv *csv, char separator)
{
    struct candidate candidate = {separator, csv->rows.line, csv->rows.count};
    struct buffer lacks = {0};

    for (size_t i = 0; i < csv->count; i++) {
        if (find_column(&csv->rows, &csv->columns[i]).position != CSV_ABSENT)
            candidate.found++;
        else if (!csv->columns[i].optional)
            buffer_printf(&lacks, "%s\"%.*s\"", candidate.missing++ ? ", " : "",
                          TEXT_ARGS(first_name(&csv->columns[i])));
    }
    error_set(&candidate.lacks, "%s", buffer_string(&lacks));
    buffer_free(&lacks);
    return candidate;
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    if (!b->line || a->missing != b->missing)
        return !b->line || a->missing < b->missing;
    return a->found != b->found ? a->found > b->found : a->line == b->line && a->width > b->width;
}

static bool explain_no_header(const struct csv *csv, const struct candidate *best,
                              struct error *err)
{
    struct text start = buffer_text(&csv->rows.window);

    if (text_starts_with(start, TEXT("PK\3\4")) ||
        text_starts_with(start, TEXT("\xd0\xcf\x11\xe0")))
        return FAIL(err, "is a workbook (.xlsx, .xls or .ods) or a zip, not CSV: save the sheet as "
                         "\"CSV UTF-8\"");
    if (memchr(start.at, '\0', start.length))
        return FAIL(err, "is not UTF-8 text: save it as \"CSV UTF-8\"");
    if (!best->line)
        return FAIL(err, "has no header row");
    if (!best->found)
        return FAIL(err, "has no header row with the column%s %s", best->missing == 1 ? "" : "s",
                    best->missing ? best->lacks.text : "that are needed");
    return FAIL(err, "the header in row %zu lacks the column%s %s", best->line,
                best->missing == 1 ? "" : "s", best->lacks.text);
}

/* The header is the first row that names every needed column. Leaves the rows on it. */
static bool find_header(struct csv *csv, struct error *err)
{
    struct candidate best = {0};

    for (int tried = 0; tried <= CSV_MOST_TITLE_ROWS; tried++) {
        for (size_t i = 0; i < COUNT_OF(separators); i++) {
            enum csv_split split = csv_rows_split(&csv->rows, separators[i], err);

            if (split == CSV_SPLIT_UNREADABLE)
                return false;
            if (split != CSV_SPLIT_ROW || row_is_empty(&csv->rows, 0))
                continue;
            struct candidate candidate = try_as_header(csv, separators[i]);

            if (is_better(&candidate, &best))
                best = candidate;
        }
        if (best.found && !best.missing) {
            csv->separator = best.separator;
            return csv_rows_split(&csv->rows, best.separator, err) == CSV_SPLIT_ROW;
        }
        csv_rows_pass(&csv->rows);
    }
    return explain_no_header(csv, &best, err);
}

static bool place_columns(struct csv *csv, struct error *err)
{
    const struct csv_rows *rows = &csv->rows;

    csv->width = rows->count;
    for (size_t i = 0; i < csv->count; i++) {
        struct csv_field field = csv->fields[i] = find_column(rows, &csv->columns[i]);

        if (field.position != CSV_ABSENT &&
            find_name(rows, field.position + 1, field.name) != CSV_ABSENT)
            return FAIL(err, "the header in row %zu has the column \"%.*s\" twice", rows->line,
                        TEXT_ARGS(field.name));
    }
    return true;
}

static void free_reader(struct csv *csv)
{
    csv_rows_close(&csv->rows);
    free(csv->fields);
    free(csv);
}

static struct csv *read_header(struct csv opened, struct error *err)
{
    struct csv *csv = xmalloc(sizeof *csv);

    *csv = opened;
    while (csv->columns[csv->count].name)
        csv->count++;
    csv->fields = xcalloc(csv->count, sizeof *csv->fields);
    if (find_header(csv, err) && place_columns(csv, err))
        return csv;
    error_prefix(err, "%s", csv->name);
    free_reader(csv);
    return NULL;
}

const char *csv_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

struct csv *csv_open(const char *path, const struct csv_column *columns, struct error *err)
{
    bool is_input = strcmp(path, "-") == 0;
    struct csv csv = {.name = csv_file_name(path), .columns = columns};
    struct stat status;

    if (!csv_rows_open(&csv.rows, path, err)) {
        error_prefix(err, "%s", csv.name);
        return NULL;
    }
    csv.can_reopen = !is_input && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return read_header(csv, err);
}

struct csv *csv_open_text(const char *name, struct text contents, const struct csv_column *columns,
                          struct error *err)
{
    struct csv csv = {.name = name, .columns = columns};

    csv_rows_open_text(&csv.rows, contents);
    return read_header(csv, err);
}

struct csv *csv_open_stream(const char *name, struct csv_stream stream,
                            const struct csv_column *columns, struct error *err)
{
    struct csv csv = {.name = name, .columns = columns};

    if (csv_rows_open_stream(&csv.rows, stream, err))
        return read_header(csv, err);
    error_prefix(err, "%s", name);
    return NULL;
}

void csv_allow_bare_quotes(struct csv *csv)
{
    const struct csv_rows *rows = &csv->rows;

    csv->rows.bare_quotes =
        csv->separator == '\t' && !memchr(rows->window.bytes + rows->at, '"', rows->bytes);
}

bool csv_close(struct csv *csv, struct error *err)
{
    bool failed = csv->failed;

    if (failed)
        *err = csv->failure;
    free_reader(csv);
    return !failed;
}

/* Rewrites the cell where it lies in the window, which the reader owns. */
static struct text undouble_quotes(struct csv *csv, struct text text)
{
    char *out = csv->rows.window.bytes + (text.at - csv->rows.window.bytes);
    size_t length = 0;

    for (size_t i = 0; i < text.length; i += text.at[i] == '"' ? 2 : 1)
        out[length++] = text.at[i];
    return (struct text){out, length};
}

static inline bool is_bare(char c)
{
    return c > '"' && c < 0x7f;
}

static inline struct text cell_text(struct csv *csv, size_t position)
{
    struct text cell = position < csv->rows.count ? csv->rows.cells[position] : NO_TEXT;

    if (!cell.length || (is_bare(cell.at[0]) && is_bare(cell.at[cell.length - 1])))
        return cell;
    if (csv->rows.bare_quotes)
        return text_trim(cell);
    struct text inside = csv_cell_inside(cell);

    return cell.at[0] == '"' && inside.length ? undouble_quotes(csv, inside) : inside;
}

static bool next_row(struct csv *csv)
{
    struct error cause;

    csv_rows_pass(&csv->rows);
    enum csv_split split = csv_rows_split(&csv->rows, csv->separator, &cause);

    if (split != CSV_SPLIT_ROW && split != CSV_SPLIT_END)
        csv_fail(csv, CSV_WHOLE_ROW, "%s", cause.text);
    return split == CSV_SPLIT_ROW;
}

bool csv_next(struct csv *csv)
{
    const struct csv_rows *rows = &csv->rows;

    do {
        if (csv->failed || !next_row(csv))
            return false;
    } while (!(rows->cells[0].length && is_bare(rows->cells[0].at[0])) && row_is_empty(rows, 0));
    if (rows->count > csv->width && !row_is_empty(rows, csv->width)) {
        csv_fail(csv, CSV_WHOLE_ROW,
                 "there are %zu cells, but the header has %zu; a cell that holds the separator "
                 "needs quotes",
                 rows->count, csv->width);
        return false;
    }
    for (size_t i = 0; i < csv->count; i++)
        csv->fields[i].text = cell_text(csv, csv->fields[i].position);
    return true;
}

bool csv_has(const struct csv *csv, int column)
{
    return csv->fields[column].position != CSV_ABSENT;
}

struct text csv_column_name(const struct csv *csv, int column)
{
    return csv->fields[column].name;
}

size_t csv_row_number(const struct csv *csv)
{
    return csv->rows.line;
}

struct text csv_text(const struct csv *csv, int column)
{
    return csv->fields[column].text;
}

size_t csv_width(const struct csv *csv)
{
    return csv->width;
}

static const struct csv_field *field_at(const struct csv *csv, size_t position)
{
    for (size_t i = 0; i < csv->count; i++) {
        if (csv->fields[i].position == position)
            return &csv->fields[i];
    }
    return NULL;
}

bool csv_is_wanted(const struct csv *csv, size_t position)
{
    return field_at(csv, position);
}

struct text csv_cell(struct csv *csv, size_t position)
{
    const struct csv_field *field = field_at(csv, position);

    /* Its quotes have been undoubled in place, which cannot be done twice. */
    return field && field->text.length ? field->text : cell_text(csv, position);
}

bool csv_means_empty(struct text cell)
{
    static const char *const words[] = {"",     "NA",  "N/A", "#N/A", "NaN", "NULL",
                                        "None", "\\N", "?",   "-",    "."};

    for (size_t i = 0; i < COUNT_OF(words) && cell.length < sizeof "NULL"; i++) {
        if (text_is_any_case(cell, words[i]))
            return true;
    }
    return false;
}

bool csv_lacks_value(struct csv *csv, int column)
{
    const struct csv_column *wanted = &csv->columns[column];
    bool lacks = csv_means_empty(csv_text(csv, column));

    if (lacks && !wanted->optional && !wanted->may_be_empty)
        csv_fail(csv, CSV_WHOLE_ROW, "%.*s has no value", TEXT_ARGS(csv->fields[column].name));
    return lacks;
}

char csv_look_ahead(const struct csv *csv, int column, char (*judge)(struct text cell))
{
    size_t position = csv->fields[column].position;
    struct csv_rows ahead;
    struct error ignored;
    char verdict = 0;

    if (!csv->can_reopen || !csv_rows_open(&ahead, csv->name, &ignored)) {
        struct text rest =
            text_skip(buffer_text(&csv->rows.window), csv->rows.at + csv->rows.bytes);

        while (csv->rows.stream.context && rest.length && rest.at[rest.length - 1] != '\n')
            rest.length--;
        csv_rows_open_text(&ahead, rest);
        ahead.line = csv->rows.line + 1;
    }
    for (; !verdict; csv_rows_pass(&ahead)) {
        enum csv_split split = csv_rows_split(&ahead, csv->separator, &ignored);

        if (split == CSV_SPLIT_END || split == CSV_SPLIT_UNREADABLE)
            break;
        if (split == CSV_SPLIT_ROW && ahead.line > csv->rows.line && position < ahead.count)
            verdict = judge(csv_cell_inside(ahead.cells[position]));
    }
    csv_rows_close(&ahead);
    return verdict;
}
