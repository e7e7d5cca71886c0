#include "analysis/phenotype/extract.h"

#include "analysis/phenotype/scan.h"
#include "base/memory.h"

#include <stdlib.h>

void extract_caution(struct extract *extract, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_lookup_format(&extract->cautions, format, arguments);
    va_end(arguments);
}

static int by_person_and_day(const void *a, const void *b)
{
    const struct coded_row *left = a, *right = b;

    if (left->person != right->person)
        return left->person < right->person ? -1 : 1;
    return (left->day > right->day) - (left->day < right->day);
}

static void sort_rows(struct coded_rows *rows)
{
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, by_person_and_day);
}

static bool read_periods(struct extract *extract, struct error *err)
{
    enum { PERSON, START };
    static const struct csv_column columns[] = {
        {"person_id"}, {"observation_period_start_date"}, {0}};
    struct omop_file file;

    if (!omop_open(&file, extract->folder, "observation_period", columns, err))
        return false;
    while (csv_next(file.csv)) {
        struct coded_row start = {people_find(&extract->people, csv_text(file.csv, PERSON)),
                                  omop_day(file.csv, START)};

        if (start.person != NOT_FOUND)
            LIST_APPEND(&extract->periods, start);
    }
    sort_rows(&extract->periods);
    return csv_close(file.csv, err);
}

static bool prepare_washout(struct extract *extract, struct error *err)
{
    bool has_periods = omop_has_table(extract->folder, "observation_period");

    if (!has_periods || omop_has_table(extract->folder, omop_table_names[OMOP_VISIT])) {
        extract->first_visits = xcalloc(extract->people.count, sizeof *extract->first_visits);
        for (size_t i = 0; i < extract->people.count; i++)
            extract->first_visits[i] = NO_DAY;
    }
    return !has_periods || read_periods(extract, err);
}

static void add_demographics(struct features *features, const struct people *people)
{
    uint32_t female = features_name(features, "female"), male = features_name(features, "male");
    uint32_t decades[1000];

    memset(decades, 0xff, sizeof decades);
    for (uint32_t i = 0; i < people->count; i++) {
        const struct person *person = &people->items[i];
        int decade = person->birth_year / 10;

        if (person->sex)
            features_mark(features, person->sex == 'F' ? female : male, i);
        if (!decade)
            continue;
        if (decades[decade] == NOT_FOUND)
            decades[decade] = features_name(features, "born in the %d0s", decade);
        features_mark(features, decades[decade], i);
    }
}

/* A rule that asks for what the export never records would otherwise just look strict. */
static void check_rows(struct extract *extract, const struct code_set *set,
                       const struct coded_rows *rows)
{
    size_t primary = 0, unlinked = 0;

    for (const struct coded_row *row = rows->items; row && row < rows->items + rows->count; row++) {
        primary += row->primary;
        unlinked += row->visit == NOT_FOUND;
    }
    if (!rows->count)
        extract_caution(extract, "The optional code set '%s' matches nothing.", set->name);
    else if (set->columns >> COLUMN_STATUS & 1 && !primary)
        extract_caution(extract,
                        "No row of '%s' is marked as primary in "
                        "condition_status_concept_id, so a rule that asks for one finds nobody.",
                        set->name);
    if (set->columns >> COLUMN_VISIT & 1 && unlinked)
        extract_caution(extract,
                        "%zu of the %zu rows of '%s' name no visit, so a rule with a "
                        "visit type leaves them out.",
                        unlinked, rows->count, set->name);
}

static void check_ages(struct extract *extract)
{
    size_t unknown = 0;

    for (size_t i = 0; i < extract->people.count; i++)
        unknown += extract->people.items[i].birth_year == 0;
    if (unknown)
        extract_caution(extract,
                        "A rule with min_age leaves out the people with no year of birth (%zu).",
                        unknown);
}

static bool scan_tables(struct extract *extract, unsigned feature_tables, struct error *err)
{
    struct scan_context context = {extract, feature_tables};
    bool ok = true;

    for (enum omop_table table = 0; ok && table < OMOP_TABLE_COUNT; table++)
        ok = scan_table(&context, table, err);
    if (context.visits_found < context.visits.count)
        extract_caution(extract,
                        "%zu of the visits that coded rows name are not in "
                        "visit_occurrence, so a rule with a visit type leaves those rows out.",
                        context.visits.count - context.visits_found);
    id_lookup_free(&context.visits);
    return ok;
}

static bool check_feature_tables(const char *folder, unsigned tables, struct error *err)
{
    for (enum omop_table table = 0; table < OMOP_TABLE_COUNT; table++) {
        const char *name = omop_table_names[table];

        if (tables >> table & 1 && !omop_has_table(folder, name))
            return FAIL(err,
                        "%s: the table %s is missing: there is no %s.csv. The model learns "
                        "from it, unless the study lists others under model.tables",
                        folder, name, name);
    }
    return true;
}

bool extract_read(struct extract *extract, const struct study *study, const char *folder,
                  struct extract_needs needs, struct error *err)
{
    unsigned feature_tables = needs.features ? study->model.tables : 0;
    struct people_needs columns = {needs.features, needs.features || study->needs_age, needs.sites,
                                   needs.sources};

    *extract = (struct extract){study, folder};
    extract->rows = xcalloc(study->set_count + 1, sizeof *extract->rows);
    if (!people_read(&extract->people, folder, columns, err) ||
        !check_feature_tables(folder, feature_tables, err) ||
        (study->needs_washout && !prepare_washout(extract, err)))
        return false;
    extract->features.people = extract->people.count;
    if (!scan_tables(extract, feature_tables, err))
        return false;
    for (size_t i = 0; i < study->set_count; i++) {
        sort_rows(&extract->rows[i]);
        check_rows(extract, &study->sets[i], &extract->rows[i]);
    }
    if (study->needs_age)
        check_ages(extract);
    if (needs.features)
        add_demographics(&extract->features, &extract->people);
    features_finish(&extract->features);
    return true;
}

void extract_free(struct extract *extract)
{
    for (size_t i = 0; extract->rows && i < extract->study->set_count; i++)
        free(extract->rows[i].items);
    free(extract->rows);
    free(extract->visit_kinds);
    free(extract->periods.items);
    free(extract->first_visits);
    people_free(&extract->people);
    features_free(&extract->features);
    text_lookup_free(&extract->cautions);
}
