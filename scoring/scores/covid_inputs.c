#include "scoring/scores/covid_inputs.h"

#include "scoring/models/code_sets.h"
#include "scoring/scores/score.h"

#include <math.h>

/* Carr 2021 dates a case with no known onset from this long before its positive sample. */
#define ONSET_BEFORE_TEST (4 * DAY)
#define CREATININE_UMOL_PER_MG_DL 88.4

enum { ROOM_AIR_PERCENT = 21 };

static bool first_positive_test(const struct stay *stay, int64_t *time)
{
    const struct kind_list kinds = readings_of(CONCEPT_SARS_COV_2, ANY_ORIGIN);
    struct readings found;
    struct reading test;

    for (int64_t from = NO_TIME; stay_earliest(stay, kinds_in(&kinds), from, END_OF_TIME, &found);
         from = found.time + 1) {
        while (readings_next(&found, &test)) {
            *time = test.time;
            if (!test.rejection && code_sets_is_covid(test.value))
                return true;
        }
    }
    return false;
}

bool covid_case_find(const struct stay *stay, struct covid_case *found)
{
    int64_t tested, start = stay_start(stay);
    struct reading onset;

    if (stay->visit->class != CLASS_INPATIENT || !first_positive_test(stay, &tested))
        return false;
    found->onset_known =
        stay_in_force(stay, CONCEPT_SYMPTOM_ONSET, END_OF_TIME, &onset) && !onset.rejection;
    found->index = GREATER(start, found->onset_known ? onset.value : tested - ONSET_BEFORE_TEST);
    found->nosocomial = found->index > start;
    return true;
}

static struct input *add_missing(struct finding *finding, enum concept concept)
{
    struct input *input = finding_add_input(finding, concept);

    input->missing = true;
    return input;
}

static double quantity(const struct input *input)
{
    return input->missing ? NAN : (double)input->value / (double)MILLIONTHS;
}

/* Of two values at one time, `worse` picks the one that gives the higher risk. */
static struct input *add_first(const struct stay *stay, int64_t index, enum concept concept,
                               enum preference worse, struct finding *finding)
{
    struct input *input = add_missing(finding, concept);
    struct reading reading;

    if (stay_first_usable(stay, concept, index, index + COVID_WINDOW, worse, &reading))
        reading_fill_input(&reading, input);
    return input;
}

static double set_derived(struct input *input, double value)
{
    input->missing = false;
    input->rejection = NOT_REJECTED;
    input->value = llround(value * (double)MILLIONTHS);
    return value;
}

static double read_news2(const struct stay *stay, int64_t index, struct finding *finding)
{
    const uint64_t passed_on = FLAG_BIT(FLAG_UNVERIFIED) | FLAG_BIT(FLAG_FUTURE_TIME) |
                               FLAG_BIT(FLAG_FROM_GCS) | FLAG_BIT(FLAG_CARRIED);
    struct input *input = add_missing(finding, CONCEPT_NEWS2);
    struct finding news2;
    int64_t time;

    if (!stay_first_complete(stay, concepts[CONCEPT_NEWS2].name, index, index + COVID_WINDOW,
                             &news2, &time))
        return NAN;
    input->missing = false;
    input->value = news2.value;
    input->time = time;
    input->flags = news2.flags & passed_on;
    return news2.value;
}

/* What one moment says of oxygen. */
struct oxygen {
    bool on, unreadable, has_flow;
    struct reading source; /* of the highest flow; else of a rejected value, or of "air" */
};

static struct oxygen oxygen_at(struct readings *readings)
{
    struct oxygen oxygen = {0};
    struct reading reading;

    while (readings_next(readings, &reading)) {
        bool is_flow = reading.concept == CONCEPT_OXYGEN_FLOW;
        int64_t air = reading.concept == CONCEPT_FIO2 ? ROOM_AIR_PERCENT * MILLIONTHS : 0;

        if (!reading.rejection && !concept_is_plausible(reading.concept, reading.value, -1))
            reading = (struct reading){reading.concept, REJECTED_IMPLAUSIBLE, reading.flags,
                                       .time = reading.time, .message = reading.message};
        oxygen.unreadable |= reading.rejection != NOT_REJECTED;
        oxygen.on |= !reading.rejection && reading.value > air;
        if (is_flow && !reading.rejection && reading.value > 0) {
            if (!oxygen.has_flow || reading.value > oxygen.source.value)
                oxygen.source = reading;
            oxygen.has_flow = true;
        } else if (!oxygen.has_flow && !oxygen.source.rejection) {
            oxygen.source = reading;
        }
    }
    return oxygen;
}

/* Air is a flow of 0. After "on oxygen" with no flow, a later flow counts but later air does not:
 * that would score a patient who needed oxygen as one who did not. */
static double read_oxygen_flow(const struct stay *stay, int64_t index, struct finding *finding)
{
    const struct kind_list kinds = readings_of_family(CONCEPT_ON_OXYGEN, ANY_ORIGIN);
    struct input *input = add_missing(finding, CONCEPT_OXYGEN_FLOW);
    struct readings found;
    bool maybe_on = false;

    for (int64_t from = index;
         stay_earliest(stay, kinds_in(&kinds), from, index + COVID_WINDOW, &found);
         from = found.time + 1) {
        struct oxygen oxygen = oxygen_at(&found);
        bool on_air = !oxygen.on && !oxygen.unreadable;

        if (on_air && maybe_on)
            break;
        if (on_air)
            oxygen.source.value = 0;
        if (on_air || oxygen.has_flow) {
            reading_fill_input(&oxygen.source, input);
            break;
        }
        maybe_on = true;
        if (!input->rejection)
            input->rejection = oxygen.source.rejection;
    }
    return quantity(input);
}

static double read_age(const struct stay *stay, struct finding *finding)
{
    struct input *input = add_missing(finding, CONCEPT_AGE);
    int years;

    return stay_age(stay, stay_start(stay), &years) ? set_derived(input, years) : NAN;
}

/* CKD-EPI 2021, in mL/min/1.73 m2. */
static double ckd_epi(double creatinine_umol, int age, bool female)
{
    double ratio = creatinine_umol / CREATININE_UMOL_PER_MG_DL / (female ? 0.7 : 0.9);
    double exponent = ratio > 1 ? -1.2 : female ? -0.241 : -0.302;

    return 142 * pow(ratio, exponent) * pow(0.9938, age) * (female ? 1.012 : 1);
}

static double read_egfr(const struct stay *stay, int64_t index, struct finding *finding)
{
    struct input *input = add_first(stay, index, CONCEPT_EGFR, PREFER_LOWEST, finding);
    char sex = stay->patient->sex;
    struct reading creatinine;
    int age;

    if (!input->missing || (sex != 'F' && sex != 'M') ||
        !stay_first_usable(stay, CONCEPT_CREATININE, index, index + COVID_WINDOW, PREFER_HIGHEST,
                           &creatinine) ||
        !stay_age(stay, creatinine.time, &age))
        return quantity(input);
    reading_fill_input(&creatinine, input);
    if (input->missing)
        return NAN;
    input->flags |= FLAG_BIT(FLAG_DERIVED);
    return set_derived(input, ckd_epi(quantity(input), age, sex == 'F'));
}

static double read_nlr(const struct stay *stay, int64_t index, struct finding *finding)
{
    const struct input *neutrophils = finding_input(finding, CONCEPT_NEUTROPHILS);

    if (!neutrophils)
        neutrophils = add_first(stay, index, CONCEPT_NEUTROPHILS, PREFER_HIGHEST, finding);

    double lymphocytes =
        quantity(add_first(stay, index, CONCEPT_LYMPHOCYTES, PREFER_LOWEST, finding));
    struct input *input = add_missing(finding, CONCEPT_NLR);

    if (neutrophils->missing || !(lymphocytes > 0))
        return NAN;
    return set_derived(input, quantity(neutrophils) / lymphocytes);
}

double covid_input_read(const struct stay *stay, int64_t index, enum covid_input input,
                        struct finding *finding)
{
    switch (input) {
    case COVID_NEWS2:
        return read_news2(stay, index, finding);
    case COVID_OXYGEN_FLOW:
        return read_oxygen_flow(stay, index, finding);
    case COVID_AGE:
        return read_age(stay, finding);
    case COVID_EGFR:
        return read_egfr(stay, index, finding);
    case COVID_NLR:
        return read_nlr(stay, index, finding);
    default:
        return quantity(add_first(stay, index, covid_input_concepts[input],
                                  input == COVID_SPO2 ? PREFER_LOWEST : PREFER_HIGHEST, finding));
    }
}
