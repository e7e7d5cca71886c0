/* pg_values.c - values to and from PostgreSQL's binary forms. */
#include "base/memory.h"
#include "base/utf8.h"
#include "database/postgresql.h"

#include <assert.h>
#include <endian.h>
#include <stdlib.h>

/* From the catalogue pg_type, in which they never change. */
enum {
    TYPE_INFERRED = 0,
    TYPE_BOOL = 16,
    TYPE_BYTEA = 17,
    TYPE_INT8 = 20,
    TYPE_INT4 = 23,
    TYPE_TEXT = 25,
    TYPE_FLOAT8 = 701,
};

static const Oid type_of[] = {[DB_NULL] = TYPE_INFERRED,
                              [DB_NUMBER] = TYPE_INT8,
                              [DB_REAL] = TYPE_FLOAT8,
                              [DB_WORDS] = TYPE_TEXT,
                              [DB_BYTES] = TYPE_BYTEA};

/* PostgreSQL refuses text that holds a NUL or is not UTF-8, and one such patient number must not
 * stop the feed. So each of those bytes is kept as one of the last 256 private-use characters, as
 * is each byte of a character that really is one of them. */
enum { FIRST_ESCAPE = 0x10FF00, ESCAPE_BYTES = 4 };

static bool is_escape(struct text character)
{
    return character.length == ESCAPE_BYTES && utf8_code_point(character) >= FIRST_ESCAPE;
}

static struct text first_character(struct text text)
{
    return text_head(text, utf8_character_length(text));
}

static struct text escape(struct text text, struct arena *arena)
{
    char *start = arena_alloc(arena, ESCAPE_BYTES * text.length + 1), *out = start;

    while (text.length) {
        struct text character = first_character(text);
        unsigned char byte = (unsigned char)text.at[0];
        const unsigned char escaped[] = {0xF4, 0x8F, 0xBC | byte >> 6, 0x80 | (byte & 0x3F)};
        bool is_plain = byte && character.length && !is_escape(character);

        out = is_plain ? mempcpy(out, character.at, character.length)
                       : mempcpy(out, escaped, sizeof escaped);
        text = text_skip(text, is_plain ? character.length : 1);
    }
    return (struct text){start, (size_t)(out - start)};
}

static struct text unescape(struct text text, struct arena *arena)
{
    if (!memchr(text.at, 0xF4, text.length))
        return text;

    char *start = arena_alloc(arena, text.length), *out = start;

    while (text.length) {
        struct text character = first_character(text);
        bool escaped = is_escape(character);

        *out++ = (char)(escaped ? (int)(utf8_code_point(character) - FIRST_ESCAPE) : text.at[0]);
        text = text_skip(text, escaped ? ESCAPE_BYTES : 1);
    }
    return (struct text){start, (size_t)(out - start)};
}

/* The server cannot infer the type of a parameter that the statement does not use. */
int pg_translate(const char *sql, const struct db_value *values, struct buffer *out, Oid *types)
{
    bool is_used[MOST_PARAMETERS] = {0};
    int count = 0;

    for (const char *at = sql; *at; at++) {
        buffer_add_char(out, (char)(*at == '?' ? '$' : *at));
        if (*at != '?')
            continue;

        int number = (int)strtol(at + 1, NULL, 10);

        assert(number >= 1 && number <= MOST_PARAMETERS);
        is_used[number - 1] = true;
        count = GREATER(count, number);
    }
    for (int i = 0; i < count; i++)
        types[i] = is_used[i] ? type_of[values[i].type] : TYPE_BYTEA;
    return count;
}

static struct text binary_form(const struct db_value *value, struct arena *arena)
{
    if (value->type == DB_WORDS)
        return escape(value->bytes, arena);
    if (value->type == DB_BYTES)
        return value->bytes.length ? value->bytes : NO_TEXT;

    uint64_t bits = htobe64((uint64_t)value->number); /* or those of a real */

    return arena_copy(arena, (struct text){(const char *)&bits, sizeof bits});
}

void pg_bind(struct parameters *out, const struct db_value *values, int count, struct arena *arena)
{
    out->bytes = 0;
    for (int i = 0; i < count; i++) {
        struct text form =
            values[i].type == DB_NULL ? (struct text){0} : binary_form(&values[i], arena);

        out->values[i] = form.at;
        out->lengths[i] = (int)form.length;
        out->formats[i] = 1;
        out->bytes += form.length;
    }
}

static int64_t signed_number(struct text bytes)
{
    uint64_t bits = bytes.length && bytes.at[0] & 0x80 ? UINT64_MAX : 0;

    for (size_t i = 0; i < bytes.length; i++)
        bits = bits << 8 | (unsigned char)bytes.at[i];
    return (int64_t)bits;
}

struct db_value pg_value(const PGresult *result, int row, int column, struct arena *arena)
{
    if (pq.PQgetisnull(result, row, column))
        return NO_VALUE;

    struct text bytes = {pq.PQgetvalue(result, row, column),
                         (size_t)pq.PQgetlength(result, row, column)};

    switch (pq.PQftype(result, column)) {
    case TYPE_BOOL:
    case TYPE_INT4:
    case TYPE_INT8:
        return NUMBER(signed_number(bytes));
    case TYPE_FLOAT8:
        return (struct db_value){DB_REAL, .number = signed_number(bytes)};
    case TYPE_TEXT:
        return WORDS(unescape(bytes, arena));
    default:
        return BYTES(bytes);
    }
}
