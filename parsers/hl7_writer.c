#include "parsers/hl7_writer.h"

static const char escape_letters[256] = {
    ['|'] = 'F', ['^'] = 'S', ['~'] = 'R', ['\\'] = 'E', ['&'] = 'T',
};

void hl7_add_escaped(struct buffer *out, struct text text)
{
    size_t plain = 0;

    while (plain < text.length) {
        unsigned char c = (unsigned char)text.at[plain];

        if (c >= ' ' && !escape_letters[c]) {
            plain++;
            continue;
        }
        buffer_add(out, text_head(text, plain));
        if (c < ' ')
            buffer_printf(out, "\\X%02X\\", c);
        else
            buffer_printf(out, "\\%c\\", escape_letters[c]);
        text = text_skip(text, plain + 1);
        plain = 0;
    }
    buffer_add(out, text);
}
