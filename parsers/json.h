/* json.h - writes JSON to a buffer as it goes, with no tree in between.
 *
 *     struct json json = {.out = &buffer};
 *     json_open_object(&json, NULL);
 *     json_integer(&json, "value", 7);
 *     json_close_object(&json);
 *
 * A key is NULL inside an array and at the top. Keys are written as they are: give one that comes
 * from outside to json_key(), and then pass NULL. */
#pragma once

#include "base/buffer.h"

struct json {
    struct buffer *out;
    bool needs_comma;
};

/* Starts a value that the caller writes to json->out itself. */
static inline void json_start_value(struct json *json, const char *key)
{
    if (json->needs_comma)
        buffer_add_char(json->out, ',');
    json->needs_comma = true;
    if (key) {
        buffer_add_char(json->out, '"');
        buffer_add_string(json->out, key);
        buffer_add(json->out, TEXT("\":"));
    }
}

void json_key(struct json *json, struct text key);

void json_open_object(struct json *json, const char *key);
void json_close_object(struct json *json);
void json_open_array(struct json *json, const char *key);
void json_close_array(struct json *json);

/* Bytes that are not UTF-8 become U+FFFD. */
void json_text(struct json *json, const char *key, struct text text);
void json_string(struct json *json, const char *key, const char *string);

void json_integer(struct json *json, const char *key, int64_t number);
/* Fifteen significant digits. A number that is not finite is written as null. */
void json_number(struct json *json, const char *key, double number);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
/* As "2026-01-05T10:15:00Z". */
void json_time(struct json *json, const char *key, int64_t time);
