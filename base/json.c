#include "base/json.h"

#include "base/calendar.h"
#include "base/utf8.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* Copies the bytes up to the first that needs care, and returns how many. */
static size_t copy_plain(char *to, struct text text)
{
    static const bool is_plain[UCHAR_MAX + 1] = {
        [' ' ... '"' - 1] = true, ['"' + 1 ... '\\' - 1] = true, ['\\' + 1 ... '~'] = true};
    size_t length = 0;

    for (; length < text.length && is_plain[(unsigned char)text.at[length]]; length++)
        to[length] = text.at[length];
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

/* Not inlined, so that the usual case, of text that needs no escapes, stays short. */
static NEVER_INLINE void add_escaped(struct buffer *out, struct text text)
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

void json_add_quoted(struct buffer *out, struct text text)
{
    char *at = buffer_reserve(out, text.length + 2);

    if (copy_plain(at + 1, text) < text.length) {
        add_escaped(out, text);
        return;
    }
    at[0] = at[text.length + 1] = '"';
    buffer_end_at(out, at + text.length + 2);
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
    if (fabs(number) < 1e15 && number == floor(number)) {
        buffer_add_integer(json->out, (int64_t)number);
        return;
    }

    size_t room = sizeof "-1.23456789012345e-308";
    char *at = buffer_reserve(json->out, room);
    buffer_end_at(json->out, at + strfromd(at, room, "%.15g", number));
}

void json_bool(struct json *json, const char *key, bool value)
{
    json_start_value(json, key);
    buffer_add_string(json->out, value ? "true" : "false");
}

/* Hidden, or jansson would call this in place of its own function of the same name. */
__attribute__((visibility("hidden"))) void json_null(struct json *json, const char *key)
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
