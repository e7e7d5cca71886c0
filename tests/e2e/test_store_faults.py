"""Damage stops only what needs it, lost files stop everything, and both are on show."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time

import pytest

from daemon import Daemon, Destination, frame, wait_until
from faults import flip_a_byte, preloaded
from messages import NORMAL, oru
from programs import ACUITY, json_lines
from stores import exported, person, query, states, ward_round
from traffic import accepts, patients, site, vitals


def problems(daemon):
    status = json.loads(daemon.acuity("status", "--json").stdout)
    return [problem["name"] for problem in status["problems"]]


def is_answered(daemon, text):
    with daemon.connect() as link:
        return accepts(link.ask(text), text)


def spoil(daemon, sql):
    """Flips a bit of the value that the query selects, in a stopped store. Returns its undoing."""
    path, ((value,),) = daemon.state_dir / "store.db", query(daemon, sql)
    if daemon.postgresql:
        change = f"UPDATE {sql.split()[3]} SET sealed = ? WHERE sealed = ?"
        spoilt = value[:20] + bytes([value[20] ^ 1]) + value[21:]
        query(daemon, change, spoilt, value)
        return lambda: query(daemon, change, value, spoilt)
    offset = path.read_bytes().index(value[:40]) + 20
    flip_a_byte(path, offset)
    return lambda: flip_a_byte(path, offset)


@pytest.mark.both_databases
def test_a_damaged_patient_stops_no_other_and_shows_until_mended(tmp_path):
    with Destination() as ward:
        with Daemon(tmp_path, site(ward)) as daemon:
            daemon.feed([vitals(1), vitals(2)])
            ward.wait_for(2)
        mend = spoil(daemon, "SELECT sealed FROM records WHERE key = "
                             "(SELECT patient_key FROM results WHERE patient = '1')")
        with daemon, daemon.connect() as other:
            later = vitals(1, at=100)
            assert [is_answered(daemon, later) for _ in range(3)] == [False, False, True]
            assert accepts(other.ask(text := vitals(2, at=100)), text)
            assert patients(ward.wait_for(3)) == ["1", "2", "2"]
            assert "StoreDamaged" in problems(daemon) and "StoreFailing" not in problems(daemon)
        assert "of the table records" in daemon.log() and "StoreDamaged" in problems(daemon)
        set_aside, = json_lines(daemon.acuity("export", "problems").stdout)
        assert (set_aside["problem"], set_aside["message"]) == ("quarantined", later)
        assert "damaged" in daemon.acuity("backup", tmp_path / "copy.db", status=1).stderr
        mend()
        with daemon:
            wait_until(lambda: "StoreDamaged" not in problems(daemon))


@pytest.mark.both_databases
def test_a_damaged_waiting_result_holds_up_no_other(tmp_path):
    with Destination(listening=False) as ward:
        with Daemon(tmp_path, site(ward)) as daemon:
            daemon.feed(map(vitals, range(5)))
        spoil(daemon, "SELECT sealed FROM outbox ORDER BY place LIMIT 1 OFFSET 2")
        ward.start()
        with daemon:
            assert patients(ward.wait_for(4)) == ["0", "1", "3", "4"]
            assert "StoreDamaged" in problems(daemon)


def test_a_queue_whose_destination_is_unreadable_can_be_claimed(tmp_path):
    with Destination(listening=False) as ward:
        with Daemon(tmp_path, site(ward)) as daemon:
            daemon.feed(map(vitals, range(3)))
        with contextlib.closing(sqlite3.connect(daemon.state_dir / "store.db")) as store, store:
            store.execute("UPDATE destinations SET route_key = NULL, name = NULL")
        ward.start()
        daemon.configure(site(ward.config(former_name="recovered-1")))
        with daemon:
            assert patients(ward.wait_for(3)) == ["0", "1", "2"]


@pytest.mark.both_databases
def test_damage_that_nothing_needs_is_found_and_an_export_gives_the_rest(tmp_path):
    feed = ward_round(3, 3)
    with Daemon(tmp_path) as daemon:
        daemon.feed(feed)
    spoil(daemon, "SELECT sealed FROM messages WHERE number = 5")
    done = daemon.acuity("export", "messages", status=1)
    assert done.stdout == "\n".join(feed[:4] + feed[5:]) + "\n"
    assert "row 5 of the table messages" in done.stderr
    with daemon:
        wait_until(lambda: "StoreDamaged" in problems(daemon))
        assert "could not be searched" in daemon.acuity("erase", "--force", 2000, status=1).stderr


def test_a_log_that_has_lost_its_end_is_refused_by_every_command(tmp_path):
    daemon = Daemon(tmp_path).start()
    daemon.feed(ward_round(3, 10))
    daemon.kill()
    log = daemon.state_dir / "store.db-wal"
    flip_a_byte(log, log.stat().st_size // 3)
    (daemon.state_dir / "store.db-shm").unlink()
    for command in (["export", "messages"], ["backup", tmp_path / "copy.db"], ["status"],
                    ["resend"], ["erase", "--force", 2000]):
        assert "has lost messages" in daemon.acuity(*command, status=1).stderr, command
    assert daemon.spawn().wait() == 1
    (daemon.state_dir / "last-message").unlink()
    with daemon:
        daemon.feed([vitals(1)])


def remove_the_folder(state_dir, _):
    shutil.rmtree(state_dir)


def swap_the_folder(state_dir, _):
    shutil.copytree(state_dir.rename(state_dir.with_name("aside")), state_dir,
                    ignore=shutil.ignore_patterns("*.sock"))


def remove_the_database(state_dir, _):
    (state_dir / "store.db").unlink()


def remove_the_log(state_dir, _):
    (state_dir / "store.db-wal").unlink()


def move_a_backup_in(state_dir, backup):
    backup.rename(state_dir / "store.db")


def copy_a_backup_over(state_dir, backup):
    shutil.copyfile(backup, state_dir / "store.db")


@pytest.mark.parametrize("mishap", [remove_the_folder, swap_the_folder, remove_the_database,
                                    remove_the_log, move_a_backup_in, copy_a_backup_over])
def test_a_store_whose_files_are_deleted_or_replaced_acknowledges_nothing(tmp_path, mishap):
    with Daemon(tmp_path) as daemon:
        daemon.feed([vitals(1)])
        daemon.acuity("backup", tmp_path / "copy.db")
        daemon.feed([vitals(2)])
        mishap(daemon.state_dir, tmp_path / "copy.db")
        assert not is_answered(daemon, vitals(3))
        daemon.wait_for_log("cannot be used yet", 2)
        assert not is_answered(daemon, vitals(3))


def test_a_reader_that_keeps_the_log_from_being_emptied_is_reported(tmp_path):
    def blocked():
        return json.loads(daemon.acuity("status", "--json").stdout)["store"]["blocked_seconds"]

    daemon = Daemon(tmp_path).start()
    address = f"file:{daemon.state_dir}/store.db?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM results").fetchall()
        daemon.feed(ward_round(10, 100))  # enough of a log to be worth emptying
        wait_until(blocked)
        daemon.stop()
        assert "another program is reading the store" in daemon.log()
        daemon.start()
    wait_until(lambda: not blocked() and not (daemon.state_dir / "store.db-wal").stat().st_size)
    daemon.stop()
    assert sorted(path.name for path in daemon.state_dir.glob("store*")) == ["store.db"]
    assert len(exported(daemon)) == 1000


def test_a_limit_on_the_size_of_files_is_warned_of_before_it_stops_anything(tmp_path):
    with Daemon(tmp_path, wrapper=["prlimit", f"--fsize={4 << 20}"]) as daemon:
        assert "StoreNearLimit" not in problems(daemon)
        for number in range(1000):
            daemon.feed([vitals(number) + "NTE|1||" + "x" * 100_000 + "\r"])
            if "StoreNearLimit" in problems(daemon):
                break


def start_backup(daemon, path, env=None):
    return subprocess.Popen([ACUITY, "backup", path, "--config", daemon.config_path], text=True,
                            env=os.environ | (env or {}), stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE)


@pytest.fixture
def stalled(tmp_path):
    """A daemon, a folder for its backups, and a function that starts one and holds it up."""
    (folder := tmp_path / "backups").mkdir()
    (stall := tmp_path / "stall").touch()

    def start():
        backup = start_backup(daemon, folder / "copy.db", preloaded(STALL=stall))
        assert backup.stderr.readline() == "stalled\n"
        return backup

    with Daemon(tmp_path) as daemon:
        daemon.feed(ward_round(5, 5))
        yield daemon, folder, stall, start


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_backup_leaves_nothing(stalled, number):
    _, folder, _, start = stalled
    with start() as backup:
        backup.send_signal(number)
    assert list(folder.iterdir()) == []


def test_of_two_backups_to_one_name_one_is_made_and_the_other_leaves_nothing(tmp_path, stalled):
    daemon, folder, stall, start = stalled
    with start() as first, start() as second:
        stall.unlink()
        assert sorted([first.wait(), second.wait()]) == [0, 1]
    assert [path.name for path in folder.iterdir()] == ["copy.db"]
    restored = Daemon(tmp_path / "restored")
    restored.acuity("restore", folder / "copy.db")
    assert exported(restored) == exported(daemon)


def test_a_running_stores_file_is_not_taken_for_a_backup(tmp_path):
    with Daemon(tmp_path / "old") as old:
        old.feed([oru(0, NORMAL, **person(1))])
        shutil.copyfile(old.state_dir / "store.db", tmp_path / "copy.db")
    new = Daemon(tmp_path / "new")
    assert "not a backup" in new.acuity("restore", tmp_path / "copy.db", status=1).stderr
    new.acuity("restore", old.state_dir / "store.db")
    assert exported(new) == exported(old) != []


def test_a_stop_on_a_slow_disk_gives_up_on_a_backlog_and_loses_nothing(tmp_path):
    """Storing the batch would take over six seconds, and the destination never answers."""
    batch = [vitals(f"B{n}") for n in range(8000)]
    with Destination(lambda *_: None) as ward:
        daemon = Daemon(tmp_path, site(ward), preloaded(FLUSH_MS=50)).start()
        with daemon.connect() as link:
            link.write(frame("".join(batch)))
            ward.wait_for(1)
            time.sleep(0.1)
            daemon.stop()
            assert link.read() is None
    assert 0 < len(daemon.stored_ids()) == len(states(daemon)) < len(batch)
    assert not (daemon.state_dir / "store.db-wal").stat().st_size
