# The National Early Warning Score 2. Royal College of Physicians, London, 2017.
# docs/charts.md explains each key.
name: news2
code: NEWS2
title: National Early Warning Score 2
snomed: "1104051000000101"

# Leaving out end-of-life care is acuityd's own rule.
for: {from_age: 16, pregnant: no, end_of_life: no}

# A clinician orders scale 2. It is never inferred from a diagnosis.
settings:
  - input: spo2_scale
    default: 1
    line: {code: NEWS2_SCALE, text: SpO2 scale}

parameters:
  - input: resp_rate
    round_to: 1
    lines: {code: NEWS2_RESP_RATE, text: Respiration points, snomed: "1104301000000104"}
    rows:
      - {to: 8, points: 3}
      - {from: 9, to: 11, points: 1}
      - {from: 12, to: 20, points: 0}
      - {from: 21, to: 24, points: 2}
      - {from: 25, points: 3}

  - input: spo2
    round_to: 1
    lines:
      - when: {spo2_scale: 1}
        code: NEWS2_SPO2
        text: SpO2 points, scale 1
        snomed: "1104311000000102"
      - when: {spo2_scale: 2}
        code: NEWS2_SPO2_SCALE_2
        text: SpO2 points, scale 2
        snomed: "1104321000000108"
    tables:
      - when: {spo2_scale: 1}
        rows:
          - {to: 91, points: 3}
          - {from: 92, to: 93, points: 2}
          - {from: 94, to: 95, points: 1}
          - {from: 96, points: 0}
      - when: {spo2_scale: 2, on_oxygen: no}
        rows:
          - {to: 83, points: 3}
          - {from: 84, to: 85, points: 2}
          - {from: 86, to: 87, points: 1}
          - {from: 88, points: 0}
      - when: {spo2_scale: 2, on_oxygen: yes}
        rows:
          - {to: 83, points: 3}
          - {from: 84, to: 85, points: 2}
          - {from: 86, to: 87, points: 1}
          - {from: 88, to: 92, points: 0}
          - {from: 93, to: 94, points: 1}
          - {from: 95, to: 96, points: 2}
          - {from: 97, points: 3}

  - input: on_oxygen
    lines: {code: NEWS2_ON_OXYGEN, text: Air or oxygen points, snomed: "1104331000000105"}
    rows:
      - {is: no, points: 0}
      - {is: yes, points: 2}

  - input: systolic_bp
    round_to: 1
    lines: {code: NEWS2_SYSTOLIC_BP, text: Systolic pressure points, snomed: "1104341000000101"}
    rows:
      - {to: 90, points: 3}
      - {from: 91, to: 100, points: 2}
      - {from: 101, to: 110, points: 1}
      - {from: 111, to: 219, points: 0}
      - {from: 220, points: 3}

  - input: pulse
    round_to: 1
    lines: {code: NEWS2_PULSE, text: Pulse points, snomed: "1104351000000103"}
    rows:
      - {to: 40, points: 3}
      - {from: 41, to: 50, points: 1}
      - {from: 51, to: 90, points: 0}
      - {from: 91, to: 110, points: 1}
      - {from: 111, to: 130, points: 2}
      - {from: 131, points: 3}

  - input: consciousness
    lines: {code: NEWS2_CONSCIOUSNESS, text: Consciousness points, snomed: "1104361000000100"}
    rows:
      - {is: A, points: 0}
      - {is: [C, V, P, U], points: 3}

  - input: temperature
    round_to: 0.1
    lines: {code: NEWS2_TEMPERATURE, text: Temperature points, snomed: "1104371000000107"}
    rows:
      - {to: 35.0, points: 3}
      - {from: 35.1, to: 36.0, points: 1}
      - {from: 36.1, to: 38.0, points: 0}
      - {from: 38.1, to: 39.0, points: 1}
      - {from: 39.1, points: 2}

# The last band that fits applies.
bands:
  - name: low
    to: 0
    observe_within_minutes: 720
    response: Routine monitoring; observe at least every 12 hours
  - name: low
    from: 1
    to: 4
    observe_within_minutes: 240
    overdue_after_minutes: 360
    response: A registered nurse assesses; observe at least every 4 to 6 hours
  - name: low-medium
    any_parameter_scores: 3
    alert: A
    observe_within_minutes: 60
    response: The medical team reviews and decides on escalation; observe at least hourly
  - name: medium
    from: 5
    to: 6
    alert: H
    observe_within_minutes: 60
    response: Urgent assessment by a clinician; observe at least hourly
  - name: high
    from: 7
    alert: HH
    observe_within_minutes: 0
    response: Emergency assessment by a team with critical care skills; monitor continuously

# The chart gives oxygen 2 points at any flow. This rule is acuityd's own.
escalate_if: [oxygen_rising]

examples:
  - inputs: {resp_rate: 16, spo2: 98, on_oxygen: no, systolic_bp: 125, pulse: 70,
             consciousness: A, temperature: 36.8}
    total: 0
    band: low
  - inputs: {resp_rate: 16, spo2: 98, on_oxygen: no, systolic_bp: 125, pulse: 70,
             consciousness: C, temperature: 36.8}
    total: 3
    band: low-medium
  - inputs: {resp_rate: 22, spo2: 97, spo2_scale: 2, on_oxygen: yes, systolic_bp: 125, pulse: 70,
             consciousness: A, temperature: 36.8}
    total: 7
    band: high
  - inputs: {resp_rate: 22, spo2: 94, on_oxygen: no, systolic_bp: 125, pulse: 112,
             consciousness: A}
    total: 5
    band: medium
