"""A message that crashes the daemon cannot block its feed, and nothing else is quarantined."""

import os
import resource
import signal

import pytest

from daemon import Daemon, Destination, field, frame, wait_until
from faults import poisoned, preloaded
from programs import SANITIZED, json_lines
from traffic import accepts, patients, site, vitals

POISON = poisoned(vitals(1, at=10))


def crash(daemon, text=POISON):
    """Starts the daemon, and returns the status with which the message ends it."""
    with daemon.start().connect() as link:
        assert link.ask(text) is None
    return daemon.wait()


def cure(daemon):
    daemon.env = {}
    return daemon


@pytest.mark.parametrize("how, number", [
    ("fault", signal.SIGSEGV), ("abort", signal.SIGABRT), ("stack", signal.SIGSEGV)])
def test_after_two_crashes_a_message_is_stored_acknowledged_and_flagged(tmp_path, how, number):
    resent_later = POISON.replace("20260310081000+0000", "20260310081500+0000", 1)
    with Destination() as ward:
        with Daemon(tmp_path, site(ward), preloaded(POISON=how)) as daemon:
            daemon.feed([vitals(1)])
        assert [crash(daemon), crash(daemon, resent_later)] == [-number, -number]
        with cure(daemon):
            daemon.feed([POISON, POISON, vitals(1, at=20), vitals(2, at=20)])
            results = json_lines(daemon.acuity("export", "results").stdout)
    assert daemon.log().count("quarantined a message that has crashed acuityd 2 times") == 1
    assert "POISON" in daemon.acuity("export", "messages", "--all").stdout
    assert not any(result["time"].endswith("08:10:00Z") for result in results)
    flagged = ["message_quarantined" in result.get("flags", []) for result in results]
    assert flagged[-2:] == [True, False]


def test_a_message_that_also_crashes_its_quarantine_is_still_got_past(tmp_path):
    batch = [vitals(2), POISON, vitals(3)]
    with Destination() as ward:
        daemon = Daemon(tmp_path, site(ward), preloaded(POISON="fault"))
        assert [crash(daemon, "".join(batch)) for _ in range(3)] == [-signal.SIGSEGV] * 3
        with daemon, daemon.connect() as link:
            assert accepts(link.ask("".join(batch)), batch[0])
            assert patients(ward.wait_for(2)) == ["2", "3"]
    assert "no patient could be flagged" in daemon.log()


def test_a_header_that_cannot_even_be_answered_is_got_past_and_blames_no_other(tmp_path):
    batch = POISON.replace("|EHR|", "|\u00e9POISON|", 1) + vitals(2)
    with Destination() as ward:
        daemon = Daemon(tmp_path, site(ward), preloaded(POISON="fault"))
        assert [crash(daemon, batch) for _ in range(5)] == [-signal.SIGSEGV] * 5
        with daemon, daemon.connect() as link:
            assert field(link.ask(batch), "MSA", 1) == "AA"
            assert patients(ward.wait_for(1)) == ["2"]


def assert_is_scored(daemon, ward):
    with cure(daemon):
        daemon.feed([POISON])
        assert patients(ward.wait_for(1)) == ["1"]
    assert "quarantined" not in daemon.log()


@pytest.mark.parametrize("how, times", [("kill", 3), ("fault", 1)])
def test_kills_and_a_single_crash_quarantine_nothing(tmp_path, how, times):
    with Destination() as ward:
        daemon = Daemon(tmp_path, site(ward), preloaded(POISON=how))
        assert all(crash(daemon) for _ in range(times))
        assert_is_scored(daemon, ward)


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer cannot run under a limit on memory")
def test_a_message_that_exhausts_the_memory_is_quarantined(tmp_path):
    huge = vitals(1) + "OBX|1|NM|8867-4^^LN||70|/min\r" * 50_000
    with Destination() as ward:
        daemon, statuses = Daemon(tmp_path, site(ward)), []
        while len(statuses) < 4:
            daemon.start().feed([vitals(2)])
            room = daemon.memory("VmData") + 8 * len(huge)
            resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (room, room))
            with daemon.connect() as link:
                if accepts(link.ask(huge), huge):
                    break
            statuses.append(daemon.wait())
        daemon.feed([vitals(3)])
        wait_until(lambda: "3" in patients(ward.received))
        daemon.stop()
    assert statuses in ([os.EX_OSERR] * 2, [os.EX_OSERR] * 3)
    problem, = json_lines(daemon.acuity("export", "problems").stdout)
    assert (problem["problem"], problem["message"]) == ("quarantined", huge)


def abort_when(daemon, is_stuck):
    """Does as systemd's watchdog does."""
    with daemon.start().connect() as link:
        link.write(frame(POISON))
        wait_until(is_stuck, "the daemon to hang")
        daemon.signal(signal.SIGABRT)
        assert daemon.wait() == -signal.SIGABRT


def test_a_watchdog_abort_while_waiting_is_not_blamed_on_the_message(tmp_path):
    with Destination() as ward:
        daemon = Daemon(tmp_path, site(ward), preloaded(POISON="wait"))
        for times in (1, 2):
            abort_when(daemon, lambda: daemon.log().count("poisoned") == times)
        assert_is_scored(daemon, ward)


def test_a_watchdog_abort_of_an_endless_loop_counts_as_a_crash(tmp_path):
    daemon = Daemon(tmp_path, site(), preloaded(POISON="fault"))
    crash(daemon)
    daemon.env = preloaded(POISON="spin")
    abort_when(daemon, lambda: daemon.busy_seconds() > 3.5)
    with cure(daemon):
        daemon.feed([POISON])
    assert "quarantined" in daemon.log()


@pytest.mark.both_databases
def test_a_quarantined_message_is_scored_when_it_is_sent_again_after_a_fix(tmp_path):
    sick = poisoned(vitals(1, at=10, resp_rate=26, pulse=135))
    with Destination() as ward:
        daemon = Daemon(tmp_path, site(ward), preloaded(POISON="fault"))
        assert [crash(daemon, sick) for _ in range(2)] == [-signal.SIGSEGV] * 2
        with cure(daemon):
            daemon.feed([sick])
            daemon.reload(site(ward, history_since="2021-01-01"))
            daemon.feed([sick, sick])
            daemon.acuity("rescore")
            results = json_lines(daemon.acuity("export", "results").stdout)
            assert [result["value"] for result in results] == [6]
            assert patients(ward.wait_for(1)) == ["1"]
            assert len(daemon.stored_ids()) == 2
