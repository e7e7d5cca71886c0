#include "base/markup.h"

enum { LINE_WIDTH = 80 };

void markup_add_html(struct buffer *out, const char *text)
{
    struct buffer printable = {0};

    buffer_add_printable(&printable, text_of(text));
    for (const char *at = buffer_string(&printable); *at; at++) {
        if (strchr("<>&\"'", *at))
            buffer_printf(out, "&#%d;", *at);
        else
            buffer_add_char(out, *at);
    }
    buffer_free(&printable);
}

void markup_add_element(struct buffer *out, const char *opening, const char *text)
{
    buffer_printf(out, "<%s>", opening);
    markup_add_html(out, text);
    buffer_printf(out, "</%.*s>\n", (int)strcspn(opening, " "), opening);
}

size_t markup_width(struct text text)
{
    size_t width = 0;

    for (size_t i = 0; i < text.length; i++)
        width += ((unsigned char)text.at[i] & 0xc0) != 0x80;
    return width;
}

void markup_add_wrapped(struct buffer *out, const char *text, int indent)
{
    size_t column = 0;

    for (struct text rest = text_of(text); rest.length;) {
        struct text word = text_split(&rest, ' ');

        if (column && (size_t)indent + column + markup_width(word) > LINE_WIDTH) {
            buffer_add_char(out, '\n');
            column = 0;
        }
        buffer_printf(out, "%*s", column ? 1 : indent, "");
        buffer_add_printable(out, word);
        column += markup_width(word) + 1;
    }
    buffer_add_char(out, '\n');
}
