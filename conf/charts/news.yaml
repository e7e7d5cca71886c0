# The first National Early Warning Score. Royal College of Physicians, London, 2012.
# It gives no results of its own: GAPS was built on it, and takes its points.
name: news
code: NEWS
title: National Early Warning Score
for: {from_age: 16}

parameters:
  - input: resp_rate
    round_to: 1
    rows:
      - {to: 8, points: 3}
      - {from: 9, to: 11, points: 1}
      - {from: 12, to: 20, points: 0}
      - {from: 21, to: 24, points: 2}
      - {from: 25, points: 3}

  - input: spo2
    round_to: 1
    rows:
      - {to: 91, points: 3}
      - {from: 92, to: 93, points: 2}
      - {from: 94, to: 95, points: 1}
      - {from: 96, points: 0}

  - input: on_oxygen
    rows:
      - {is: no, points: 0}
      - {is: yes, points: 2}

  - input: systolic_bp
    round_to: 1
    rows:
      - {to: 90, points: 3}
      - {from: 91, to: 100, points: 2}
      - {from: 101, to: 110, points: 1}
      - {from: 111, to: 219, points: 0}
      - {from: 220, points: 3}

  - input: pulse
    round_to: 1
    rows:
      - {to: 40, points: 3}
      - {from: 41, to: 50, points: 1}
      - {from: 51, to: 90, points: 0}
      - {from: 91, to: 110, points: 1}
      - {from: 111, to: 130, points: 2}
      - {from: 131, points: 3}

  # This chart has no row for new confusion.
  - input: consciousness
    rows:
      - {is: [A, C], points: 0}
      - {is: [V, P, U], points: 3}

  - input: temperature
    round_to: 0.1
    rows:
      - {to: 35.0, points: 3}
      - {from: 35.1, to: 36.0, points: 1}
      - {from: 36.1, to: 38.0, points: 0}
      - {from: 38.1, to: 39.0, points: 1}
      - {from: 39.1, points: 2}

bands:
  - {name: low, to: 4}
  - {name: medium, any_parameter_scores: 3, alert: H}
  - {name: medium, from: 5, to: 6, alert: H}
  - {name: high, from: 7, alert: HH}

examples:
  - inputs: {resp_rate: 22, spo2: 94, on_oxygen: yes, systolic_bp: 125, pulse: 70,
             consciousness: C, temperature: 36.8}
    total: 5
    band: medium
