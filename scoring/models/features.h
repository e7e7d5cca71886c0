/* features.h - what a readmission model may know of a stay at its discharge. The live score and
 * `acuity train` both get these from readmission_features(). */
#pragma once

#include "scoring/concept.h"

enum feature {
    /* Numbers. */
    FEATURE_AGE,
    FEATURE_LENGTH_OF_STAY,
    FEATURE_INPATIENT_STAYS,
    FEATURE_EMERGENCY_VISITS,
    FEATURE_OUTPATIENT_VISITS,
    FEATURE_TOTAL_VISITS,
    FEATURE_PROCEDURES,
    FEATURE_CODED_DIAGNOSES,
    FEATURE_CHARLSON,
    FEATURE_LAE,
    FEATURE_LACE,
    FEATURE_GLUCOSE_LEVEL,
    FEATURE_HBA1C_LEVEL,
    FEATURE_AGAINST_ADVICE,
    FEATURE_DISCHARGE_NUMBER,
    FEATURE_TOTAL_PROCEDURES,
    FEATURE_NUM_MEDICATIONS,
    FEATURE_NUM_DIAGNOSES,
    FEATURE_DOSE_CHANGE,
    FEATURE_MEDICATION_CHANGED,
    FEATURE_DIABETES_MEDICATION,

    /* Codes. */
    FEATURE_FIRST_CODE,
    FEATURE_SEX = FEATURE_FIRST_CODE,
    FEATURE_AGE_GROUP,
    FEATURE_ADMISSION_TYPE,
    FEATURE_ADMISSION_SOURCE,
    FEATURE_SERVICE,
    FEATURE_DISCHARGE,
    FEATURE_DIAGNOSIS_GROUP,
    FEATURE_GLUCOSE,
    FEATURE_HBA1C,
    FEATURE_INSULIN,

    /* Sets of the conditions in conf/diagnoses/conditions.csv. */
    FEATURE_FIRST_SET,
    FEATURE_PRINCIPAL_CONDITION = FEATURE_FIRST_SET,
    FEATURE_CONDITIONS,

    FEATURE_COUNT
};

#define FEATURE_BIT(feature) ((uint64_t)1 << (feature))

struct feature_row {
    const char *name;  /* in model files */
    const char *label; /* for a clinician */
    /* A result is incomplete, for want of this concept, when a required feature is unknown. For any
     * other, the model's average stands in, and the result is flagged. */
    enum concept needs;
    bool required;
    bool yes_or_no;
    bool local; /* it comes from a site's own observations, not from standard fields */
};

extern const struct feature_row feature_rows[FEATURE_COUNT];

/* Returns false if no feature has that name. */
bool feature_find(struct text name, enum feature *feature);

/* In capitals, with _ for spaces and punctuation, and padded with NULs. */
struct code {
    char text[24];
};

/* A field that was empty, or a test that was not done. Models learn it like any other code. */
#define NOT_STATED "NOT_STATED"

/* The usual spelling of a code that a site sent, by conf/readmission_codes.csv: "1" is "01". */
struct code code_of(enum feature feature, struct text sent);

/* For a clinician, or NULL. */
const char *code_label(enum feature feature, const struct code *code);

static inline bool code_is(const struct code *code, const char *text)
{
    return strcmp(code->text, text) == 0;
}

struct features {
    uint64_t known; /* FEATURE_BITs. The values of the others are zero. */
    double numbers[FEATURE_FIRST_CODE];
    struct code codes[FEATURE_FIRST_SET - FEATURE_FIRST_CODE];
    uint64_t sets[FEATURE_COUNT - FEATURE_FIRST_SET];
};

static inline bool features_know(const struct features *features, enum feature feature)
{
    return features->known & FEATURE_BIT(feature);
}

static inline const struct code *features_code(const struct features *features,
                                               enum feature feature)
{
    return &features->codes[feature - FEATURE_FIRST_CODE];
}

static inline uint64_t features_set(const struct features *features, enum feature feature)
{
    return features->sets[feature - FEATURE_FIRST_SET];
}

/* Of these FEATURE_BITs, those that are required and not known. */
uint64_t features_lacking(const struct features *features, uint64_t used);
