"""Whether the status, and `acuity inspect`, tell the truth about what comes of a feed."""

import json
import random
import subprocess
import sys

import pytest
import yaml

from daemon import Destination, ack, wait_until
from faults import poisoned, preloaded
from messages import NORMAL, adt, message, obx, oru, pid, pv1, segment
from programs import ROOT, acuity, json_lines
from test_alerts import ADVICE
from test_status import Watched, minutes_ago

ILL = {"resp_rate": 30, "spo2": 88, "oxygen_flow": 4, "systolic_bp": 85, "pulse": 135,
       "temperature": 39.5, "consciousness": "V"}
MONITOR = {"pulse": 80, "spo2": 97, "resp_rate": 15}


def patient(number, **more):
    return {"who": pid(f"P{number}", **more), "visit": pv1(f"V{number}")}


def sent_by(application, text):
    return text.replace("|EHR|", f"|{application}|", 1)


def local(number, at, rows):
    """Each row is a code, a value and perhaps a unit."""
    lines = [segment("OBX", {3: code, 5: value, 6: "".join(unit), 11: "F"})
             for code, value, *unit in rows]
    return oru(at, {}, *lines, **patient(number))


def words(daemon, name):
    """What the status says of the problem, which must be in every form."""
    [text] = [each["text"] for each in daemon.status()["problems"] if each["name"] == name]
    assert daemon.status()["state"] == "warning"
    assert daemon.metrics()[f'problem{{name="{name}"}}'] == 1
    printed = daemon.acuity("status", "--check", status=1).stdout
    assert text in printed and ADVICE[name] in " ".join(printed.split())
    assert f"<small>{name}</small>" in daemon.get("/")
    return text


def inspected(feed, *options):
    found = acuity("inspect", "--json", *options, "-", stdin="".join(feed).encode()).stdout
    return {each["name"] for each in json.loads(found)["status"]}


def test_a_fast_clock_is_named_until_it_is_set(tmp_path):
    with Watched(tmp_path) as daemon:
        daemon.feed([oru(minutes_ago(-3), NORMAL)])
        assert not daemon.problems()
        fast = sent_by("PIIC", oru(minutes_ago(-600), NORMAL))
        daemon.feed([fast, *(oru(minutes_ago(0), NORMAL, **patient(n)) for n in range(20))])
        assert "PIIC at GENERAL is " in words(daemon, "ClockAhead")
        daemon.feed(sent_by("PIIC", oru(minutes_ago(0), NORMAL, **patient(n))) for n in range(3))
        assert not daemon.problems()
        assert daemon.metrics()['problem{name="ClockAhead"}'] == 0
    assert inspected([fast]) == {"ClockAhead"}


def test_one_fast_monitor_among_many_does_not_come_and_go(tmp_path):
    with Watched(tmp_path) as daemon:
        for turn in range(4):
            daemon.feed(oru(minutes_ago(turn if n else turn - 60), NORMAL, **patient(n))
                        for n in range(20))
            assert not turn or daemon.problems() == {"ClockAhead"}


@pytest.mark.parametrize("slipped", ["SAMPLE", "alex", "MRN1001", "19580412"])
def test_a_patient_is_never_taken_for_a_sender(tmp_path, slipped):
    with Watched(tmp_path) as daemon:
        daemon.feed([sent_by(slipped, oru(minutes_ago(-60), NORMAL))])
        assert daemon.problems() == {"ClockAhead"}
        assert slipped not in daemon.everything_shown()


UNMAPPED_SETS = {
    "bare numbers": [("1", 16), ("2", 98), ("3", 125), ("4", 70), ("5", 36.8), ("6", "A")],
    "a sick patient's": [("1", 135), ("2", 85), ("3", 88), ("4", 30), ("5", 39.5)],
    "named": [("8^Pulse", 70), ("9^Temp", 98.6), ("5^BP", "120/80")],
    "with units": [("a", 70, "bpm"), ("b", 97, "%"), ("c", 15, "/min")],
    "under the wrong system": [("8867-4^^XX", 70, "/min"), ("8310-5^^XX", 37, "Cel"),
                               ("8480-6^^XX", 120, "mm[Hg]")]}


@pytest.mark.parametrize("rows", UNMAPPED_SETS.values(), ids=UNMAPPED_SETS)
def test_vital_signs_that_give_no_score_are_a_problem(tmp_path, rows):
    feed = [local(n, 0, rows) for n in range(10)]
    with Watched(tmp_path) as daemon:
        daemon.feed(feed)
        assert "from EHR at GENERAL" in words(daemon, "ObservationsUnscored")
        daemon.feed(oru(5, NORMAL, **patient(n)) for n in range(3))
        assert not daemon.problems()
    assert inspected(feed) == {"ObservationsUnscored"}


def test_one_ward_without_scores_shows_until_the_mapping_changes(tmp_path):
    rows = UNMAPPED_SETS["named"]
    feed = [oru(0, NORMAL, **patient(n)) if n % 10 else local(n, 0, rows) for n in range(120)]
    with Watched(tmp_path) as daemon:
        daemon.feed(feed)
        daemon.reload()
        assert daemon.problems() == {"ObservationsUnscored"}
        daemon.reload({"mapping": {"observations": [
            {"code": code, "concept": "ignore"} for code in "895"]}})
        daemon.feed(local(n, 9, rows) for n in range(20))
        assert not daemon.problems()


def test_a_mapping_that_stops_most_scores_is_a_problem_and_one_dying_patient_is_not(tmp_path):
    def dying(number, at):
        return oru(at, ILL, "OBX|9|ST|DNACPR||yes||||||F", **patient(number))

    with Watched(tmp_path, {"mapping": {"observations": [
            {"code": "DNACPR", "concept": "end_of_life"}]}}) as daemon:
        daemon.feed(dying(0, 120 * at) for at in range(30))
        assert not daemon.problems()
        daemon.feed(dying(n, 0) for n in range(1, 30))
        assert "end-of-life care: 30" in words(daemon, "ObservationsUnscored")


@pytest.mark.parametrize("readings, lacking", [
    (NORMAL | {"consciousness": None}, "consciousness (30)"),
    (NORMAL | {"pulse": "see notes"}, "pulse (30)"), ({"temperature": 37}, "resp_rate (30)")])
def test_a_score_that_is_mostly_incomplete_or_held_back_is_a_problem(tmp_path, readings, lacking):
    feed = [oru(0, readings, **patient(n)) for n in range(30)]
    with Destination() as ward, Watched(tmp_path, {
            "destinations": [ward.config(send_incomplete="never")]}) as daemon:
        daemon.feed(feed)
        text = words(daemon, "ScoreIncomplete")
        assert "news2" in text and "30 of the last 30" in text and lacking in text
        assert "send_incomplete: 30" in text
        assert daemon.metrics()['results_held_back_total{score="news2"}'] == 30
        daemon.feed(oru(240, NORMAL, **patient(n)) for n in range(30))
        assert not daemon.problems()
    assert inspected(feed) == {"ScoreIncomplete"}


def test_monitors_with_no_full_set_for_half_a_day_are_a_problem():
    def hours(count):
        return [oru(60 * at, MONITOR, status="R", **patient(n))
                for at in range(count) for n in range(5)]

    assert inspected(hours(12)) == set()
    assert inspected(hours(14)) == {"ScoreIncomplete"}


def between_sets(status):
    return [oru(at, MONITOR, status=status, **patient(n)) if at % 240
            else oru(at, NORMAL, **patient(n)) for at in range(0, 480, 20) for n in range(25)]


def a_message_for_each_sign():
    return [message("ORU^R01", at, pid(f"P{n}"), pv1(f"V{n}"), obx(concept, value, at))
            for n in range(40) for at, (concept, value) in enumerate(NORMAL.items())]


LABORATORY = [
    [("NA", 139), ("K", 4.2), ("CL", 100), ("HCO3", 24), ("CREA", 80), ("ALB", 38)],
    [("HB", 130, "g/L"), ("MCV", 90, "fL"), ("HCT", 38.5, "%"), ("RDW", 14, "%"), ("PLT", 180)],
    [("pO2^Oxygen pressure", 95, "mmHg"), ("sO2^Saturation", 97, "%"), ("T^Temp", 37.0, "Cel")],
    [("WT^Weight", 72, "kg"), ("HT^Height", 170, "cm"), ("BMI", 24.9), ("PAIN", 7)]]

HEALTHY = {
    "monitors between sets": lambda: between_sets("R"),
    "monitors that are not marked as such": lambda: between_sets("F"),
    "monitors just after a start": lambda: [oru(at, MONITOR, status="R", **patient(n))
                                            for at in range(3) for n in range(60)],
    "a message for each sign": a_message_for_each_sign,
    "a laboratory": lambda: [local(n, 0, rows) for rows in LABORATORY for n in range(30)],
    "children": lambda: [oru(0, ILL, **patient(n, born="20200101")) for n in range(60)],
    "a third incomplete": lambda: [
        oru(0, NORMAL | {"pulse": 70 if n % 3 else None}, **patient(n))
        for n in random.Random(1).sample(range(150), 150)]}


@pytest.mark.parametrize("make", HEALTHY.values(), ids=HEALTHY)
def test_a_healthy_feed_is_never_a_problem(tmp_path, make):
    feed = make()
    # This one is no fault of the feed: the children are ill, and the ward does not take PEWS.
    expected = {"ChartUnsent"} if make is HEALTHY["children"] else set()
    with Destination() as ward, Watched(tmp_path, {"destinations": [ward.config()]}) as daemon:
        for start in range(0, len(feed), 10):
            daemon.feed(feed[start:start + 10])
            assert daemon.problems() == expected
    assert inspected(feed) == set()


def test_the_benchmark_feed_and_the_demo_are_never_a_problem(tmp_path):
    hospital = subprocess.run([sys.executable, ROOT / "tests/bench/hospital_feed.py", "--messages",
                               "1500"], capture_output=True, check=True).stdout.decode()
    demo = (ROOT / "demo/feed.hl7").read_text().replace("\n", "\r")
    for site, text in ("tests/bench/hospital.yaml", hospital), ("demo/site.yaml", demo):
        feed = ["MSH|" + each.strip() + "\r" for each in text.split("MSH|")[1:]]
        with Destination() as ward, Watched(tmp_path / site[:4], yaml.safe_load(
                (ROOT / site).read_text()) | {"destinations": [
                    ward.config(scores=["news2", "gaps", "readmission"])]}) as daemon:
            for start in range(0, len(feed), 50):
                daemon.feed(feed[start:start + 50])
                assert not daemon.problems()
        assert inspected(feed, "--config", daemon.config_path) == set()


def numbered(record, national="9990000018"):
    return segment("PID", {3: f"{record}^^^GENERAL^MR~{national}^^^NHS^NH", 7: "19580412"})


DOUBTS = {  # what raises it, and what then ends it
    "ReadingsAfterDischarge": ([adt("A01", 0), adt("A03", 60), oru(90, ILL)], [adt("A13", 95)]),
    "ReadingsAfterDeath": (
        [adt("A01", 0), adt("A03", 60, who=pid(fields={29: "202603100900+0000", 30: "Y"})),
         oru(90, MONITOR, status="R")], [adt("A13", 95)]),
    "PatientUnmatched": ([adt("A01", 0), oru(5, ILL, who=pid("77", authority=""), visit="")], []),
    "NationalNumberShared": ([adt("A01", 0, who=numbered(1)),
                              adt("A01", 1, who=numbered(2), visit=pv1("V2"))], []),
    "BirthDateConflict": ([adt("A01", 0), oru(5, ILL, who=pid(born="19990101"))], []),
    "PregnancyDoubtful": ([adt("A01", 0), oru(5, ILL | {"pregnant": "yes"})], [])}


@pytest.mark.parametrize("name", DOUBTS)
def test_a_doubt_about_a_patient_is_a_problem(tmp_path, name):
    cause, cure = DOUBTS[name]
    with Watched(tmp_path) as daemon:
        daemon.feed(cause)
        daemon.feed([adt("A01", 91, **patient(9)), oru(92, NORMAL, **patient(9))])
        assert daemon.problems() == {name} and "1 patient" in words(daemon, name)
        assert "SAMPLE" not in daemon.everything_shown()
        [listed] = json_lines(daemon.acuity("export", "problems").stdout)
        assert listed["doubts"]
        daemon.feed(cure)
        assert daemon.problems() == (set() if cure else {name})
    assert inspected(cause) == {name}


def test_an_abandoned_rebuild_is_a_problem_until_one_succeeds(tmp_path):
    with Watched(tmp_path) as daemon:
        daemon.feed([adt("A01", minutes_ago(9)), poisoned(oru(minutes_ago(5), NORMAL))])
    daemon.configure({"timezone": "Europe/Paris"})
    daemon.env = preloaded(POISON="abort")
    assert daemon.spawn().wait() < 0 and daemon.spawn().wait() < 0
    with daemon:
        wait_until(lambda: daemon.problems() == {"RebuildAbandoned"})
        assert words(daemon, "RebuildAbandoned").endswith(": 1.")
        wait_until(lambda: daemon.status()["overview"]["jobs_waiting"] == 0)
    daemon.env = {}
    with daemon:
        assert daemon.problems() == {"RebuildAbandoned"}
        daemon.reload({"timezone": "Europe/London"})
        wait_until(lambda: not daemon.problems())


def test_a_destination_that_refuses_everything_is_a_problem_until_it_accepts(tmp_path):
    answer = ["AR"]
    with Destination(lambda link, text: link.write(ack(text, *answer))) as ward, Watched(
            tmp_path, {"destinations": [ward.config(attempts_before_parking=1)]}) as daemon:
        daemon.feed(oru(0, ILL, **patient(n)) for n in range(3))
        wait_until(lambda: "DestinationRefusing" in daemon.problems())
        assert "Results waiting: 3." in words(daemon, "DestinationRefusing")
        answer[0] = "AA"
        daemon.feed([oru(0, ILL)])
        wait_until(lambda: not daemon.problems())
