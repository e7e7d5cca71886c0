# The heart attack study of The Book of OHDSI (chapter 16, Clinical Validity): four common algorithms.
# It suits any OMOP export with ICD-10 source values.
#
#   acuity phenotype evaluate myocardial_infarction.yaml --omop DIR
name: Myocardial infarction

code_sets:
  mi: {table: condition_occurrence, prefixes: [I21, I22]}

algorithms:
  any_code: {codes: mi}
  two_codes: {codes: mi, min_count: 2, within_days: 30}
  inpatient: {codes: mi, visit: inpatient}
  inpatient_primary: {codes: mi, visit: inpatient, primary: true}

# Almost surely cases: a code, with one from a hospital stay within 5 days, and codes on four dates
# within 365 days.
xspec:
  codes: mi
  with:
    - {codes: mi, visit: inpatient, days: [0, 5]}
    - {codes: mi, min_count: 4, days: [0, 365]}

# Everyone who could be a case. The others train the model as non-cases.
xsens: {codes: mi}

prevalence: {codes: mi}

exclude: [mi]
