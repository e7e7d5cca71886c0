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
    /* The last time written, since a value often repeats one. */
    int64_t last_time;
    char last_time_text[sizeof "\"2026-01-05T10:15:00Z\""];
};

/* Starts a value that the caller writes to json->out itself. It and the calls below that use it are
 * inline, so that a literal key costs a few stores. */
static inline void json_start_value(struct json *json, const char *key)
{
    struct buffer *out = json->out;
    size_t key_length = key ? strlen(key) : 0;
    char *start = buffer_reserve(out, key_length + sizeof ",\"\":");
    char *at = start + json->needs_comma;

    *start = ',';
    if (key) {
        *at = '"';
        at = mempcpy(mempcpy(at + 1, key, key_length), "\":", 2);
    }
    json->needs_comma = true;
    buffer_end_at(out, at);
}

void json_key(struct json *json, struct text key);

void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
/* Fifteen significant digits. A number that is not finite is written as null. */
void json_number(struct json *json, const char *key, double number);

/* The parts of the calls below that follow the key. */
void json_add_quoted(struct buffer *out, struct text text);
void json_add_time(struct json *json, int64_t time);

static inline void json_open_object(struct json *json, const char *key)
{
    json_start_value(json, key);
    buffer_add_char(json->out, '{');
    json->needs_comma = false;
}

static inline void json_open_array(struct json *json, const char *key)
{
    json_start_value(json, key);
    buffer_add_char(json->out, '[');
    json->needs_comma = false;
}

static inline void json_close_object(struct json *json)
{
    buffer_add_char(json->out, '}');
    json->needs_comma = true;
}

static inline void json_close_array(struct json *json)
{
    buffer_add_char(json->out, ']');
    json->needs_comma = true;
}

/* Bytes that are not UTF-8 become U+FFFD. */
static inline void json_text(struct json *json, const char *key, struct text text)
{
    json_start_value(json, key);
    json_add_quoted(json->out, text);
}

static inline void json_string(struct json *json, const char *key, const char *string)
{
    json_text(json, key, text_of(string));
}

static inline void json_integer(struct json *json, const char *key, int64_t number)
{
    json_start_value(json, key);
    buffer_add_integer(json->out, number);
}

static inline void json_count(struct json *json, const char *key, uint64_t count)
{
    json_integer(json, key, (int64_t)count);
}

/* As "2026-01-05T10:15:00Z". */
static inline void json_time(struct json *json, const char *key, int64_t time)
{
    json_start_value(json, key);
    json_add_time(json, time);
}
