#include "parsers/json.h"

#include "base/utf8.h"
#include "parsers/calendar.h"

#include <math.h>

static void open_with(struct json *json, const char *key, char bracket)
{
    json_start_value(json, key);
    buffer_add_char(json->out, bracket);
    json->needs_comma = false;
}

static void close_with(struct json *json, char bracket)
{
    buffer_add_char(json->out, bracket);
    json->needs_comma = true;
}

void json_open_object(struct json *json, const char *key)
{
    open_with(json, key, '{');
}

void json_close_object(struct json *json)
{
    close_with(json, '}');
}

void json_open_array(struct json *json, const char *key)
{
    open_with(json, key, '[');
}

void json_close_array(struct json *json)
{
    close_with(json, ']');
}

static size_t plain_length(struct text text)
{
    size_t length = 0;

    for (; length < text.length; length++) {
        unsigned char c = (unsigned char)text.at[length];

        if (c < ' ' || c >= 0x7f || c == '"' || c == '\\')
            break;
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

void json_text(struct json *json, const char *key, struct text text)
{
    json_start_value(json, key);
    buffer_add_char(json->out, '"');
    while (text.length) {
        size_t length = plain_length(text);

        buffer_add(json->out, text_head(text, length));
        text = text_skip(text, length);
        if (text.length)
            text = text_skip(text, add_special(json->out, text));
    }
    buffer_add_char(json->out, '"');
}

void json_key(struct json *json, struct text key)
{
    json_text(json, NULL, key);
    buffer_add_char(json->out, ':');
    json->needs_comma = false;
}

void json_string(struct json *json, const char *key, const char *string)
{
    json_text(json, key, text_of(string));
}

void json_integer(struct json *json, const char *key, int64_t number)
{
    json_start_value(json, key);
    buffer_add_integer(json->out, number);
}

void json_number(struct json *json, const char *key, double number)
{
    if (!isfinite(number)) {
        json_null(json, key);
        return;
    }
    json_start_value(json, key);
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

void json_time(struct json *json, const char *key, int64_t time)
{
    json_start_value(json, key);
    buffer_add_char(json->out, '"');
    calendar_add_iso(json->out, time);
    buffer_add_char(json->out, '"');
}
