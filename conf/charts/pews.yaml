# The National Paediatric Early Warning System. NHS England, 2023. Values are not rounded.
# docs/charts.md explains each key, and docs/models/pews.md says which rules are acuityd's own.
name: pews
code: PEWS
title: National Paediatric Early Warning Score

for:
  under_age: 16
  unknown_age_with: [respiratory_distress, capillary_refill]
  end_of_life: no

parameters:
  - input: resp_rate
    tables:
      - when: {age: {under: 1}}
        rows:
          - {under: 10, points: 4}
          - {from: 10, under: 20, points: 2}
          - {from: 20, under: 30, points: 1}
          - {from: 30, under: 50, points: 0}
          - {from: 50, under: 60, points: 1}
          - {from: 60, under: 70, points: 2}
          - {from: 70, points: 4}
      - when: {age: {from: 1, to: 4}}
        rows:
          - {under: 10, points: 4}
          - {from: 10, under: 20, points: 2}
          - {from: 20, under: 40, points: 0}
          - {from: 40, under: 50, points: 1}
          - {from: 50, under: 60, points: 2}
          - {from: 60, points: 4}
      - when: {age: {from: 5, to: 12}}
        rows:
          - {under: 10, points: 4}
          - {from: 10, under: 15, points: 2}
          - {from: 15, under: 20, points: 1}
          - {from: 20, under: 25, points: 0}
          - {from: 25, under: 40, points: 1}
          - {from: 40, under: 50, points: 2}
          - {from: 50, points: 4}
      - when: {age: {from: 13}}
        rows:
          - {under: 10, points: 4}
          - {from: 10, under: 15, points: 1}
          - {from: 15, under: 25, points: 0}
          - {from: 25, under: 30, points: 1}
          - {from: 30, under: 40, points: 2}
          - {from: 40, points: 4}

  - input: respiratory_distress
    rows:
      - {is: none, points: 0}
      - {is: mild, points: 1}
      - {is: moderate, points: 2}
      - {is: severe, points: 4}

  - input: spo2
    rows:
      - {to: 91, points: 4}
      - {over: 91, under: 95, points: 1}
      - {from: 95, points: 0}

  - input: on_oxygen
    rows:
      - {is: no, points: 0}
      - {is: yes, points: 1}
    or_higher:
      - input: oxygen_flow
        rows:
          - {under: 2, points: 1}
          - {from: 2, under: 6, points: 2}
          - {from: 6, points: 4}
      - input: fio2
        rows:
          - {under: 30, points: 1}
          - {from: 30, under: 50, points: 2}
          - {from: 50, points: 4}
      - input: respiratory_support
        rows:
          - {is: no, points: 0}
          - {is: yes, points: 4}

  - input: pulse
    tables:
      - when: {age: {under: 1}}
        rows:
          - {under: 80, points: 4}
          - {from: 80, under: 90, points: 2}
          - {from: 90, under: 110, points: 1}
          - {from: 110, under: 150, points: 0}
          - {from: 150, under: 170, points: 1}
          - {from: 170, under: 180, points: 2}
          - {from: 180, points: 4}
      - when: {age: {from: 1, to: 4}}
        rows:
          - {under: 60, points: 4}
          - {from: 60, under: 70, points: 2}
          - {from: 70, under: 90, points: 1}
          - {from: 90, under: 140, points: 0}
          - {from: 140, under: 150, points: 1}
          - {from: 150, under: 170, points: 2}
          - {from: 170, points: 4}
      - when: {age: {from: 5, to: 12}}
        rows:
          - {under: 60, points: 4}
          - {from: 60, under: 70, points: 2}
          - {from: 70, under: 80, points: 1}
          - {from: 80, under: 120, points: 0}
          - {from: 120, under: 140, points: 1}
          - {from: 140, under: 160, points: 2}
          - {from: 160, points: 4}
      - when: {age: {from: 13}}
        rows:
          - {under: 50, points: 4}
          - {from: 50, under: 60, points: 2}
          - {from: 60, under: 70, points: 1}
          - {from: 70, under: 100, points: 0}
          - {from: 100, under: 120, points: 1}
          - {from: 120, under: 130, points: 2}
          - {from: 130, points: 4}

  - input: systolic_bp
    omitted:
      - {is: [NCO, U0], points: 0}
      - {is: U4, points: 4}
    tables:
      - when: {age: {under: 1}}
        rows:
          - {under: 50, points: 4}
          - {from: 50, under: 60, points: 2}
          - {from: 60, under: 70, points: 1}
          - {from: 70, under: 90, points: 0}
          - {from: 90, under: 100, points: 1}
          - {from: 100, under: 110, points: 2}
          - {from: 110, points: 4}
      - when: {age: {from: 1, to: 4}}
        rows:
          - {under: 50, points: 4}
          - {from: 50, under: 60, points: 2}
          - {from: 60, under: 80, points: 1}
          - {from: 80, under: 100, points: 0}
          - {from: 100, under: 120, points: 1}
          - {from: 120, under: 130, points: 2}
          - {from: 130, points: 4}
      - when: {age: {from: 5, to: 12}}
        rows:
          - {under: 70, points: 4}
          - {from: 70, under: 80, points: 2}
          - {from: 80, under: 90, points: 1}
          - {from: 90, under: 110, points: 0}
          - {from: 110, under: 120, points: 1}
          - {from: 120, under: 130, points: 2}
          - {from: 130, points: 4}
      - when: {age: {from: 13}}
        rows:
          - {under: 80, points: 4}
          - {from: 80, under: 90, points: 2}
          - {from: 90, under: 100, points: 1}
          - {from: 100, under: 120, points: 0}
          - {from: 120, under: 130, points: 1}
          - {from: 130, under: 140, points: 2}
          - {from: 140, points: 4}

  - input: capillary_refill
    rows:
      - {under: 3, points: 0}
      - {from: 3, points: 2}

bands:
  - name: none
    to: 0
    observe_within_minutes: 720
    response: Continue the planned observations
  - name: low
    from: 1
    to: 4
    observe_within_minutes: 60
    response: Tell the nurse in charge, and agree any medical review; observe again within an hour
  - name: medium
    from: 5
    to: 8
    alert: A
    observe_within_minutes: 30
    response: Medical review within 30 minutes; observe again within 30 minutes, with continuous SpO2
  - name: high
    from: 9
    to: 12
    alert: H
    observe_within_minutes: 30
    response: Medical review within 15 minutes; observe every 30 minutes, and monitor continuously
  - name: emergency
    from: 13
    alert: HH
    observe_within_minutes: 15
    response: Call the emergency team now; observe every 15 minutes, and monitor continuously

triggers:
  - input: consciousness
    expected: yes
    omitted: {is: asleep}
    rows:
      - {is: A}
      - {is: [C, V], band: high}
      - {is: [P, U], band: emergency}
  - input: abnormal_pupils
    rows:
      - {is: no}
      - {is: yes, band: emergency}
  - input: concern
    rows:
      - {is: no}
      - {is: low, band: low}
      - {is: [yes, medium], band: medium}
      - {is: high, band: high}
      - {is: emergency, band: emergency}
  - input: sepsis_suspected
    rows:
      - {is: no}
      - {is: sepsis, band: medium}
      - {is: shock, band: high}
  - input: temperature
    rows:
      - {under: 36, note: The temperature is under 36; consider sepsis}
      - {from: 36, under: 38}
      - {from: 38, note: The temperature is 38 or more; consider sepsis}

examples:
  - inputs: {age: 0, resp_rate: 40, respiratory_distress: none, spo2: 98, on_oxygen: no,
             pulse: 149.6, systolic_bp: NCO, capillary_refill: 2, consciousness: asleep}
    total: 0
    band: none
  - inputs: {age: 3, resp_rate: 52, respiratory_distress: moderate, spo2: 93, on_oxygen: yes,
             oxygen_flow: 2, pulse: 130, systolic_bp: 90, capillary_refill: 2}
    total: 7
    band: medium
  - inputs: {age: 14, resp_rate: 18, respiratory_distress: none, spo2: 98, on_oxygen: yes, fio2: 21,
             respiratory_support: yes, pulse: 80, systolic_bp: 110, capillary_refill: 2,
             consciousness: P}
    total: 4
    band: emergency
