"""Starting, stopping, and what the daemon tells systemd and the journal."""

import os
import signal
import socket
import stat
import time
from pathlib import Path

import pytest

from daemon import HOST, Daemon, Destination, ack, frame, wait_until
from faults import preloaded
from traffic import accepts, patients, pipeline, site, vitals


def test_a_port_in_use_is_a_failure_that_systemd_may_retry(tmp_path):
    daemon = Daemon(tmp_path)
    with socket.create_server((HOST, daemon.port)):
        assert daemon.spawn().wait() == 1
    assert f"{HOST}:{daemon.port}" in daemon.log() and "READY=1" not in daemon.notices


def test_two_daemons_cannot_open_one_store(tmp_path):
    with Daemon(tmp_path / "first") as first:
        second = Daemon(tmp_path / "second", {"state_dir": first.state_dir})
        assert second.spawn().wait() == 1
        assert "in use" in second.log()
        first.feed([vitals(1)])
        first.acuity("reload")


def test_the_state_is_private_and_no_core_can_be_dumped(tmp_path):
    with Daemon(tmp_path, wrapper=["sh", "-c", 'umask 0; exec "$0" "$@"']) as daemon:
        daemon.feed([vitals(1)])
        for path in [daemon.state_dir, *daemon.state_dir.iterdir()]:
            assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path
        limits = Path(f"/proc/{daemon.process.pid}/limits").read_text()
        assert limits.split("Max core file size")[1].split()[:2] == ["0", "0"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_stopping_finishes_what_was_taken_in_and_repeats_nothing(tmp_path, number):
    feed = [vitals(n) for n in range(400)]
    with Destination() as ward, Daemon(tmp_path, site(ward)) as daemon:
        with daemon.connect() as link:
            replies = pipeline(link, feed)
            assert accepts(next(replies), feed[0])
            daemon.signal(number)
            answered = 1 + len(list(replies))
        assert daemon.wait() == 0 and "STOPPING=1" in daemon.notices
        daemon.start().feed(feed[answered:])
        ward.wait_for(400)
    assert patients(ward.received) == [str(n) for n in range(400)]


def test_stopping_waits_for_the_reply_to_a_result_in_flight(tmp_path):
    def answer_once_stopping(link, result):
        daemon.wait_for_log("stopping")
        link.write(ack(result))

    with Destination(answer_once_stopping) as ward, Daemon(tmp_path, site(ward)) as daemon:
        daemon.feed([vitals(1)])
        ward.wait_for(1)
        daemon.stop()
        daemon.start().feed([vitals(2)])
        ward.wait_for(2)
    assert patients(ward.received) == ["1", "2"]


def test_a_silent_destination_cannot_prevent_a_stop(tmp_path):
    with Destination(lambda *_: None) as ward:
        with Daemon(tmp_path, site(ward.config(reply_timeout_seconds=3600))) as daemon:
            daemon.feed([vitals(1)])
            ward.wait_for(1)
    assert "without waiting" in daemon.log()


def test_a_stalled_flush_holds_back_replies_and_results_and_stops_the_watchdog(tmp_path):
    stall = tmp_path / "stall"
    env = preloaded(STALL=stall, WATCHDOG_USEC=200_000)
    with Destination() as ward, Daemon(tmp_path, site(ward), env) as daemon:
        daemon.wait_for_notice("WATCHDOG=1", 3)
        stall.touch()
        with daemon.connect() as sender, daemon.connect() as resender:
            sender.write(frame(text := vitals(1)))
            resender.write(frame(text))
            wait_until(lambda: "stalled" in daemon.log())
            fed = daemon.read_notices().count("WATCHDOG=1")
            time.sleep(0.3)
            assert daemon.read_notices().count("WATCHDOG=1") == fed
            assert not sender.has_data() and not resender.has_data() and not ward.received

            stall.unlink()
            assert accepts(sender.read(), text) and accepts(resender.read(), text)
        daemon.wait_for_notice("WATCHDOG=1", fed + 1)
        assert patients(ward.wait_for(1)) == ["1"]


def test_during_a_stalled_flush_the_status_says_so_and_a_stop_is_heeded(tmp_path):
    with Daemon(tmp_path, site(), preloaded(STALL=tmp_path / "stall")) as daemon:
        (tmp_path / "stall").touch()
        with daemon.connect() as link:
            link.write(frame(text := vitals(1)))
            daemon.wait_for_log("stalled")
            assert "StoreFailing" in daemon.acuity("status", "--check", status=1).stdout
            daemon.stop()
            assert link.read() is None
        (tmp_path / "stall").unlink()
        daemon.start().feed([text])
        assert len(daemon.stored_ids()) == 1


def test_the_journal_gets_priorities_and_a_count_of_what_was_left_out(tmp_path):
    (log := tmp_path / "log").touch()
    stream = f"{os.stat(log).st_dev}:{os.stat(log).st_ino}"
    with Daemon(tmp_path, env={"JOURNAL_STREAM": stream}) as daemon, daemon.connect() as link:
        assert len(list(pipeline(link, ["SAMPLE^ALEX"] * 100))) == 100
    lines = daemon.log().splitlines()
    assert {line[:3] for line in lines} == {"<4>", "<6>"}
    assert sum(line.startswith("<4>connection") for line in lines) == 20
    assert sum(line.startswith("<4>80 similar lines were left out") for line in lines) == 1
    assert "SAMPLE" not in daemon.log()


def test_a_journal_stream_that_is_not_ours_is_ignored(tmp_path):
    with Daemon(tmp_path, env={"JOURNAL_STREAM": "1:1"}) as daemon:
        assert all(line.startswith("acuityd: ") for line in daemon.log().splitlines())
