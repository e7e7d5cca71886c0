# How right is the cohort that gets the COVID-19 scores?
#
#   acuity export omop -o omop
#   acuity phenotype evaluate covid.yaml --omop omop
#
# It suits the tables that acuity export omop writes. See phenotypes.md in the manual.
# Unlike the score itself, `live` leaves out a patient of unknown age.
name: Adult inpatients with COVID-19

code_sets:
  positive_pcr:
    builtin: covid # the very test and result that the live scores use
  covid_diagnosis: # COVID-19 with and without a test, and its pneumonia
    table: condition_occurrence
    prefixes: [U07.1, U07.2, J12.82]
    optional: true
  admission:
    table: visit_occurrence
    concept_ids: [9201, 262]

algorithms:
  live: &live # acuityd's own rule
    {codes: positive_pcr, visit: inpatient, min_age: 18}
  diagnosis: &diagnosis
    {codes: covid_diagnosis, visit: inpatient, min_age: 18}
  either:
    any_of: [*live, *diagnosis]
  both:
    all_of: [*live, *diagnosis]

# Only adult inpatients are scored, so only they are judged.
evaluation:
  codes: admission
  min_age: 18

# Almost surely cases: admitted with a positive test, and coded so or positive on another day.
xspec:
  codes: positive_pcr
  visit: inpatient
  any_of:
    - {codes: covid_diagnosis}
    - {codes: positive_pcr, min_count: 2, within_days: 30}

xsens:
  any_of: [{codes: positive_pcr}, {codes: covid_diagnosis}]

prevalence:
  codes: positive_pcr

exclude: [positive_pcr, covid_diagnosis]
