#include "analysis/phenotype/feature_scan.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A longer result is free text, not a category. */
enum { LONGEST_CATEGORY = 40 };

/* What a distinct code means to the model, worked out when it is first seen. */
struct scanned_code {
    const char *label; /* NULL if it is hidden */
    struct feature_code named;
    uint32_t present, high, low; /* features, or NOT_FOUND until one is needed */
};

void feature_scan_add_needs(struct needs *needs, const struct study *study)
{
    needs->people.sex = needs->people.birth_year = true;
    for (size_t table = 0; table < OMOP_RECORD_TABLES; table++) {
        if (!(study->model.tables >> table & 1))
            continue;
        needs->tables[table].wanted |= COLUMN_BIT(COLUMN_SOURCE) | COLUMN_BIT(COLUMN_CONCEPT) |
                                       COLUMN_BIT(COLUMN_SOURCE_CONCEPT);
        if (omop_has_values((enum omop_table)table))
            needs->tables[table].wanted |= COLUMN_BIT(COLUMN_NUMBER) | COLUMN_BIT(COLUMN_VALUE) |
                                           COLUMN_BIT(COLUMN_RANGE_LOW) |
                                           COLUMN_BIT(COLUMN_RANGE_HIGH);
    }
}

void code_describe(struct buffer *out, enum omop_table table, const struct code *code)
{
    unsigned kinds = table == OMOP_VISIT ? visit_kinds_of(code->concept) : 0;

    if (kinds)
        visit_kinds_describe(out, kinds, " and ");
    else if (code->source.length && table != OMOP_VISIT)
        buffer_add(out, code->source);
    else
        buffer_printf(out, "concept %" PRIu64, code->concept == OMOP_NO_ID ? 0 : code->concept);
}

static struct scanned_code learn_code(struct feature_scan *scan, enum omop_table table,
                                      const struct code *code)
{
    struct scanned_code scanned = {.present = NOT_FOUND, .high = NOT_FOUND, .low = NOT_FOUND};
    struct buffer label = {0};

    if (hiding_covers(scan->hiding, table, code))
        return scanned;
    code_describe(&label, table, code);
    scanned.label = arena_copy(&scan->labels, buffer_text(&label)).at;
    if (table != OMOP_VISIT || !visit_kinds_of(code->concept))
        scanned.named =
            (struct feature_code){code->concept, strlen(omop_tables[table].noun) + 1, label.length,
                                  code->source.length && table != OMOP_VISIT};
    buffer_free(&label);
    return scanned;
}

static uint32_t name_feature(struct feature_scan *scan, enum omop_table table,
                             const struct scanned_code *code, const char *suffix, struct text value)
{
    uint32_t feature = features_name(scan->features, "%s %s%s%.*s", omop_tables[table].noun,
                                     code->label, suffix, TEXT_ARGS(value));

    scan->features->all.items[feature].code = code->named;
    return feature;
}

static void mark(struct feature_scan *scan, enum omop_table table, const struct scanned_code *code,
                 uint32_t *feature, const char *suffix, uint32_t person)
{
    if (*feature == NOT_FOUND)
        *feature = name_feature(scan, table, code, suffix, NO_TEXT);
    features_mark(scan->features, *feature, person);
}

static void note_visit(struct feature_scan *scan, uint32_t person, uint32_t number)
{
    struct features *features = scan->features;

    if (!features->visit_kinds)
        features->visit_kinds = xcalloc(features->people->count, sizeof *features->visit_kinds);
    features->visit_kinds[person] |=
        (uint8_t)visit_kinds_of(scan->dataset->tables[OMOP_VISIT].codes.items[number].concept);
}

static void see_row(void *context, enum omop_table table, const struct omop_events *row,
                    uint32_t person, uint32_t number)
{
    struct feature_scan *scan = context;

    if (table == OMOP_VISIT && scan->hiding->visit_types)
        note_visit(scan, person, number);
    if (!(scan->hiding->study->model.tables >> table & 1))
        return;
    if (number == scan->codes[table].count)
        LIST_APPEND(&scan->codes[table],
                    learn_code(scan, table, &scan->dataset->tables[table].codes.items[number]));

    struct scanned_code *code = &scan->codes[table].items[number];

    if (!code->label)
        return;
    mark(scan, table, code, &code->present, "", person);
    if (!omop_has_values(table))
        return;

    double result = omop_cell_number(row, COLUMN_NUMBER);
    struct text value = omop_cell(row, COLUMN_VALUE);

    if (result > omop_cell_number(row, COLUMN_RANGE_HIGH))
        mark(scan, table, code, &code->high, " above range", person);
    if (result < omop_cell_number(row, COLUMN_RANGE_LOW))
        mark(scan, table, code, &code->low, " below range", person);
    if (isnan(result) && value.length && value.length <= LONGEST_CATEGORY)
        features_mark(scan->features, name_feature(scan, table, code, ": ", value), person);
}

struct row_observer feature_scan_observer(struct feature_scan *scan)
{
    return (struct row_observer){scan, see_row};
}

static void add_sex(struct features *features, const struct people *people)
{
    uint32_t female = features_name(features, "female"), male = features_name(features, "male");

    for (uint32_t i = 0; i < people->count; i++) {
        if (people->items[i].gender == OMOP_FEMALE || people->items[i].gender == OMOP_MALE)
            features_mark(features, people->items[i].gender == OMOP_FEMALE ? female : male, i);
    }
}

static void add_decades(struct features *features, const struct people *people)
{
    uint32_t decades[1000];

    memset(decades, 0xff, sizeof decades);
    for (uint32_t i = 0; i < people->count; i++) {
        int decade = people->items[i].birth_year / 10;

        if (!decade)
            continue;
        if (decades[decade] == NOT_FOUND)
            decades[decade] = features_name(features, "born in the %d0s", decade);
        features_mark(features, decades[decade], i);
    }
}

void feature_scan_add_people(struct feature_scan *scan)
{
    if (!scan->hiding->sex)
        add_sex(scan->features, &scan->dataset->people);
    if (!scan->hiding->age)
        add_decades(scan->features, &scan->dataset->people);
}

void feature_scan_free(struct feature_scan *scan)
{
    for (size_t table = 0; table < OMOP_RECORD_TABLES; table++)
        free(scan->codes[table].items);
    arena_free(&scan->labels);
}
