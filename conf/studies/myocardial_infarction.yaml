# An example for any OMOP export with ICD-10 source values: four common algorithms for a heart attack.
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

# Almost surely cases: coded on four dates, and in a hospital stay.
xspec:
  all_of:
    - {codes: mi, min_count: 4}
    - {codes: mi, visit: inpatient}

# Everyone who could be a case. The others train the model as non-cases.
xsens: {codes: mi}

prevalence: {codes: mi}

exclude: [mi]
