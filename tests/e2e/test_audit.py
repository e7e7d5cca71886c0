"""The audit trail: who ran which command, on whom and when."""

import os
import pwd
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from pathlib import Path

import pytest

from daemon import Daemon, wait_until
from messages import NORMAL, adt, oru, pid
from programs import ACUITY, json_lines
from stores import Traces, paused, person, query, running_or_stopped, ward_round
from test_disk import on_small_disk
from wards import now

pytestmark = pytest.mark.both_databases

NOT_LOGGED_IN = ("0", "4294967295")


def login(behind_sudo):
    """The kernel's record of who logged in outranks the environment."""
    user = Path("/proc/self/loginuid").read_text()
    return behind_sudo if user in NOT_LOGGED_IN else pwd.getpwuid(int(user)).pw_name


def trail(daemon, *options):
    lines = json_lines(daemon.acuity("export", "audit", *options).stdout)
    return [line for line in lines if not line["command"].startswith("export audit")]


def summary(lines):
    return [(line["command"].replace(" --config", ""), line.get("patient")) for line in lines]


def stored_lines(daemon):
    return query(daemon, "SELECT count(*) FROM audit")[0][0]


@running_or_stopped
def test_each_command_that_reads_or_changes_patient_data_leaves_a_line(tmp_path, monkeypatch,
                                                                       stopped):
    monkeypatch.setenv("SUDO_USER", "analyst")
    history = tmp_path / "history.hl7"
    history.write_text(adt("A01", -9000, **person(7)), newline="")
    commands = [
        (["explain", "2000", "--last", "1"], "explain --last", "2000"),
        (["export", "messages", "--patient", "2001"], "export messages --patient", "2001"),
        (["export", "results"], "export results", None),
        (["export", "problems"], "export problems", None),
        (["export", "omop", "-o", tmp_path / "omop"], "export omop --output", None),
        (["validate", "feed"], "validate feed", None),
        (["import", history], "import", None),
        (["resend", "--discard"], "resend --discard", None),
        (["rescore", "--dry-run"], "rescore --dry-run", None),
        (["rescore", "2001"], "rescore", "2001"),
        (["backup", tmp_path / "backup"], "backup", None),
        (["explain", "9999"], "explain", None),
    ]
    with Daemon(tmp_path) as daemon:
        daemon.feed(ward_round(2, 1))
        began = datetime.now(timezone.utc).replace(microsecond=0)
        with paused(daemon, stopped):
            for arguments, *_ in commands:
                daemon.acuity(*arguments, status=None)
            daemon.acuity("status", status=None)
            at_once = trail(daemon)
        wait_until(lambda: stored_lines(daemon) > len(commands))
        assert trail(daemon) == at_once
        assert summary(trail(daemon, "--patient", "2001")) == [
            ("export messages --patient", "2001"), ("rescore", "2001")]
    assert summary(at_once) == [(command, patient) for _, command, patient in commands]
    assert {line["login"] for line in at_once} == {login("analyst")}
    assert all(began <= datetime.fromisoformat(line["time"]) <= datetime.now(timezone.utc)
               for line in at_once)


def test_the_ward_list_names_its_ward_but_never_a_patient(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.feed([adt("A01", now())])
        for operands in ["W4"], [], ["1001"]:
            daemon.acuity("ward", *operands)
        assert summary(trail(daemon)) == [("ward W4", None), ("ward", None),
                                          ("ward (nobody)", None)]


def test_without_sudo_the_login_is_the_users_own_and_odd_names_stay_text(tmp_path, monkeypatch):
    odd = 'x"\x1b[2J\n' + "é" * 100
    with Daemon(tmp_path) as daemon:
        monkeypatch.delenv("SUDO_USER", raising=False)
        daemon.acuity("export", "results")
        monkeypatch.setenv("SUDO_USER", odd)
        daemon.acuity("export", "results")
        own, other = (line["login"] for line in trail(daemon))
    assert own == login(pwd.getpwuid(os.getuid()).pw_name)
    assert other.startswith(login('x"\\x1b[2J\\x0aéé'))


def test_each_reload_is_noted_with_its_outcome(tmp_path, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "operator")
    with Daemon(tmp_path) as daemon:
        daemon.acuity("reload")
        daemon.reload({"history_since": "2020-01-01"})
        daemon.feed([oru(5, NORMAL)])
        daemon.reload({"no_such_key": 1})
        daemon.configure({})
        asked, signalled, refused = trail(daemon)
        result, = json_lines(daemon.acuity("export", "results", "--audit").stdout)
    assert asked["login"] == login("operator") and "login" not in signalled
    assert signalled["command"] == f"reload, to configuration {result['configuration']}"
    assert asked["command"] != signalled["command"] and refused["command"] == "reload, refused"


@running_or_stopped
def test_erasure_keeps_the_lines_and_drops_the_identity(tmp_path, stopped):
    with Daemon(tmp_path) as daemon:
        daemon.feed([oru(5, NORMAL, **person(n)) for n in ("QX7731", "QX9904", "KEPT55")])
        daemon.feed([adt("A40", 9, "MRG|QX9904^^^GENERAL^MR", who=pid("QX7731"), visit=None)])
        traces = Traces(daemon, [b"QX7731", b"QX9904"])
        assert traces.found()
        with paused(daemon, stopped):
            for number in ("QX7731", "QX9904", "KEPT55"):
                daemon.acuity("explain", number)
            daemon.acuity("erase", "--force", "QX9904")
            daemon.acuity("explain", "QX7731", status=1)
        assert not traces.found()
        daemon.feed([oru(100, NORMAL, **person("QX7731"))])
        lines = trail(daemon)
    assert summary(lines) == [("explain", None), ("explain", None), ("explain", "KEPT55"),
                              ("erase --force", None), ("explain", None)]
    assert [line.get("erased") for line in lines] == [True, True, None, True, None]


def test_a_backup_takes_the_lines_that_wait_and_a_restore_adds_its_own(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.feed([oru(5, NORMAL)])
    daemon.acuity("explain", "1001")
    daemon.acuity("backup", tmp_path / "backup")
    restored = Daemon(tmp_path / "elsewhere")
    restored.acuity("restore", tmp_path / "backup")
    assert summary(trail(restored)) == [("explain", "1001"), ("restore", None)]


def test_no_line_is_lost_or_repeated_whenever_the_daemon_is_frozen_or_killed(tmp_path):
    with Daemon(tmp_path) as daemon, ThreadPoolExecutor(4) as pool:
        daemon.feed([oru(5, NORMAL)])
        daemon.signal(signal.SIGSTOP)
        list(pool.map(lambda _: daemon.acuity("explain", "1001"), range(8)))
        daemon.signal(signal.SIGCONT)
        spool = daemon.state_dir / "audit-spool"
        waiting = spool.read_bytes()
        wait_until(lambda: stored_lines(daemon) == 8)
        daemon.kill()
        spool.write_bytes(waiting)  # as if the kill had come just after the commit
        running = pool.map(lambda _: daemon.acuity("explain", "1001"), range(8))
        daemon.start()
        list(running)
        assert summary(trail(daemon)) == [("explain", "1001")] * 16
        wait_until(lambda: stored_lines(daemon) == 17)
        assert len(trail(daemon)) == 16


@pytest.mark.sqlite_only
def test_a_line_arrives_although_the_disk_was_full(tmp_path):
    with on_small_disk(tmp_path, {}, size="8m") as daemon:
        def acuity(*arguments):
            return subprocess.run(
                ["nsenter", "--target", str(daemon.process.pid), "--mount", "--user",
                 "--preserve-credentials", ACUITY, *arguments, "--config", daemon.config_path],
                capture_output=True, text=True, check=True)

        daemon.feed([oru(5, NORMAL)])
        filler = Path(f"/proc/{daemon.process.pid}/root{tmp_path}/disk/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(8 << 20))
        assert acuity("explain", "1001").stderr == ""
        filler.unlink()
        assert summary(json_lines(acuity("export", "audit").stdout)) == [("explain", "1001")]


@pytest.mark.sqlite_only
def test_a_command_that_cannot_leave_its_line_says_so_and_still_answers(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.feed([oru(5, NORMAL)])
    (spool := daemon.state_dir / "audit-spool").unlink()
    spool.symlink_to(tmp_path / "acuityd.yaml")
    done = daemon.acuity("explain", "1001")
    assert "1 result" in done.stdout and "not in the audit trail" in done.stderr


@pytest.mark.sqlite_only
@pytest.mark.parametrize("failing_read", [1, 2])
def test_a_failed_read_of_the_spool_costs_no_earlier_line(tmp_path, failing_read):
    with Daemon(tmp_path) as daemon:
        daemon.feed([oru(5, NORMAL)])
    daemon.acuity("explain", "1001")
    done = subprocess.run(
        ["strace", "-o", os.devnull, "-P", daemon.state_dir / "audit-spool",
         "-e", f"inject=pread64:error=EIO:when={failing_read}",
         ACUITY, "export", "results", "--config", daemon.config_path],
        capture_output=True, text=True, env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"})
    assert done.returncode >= 0 and "AddressSanitizer" not in done.stderr
    assert summary(trail(daemon))[0] == ("explain", "1001")
