# What fuzz_omop.c asks of its tables: a rule of each kind.
name: Every kind of rule
code_sets:
  mi: {table: condition_occurrence, prefixes: [I21, E87], concept_ids: [1], optional: true}
  drug: {table: drug_exposure, concept_ids: [2], optional: true}
  high: {table: measurement, concept_ids: [3], at_least: 5, unit: ng/L, optional: true}
  above: {table: measurement, concept_ids: [3], above_range: true, optional: true}
algorithms:
  twice: {codes: mi, min_count: 2, within_days: 30}
  admitted: {codes: mi, visit: inpatient, primary: true, min_age: 18, washout_days: 5}
  treated: {codes: mi, with: [{codes: drug, days: [0, 30]}], without: [{codes: above, days: [-9, 0]}]}
  tested: {any_of: [{codes: high, from: 2020-01-01}, {codes: above}], none_of: [{codes: drug}]}
xspec: {codes: mi, min_count: 2}
xsens: {codes: mi}
