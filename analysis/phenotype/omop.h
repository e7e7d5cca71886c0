/* omop.h - the tables of an OMOP CDM 5.x export: a folder with a CSV file for each. */
#pragma once

#include "parsers/csv.h"

#include <limits.h>

/* The tables of dated events. Visits come last, as the others refer to them. */
enum omop_table {
    OMOP_CONDITION,
    OMOP_PROCEDURE,
    OMOP_DRUG,
    OMOP_MEASUREMENT,
    OMOP_OBSERVATION,
    OMOP_DEVICE,
    OMOP_VISIT,
    OMOP_TABLE_COUNT
};

/* Ends with NULL. */
extern const char *const omop_table_names[OMOP_TABLE_COUNT + 1];
/* What one row is called: "drug". */
extern const char *const omop_nouns[OMOP_TABLE_COUNT];

static inline bool omop_has_values(enum omop_table table)
{
    return table == OMOP_MEASUREMENT || table == OMOP_OBSERVATION;
}

/* Every event table is read through these columns. */
enum event_column {
    COLUMN_PERSON,
    COLUMN_DATE,
    COLUMN_SOURCE, /* for a visit, its visit_concept_id */
    COLUMN_CONCEPT,
    COLUMN_VISIT,
    COLUMN_STATUS,
    COLUMN_END_DATE,
    COLUMN_NUMBER,
    COLUMN_UNIT,
    COLUMN_RANGE_LOW,
    COLUMN_RANGE_HIGH,
    COLUMN_VALUE,
    COLUMN_VALUE_CONCEPT,
    EVENT_COLUMN_COUNT
};

enum omop_concept {
    OMOP_EMERGENCY_THEN_INPATIENT = 262,
    OMOP_MALE = 8507,
    OMOP_FEMALE = 8532,
    OMOP_INPATIENT = 9201,
    OMOP_OUTPATIENT = 9202,
    OMOP_EMERGENCY = 9203,
    OMOP_PRIMARY_AT_ADMISSION = 32901,
    OMOP_PRIMARY = 32902,
    OMOP_PRIMARY_AT_DISCHARGE = 32903,
};

enum visit_kind {
    ON_INPATIENT_VISIT = 1 << 0,
    ON_OUTPATIENT_VISIT = 1 << 1,
    ON_EMERGENCY_VISIT = 1 << 2
};

/* The names of those bits, in order. Ends with NULL. */
extern const char *const visit_kind_names[];

unsigned omop_visit_kinds(uint64_t concept);
/* Writes such as "inpatient or emergency". */
struct buffer;
void omop_add_visit_kinds(struct buffer *out, unsigned kinds, const char *between);

/* An open table. It must not move until `csv` is closed. */
struct omop_file {
    struct csv *csv;
    char path[PATH_MAX];
    struct csv_column columns[EVENT_COLUMN_COUNT + 1];
};

/* A table's file is TABLE.csv, .tsv or .txt in any letter case, and may add .gz. */
bool omop_has_table(const char *folder, const char *table);
MUST_CHECK bool omop_open(struct omop_file *file, const char *folder, const char *table,
                          const struct csv_column *columns, struct error *err);
/* `required` has a bit for each event_column that the file must have, beside person_id. */
MUST_CHECK bool omop_open_events(struct omop_file *file, const char *folder, enum omop_table table,
                                 unsigned required, struct error *err);

#define OMOP_NO_ID UINT64_MAX

/* An id as a number, or as a hash if it is not one. OMOP_NO_ID for an empty or null cell. */
uint64_t omop_id(struct text cell);
/* The cell, or nothing if it holds a database's word for null. */
struct text omop_text(const struct csv *csv, int column);
/* Days since 1970. An empty cell fails the file. */
int32_t omop_day(struct csv *csv, int column);
