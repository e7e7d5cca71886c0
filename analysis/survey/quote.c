#include "analysis/survey/quote.h"

#include "base/utf8.h"

void add_quoted(struct buffer *out, struct text text)
{
    buffer_add_char(out, '"');
    while (text.length) {
        size_t length = utf8_character_length(text);
        unsigned point = length ? utf8_code_point(text_head(text, length)) : 0xFFFD;

        if (point == '"' || point == '\\')
            buffer_printf(out, "\\%c", point);
        else if (point < ' ' || (point >= 0x7F && point < 0xA0) || point == 0x2028 ||
                 point == 0x2029 || (point >= 0xFEFF && point <= 0xFFFF))
            buffer_printf(out, "\\u%04X", point);
        else
            buffer_add(out, text_head(text, length));
        text = text_skip(text, length ? length : 1);
    }
    buffer_add_char(out, '"');
}
