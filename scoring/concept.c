#include "scoring/concept.h"

#include "parsers/calendar.h"

#define ANSWERS(...) .answers = ((const char *const[]){__VA_ARGS__, NULL})

const struct concept_row concepts[CONCEPT_COUNT] = {
    [CONCEPT_RESP_RATE] = {"resp_rate", "respiration rate", VALUE_QUANTITY, "/min"},
    [CONCEPT_SPO2] = {"spo2", "oxygen saturation", VALUE_QUANTITY, "%"},
    [CONCEPT_ON_OXYGEN] = {"on_oxygen", "air or oxygen", VALUE_WHOLE},
    [CONCEPT_OXYGEN_FLOW] = {"oxygen_flow", "oxygen flow", VALUE_QUANTITY, "L/min"},
    [CONCEPT_FIO2] = {"fio2", "inspired oxygen", VALUE_QUANTITY, "%"},
    [CONCEPT_SYSTOLIC_BP] = {"systolic_bp", "systolic pressure", VALUE_QUANTITY, "mm[Hg]"},
    [CONCEPT_PULSE] = {"pulse", "pulse", VALUE_QUANTITY, "/min"},
    [CONCEPT_TEMPERATURE] = {"temperature", "temperature", VALUE_QUANTITY, "Cel"},
    [CONCEPT_CONSCIOUSNESS] = {"consciousness", "consciousness", VALUE_ANSWER,
                               ANSWERS("A", "C", "V", "P", "U")},
    [CONCEPT_GCS] = {"gcs", "Glasgow coma score", VALUE_WHOLE},

    [CONCEPT_SPO2_SCALE] = {"spo2_scale", "SpO2 scale", VALUE_WHOLE},
    [CONCEPT_PREGNANT] = {"pregnant", "pregnancy", VALUE_WHOLE},
    [CONCEPT_END_OF_LIFE] = {"end_of_life", "end-of-life care", VALUE_WHOLE},
    [CONCEPT_TRIAGE_CATEGORY] = {"triage_category", "triage category", VALUE_WHOLE},
    [CONCEPT_ARRIVAL_MODE] = {"arrival_mode", "mode of arrival", VALUE_ANSWER,
                              ANSWERS("other", "ambulance")},
    [CONCEPT_REFERRAL_SOURCE] = {"referral_source", "source of referral", VALUE_ANSWER,
                                 ANSWERS("other", "gp")},
    [CONCEPT_AGE] = {"age", "age", VALUE_QUANTITY, "a"},
    [CONCEPT_CRP] = {"crp", "CRP", VALUE_QUANTITY, "mg/L"},
    [CONCEPT_EGFR] = {"egfr", "eGFR", VALUE_QUANTITY, "mL/min/{1.73_m2}"},
    [CONCEPT_CREATININE] = {"creatinine", "creatinine", VALUE_QUANTITY, "umol/L"},
    [CONCEPT_UREA] = {"urea", "urea", VALUE_QUANTITY, "mmol/L"},
    [CONCEPT_NEUTROPHILS] = {"neutrophils", "neutrophils", VALUE_QUANTITY, "10*9/L"},
    [CONCEPT_LYMPHOCYTES] = {"lymphocytes", "lymphocytes", VALUE_QUANTITY, "10*9/L"},
    [CONCEPT_SARS_COV_2] = {"sars_cov_2", "SARS-CoV-2 PCR", VALUE_ANSWER,
                            ANSWERS("negative", "positive")},
    [CONCEPT_SYMPTOM_ONSET] = {"symptom_onset", "symptom onset", VALUE_TIME},
    [CONCEPT_HBA1C] = {"hba1c", "HbA1c", VALUE_QUANTITY, "mmol/mol"},
    [CONCEPT_GLUCOSE] = {"glucose", "glucose", VALUE_QUANTITY, "mmol/L"},
    [CONCEPT_NUM_LAB_TESTS] = {"num_lab_tests", "number of laboratory tests", VALUE_WHOLE},
    [CONCEPT_NUM_MEDICATIONS] = {"num_medications", "number of medicines", VALUE_WHOLE},
    [CONCEPT_NUM_DIAGNOSES] = {"num_diagnoses", "number of diagnoses", VALUE_WHOLE},
    [CONCEPT_DOSE_CHANGE_SUM] = {"dose_change_sum", "net change of diabetes doses", VALUE_WHOLE},
    [CONCEPT_MEDICATION_CHANGED] = {"medication_changed", "change of diabetes medicine",
                                    VALUE_WHOLE},
    [CONCEPT_DIABETES_MEDICATION] = {"diabetes_medication", "diabetes medicine", VALUE_WHOLE},
    [CONCEPT_INSULIN] = {"insulin", "insulin", VALUE_ANSWER, ANSWERS("no", "steady", "up", "down")},

    [CONCEPT_PRIOR_ADMISSION] = {"prior_admission", "admission in the past 12 months", VALUE_WHOLE},
    [CONCEPT_NEWS2] = {"news2", "NEWS2", VALUE_WHOLE},
    [CONCEPT_NLR] = {"nlr", "neutrophil-to-lymphocyte ratio", VALUE_QUANTITY},
    [CONCEPT_LENGTH_OF_STAY] = {"length_of_stay", "length of stay", VALUE_WHOLE, "d"},
    [CONCEPT_ACUTE_ADMISSION] = {"acute_admission", "emergency admission", VALUE_WHOLE},
    [CONCEPT_INPATIENT_STAYS] = {"inpatient_stays", "admissions in the past year", VALUE_WHOLE},
    [CONCEPT_EMERGENCY_VISITS] = {"emergency_visits", "emergency visits in the past year",
                                  VALUE_WHOLE},
    [CONCEPT_OUTPATIENT_VISITS] = {"outpatient_visits", "outpatient visits in the past year",
                                   VALUE_WHOLE},
    [CONCEPT_PROCEDURES] = {"procedures", "procedures", VALUE_WHOLE},
    [CONCEPT_CODED_DIAGNOSES] = {"coded_diagnoses", "coded diagnoses", VALUE_WHOLE},
    [CONCEPT_CHARLSON] = {"charlson", "Charlson index, with the weights of 1987", VALUE_WHOLE},
};

const struct rejection_row rejections[REJECTION_COUNT] = {
    [NOT_REJECTED] = {"", ""},
    [REJECTED_UNREADABLE] = {"unreadable", "unreadable"},
    [REJECTED_IMPLAUSIBLE] = {"implausible", "implausible"},
    [REJECTED_UNKNOWN_UNIT] = {"unknown_unit", "in an unknown unit"},
    [REJECTED_NO_UNIT] = {"no_unit", "sent with no unit"},
    [REJECTED_UNOBTAINABLE] = {"unobtainable", "unobtainable or refused"},
    [REJECTED_BAD_TIME] = {"bad_time", "sent with no usable time"},
    [REJECTED_INEXACT] = {"inexact", "given only as a limit"},
};

bool concept_find(struct text name, enum concept *concept)
{
    for (size_t i = 0; i < CONCEPT_COUNT; i++) {
        if (concepts[i].name && text_is_any_case(name, concepts[i].name)) {
            *concept = (enum concept)i;
            return true;
        }
    }
    return false;
}

bool concept_is_vital_sign(enum concept concept)
{
    return (int)concept < VITAL_SIGN_COUNT;
}

bool concept_is_plausible(enum concept concept, int64_t value, int age)
{
    return concept != CONCEPT_RESP_RATE || (age >= 0 && age < 16) || value <= 80 * MILLIONTHS;
}

static const char *answer_name(const char *const *answers, int64_t value)
{
    for (int64_t i = 0; answers[i]; i++) {
        if (i == value)
            return answers[i];
    }
    return "?";
}

void concept_add_value(struct buffer *out, enum concept concept, int64_t value)
{
    switch (concepts[concept].type) {
    case VALUE_QUANTITY:
        buffer_add_decimal(out, value, 6);
        break;
    case VALUE_WHOLE:
        buffer_add_integer(out, value);
        break;
    case VALUE_ANSWER:
        buffer_add_string(out, answer_name(concepts[concept].answers, value));
        break;
    case VALUE_TIME:
        calendar_add_iso(out, value);
        break;
    }
}
