state_dir: state
store: {postgresql: "host=localhost dbname=acuity"}
timezone: UTC
history_since: 2020-01-01
intensive_care_wards: [ICU]
patient_id: {type: MR, authority: GENERAL, link_types: [NH]}
pews: {under_age: 18}
aki:
  reference_intervals: [{under_age: 16, sex: F, low: 20, high: 70}, {high: 110}]
news2: {window_minutes: {pulse: 30}, oxygen_carried_hours: 12}
senders: [{application: MON, device: true, timezone: Etc/GMT-1}]
mapping:
  observations: [{code: C, concept: consciousness, values: {Muddled: C}}]
  fields: {pregnant: {from: ZED-2.1}}
listen: [{address: "127.0.0.1:1", allow: [127.0.0.0/8]}]
destinations:
  - name: pager
    address: 127.0.0.1:2
    scores: [news2, pews]
    alerts: {from: {news2: medium, pews: high}, repeat_minutes: 30, overdue: true, grace_minutes: 5}
    except: {wards: [ICU]}
  - {name: ward, address: 127.0.0.1:3, only: {classes: [I]}, oru: {version: "2.4", lines: {NEWS2_BAND: drop}}}
retention: {messages_days: 60}
