#include "analysis/phenotype/features.h"

#include "analysis/omop/tables.h"
#include "base/buffer.h"
#include "base/memory.h"

#include <stdlib.h>

uint32_t features_name(struct features *features, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    uint32_t number = text_lookup_format(&features->names, format, arguments);
    va_end(arguments);

    if (number == features->all.count)
        LIST_APPEND(&features->all, (struct feature){0});
    return number;
}

static int by_number(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

    return (left > right) - (left < right);
}

static void tidy_short(struct index_list *list)
{
    size_t kept = 1;

    qsort(list->items, list->count, sizeof *list->items, by_number);
    for (size_t i = 1; i < list->count; i++) {
        if (list->items[i] != list->items[kept - 1])
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

static void tidy_long(struct index_list *list, size_t words)
{
    uint64_t *seen = xcalloc(words, sizeof *seen);

    for (size_t i = 0; i < list->count; i++)
        seen[list->items[i] / 64] |= (uint64_t)1 << list->items[i] % 64;
    list->count = 0;
    for (uint32_t word = 0; word < words; word++) {
        for (uint64_t bits = seen[word]; bits; bits &= bits - 1)
            list->items[list->count++] = word * 64 + (uint32_t)__builtin_ctzll(bits);
    }
    free(seen);
}

/* Sorts the people and drops repeats: through a bit for each person, once that is quicker. */
static void tidy(struct feature *feature, size_t people)
{
    size_t words = people / 64 + 1;

    if (!feature->out_of_order)
        return;
    if (feature->people.count < words / 32)
        tidy_short(&feature->people);
    else
        tidy_long(&feature->people, words);
    feature->out_of_order = false;
}

void features_mark(struct features *features, uint32_t number, uint32_t person)
{
    struct feature *feature = &features->all.items[number];
    struct index_list *list = &feature->people;

    if (list->count == list->capacity) {
        tidy(feature, features->people->count);
        /* At least half is left free, so the tidying costs little for each row. */
        if (2 * list->count >= list->capacity)
            list->items =
                grow_array(list->items, list->capacity, &list->capacity, sizeof *list->items);
    }
    if (list->count && list->items[list->count - 1] >= person) {
        if (list->items[list->count - 1] == person)
            return;
        feature->out_of_order = true;
    }
    list->items[list->count++] = person;
}

void features_finish(struct features *features)
{
    for (size_t i = 0; i < features->all.count; i++)
        tidy(&features->all.items[i], features->people->count);
}

void features_list_concepts(const struct features *features, struct concept_names *names)
{
    for (size_t i = 0; i < features->all.count; i++) {
        const struct feature_code *code = &features->all.items[i].code;

        if (code->length && code->concept && code->concept != OMOP_NO_ID)
            id_lookup_add(&names->ids, code->concept);
    }
}

void features_entitle(struct features *features, const struct concept_names *names)
{
    struct buffer title = {0};

    for (size_t i = 0; i < features->all.count; i++) {
        struct feature *feature = &features->all.items[i];
        struct text plain = features->names.items[i], rest = text_skip(plain, feature->code.at);
        const char *name = feature->code.length ? concept_name(names, feature->code.concept) : NULL;

        feature->title = plain.at;
        if (!name)
            continue;
        title.length = 0;
        buffer_printf(&title, "%.*s%s", TEXT_ARGS(text_head(plain, feature->code.at)), name);
        if (feature->code.is_source)
            buffer_printf(&title, " (%.*s)", TEXT_ARGS(text_head(rest, feature->code.length)));
        buffer_add(&title, text_skip(rest, feature->code.length));
        feature->title = arena_copy(&features->names.arena, buffer_text(&title)).at;
    }
    buffer_free(&title);
}

void features_free(struct features *features)
{
    for (size_t i = 0; i < features->all.count; i++)
        free(features->all.items[i].people.items);
    free(features->all.items);
    free(features->visit_kinds);
    text_lookup_free(&features->names);
}
