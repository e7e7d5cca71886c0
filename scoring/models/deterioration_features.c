#include "scoring/models/deterioration_features.h"

#include <math.h>

#define SIGN_WINDOWS .recent_hours = 6, .fresh_hours = 7
#define OXYGEN_WINDOWS .recent_hours = 3, .fresh_hours = 13
#define TEST_WINDOWS .recent_hours = 12, .fresh_hours = TEST_HOURS

const struct measure_row measure_rows[MEASURE_COUNT] = {
    [MEASURE_RESP_RATE] = {"respiration rate", "/min", 0, 0.25, 16, CONCEPT_RESP_RATE, SIGN_WINDOWS,
                           true},
    [MEASURE_SPO2] = {"oxygen saturation", "%", 49.2, 0.2, 100, CONCEPT_SPO2, SIGN_WINDOWS, true},
    [MEASURE_SYSTOLIC_BP] = {"systolic pressure", " mmHg", 20, 1, 140, CONCEPT_SYSTOLIC_BP,
                             SIGN_WINDOWS, true},
    [MEASURE_DIASTOLIC_BP] = {"diastolic pressure", " mmHg", 0, 1, 80, CONCEPT_DIASTOLIC_BP,
                              SIGN_WINDOWS},
    [MEASURE_PULSE] = {"pulse", "/min", 0, 1, 70, CONCEPT_PULSE, SIGN_WINDOWS, true},
    [MEASURE_TEMPERATURE] = {"temperature", " C", 30, 0.05, 37, CONCEPT_TEMPERATURE, SIGN_WINDOWS,
                             true},
    [MEASURE_OXYGEN_FLOW] = {"oxygen flow", " L/min", 0, 0.25, 0, CONCEPT_OXYGEN_FLOW,
                             OXYGEN_WINDOWS},
    [MEASURE_FIO2] = {"inspired oxygen", "%", 0, 0.5, 21, CONCEPT_FIO2, OXYGEN_WINDOWS},
    [MEASURE_ON_OXYGEN] = {"on oxygen", "", 0, 0.01, 0, CONCEPT_ON_OXYGEN, OXYGEN_WINDOWS, true},
    [MEASURE_GCS] = {"Glasgow coma score", "", 0, 0.1, 15, CONCEPT_GCS, SIGN_WINDOWS},
    [MEASURE_NOT_ALERT] = {"not alert", "", 0, 0.01, 0, CONCEPT_CONSCIOUSNESS, SIGN_WINDOWS, true},

    [MEASURE_UREA] = {"urea", " mmol/L", 0, 0.2, 5, CONCEPT_UREA, TEST_WINDOWS},
    [MEASURE_CREATININE] = {"creatinine", " umol/L", 0, 4, 70, CONCEPT_CREATININE, TEST_WINDOWS},
    [MEASURE_LACTATE] = {"lactate", " mmol/L", 0, 0.1, 0, CONCEPT_LACTATE, TEST_WINDOWS},
    [MEASURE_BILIRUBIN] = {"bilirubin", " umol/L", 0, 2, 0, CONCEPT_BILIRUBIN, TEST_WINDOWS},
    [MEASURE_WBC] = {"white cells", " x10*9/L", 0, 0.2, 7, CONCEPT_WBC, TEST_WINDOWS},
    [MEASURE_PLATELETS] = {"platelets", " x10*9/L", 0, 3, 275, CONCEPT_PLATELETS, TEST_WINDOWS},
    [MEASURE_PH] = {"pH", "", 6.6, 0.005, 7.4, CONCEPT_PH, TEST_WINDOWS},
    [MEASURE_PACO2] = {"arterial carbon dioxide", " mmHg", 0, 0.5, 40, CONCEPT_PACO2, TEST_WINDOWS},
    [MEASURE_CRP] = {"CRP", " mg/L", 0, 2, 0, CONCEPT_CRP, TEST_WINDOWS},

    [MEASURE_SHOCK_INDEX] = {"shock index (pulse over systolic pressure)", "", .step = 0.01,
                             SIGN_WINDOWS},
    [MEASURE_ROX_INDEX] = {"ROX index (saturation for the oxygen and breathing)", "", .step = 0.2,
                           SIGN_WINDOWS},
    [MEASURE_UREA_TO_CREATININE] = {"ratio of urea to creatinine", "", .step = 1, TEST_WINDOWS},
    [MEASURE_NEWS2] = {"NEWS2", "", .step = 1, SIGN_WINDOWS},
    [MEASURE_AGE] = {"age", "", .step = 1, SIGN_WINDOWS},
};

/* clang-format off */
#define WORSE HIGHER_IS_WORSE
#define SAFER HIGHER_IS_SAFER
#define EITHER EITHER_DIRECTION

#define VITAL_SIGN(name, measure, highest, lowest)                                                 \
    {name, measure, STATISTIC_LATEST},                                                             \
    {name "_mean_6h", measure, STATISTIC_RECENT_MEAN},                                             \
    {name "_mean", measure, STATISTIC_MEAN},                                                       \
    {name "_highest", measure, STATISTIC_HIGHEST, highest},                                        \
    {name "_lowest", measure, STATISTIC_LOWEST, lowest},                                           \
    {name "_trend", measure, STATISTIC_TREND},                                                     \
    {name "_share", measure, STATISTIC_SHARE, SAFER}

#define SPREAD(name, measure) {name "_spread", measure, STATISTIC_SPREAD}
#define SWING(name, measure) {name "_swing", measure, STATISTIC_SWING}

/* A lone test has a change of 0. Were a change free to raise the risk either way, the model would
 * use it to tell that the stay has lasted long enough for a second. */
#define TEST(name, measure, direction, change)                                                     \
    {name, measure, STATISTIC_LATEST, direction},                                                  \
    {name "_mean_12h", measure, STATISTIC_RECENT_MEAN, direction},                                 \
    {name "_highest", measure, STATISTIC_HIGHEST, direction},                                      \
    {name "_lowest", measure, STATISTIC_LOWEST, direction},                                        \
    {name "_change", measure, STATISTIC_CHANGE, change}

const struct deterioration_feature deterioration_feature_rows[] = {
    VITAL_SIGN("resp_rate", MEASURE_RESP_RATE, WORSE, EITHER),
    SPREAD("resp_rate", MEASURE_RESP_RATE),
    SWING("resp_rate", MEASURE_RESP_RATE),
    {"resp_rate_change", MEASURE_RESP_RATE, STATISTIC_CHANGE},
    VITAL_SIGN("spo2", MEASURE_SPO2, EITHER, SAFER),
    SWING("spo2", MEASURE_SPO2),
    VITAL_SIGN("systolic_bp", MEASURE_SYSTOLIC_BP, EITHER, SAFER),
    SPREAD("systolic_bp", MEASURE_SYSTOLIC_BP),
    SWING("systolic_bp", MEASURE_SYSTOLIC_BP),
    VITAL_SIGN("diastolic_bp", MEASURE_DIASTOLIC_BP, EITHER, SAFER),
    SPREAD("diastolic_bp", MEASURE_DIASTOLIC_BP),
    VITAL_SIGN("pulse", MEASURE_PULSE, WORSE, EITHER),
    SPREAD("pulse", MEASURE_PULSE),
    SWING("pulse", MEASURE_PULSE),
    VITAL_SIGN("temperature", MEASURE_TEMPERATURE, WORSE, EITHER),
    SPREAD("temperature", MEASURE_TEMPERATURE),
    {"temperature_highest_6h", MEASURE_TEMPERATURE, STATISTIC_RECENT_HIGHEST, WORSE},
    {"temperature_lowest_6h", MEASURE_TEMPERATURE, STATISTIC_RECENT_LOWEST},
    {"temperature_change", MEASURE_TEMPERATURE, STATISTIC_CHANGE},
    {"oxygen_flow", MEASURE_OXYGEN_FLOW, STATISTIC_LATEST, WORSE},
    {"oxygen_flow_highest", MEASURE_OXYGEN_FLOW, STATISTIC_HIGHEST, WORSE},
    {"oxygen_flow_trend", MEASURE_OXYGEN_FLOW, STATISTIC_TREND, WORSE},
    {"fio2", MEASURE_FIO2, STATISTIC_LATEST, WORSE},
    {"fio2_mean_3h", MEASURE_FIO2, STATISTIC_RECENT_MEAN, WORSE},
    {"fio2_highest", MEASURE_FIO2, STATISTIC_HIGHEST},
    {"fio2_trend", MEASURE_FIO2, STATISTIC_TREND},
    {"fio2_share", MEASURE_FIO2, STATISTIC_SHARE},
    {"fio2_share_6h", MEASURE_FIO2, STATISTIC_RECENT_SHARE},
    {"on_oxygen", MEASURE_ON_OXYGEN, STATISTIC_LATEST, WORSE},
    {"on_oxygen_mean", MEASURE_ON_OXYGEN, STATISTIC_MEAN},
    {"gcs", MEASURE_GCS, STATISTIC_LATEST, SAFER},
    {"gcs_trend", MEASURE_GCS, STATISTIC_TREND, SAFER},
    {"not_alert", MEASURE_NOT_ALERT, STATISTIC_LATEST, WORSE},
    {"not_alert_mean", MEASURE_NOT_ALERT, STATISTIC_MEAN},

    TEST("urea", MEASURE_UREA, EITHER, WORSE),
    TEST("creatinine", MEASURE_CREATININE, EITHER, WORSE),
    TEST("lactate", MEASURE_LACTATE, WORSE, WORSE),
    TEST("bilirubin", MEASURE_BILIRUBIN, WORSE, WORSE),
    TEST("wbc", MEASURE_WBC, EITHER, WORSE),
    TEST("platelets", MEASURE_PLATELETS, EITHER, SAFER),
    TEST("ph", MEASURE_PH, EITHER, SAFER),
    TEST("paco2", MEASURE_PACO2, EITHER, WORSE),
    TEST("crp", MEASURE_CRP, WORSE, WORSE),

    {"shock_index", MEASURE_SHOCK_INDEX, STATISTIC_LATEST, WORSE},
    {"shock_index_highest", MEASURE_SHOCK_INDEX, STATISTIC_HIGHEST, WORSE},
    {"shock_index_lowest", MEASURE_SHOCK_INDEX, STATISTIC_LOWEST},
    {"rox_index", MEASURE_ROX_INDEX, STATISTIC_LATEST, SAFER},
    {"rox_index_mean_6h", MEASURE_ROX_INDEX, STATISTIC_RECENT_MEAN, SAFER},
    {"rox_index_mean", MEASURE_ROX_INDEX, STATISTIC_MEAN},
    {"rox_index_highest", MEASURE_ROX_INDEX, STATISTIC_HIGHEST},
    {"rox_index_lowest_6h", MEASURE_ROX_INDEX, STATISTIC_RECENT_LOWEST, SAFER},
    {"urea_to_creatinine", MEASURE_UREA_TO_CREATININE, STATISTIC_LATEST},
    {"age", MEASURE_AGE, STATISTIC_LATEST},
    [FEATURE_NEWS2] = {"news2", MEASURE_NEWS2, STATISTIC_LATEST, WORSE},
};
/* clang-format on */

struct scale {
    double least, step;
};

static inline struct scale scale_of(unsigned feature)
{
    const struct deterioration_feature *row = &deterioration_feature_rows[feature];
    const struct measure_row *measure = &measure_rows[row->measure];

    switch (row->statistic) {
    case STATISTIC_TREND:
    case STATISTIC_CHANGE:
        return (struct scale){-(LEVEL_COUNT / 2.0 - 1) * measure->step, measure->step};
    case STATISTIC_SHARE:
    case STATISTIC_RECENT_SHARE:
        return (struct scale){0, 1};
    case STATISTIC_SPREAD:
    case STATISTIC_SWING:
        return (struct scale){0, measure->step / 4};
    default:
        return (struct scale){measure->least, measure->step};
    }
}

uint8_t deterioration_level(unsigned feature, double value)
{
    if (isnan(value))
        return UNKNOWN_LEVEL;

    struct scale scale = scale_of(feature);
    double level = 1.5 + (value - scale.least) / scale.step;

    return (uint8_t)GREATER(LESSER(level, LEVEL_COUNT - 1), 1);
}

static double level_value(unsigned feature, uint8_t level)
{
    struct scale scale = scale_of(feature);

    return rounded(scale.least + (level - 1) * scale.step);
}

static const char *name_of(unsigned feature)
{
    return deterioration_feature_rows[feature].name;
}

const struct feature_table deterioration_table = {DETERIORATION_FEATURES, DETERIORATION_FEATURES,
                                                  name_of, level_value};
