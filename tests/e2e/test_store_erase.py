"""acuity erase leaves nothing of a patient, and everything of the others."""

import subprocess

import pytest

from daemon import Daemon, Destination, field, wait_until
from messages import NORMAL, adt, message, oru, pid, pv1, score, segment, standing
from programs import ACUITY, json_lines
from stores import (Traces, explained, exported, ids, paused, person, query, refuse_if,
                    running_or_stopped, states, ward_round)

pytestmark = pytest.mark.both_databases

OLD, NEW = person("QX7731", "ZYZZYVA^QUILL"), person("QX9914", "ZYZZYVA^QUILLON")
OTHER = person("1001")
TRACES = [b"QX7731", b"QX9914", b"ZYZZYVA", b"QUILL", b"SECRETNOTE"]


def shared_message(at):
    own, other = (oru(at, NORMAL, **who).strip("\r").split("\r")[1:] for who in (NEW, OTHER))
    return message("ORU^R01", at, *own, "NTE|1||SECRETNOTE", *other)


def story():
    return [
        adt("A01", 0, **OLD), oru(10, NORMAL, **OLD), adt("A01", 0, **OTHER),
        *ward_round(10, 3),
        adt("A40", 20, "MRG|QX7731^^^GENERAL^MR", who=NEW["who"], visit=None),
        shared_message(200),
        message("SIU^S12", 210, "SCH|1", OLD["who"], "NTE|1||SECRETNOTE"),
        adt("A01", 220, who=pid("1002", fields={21: "QX9914^^^GENERAL^MR"}), visit=pv1("V2")),
        oru(300, NORMAL | {"pulse": 135}, **NEW), oru(300, NORMAL, **OTHER)]


REFUSED = [adt("A01", 0, **OLD).replace("|P|2.5.1", "|T|2.5.1"),
           adt("A01", 0, who=segment("PID", {1: 1, 5: "ZYZZYVA^QUILL"})),
           "not HL7, but about QX9914"]


@running_or_stopped
def test_erasure_follows_merges_and_leaves_no_trace(tmp_path, stopped):
    picky = Destination(refuse_if(lambda result: "QX" in result))
    with picky, Destination(listening=False) as down, Daemon(tmp_path, {"destinations": [
            picky.config("picky", attempts_before_parking=1), down.config("down")]}) as daemon:
        daemon.feed(story())
        with daemon.connect() as link:
            for refused in [*REFUSED, "junk about nobody"]:
                assert field(link.ask(refused), "MSA", 1) == "AE"
        wait_until(lambda: states(daemon).count("waiting") * 2 == len(states(daemon)))
        assert "parked" in states(daemon)
        others = [result for result in exported(daemon) if "QX" not in result["patient"]]
        traces = Traces(daemon, TRACES)
        with paused(daemon, stopped):
            assert traces.found() == TRACES
            assert "--force" in daemon.acuity("erase", "QX7731", status=1).stderr
            assert traces.found() == TRACES
            report = daemon.acuity("erase", "--force", "QX7731").stdout
            assert traces.found() == []
        assert "Patient numbers erased:    2" in report and "redacted:  2" in report
        assert exported(daemon) == others
        problems = json_lines(daemon.acuity("export", "problems").stdout)
        assert [problem["message"] for problem in problems
                if problem["problem"] != "doubt"] == ["junk about nobody"]
        left = daemon.acuity("export", "messages", "--patient", "1001").stdout
        assert left.count("MSH|") == 3 and left.count("OBX|") == 14
        assert "no patient" in daemon.acuity("explain", "QX9914", status=1).stderr
        assert "No results are parked" in daemon.acuity("resend").stdout
        down.start()
        assert ids(down.wait_for(len(others))) == [result["id"] for result in others]
        daemon.kill()
        daemon.start()
        daemon.feed([oru(400, NORMAL, **OTHER)])
        assert len(explained(daemon, "1001")) == 3
        assert not any(trace.decode() in daemon.log() for trace in TRACES)


def test_the_same_number_from_another_authority_is_someone_else(tmp_path):
    twins = [person("1", "ZYZZYVA^QUILL", "NORTH"), person("1", "KEPT^KIM", "SOUTH")]
    with Daemon(tmp_path) as daemon:
        daemon.feed([made for who in twins for made in (
            adt("A01", 0, **who), message("SIU^S12", 1, who["who"]))] + ward_round(2, 1))
        traces = Traces(daemon, TRACES)
        assert traces.found()
        assert "NORTH, SOUTH" in daemon.acuity("erase", "1", status=1).stderr
        assert "nothing under" in daemon.acuity("erase", "77", status=1).stderr
        daemon.acuity("erase", "1", "--force", "--authority", "NORTH")
        assert traces.found() == []
        left = daemon.acuity("export", "messages").stdout
        assert left.count("KEPT^KIM") == 2 and left.count("MSH|") == 6


BOTH = "QX7731^^^GENERAL^MR~9990000018^^^NHS^NH"


def appointment(numbers, name):
    return message("SIU^S12", 5, "SCH|1", pid(fields={3: numbers, 5: name}))


@pytest.mark.parametrize("number", ["QX7731", "9990000018"])
def test_any_linked_number_erases_the_patient_and_no_strangers_message(tmp_path, number):
    own = [appointment("9990000018^^^NHS^NH", "ZYZZYVA^QUILL"),
           appointment("QX7731^^^GENERAL^MRN", "MARRIED^NAME"),
           appointment("QX7731", "ZYZZYVA^Q"),
           appointment("5005^^^GENERAL^MR~9990000018^^^NHS^NH", "Zyzzyva^Quill")]
    strangers = [appointment("3003^^^GENERAL^MR~QX7731^^^^AN", "SOMEONE^ELSE"),
                 appointment("QX7731^^^ELSEWHERE^MR", "SOMEONE^ELSE"),
                 appointment("QX7731", "SOMEONE^ELSE"),
                 appointment("3003^^^GENERAL^MR~9990000018^^^NHS^NH", "ZYZZYVA^TWIN")]
    with Daemon(tmp_path) as daemon:
        admission = adt("A01", 0, who=pid(fields={3: BOTH, 5: "ZYZZYVA^QUILL"}))
        daemon.feed([admission, *own, *strangers])
        daemon.acuity("erase", "--force", number)
        assert daemon.acuity("export", "messages").stdout == "\n".join(strangers) + "\n"


@pytest.mark.parametrize("erased, kept", [("QX7731", "QX9914"), ("QX9914", "QX7731")])
def test_after_a_merge_is_undone_erasing_one_leaves_the_other_whole(tmp_path, erased, kept):
    people = {"QX7731": person("QX7731", "FIRST^ANN"), "QX9914": person("QX9914", "SECOND^BEA")}
    merge = ["MRG|QX7731^^^GENERAL^MR"]
    sets = {number: [oru(at, NORMAL, **who) for at in (10, 130, 250)]
            for number, who in people.items()}
    with Daemon(tmp_path) as daemon:
        daemon.feed([*(adt("A01", 0, **who) for who in people.values()),
                     *(own[0] for own in sets.values()),
                     adt("A40", 20, *merge, who=people["QX9914"]["who"], visit=None),
                     *(own[1] for own in sets.values()),
                     adt("A37", 140, people["QX7731"]["who"], who=people["QX9914"]["who"],
                         visit=None),
                     *(own[2] for own in sets.values())])
        wait_until(lambda: len(standing(explained(daemon, "QX7731"))) == 3, "the rebuild")
        before = standing(explained(daemon, kept))
        daemon.acuity("erase", "--force", erased)
        held = daemon.acuity("export", "messages", "--patient", kept).stdout
        assert all(text in held for text in sets[kept])
        assert erased not in daemon.acuity("export", "messages", "--all").stdout
        assert standing(explained(daemon, kept)) == before and len(before) == 3
        assert query(daemon, "SELECT DISTINCT patient FROM results") == [(kept,)]
        daemon.acuity("backup", tmp_path / "copy.db")


def test_a_patient_whom_the_feed_deleted_can_still_be_erased(tmp_path):
    with Daemon(tmp_path) as daemon:
        feed = [adt("A01", 0, **OLD), oru(5, NORMAL, **OLD), adt("A29", 9, **OLD)]
        daemon.feed(feed)
        traces = Traces(daemon, TRACES)
        assert traces.found()
        daemon.acuity("erase", "QX7731")
        assert traces.found() == []
        daemon.feed(feed)  # resent messages do not bring the patient back
        assert traces.found() == []
        daemon.feed([oru(50, NORMAL, **OLD)])
        assert len(explained(daemon, "QX7731")) == 1


def test_an_open_export_is_reported_and_the_erasure_can_be_completed(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.feed([oru(5, NORMAL, **OLD), *ward_round(20, 20)])
        traces = Traces(daemon, TRACES)
        assert traces.found()
        with subprocess.Popen([ACUITY, "export", "results", "--config", daemon.config_path],
                              stdout=subprocess.PIPE) as export:
            assert export.stdout.read(1)
            done = daemon.acuity("erase", "QX7731", "--force", "--wait", 0, status=1)
            assert "still reading" in done.stderr and "Messages deleted" in done.stdout
            assert export.stdout.read().count(b"\n") == 401
        wait_until(lambda: not traces.found(), "the daemon to finish it")
        assert "nothing under" in daemon.acuity("erase", "QX7731", status=1).stderr


def test_a_mistyped_folder_is_not_given_a_store(tmp_path):
    daemon = Daemon(tmp_path)
    for command in (["erase", "1"], ["resend"], ["explain", "1"], ["backup", tmp_path / "copy"]):
        assert "there is no store" in daemon.acuity(*command, status=1).stderr
    assert not daemon.state_dir.exists()


def test_erasing_beside_a_live_feed_and_a_crash_changes_no_one_else(tmp_path):
    before, during = ward_round(15, 10), ward_round(15, 10, first=10)
    mixed = [sent for at, other in enumerate(before)
             for sent in (other, oru(at * 90, NORMAL, **OLD))]
    expected = score(before + during, "timezone: UTC\n")
    with Destination(listening=False) as ward, Daemon(
            tmp_path, {"destinations": [ward.config()], "cache_records": 1}) as daemon:
        daemon.feed(mixed)
        traces = Traces(daemon, TRACES)
        assert traces.found()
        command = [ACUITY, "erase", "--force", "QX7731", "--config", daemon.config_path]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            daemon.feed(during[:5])
            daemon.kill()
        daemon.start()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            daemon.feed(during)
        assert traces.found() == []
        assert exported(daemon) == expected
        ward.start()
        assert ids(ward.wait_for(len(expected))) == [result["id"] for result in expected]


def namesakes(name):
    """The second message has no authority and another birth date, so it is scored apart."""
    apart = pid("QX7731", born="19700102", authority="", fields={5: name})
    return [adt("A01", 0, **OLD), oru(5, NORMAL, who=apart, visit=None)]


@pytest.mark.parametrize("name, kept", [("SOMEONE^ELSE", 1), ("ZYZZYVA^QUILL", 0)])
def test_the_name_decides_whose_a_message_is_that_was_scored_apart(tmp_path, name, kept):
    with Daemon(tmp_path) as daemon:
        daemon.feed(namesakes(name))
        traces = Traces(daemon, TRACES)
        assert traces.found()
        daemon.acuity("erase", "--force", "QX7731", "--authority", "GENERAL")
        assert len(daemon.stored_ids()) == kept
        daemon.acuity("erase", "--force", "QX7731")
        assert traces.found() == []


def test_a_patient_with_no_authority_can_be_chosen_beside_a_namesake(tmp_path):
    feed = namesakes("SOMEONE^ELSE")
    with Daemon(tmp_path) as daemon:
        daemon.feed(feed)
        assert "(GENERAL, -)" in daemon.acuity("explain", "QX7731", status=1).stderr
        assert len(explained(daemon, "QX7731", "--authority", "-")) == 1
        daemon.acuity("erase", "--force", "QX7731", "--authority", "-")
        assert daemon.stored_ids() == ids(feed[:1]) and not exported(daemon)
