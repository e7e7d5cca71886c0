"""Writes a small hospital's store with a released build, for the tests of old stores.

    ACUITY_BUILD=FOLDER /usr/bin/python3 -B tests/e2e/store_fixture.py \
        tests/e2e/old_stores/format-N-hospital.tar.xz

FOLDER holds that release's acuityd and acuity. Add an archive whenever the format changes, and
never replace one that has been released. It holds one history in three forms: `killed/`, `stopped/`
and `backup.db`. Beside them, `expected.json` has what the same build exported and delivered.
"""

import contextlib
import json
import shutil
import sqlite3
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from daemon import Daemon, Destination, field, wait_until
from faults import poisoned, preloaded
from messages import NORMAL, START, adt, message, oru, pid, pv1, segment, stamp
from programs import acuity
from stores import exported, person, refuse_if
from traffic import HASTY, SITE, patient_of

DAY = 24 * 60
LONG_AGO = -100 * DAY
RETENTION = {"messages_days": 30, "results_days": 60}
SCORES = ["news2", "gaps", "covid_14d", "readmission"]
TWO_NUMBERS = {"who": pid(fields={3: "20^^^GENERAL^MR~9434765919^^^NHS^NH"}), "visit": pv1("V20")}
DIABETES = "DG1|1||E11.9^^I10"


def configuration(ward, archive, **more):
    return SITE | more | {"destinations": [
        ward.config("ward", attempts_before_parking=1, **HASTY),
        archive.config("archive", attempts_before_parking=1, scores=SCORES, **HASTY)]}


def is_refused(result):
    return patient_of(result) in ("3", "4", "7", "8") and field(result, "OBR", 25) != "C"


def laboratory(at, patient, values, status="F"):
    lines = [segment("OBX", {1: 1, 2: "ST", 3: f"{code}^^LN", 5: value, 6: unit, 11: status,
                             14: stamp(at)}) for code, value, unit in values]
    who = person(patient)
    return message("ORU^R01", at, who["who"], who["visit"],
                   segment("OBR", {1: 1, 3: f"L{at}", 4: "LAB^^L", 7: stamp(at)}), *lines)


def discharge(at, patient, visit):
    return adt("A03", at, DIABETES, who=pid(patient),
               visit=pv1(visit, fields={4: "E", 36: "01", 45: stamp(at)}))


def long_ago():
    """Retention takes all of this but the parked results, 3's and the first of 4's."""
    at = LONG_AGO
    return [adt("A01", at, **person(1)), oru(at + 5, NORMAL, **person(1)),
            oru(at + 6, NORMAL | {"resp_rate": 26}, **person(3)),
            oru(at + 7, NORMAL | {"resp_rate": 26}, **person(4)),
            oru(at + 7, {"resp_rate": 16}, status="C", sent=at + 8, **person(4)),
            adt("A05", at + 9, **person(5)), discharge(at + DAY, 1, "V1")]


def history():
    return [adt("A01", -200 * DAY, who=pid(6), visit=pv1("H6")), discharge(-198 * DAY, 6, "H6")]


def first_day():
    """The results of 7 and 8 are parked too; then 7's is sent again, and 8's is discarded."""
    bloods = [("1988-5", 84, "mg/L"), ("98979-8", 60, "mL/min"), ("14937-7", 8.4, "mmol/L"),
              ("751-8", 5.8, "10*9/L"), ("731-0", 1.0, "10*9/L")]
    emergency = {"who": pid(6), "visit": pv1("E6", "E", "ED")}
    return [
        adt("A01", 0, **person(2)), oru(5, NORMAL | {"pulse": 115}, **person(2)),
        laboratory(10, 2, [("94500-6", "Detected", "")]), laboratory(20, 2, bloods),
        adt("A04", 21, **emergency), oru(25, NORMAL | {"triage_category": 2}, **emergency),
        *(oru(30, NORMAL | {"resp_rate": 26}, **person(patient)) for patient in (7, 8)),
        adt("A40", 40, "MRG|1^^^GENERAL^MR", who=pid(11), visit=None),
        adt("A01", 41, **person(12)), oru(42, NORMAL | {"spo2": 93}, **person(12)),
        adt("A40", 43, "MRG|12^^^GENERAL^MR", who=pid(13), visit=None),
        adt("A01", 50, **TWO_NUMBERS), oru(55, NORMAL, **TWO_NUMBERS),
        oru(60, NORMAL, who=pid(2, born="19990101"), visit=pv1("V2")),
        message("SIU^S12", 61, pid(2)), adt("A01", 62, **person(14)), adt("A01", 63, **person(15))]


def mistakes():
    """Version 1 passed over A37. It undoes a link of 22 and a merge of 24, and one of 26 that is
    then made again."""
    national = {"who": pid(fields={3: "9434765870^^^NHS^NH"}), "visit": pv1("V22")}

    def merge(at, survivor, retired):
        return adt("A40", at, f"MRG|{retired}^^^GENERAL^MR", who=pid(survivor), visit=None)

    return [adt("A01", 66, **national), *(adt("A01", 66, **person(n)) for n in range(23, 27)),
            adt("A01", 67, who=pid(fields={3: "21^^^GENERAL^MR~9434765870^^^NHS^NH"}),
                visit=pv1("V21")),
            adt("A37", 68, national["who"], who=pid(21), visit=None),
            merge(67, 23, 24), adt("A37", 68, pid(24), who=pid(23), visit=None),
            merge(67, 25, 26), adt("A37", 68, pid(26), who=pid(25), visit=None), merge(69, 25, 26)]


def to_be_erased():
    return [oru(70, NORMAL, **person(9, "ERASED^PAT")),
            adt("A17", 71, pid(2), pv1("V2", ward="W5"), **person(9, "ERASED^PAT"))]


def long_stay():
    """Enough for branches in its timelines, and for several runs in a queue of format 1."""
    return [oru(at, NORMAL | {"pulse": 60 + turn % 70}, **person(15))
            for turn, at in enumerate(range(100, 1600, 10 if has_journals() else 70))]


def last_moments():
    """These are in the journals or the log alone. The ward parks 16's result."""
    return [adt("A01", 1700, **person(16)), oru(1705, NORMAL | {"resp_rate": 26}, **person(16)),
            oru(1710, NORMAL | {"temperature": "39.5"}, **person(2)),
            oru(1590, {"pulse": 45}, status="C", sent=1715, **person(15)),
            discharge(1720, 6, "E6"), adt("A01", 1721, **person(17)), discharge(1730, 17, "V17")]


def afterwards():
    """Each of these draws on something that the store remembers."""
    return [oru(5, {"pulse": 135}, status="C", sent=1800, **person(2)),
            laboratory(20, 2, [("1988-5", 184, "mg/L")], "C"),
            oru(1710, {"spo2": 91}, status="C", sent=1801, **person(2)),
            oru(42, {"spo2": 90}, status="C", sent=1802, who=pid(12), visit=pv1("V12")),
            oru(800, {"systolic_bp": 85}, status="C", sent=1803, **person(15)),
            oru(1804, NORMAL, **person(14)),
            oru(1805, NORMAL | {"triage_category": 3}, who=pid(1), visit=pv1("E1", "E", "ED"))]


def has_journals():
    return acuity("--version").stdout.split()[1].startswith("1.")


def set_clock(daemon, minutes, **faults):
    daemon.env = preloaded(AHEAD=int(START.timestamp() + 60 * minutes - time.time()), **faults)


def deliveries(daemon, destination):
    return [delivery["state"] for result in exported(daemon, "--audit")
            for delivery in result["deliveries"] if delivery["destination"] == destination]


def deliver(daemon, messages, *destinations):
    daemon.feed(messages)
    wait_until(lambda: all("waiting" not in deliveries(daemon, name) for name in destinations))


def quarantine(daemon):
    poison = poisoned(oru(65, NORMAL, **person(14)))
    set_clock(daemon, 65, POISON="fault")
    for _ in range(2):
        with daemon.start().connect() as link:
            assert link.ask(poison) is None
        daemon.wait()
    set_clock(daemon, 1600)
    daemon.start().feed([poison])


def live_until_killed(daemon, ward, archive, erased):
    set_clock(daemon, LONG_AGO + DAY)
    with daemon:
        deliver(daemon, long_ago(), "ward", "archive")
    daemon.acuity("import", "-", stdin="".join(history()).encode())

    daemon.configure(configuration(ward, archive, retention=RETENTION))
    set_clock(daemon, 65)
    with daemon:
        deliver(daemon, first_day(), "ward", "archive")
    with daemon:
        wait_until(lambda: not exported(daemon, "--patient", 1), "retention")
        with daemon.connect() as link:
            assert "MSA|AA" not in link.ask(message("ORU^R01", 64, "OBR|1"))
        daemon.acuity("resend", "--discard", exported(daemon, "--patient", 8)[0]["id"])
    archive.stop()
    ward.stop()

    quarantine(daemon)
    daemon.feed(mistakes() + erased + long_stay())
    daemon.acuity("erase", 9, *[] if has_journals() else ["--force"])
    daemon.acuity("resend", exported(daemon, "--patient", 7)[0]["id"])
    daemon.stop()

    # So small a cache has the journals take turns after every few messages.
    daemon.configure(configuration(ward, archive, cache_records=5))
    ward.script = refuse_if(lambda result: patient_of(result) == "16")
    ward.start()
    deliver(daemon.start(), [adt("A01", 1650, **person(n)) for n in range(30, 36)], "ward")
    wait_until(lambda: (daemon.state_dir / "store.db-wal").stat().st_size, "a settling")
    # With the main file locked nothing can be settled, so both journals are left with commits.
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "store.db")) as lock:
        if has_journals():
            lock.execute("BEGIN IMMEDIATE")
        deliver(daemon, last_moments(), "ward")
        daemon.kill()
        shutil.copytree(daemon.state_dir, daemon.folder / "killed",
                        ignore=shutil.ignore_patterns("*.sock"))


def carry_on(daemon, ward, archive, later):
    """What is delivered once both destinations accept everything, and the feed goes on."""
    ward.script = archive.script = refuse_if(lambda result: False)
    del ward.received[:], archive.received[:]
    archive.start()
    with daemon:
        daemon.acuity("resend")
        deliver(daemon, [], "ward", "archive")
        backlog = {"ward": ward.distinct(), "archive": archive.distinct()}
        before = len(exported(daemon))
        deliver(daemon, later, "ward", "archive")
    return {"backlog": backlog, "later_feed": later, "later_results": exported(daemon)[before:],
            "later_orus": ward.distinct()[len(backlog["ward"]):]}


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def write(target, folder):
    with (Destination(refuse_if(is_refused)) as ward,
          Destination(refuse_if(lambda result: patient_of(result) == "7")) as archive):
        daemon = Daemon(folder, configuration(ward, archive))
        erased = to_be_erased()
        live_until_killed(daemon, ward, archive, erased)
        daemon.acuity("backup", folder / "backup.db")
        expected = {command: daemon.acuity(*command.split()).stdout for command in (
            "export messages --all", "export results --audit", "export problems", "resend --list")}
        ward.stop()
        daemon.configure(configuration(ward, archive))
        daemon.start().stop()
        shutil.copytree(daemon.state_dir, folder / "stopped")
        ward.start()
        expected |= carry_on(daemon, ward, archive, afterwards()) | {"erased": erased}
    (folder / "expected.json").write_text(json.dumps(expected, indent=1))
    with tarfile.open(target, "w:xz") as packed:
        for name in "expected.json", "backup.db", "stopped", "killed":
            packed.add(folder / name, name, filter=anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(sys.argv[1], Path(scratch))
