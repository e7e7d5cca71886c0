# The invented hospital that feed.hl7 comes from.
timezone: UTC
history_since: 2020-01-01
triage_scale: manchester
mapping:
  fields:
    referral_source: {from: PV1-14, values: {GP: gp}, default: other}
