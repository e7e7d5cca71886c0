# acuityd's configuration. `man acuityd.yaml` lists every key.
#
# As it stands, acuityd takes messages from this machine only, and stores scores without sending
# them anywhere. After a change, check it and put it in force with:
#
#   acuityd --check && systemctl reload acuityd
#
# Relative paths start at this file's folder.

state_dir: /var/lib/acuityd

# To survive the loss of a machine, two daemons share a store in PostgreSQL: see docs/failover.md.
#store: {postgresql: "host=db1,db2,db3 dbname=acuityd user=acuityd"}

## The site

# The zone of times that are sent without an offset. The default is the system's.
#timezone: Europe/London

# Admissions are fully known from this day. `acuity import` prints the right value.
#history_since: 2025-01-01

# Which repetition of PID-3 is the patient. The default is the first MR or MRN, else the first.
# Record and national numbers that ADT lists together are linked; link_types names more.
#patient_id: {type: MR, authority: GENERAL, link_types: [CHI]}

# GAPS was built on Manchester triage. Its results carry a caution until you declare that scale.
#triage_scale: manchester

## Messages in

listen:
  - address: 127.0.0.1:2575

  # A listener that other machines can reach needs `allow` or `tls.client_ca`.
  # The user acuityd must be able to read the key.
  #- name: engine
  #  address: 0.0.0.0:2576
  #  allow: [10.1.2.0/24]
  #  tls: {cert: server.pem, key: server.key, client_ca: engines.pem}

# What a sender's messages leave out. Each entry is matched on MSH-3, MSH-4 or both.
#senders:
#  - {application: PIIC, facility: MON, device: true, authority: GENERAL}
#  - {application: LAB, timezone: UTC}

## Results out

#destinations:
#  - name: engine
#    address: engine.example.org:6661
#    tls: {ca: ca.pem, cert: client.pem, key: client.key}
#    scores: [news2, gaps]  # add pews for children, and aki for kidney injury
#    only: {wards: [W7, ED]}
#    oru: {receiving_application: EHR, receiving_facility: GENERAL}

## Local codes

# `acuity inspect` reads a sample of your feed, and drafts this section.
#mapping:
#  observations:
#    - {code: "8", system: EPIC, concept: pulse, unit: /min}
#    - {code: LOC, concept: consciousness, values: {Awake: A, Muddled: C}}
#  fields:
#    referral_source: {from: PV1-14, values: {GP: gp}, default: other}
#  dispositions: {1: home, 2: against advice, 4: died}

## Running it

# The status page, /metrics and /healthz. They hold no patient data.
#http: {address: 127.0.0.1:9575}

# Unless this is set, nothing is ever deleted.
#retention: {messages_days: 90, results_days: 400}
