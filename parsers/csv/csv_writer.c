#include "parsers/csv/csv_writer.h"

#include "base/calendar.h"

#include <math.h>

static void start_cell(struct csv_writer *writer)
{
    if (writer->in_row)
        buffer_add_char(writer->out, ',');
    writer->in_row = true;
}

/* Whether some spreadsheet, set to another separator, would start a new cell after it. */
static bool splits_cells(char c)
{
    return c == ',' || c == ';' || c == '\t' || c == '|' || c == '\n' || c == '\r';
}

static bool starts_formula(char c)
{
    return c == '=' || c == '+' || c == '-' || c == '@';
}

static bool needs_quotes(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (splits_cells(text.at[i]) || text.at[i] == '"')
            return true;
    }
    return false;
}

void csv_write_text(struct csv_writer *writer, struct text text)
{
    bool quoted = needs_quotes(text), at_start = true;

    start_cell(writer);
    if (quoted)
        buffer_add_char(writer->out, '"');
    for (size_t i = 0; i < text.length; i++) {
        char c = text.at[i];

        if (at_start && starts_formula(c))
            buffer_add_char(writer->out, '\'');
        if (c == '"')
            buffer_add_char(writer->out, '"');
        buffer_add_char(writer->out, c);
        at_start = splits_cells(c) || (at_start && ((unsigned char)c <= ' ' || c == '"'));
    }
    if (quoted)
        buffer_add_char(writer->out, '"');
}

void csv_write_string(struct csv_writer *writer, const char *string)
{
    csv_write_text(writer, text_of(string));
}

void csv_write_id(struct csv_writer *writer, const char *id)
{
    if (id[0] != '-' || !id[1] || id[1 + strspn(id + 1, "0123456789")]) {
        csv_write_string(writer, id);
        return;
    }
    start_cell(writer);
    buffer_add_string(writer->out, id);
}

void csv_write_integer(struct csv_writer *writer, int64_t number)
{
    start_cell(writer);
    buffer_add_integer(writer->out, number);
}

void csv_write_number(struct csv_writer *writer, double number)
{
    start_cell(writer);
    if (isfinite(number))
        buffer_printf(writer->out, "%.15g", number);
}

void csv_write_date(struct csv_writer *writer, int64_t time)
{
    start_cell(writer);
    if (time == NO_TIME)
        return;
    calendar_add_iso(writer->out, time);
    writer->out->length -= strlen("T00:00:00Z");
}

void csv_end_row(struct csv_writer *writer)
{
    buffer_add_char(writer->out, '\n');
    writer->in_row = false;
}
