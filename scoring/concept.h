/* concept.h - the things that can be known of a patient, whatever code a site sends them under. */
#pragma once

#include "base/buffer.h"

/* Every concept is a row of conf/concepts.csv, which gives its stored number. These are only the
 * ones that C has code for, and they are checked against that file as the program starts. */
enum concept {
    CONCEPT_RESP_RATE = 0,
    CONCEPT_SPO2 = 1,
    CONCEPT_ON_OXYGEN = 2,
    CONCEPT_OXYGEN_FLOW = 3,
    CONCEPT_FIO2 = 4,
    CONCEPT_SYSTOLIC_BP = 5,
    CONCEPT_PULSE = 6,
    CONCEPT_TEMPERATURE = 7,
    CONCEPT_CONSCIOUSNESS = 8,
    CONCEPT_GCS = 9,

    CONCEPT_SPO2_SCALE = 10,
    CONCEPT_PREGNANT = 11,
    CONCEPT_END_OF_LIFE = 12,
    CONCEPT_TRIAGE_CATEGORY = 13,
    CONCEPT_ARRIVAL_MODE = 14,
    CONCEPT_REFERRAL_SOURCE = 15,
    CONCEPT_AGE = 16,
    CONCEPT_CRP = 17,
    CONCEPT_EGFR = 18,
    CONCEPT_CREATININE = 19,
    CONCEPT_UREA = 20,
    CONCEPT_NEUTROPHILS = 21,
    CONCEPT_LYMPHOCYTES = 22,
    CONCEPT_SARS_COV_2 = 23,
    CONCEPT_SYMPTOM_ONSET = 24,
    CONCEPT_HBA1C = 25,
    CONCEPT_GLUCOSE = 26,
    CONCEPT_NUM_LAB_TESTS = 27,
    CONCEPT_NUM_MEDICATIONS = 28,
    CONCEPT_NUM_DIAGNOSES = 29,
    CONCEPT_DOSE_CHANGE_SUM = 30,
    CONCEPT_MEDICATION_CHANGED = 31,
    CONCEPT_DIABETES_MEDICATION = 32,
    CONCEPT_INSULIN = 33,

    CONCEPT_VOID = 47, /* see state/readings/voids.h */
    CONCEPT_PRIOR_ADMISSION = 48,
    CONCEPT_NEWS2 = 49,
    CONCEPT_NLR = 50,
    CONCEPT_LENGTH_OF_STAY = 51,
    CONCEPT_ACUTE_ADMISSION = 52,
    CONCEPT_INPATIENT_STAYS = 53,
    CONCEPT_EMERGENCY_VISITS = 54,
    CONCEPT_OUTPATIENT_VISITS = 55,
    CONCEPT_PROCEDURES = 56,
    CONCEPT_CODED_DIAGNOSES = 57,
    CONCEPT_CHARLSON = 58,

    CONCEPT_DIASTOLIC_BP = 65,
    CONCEPT_WBC = 66,
    CONCEPT_PLATELETS = 67,
    CONCEPT_LACTATE = 68,
    CONCEPT_BILIRUBIN = 69,
    CONCEPT_PH = 70,
    CONCEPT_PACO2 = 71,
    CONCEPT_DELIVERY_TIME = 72,
    CONCEPT_HOURS_SINCE_BIRTH = 73,
    CONCEPT_CONCERN = 76,
    CONCEPT_RESPIRATORY_SUPPORT = 79,
    CONCEPT_CREATININE_LOWER_LIMIT = 80,
    CONCEPT_CREATININE_UPPER_LIMIT = 81,
    CONCEPT_CREATININE_BASELINE = 82,
    CONCEPT_CREATININE_LOWEST_48H = 83,

    /* Room for numbers, of which most are unused. It is not stored, and may be raised. */
    CONCEPT_COUNT = 1024
};

_Static_assert(CONCEPT_RESP_RATE == 0 && CONCEPT_GCS == 9 && CONCEPT_INSULIN == 33 &&
                   CONCEPT_PRIOR_ADMISSION == 48 && CONCEPT_CHARLSON == 58 &&
                   CONCEPT_DIASTOLIC_BP == 65,
               "concepts are stored by number");

/* A quantity is held in millionths of its concept's unit, rounded down, so that it can be rounded
 * half up exactly as its decimal text would be. */
#define MILLIONTHS ((int64_t)1000000)

enum value_type {
    VALUE_QUANTITY, /* millionths of the unit */
    VALUE_WHOLE,    /* a plain number: a category, a scale, or 0 and 1 for no and yes */
    VALUE_ANSWER,   /* an index into `answers` */
    VALUE_TIME,
};

/* Answers are stored by their place in the file's list, which is checked against these. */
enum acvpu {
    ACVPU_ALERT = 0,
    ACVPU_CONFUSED = 1,
    ACVPU_VOICE = 2,
    ACVPU_PAIN = 3,
    ACVPU_UNRESPONSIVE = 4
};
enum arrival_mode { ARRIVAL_OTHER = 0, ARRIVAL_AMBULANCE = 1 };
enum referral_source { REFERRAL_OTHER = 0, REFERRAL_GP = 1 };
enum test_result { TEST_NEGATIVE = 0, TEST_POSITIVE = 1 };
enum insulin { INSULIN_NO = 0, INSULIN_STEADY = 1, INSULIN_UP = 2, INSULIN_DOWN = 3 };

_Static_assert(ACVPU_UNRESPONSIVE == 4 && ARRIVAL_AMBULANCE == 1 && REFERRAL_GP == 1 &&
                   TEST_POSITIVE == 1 && INSULIN_DOWN == 3,
               "answers are stored by number");

/* Where the OMOP export writes a concept's readings. */
enum concept_table { IN_NO_TABLE, IN_OBSERVATION, IN_MEASUREMENT, IN_DRUG_EXPOSURE };

/* What a value can be, as the concept's values are held, in a patient under some age. */
struct plausible_range {
    int64_t least, most;
    int under_age; /* in years; INT_MAX for adults */
};

struct concept_row {
    const char *name;  /* as in the configuration and in results; NULL for an unused number */
    const char *label; /* for a clinician */
    enum value_type type;
    enum concept_table table;
    const char *unit;           /* UCUM, or NULL */
    const char *const *answers; /* ends with NULL */
    bool is_yes_no;
    bool is_vital_sign; /* readings are stored by this, so it never changes */
    bool is_derived;    /* a score works it out, and no message carries it */

    const struct plausible_range *ranges; /* the youngest first, and the adults' last; or NULL */
    int64_t least, most;                  /* at any age */

    double normal_low, normal_high; /* customary for adults, or NAN; only the export uses them */
};

/* CONCEPT_COUNT rows, filled in before main() starts. */
extern const struct concept_row *const concepts;

/* In any letter case. Returns false if no concept has that name. */
bool concept_find(struct text name, enum concept *concept);

/* Whether it is taken in a set of observations, and so may come from a monitor too. */
static inline bool concept_is_vital_sign(enum concept concept)
{
    return concepts[concept].is_vital_sign;
}

/* Whether the number is in use, for something that a message can carry. */
static inline bool concept_is_observed(enum concept concept)
{
    return concepts[concept].name && !concepts[concept].is_derived;
}

/* Reading a message rejects what nobody of any age can have. This is the closer test, for a score
 * that knows the age in whole years; it takes -1 for an adult of unknown age. */
bool concept_is_plausible(enum concept concept, int64_t value, int age);

/* Writes a value without its unit: "37.5", "A", "ambulance" or a time. */
void concept_add_value(struct buffer *out, enum concept concept, int64_t value);

/* Why a value cannot be used. The numbers are stored. */
enum rejection {
    NOT_REJECTED = 0,
    REJECTED_UNREADABLE = 1,
    REJECTED_IMPLAUSIBLE = 2,
    REJECTED_UNKNOWN_UNIT = 3,
    REJECTED_NO_UNIT = 4,      /* and more than one reading is possible */
    REJECTED_UNOBTAINABLE = 5, /* OBX-11 X, refused, or an answer that means "unknown" */
    REJECTED_BAD_TIME = 6,     /* unreadable, or too coarse for the score's window */
    REJECTED_INEXACT = 7,      /* a bound, such as ">90", that spans more than one band */
    REJECTION_COUNT
};

_Static_assert(NOT_REJECTED == 0 && REJECTED_UNREADABLE == 1 && REJECTED_IMPLAUSIBLE == 2 &&
                   REJECTED_UNKNOWN_UNIT == 3 && REJECTED_NO_UNIT == 4 &&
                   REJECTED_UNOBTAINABLE == 5 && REJECTED_BAD_TIME == 6 && REJECTED_INEXACT == 7,
               "rejections are stored by number");

/* What staff may chart in place of a value. A chart can give each its points. The numbers are
 * stored. */
enum omission {
    OMISSION_NONE = 0,
    OMISSION_NOT_TRIED = 1,      /* NCO: a pressure that was not tried, with no concern */
    OMISSION_FAILED = 2,         /* U0: tried and failed, with no concern */
    OMISSION_FAILED_CONCERN = 3, /* U4 */
    OMISSION_ASLEEP = 4,
    OMISSION_COUNT
};

_Static_assert(OMISSION_ASLEEP == 4, "omissions are stored by number");

struct omission_row {
    const char *name;
    enum concept concept;
};

extern const struct omission_row omissions[OMISSION_COUNT];

/* OMISSION_NONE if it is not the name of one. */
enum omission omission_named(struct text name);

struct rejection_row {
    const char *name;
    const char *label;
};

extern const struct rejection_row rejections[REJECTION_COUNT];
