# England's national Maternity Early Warning Score, as two other implementations give it.
# The chart itself was not seen. Check every row against your own chart before you turn this on.
# docs/charts.md explains each key, and docs/models/maternity.md says who is scored.
name: maternity
code: MATERNITY
title: Maternity Early Warning Score

# Unconfirmed: no source was found for its use in labour, or for how long after the birth it
# applies. NEWS2 takes over afterwards.
# The rounding, and leaving out end-of-life care, are acuityd's own.
for: {pregnant: yes, postnatal_days: 28, end_of_life: no}

parameters:
  - input: resp_rate
    round_to: 1
    rows:
      - {to: 6, points: 2}
      - {from: 7, to: 8, points: 1}
      - {from: 9, to: 21, points: 0}
      - {from: 22, to: 24, points: 1}
      - {from: 25, points: 2}

  - input: spo2
    round_to: 1
    rows:
      - {to: 92, points: 2}
      - {from: 93, to: 94, points: 1}
      - {from: 95, points: 0}

  # Unconfirmed: this has one source. The paper's rows end at 34.8, 35.5, 37.2 and 37.5.
  - input: temperature
    round_to: 0.1
    rows:
      - {to: 35.6, points: 2}
      - {from: 35.7, to: 36.1, points: 1}
      - {from: 36.2, to: 37.2, points: 0}
      - {from: 37.3, to: 37.4, points: 1}
      - {from: 37.5, points: 2}

  - input: pulse
    round_to: 1
    tables:
      - when: {hours_since_birth: {under: 48}}  # and in pregnancy
        rows:
          - {to: 62, points: 2}
          - {from: 63, to: 70, points: 1}
          - {from: 71, to: 112, points: 0}
          - {from: 113, to: 121, points: 1}
          - {from: 122, points: 2}
      - when: {hours_since_birth: {from: 48}}
        rows:
          - {to: 50, points: 2}
          - {from: 51, to: 57, points: 1}
          - {from: 58, to: 98, points: 0}
          - {from: 99, to: 107, points: 1}
          - {from: 108, points: 2}

  - input: systolic_bp
    round_to: 1
    rows:
      - {to: 93, points: 2}
      - {from: 94, to: 100, points: 1}
      - {from: 101, to: 135, points: 0}
      - {from: 136, to: 144, points: 1}
      - {from: 145, points: 2}

  - input: diastolic_bp
    round_to: 1
    rows:
      - {to: 56, points: 2}
      - {from: 57, to: 61, points: 1}
      - {from: 62, to: 88, points: 0}
      - {from: 89, to: 96, points: 1}
      - {from: 97, points: 2}

# Unconfirmed: the times have one source. The 12 hours at a low score are acuityd's own.
bands:
  - name: low
    to: 1
    observe_within_minutes: 720
    response: Continue the planned observations
  - name: low-medium
    from: 2
    to: 4
    alert: A
    observe_within_minutes: 30
    response: The midwife in charge and a doctor review within 30 minutes; observe again by then
  - name: medium
    from: 5
    to: 7
    alert: H
    observe_within_minutes: 15
    response: A senior doctor reviews within 15 minutes; observe again by then
  - name: high
    from: 8
    alert: HH
    observe_within_minutes: 0
    response: Review at once; monitor continuously

# The chart's added concerns. Send worry, more pain, bleeding or less urine as `concern`.
# Oxygen counts for 24 hours unless air is charted; `oxygen_carried_hours` changes that.
triggers:
  - input: concern
    one_band_higher_from: 3
    rows:
      - {is: no}
      - {is: [yes, low, medium, high, emergency], band: low-medium}
  - input: consciousness
    one_band_higher_from: 3
    omitted: {is: asleep}
    rows:
      - {is: A}
      - {is: [C, V, P, U], band: low-medium}
  - input: on_oxygen
    one_band_higher_from: 3
    rows:
      - {is: no}
      - {is: yes, band: low-medium}

examples:
  - inputs: {resp_rate: 16, spo2: 98, temperature: 36.8, pulse: 110, systolic_bp: 120,
             diastolic_bp: 75}
    total: 0
    band: low
  - inputs: {resp_rate: 16, spo2: 98, temperature: 36.8, pulse: 110, systolic_bp: 120,
             diastolic_bp: 75, hours_since_birth: 48}
    total: 2
    band: low-medium
  - inputs: {resp_rate: 16, spo2: 98, temperature: 36.8, pulse: 80, systolic_bp: 170,
             diastolic_bp: 115, concern: yes}
    total: 4
    band: medium
