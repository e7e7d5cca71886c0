#include "analysis/omop/people.h"

#include "analysis/omop/tables.h"
#include "base/memory.h"
#include "base/order.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { ID, SEX, BIRTH_YEAR, SITE, SOURCE, RACE, ETHNICITY };

static uint32_t concept_in(const struct csv *csv, int column)
{
    return (uint32_t)LESSER(omop_id(csv_text(csv, column)), NO_CONCEPT);
}

/* As in the file, but for a number with an exponent, which no database would take for an id. */
static const char *copy_id(struct people *people, struct text cell)
{
    uint64_t number = omop_id_with_exponent(cell);
    char digits[24];

    if (number == OMOP_NO_ID)
        return arena_copy(&people->arena, cell).at;
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    return arena_copy(&people->arena, text_of(digits)).at;
}

static void add_person(struct people *people, struct csv *csv, bool keep_source)
{
    uint64_t key = omop_id(csv_text(csv, ID));
    int64_t year = csv_integer(csv, BIRTH_YEAR);
    struct person person = {
        .key = key,
        .id = copy_id(people, csv_text(csv, ID)),
        .source = keep_source ? arena_copy(&people->arena, omop_text(csv, SOURCE)).at : "",
        .site = text_lookup_add(&people->sites, omop_text(csv, SITE)),
        .birth_year = (int16_t)(year > 0 && year <= 9999 ? year : 0),
        .gender = concept_in(csv, SEX),
        .race = concept_in(csv, RACE),
        .ethnicity = concept_in(csv, ETHNICITY),
    };

    if (key == OMOP_NO_ID)
        csv_fail(csv, ID, "is not an id");
    else if (id_lookup_add(&people->numbers, key) != people->count)
        csv_fail(csv, ID, "is on an earlier row too");
    LIST_APPEND(people, person);
}

static void put_in_order(struct people *people)
{
    size_t sorted = 1;

    while (sorted < people->count && people->items[sorted - 1].key < people->items[sorted].key)
        sorted++;
    if (sorted == people->count)
        return;
    qsort(people->items, people->count, sizeof *people->items, by_leading_uint64);
    id_lookup_free(&people->numbers);
    for (size_t i = 0; i < people->count; i++)
        id_lookup_add(&people->numbers, people->items[i].key);
}

/* Whether the last row alone has an id that is no number, as "Total" or "(150 rows)" would. */
static bool ends_with_footer(const struct people *people)
{
    size_t numbers = 0;

    while (numbers < people->count &&
           !people->items[numbers].id[strspn(people->items[numbers].id, "-.0123456789")])
        numbers++;
    return numbers > 0 && numbers == people->count - 1;
}

bool people_read(struct people *people, const struct omop_source *source, struct people_needs needs,
                 struct error *err)
{
    const struct csv_column columns[] = {
        [ID] = {"person_id"},
        [SEX] = {"gender_concept_id", !needs.sex, true},
        [BIRTH_YEAR] = {"year_of_birth", !needs.birth_year, true},
        [SITE] = {"care_site_id", !needs.site, true},
        [SOURCE] = {"person_source_value", true},
        [RACE] = {"race_concept_id", !needs.race, true},
        [ETHNICITY] = {"ethnicity_concept_id", !needs.ethnicity, true},
        {0},
    };
    struct omop_file file;

    if (!omop_open(&file, source, "person", columns, err))
        return false;
    while (omop_next(&file))
        add_person(people, file.csv, needs.source);
    if (!csv_close(file.csv, err))
        return false;
    if (!people->count)
        return FAIL(err, "%s: there are no people in it", file.path);
    if (ends_with_footer(people))
        return FAIL(err, "%s: the last row, \"%.40s\", is not a person: remove it", file.path,
                    people->items[people->count - 1].id);
    put_in_order(people);
    people->listed = people->count;
    return true;
}

uint32_t people_add_unlisted(struct people *people, struct text id)
{
    struct person person = {omop_id(id), copy_id(people, id), "",        NOT_FOUND,
                            NO_CONCEPT,  NO_CONCEPT,          NO_CONCEPT};

    LIST_APPEND(people, person);
    return id_lookup_add(&people->numbers, person.key);
}

void people_free(struct people *people)
{
    free(people->items);
    id_lookup_free(&people->numbers);
    text_lookup_free(&people->sites);
    arena_free(&people->arena);
}

uint32_t people_find(const struct people *people, struct text id)
{
    return id_lookup_find(&people->numbers, omop_id(id));
}
