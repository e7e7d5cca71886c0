/* concept.h - the things that can be known of a patient, whatever code a site sends them under. */
#pragma once

#include "base/buffer.h"

/* The numbers are stored: add to the end of a group, and never renumber. */
enum concept {
    /* Vital signs, which a monitor can send too. */
    CONCEPT_RESP_RATE,
    CONCEPT_SPO2,
    CONCEPT_ON_OXYGEN,
    CONCEPT_OXYGEN_FLOW,
    CONCEPT_FIO2,
    CONCEPT_SYSTOLIC_BP,
    CONCEPT_PULSE,
    CONCEPT_TEMPERATURE,
    CONCEPT_CONSCIOUSNESS,
    CONCEPT_GCS,

    /* Other observations. There is room for them up to CONCEPT_FIRST_DERIVED. */
    CONCEPT_SPO2_SCALE,
    CONCEPT_PREGNANT,
    CONCEPT_END_OF_LIFE,
    CONCEPT_TRIAGE_CATEGORY,
    CONCEPT_ARRIVAL_MODE,
    CONCEPT_REFERRAL_SOURCE,
    CONCEPT_AGE,
    CONCEPT_CRP,
    CONCEPT_EGFR,
    CONCEPT_CREATININE,
    CONCEPT_UREA,
    CONCEPT_NEUTROPHILS,
    CONCEPT_LYMPHOCYTES,
    CONCEPT_SARS_COV_2,
    CONCEPT_SYMPTOM_ONSET,
    CONCEPT_HBA1C,
    CONCEPT_GLUCOSE,
    CONCEPT_NUM_LAB_TESTS,
    CONCEPT_NUM_MEDICATIONS,
    CONCEPT_NUM_DIAGNOSES,
    CONCEPT_DOSE_CHANGE_SUM,
    CONCEPT_MEDICATION_CHANGED,
    CONCEPT_DIABETES_MEDICATION,
    CONCEPT_INSULIN,

    /* Worked out by a score. They appear in results, and no message carries them. */
    CONCEPT_FIRST_DERIVED = 48,
    CONCEPT_PRIOR_ADMISSION = CONCEPT_FIRST_DERIVED,
    CONCEPT_NEWS2,
    CONCEPT_NLR,
    CONCEPT_LENGTH_OF_STAY,
    CONCEPT_ACUTE_ADMISSION,
    CONCEPT_INPATIENT_STAYS,
    CONCEPT_EMERGENCY_VISITS,
    CONCEPT_OUTPATIENT_VISITS,
    CONCEPT_PROCEDURES,
    CONCEPT_CODED_DIAGNOSES,
    CONCEPT_CHARLSON,

    CONCEPT_COUNT
};

enum { VITAL_SIGN_COUNT = CONCEPT_GCS + 1 };

/* A set of concepts that messages carry. */
#define CONCEPT_BIT(concept) ((uint64_t)1 << (concept))

/* A quantity is held in millionths of its concept's unit, rounded down, so that it can be rounded
 * half up exactly as its decimal text would be. */
#define MILLIONTHS ((int64_t)1000000)

enum value_type {
    VALUE_QUANTITY, /* millionths of the unit */
    VALUE_WHOLE,    /* a plain number: a category, a scale, or 0 and 1 for no and yes */
    VALUE_ANSWER,   /* an index into `answers` */
    VALUE_TIME,
};

enum acvpu { ACVPU_ALERT, ACVPU_CONFUSED, ACVPU_VOICE, ACVPU_PAIN, ACVPU_UNRESPONSIVE };
enum arrival_mode { ARRIVAL_OTHER, ARRIVAL_AMBULANCE };
enum referral_source { REFERRAL_OTHER, REFERRAL_GP };
enum test_result { TEST_NEGATIVE, TEST_POSITIVE };
enum insulin { INSULIN_NO, INSULIN_STEADY, INSULIN_UP, INSULIN_DOWN };

struct concept_row {
    const char *name;  /* as in the configuration and in results; NULL for an unused number */
    const char *label; /* for a clinician */
    enum value_type type;
    const char *unit;           /* UCUM, or NULL */
    const char *const *answers; /* ends with NULL */
};

extern const struct concept_row concepts[CONCEPT_COUNT];

/* In any letter case. Returns false if no concept has that name. */
bool concept_find(struct text name, enum concept *concept);

/* Whether it is taken in a set of observations, and so may come from a monitor too. */
bool concept_is_vital_sign(enum concept concept);

/* Reading a message rejects what nobody of any age can have. This is the closer test, for a score
 * that knows the age in whole years; it takes -1 for an adult of unknown age. */
bool concept_is_plausible(enum concept concept, int64_t value, int age);

/* Writes a value without its unit: "37.5", "A", "ambulance" or a time. */
void concept_add_value(struct buffer *out, enum concept concept, int64_t value);

/* Why a value cannot be used. The numbers are stored. */
enum rejection {
    NOT_REJECTED,
    REJECTED_UNREADABLE,
    REJECTED_IMPLAUSIBLE,
    REJECTED_UNKNOWN_UNIT,
    REJECTED_NO_UNIT,      /* and more than one reading is possible */
    REJECTED_UNOBTAINABLE, /* OBX-11 X, refused, or an answer that means "unknown" */
    REJECTED_BAD_TIME,     /* unreadable, or too coarse for the score's window */
    REJECTED_INEXACT,      /* a bound, such as ">90", that spans more than one band */
    REJECTION_COUNT
};

struct rejection_row {
    const char *name;
    const char *label;
};

extern const struct rejection_row rejections[REJECTION_COUNT];
