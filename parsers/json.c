#include "parsers/json.h"

#include "base/utf8.h"
#include "parsers/calendar.h"

#include <math.h>

static void close_with(struct json *json, char bracket)
{
    buffer_add_char(json->out, bracket);
    json->needs_comma = true;
}

void json_close_object(struct json *json)
{
    close_with(json, '}');
}

void json_close_array(struct json *json)
{
    close_with(json, ']');
}

/* Copies the bytes up to the first that needs care, and returns how many. */
static size_t copy_plain(char *to, struct text text)
{
    size_t length = 0;

    for (; length < text.length; length++) {
        unsigned char c = (unsigned char)text.at[length];

        if (c < ' ' || c >= 0x7f || c == '"' || c == '\\')
            break;
        to[length] = (char)c;
    }
    return length;
}

/* Writes the character that starts the text, and returns how many bytes it took. */
static size_t add_special(struct buffer *out, struct text text)
{
    size_t length = utf8_character_length(text);

    if (length == 0)
        buffer_add_string(out, "\\ufffd");
    else if (length > 1)
        buffer_add(out, text_head(text, length));
    else if (text.at[0] == '"' || text.at[0] == '\\')
        buffer_printf(out, "\\%c", text.at[0]);
    else
        buffer_printf(out, "\\u%04x", (unsigned)text.at[0]);
    return length ? length : 1;
}

void json_add_quoted(struct buffer *out, struct text text)
{
    buffer_add_char(out, '"');
    while (text.length) {
        size_t length = copy_plain(buffer_reserve(out, text.length), text);

        out->length += length;
        if (length == text.length)
            break;
        text = text_skip(text, length + add_special(out, text_skip(text, length)));
    }
    buffer_add_char(out, '"');
}

void json_key(struct json *json, struct text key)
{
    json_text(json, NULL, key);
    buffer_add_char(json->out, ':');
    json->needs_comma = false;
}

void json_number(struct json *json, const char *key, double number)
{
    if (!isfinite(number)) {
        json_null(json, key);
        return;
    }
    json_start_value(json, key);
    if (fabs(number) < 1e15 && number == floor(number))
        buffer_add_integer(json->out, (int64_t)number);
    else
        buffer_printf(json->out, "%.15g", number);
}

void json_bool(struct json *json, const char *key, bool value)
{
    json_start_value(json, key);
    buffer_add_string(json->out, value ? "true" : "false");
}

void json_null(struct json *json, const char *key)
{
    json_start_value(json, key);
    buffer_add_string(json->out, "null");
}

void json_add_time(struct json *json, int64_t time)
{
    struct buffer *out = json->out;
    size_t length = sizeof json->last_time_text - 1;

    if (json->last_time_text[0] && time == json->last_time) {
        buffer_add(out, (struct text){json->last_time_text, length});
        return;
    }
    buffer_add_char(out, '"');
    calendar_add_iso(out, time);
    buffer_add_char(out, '"');
    json->last_time = time;
    memcpy(json->last_time_text, out->bytes + out->length - length, length);
}
