# The configuration of fuzz_engine.c. Nothing connects to the destination.
timezone: Europe/London
history_since: 2020-01-01
charts: [../../conf/charts/news.yaml]
destinations:
  - name: all
    address: 127.0.0.1:1
    send_incomplete: always
    scores: [news2, news, gaps, covid_3d_news2, covid_3d, covid_14d_news2, covid_14d, readmission]
mapping:
  observations:
    - {code: R, concept: resp_rate}
    - {code: S, concept: spo2}
    - {code: O, concept: on_oxygen}
    - {code: B, concept: blood_pressure}
    - {code: P, concept: pulse}
    - {code: T, concept: temperature}
    - {code: C, concept: consciousness, values: {Muddled: C}}
    - {code: G, concept: gcs}
    - {code: Q, concept: spo2_scale}
    - {code: E, concept: end_of_life}
  fields:
    referral_source: {from: PV1-14, values: {GP: gp}, default: other}
    triage_category: {from: ZED-1}
    pregnant: {from: ZED-2.1}
