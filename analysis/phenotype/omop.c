#include "analysis/phenotype/omop.h"

#include "base/hash.h"
#include "parsers/calendar.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

const char *const omop_table_names[] = {
    "condition_occurrence", "procedure_occurrence", "drug_exposure",    "measurement",
    "observation",          "device_exposure",      "visit_occurrence", NULL,
};

const char *const omop_nouns[] = {
    "condition", "procedure", "drug", "measurement", "observation", "device", "visit",
};

const char *const visit_kind_names[] = {"inpatient", "outpatient", "emergency", NULL};

#define OWN_COLUMNS(date, noun)                                                                    \
    {                                                                                              \
        date "_date|" date "_datetime", noun "_source_value", noun "_concept_id"                   \
    }

static const struct {
    const char *date, *source, *concept;
} own_columns[OMOP_TABLE_COUNT] = {
    [OMOP_CONDITION] = OWN_COLUMNS("condition_start", "condition"),
    [OMOP_PROCEDURE] = OWN_COLUMNS("procedure", "procedure"),
    [OMOP_DRUG] = OWN_COLUMNS("drug_exposure_start", "drug"),
    [OMOP_MEASUREMENT] = OWN_COLUMNS("measurement", "measurement"),
    [OMOP_OBSERVATION] = OWN_COLUMNS("observation", "observation"),
    [OMOP_DEVICE] = OWN_COLUMNS("device_exposure_start", "device"),
    [OMOP_VISIT] = {"visit_start_date|visit_start_datetime", "visit_concept_id",
                    "visit_concept_id"},
};

static const char *const common_columns[EVENT_COLUMN_COUNT] = {
    [COLUMN_PERSON] = "person_id",
    [COLUMN_VISIT] = "visit_occurrence_id",
    [COLUMN_STATUS] = "condition_status_concept_id",
    [COLUMN_END_DATE] = "visit_end_date|visit_end_datetime",
    [COLUMN_NUMBER] = "value_as_number",
    [COLUMN_UNIT] = "unit_source_value",
    [COLUMN_RANGE_LOW] = "range_low",
    [COLUMN_RANGE_HIGH] = "range_high",
    [COLUMN_VALUE] = "value_source_value|value_as_string",
    [COLUMN_VALUE_CONCEPT] = "value_as_concept_id",
};

unsigned omop_visit_kinds(uint64_t concept)
{
    switch (concept) {
    case OMOP_INPATIENT:
        return ON_INPATIENT_VISIT;
    case OMOP_OUTPATIENT:
        return ON_OUTPATIENT_VISIT;
    case OMOP_EMERGENCY:
        return ON_EMERGENCY_VISIT;
    case OMOP_EMERGENCY_THEN_INPATIENT:
        return ON_EMERGENCY_VISIT | ON_INPATIENT_VISIT;
    default:
        return 0;
    }
}

void omop_add_visit_kinds(struct buffer *out, unsigned kinds, const char *between)
{
    const char *before = "";

    for (unsigned i = 0; visit_kind_names[i]; i++) {
        if (kinds >> i & 1) {
            buffer_printf(out, "%s%s", before, visit_kind_names[i]);
            before = between;
        }
    }
}

static bool is_file_of(const char *file_name, const char *table)
{
    static const char *const endings[] = {"csv", "tsv", "txt", "csv.gz", "tsv.gz", "txt.gz"};
    struct text ending = text_of(file_name);

    if (!text_is_any_case(text_split(&ending, '.'), table))
        return false;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (text_is_any_case(ending, endings[i]))
            return true;
    }
    return false;
}

/* How many files could be the table, with the path of one; -1 if the folder cannot be read. */
static int find_table(const char *folder, const char *table, char path[PATH_MAX])
{
    DIR *listing = opendir(folder);
    int count = 0;

    if (!listing)
        return -1;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (is_file_of(entry->d_name, table)) {
            snprintf(path, PATH_MAX, "%s/%s", folder, entry->d_name);
            count++;
        }
    }
    closedir(listing);
    return count;
}

bool omop_has_table(const char *folder, const char *table)
{
    char path[PATH_MAX];

    return find_table(folder, table, path) > 0;
}

bool omop_open(struct omop_file *file, const char *folder, const char *table,
               const struct csv_column *columns, struct error *err)
{
    int count = find_table(folder, table, file->path);

    if (count < 0)
        return FAIL(err, "%s: cannot read the folder: %s", folder, strerror(errno));
    if (count == 0)
        return FAIL(err, "%s: the table %s is missing: there is no %s.csv", folder, table, table);
    if (count > 1)
        return FAIL(err, "%s: %d files could be the table %s; keep one", folder, count, table);
    file->csv = csv_open(file->path, columns, err);
    return file->csv != NULL;
}

bool omop_open_events(struct omop_file *file, const char *folder, enum omop_table table,
                      unsigned required, struct error *err)
{
    required |= 1U << COLUMN_PERSON;
    for (unsigned i = 0; i < EVENT_COLUMN_COUNT; i++)
        file->columns[i] = (struct csv_column){common_columns[i], !(required >> i & 1), true};
    file->columns[COLUMN_DATE].name = own_columns[table].date;
    file->columns[COLUMN_SOURCE].name = own_columns[table].source;
    file->columns[COLUMN_CONCEPT].name = own_columns[table].concept;
    file->columns[EVENT_COLUMN_COUNT] = (struct csv_column){0};
    return omop_open(file, folder, omop_table_names[table], file->columns, err);
}

/* "NA" is not among them here, since it is also sodium. */
static bool is_null(struct text cell)
{
    return text_is(cell, "NULL") || text_is(cell, "null") || text_is(cell, "\\N");
}

uint64_t omop_id(struct text cell)
{
    enum { MOST_DIGITS = 19 };
    uint64_t number = 0;
    size_t digits = 0;

    for (; digits < cell.length && digits < MOST_DIGITS; digits++) {
        unsigned digit = (unsigned)cell.at[digits] - '0';

        if (digit > 9)
            break;
        number = number * 10 + digit;
    }
    /* A data frame writes whole numbers as 12.0 in a column that has gaps. */
    if (digits && (digits == cell.length || text_is(text_skip(cell, digits), ".0")))
        return number;
    if (!cell.length || is_null(cell) || text_is(cell, "NA") || text_is_any_case(cell, "nan"))
        return OMOP_NO_ID;
    return hash_text(cell, 0);
}

struct text omop_text(const struct csv *csv, int column)
{
    struct text cell = csv_text(csv, column);

    return is_null(cell) ? NO_TEXT : cell;
}

int32_t omop_day(struct csv *csv, int column)
{
    int64_t time = csv_date(csv, column);

    if (time == NO_TIME)
        csv_fail(csv, column, "is not a date");
    return (int32_t)(time / DAY);
}
