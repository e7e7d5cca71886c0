# Example Prometheus alert rules, for a scrape job named acuityd.
# problems.csv, beside this file, says what to do when each one fires.
groups:
  - name: acuityd
    rules:
      - alert: AcuitydDown
        expr: up{job="acuityd"} == 0 or absent(up{job="acuityd"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "acuityd does not answer, so no patient is being scored."}

      - alert: StoreFailing
        expr: acuityd_store_failing == 1
        labels: {severity: critical}
        annotations: {summary: "acuityd cannot store messages, so it acknowledges none."}

      - alert: NoActiveDaemon
        expr: acuityd_problem{name="NoActiveDaemon"} == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No acuityd is active, so no patient is being scored."}

      - alert: NoStandby
        expr: acuityd_problem{name="NoStandby"} == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "No acuityd is ready to take over."}

      - alert: ConfigurationsDiffer
        expr: acuityd_problem{name="ConfigurationsDiffer"} == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The daemons have different configurations."}

      - alert: ReplicationAsynchronous
        expr: acuityd_problem{name="ReplicationAsynchronous"} == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A failover of PostgreSQL could lose acknowledged messages."}

      - alert: MessagesLost
        expr: acuityd_problem{name="MessagesLost"} == 1
        labels: {severity: critical}
        annotations: {summary: "PostgreSQL has lost acknowledged messages."}

      - alert: FeedQuiet
        expr: acuityd_feed_quiet == 1
        labels: {severity: critical}
        annotations: {summary: "No messages are arriving on {{ $labels.feed }}."}

      - alert: DeliveryLate
        expr: acuityd_queue_oldest_seconds > 300 and acuityd_queue_configured == 1
        labels: {severity: critical}
        annotations: {summary: "Results for {{ $labels.destination }} are over 5 minutes late."}

      - alert: DestinationRefusing
        expr: acuityd_destination_refusing == 1
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.destination }} refuses every result."}

      - alert: ObservationsUnscored
        expr: acuityd_problem{name="ObservationsUnscored"} == 1
        labels: {severity: critical}
        annotations: {summary: "Vital signs are arriving and giving no score."}

      - alert: ReadingsAfterDeath
        expr: acuityd_problem{name="ReadingsAfterDeath"} == 1
        labels: {severity: critical}
        annotations: {summary: "Readings are arriving for a patient recorded as dead."}

      - alert: MessageQuarantined
        expr: increase(acuityd_store_quarantined_total[1d]) > 0
        labels: {severity: critical}
        annotations: {summary: "A message crashed acuityd, and was set aside unscored."}

      - alert: DestinationFailing
        expr: acuityd_destination_failing == 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.destination }} cannot be reached or does not reply."}

      - alert: ResultsParked
        expr: acuityd_queue_parked > 0
        labels: {severity: warning}
        annotations: {summary: "Results that {{ $labels.destination }} refused are parked."}

      - alert: QueueUnclaimed
        expr: acuityd_queue_waiting > 0 and acuityd_queue_configured == 0
        labels: {severity: warning}
        annotations: {summary: "Results wait for {{ $labels.destination }}."}

      - alert: CodeStopped
        expr: acuityd_code_stopped == 1
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.code }} ({{ $labels.input }}) has stopped arriving."}

      - alert: CompletenessDropped
        expr: >-
          avg_over_time(acuityd_recently_complete_ratio[1h])
          < avg_over_time(acuityd_recently_complete_ratio[7d]) - 0.25
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Far fewer {{ $labels.score }} results are complete than usual."}

      - alert: ChartUnsent
        expr: acuityd_problem{name="ChartUnsent"} == 1
        labels: {severity: warning}
        annotations: {summary: "Children's or mothers' results escalate, and go to no destination."}

      - alert: ScoreIncomplete
        expr: acuityd_problem{name="ScoreIncomplete"} == 1
        labels: {severity: warning}
        annotations: {summary: "Most of a score's results are incomplete."}

      - alert: ClockAhead
        expr: acuityd_problem{name="ClockAhead"} == 1
        labels: {severity: warning}
        annotations: {summary: "A sender's clock is ahead. The status page names it."}

      - alert: ClockBehind
        expr: acuityd_problem{name="ClockBehind"} == 1
        labels: {severity: warning}
        annotations: {summary: "A sender's clock is slow, or its messages are late. The status page names it."}

      - alert: ReadingsAfterDischarge
        expr: acuityd_problem{name="ReadingsAfterDischarge"} == 1
        labels: {severity: warning}
        annotations: {summary: "Readings are arriving for a discharged patient."}

      - alert: PatientUnmatched
        expr: acuityd_problem{name="PatientUnmatched"} == 1
        labels: {severity: warning}
        annotations: {summary: "Readings are arriving for a patient whom ADT has not named."}

      - alert: NationalNumberShared
        expr: acuityd_problem{name="NationalNumberShared"} == 1
        labels: {severity: warning}
        annotations: {summary: "Two records share one national number."}

      - alert: PregnancyDoubtful
        expr: acuityd_problem{name="PregnancyDoubtful"} == 1
        labels: {severity: warning}
        annotations: {summary: "A pregnancy was recorded for a man, or outside the ages of 8 to 60."}

      - alert: OverdueAlertsHeld
        expr: acuityd_problem{name="OverdueAlertsHeld"} == 1
        labels: {severity: warning}
        annotations: {summary: "No observations are coming, so overdue alerts are held."}

      - alert: AlertSkipped
        expr: acuityd_problem{name="AlertSkipped"} == 1
        labels: {severity: critical}
        annotations: {summary: "A patient's alerts could not be worked out."}

      - alert: RebuildAbandoned
        expr: acuityd_rebuilds_abandoned > 0
        labels: {severity: warning}
        annotations: {summary: "A patient's scores could not be worked out again."}

      - alert: BirthDateConflict
        expr: acuityd_problem{name="BirthDateConflict"} == 1
        labels: {severity: warning}
        annotations: {summary: "A message gave a birth date that is not the patient's."}

      - alert: MessagesRefused
        expr: increase(acuityd_store_refused_total[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: "acuityd has answered messages with an error."}

      - alert: StoreDamaged
        expr: acuityd_store_damaged_rows > 0
        labels: {severity: critical}
        annotations:
          summary: "Rows of the store are damaged, so a patient who needs one is not scored."

      - alert: StoreNearLimit
        expr: acuityd_store_bytes > 0.8 * acuityd_store_limit_bytes
        labels: {severity: warning}
        annotations:
          summary: "The store is near the largest size that it may have."

      - alert: StoreReaderBlocking
        expr: acuityd_store_blocked_seconds > 600
        labels: {severity: warning}
        annotations:
          summary: "A reader keeps the store's log from being emptied."

      - alert: DiskLow
        expr: acuityd_disk_free_bytes < 0.1 * acuityd_disk_bytes
        labels: {severity: warning}
        annotations: {summary: "Under 10% of the store's disk is left."}

      - alert: CertificateExpiring
        expr: >-
          acuityd_feed_certificate_expiry_timestamp_seconds - time() < 30 * 86400
          or acuityd_destination_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        labels: {severity: warning}
        annotations: {summary: "A certificate of acuityd's expires within 30 days."}

      - alert: ReloadRefused
        expr: acuityd_reload_refused == 1
        labels: {severity: warning}
        annotations: {summary: "acuityd refused its configuration file, and would not restart."}
