"""A store of format 1 is upgraded whole, or left as it was. store_fixture.py wrote the stores, with
version 1.0.0, and that version's own exports and deliveries are the expected values."""

import contextlib
import fcntl
import functools
import json
import os
import random
import shutil
import signal
import sqlite3
import tarfile
from pathlib import Path

import pytest

from daemon import Daemon, Destination, control_id, field, wait_until
from faults import flip_a_byte, pages_of_each_table, preloaded
from messages import NORMAL, adt, oru, pid, pv1
from power import TracedDaemon
from programs import json_lines
from store_fixture import configuration, discharge
from stores import explained, exported, person
from test_disk import on_small_disk
from traffic import SEED, patient_of, scale

ARCHIVE = Path(__file__).with_name("old_stores") / "format-1-hospital.tar.xz"
OLD_FILES = "store.db*", "journal-*", "last-commit"

every_form = pytest.mark.parametrize("form", ["stopped", "killed", "backup.db"])


@functools.cache
def archived():
    with tarfile.open(ARCHIVE) as packed:
        return {member.name: packed.extractfile(member).read() for member in packed
                if member.isfile()}


def expected(name):
    return json.loads(archived()["expected.json"])[name]


def lay_out(state_dir, form):
    state_dir.mkdir(mode=0o700, parents=True)
    for name, content in archived().items():
        if name.startswith(form + "/"):
            (state_dir / Path(name).name).write_bytes(content)


def old_site(folder, form, ward=None, archive=None, **options):
    """A daemon, not yet started, on the old store. Destinations that are not given are down."""
    daemon = Daemon(folder, configuration(ward or Destination(listening=False),
                                          archive or Destination(listening=False)), **options)
    if form == "backup.db":
        (folder / form).write_bytes(archived()[form])
        daemon.acuity("restore", folder / form)
        assert (folder / form).read_bytes() == archived()[form]
    else:
        lay_out(daemon.state_dir, form)
    return daemon


def old_files(daemon):
    return {path.name: path.read_bytes() for pattern in OLD_FILES
            for path in daemon.state_dir.glob(pattern)}


def format_of(daemon):
    return int.from_bytes((daemon.state_dir / "store.db").read_bytes()[60:64], "big")


def assert_has_all_of(new, old):
    """Later versions may add keys."""
    for row, wanted in zip(new, old, strict=True):
        assert {key: row.get(key) for key in wanted} == wanted


def old_results():
    """Patient 4's parked result had been replaced, so version 1 too would never have sent it."""
    results = json_lines(expected("export results --audit"))
    assert (results[1]["patient"], results[1]["deliveries"][0]["state"]) == ("4", "parked")
    results[1]["deliveries"][0]["state"] = "dropped"
    return results


def old_parked():
    return [line for line in expected("resend --list").splitlines()
            if not line.startswith(old_results()[1]["id"])]


def assert_whole(daemon):
    assert daemon.acuity("export", "messages", "--all").stdout == expected("export messages --all")
    assert_has_all_of(exported(daemon, "--audit"), old_results())


def assert_nothing_is_left_over(daemon):
    assert [name for name in old_files(daemon) if name not in ("store.db-wal", "store.db-shm")] == [
        "store.db"]


@every_form
def test_it_opens_whole(tmp_path, form):
    with old_site(tmp_path, form) as daemon:
        assert format_of(daemon) == 2
        assert_whole(daemon)
        assert_has_all_of(json_lines(daemon.acuity("export", "problems").stdout),
                          json_lines(expected("export problems")))
        assert daemon.acuity("resend", "--list").stdout.splitlines() == old_parked()
        assert_nothing_is_left_over(daemon)
    assert "SAMPLE" not in daemon.log()


def test_the_log_and_systemd_hear_of_its_progress_once(tmp_path):
    with old_site(tmp_path, "stopped") as daemon:
        notices = daemon.notices[:daemon.notices.index("READY=1")]
        assert any(notice.startswith("STATUS=Upgrading the store") for notice in notices)
        assert any(notice.startswith("EXTEND_TIMEOUT_USEC=") for notice in notices)
        daemon.stop()
        daemon.start()
    assert daemon.log().count("upgrading the store from format 1") == 1
    assert daemon.log().count("upgraded the store") == 1


@every_form
def test_waiting_and_parked_results_go_out_with_their_old_bytes(tmp_path, form):
    """The ward is not sent the parked result whose replacement retention has since deleted."""
    backlog = expected("backlog")
    with Destination() as ward, Destination() as archive:
        with old_site(tmp_path, form, ward, archive) as daemon:
            daemon.acuity("resend")
            daemon.feed([oru(2000, NORMAL, **person("LAST"))])
            for destination, name in (ward, "ward"), (archive, "archive"):
                destination.wait_for(len(backlog[name]) + 1)
            assert not daemon.acuity("resend", "--list").stdout.count(" for ward")
    assert archive.distinct()[:-1] == backlog["archive"]
    assert [result for result in ward.distinct() if patient_of(result) != "LAST"] == backlog["ward"]


@every_form
def test_resent_messages_are_still_known_even_an_erased_patients(tmp_path, form):
    stored = [text for text in expected("export messages --all").split("\n")
              if "\rPID|" in text and "ADT^A17" not in text]
    with old_site(tmp_path, form) as daemon:
        daemon.feed(stored + expected("erased"))
        assert_whole(daemon)


def comparable(result):
    return result | {"id": None, "chart": None}


@every_form
def test_the_feed_carries_on_and_corrections_follow_what_they_correct(tmp_path, form):
    later, orus = expected("later_results"), expected("later_orus")
    old_ids = {result["id"] for result in old_results()}
    with Destination() as ward, old_site(tmp_path, form, ward) as daemon:
        daemon.feed(expected("later_feed"))
        results = exported(daemon)[len(old_ids):]
        ids = {result["id"] for result in results}
        wait_until(lambda: sum(control_id(sent) in ids for sent in ward.distinct()) >= len(orus))

    def in_order(rows):
        """A second correction in one run replaces a result with a new id."""
        return [comparable(row) | {"replaces": row.get("replaces") in old_ids and row["replaces"]}
                for row in rows]

    def corrections(messages):
        return [(patient_of(sent), field(sent, "OBR", 3)) for sent in messages
                if field(sent, "OBR", 25) == "C"]

    assert in_order(results) == in_order(later)
    assert len(corrections(orus)) == 4
    assert corrections(sent for sent in ward.distinct() if control_id(sent) in ids) == corrections(
        orus)


def test_a_correction_reaches_a_destination_that_no_longer_takes_the_score(tmp_path):
    with Destination() as ward:
        daemon = old_site(tmp_path, "stopped")
        daemon.configure(daemon.config | {"destinations": [ward.config(scores=[])]})
        with daemon:
            daemon.feed(expected("later_feed")[:1])
            sent, = wait_until(lambda: [sent for sent in ward.received if patient_of(sent) == "2"])
    assert field(sent, "OBR", 3) == field(expected("later_orus")[0], "OBR", 3)


@every_form
def test_numbers_that_stored_adt_lists_together_are_linked(tmp_path, form):
    with old_site(tmp_path, form) as daemon:
        daemon.feed([oru(58, {"pulse": 135}, who=pid(fields={3: "9434765919^^^NHS^NH"}),
                         visit=None)])
        result = exported(daemon)[-1]
        assert (result["visit"], result["status"], result["value"]) == ("V20", "complete", 3)
        assert explained(daemon, "20") == explained(daemon, "9434765919")


@pytest.mark.parametrize("number, visit, patient", [
    ("9434765870^^^NHS^NH", "V22", "9434765870"), ("24^^^GENERAL^MR", "V24", "24"),
    ("26^^^GENERAL^MR", "V26", "25")], ids=["link", "merge", "merged again"])
def test_what_a_stored_a37_undid_stays_undone(tmp_path, number, visit, patient):
    with old_site(tmp_path, "stopped") as daemon:
        daemon.feed([oru(1800, NORMAL, who=pid(fields={3: number}), visit=pv1(visit))])
        assert [(result["patient"], result["visit"]) for result in explained(
            daemon, number.split("^")[0])] == [(patient, visit)]
        assert explained(daemon, "21") == explained(daemon, "23") == []


def test_a_planned_visit_that_retention_had_retired_is_scored(tmp_path):
    with old_site(tmp_path, "stopped") as daemon:
        daemon.feed([adt("A01", 1800, **person(5)), discharge(4000, 5, "V5")])
        assert [result["score"] for result in explained(daemon, "5")] == ["readmission"]


def test_the_first_live_day_is_kept(tmp_path):
    """Without `history_since`, a year of history is known from 1 December 2025 plus 365 days."""
    daemon = old_site(tmp_path, "killed")
    daemon.configure({key: daemon.config[key] for key in ("mapping", "destinations")})
    with daemon:
        for patient, day in ("EARLY", 260), ("LATE", 270):
            daemon.feed([oru(day * 24 * 60, NORMAL | {"triage_category": 3}, who=pid(patient),
                             visit=pv1(f"E{patient}", "E", "ED"))])
    assert ["prior_admission" in result["missing"] for result in exported(daemon)[-4:]
            if result["score"] == "gaps"] == [True, False]


@pytest.mark.parametrize("form", ["stopped", "killed"])
def test_commands_that_only_read_leave_it_fit_for_the_old_version(tmp_path, form):
    daemon = old_site(tmp_path, form)
    before = old_files(daemon)
    assert_whole(daemon)
    assert [result["value"] for result in explained(daemon, "12")] == [2]
    assert daemon.acuity("resend", "--list").stdout.splitlines() == old_parked()
    assert "archive" in daemon.acuity("status").stdout
    daemon.acuity("export", "problems")
    daemon.acuity("export", "omop", "--output", tmp_path / "omop")
    daemon.acuity("rescore", "--dry-run")
    daemon.acuity("validate", "feed", "--bootstrap", 0)
    daemon.acuity("backup", tmp_path / "copy.db")
    assert old_files(daemon) == before

    restored = Daemon(tmp_path / "restored")
    restored.acuity("restore", tmp_path / "copy.db")
    assert_whole(restored)


@pytest.mark.parametrize("command", [
    ["erase", "--force", "15"], ["resend", "--discard"], ["import", "-"], ["rescore"]],
    ids=lambda command: command[0])
def test_commands_that_change_it_upgrade_it_first(tmp_path, command):
    daemon = old_site(tmp_path, "killed")
    daemon.acuity(*command, stdin=adt("A01", 0, **person(50)).encode())
    assert format_of(daemon) == 2
    assert_nothing_is_left_over(daemon)
    assert [result["value"] for result in explained(daemon, "16")] == [3]


def test_an_upgraded_patient_is_erased_without_trace(tmp_path):
    with old_site(tmp_path, "killed") as daemon:
        daemon.acuity("erase", "--force", "9434765919")
    assert "V20" not in daemon.acuity("export", "messages", "--all").stdout
    assert not any(b"9434765919" in path.read_bytes() for path in daemon.state_dir.iterdir()
                   if path.is_file())


@pytest.mark.parametrize("form", ["stopped", "killed"])
def test_power_cuts_and_kills_during_the_upgrade(tmp_path, form):
    config = configuration(Destination(listening=False), Destination(listening=False))
    traced = TracedDaemon(tmp_path, config)
    lay_out(traced.disk / "state", form)
    traced.start().stop()
    formats = []
    for folder, _ in traced.cuts(random.Random(SEED), scale(12, 500), tmp_path, b"READY=1"):
        daemon = Daemon(folder, config)
        formats.append(format_of(daemon))
        with daemon:
            assert_whole(daemon)
            assert_nothing_is_left_over(daemon)
        shutil.rmtree(folder)
    print(f"{len(formats)} power cuts")
    assert set(formats) == {1, 2}


def test_a_stop_ends_the_upgrade_and_leaves_the_store_as_it_was(tmp_path):
    stall = tmp_path / "stall"
    stall.touch()
    daemon = old_site(tmp_path, "killed", env=preloaded(STALL=stall))
    before = old_files(daemon)
    daemon.spawn().wait_for_log("upgrading the store")
    daemon.signal(signal.SIGTERM)
    stall.unlink()
    assert daemon.wait() == 0
    assert old_files(daemon) == before


def test_it_does_not_begin_without_room(tmp_path):
    """The old store is copied to the small disk, and its files are listed when the daemon ends."""
    daemon = on_small_disk(tmp_path, {}, size="600k")
    lay_out(tmp_path / "old", "stopped")
    state = tmp_path / "disk/state"
    daemon.wrapper += ["sh", "-c", f'cp -a "{tmp_path}/old" "{state}"; "$@"; status=$?; '
                       f'diff -r "{tmp_path}/old" "{state}" && exit $status; exit 99', "sh"]
    assert daemon.spawn().wait() == 1
    assert f"MB of free space in {state}" in daemon.log()


def test_a_write_that_fails_leaves_the_store_as_it_was(tmp_path):
    daemon = old_site(tmp_path, "killed", wrapper=["prlimit", "--fsize=200000"])
    before = old_files(daemon)
    assert daemon.spawn().wait() == 1 and "was not upgraded" in daemon.log()
    assert old_files(daemon) == before


def test_a_store_that_is_in_use_is_not_read(tmp_path):
    daemon = old_site(tmp_path, "killed")
    lock = os.open(daemon.state_dir, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "an older acuityd is running" in daemon.acuity("export", "messages", status=1).stderr
    os.close(lock)


def test_journals_without_their_main_file_are_not_taken_for_an_empty_folder(tmp_path):
    daemon = old_site(tmp_path, "killed")
    for path in daemon.state_dir.glob("store.db*"):
        path.unlink()
    assert is_refused(daemon)


@pytest.mark.parametrize("length", [0, 100, 1024, 1536])
def test_a_journal_that_was_still_being_made_is_passed_over(tmp_path, length):
    daemon = old_site(tmp_path, "stopped")
    (daemon.state_dir / "journal-a.db").write_bytes(archived()["killed/journal-a.db"][:length])
    with daemon:
        assert_whole(daemon)
        assert_nothing_is_left_over(daemon)


def is_refused(daemon):
    """Either it opens whole, or the daemon and the commands refuse it and change nothing."""
    before = old_files(daemon)
    daemon.spawn()
    wait_until(lambda: "READY=1" in daemon.read_notices() or not daemon.running())
    if daemon.running():
        daemon.stop()
        assert_whole(daemon)
        return False
    assert daemon.wait() == 1 and str(daemon.state_dir) in daemon.log()
    daemon.acuity("export", "messages", status=1)
    assert old_files(daemon) == before
    return True


@pytest.mark.parametrize("name", ["store.db-wal", "journal-a.db-wal", "journal-b.db-wal"])
def test_a_log_that_has_lost_commits_is_refused(tmp_path, name):
    for damage in "remove", "flip":
        daemon = old_site(tmp_path / damage, "killed")
        if damage == "remove":
            (daemon.state_dir / name).unlink()
        else:
            flip_a_byte(daemon.state_dir / name, 100)
        assert is_refused(daemon)


@pytest.mark.parametrize("damage", [
    "DELETE FROM queue WHERE last = (SELECT max(last) FROM queue)",
    "UPDATE routes SET cursor = cursor + 128 WHERE cursor < queued",
    "UPDATE routes SET queued = queued + 1", "DELETE FROM parked WHERE state = 0",
    "UPDATE records SET bytes = bytes || 'x' WHERE key = (SELECT max(key) FROM records)",
    "UPDATE state SET messages = 5", "DELETE FROM state"])
def test_tables_that_disagree_are_refused(tmp_path, damage):
    daemon = old_site(tmp_path, "stopped")
    with contextlib.closing(sqlite3.connect(daemon.state_dir / "store.db")) as store, store:
        store.execute(damage)
    assert is_refused(daemon)


def test_a_backup_put_over_a_crashed_store_is_refused(tmp_path):
    daemon = old_site(tmp_path, "killed")
    (daemon.state_dir / "store.db").write_bytes(archived()["backup.db"])
    assert is_refused(daemon) and "two stores" in daemon.log()


@pytest.mark.parametrize("table", ["records", "blocks", "queue", "mentions", "blocks_with_results"])
def test_a_flipped_byte_is_refused_or_harmless(tmp_path, table):
    rng, refusals = random.Random(SEED), 0
    for turn in range(scale(4, 100)):
        daemon = old_site(tmp_path / str(turn), "stopped")
        path = daemon.state_dir / "store.db"
        flip_a_byte(path, rng.choice(rng.choice(pages_of_each_table(path)[table])))
        refusals += is_refused(daemon)
    assert refusals or table == "mentions"
