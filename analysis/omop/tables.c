#include "analysis/omop/tables.h"

#include "base/calendar.h"
#include "base/hash.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *const omop_record_table_names[] = {
    "condition_occurrence", "procedure_occurrence", "drug_exposure",    "measurement",
    "observation",          "device_exposure",      "visit_occurrence", NULL,
};

#define DATE(stem) stem "_date|" stem "_datetime"
#define KEYS(table) [COLUMN_PERSON] = "person_id", [COLUMN_ID] = table "_id"
#define SPAN(stem) [COLUMN_DATE] = DATE(stem "_start"), [COLUMN_END_DATE] = DATE(stem "_end")
#define CONCEPTS(stem)                                                                             \
    [COLUMN_CONCEPT] = stem "_concept_id", [COLUMN_SOURCE_CONCEPT] = stem "_source_concept_id"
#define RECORDED(stem)                                                                             \
    CONCEPTS(stem), [COLUMN_TYPE] = stem "_type_concept_id",                                       \
                    [COLUMN_VISIT] = "visit_occurrence_id", [COLUMN_PROVIDER] = "provider_id"
#define CODED(stem) RECORDED(stem), [COLUMN_SOURCE] = stem "_source_value"
#define RESULT                                                                                     \
    [COLUMN_NUMBER] = "value_as_number", [COLUMN_VALUE_CONCEPT] = "value_as_concept_id",           \
    [COLUMN_VALUE] = "value_source_value|value_as_string",                                         \
    [COLUMN_UNIT_CONCEPT] = "unit_concept_id", [COLUMN_UNIT] = "unit_source_value",                \
    [COLUMN_RANGE_LOW] = "range_low", [COLUMN_RANGE_HIGH] = "range_high"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): the macros join strings. */
const struct omop_layout omop_tables[OMOP_TABLE_COUNT] = {
    [OMOP_CONDITION] = {"condition_occurrence",
                        "condition",
                        {KEYS("condition_occurrence"), SPAN("condition"),
                         CODED("condition"), [COLUMN_STATUS] = "condition_status_concept_id",
                         [COLUMN_STOP_REASON] = "stop_reason"}},
    [OMOP_PROCEDURE] =
        {"procedure_occurrence",
         "procedure",
         {KEYS("procedure_occurrence"), CODED("procedure"), [COLUMN_DATE] = DATE("procedure"),
          [COLUMN_QUALIFIER] = "modifier_concept_id", [COLUMN_QUANTITY] = "quantity"}},
    [OMOP_DRUG] = {"drug_exposure",
                   "drug",
                   {KEYS("drug_exposure"), SPAN("drug_exposure"),
                    CODED("drug"), [COLUMN_QUALIFIER] = "route_concept_id",
                    [COLUMN_UNIT_CONCEPT] = "dose_unit_concept_id",
                    [COLUMN_NUMBER] = "effective_drug_dose", [COLUMN_QUANTITY] = "quantity",
                    [COLUMN_DAYS_SUPPLY] = "days_supply", [COLUMN_REFILLS] = "refills",
                    [COLUMN_STOP_REASON] = "stop_reason", [COLUMN_LABEL] = "lot_number"}},
    [OMOP_MEASUREMENT] =
        {"measurement",
         "measurement",
         {KEYS("measurement"), CODED("measurement"),
          RESULT, [COLUMN_DATE] = DATE("measurement"), [COLUMN_OPERATOR] = "operator_concept_id"}},
    [OMOP_OBSERVATION] =
        {"observation",
         "observation",
         {KEYS("observation"), CODED("observation"), RESULT, [COLUMN_DATE] = DATE("observation"),
          [COLUMN_QUALIFIER] = "qualifier_concept_id", [COLUMN_STRING] = "value_as_string"}},
    [OMOP_DEVICE] =
        {"device_exposure",
         "device",
         {KEYS("device_exposure"), SPAN("device_exposure"),
          CODED("device"), [COLUMN_QUANTITY] = "quantity", [COLUMN_LABEL] = "unique_device_id"}},
    [OMOP_VISIT] = {"visit_occurrence",
                    "visit",
                    {KEYS("visit_occurrence"), SPAN("visit"), RECORDED("visit"),
                     [COLUMN_SOURCE] = "visit_concept_id", [COLUMN_CARE_SITE] = "care_site_id"}},
    [OMOP_VISIT_DETAIL] = {"visit_detail",
                           "visit detail",
                           {KEYS("visit_detail"), SPAN("visit_detail"),
                            RECORDED("visit_detail"), [COLUMN_CARE_SITE] = "care_site_id"}},
    [OMOP_SPECIMEN] =
        {"specimen",
         "specimen",
         {KEYS("specimen"), [COLUMN_DATE] = DATE("specimen"),
          [COLUMN_CONCEPT] = "specimen_concept_id", [COLUMN_TYPE] = "specimen_type_concept_id",
          [COLUMN_STATUS] = "disease_status_concept_id", [COLUMN_UNIT_CONCEPT] = "unit_concept_id",
          [COLUMN_QUALIFIER] = "anatomic_site_concept_id", [COLUMN_QUANTITY] = "quantity",
          [COLUMN_LABEL] = "specimen_source_id"}},
    [OMOP_DEATH] = {"death",
                    "death",
                    {KEYS("person"), CONCEPTS("cause"), [COLUMN_DATE] = DATE("death"),
                     [COLUMN_TYPE] = "death_type_concept_id"}},
    [OMOP_CONDITION_ERA] = {"condition_era",
                            "condition era",
                            {KEYS("condition_era"),
                             SPAN("condition_era"), [COLUMN_CONCEPT] = "condition_concept_id",
                             [COLUMN_QUANTITY] = "condition_occurrence_count"}},
    [OMOP_DRUG_ERA] = {"drug_era",
                       "drug era",
                       {KEYS("drug_era"), SPAN("drug_era"), [COLUMN_CONCEPT] = "drug_concept_id",
                        [COLUMN_QUANTITY] = "drug_exposure_count", [COLUMN_GAP_DAYS] = "gap_days"}},
    [OMOP_DOSE_ERA] = {"dose_era",
                       "dose era",
                       {KEYS("dose_era"), SPAN("dose_era"), [COLUMN_CONCEPT] = "drug_concept_id",
                        [COLUMN_UNIT_CONCEPT] = "unit_concept_id", [COLUMN_NUMBER] = "dose_value"}},
    [OMOP_PAYER_PLAN] =
        {"payer_plan_period",
         "payer plan",
         {KEYS("payer_plan_period"), SPAN("payer_plan_period"),
          [COLUMN_CONCEPT] = "payer_concept_id", [COLUMN_PAYER] = "payer_concept_id",
          [COLUMN_PAYER_SOURCE] = "payer_source_concept_id", [COLUMN_PLAN] = "plan_concept_id",
          [COLUMN_PLAN_SOURCE] = "plan_source_concept_id", [COLUMN_SPONSOR] = "sponsor_concept_id",
          [COLUMN_SPONSOR_SOURCE] = "sponsor_source_concept_id",
          [COLUMN_STOP_CONCEPT] = "stop_reason_concept_id",
          [COLUMN_STOP_SOURCE] = "stop_reason_source_concept_id"}},
    [OMOP_PERIOD] = {"observation_period",
                     "observation period",
                     {KEYS("observation_period"),
                      SPAN("observation_period"), [COLUMN_CONCEPT] = "period_type_concept_id",
                      [COLUMN_TYPE] = "period_type_concept_id"}},
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

bool omop_open_events(struct omop_events *events, const struct omop_source *source,
                      enum omop_table table, uint64_t wanted, uint64_t required, struct error *err)
{
    const struct omop_layout *layout = &omop_tables[table];
    uint8_t count = 0;

    required |= COLUMN_BIT(COLUMN_PERSON);
    /* A column with no name is in no file. It stands for all that are not read. */
    events->columns[count++] = (struct csv_column){"", true};
    for (unsigned i = 0; i < OMOP_COLUMN_COUNT; i++) {
        events->places[i] = 0;
        if (layout->columns[i] && (wanted | required) & COLUMN_BIT(i)) {
            events->places[i] = count;
            events->columns[count++] =
                (struct csv_column){layout->columns[i], !(required & COLUMN_BIT(i)), true};
        }
    }
    events->columns[count] = (struct csv_column){0};
    return omop_open(&events->file, source, layout->name, events->columns, err);
}

/* "NA" is not among them here, since it is also sodium. */
static bool is_null(struct text cell)
{
    return text_is(cell, "NULL") || text_is(cell, "null") || text_is(cell, "\\N");
}

bool omop_is_missing(struct text cell)
{
    return !cell.length || is_null(cell) || text_is(cell, "NA") || text_is(cell, "None") ||
           text_is_any_case(cell, "nan");
}

uint64_t omop_id_with_exponent(struct text cell)
{
    char text[32], *end;

    if (cell.length >= sizeof text || !memmem(cell.at, cell.length, "e+", 2))
        return OMOP_NO_ID;
    snprintf(text, sizeof text, "%.*s", TEXT_ARGS(cell));

    double number = strtod(text, &end);

    return !*end && number >= 0 && number == floor(number) && number < 0x1p53 ? (uint64_t)number
                                                                              : OMOP_NO_ID;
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
    if (digits == 1 && (number = omop_id_with_exponent(cell)) != OMOP_NO_ID)
        return number;
    return omop_is_missing(cell) ? OMOP_NO_ID : hash_text(cell, 0);
}

struct text omop_text(const struct csv *csv, int column)
{
    struct text cell = csv_text(csv, column);

    return is_null(cell) ? NO_TEXT : cell;
}

int32_t omop_cell_day(const struct omop_events *row, enum omop_column column)
{
    struct csv *csv = row->file.csv;
    int64_t time =
        csv_text(csv, row->places[column]).length ? csv_date(csv, row->places[column]) : NO_TIME;

    return time == NO_TIME ? NO_DAY : (int32_t)(time / DAY);
}
