/* An .xlsx file's strings and sheet, with a form feed between them: it is refused by name, or else
 * its rows come in order. They are zipped here, as a changed zip would only fail its checksum. */
#include "analysis/phenotype/workbook.h"
#include "tests/fuzz/files.h"

#include <zip.h>

static void add_part(zip_t *zip, const char *name, struct text xml)
{
    zip_int64_t index = zip_file_add(zip, name, zip_source_buffer(zip, xml.at, xml.length, 0), 0);

    REQUIRE(index >= 0 && zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0);
}

static const char *save(struct text input)
{
    const char *path = scratch_file("sheet.xlsx", NO_TEXT);

    unlink(path);

    zip_t *zip = zip_open(path, ZIP_CREATE, NULL);

    REQUIRE(zip != NULL);
    add_part(zip, "xl/sharedStrings.xml", text_split(&input, '\f'));
    add_part(zip, "xl/worksheets/sheet1.xml", input);
    REQUIRE(zip_close(zip) == 0);
    return path;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct csv_column columns[] = {{"id"}, {"verdict", .may_be_empty = true}, {0}};
    struct error err;
    struct csv *csv =
        workbook_or_csv_open(save((struct text){(const char *)data, size}), columns, &err);

    for (size_t last = 0; csv && csv_next(csv); last = csv_row_number(csv))
        REQUIRE(csv_row_number(csv) > last);
    REQUIRE((csv && csv_close(csv, &err)) || names_scratch_file(&err));
    return 0;
}
