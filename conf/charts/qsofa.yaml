# An example of a site's own chart: the quick Sequential Organ Failure Assessment, from secondary
# sources. The original table was not seen. The response and the exclusions are acuityd's own.
# Every set is scored, since acuityd does not know in whom infection is suspected.
name: qsofa
code: QSOFA
title: Quick SOFA
note: For patients in whom infection is suspected. A negative score does not rule out sepsis.
for: {from_age: 16, pregnant: no, end_of_life: no}

parameters:
  - input: resp_rate
    round_to: 1
    rows:
      - {to: 21, points: 0}
      - {from: 22, points: 1}

  - input: systolic_bp
    round_to: 1
    rows:
      - {to: 100, points: 1}
      - {from: 101, points: 0}

  - input: consciousness
    rows:
      - {is: A, points: 0}
      - {is: [C, V, P, U], points: 1}
    or_higher:
      - input: gcs
        rows:
          - {to: 14, points: 1}  # disputed: some give 14 no point
          - {is: 15, points: 0}

bands:
  - {name: negative, to: 1}
  - {name: positive, from: 2, alert: H, response: Assess for sepsis}

examples:
  - inputs: {resp_rate: 16, systolic_bp: 120, consciousness: A}
    total: 0
    band: negative
  - inputs: {resp_rate: 22, systolic_bp: 120, consciousness: A, gcs: 14}
    total: 2
    band: positive
