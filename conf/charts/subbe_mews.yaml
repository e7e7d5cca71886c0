# An example of a site's own chart: the Modified Early Warning Score of Subbe et al.,
# QJM 2001;94:521-526, from secondary sources. The original table was not seen.
# The response and the exclusions are acuityd's own.
name: subbe_mews
code: SUBBE_MEWS
title: Modified Early Warning Score (Subbe)
for: {from_age: 16, pregnant: no, end_of_life: no}

parameters:
  - input: systolic_bp
    round_to: 1
    rows:
      - {to: 70, points: 3}
      - {from: 71, to: 80, points: 2}
      - {from: 81, to: 100, points: 1}
      - {from: 101, to: 199, points: 0}
      - {from: 200, points: 2}

  - input: pulse
    round_to: 1
    rows:
      - {to: 40, points: 2}  # disputed: some give 40 one point
      - {from: 41, to: 50, points: 1}
      - {from: 51, to: 100, points: 0}
      - {from: 101, to: 110, points: 1}
      - {from: 111, to: 129, points: 2}
      - {from: 130, points: 3}

  - input: resp_rate
    round_to: 1
    rows:
      - {to: 8, points: 2}
      - {from: 9, to: 14, points: 0}  # disputed: some give 9 two points
      - {from: 15, to: 20, points: 1}
      - {from: 21, to: 29, points: 2}
      - {from: 30, points: 3}

  - input: temperature
    round_to: 0.1
    rows:
      - {to: 34.9, points: 2}
      - {from: 35.0, to: 38.4, points: 0}  # disputed: some give 35.0 two points
      - {from: 38.5, points: 2}

  # The score has no row for new confusion. Counting it as V is acuityd's own choice.
  - input: consciousness
    rows:
      - {is: A, points: 0}
      - {is: [C, V], points: 1}
      - {is: P, points: 2}
      - {is: U, points: 3}

bands:
  - {name: low, to: 4}
  - {name: high, from: 5, alert: H, response: Ask for a medical review}

examples:
  - inputs: {systolic_bp: 120, pulse: 70, resp_rate: 12, temperature: 37, consciousness: A}
    total: 0
    band: low
  - inputs: {systolic_bp: 95, pulse: 115, resp_rate: 24, temperature: 37, consciousness: A}
    total: 5
    band: high
