/* tables.h - the CDM's tables of dated events, and their columns under names common to all. */
#pragma once

#include "analysis/omop/source.h"

enum omop_table {
    OMOP_CONDITION,
    OMOP_PROCEDURE,
    OMOP_DRUG,
    OMOP_MEASUREMENT,
    OMOP_OBSERVATION,
    OMOP_DEVICE,
    OMOP_VISIT,
    OMOP_VISIT_DETAIL,
    OMOP_SPECIMEN,
    OMOP_DEATH,
    OMOP_CONDITION_ERA,
    OMOP_DRUG_ERA,
    OMOP_DOSE_ERA,
    OMOP_PAYER_PLAN,
    OMOP_PERIOD,
    OMOP_TABLE_COUNT
};

/* The first tables are the clinical record, which gives code sets, features and case notes. */
enum { OMOP_RECORD_TABLES = OMOP_VISIT + 1 };
/* Their names. Ends with NULL. */
extern const char *const omop_record_table_names[OMOP_RECORD_TABLES + 1];

enum omop_column {
    COLUMN_PERSON,
    COLUMN_DATE,
    COLUMN_END_DATE,
    COLUMN_CONCEPT,
    COLUMN_SOURCE_CONCEPT,
    COLUMN_SOURCE, /* the source value; for a visit, its visit_concept_id */

    /* Ids */
    COLUMN_ID,
    COLUMN_VISIT,
    COLUMN_PROVIDER,
    COLUMN_CARE_SITE,
    COLUMN_TYPE,
    COLUMN_STATUS,
    COLUMN_VALUE_CONCEPT,
    COLUMN_UNIT_CONCEPT,
    COLUMN_OPERATOR,
    COLUMN_QUALIFIER, /* or a procedure's modifier, a drug's route or a specimen's site */
    COLUMN_PAYER,
    COLUMN_PAYER_SOURCE,
    COLUMN_PLAN,
    COLUMN_PLAN_SOURCE,
    COLUMN_SPONSOR,
    COLUMN_SPONSOR_SOURCE,
    COLUMN_STOP_CONCEPT,
    COLUMN_STOP_SOURCE,

    /* Numbers */
    COLUMN_NUMBER,
    COLUMN_RANGE_LOW,
    COLUMN_RANGE_HIGH,
    COLUMN_QUANTITY, /* or the rows that make an era */
    COLUMN_DAYS_SUPPLY,
    COLUMN_REFILLS,
    COLUMN_GAP_DAYS,

    /* Words */
    COLUMN_VALUE,
    COLUMN_STRING,
    COLUMN_UNIT,
    COLUMN_STOP_REASON,
    COLUMN_LABEL, /* a drug's lot, or the id that a device or specimen bears */
    OMOP_COLUMN_COUNT
};

#define COLUMN_BIT(column) ((uint64_t)1 << (column))

static inline bool omop_is_number(enum omop_column column)
{
    return column >= COLUMN_NUMBER && column < COLUMN_VALUE;
}

static inline bool omop_is_words(enum omop_column column)
{
    return column >= COLUMN_VALUE;
}

struct omop_layout {
    const char *name;
    const char *noun;                       /* what one row is called: "drug" */
    const char *columns[OMOP_COLUMN_COUNT]; /* NULL for those that it does not have */
};

extern const struct omop_layout omop_tables[OMOP_TABLE_COUNT];

static inline bool omop_has_values(enum omop_table table)
{
    return table == OMOP_MEASUREMENT || table == OMOP_OBSERVATION;
}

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

/* An open event table. It must not move until file.csv is closed. */
struct omop_events {
    struct omop_file file;
    struct csv_column columns[OMOP_COLUMN_COUNT + 2];
    uint8_t places[OMOP_COLUMN_COUNT]; /* each column's index for the calls of csv.h */
};

/* The masks have a COLUMN_BIT for each column to read, beside person_id, and for each of those that
 * the file must have. Any other reads as empty. */
MUST_CHECK bool omop_open_events(struct omop_events *events, const struct omop_source *source,
                                 enum omop_table table, uint64_t wanted, uint64_t required,
                                 struct error *err);

#define OMOP_NO_ID UINT64_MAX
#define NO_DAY INT32_MAX

/* Whether a cell that holds no free text is empty, as a database, R or Python would write that. */
bool omop_is_missing(struct text cell);
/* An id as a number, or as a hash if it is not one. OMOP_NO_ID for an empty or null cell. */
uint64_t omop_id(struct text cell);
/* R writes 100000 as 1e+05 in a column of doubles. OMOP_NO_ID for any other kind of cell. */
uint64_t omop_id_with_exponent(struct text cell);
/* The cell, or nothing if it holds a database's word for null. */
struct text omop_text(const struct csv *csv, int column);

/* These read a cell of the current row. */

static inline struct text omop_cell(const struct omop_events *row, enum omop_column column)
{
    return omop_text(row->file.csv, row->places[column]);
}

static inline uint64_t omop_cell_id(const struct omop_events *row, enum omop_column column)
{
    return omop_id(csv_text(row->file.csv, row->places[column]));
}

static inline double omop_cell_number(const struct omop_events *row, enum omop_column column)
{
    return csv_number(row->file.csv, row->places[column]);
}

/* Days since 1970, or NO_DAY. */
int32_t omop_cell_day(const struct omop_events *row, enum omop_column column);
