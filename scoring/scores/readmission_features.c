#include "scoring/scores/readmission_features.h"

#include "scoring/models/code_sets.h"
#include "scoring/models/diagnoses.h"
#include "scoring/scores/lace.h"

#define PAST_YEAR HISTORY_SPAN
#define PAST_HALF_YEAR (183 * DAY)

enum { LEADING_DIAGNOSES = 3, SHORTEST_USUAL_STAY = 1, LONGEST_USUAL_STAY = 14 };

bool visit_has_diabetes(const struct visit *visit)
{
    for (size_t i = 0; i < visit->diagnoses.count; i++) {
        if (code_sets_is_diabetes(&visit->diagnoses.items[i]))
            return true;
    }
    return false;
}

static bool had_diabetes_before(const struct stay *stay)
{
    struct history_walk walk = history_walk(
        stay->workspace, stay->patient, KIND_BIT(HISTORY_DIABETES), NO_TIME, stay->visit->start);

    return history_next(&walk);
}

bool readmission_applies(const struct stay *stay)
{
    const struct visit *visit = stay->visit;

    return visit->class == CLASS_INPATIENT && visit->stage == STAGE_ENDED &&
           (visit_has_diabetes(visit) || had_diabetes_before(stay));
}

enum reason readmission_exclusion(const struct stay *stay)
{
    if (stay_ended_in_death(stay))
        return REASON_DIED;
    return visit_departure(stay->visit) == DEPARTURE_HOSPICE ? REASON_HOSPICE : REASON_NONE;
}

bool readmission_followed(const struct stay *stay, int64_t *when)
{
    const struct visit *visit = stay->visit;
    const struct visit *next =
        history_first(stay->workspace, stay->patient, KIND_BIT(HISTORY_ADMISSION),
                      GREATER(visit->end, visit->start + 1));

    *when = next ? next->start : END_OF_TIME;
    return *when <= visit->end + READMISSION_HORIZON;
}

/* Where the features of one stay are being gathered. */
struct gathering {
    const struct stay *stay;
    struct features *features;
    struct finding *finding;
};

static void set_number(const struct gathering *to, enum feature feature, double number)
{
    to->features->known |= FEATURE_BIT(feature);
    to->features->numbers[feature] = number;
}

static int number(const struct gathering *to, enum feature feature)
{
    return (int)to->features->numbers[feature];
}

static void set_code(const struct gathering *to, enum feature feature, struct text sent)
{
    to->features->known |= FEATURE_BIT(feature);
    to->features->codes[feature - FEATURE_FIRST_CODE] = code_of(feature, sent);
}

static void set_conditions(const struct gathering *to, enum feature feature, uint64_t conditions)
{
    to->features->known |= FEATURE_BIT(feature);
    to->features->sets[feature - FEATURE_FIRST_SET] = conditions;
}

/* A feature that the result also shows among its inputs. */
static void set_shown(const struct gathering *to, enum feature feature, enum concept concept,
                      int value)
{
    set_number(to, feature, value);
    finding_add_input(to->finding, concept)->value =
        concepts[concept].type == VALUE_QUANTITY ? value * MILLIONTHS : value;
}

static void gather_person(const struct gathering *to)
{
    const struct stay *stay = to->stay;
    int age;

    set_code(to, FEATURE_SEX, (struct text){&stay->patient->sex, stay->patient->sex != 0});
    if (!stay_age(stay, stay_start(stay), &age))
        return;
    set_shown(to, FEATURE_AGE, CONCEPT_AGE, age);
    set_code(to, FEATURE_AGE_GROUP,
             text_of(age < 30   ? "UNDER_30"
                     : age < 60 ? "30_TO_59"
                                : "60_OR_OVER"));
}

/* Whole days. The hour that is lost when the clocks go forward does not shorten a stay. */
static void gather_length(const struct gathering *to)
{
    const struct stay *stay = to->stay;
    int64_t start = stay_start(stay), end = stay->visit->end;
    int lost =
        timezone_offset(stay->config->zone, end) - timezone_offset(stay->config->zone, start);
    int days = (int)((end - start + GREATER(lost, 0)) / DAY);

    if (end < start || (stay->visit->start_source == START_FIRST_HEARD && !stay->partner))
        return;
    set_shown(to, FEATURE_LENGTH_OF_STAY, CONCEPT_LENGTH_OF_STAY, days);
    if (days < SHORTEST_USUAL_STAY || days > LONGEST_USUAL_STAY)
        to->finding->flags |= FLAG_BIT(FLAG_STAY_OUT_OF_RANGE);
}

static void gather_discharge(const struct gathering *to)
{
    enum departure departure = visit_departure(to->stay->visit);
    const struct code *code = features_code(to->features, FEATURE_DISCHARGE);

    set_code(to, FEATURE_DISCHARGE, to->stay->visit->disposition);
    set_number(to, FEATURE_AGAINST_ADVICE, departure == DEPARTURE_AGAINST_ADVICE);
    if (strlen(code->text) == 2 && strspn(code->text, "0123456789") == 2)
        set_number(to, FEATURE_DISCHARGE_NUMBER, (code->text[0] - '0') * 10 + code->text[1] - '0');
    if (departure == DEPARTURE_UNKNOWN && !code_label(FEATURE_DISCHARGE, code))
        to->finding->flags |= FLAG_BIT(FLAG_DESTINATION_UNKNOWN);
}

/* Returns whether the admission was an emergency. */
static bool gather_visit(const struct gathering *to)
{
    const struct visit *visit = to->stay->visit;

    set_code(to, FEATURE_ADMISSION_TYPE, visit->admission_type);
    set_code(to, FEATURE_ADMISSION_SOURCE, visit->source);
    set_code(to, FEATURE_SERVICE, visit->service);
    set_shown(to, FEATURE_PROCEDURES, CONCEPT_PROCEDURES, visit->procedure_count);

    const struct code *type = features_code(to->features, FEATURE_ADMISSION_TYPE);
    bool acute = code_is(type, "E") || visit->was_emergency || visit->continues_partner;

    if (acute || code_label(FEATURE_ADMISSION_TYPE, type))
        finding_add_input(to->finding, CONCEPT_ACUTE_ADMISSION)->value = acute;
    else
        to->finding->flags |= FLAG_BIT(FLAG_URGENCY_UNKNOWN);
    return acute;
}

/* The emergency visit that led to the stay is part of it, and so is not counted. */
static int count_visits(const struct stay *stay, enum history_kind kind, int64_t span)
{
    int64_t start = stay_start(stay);
    struct history_walk walk =
        history_walk(stay->workspace, stay->patient, KIND_BIT(kind), start - span, start - 1);
    int count = 0;

    while (count < MOST_VISITS_COUNTED && history_next(&walk))
        count++;
    return count;
}

static void gather_history(const struct gathering *to)
{
    const struct stay *stay = to->stay;
    int stays = count_visits(stay, HISTORY_ADMISSION, PAST_YEAR);
    int emergencies = count_visits(stay, HISTORY_EMERGENCY, PAST_YEAR);
    int clinics = count_visits(stay, HISTORY_OUTPATIENT, PAST_YEAR);

    set_shown(to, FEATURE_INPATIENT_STAYS, CONCEPT_INPATIENT_STAYS, stays);
    set_shown(to, FEATURE_EMERGENCY_VISITS, CONCEPT_EMERGENCY_VISITS, emergencies);
    set_shown(to, FEATURE_OUTPATIENT_VISITS, CONCEPT_OUTPATIENT_VISITS, clinics);
    set_number(to, FEATURE_TOTAL_VISITS, stays + emergencies + clinics);
    if (!stay_has_full_history(stay))
        to->finding->flags |= FLAG_BIT(FLAG_SHORT_HISTORY);
}

/* That of the first diagnosis, unless the second and third share one. */
static const char *group_of(const struct diagnosis_classes *leading, int count)
{
    bool shared = count > 2 && leading[1].rows[TABLE_GROUPS] == leading[2].rows[TABLE_GROUPS];
    uint64_t group = leading[shared].rows[TABLE_GROUPS];
    size_t groups;

    return group ? diagnosis_rows(TABLE_GROUPS, &groups)[__builtin_ctzll(group)].name : "other";
}

/* Conditions come from the first three codes alone, so that a model means the same where stays are
 * coded with three and where with thirty. */
static void gather_diagnoses(const struct gathering *to)
{
    const struct visit *visit = to->stay->visit;
    struct diagnosis_classes leading[LEADING_DIAGNOSES];
    uint64_t charlson = 0, conditions = 0;
    int count = 0;

    for (size_t i = 0; i < visit->diagnoses.count; i++) {
        if (visit->diagnoses.items[i].system == CODES_OTHER)
            continue;

        struct diagnosis_classes classes = diagnosis_classify(&visit->diagnoses.items[i]);

        charlson |= classes.rows[TABLE_CHARLSON];
        if (count < LEADING_DIAGNOSES) {
            leading[count] = classes;
            conditions |= classes.rows[TABLE_CONDITIONS];
        }
        count++;
    }
    if (count == 0) {
        to->finding->flags |= FLAG_BIT(FLAG_UNCODED);
        return;
    }
    set_shown(to, FEATURE_CODED_DIAGNOSES, CONCEPT_CODED_DIAGNOSES, count);
    set_shown(to, FEATURE_CHARLSON, CONCEPT_CHARLSON, charlson_index(charlson));
    set_code(to, FEATURE_DIAGNOSIS_GROUP, text_of(group_of(leading, count)));
    set_conditions(to, FEATURE_PRINCIPAL_CONDITION, leading[0].rows[TABLE_CONDITIONS]);
    set_conditions(to, FEATURE_CONDITIONS, conditions);
}

static void gather_indexes(const struct gathering *to, bool acute)
{
    int days = number(to, FEATURE_LENGTH_OF_STAY), year = number(to, FEATURE_EMERGENCY_VISITS);
    int half_year = year ? count_visits(to->stay, HISTORY_EMERGENCY, PAST_HALF_YEAR) : 0;

    if (!features_know(to->features, FEATURE_LENGTH_OF_STAY))
        return;
    set_number(to, FEATURE_LAE, lae_index(days, acute, year));
    set_number(to, FEATURE_LACE, lace_index(days, acute, number(to, FEATURE_CHARLSON), half_year));
}

static const struct test {
    enum concept concept;
    enum feature band, level;
    int64_t limits[2]; /* a value over each is in the next band */
    int levels[3];     /* the published method's points for each band */
} tests[] = {
    /* 200 and 300 mg/dL; 7% and 8%. Each is rounded up, to lie beyond the converted value. */
    {CONCEPT_GLUCOSE, FEATURE_GLUCOSE, FEATURE_GLUCOSE_LEVEL, {11101300, 16651900}, {0, 1, 3}},
    {CONCEPT_HBA1C, FEATURE_HBA1C, FEATURE_HBA1C_LEVEL, {53005700, 64000000}, {0, 1, 10}},
};

/* ">200" is over 200, by more than the limits were rounded. */
static int64_t least_value(const struct reading *reading)
{
    bool above = (reading->flags & (READING_ABOVE | READING_OR_EQUAL)) == READING_ABOVE;

    return reading->rejection ? -1 : reading->value + (above ? MILLIONTHS / 10 : 0);
}

/* Up to the discharge. It is a rejected reading only if all are. */
static bool highest_reading(const struct stay *stay, enum concept concept, struct reading *highest)
{
    const struct kind_list kinds = readings_of(concept, ANY_ORIGIN);
    struct readings found;
    struct reading reading;
    bool any = false;

    for (int64_t from = NO_TIME;
         stay_earliest(stay, kinds_in(&kinds), from, stay->visit->end, &found);
         from = found.time + 1) {
        while (readings_next(&found, &reading)) {
            if (!any || least_value(&reading) > least_value(highest))
                *highest = reading;
            any = true;
        }
    }
    return any;
}

/* A test that was not done is a band of its own, though the published method gives it 0 points. */
static void gather_test(const struct gathering *to, const struct test *test)
{
    static const char *const bands[] = {"NORMAL", "HIGH", "VERY_HIGH"};
    struct reading highest;

    if (!highest_reading(to->stay, test->concept, &highest)) {
        set_code(to, test->band, NO_TEXT);
        set_number(to, test->level, 0);
        return;
    }
    if (highest.rejection)
        return;

    int band =
        (least_value(&highest) > test->limits[0]) + (least_value(&highest) > test->limits[1]);

    reading_fill_input(&highest, finding_add_input(to->finding, test->concept));
    set_code(to, test->band, text_of(bands[band]));
    set_number(to, test->level, test->levels[band]);
}

/* These sum up the stay, and may be sent after its end. */
static void gather_local(const struct gathering *to, enum feature feature)
{
    enum concept concept = feature_rows[feature].needs;
    struct reading reading;

    if (!stay_in_force(to->stay, concept, END_OF_TIME, &reading))
        return;
    reading_fill_input(&reading, finding_add_input(to->finding, concept));
    if (reading.rejection)
        return;
    if (feature == FEATURE_TOTAL_PROCEDURES)
        reading.value += to->stay->visit->procedure_count;
    if (feature < FEATURE_FIRST_CODE)
        set_number(to, feature, (double)reading.value);
    else
        set_code(to, feature, text_of(concepts[concept].answers[reading.value]));
}

void readmission_features(const struct stay *stay, uint64_t wanted, struct features *features,
                          struct finding *finding)
{
    const struct gathering to = {stay, features, finding};

    *features = (struct features){0};
    gather_person(&to);
    gather_length(&to);
    gather_discharge(&to);

    bool acute = gather_visit(&to);

    gather_history(&to);
    gather_diagnoses(&to);
    gather_indexes(&to, acute);
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        gather_test(&to, &tests[i]);
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        if (feature_rows[feature].local && wanted & FEATURE_BIT(feature))
            gather_local(&to, feature);
    }
}
