#include "analysis/report/lettering.h"

#include <ctype.h>

/* The larger of the two sizes in the style sheet. */
#define FONT_SIZE 13.0

static bool continues_letter(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* Those of DejaVu Sans, which is wider than most. */
static double byte_width(char byte)
{
    if (continues_letter(byte))
        return 0;
    if ((unsigned char)byte >= 0x80 || strchr("MWmw%@#&+<=>", byte))
        return FONT_SIZE;
    if (strchr("fijlrt I.,:;'()-/", byte))
        return 0.42 * FONT_SIZE;
    return (isupper((unsigned char)byte) ? 0.79 : 0.64) * FONT_SIZE;
}

double lettering_width(struct text text)
{
    double width = 0;

    for (size_t i = 0; i < text.length; i++)
        width += byte_width(text.at[i]);
    return width;
}

struct text lettering_take_line(struct text *rest, double room)
{
    size_t end = 0, last_break = 0;

    for (; end < rest->length; end++) {
        room -= byte_width(rest->at[end]);
        if (room < 0 && end > 0 && !continues_letter(rest->at[end]))
            break;
        if (strchr(" -_", rest->at[end]))
            last_break = end + 1;
    }
    struct text line =
        text_head(*rest, end < rest->length && last_break > end / 2 ? last_break : end);

    *rest = text_skip(*rest, line.length);
    return line;
}

size_t lettering_count_lines(struct text text, double room)
{
    size_t lines = 0;

    for (; text.length; lines++)
        lettering_take_line(&text, room);
    return lines;
}
