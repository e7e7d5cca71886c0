# How right is the cohort that gets a readmission score?
#
#   acuity export omop -o omop
#   acuity phenotype evaluate diabetes.yaml --omop omop
#
# It suits the tables that acuity export omop writes. See phenotypes.md in the manual.
# It judges people and not stays, so `live` also counts a code first given after the last admission.
name: Inpatients with diabetes

code_sets:
  diabetes:
    builtin: diabetes # the very codes that the live score uses
  admission:
    table: visit_occurrence
    concept_ids: [9201, 262]
  high_hba1c: # 48 mmol/mol (6.5%) or more
    table: measurement
    codes: [hba1c]
    above_range: true
    optional: true
    show_to_reviewers: true

algorithms:
  live: # acuityd's own rule
    all_of: [{codes: admission}, {codes: diabetes}]
  two_dates:
    all_of: [{codes: admission}, {codes: diabetes, min_count: 2}]
  code_or_hba1c:
    codes: admission
    any_of: [{codes: diabetes}, {codes: high_hba1c}]

# Only inpatients are scored, so only they are judged.
evaluation:
  codes: admission

# Almost surely cases: coded at two visits, or admitted because of it. Diagnoses alone define the
# training cohorts, which leaves HbA1c, glucose and medicines for the model to learn from.
xspec:
  any_of:
    - {codes: diabetes, min_count: 2}
    - {codes: diabetes, visit: inpatient, primary: true}

xsens:
  codes: diabetes

prevalence:
  codes: diabetes

exclude: [diabetes]
