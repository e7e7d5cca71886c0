#include "analysis/cohort/circe/reader.h"

#include "base/calendar.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void reader_fail(struct reader *reader, const char *format, ...)
{
    va_list arguments;

    if (reader->failed)
        return;
    va_start(arguments, format);
    vsnprintf(reader->err->text, sizeof reader->err->text, format, arguments);
    va_end(arguments);
    reader->failed = true;
}

bool reader_is_blank(const json_t *value)
{
    return !value || json_is_null(value) || (json_is_array(value) && !json_array_size(value));
}

static int place_among(const char *words, const char *word,
                       bool (*equal)(struct text a, struct text b))
{
    struct text rest = text_of(words);

    for (int place = 0; rest.length; place++) {
        if (equal(text_split(&rest, ' '), text_of(word)))
            return place;
    }
    return -1;
}

void reader_check_keys(struct reader *reader, json_t *object, const char *where, const char *known)
{
    const char *key;
    json_t *value;

    if (object && !json_is_object(object))
        reader_fail(reader, "%s must be an object", where);
    json_object_foreach(object, key, value)
    {
        if (!reader_is_blank(value) && place_among(known, key, text_equal) < 0)
            reader_fail(reader, "%s has \"%.60s\", which is not supported", where, key);
    }
}

json_t *reader_member(struct reader *reader, const json_t *object, const char *key, json_type type)
{
    json_t *value = json_object_get(object, key);

    if (!value || json_is_null(value))
        return NULL;
    if (json_typeof(value) == type)
        return value;
    reader_fail(reader, "%s must be %s", key,
                type == JSON_OBJECT  ? "an object"
                : type == JSON_ARRAY ? "a list"
                                     : "text");
    return NULL;
}

json_t *reader_required(struct reader *reader, const json_t *object, const char *where,
                        const char *key, json_type type)
{
    json_t *value = reader_member(reader, object, key, type);

    if (!value)
        reader_fail(reader, "%s lacks %s", where, key);
    return value;
}

bool reader_flag(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    if (value && !json_is_null(value) && !json_is_boolean(value))
        reader_fail(reader, "%s must be true or false", key);
    return json_is_true(value);
}

/* ATLAS saves some numbers as text, as they were typed. */
double reader_number(struct reader *reader, const json_t *object, const char *key, double otherwise)
{
    const json_t *value = json_object_get(object, key);
    const char *text = json_string_value(value);
    char *end = NULL;

    if (!value || json_is_null(value) || (text && !*text))
        return otherwise;
    if (json_is_number(value))
        return json_number_value(value);

    double number = text ? strtod(text, &end) : NAN;

    if (end && !*end && isfinite(number))
        return number;
    reader_fail(reader, "%s must be a number", key);
    return otherwise;
}

int64_t reader_integer(struct reader *reader, const json_t *object, const char *key,
                       int64_t otherwise)
{
    double number = reader_number(reader, object, key, NAN);

    if (number == floor(number) && fabs(number) < 0x1p53)
        return (int64_t)number;
    if (!isnan(number))
        reader_fail(reader, "%s must be a whole number", key);
    return otherwise;
}

int32_t reader_days(struct reader *reader, const json_t *object, const char *key)
{
    int64_t days = reader_integer(reader, object, key, 0);

    return (int32_t)GREATER(LESSER(days, MOST_OFFSET), -MOST_OFFSET);
}

int32_t reader_date(struct reader *reader, const json_t *object, const char *key, int32_t otherwise)
{
    const char *text = json_string_value(reader_member(reader, object, key, JSON_STRING));
    struct tm parts = {0};

    if (!text || !*text)
        return otherwise;

    const char *end = strptime(text, "%Y-%m-%d", &parts);
    struct civil_time civil = {parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};

    if (end && !*end && civil.year >= 1000 && calendar_is_valid(civil))
        return (int32_t)(calendar_join(civil) / DAY);
    reader_fail(reader, "%s \"%.40s\" is not a date such as 2024-01-31", key, text);
    return otherwise;
}

int reader_choice(struct reader *reader, const json_t *object, const char *key, const char *choices,
                  int otherwise)
{
    const char *word = json_string_value(reader_member(reader, object, key, JSON_STRING));
    int place = word ? place_among(choices, word, text_equal_any_case) : otherwise;

    if (place >= 0)
        return place;
    if (word)
        reader_fail(reader, "%s \"%.40s\" is not supported; it may be one of: %.*s", key, word,
                    (int)strlen(choices) - 1, choices);
    else
        reader_fail(reader, "%s is missing; it may be one of: %.*s", key, (int)strlen(choices) - 1,
                    choices);
    return 0;
}

const char *reader_string(struct reader *reader, const json_t *object, const char *key,
                          const char *otherwise)
{
    const char *text = json_string_value(reader_member(reader, object, key, JSON_STRING));

    return text && *text ? arena_copy(reader->arena, text_of(text)).at : otherwise;
}

struct concept_set *reader_set(struct reader *reader, const json_t *object, const char *key)
{
    int64_t id = reader_integer(reader, object, key, INT64_MIN);
    uint32_t number = id_lookup_find(&reader->set_ids, (uint64_t)id);

    if (id == INT64_MIN)
        return NULL;
    if (number == NOT_FOUND)
        reader_fail(reader, "%s is %lld, and ConceptSets has no such id", key, (long long)id);
    return number == NOT_FOUND ? NULL : &reader->sets[number];
}

struct concept_set *reader_required_set(struct reader *reader, const json_t *object,
                                        const char *where, const char *key)
{
    struct concept_set *set = reader_set(reader, object, key);

    if (!set)
        reader_fail(reader, "%s names no concept set", where);
    return set;
}

uint64_t reader_concept(struct reader *reader, const json_t *concept)
{
    int64_t id = reader_integer(reader, concept, "CONCEPT_ID", -1);

    if (id < 0)
        reader_fail(reader, "a concept lacks its CONCEPT_ID");
    return (uint64_t)id;
}
