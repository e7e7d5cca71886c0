"""No reply or result gets ahead of the disk, whatever the disk does."""

import errno
import os
import random
import re
import shutil
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from daemon import PATIENCE, Daemon, Destination, ack, control_id, frame, wait_until
from faults import Injector, preloaded
from programs import ACUITY, SANITIZED
from stores import query
from traffic import (SEED, accepts, patients, pipeline, scale, send_until_cut_off,
                     send_with_retries, site, unbroken_run, vitals, wait_for_last, ward_feed)

WRITES = {"write", "writev", "pwrite64", "pwritev", "pwritev2", "sendto", "sendmsg"}
FLUSHES = {"fsync", "fdatasync"}


@dataclass
class Call:
    name: str
    target: str
    text: str
    began: int
    ended: int


def traced(folder, config):
    # The leak checker uses ptrace itself.
    return Daemon(folder, config, {"ASAN_OPTIONS": "detect_leaks=0"},
                  ["strace", "-f", "-y", "-s", "300000", "-o", folder / "trace",
                   "-e", "trace=" + ",".join(WRITES | FLUSHES)])


def successful_calls(folder):
    """From strace's lines, in which one thread's call may be split around those of another."""
    calls, unfinished = [], {}
    for number, line in enumerate((folder / "trace").read_text(errors="replace").splitlines()):
        thread, rest = line.split(maxsplit=1)
        if start := re.match(r"(\w+)\(\d+<([^>]*)>", rest):
            unfinished[thread] = Call(*start.groups(), rest, number, number)
        if thread in unfinished and re.search(r"\) += \d+$", rest):
            unfinished[thread].ended = number
            calls.append(unfinished.pop(thread))
    return calls


def first_write(calls, place, *texts):
    return next(call for call in calls if call.name in WRITES and call.target.startswith(place)
                and any(text in call.text for text in texts))


def is_flushed_between(calls, written, sent):
    return any(call.name in FLUSHES and call.target == written.target
               and written.ended < call.began and call.ended < sent.began for call in calls)


def test_a_flush_comes_between_each_message_and_its_reply_and_result(tmp_path):
    feed = [vitals(f"P{n:03}") for n in range(60)]
    with Destination() as ward, traced(tmp_path, site(ward)) as daemon:
        daemon.feed(feed[:20])
        with daemon.connect() as link:
            doubled = [text for text in feed[20:] for _ in range(2)]
            assert sum(map(accepts, pipeline(link, doubled), doubled)) == len(doubled)
        ward.wait_for(len(feed))
    calls = successful_calls(tmp_path)
    for n, text in enumerate(feed):
        # Messages are encrypted, but the same commit has the patient's number in `identities`.
        written = first_write(calls, str(daemon.state_dir), f"P{n:03}GENERAL")
        for sent in (f"MSA|AA|{control_id(text)}\\r", f"|P{n:03}^"):
            assert is_flushed_between(calls, written, first_write(calls, "socket:", sent)), sent


def test_what_a_crash_left_unflushed_is_rewritten_before_a_resend_is_answered(tmp_path):
    stall, text = tmp_path / "stall", vitals("UNFLUSHED")
    with Daemon(tmp_path, site(), preloaded(STALL=stall)) as daemon, daemon.connect() as link:
        daemon.feed([vitals(1)])
        stall.touch()
        link.write(frame(text))
        wait_until(lambda: any(path.is_file() and b"UNFLUSHED" in path.read_bytes()
                               for path in daemon.state_dir.iterdir()))
        daemon.kill()
    with traced(tmp_path, site()) as daemon:
        daemon.feed([text])
    calls = successful_calls(tmp_path)
    assert is_flushed_between(calls, first_write(calls, str(daemon.state_dir), "UNFLUSHED"),
                              first_write(calls, "socket:", "MSA|AA|"))


def assert_nothing_lost(tmp_path, daemon, ward, feed):
    assert daemon.stored_ids() == list(map(control_id, feed))
    assert ward.distinct() == unbroken_run(tmp_path, feed)


@pytest.mark.parametrize("calls, error", [
    ("posix/io/sync/*", errno.EIO), ("posix/io/rw/pwrite*", errno.ENOSPC)])
@pytest.mark.parametrize("window", [1, 20])
def test_while_the_disk_fails_nothing_is_acknowledged_and_then_it_resumes(tmp_path, calls, error,
                                                                          window):
    feed, injector = ward_feed(120), Injector(tmp_path)
    with Destination() as ward:
        with Daemon(tmp_path, site(ward), injector.env) as daemon:
            with daemon.connect() as link:
                assert all(accepts(link.ask(text), text) for text in feed[:40])
            injector.fail(daemon, calls, error)
            assert send_until_cut_off(daemon, feed[40:], window) == 0
            daemon.wait_for_log("cannot store messages")
            wait_until(lambda: send_until_cut_off(daemon, feed[40:], window) or
                       daemon.log().count("cannot") > 2)
            assert send_until_cut_off(daemon, feed[40:], window) == 0

            injector.mend(daemon, calls)
            send_with_retries(daemon, feed[40:], window)
            wait_for_last(ward)
            daemon.wait_for_log("being stored again")
            daemon.kill()
        assert_nothing_lost(tmp_path, daemon, ward, feed)


def feed_through_restarts(daemon, feed, rng, arm):
    """Returns the statuses with which the daemon ended, when it was not killed."""
    accepted, statuses = 0, []
    while accepted < len(feed):
        daemon.start()
        goal = min(len(feed), accepted + rng.randint(100, 300))
        deadline, moved = time.monotonic() + PATIENCE, True
        while accepted < goal and daemon.running():
            assert time.monotonic() < deadline, "the daemon did not resume"
            if rng.random() < 0.5 and (moved or rng.random() < 0.05):
                arm()
            moved = send_until_cut_off(daemon, feed[accepted:goal][:20], rng.choice([1, 20]))
            accepted += moved
            time.sleep(0.01)
        statuses += [] if daemon.running() else [daemon.wait()]
        daemon.kill()
        # Running out of memory twice on one message would set it aside, as it is meant to.
        (daemon.state_dir / "crashes").unlink()
    return statuses


@pytest.mark.parametrize("calls, error, probability, exits", [
    ("posix/io/sync/*", errno.EIO, 0.1, set()),
    ("posix/io/rw/pwrite*", errno.EIO, 0.1, set()),
    ("posix/io/rw/pread", errno.EIO, 0.9, set()),  # a small store is seldom read
    ("libc/mm/*", errno.ENOMEM, 0.002, {71}),
])
def test_random_failures_change_no_result(tmp_path, calls, error, probability, exits):
    if SANITIZED and exits:
        pytest.skip("AddressSanitizer and libfiu cannot both replace malloc")
    feed, injector = ward_feed(scale(400, 4000)), Injector(tmp_path, SEED)
    with Destination() as ward:
        daemon = Daemon(tmp_path, site(ward, cache_records=20), injector.env)
        statuses = feed_through_restarts(
            daemon, feed, random.Random(SEED),
            lambda: injector.fail_once(daemon, calls, error, probability))
        daemon.env = {}
        with daemon:
            wait_for_last(ward)
    failures = daemon.log().count("cannot store messages")
    print(f"{calls}: {failures} failures of the store, {len(statuses)} exits")
    assert set(statuses) == exits and failures + len(statuses) > 0
    assert "quarantined" not in daemon.log()
    assert_nothing_lost(tmp_path, daemon, ward, feed)


def on_small_disk(folder, config, kind=Daemon, size="128m"):
    """A daemon whose store is on a file system of its own, which ends with it."""
    (disk := folder / "disk").mkdir()
    mount = ["unshare", "--mount", "--map-root-user", "sh", "-c",
             f'mount -t tmpfs -o size={size} tmpfs "{disk}" && exec "$@"', "sh"]
    if subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot mount a file system in a namespace")
    return kind(folder, config | {"state_dir": disk / "state"}, wrapper=mount)


def test_a_full_disk_cuts_senders_off_and_it_resumes_when_space_returns(tmp_path):
    feed = [text + "NTE|1||" + random.Random(n).randbytes(20_000).hex() + "\r"
            for n, text in enumerate(ward_feed(600))]
    with Destination() as ward, on_small_disk(tmp_path, site(ward)) as daemon:
        daemon.feed(feed[:20])
        filler = Path(f"/proc/{daemon.process.pid}/root{tmp_path}/disk/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(128 << 20))
        accepted = 20 + send_until_cut_off(daemon, feed[20:])
        assert accepted < len(feed)
        daemon.wait_for_log("cannot store messages")

        filler.unlink()
        send_with_retries(daemon, feed[accepted:], window=10)
        assert wait_for_last(ward) == unbroken_run(tmp_path, feed)


def fail_and_recover(daemon, injector, meanwhile=lambda: None):
    injector.fail(daemon, "posix/io/rw/pwrite*", errno.ENOSPC)
    meanwhile()
    assert send_until_cut_off(daemon, [vitals(9)]) == 0
    injector.mend(daemon, "posix/io/rw/pwrite*")
    send_with_retries(daemon, [vitals(2)])


def test_a_destination_that_is_added_while_the_disk_is_full_keeps_its_name(tmp_path):
    injector = Injector(tmp_path)
    with Destination() as ward, Daemon(tmp_path, site(), injector.env) as daemon:
        fail_and_recover(daemon, injector, lambda: daemon.reload(site(ward)))
        assert query(daemon, "SELECT destination FROM deliveries") == [("ward",)]


def test_after_a_recovery_a_late_reply_is_not_taken_for_another_results(tmp_path):
    injector, may_reply = Injector(tmp_path), threading.Event()
    slow = Destination(lambda link, result: may_reply.wait(PATIENCE) and link.write(ack(result)))
    with slow, Daemon(tmp_path, site(slow), injector.env) as daemon:
        daemon.feed([vitals(1)])
        slow.wait_for(1)
        daemon.acuity("erase", "--force", 1)
        fail_and_recover(daemon, injector)
        may_reply.set()
        assert patients(slow.wait_for(2)) == ["1", "2"]


def test_a_stopped_store_can_be_read_on_a_full_disk(tmp_path):
    feed = ward_feed(20)
    with Daemon(tmp_path / "roomy", site()) as roomy:
        roomy.feed(feed)
    small = on_small_disk(tmp_path, site(), size="1m")
    script = (f"mkdir {small.config['state_dir']} && cd {small.config['state_dir']} && "
              f"cp {roomy.state_dir}/* . && ! cat /dev/zero > ../filler && "
              f"{ACUITY} export messages --config {small.config_path}")
    printed = subprocess.run([*small.wrapper, "sh", "-c", script], capture_output=True, check=True)
    assert printed.stdout.decode() == "\n".join(feed) + "\n"


def zero_the_start(path):
    with open(path, "r+b") as file:
        file.write(bytes(4096))


def cut_in_half(path):
    os.truncate(path, path.stat().st_size // 2)


def empty(path):
    os.truncate(path, 0)


def remove(path):
    path.unlink()


@pytest.mark.parametrize("damage", [zero_the_start, cut_in_half, empty, remove])
@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
def test_a_damaged_store_is_reported_and_never_replaced(tmp_path, end, damage):
    """Each file is damaged in turn. The daemon must refuse to start, or else have lost nothing."""
    feed, sound = ward_feed(300), Daemon(tmp_path / "sound", site())
    with sound:
        sound.feed(feed[:150])
        sound.stop()
        sound.start().feed(feed[150:])
        end(sound)
    for name in [path.name for path in sound.state_dir.iterdir() if path.is_file()]:
        daemon = Daemon(tmp_path / name, site())
        shutil.copytree(sound.state_dir, daemon.state_dir, ignore=shutil.ignore_patterns("*.sock"))
        damage(daemon.state_dir / name)
        daemon.spawn()
        wait_until(lambda: "READY=1" in daemon.read_notices() or not daemon.running())
        if daemon.running():
            daemon.stop()
            assert daemon.stored_ids() == list(map(control_id, feed)), name
        else:
            assert daemon.wait() == 1 and str(daemon.state_dir) in daemon.log(), name
            assert daemon.spawn().wait() == 1, name
