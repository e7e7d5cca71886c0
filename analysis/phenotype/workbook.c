/* A workbook is a zip of XML parts (ECMA-376). libzip and Expat take it apart, and each sheet is
 * rewritten as CSV, so that one reader finds the header and names the row at fault. */
#include "analysis/phenotype/workbook.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/memory.h"

#include <expat.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zip.h>

enum { MOST_MEGABYTES = 1024, MOST_ROWS = 1 << 20, MOST_CELL_BYTES = 200 };

struct workbook {
    zip_t *zip;
    XML_Parser parser;
    const char *fault; /* why the parser was stopped */
    size_t unpacked;   /* bytes, of every part so far */
    struct {
        struct text *items;
        size_t count, capacity;
    } strings; /* which cells refer to by number */
    struct arena arena;

    struct buffer cell, csv;
    size_t row, column; /* from 1; those last started */
    bool in_text, in_pronunciation, is_shared;
};

static void stop(struct workbook *book, const char *fault)
{
    book->fault = fault;
    XML_StopParser(book->parser, XML_FALSE);
}

/* Programs differ in the prefix that they give the namespace. */
static bool is_element(const char *name, const char *local_name)
{
    const char *colon = strrchr(name, ':');

    return strcmp(colon ? colon + 1 : name, local_name) == 0;
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    }
    return "";
}

/* Empty rows and cells are not stored, so their separators are made up. */
static void move_to(struct workbook *book, size_t *place, size_t stated, size_t most,
                    char separator)
{
    size_t next = stated ? stated : *place + 1;

    if (next <= *place || next > most) {
        stop(book, "its rows or cells are out of order");
        return;
    }
    for (; *place < next; ++*place) {
        if (*place)
            buffer_add_char(&book->csv, separator);
    }
}

/* 28 for "AB7", and 0 for "". */
static size_t column_of(const char *reference)
{
    size_t column = 0;

    for (; *reference >= 'A' && *reference <= 'Z' && column <= CSV_MOST_COLUMNS; reference++)
        column = 26 * column + (size_t)(*reference - 'A' + 1);
    return column;
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct workbook *book = context;

    if (is_element(name, "row")) {
        move_to(book, &book->row, strtoul(attribute(attributes, "r"), NULL, 10), MOST_ROWS, '\n');
        book->column = 0;
    } else if (is_element(name, "c")) {
        move_to(book, &book->column, column_of(attribute(attributes, "r")), CSV_MOST_COLUMNS, ',');
        book->is_shared = strcmp(attribute(attributes, "t"), "s") == 0;
    }
    if (is_element(name, "c") || is_element(name, "si"))
        book->cell.length = 0;
    book->in_pronunciation |= is_element(name, "rPh");
    book->in_text = (is_element(name, "t") || is_element(name, "v")) && !book->in_pronunciation;
}

static void add_text(void *context, const char *text, int length)
{
    struct workbook *book = context;

    if (book->in_text)
        buffer_add(&book->cell, text_head((struct text){text, (size_t)length},
                                          MOST_CELL_BYTES - book->cell.length));
}

/* On one line, so that a row keeps its number. */
static void add_quoted(struct buffer *csv, struct text text)
{
    buffer_add_char(csv, '"');
    for (size_t i = 0; i < text.length; i++) {
        if (text.at[i] == '"')
            buffer_add_char(csv, '"');
        buffer_add_char(csv, (char)(text.at[i] == '\n' || text.at[i] == '\r' ? ' ' : text.at[i]));
    }
    buffer_add_char(csv, '"');
}

static void end_cell(struct workbook *book)
{
    if (!book->is_shared || !book->cell.length) {
        add_quoted(&book->csv, buffer_text(&book->cell));
        return;
    }

    size_t number = strtoul(buffer_string(&book->cell), NULL, 10);

    if (number < book->strings.count)
        add_quoted(&book->csv, book->strings.items[number]);
    else
        stop(book, "a cell's text is missing");
}

static void end_element(void *context, const char *name)
{
    struct workbook *book = context;

    book->in_text = false;
    if (is_element(name, "rPh"))
        book->in_pronunciation = false;
    else if (is_element(name, "si"))
        LIST_APPEND(&book->strings, arena_copy(&book->arena, buffer_text(&book->cell)));
    else if (is_element(name, "c"))
        end_cell(book);
    if (book->unpacked + book->csv.length > (size_t)MOST_MEGABYTES << 20)
        stop(book, "it unpacks to over 1 GB");
}

static bool parse(struct workbook *book, zip_file_t *file, struct error *err)
{
    char bytes[1 << 14];

    for (zip_int64_t got = 1; got;) {
        got = zip_fread(file, bytes, sizeof bytes);
        if (got < 0)
            return FAIL(err, "%s", zip_file_strerror(file));
        book->unpacked += (size_t)got;
        if (book->unpacked > (size_t)MOST_MEGABYTES << 20)
            return FAIL(err, "it unpacks to over 1 GB");
        if (XML_Parse(book->parser, bytes, (int)got, got == 0) != XML_STATUS_OK)
            return FAIL(err, "%s",
                        book->fault ? book->fault
                                    : XML_ErrorString(XML_GetErrorCode(book->parser)));
    }
    return true;
}

/* A sheet is left in book->csv. */
static bool read_part(struct workbook *book, zip_int64_t index, struct error *err)
{
    zip_file_t *file = zip_fopen_index(book->zip, (zip_uint64_t)index, 0);

    if (!file)
        return FAIL(err, "%s", zip_strerror(book->zip));
    book->parser = XML_ParserCreate(NULL);
    if (!book->parser)
        out_of_memory();
    XML_SetUserData(book->parser, book);
    XML_SetElementHandler(book->parser, start_element, end_element);
    XML_SetCharacterDataHandler(book->parser, add_text);
    book->csv.length = book->row = book->column = 0;

    bool ok = parse(book, file, err);

    XML_ParserFree(book->parser);
    zip_fclose(file);
    return ok;
}

static bool is_sheet(zip_t *zip, zip_int64_t index)
{
    const char *name = zip_get_name(zip, (zip_uint64_t)index, 0);

    return name && fnmatch("xl/worksheets/*.xml", name, FNM_PATHNAME | FNM_CASEFOLD) == 0;
}

static struct csv *open_sheet(struct workbook *book, const char *path,
                              const struct csv_column *columns, struct error *err)
{
    zip_int64_t strings = zip_name_locate(book->zip, "xl/sharedStrings.xml", ZIP_FL_NOCASE);
    bool ok = strings < 0 || read_part(book, strings, err);
    struct csv *found = NULL;
    struct error lacking = {""}, ignored;

    for (zip_int64_t i = 0; ok && i < zip_get_num_entries(book->zip, 0); i++) {
        if (!is_sheet(book->zip, i) || !(ok = read_part(book, i, err)))
            continue;

        struct csv *csv = csv_open_text(path, buffer_text(&book->csv), columns,
                                        *lacking.text ? &ignored : &lacking);

        if (csv && found) {
            ok = FAIL(err, "two of its sheets have the columns that are needed: keep only one");
            (void)!csv_close(csv, &ignored);
        } else if (csv) {
            found = csv;
        }
    }
    if (ok && found)
        return found;
    if (found)
        (void)!csv_close(found, &ignored);
    if (!ok)
        error_prefix(err, "%s: the workbook cannot be read", path);
    else if (*lacking.text)
        *err = lacking;
    else
        error_set(err, "%s: is a zip, or a workbook such as .ods or .xlsb: save it as .xlsx or CSV",
                  path);
    return NULL;
}

static struct csv *open_workbook(const char *path, const struct csv_column *columns,
                                 struct error *err)
{
    struct workbook book = {zip_open(path, ZIP_RDONLY, NULL)};

    if (!book.zip) {
        error_set(err, "%s: is a workbook or a zip that is cut or damaged", path);
        return NULL;
    }

    struct csv *csv = open_sheet(&book, path, columns, err);

    zip_discard(book.zip);
    free(book.strings.items);
    arena_free(&book.arena);
    buffer_free(&book.cell);
    buffer_free(&book.csv);
    return csv;
}

struct csv *workbook_or_csv_open(const char *path, const struct csv_column *columns,
                                 struct error *err)
{
    char bytes[4];
    struct stat status;
    /* A pipe cannot be read twice. */
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    struct text start = {bytes, file ? fread(bytes, 1, sizeof bytes, file) : 0};

    if (file)
        fclose(file);
    if (text_is(start, "PK\3\4"))
        return open_workbook(path, columns, err);
    if (!text_is(start, "\xd0\xcf\x11\xe0"))
        return csv_open(path, columns, err);
    error_set(err, "%s: is an .xls workbook, or has a password: save it as a plain .xlsx or as CSV",
              path);
    return NULL;
}
