#include "scoring/concept_file.h"

#include "base/embed.h"
#include "base/log.h"
#include "parsers/csv/csv.h"
#include "parsers/decimal.h"

#include <limits.h>
#include <stdlib.h>

EMBED_FILE(built_in_concepts, "conf/concepts.csv")

/* A number is stored with each reading, so it is never changed or reused, and nor is a kind. New
 * answers go at the end. `plausible` has a range for each group of ages, with adults last. The last
 * three columns are for the OMOP export, which leaves out a concept that has no table. */
enum { NUMBER, NAME, LABEL, KIND, TYPE, UNIT, ANSWERS, PLAUSIBLE, TABLE, NORMAL_LOW, NORMAL_HIGH };

static const struct csv_column columns[] = {
    {"number"},
    {"name"},
    {"label"},
    {"kind"},
    {"type"},
    {"unit"},
    {"answers"},
    {"plausible"},
    {"omop_table"},
    {"normal_low", .may_be_empty = true},
    {"normal_high", .may_be_empty = true},
    {0},
};

#define NAMED(name)                                                                                \
    {                                                                                              \
#name, CONCEPT_##name                                                                      \
    }
static const struct {
    const char *name;
    enum concept concept;
} named_concepts[] = {
    NAMED(RESP_RATE),
    NAMED(SPO2),
    NAMED(ON_OXYGEN),
    NAMED(OXYGEN_FLOW),
    NAMED(FIO2),
    NAMED(SYSTOLIC_BP),
    NAMED(PULSE),
    NAMED(TEMPERATURE),
    NAMED(CONSCIOUSNESS),
    NAMED(GCS),
    NAMED(SPO2_SCALE),
    NAMED(PREGNANT),
    NAMED(END_OF_LIFE),
    NAMED(TRIAGE_CATEGORY),
    NAMED(ARRIVAL_MODE),
    NAMED(REFERRAL_SOURCE),
    NAMED(AGE),
    NAMED(CRP),
    NAMED(EGFR),
    NAMED(CREATININE),
    NAMED(UREA),
    NAMED(NEUTROPHILS),
    NAMED(LYMPHOCYTES),
    NAMED(SARS_COV_2),
    NAMED(SYMPTOM_ONSET),
    NAMED(HBA1C),
    NAMED(GLUCOSE),
    NAMED(NUM_LAB_TESTS),
    NAMED(NUM_MEDICATIONS),
    NAMED(NUM_DIAGNOSES),
    NAMED(DOSE_CHANGE_SUM),
    NAMED(MEDICATION_CHANGED),
    NAMED(DIABETES_MEDICATION),
    NAMED(INSULIN),
    NAMED(PRIOR_ADMISSION),
    NAMED(NEWS2),
    NAMED(NLR),
    NAMED(LENGTH_OF_STAY),
    NAMED(ACUTE_ADMISSION),
    NAMED(INPATIENT_STAYS),
    NAMED(EMERGENCY_VISITS),
    NAMED(OUTPATIENT_VISITS),
    NAMED(PROCEDURES),
    NAMED(CODED_DIAGNOSES),
    NAMED(CHARLSON),
    NAMED(DIASTOLIC_BP),
    NAMED(WBC),
    NAMED(PLATELETS),
    NAMED(LACTATE),
    NAMED(BILIRUBIN),
    NAMED(PH),
    NAMED(PACO2),
    NAMED(DELIVERY_TIME),
    NAMED(HOURS_SINCE_BIRTH),
    NAMED(CONCERN),
    NAMED(RESPIRATORY_SUPPORT),
    NAMED(CREATININE_LOWER_LIMIT),
    NAMED(CREATININE_UPPER_LIMIT),
    NAMED(CREATININE_BASELINE),
    NAMED(CREATININE_LOWEST_48H),
};

static const struct {
    enum concept concept;
    int value;
    const char *name;
} named_answers[] = {
    {CONCEPT_CONSCIOUSNESS, ACVPU_ALERT, "A"},
    {CONCEPT_CONSCIOUSNESS, ACVPU_CONFUSED, "C"},
    {CONCEPT_CONSCIOUSNESS, ACVPU_VOICE, "V"},
    {CONCEPT_CONSCIOUSNESS, ACVPU_PAIN, "P"},
    {CONCEPT_CONSCIOUSNESS, ACVPU_UNRESPONSIVE, "U"},
    {CONCEPT_ARRIVAL_MODE, ARRIVAL_OTHER, "other"},
    {CONCEPT_ARRIVAL_MODE, ARRIVAL_AMBULANCE, "ambulance"},
    {CONCEPT_REFERRAL_SOURCE, REFERRAL_OTHER, "other"},
    {CONCEPT_REFERRAL_SOURCE, REFERRAL_GP, "gp"},
    {CONCEPT_SARS_COV_2, TEST_NEGATIVE, "negative"},
    {CONCEPT_SARS_COV_2, TEST_POSITIVE, "positive"},
    {CONCEPT_INSULIN, INSULIN_NO, "no"},
    {CONCEPT_INSULIN, INSULIN_STEADY, "steady"},
    {CONCEPT_INSULIN, INSULIN_UP, "up"},
    {CONCEPT_INSULIN, INSULIN_DOWN, "down"},
};

/* The place of the cell's word among choices that bars separate. */
static int choice(struct csv *csv, int column, const char *choices)
{
    struct text rest = text_of(choices);

    for (int i = 0; rest.length; i++) {
        if (text_equal(csv_text(csv, column), text_split(&rest, '|')))
            return i;
    }
    csv_fail(csv, column, "is not one of %s", choices);
    return 0;
}

static size_t part_count(struct text text)
{
    size_t count = 0;

    for (; text.length; count++)
        text_split(&text, '|');
    return count;
}

static void read_answers(struct csv *csv, struct concept_row *row, struct arena *arena)
{
    struct text rest = csv_text(csv, ANSWERS);
    size_t count = part_count(rest);

    if ((count > 0) != (row->type == VALUE_ANSWER))
        csv_fail(csv, ANSWERS, "must be given for the type answer, and for no other");
    if (!count)
        return;

    const char **answers = arena_zeroed(arena, count + 1, sizeof *answers);
    for (size_t i = 0; i < count; i++)
        answers[i] = arena_copy(arena, text_split(&rest, '|')).at;
    row->answers = answers;
}

static bool take_number(struct text *rest, int64_t per_unit, int64_t *value)
{
    struct decimal number;

    if (!decimal_parse(text_split(rest, ' '), &number))
        return false;
    *value = number.millionths / (MILLIONTHS / per_unit);
    return true;
}

/* "0 to 80", or "0 to 150 under 16". */
static bool parse_range(struct text text, enum value_type type, struct plausible_range *range)
{
    enum { OLDEST = 125 };
    int64_t per_unit = type == VALUE_QUANTITY ? MILLIONTHS : 1;
    int64_t age = INT_MAX;

    if (!take_number(&text, per_unit, &range->least) || !text_is(text_split(&text, ' '), "to") ||
        !take_number(&text, per_unit, &range->most))
        return false;
    if (text.length && (!text_is(text_split(&text, ' '), "under") || !take_number(&text, 1, &age) ||
                        age < 1 || age > OLDEST))
        return false;
    range->under_age = (int)age;
    return !text.length && range->least <= range->most;
}

static void read_ranges(struct csv *csv, struct concept_row *row, struct arena *arena)
{
    struct text rest = row->is_yes_no ? TEXT("0 to 1") : csv_text(csv, PLAUSIBLE);
    size_t count = part_count(rest);

    if (!count && !row->is_derived && (row->type == VALUE_QUANTITY || row->type == VALUE_WHOLE))
        csv_fail(csv, PLAUSIBLE, "must be given for a number");
    if (!count)
        return;

    struct plausible_range *ranges = arena_zeroed(arena, count, sizeof *ranges);
    for (size_t i = 0; i < count; i++) {
        if (!parse_range(text_split(&rest, '|'), row->type, &ranges[i]) ||
            (i > 0 && ranges[i].under_age <= ranges[i - 1].under_age) ||
            (i + 1 == count && ranges[i].under_age != INT_MAX))
            csv_fail(csv, PLAUSIBLE, "is not like 0 to 150 under 16|0 to 80, with adults last");
        row->least = i ? LESSER(row->least, ranges[i].least) : ranges[i].least;
        row->most = i ? GREATER(row->most, ranges[i].most) : ranges[i].most;
    }
    row->ranges = ranges;
}

/* Names go into JSON, YAML and SQL as they are. */
static void check_name(struct csv *csv, const struct concept_row *rows, size_t used,
                       const char *name)
{
    if (!name[0] || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        csv_fail(csv, NAME, "must be made of small letters, digits and _");
    for (size_t i = 0; i < used; i++) {
        if (rows[i].name && strcmp(rows[i].name, name) == 0)
            csv_fail(csv, NAME, "is there twice");
    }
}

static struct concept_row read_row(struct csv *csv, struct arena *arena)
{
    enum { VITAL_SIGN, OBSERVED, DERIVED };
    enum { YES_NO = VALUE_TIME + 1 };
    int kind = choice(csv, KIND, "vital_sign|observed|derived");
    int type = choice(csv, TYPE, "quantity|whole|answer|time|yes_no");
    struct concept_row row = {
        .name = arena_copy(arena, csv_text(csv, NAME)).at,
        .label = arena_copy(arena, csv_text(csv, LABEL)).at,
        .type = type == YES_NO ? VALUE_WHOLE : (enum value_type)type,
        .unit = csv_text(csv, UNIT).length ? arena_copy(arena, csv_text(csv, UNIT)).at : NULL,
        .is_yes_no = type == YES_NO,
        .is_vital_sign = kind == VITAL_SIGN,
        .is_derived = kind == DERIVED,
        .table = (enum concept_table)choice(csv, TABLE, "|observation|measurement|drug"),
        .normal_low = csv_number(csv, NORMAL_LOW),
        .normal_high = csv_number(csv, NORMAL_HIGH),
    };

    if (!row.label[0])
        csv_fail(csv, LABEL, "must be given");
    read_answers(csv, &row, arena);
    read_ranges(csv, &row, arena);
    return row;
}

static bool has_answer(const struct concept_row *row, int value, const char *name)
{
    for (int i = 0; row->answers && row->answers[i]; i++) {
        if (i == value)
            return strcmp(row->answers[i], name) == 0;
    }
    return false;
}

static bool agrees_with_c(const struct concept_row *rows, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(named_concepts); i++) {
        if (!text_is_any_case(text_of(rows[named_concepts[i].concept].name),
                              named_concepts[i].name))
            return FAIL(err, "concepts.csv: number %d is stored, and must stay CONCEPT_%s",
                        (int)named_concepts[i].concept, named_concepts[i].name);
    }
    for (size_t i = 0; i < COUNT_OF(named_answers); i++) {
        const struct concept_row *row = &rows[named_answers[i].concept];

        if (!has_answer(row, named_answers[i].value, named_answers[i].name))
            return FAIL(err,
                        "concepts.csv: the answers of %s are stored, and must keep their order",
                        row->name);
    }
    return true;
}

bool concept_file_read(struct text contents, struct concept_row *rows, struct arena *arena,
                       struct error *err)
{
    struct csv *csv = csv_open_text("concepts.csv", contents, columns, err);
    size_t used = 0;

    while (csv && csv_next(csv)) {
        int64_t number = csv_integer(csv, NUMBER);
        struct concept_row row = read_row(csv, arena);

        check_name(csv, rows, used, row.name);
        if (number < 0 || number >= CONCEPT_COUNT || rows[number].name) {
            csv_fail(csv, NUMBER, "is taken, or is not from 0 to %d", CONCEPT_COUNT - 1);
            break;
        }
        rows[number] = row;
        used = GREATER(used, (size_t)number + 1);
    }
    return csv && csv_close(csv, err) && agrees_with_c(rows, err);
}

static struct concept_row built_in_rows[CONCEPT_COUNT];
const struct concept_row *const concepts = built_in_rows;

/* Before main(), so that every thread can read the rows as constants. A fault in a built-in table
 * is a fault in the program. */
__attribute__((constructor)) static void load_built_in(void)
{
    static struct arena arena;
    struct error err;

    if (!concept_file_read(built_in_concepts(), built_in_rows, &arena, &err)) {
        log_error("%s", err.text);
        abort();
    }
}
