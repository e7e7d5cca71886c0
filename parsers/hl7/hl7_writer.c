#include "parsers/hl7/hl7_writer.h"

#include "parsers/scan.h"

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

void hl7_add_utf8_name(struct buffer *out, int version)
{
    if (version >= 230)
        buffer_add(out, version >= 250 ? TEXT("||||||UNICODE UTF-8") : TEXT("||||||UNICODE"));
}

int hl7_version_number(struct text version)
{
    if (version.length < 3 || !text_starts_with(version, TEXT("2.")) ||
        !char_is_digit(version.at[2]))
        return 251;
    return 200 + 10 * (version.at[2] - '0') + text_is(text_skip(version, 3), ".1");
}
