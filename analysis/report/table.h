/* table.h - a report's table, held until its last cell so that the columns can be lined up. */
#pragma once

#include "base/buffer.h"

enum { TABLE_MOST_COLUMNS = 32 };

/* The items are the cells, row after row, starting with the headings. */
struct table {
    char **items;
    size_t count, capacity;
    size_t columns; /* 0 if there is no table */
    bool to_right[TABLE_MOST_COLUMNS];
};

/* `headings` is as for report_table(). */
void table_start(struct table *table, const char *headings);
void table_add_cell(struct table *table, struct text text);

void table_add_text(struct buffer *out, const struct table *table);
void table_add_html(struct buffer *out, const struct table *table);
void table_free(struct table *table);
