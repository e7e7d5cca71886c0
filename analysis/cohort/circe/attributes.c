/* The keys of a criterion that test its events. */
#include "analysis/cohort/circe/reader.h"

#include <math.h>

enum form { NUMBERS, INTEGERS, DATES, CONCEPTS, SET_ID, WORDS, ABNORMAL };

#define IN(table) (1U << OMOP_##table)
enum { DEMOGRAPHIC = 1U << OMOP_TABLE_COUNT };
#define ERAS (IN(CONDITION_ERA) | IN(DRUG_ERA) | IN(DOSE_ERA))
#define PERIODS (IN(PERIOD) | IN(PAYER_PLAN))
#define VISITS (IN(VISIT) | IN(VISIT_DETAIL))
#define ON_VISITS                                                                                  \
    (IN(CONDITION) | IN(PROCEDURE) | IN(DRUG) | IN(MEASUREMENT) | IN(OBSERVATION) | IN(DEVICE))
#define OCCURRENCES (ON_VISITS | IN(VISIT) | IN(SPECIMEN) | IN(DEATH) | DEMOGRAPHIC)
#define RESULTS (IN(MEASUREMENT) | IN(OBSERVATION))

static const struct attribute {
    const char *key;
    enum form form;
    int field;
    unsigned tables;
} attributes[] = {
    {"OccurrenceStartDate", DATES, FIELD_START, OCCURRENCES},
    {"OccurrenceEndDate", DATES, FIELD_END,
     IN(CONDITION) | IN(DRUG) | IN(DEVICE) | IN(VISIT) | DEMOGRAPHIC},
    {"EraStartDate", DATES, FIELD_START, ERAS},
    {"EraEndDate", DATES, FIELD_END, ERAS},
    {"PeriodStartDate", DATES, FIELD_START, PERIODS},
    {"PeriodEndDate", DATES, FIELD_END, PERIODS},
    {"VisitDetailStartDate", DATES, FIELD_START, IN(VISIT_DETAIL)},
    {"VisitDetailEndDate", DATES, FIELD_END, IN(VISIT_DETAIL)},
    {"EraLength", INTEGERS, FIELD_LENGTH, ERAS},
    {"PeriodLength", INTEGERS, FIELD_LENGTH, PERIODS},
    {"VisitLength", INTEGERS, FIELD_LENGTH, IN(VISIT)},
    {"VisitDetailLength", INTEGERS, FIELD_LENGTH, IN(VISIT_DETAIL)},

    {"Age", INTEGERS, FIELD_AGE, OCCURRENCES},
    {"Age", INTEGERS, FIELD_AGE_AT_END, IN(VISIT_DETAIL)},
    {"AgeAtStart", INTEGERS, FIELD_AGE, ERAS | PERIODS},
    {"AgeAtEnd", INTEGERS, FIELD_AGE_AT_END, ERAS | PERIODS},
    {"Gender", CONCEPTS, FIELD_GENDER, OCCURRENCES | IN(VISIT_DETAIL) | ERAS | IN(PAYER_PLAN)},
    {"Race", CONCEPTS, FIELD_RACE, DEMOGRAPHIC},
    {"Ethnicity", CONCEPTS, FIELD_ETHNICITY, DEMOGRAPHIC},

    {"VisitType", CONCEPTS, FIELD_VISIT_CONCEPT, ON_VISITS},
    {"ProviderSpecialty", CONCEPTS, FIELD_SPECIALTY, ON_VISITS | VISITS},
    {"PlaceOfService", CONCEPTS, FIELD_PLACE_OF_SERVICE, VISITS},

    {"ValueAsNumber", NUMBERS, COLUMN_NUMBER, RESULTS},
    {"ValueAsConcept", CONCEPTS, COLUMN_VALUE_CONCEPT, RESULTS},
    {"ValueAsString", WORDS, COLUMN_STRING, IN(OBSERVATION)},
    {"Unit", CONCEPTS, COLUMN_UNIT_CONCEPT, RESULTS | IN(SPECIMEN) | IN(DOSE_ERA)},
    {"Qualifier", CONCEPTS, COLUMN_QUALIFIER, IN(OBSERVATION)},
    {"Operator", CONCEPTS, COLUMN_OPERATOR, IN(MEASUREMENT)},
    {"RangeLow", NUMBERS, COLUMN_RANGE_LOW, IN(MEASUREMENT)},
    {"RangeHigh", NUMBERS, COLUMN_RANGE_HIGH, IN(MEASUREMENT)},
    {"RangeLowRatio", NUMBERS, FIELD_LOW_RATIO, IN(MEASUREMENT)},
    {"RangeHighRatio", NUMBERS, FIELD_HIGH_RATIO, IN(MEASUREMENT)},
    {"Abnormal", ABNORMAL, COLUMN_VALUE_CONCEPT, IN(MEASUREMENT)},

    {"ConditionStatus", CONCEPTS, COLUMN_STATUS, IN(CONDITION)},
    {"StopReason", WORDS, COLUMN_STOP_REASON, IN(CONDITION) | IN(DRUG)},
    {"Modifier", CONCEPTS, COLUMN_QUALIFIER, IN(PROCEDURE)},
    {"Quantity", NUMBERS, COLUMN_QUANTITY, IN(DRUG) | IN(SPECIMEN)},
    {"Quantity", INTEGERS, COLUMN_QUANTITY, IN(PROCEDURE) | IN(DEVICE)},
    {"Refills", INTEGERS, COLUMN_REFILLS, IN(DRUG)},
    {"DaysSupply", INTEGERS, COLUMN_DAYS_SUPPLY, IN(DRUG)},
    {"RouteConcept", CONCEPTS, COLUMN_QUALIFIER, IN(DRUG)},
    {"EffectiveDrugDose", NUMBERS, COLUMN_NUMBER, IN(DRUG)},
    {"DoseUnit", CONCEPTS, COLUMN_UNIT_CONCEPT, IN(DRUG)},
    {"LotNumber", WORDS, COLUMN_LABEL, IN(DRUG)},
    {"UniqueDeviceId", WORDS, COLUMN_LABEL, IN(DEVICE)},
    {"AnatomicSite", CONCEPTS, COLUMN_QUALIFIER, IN(SPECIMEN)},
    {"DiseaseStatus", CONCEPTS, COLUMN_STATUS, IN(SPECIMEN)},
    {"SourceId", WORDS, COLUMN_LABEL, IN(SPECIMEN)},
    {"OccurrenceCount", INTEGERS, COLUMN_QUANTITY, IN(CONDITION_ERA) | IN(DRUG_ERA)},
    {"GapDays", INTEGERS, COLUMN_GAP_DAYS, IN(DRUG_ERA)},
    {"DoseValue", NUMBERS, COLUMN_NUMBER, IN(DOSE_ERA)},
    {"PayerConcept", SET_ID, COLUMN_PAYER, IN(PAYER_PLAN)},
    {"PayerSourceConcept", SET_ID, COLUMN_PAYER_SOURCE, IN(PAYER_PLAN)},
    {"PlanConcept", SET_ID, COLUMN_PLAN, IN(PAYER_PLAN)},
    {"PlanSourceConcept", SET_ID, COLUMN_PLAN_SOURCE, IN(PAYER_PLAN)},
    {"SponsorConcept", SET_ID, COLUMN_SPONSOR, IN(PAYER_PLAN)},
    {"SponsorSourceConcept", SET_ID, COLUMN_SPONSOR_SOURCE, IN(PAYER_PLAN)},
    {"StopReasonConcept", SET_ID, COLUMN_STOP_CONCEPT, IN(PAYER_PLAN)},
    {"StopReasonSourceConcept", SET_ID, COLUMN_STOP_SOURCE, IN(PAYER_PLAN)},
};

static double read_bound(struct reader *reader, const json_t *range,
                         const struct attribute *attribute, const char *key)
{
    double bound;

    if (attribute->form == DATES) {
        int32_t day = reader_date(reader, range, key, NO_DAY);

        bound = day == NO_DAY ? NAN : (double)day;
    } else {
        /* Circe writes either the whole part or four decimal places into its SQL. */
        bound = reader_number(reader, range, key, NAN);
        bound = attribute->form == INTEGERS ? trunc(bound) : round(bound * 1e4) / 1e4;
    }
    if (isnan(bound))
        reader_fail(reader, "%s lacks its %s", attribute->key, key);
    return bound;
}

static struct test read_range(struct reader *reader, json_t *object,
                              const struct attribute *attribute)
{
    enum { LT, LTE, EQ, NOT_EQ, GT, GTE, BT, NOT_BT };
    json_t *range = reader_member(reader, object, attribute->key, JSON_OBJECT);
    int op = reader_choice(reader, range, "Op", "lt lte eq !eq gt gte bt !bt ", -1);
    double value = read_bound(reader, range, attribute, "Value");
    /* Less than a value is not at least it, and more than it is not at most it. */
    struct test test = {attribute->field, TEST_RANGE,
                        op == LT || op == GT || op == NOT_EQ || op == NOT_BT, .low = value,
                        .high = value};

    reader_check_keys(reader, range, attribute->key, "Op Value Extent ");
    if (op == LT || op == GTE)
        test.high = INFINITY;
    if (op == GT || op == LTE)
        test.low = -INFINITY;
    if (op == BT || op == NOT_BT)
        test.high = read_bound(reader, range, attribute, "Extent");
    return test;
}

static struct test read_words(struct reader *reader, json_t *object,
                              const struct attribute *attribute)
{
    json_t *filter = reader_member(reader, object, attribute->key, JSON_OBJECT);
    int op = reader_choice(reader, filter, "Op",
                           "startsWith !startsWith contains !contains endsWith !endsWith ", -1);
    const char *text = reader_string(reader, filter, "Text", "");
    struct test test = {attribute->field, (enum test_kind)(TEST_STARTS_WITH + op / 2), op % 2};

    reader_check_keys(reader, filter, attribute->key, "Op Text ");
    if (strpbrk(text, "%_"))
        reader_fail(reader, "%s has %% or _ in its Text, and SQL's wildcards are not supported",
                    attribute->key);
    ARENA_APPEND(reader->arena, &test.words, text);
    return test;
}

static struct test new_concept_test(struct reader *reader, int field)
{
    struct test test = {field, TEST_CONCEPTS,
                        .concepts = arena_zeroed(reader->arena, 1, sizeof *test.concepts)};

    test.concepts->as_given = true;
    return test;
}

struct test circe_read_concepts(struct reader *reader, json_t *object, const char *key, int field)
{
    const json_t *list = reader_member(reader, object, key, JSON_ARRAY);
    struct test test = new_concept_test(reader, field);

    for (size_t i = 0; i < json_array_size(list); i++)
        ARENA_APPEND(reader->arena, &test.concepts->items,
                     (struct concept_item){reader_concept(reader, json_array_get(list, i))});
    return test;
}

struct test circe_read_set_selection(struct reader *reader, json_t *object, const char *key,
                                     int field)
{
    json_t *selection = reader_member(reader, object, key, JSON_OBJECT);
    struct test test = {field, TEST_CONCEPTS, reader_flag(reader, selection, "IsExclusion"),
                        .concepts = reader_required_set(reader, selection, key, "CodesetId")};

    reader_check_keys(reader, selection, key, "CodesetId IsExclusion ");
    return test;
}

static void add_abnormal(struct reader *reader, struct test_list *tests)
{
    enum { ABNORMALLY_LOW = 4155142, ABNORMALLY_HIGH = 4155143 };
    struct test coded = new_concept_test(reader, COLUMN_VALUE_CONCEPT);

    ARENA_APPEND(reader->arena, &coded.concepts->items, (struct concept_item){ABNORMALLY_LOW});
    ARENA_APPEND(reader->arena, &coded.concepts->items, (struct concept_item){ABNORMALLY_HIGH});
    ARENA_APPEND(reader->arena, tests,
                 ((struct test){FIELD_BELOW_RANGE, .or_next = true, .low = 1, .high = 1}));
    ARENA_APPEND(reader->arena, tests,
                 ((struct test){FIELD_ABOVE_RANGE, .or_next = true, .low = 1, .high = 1}));
    ARENA_APPEND(reader->arena, tests, coded);
}

static struct test read_test(struct reader *reader, json_t *object,
                             const struct attribute *attribute)
{
    switch (attribute->form) {
    case CONCEPTS:
        return circe_read_concepts(reader, object, attribute->key, attribute->field);
    case SET_ID:
        return (struct test){
            attribute->field, TEST_CONCEPTS,
            .concepts = reader_required_set(reader, object, attribute->key, attribute->key)};
    case WORDS:
        return read_words(reader, object, attribute);
    default:
        return read_range(reader, object, attribute);
    }
}

bool circe_read_attribute(struct reader *reader, json_t *object, const char *key,
                          const struct omop_layout *table, struct test_list *tests)
{
    unsigned bit = table ? 1U << (table - omop_tables) : DEMOGRAPHIC;

    for (const struct attribute *attribute = attributes;
         attribute < attributes + COUNT_OF(attributes); attribute++) {
        if (!(attribute->tables & bit) || !text_starts_with(text_of(key), text_of(attribute->key)))
            continue;

        const char *suffix = key + strlen(attribute->key);

        if (attribute->form == CONCEPTS && strcmp(suffix, "CS") == 0)
            ARENA_APPEND(reader->arena, tests,
                         circe_read_set_selection(reader, object, key, attribute->field));
        else if (*suffix)
            continue;
        else if (attribute->form != ABNORMAL)
            ARENA_APPEND(reader->arena, tests, read_test(reader, object, attribute));
        else if (reader_flag(reader, object, key))
            add_abnormal(reader, tests);
        return true;
    }
    return false;
}
