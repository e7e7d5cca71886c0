"""What an operator may do to a store, and the limits under which a site may run the daemon."""

import os
import resource
import shutil
import subprocess

import pytest

from daemon import Daemon, control_id
from programs import ACUITY, SANITIZED
from traffic import send_until_cut_off, send_with_retries, site, vitals, ward_feed

FEED = ward_feed(400)
IDS = list(map(control_id, FEED))


def put_backup(saved, state_dir):
    shutil.copy(saved.with_suffix(".db"), state_dir / "store.db")


def put_main_file(saved, state_dir):
    shutil.copy(saved / "store.db", state_dir)


def put_folder(saved, state_dir):
    shutil.copytree(saved, state_dir, dirs_exist_ok=True)


@pytest.mark.parametrize("put", [put_backup, put_main_file, put_folder])
@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
def test_a_copy_put_over_a_store_is_restored_whole_or_refused(tmp_path, end, put):
    saved = tmp_path / "saved"
    with Daemon(tmp_path, site(cache_records=20)) as daemon:  # so that it settles often
        send_with_retries(daemon, FEED[:200], 50)
        daemon.acuity("backup", saved.with_suffix(".db"))
        daemon.stop()
        shutil.copytree(daemon.state_dir, saved)
        send_with_retries(daemon.start(), FEED[200:], 50)
        end(daemon)
    put(saved, daemon.state_dir)
    if end == Daemon.kill:
        assert daemon.spawn().wait() == 1 and "into an empty folder" in daemon.log()
        for path in daemon.state_dir.iterdir():
            if path.name != "store.db":
                path.unlink()
    with daemon:
        assert daemon.stored_ids() == IDS[:200]
        send_with_retries(daemon, FEED, 50)
        assert daemon.stored_ids() == IDS


@pytest.mark.parametrize("restored", [False, True])
def test_an_unfinished_export_keeps_no_start_or_recovery_waiting(tmp_path, restored):
    with Daemon(tmp_path, site()) as daemon:
        send_with_retries(daemon, FEED[:350], 50)
    if restored:
        daemon.acuity("backup", tmp_path / "copy.db")
        shutil.rmtree(daemon.state_dir)
        daemon.acuity("restore", tmp_path / "copy.db")
    with subprocess.Popen([ACUITY, "export", "messages", "--config", daemon.config_path],
                          stdout=subprocess.PIPE) as export:
        assert export.stdout.read(3) == b"MSH"
        send_with_retries(daemon.start(), FEED[350:], 50)
        daemon.kill()
        with daemon:
            assert export.poll() is None
        assert export.stdout.read().count(b"MSH|") == 349
    assert daemon.stored_ids() == IDS


@pytest.mark.parametrize("name", ["not/yet/made", "file:a?b#c%41 \u00e9", "x" * 200])
def test_a_relative_state_dir_of_any_name_serves_each_command(tmp_path, name):
    with Daemon(tmp_path, site(state_dir=name)) as daemon:
        daemon.feed([vitals(1), vitals(2)])
        daemon.kill()
        daemon.start().acuity("erase", "--force", "1")
        daemon.acuity("status")
        assert len(daemon.stored_ids()) == 1
    assert (tmp_path / name / "store.db").exists()


def test_a_backup_replaces_only_an_empty_file(tmp_path):
    copy = tmp_path / "copy.db"
    copy.touch(0o644)
    with Daemon(tmp_path, site()) as daemon:
        daemon.acuity("backup", copy)
        assert "already exists" in daemon.acuity("backup", copy, status=1).stderr
    assert copy.stat().st_size and copy.stat().st_mode & 0o077 == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_a_folder_that_others_use_is_not_made_private(tmp_path):
    daemon = Daemon(tmp_path, site())
    daemon.state_dir.mkdir()
    daemon.state_dir.chmod(0o1777)
    (daemon.state_dir / "theirs").touch()
    os.chown(daemon.state_dir / "theirs", 4242, 4242)
    assert daemon.spawn().wait() == 1 and "a folder of its own" in daemon.log()
    assert daemon.state_dir.stat().st_mode & 0o7777 == 0o1777


def test_under_a_limit_on_file_size_it_stores_what_fits_and_resumes(tmp_path):
    feed = [vitals(n) + f"NTE|1||{os.urandom(2000).hex()}\r" for n in range(400)]
    limit = ["prlimit", "--fsize=262144:unlimited"]
    with Daemon(tmp_path, site(), wrapper=limit) as daemon:
        accepted = send_until_cut_off(daemon, feed)
        assert 20 < accepted < len(feed)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        send_with_retries(daemon, feed[accepted:], 20)
    assert daemon.stored_ids() == list(map(control_id, feed))
    backup = [*limit, ACUITY, "backup", tmp_path / "copy.db", "--config", daemon.config_path]
    assert subprocess.run(backup, capture_output=True).returncode == 1
    assert not list(tmp_path.glob("copy*"))


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer needs terabytes of addresses")
def test_a_limit_on_addresses_is_not_spent_on_empty_heaps(tmp_path):
    with Daemon(tmp_path, site(cache_records=20), wrapper=["prlimit", f"--as={1 << 30}"]) as daemon:
        send_with_retries(daemon, FEED, 50)
        assert daemon.memory("VmPeak") < 64 << 20
