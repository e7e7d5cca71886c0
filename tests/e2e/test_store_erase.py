"""acuity erase leaves nothing of a patient, and everything of the others."""

import subprocess

from daemon import Daemon, Destination, field, wait_until
from messages import NORMAL, adt, message, oru, pid, pv1, score, segment
from programs import ACUITY, json_lines
from stores import (everything_in, explained, exported, ids, paused, person, refuse_if,
                    running_or_stopped, states, ward_round)

OLD, NEW = person("QX7731", "ZYZZYVA^QUILL"), person("QX9914", "ZYZZYVA^QUILLON")
OTHER = person("1001")
TRACES = [b"QX7731", b"QX9914", b"ZYZZYVA", b"QUILL", b"SECRETNOTE"]


def traces(daemon):
    everything, strays = everything_in(daemon.state_dir)
    return [trace for trace in TRACES if trace in everything] + strays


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
        with paused(daemon, stopped):
            assert traces(daemon)[:len(TRACES)] == TRACES
            report = daemon.acuity("erase", "QX7731").stdout
            assert traces(daemon) == []
        assert "Patient numbers erased:    2" in report and "redacted:  2" in report
        assert exported(daemon) == others
        assert [problem["message"] for problem in json_lines(
            daemon.acuity("export", "problems").stdout)] == ["junk about nobody"]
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
            oru(0, NORMAL, **who), message("SIU^S12", 1, who["who"]))] + ward_round(2, 1))
        assert "NORTH, SOUTH" in daemon.acuity("erase", "1", status=1).stderr
        assert "nothing under" in daemon.acuity("erase", "77", status=1).stderr
        daemon.acuity("erase", "1", "--authority", "NORTH")
        assert traces(daemon) == []
        left = daemon.acuity("export", "messages").stdout
        assert left.count("KEPT^KIM") == 2 and left.count("MSH|") == 6


def test_a_patient_whom_the_feed_deleted_can_still_be_erased(tmp_path):
    with Daemon(tmp_path) as daemon:
        feed = [adt("A01", 0, **OLD), oru(5, NORMAL, **OLD), adt("A29", 9, **OLD)]
        daemon.feed(feed)
        daemon.acuity("erase", "QX7731")
        assert traces(daemon) == []
        daemon.feed(feed)  # resent messages do not bring the patient back
        assert traces(daemon) == []
        daemon.feed([oru(50, NORMAL, **OLD)])
        assert len(explained(daemon, "QX7731")) == 1


def test_an_open_export_is_reported_and_the_erasure_can_be_completed(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.feed([oru(5, NORMAL, **OLD), *ward_round(20, 20)])
        with subprocess.Popen([ACUITY, "export", "results", "--config", daemon.config_path],
                              stdout=subprocess.PIPE) as export:
            assert export.stdout.read(1)
            done = daemon.acuity("erase", "QX7731", "--wait", 0, status=1)
            assert "still reading" in done.stderr and "Messages deleted" in done.stdout
            assert export.stdout.read().count(b"\n") == 401
        assert "nothing under" in daemon.acuity("erase", "QX7731", status=1).stderr
        assert traces(daemon) == []


def test_a_mistyped_folder_is_not_given_a_store(tmp_path):
    daemon = Daemon(tmp_path)
    for command in (["erase", "1"], ["resend"], ["explain", "1"], ["backup", tmp_path / "copy"]):
        assert "there is no store" in daemon.acuity(*command, status=1).stderr
    assert not daemon.state_dir.exists()


def test_erasing_beside_a_live_feed_and_a_crash_changes_no_one_else(tmp_path):
    """A cache of one has every commit settled, so rows are moving throughout."""
    before, during = ward_round(15, 10), ward_round(15, 10, first=10)
    mixed = [sent for at, other in enumerate(before)
             for sent in (other, oru(at * 90, NORMAL, **OLD))]
    expected = score(before + during, "timezone: UTC\n")
    with Destination(listening=False) as ward, Daemon(
            tmp_path, {"destinations": [ward.config()], "cache_records": 1}) as daemon:
        daemon.feed(mixed)
        command = [ACUITY, "erase", "QX7731", "--config", daemon.config_path]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            daemon.feed(during[:5])
            daemon.kill()
        daemon.start()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            daemon.feed(during)
        assert [trace for trace in traces(daemon) if trace in TRACES] == []
        assert exported(daemon) == expected
        ward.start()
        assert ids(ward.wait_for(len(expected))) == [result["id"] for result in expected]
