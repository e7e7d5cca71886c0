#include "scoring/models/tables.h"

#include "base/log.h"
#include "base/memory.h"

#include <stdlib.h>

void table_read(const char *name, struct text contents, const struct csv_column *columns,
                table_row_reader read_row)
{
    struct error err;
    struct csv *csv = csv_open_text(name, contents, columns, &err);

    while (csv && csv_next(csv))
        read_row(csv);
    if (!csv || !csv_close(csv, &err)) {
        log_error("%s", err.text);
        abort();
    }
}

const char *table_string(const struct csv *csv, int column)
{
    struct text cell = csv_text(csv, column);

    return xstrndup(cell.length ? cell.at : "", cell.length);
}
