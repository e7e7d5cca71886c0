"""The status page, /metrics, /healthz and acuity status, on a running daemon."""

import contextlib
import http.client
import itertools
import json
import math
import os
import re
import resource
import select
import shutil
import socket
import time
from datetime import datetime, timezone

import pytest

from certificates import identity
from daemon import HOST, PATIENCE, Daemon, Destination, ack, field, frame, free_port, wait_until
from messages import NORMAL, START, adt, oru, pid, pv1, score, segment
from programs import ROOT, public
from test_alerts import ADVICE, ALERTS, RULES, promtool

SITE = {"history_since": "2020-01-01",
        "mapping": {"fields": {"referral_source": {"default": "other"}}}}


class Watched(Daemon):
    def __init__(self, folder, config=None, **more):
        self.http_port = free_port()
        super().__init__(folder, config, **more)

    def configure(self, config):
        super().configure({"http": {"address": f"{HOST}:{self.http_port}"}} | config)

    def get(self, path, method="GET", expect=200, source=HOST):
        web = http.client.HTTPConnection(HOST, self.http_port, PATIENCE, (source, 0))
        try:
            web.request(method, path)
            response = web.getresponse()
            assert response.status == expect
            return response.read().decode()
        finally:
            web.close()

    def limit(self, kind, soft):
        """Sets one of the process's resource limits, and returns what it was."""
        _, hard = resource.prlimit(self.process.pid, kind)
        return resource.prlimit(self.process.pid, kind, (soft, hard))

    def status(self):
        return json.loads(self.get("/status.json"))

    def problems(self):
        """DiskLow is left out, since it depends on the machine."""
        problems = self.status()["problems"]
        names = {problem["name"] for problem in problems}
        assert names <= set(ALERTS)
        assert all(problem["advice"] == ADVICE[problem["name"]] for problem in problems)
        return names - {"DiskLow"}

    def metrics(self):
        lines = (line.rsplit(" ", 1) for line in self.get("/metrics").splitlines())
        return {name.removeprefix("acuityd_"): float(value)
                for name, value in lines if not name.startswith("#")}

    def everything_shown(self):
        return "\n".join([self.log(), self.acuity("status").stdout,
                          *map(self.get, ["/", "/metrics", "/status.json", "/healthz"])])


def minutes_ago(minutes):
    return int((datetime.now(timezone.utc) - START).total_seconds() // 60) - minutes


def attendance(number, ago, triage=None, ward="ED", born="19580412", **readings):
    who, visit = pid(f"90{number}", born), pv1(f"E{number}", "E", ward)
    arrival = adt("A04", minutes_ago(ago), segment("PV2", {38: "A"}), who=who, visit=visit)
    if not triage:
        return [arrival]
    return [arrival, oru(minutes_ago(ago - 1), NORMAL | {"triage_category": triage} | readings,
                         who=who, visit=visit)]


def unmapped(code, patient="1001", at=0):
    return oru(at, {}, f"OBX|1|NM|{code}||5||||||F", who=pid(patient), visit=pv1(f"V{patient}"))


def test_the_four_views_agree_with_what_was_sent(tmp_path):
    feed = [adt("A01", 0), oru(5, NORMAL), oru(200, NORMAL | {"pulse": None}), adt("A60", 201)]
    with Destination() as ward, Watched(tmp_path, {"listen": [{"name": "ehr"}],
                                                   "destinations": [ward.config()]}) as daemon:
        daemon.feed(feed + feed[:1])
        wait_until(lambda: daemon.status()["destinations"][0]["delivered"] == 2)
        assert not daemon.problems()
        assert daemon.get("/healthz").split("\n")[0] == daemon.status()["state"]
        assert daemon.metrics().items() >= {
            'feed_messages_total{feed="ehr",outcome="applied"}': 3,
            'feed_messages_total{feed="ehr",outcome="ignored"}': 1,
            'feed_messages_total{feed="ehr",outcome="resent"}': 1,
            'results_total{score="news2",status="complete"}': 1,
            'recently_complete_ratio{score="news2"}': 0.5,
            'missing_inputs_total{score="news2",input="pulse"}': 1,
            'code_messages_total{input="pulse",code="8867-4"}': 1,
            'queue_waiting{destination="ward"}': 0, "store_messages_total": 4,
            "disk_bytes": shutil.disk_usage(tmp_path).total}.items()
        printed = json.loads(daemon.acuity("status", "--json").stdout)
        assert printed["scores"] == daemon.status()["scores"]
        assert re.search(r"news2 +1 +1 +0 +0 +50%", daemon.acuity("status").stdout)


def test_promtool_accepts_the_metrics_and_the_rules_and_manual_name_real_ones(tmp_path):
    odd_name = 'a "b" \\c é'
    with Destination() as ward, Watched(tmp_path, {
            "listen": [{"name": odd_name}, {"address": f"{HOST}:0", "tls": identity()}],
            "destinations": [ward.config()]}) as daemon:
        for number in range(3):
            daemon.feed(attendance(number, 30, 2, pulse=None, ward='E"D\\E\\\\X0A\\'))
        daemon.feed([unmapped("X1^^L")])
        metrics = daemon.get("/metrics")
    samples = [line.rsplit(" ", 1)[0] for line in metrics.splitlines() if line[0] != "#"]
    assert len(samples) == len(set(samples))
    names = set(re.findall(r"# TYPE acuityd_(\w+)", metrics))
    assert set(re.findall(r"acuityd_(\w+)", RULES.read_text())) <= names
    listed = (ROOT / "docs/monitoring.md").read_text().split("## Metrics")[1]
    assert names <= set(re.findall(r"`(\w+)`", listed))
    promtool("check", "metrics", stdin=metrics)


def test_a_quiet_feed_shows_until_a_message_comes(tmp_path):
    with Watched(tmp_path, {"monitoring": {"feed_quiet_minutes": 0.01}}) as daemon:
        wait_until(lambda: daemon.problems() == {"FeedQuiet"})
        assert "FeedQuiet" in daemon.get("/healthz")
        assert "FeedQuiet" in daemon.acuity("status", "--check", status=1).stdout
        minutes = itertools.count()
        wait_until(lambda: daemon.feed([adt("A08", next(minutes))]) or not daemon.problems())


def test_a_code_that_an_upgrade_replaced_shows_also_after_a_restart(tmp_path):
    config = {"monitoring": {"code_quiet_minutes": 0.01}}
    before = [oru(at * 70, NORMAL | {"gcs": 15 if at < 3 else None}) for at in range(120)]
    after = [oru(at * 70, NORMAL | {"pulse": None}, "OBX|9|NM|HR^Pulse^L||70||||||F")
             for at in range(120, 240)]
    with Watched(tmp_path, config) as daemon:
        daemon.feed(before)
    with daemon:
        assert not daemon.problems()
        daemon.feed(after)
        wait_until(lambda: daemon.problems() == {"CodeStopped", "ScoreIncomplete"})
        status = daemon.status()
        assert [row["code"] for row in status["codes"] if row["stopped"]] == ["8867-4"]
        assert [(row["code"], row["values"]) for row in status["unmapped"]] == [("HR", 120)]
        daemon.feed([oru(20000, NORMAL)])
        assert "CodeStopped" not in daemon.problems()
    remembered = daemon.state_dir / "codes-seen"
    remembered.write_bytes(remembered.read_bytes()[:-9])
    with daemon:
        assert daemon.status()["codes"] == []


def test_unmapped_codes_are_bounded_and_never_name_a_patient(tmp_path):
    with Watched(tmp_path) as daemon:
        slipped = ["SAMPLE^ALEX", "sample", "X^Y^ALEX", "MRN7654321", "19580412", "Lives alone",
                   "5550123"]
        daemon.feed([unmapped(code, "7654321", at) for at in range(3) for code in slipped])
        shown = daemon.everything_shown().lower()
        assert not re.search("sample|alex|7654321|19580412|alone|5550123", shown)
        assert [row["values"] for row in daemon.status()["unmapped"]] == [21]
        daemon.feed([unmapped("Peak flow^^L", patient) for patient in ("1", "2", "3")])
        assert daemon.metrics()['unmapped_values_total{code="Peak flow",system="L"}'] == 3
        daemon.feed([unmapped(f"C{number}x") for number in range(250)])
        codes = [row["code"] for row in daemon.status()["unmapped"]]
        assert len(codes) == 200 and "C249x" in codes


def test_one_patients_name_in_the_ward_field_is_not_shown(tmp_path):
    with Watched(tmp_path) as daemon:
        daemon.feed([*attendance(1, 5, ward="SAMPLE"), *attendance(2, 5, ward="Fell at home"),
                     *(each for number in (3, 4, 5) for each in attendance(number, 5))])
        assert "SAMPLE" not in daemon.everything_shown()
        assert {name: count for name, count in daemon.metrics().items()
                if re.match("emergency_(overall_)?waiting", name)} == {
            'emergency_waiting{facility="GENERAL",department="ED"}': 3,
            'emergency_waiting{facility="",department="(all the others)"}': 1,
            "emergency_overall_waiting": 5}


def test_troubles_with_delivery_show_also_with_the_daemon_stopped(tmp_path):
    def refuse(link, text):
        link.write(ack(text, "AE", field(text, "MSH", 10) + "|no bed for SAMPLE"))

    with Destination(refuse) as ward, Destination(listening=False) as down:
        refusing = ward.config(attempts_before_parking=1)
        with Watched(tmp_path, {"destinations": [refusing, down.config("down")]}) as daemon:
            daemon.feed([oru(0, NORMAL)])
            wait_until(lambda: daemon.problems() == {"ResultsParked", "DestinationFailing"})
            wait_until(lambda: daemon.metrics()['queue_oldest_seconds{destination="down"}'] >= 1)
            for shown in daemon.get("/"), daemon.acuity("status").stdout:
                assert f"down at {HOST}:{down.port}" in shown and "Connection refused" in shown
                assert "Results waiting: 1." in shown and "safe on disk" in shown
            assert "SAMPLE" not in daemon.everything_shown()
            daemon.reload({"destinations": [refusing]})
            assert daemon.problems() == {"ResultsParked", "QueueUnclaimed"}
    status = json.loads(daemon.acuity("status", "--json").stdout)
    assert status["state"] == "stopped" and status["store"]["messages"] == 1
    assert sorted((row["destination"], row["waiting"], row["parked"])
                  for row in status["queues"]) == [("down (removed)", 1, 0), ("ward", 0, 1)]
    assert "AcuitydDown" in daemon.acuity("status", "--check", status=1).stdout


def test_conflicts_refusals_reloads_and_certificates_show(tmp_path):
    with Watched(tmp_path) as daemon, daemon.connect() as link:
        daemon.feed([adt("A01", 0), oru(5, NORMAL, who=pid(born="19990101"))])
        assert daemon.problems() == {"BirthDateConflict"}
        link.ask("not HL7")
        daemon.reload({"listen": [{"tls": identity("expiring")}]})
        daemon.reload({"no_such_key": 1})
        assert daemon.problems() == {"BirthDateConflict", "MessagesRefused", "ReloadRefused",
                                     "CertificateExpiring"}


def test_healthz_fails_while_messages_cannot_be_stored(tmp_path):
    with Watched(tmp_path) as daemon:
        def is_answered():
            with daemon.connect() as link:
                return link.ask(adt("A08", 0, "NTE|1||" + "x" * 100_000))

        limits = daemon.limit(resource.RLIMIT_FSIZE, 50_000)
        assert not is_answered()
        assert "StoreFailing" in daemon.get("/healthz", expect=503)
        assert daemon.metrics()["store_failing"] == 1
        daemon.limit(resource.RLIMIT_FSIZE, limits[0])
        wait_until(is_answered)
        assert "StoreFailing" not in daemon.get("/healthz")


def test_the_server_follows_its_settings_and_outlasts_bad_requests(tmp_path):
    with Watched(tmp_path) as daemon:
        daemon.get("/absent", expect=404)
        daemon.get("/", "POST", expect=405)
        assert daemon.get("/", "HEAD") == ""
        with socket.create_connection((HOST, daemon.http_port)) as stalled:
            stalled.sendall(b"GET /met")
            with socket.create_connection((HOST, daemon.http_port)) as mistaken:
                mistaken.sendall(frame(adt("A01", 0)) + b"\r\n\r\n")
            daemon.feed([adt("A01", 0)])
            daemon.get("/healthz")
        old_port, daemon.http_port = daemon.http_port, free_port()
        daemon.reload({"http": {"address": f"{HOST}:{daemon.http_port}", "allow": ["127.0.0.2"]}})
        daemon.get("/healthz", source="127.0.0.2")
        with pytest.raises(ConnectionError):
            daemon.get("/healthz")
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((HOST, old_port))


def test_stalled_clients_give_way_to_a_probe(tmp_path):
    """They never fall idle, so no time-out makes room."""
    with Watched(tmp_path) as daemon, contextlib.ExitStack() as stack:
        def connect():
            return stack.enter_context(socket.create_connection((HOST, daemon.http_port)))

        stalled, probe = [connect() for _ in range(300)], connect()
        probe.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")

        def is_answered():
            for client in stalled:
                with contextlib.suppress(ConnectionError):
                    client.send(b"G")
            return select.select([probe], [], [], 0.5)[0]

        wait_until(is_answered, "the probe's answer")
        assert b" 200 " in probe.recv(100)
        assert len(os.listdir(f"/proc/{daemon.process.pid}/fd")) < 96


def test_with_no_descriptor_left_a_request_waits_and_nothing_spins(tmp_path):
    with Watched(tmp_path) as daemon:
        limits = daemon.limit(resource.RLIMIT_NOFILE, 3)
        with socket.create_connection((HOST, daemon.http_port), PATIENCE) as waiting:
            waiting.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            busy = daemon.busy_seconds()
            time.sleep(0.5)
            assert daemon.busy_seconds() - busy < 0.1
            daemon.limit(resource.RLIMIT_NOFILE, limits[0])
            assert b" 200 " in waiting.recv(100)


def percentile(probabilities, share):
    """Of the number admitted, by going through every way in which the patients could go."""
    chances = [0] * (len(probabilities) + 1)
    for way in itertools.product([0, 1], repeat=len(probabilities)):
        chances[sum(way)] += math.prod(p if admitted else 1 - p
                                       for p, admitted in zip(probabilities, way))
    return next(count for count, total in enumerate(itertools.accumulate(chances))
                if total >= share)


def busy_department():
    """The messages, and the least and most probability of each scored patient who waits in ED."""
    scored = [each for number in range(9) for each in attendance(
        number, 20 + number, 1 + number % 4, resp_rate=14 + 2 * number,
        pulse=None if number < 2 else 80)]
    others = [*attendance(20, 10), *attendance(21, 15), *attendance(22, 30, 3, born="20210101"),
              *attendance(23, 25 * 60, 1), *attendance(24, 50, 1), *attendance(25, 50, 1),
              adt("A03", minutes_ago(5), who=pid("9024"), visit=pv1("E24", "E", "ED")),
              adt("A06", minutes_ago(5), who=pid("9025"), visit=pv1("E25", "I")),
              *attendance(26, 5, ward="<i>MIU</i>")]
    standing = {result["visit"]: result for result in score(scored, json.dumps(SITE), "gaps")}
    return scored + others, [result.get("probability_range") or [result["probability"]] * 2
                             for result in standing.values()]


def test_expected_admissions_count_only_those_who_still_wait(tmp_path):
    feed, ranges = busy_department()
    least, most = zip(*ranges)
    with Watched(tmp_path, SITE) as daemon:
        daemon.feed(feed)
        minors, main = daemon.status()["emergency"]
        total = daemon.status()["emergency_total"]
    assert total == {"waiting": 13, "not_estimated": 4,
                     "expected_admissions": main["expected_admissions"],
                     "likely_admissions": main["likely_admissions"]}
    assert (minors["waiting"], minors["expected_admissions"]) == (1, None)
    assert main == {
        "facility": "GENERAL", "department": "ED", "waiting": 12, "incomplete": 2,
        "not_triaged": 2, "not_scored": 1,
        "expected_admissions": pytest.approx([sum(least), sum(most)], abs=0.001),
        "likely_admissions": [percentile(least, 0.05), percentile(most, 0.95)]}


def words_in(text):
    return set(re.findall(r"[\w-]{4,}", re.sub(HOST + r":\d+", "", text.lower())))


def test_no_name_or_number_from_the_public_corpus_is_shown(tmp_path):
    files = [path.read_bytes() for path in sorted(public("hl7/corpus").glob("*/*.hl7"))]
    private = set()
    for line in re.findall(r"(?:^|[\r\n])(PID\|[^\r\n]*)", b"\r".join(files).decode("latin-1")):
        fields = line.split("|") + [""] * 20
        numbers = [each.split("^")[0] for at in (2, 3, 4, 18, 19) for each in fields[at].split("~")]
        names = [part for each in fields[5].split("~") for part in each.split("^")[:3]]
        private |= words_in(" ".join(numbers + names))
    with Destination() as ward, Watched(tmp_path, {"destinations": [ward.config()]}) as daemon:
        daemon.feed([*attendance(1, 5, 2, pulse=None), unmapped("no code")])
        with daemon.connect() as link:
            link.ask("not HL7")
        private -= words_in(daemon.everything_shown())  # patients called "Patient" or "Test"
        assert len(private) > 100
        for processing_id in "PTD":
            daemon.reload({"processing_id": processing_id, "destinations": [ward.config()]})
            for content in files:
                with daemon.connect() as link:
                    # An ACK gets no reply, so wait for that to whatever comes first.
                    link.write(frame(content.strip(b"\x0b\x1c\r\n").replace(b"\x1c", b"")))
                    assert link.ask("not HL7")
            assert daemon.status()["unmapped"]
            assert sorted(private & words_in(daemon.everything_shown())) == []
