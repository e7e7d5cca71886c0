#include "analysis/cohort/dataset.h"

#include "analysis/cohort/joining.h"
#include "analysis/cohort/scan.h"
#include "analysis/progress.h"
#include "base/memory.h"

#include <stdlib.h>

void dataset_caution(struct dataset *dataset, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_lookup_format(&dataset->cautions, format, arguments);
    va_end(arguments);
}

void dataset_write_caution(struct buffer *out, struct text caution, size_t least)
{
    buffer_add(out, text_split(&caution, PEOPLE_COUNT[0]));
    while (caution.length) {
        struct text part = text_split(&caution, PEOPLE_COUNT[0]);
        char *end;
        size_t count = strtoul(part.at, &end, 10);

        if (count > 0 && count < least) {
            buffer_printf(out, "fewer than %zu", least);
            part = text_skip(part, (size_t)(end - part.at));
        }
        buffer_add(out, part);
    }
}

static bool allow_missing(struct dataset *dataset, const char *table, const char *asked_by,
                          const struct dataset_options *options, struct error *err)
{
    struct error cause;

    if (omop_require_table(dataset->source, table, &cause))
        return true;
    if (options->allows_missing_tables) {
        dataset_caution(dataset, "The table %s is missing, and was taken as empty.", table);
        return true;
    }
    if (asked_by)
        return FAIL(err,
                    "%s. Definition %s needs it. If the database has no such rows, give "
                    "--allow-missing-tables",
                    cause.text, asked_by);
    *err = cause;
    return false;
}

/* Before any table is read, which can take minutes. */
static bool check_tables(struct dataset *dataset, const struct needs *needs,
                         const struct dataset_options *options, struct error *err)
{
    for (size_t i = 0; i < OMOP_TABLE_COUNT; i++) {
        const struct table_needs *table = &needs->tables[i];

        if (table->required &&
            !allow_missing(dataset, omop_tables[i].name, table->asked_by, options, err))
            return false;
        for (const struct join *join = joins; join < joins + JOIN_COUNT; join++) {
            if (table->required_columns & COLUMN_BIT(join->field) &&
                !allow_missing(dataset, join->table, table->asked_by, options, err))
                return false;
        }
    }
    return true;
}

static bool expand_sets(struct dataset *dataset, const struct needs *needs,
                        const struct dataset_options *options, struct error *err)
{
    struct text_lookup missing = {0};
    size_t unknown = 0;
    const char *example = NULL;
    bool ok =
        vocabulary_expand(&needs->sets, dataset->source,
                          options->allows_missing_tables ? &missing : NULL, &dataset->arena, err);

    for (size_t i = 0; i < missing.count; i++)
        dataset_caution(dataset,
                        "The table %s is missing or empty, so concept sets may lack concepts.",
                        missing.items[i].at);
    text_lookup_free(&missing);
    for (size_t i = 0; ok && i < needs->sets.count; i++) {
        unknown += needs->sets.items[i]->unknown;
        if (!example && unknown)
            example = needs->sets.items[i]->name;
    }
    if (example)
        dataset_caution(
            dataset,
            "The concept table lacks %zu of the concepts that the concept sets name, the first in "
            "'%.80s'. Those match nothing. Is it the right vocabulary, and whole?",
            unknown, example);
    return ok;
}

/* Periods come first, since they may add people. Visits come last, when it is known which of them
 * the kept rows name. */
static bool read_tables(struct dataset *dataset, const struct needs *needs,
                        const struct dataset_options *options, struct error *err)
{
    struct joining visits = {&joins[0]};
    struct scan_plan plan = {dataset, needs, options};
    bool ok = scan_table(&plan, OMOP_PERIOD, err);

    for (enum omop_table table = 0; ok && table < OMOP_PERIOD; table++)
        ok = table == OMOP_VISIT || scan_table(&plan, table, err);
    joining_start(&visits, dataset);
    plan.visits = &visits;
    ok = ok && scan_table(&plan, OMOP_VISIT, err);
    joining_finish(&visits, dataset);
    for (size_t i = 1; ok && i < JOIN_COUNT; i++)
        ok = joining_read(&joins[i], dataset, err);
    return ok;
}

static void check_overlaps(struct dataset *dataset)
{
    const struct row_store *periods = &dataset->tables[OMOP_PERIOD];
    size_t people = 0;
    uint32_t counted = NOT_FOUND;

    for (size_t i = 1; i < periods->count; i++) {
        const struct row *earlier = row_store_at(periods, i - 1), *later = row_store_at(periods, i);

        if (earlier->person == later->person && later->start <= earlier->end &&
            later->person != counted) {
            counted = later->person;
            people++;
        }
    }
    if (people)
        dataset_caution(dataset,
                        "Some people (" PEOPLE_COUNT
                        ") have observation periods that overlap, which the CDM forbids. Their "
                        "rows may differ from those of OHDSI's SQL. Merge those periods.",
                        people);
}

static void index_periods(struct dataset *dataset)
{
    const struct row_store *periods = &dataset->tables[OMOP_PERIOD];
    uint32_t *starts = dataset->period_starts = xcalloc(dataset->people.count + 1, sizeof *starts);
    size_t unobserved = 0;

    for (size_t i = 0; i < periods->count; i++)
        starts[row_store_at(periods, i)->person + 1]++;
    for (size_t person = 0; person < dataset->people.count; person++) {
        unobserved += starts[person + 1] == 0;
        starts[person + 1] += starts[person];
    }
    if (unobserved)
        dataset_caution(
            dataset,
            "An ATLAS definition leaves out the people with no observation period (" PEOPLE_COUNT
            ").",
            unobserved);
    if (dataset->people.count > dataset->people.listed)
        dataset_caution(dataset,
                        "The person table lacks " PEOPLE_COUNT
                        " of the people who have observation periods. As "
                        "in OHDSI's SQL, they can enter a cohort that asks nothing of age or sex.",
                        dataset->people.count - dataset->people.listed);
}

bool dataset_read(struct dataset *dataset, const struct omop_source *source,
                  const struct needs *needs, const struct dataset_options *options,
                  struct error *err)
{
    *dataset = (struct dataset){source};
    for (size_t i = 0; i < OMOP_TABLE_COUNT; i++)
        row_store_start(&dataset->tables[i], needs->tables[i].kept);

    bool ok =
        omop_require_table(source, "person", err) && check_tables(dataset, needs, options, err) &&
        people_read(&dataset->people, source, needs->people, err) &&
        expand_sets(dataset, needs, options, err) && read_tables(dataset, needs, options, err);

    for (size_t i = 0; ok && i < OMOP_TABLE_COUNT; i++) {
        progress_show("Sorting %s", omop_tables[i].name);
        row_store_index(&dataset->tables[i], dataset->people.count);
    }
    if (ok && needs->uses_periods) {
        index_periods(dataset);
        check_overlaps(dataset);
    }
    return ok;
}

void dataset_free(struct dataset *dataset)
{
    people_free(&dataset->people);
    for (size_t i = 0; i < OMOP_TABLE_COUNT; i++)
        row_store_free(&dataset->tables[i]);
    free(dataset->period_starts);
    text_lookup_free(&dataset->cautions);
    arena_free(&dataset->arena);
}
