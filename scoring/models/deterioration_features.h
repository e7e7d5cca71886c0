/* deterioration_features.h - what a deterioration model may know of a patient at one set of
 * observations. The live score and `acuity train` both get these from deterioration_features().
 *
 * Each feature is a statistic of one measure over a fixed window. None counts readings, or tells
 * how old one is, since either would stand in for the time since admission: a steady patient has
 * the same features at the first set as at the thousandth. Judge a new one by the AUC at the same
 * hour of a stay: the gap between two tests adds 0.01 to the plain AUC, and nothing to that.
 *
 * Model files name features, so what an existing one means must never change. */
#pragma once

#include "scoring/concept.h"
#include "scoring/models/term_model.h"

enum measure {
    MEASURE_RESP_RATE,
    MEASURE_SPO2,
    MEASURE_SYSTOLIC_BP,
    MEASURE_DIASTOLIC_BP,
    MEASURE_PULSE,
    MEASURE_TEMPERATURE,
    MEASURE_OXYGEN_FLOW,
    MEASURE_FIO2,
    MEASURE_ON_OXYGEN,
    MEASURE_GCS,
    MEASURE_NOT_ALERT,

    MEASURE_FIRST_TEST,
    MEASURE_UREA = MEASURE_FIRST_TEST,
    MEASURE_CREATININE,
    MEASURE_LACTATE,
    MEASURE_BILIRUBIN,
    MEASURE_WBC,
    MEASURE_PLATELETS,
    MEASURE_PH,
    MEASURE_PACO2,
    MEASURE_CRP,

    MEASURE_FIRST_DERIVED,
    MEASURE_SHOCK_INDEX = MEASURE_FIRST_DERIVED,
    MEASURE_ROX_INDEX,
    MEASURE_UREA_TO_CREATININE,
    MEASURE_NEWS2,
    MEASURE_AGE,

    MEASURE_COUNT
};

#define MEASURE_BIT(measure) ((uint32_t)1 << (measure))

enum { VITAL_SIGN_HOURS = 24, TEST_HOURS = 48, SHARE_HOURS = 6 };

struct measure_row {
    const char *label, *unit; /* for a clinician */
    double least, step;   /* values are rounded to steps from the least, of which there are 254 */
    double usual;         /* of two readings in one hour, the further from this counts */
    enum concept concept; /* of its readings, unless it is derived */
    int recent_hours;     /* of its recent mean and extremes */
    int fresh_hours;      /* how long a value is the latest */
    bool is_core;         /* a result is incomplete without it, where it is usually recorded */
};

extern const struct measure_row measure_rows[MEASURE_COUNT];

static inline bool measure_is_test(enum measure measure)
{
    return measure >= MEASURE_FIRST_TEST && measure < MEASURE_FIRST_DERIVED;
}

/* Each is of one value an hour, over the measure's window. Of a lone value, the differences, the
 * spread and the swing are 0. */
enum statistic {
    STATISTIC_LATEST,
    STATISTIC_RECENT_MEAN,
    STATISTIC_MEAN,
    STATISTIC_HIGHEST,
    STATISTIC_LOWEST,
    STATISTIC_RECENT_HIGHEST,
    STATISTIC_RECENT_LOWEST,
    STATISTIC_TREND,        /* the latest, less the mean */
    STATISTIC_CHANGE,       /* the latest, less the one before it if there is one */
    STATISTIC_SHARE,        /* the % of the hours with any vital sign that have this one */
    STATISTIC_RECENT_SHARE, /* the same, over SHARE_HOURS */
    STATISTIC_SPREAD,       /* the standard deviation */
    STATISTIC_SWING,        /* the mean size of the steps from one value to the next */
    STATISTIC_COUNT
};

/* What may be assumed of a feature, whatever the data seem to say. */
enum direction { HIGHER_IS_SAFER = -1, EITHER_DIRECTION = 0, HIGHER_IS_WORSE = 1 };

struct deterioration_feature {
    const char *name; /* in model files */
    enum measure measure;
    enum statistic statistic;
    enum direction direction;
};

enum { DETERIORATION_FEATURES = 126, FEATURE_NEWS2 = DETERIORATION_FEATURES - 1 };

/* A measure's rows are together, and its latest value is the first of them. */
extern const struct deterioration_feature deterioration_feature_rows[DETERIORATION_FEATURES];
extern const struct feature_table deterioration_table;

/* A value is held as a level, so that the features of a million sets fit in memory. */
struct deterioration_features {
    uint8_t levels[DETERIORATION_FEATURES]; /* UNKNOWN_LEVEL if it was not measured */
    uint32_t rejected; /* MEASURE_BITs of those whose latest reading could not be used */
};

/* The nearest level, or UNKNOWN_LEVEL for NAN. */
uint8_t deterioration_level(unsigned feature, double value);
