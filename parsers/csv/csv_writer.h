/* csv_writer.h - writes CSV to a buffer, with no cell that a spreadsheet would run as a formula.
 *
 *     struct csv_writer writer = {.out = &buffer}; */
#pragma once

#include "base/buffer.h"

struct csv_writer {
    struct buffer *out;
    bool in_row;
};

/* Text that starts like a formula (=, +, - or @, even after blanks) gets an apostrophe before it,
 * and so does any such part of it that another separator would turn into a cell. */
void csv_write_text(struct csv_writer *writer, struct text text);
void csv_write_string(struct csv_writer *writer, const char *string);

/* As a string, but a negative whole number, which is no formula, is left as it is so that it joins.
 */
void csv_write_id(struct csv_writer *writer, const char *id);

void csv_write_integer(struct csv_writer *writer, int64_t number);
/* Fifteen significant digits. A number that is not finite leaves the cell empty. */
void csv_write_number(struct csv_writer *writer, double number);
/* As 2026-01-05, in UTC. NO_TIME leaves the cell empty. */
void csv_write_date(struct csv_writer *writer, int64_t time);

void csv_end_row(struct csv_writer *writer);
