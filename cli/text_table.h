/* text_table.h - a table for a terminal, with each column as wide as its widest cell. */
#pragma once

#include "base/buffer.h"

struct text_table {
    size_t column_count;
    struct buffer text; /* of every cell */
    struct {
        size_t *items;
        size_t count, capacity;
    } starts;
};

/* The headings end with NULL. */
struct text_table text_table_new(const char *const *headings);

/* Begins the next cell, row by row. What is added to the buffer until the next is its text. */
struct buffer *text_table_cell(struct text_table *table);

/* Writes it out, and frees it. */
void text_table_finish(struct text_table *table, struct buffer *out);
