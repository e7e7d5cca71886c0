"""The example alert rules, under promtool: each stays silent when all is well, and fires for its
own fault and no other."""

import csv
import json
import re
import shutil
import subprocess

import pytest
import yaml

from programs import ROOT

RULES = ROOT / "conf/alerts.yml"
ALERTS = [rule["alert"] for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]]

ADVICE = {row["name"]: row["advice"]
          for row in csv.DictReader((ROOT / "conf/problems.csv").read_text().splitlines())}
JUDGED = ["ObservationsUnscored", "ScoreIncomplete", "ClockAhead", "ReadingsAfterDischarge",
          "ReadingsAfterDeath", "PatientUnmatched", "NationalNumberShared", "BirthDateConflict",
          "PregnancyDoubtful", "OverdueAlertsHeld", "ChartUnsent", "ClockBehind",
          "AlertSkipped"]  # by the daemon, whose word the rule takes
LASTING = {"NoActiveDaemon": 3, "NoStandby": 6, "ConfigurationsDiffer": 16,
           "ReplicationAsynchronous": 6, "MessagesLost": 1}  # the same, after so many minutes

HEALTHY = dict.fromkeys([*JUDGED, *LASTING], 0) | {
    "up": 1, "store_failing": 0, "feed_quiet": 0, "queue_oldest_seconds": 299, "queue_waiting": 5,
    "queue_configured": 1, "queue_parked": 0, "store_quarantined_total": 1, "code_stopped": 0,
    "destination_failing": 0, "recently_complete_ratio": 0.9, "store_refused_total": 7,
    "destination_refusing": 0, "rebuilds_abandoned": 0,
    "store_damaged_rows": 0, "store_bytes": 79, "store_limit_bytes": 100,
    "store_blocked_seconds": 599, "disk_free_bytes": 11, "disk_bytes": 100,
    "feed_certificate_expiry_timestamp_seconds": 32 * 86400, "reload_refused": 0,
    "destination_certificate_expiry_timestamp_seconds": 32 * 86400}

FAULTS = [  # what changes after a healthy spell, and for how many minutes
    (None, {}, 20),
    (None, {"up": 0, "destination_failing": 1}, 1),
    (None, {"recently_complete_ratio": 0.7}, 75),
    ("AcuitydDown", {"up": 0}, 3),
    ("AcuitydDown", {"up": "stale"}, 3),
    ("StoreFailing", {"store_failing": 1}, 1),
    ("FeedQuiet", {"feed_quiet": 1}, 1),
    ("DeliveryLate", {"queue_oldest_seconds": 301}, 1),
    ("MessageQuarantined", {"store_quarantined_total": 2}, 5),
    ("DestinationFailing", {"destination_failing": 1}, 3),
    ("ResultsParked", {"queue_parked": 1}, 1),
    ("QueueUnclaimed", {"queue_configured": 0, "queue_oldest_seconds": 9999}, 1),
    ("CodeStopped", {"code_stopped": 1}, 1),
    ("CompletenessDropped", {"recently_complete_ratio": 0.3}, 75),
    *((name, {name: 1}, 1) for name in JUDGED),
    *((name, {name: 1}, minutes) for name, minutes in LASTING.items()),
    (None, {"NoStandby": 1, "ConfigurationsDiffer": 1}, 2),
    ("DestinationRefusing", {"destination_refusing": 1}, 1),
    ("RebuildAbandoned", {"rebuilds_abandoned": 1}, 1),
    ("MessagesRefused", {"store_refused_total": 8}, 5),
    (None, {"store_refused_total": 8}, 62),
    ("StoreDamaged", {"store_damaged_rows": 1}, 1),
    ("StoreNearLimit", {"store_bytes": 81}, 1),
    ("StoreReaderBlocking", {"store_blocked_seconds": 601}, 1),
    ("DiskLow", {"disk_free_bytes": 9}, 1),
    ("CertificateExpiring", {"feed_certificate_expiry_timestamp_seconds": 29 * 86400}, 1),
    ("CertificateExpiring", {"destination_certificate_expiry_timestamp_seconds": 86400}, 1),
    ("ReloadRefused", {"reload_refused": 1}, 1),
]


def promtool(*arguments, stdin=""):
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    done = subprocess.run(["promtool", *map(str, arguments)], input=stdin, capture_output=True,
                          text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def series_of(name):
    if name in JUDGED or name in LASTING:
        return f'acuityd_problem{{job="acuityd",name="{name}"}}'
    return ("up" if name == "up" else f"acuityd_{name}") + '{job="acuityd"}'


def scenario(alert, changes, minutes):
    healthy = 2 * minutes + 5
    series = [{"series": series_of(name),
               "values": f"{value}x{healthy}" + f" {changes.get(name, value)}" * minutes}
              for name, value in HEALTHY.items()]
    firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
    return {"interval": "1m", "input_series": series, "promql_expr_test": [
        {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
         "eval_time": f"{healthy + minutes}m", "exp_samples": firing}]}


def test_each_rule_fires_for_its_own_fault_alone(tmp_path):
    assert {alert for alert, _, _ in FAULTS} == {None, *ALERTS}
    promtool("check", "rules", RULES)
    (tmp_path / "tests.yml").write_text(json.dumps(
        {"rule_files": [str(RULES)], "tests": [scenario(*fault) for fault in FAULTS]}))
    promtool("test", "rules", tmp_path / "tests.yml")


def test_each_has_advice_and_the_manual_says_when_it_is_raised():
    manual = (ROOT / "docs/monitoring.md").read_text()
    listed = re.findall(r"\w+", " ".join(re.findall(r"(?m)^\| (`[A-Z].*?) \|", manual)))
    assert sorted(listed) == sorted(ADVICE) == sorted(ALERTS)
    assert all(ADVICE.values()) and "(../conf/problems.csv)" in manual


def test_every_problem_that_the_code_raises_has_advice():
    code = "".join(path.read_text() for folder in ("health", "daemon", "cli", "scoring/feed_check")
                   for path in (ROOT / folder).rglob("*.c"))
    raised = set(re.findall(r'"((?:[A-Z][a-z]+){2,})",\s', code))
    assert raised == set(ADVICE) - {"CompletenessDropped"}
