"""After kill -9 at any instant, nothing acknowledged is lost and the results are unchanged."""

import random
import signal
import threading
import time

import pytest

from daemon import Daemon, Destination, control_id
from traffic import (SEED, scale, send_until_cut_off, send_with_retries, site, unbroken_run,
                     wait_for_last, ward_feed)

MESSAGES_PER_KILL = 60


def kill_while_starting(daemon, rng, start_seconds):
    daemon.spawn()
    time.sleep(rng.uniform(0, start_seconds))
    daemon.kill()


def kill_under_load(daemon, rng, unsent):
    """Returns how many messages were acknowledged. The kill is timed from one of the replies."""
    steady = unsent[:rng.randrange(MESSAGES_PER_KILL)]
    racing = unsent[len(steady):len(steady) + MESSAGES_PER_KILL]
    window = rng.choice([1, 1, 4, 30])
    assert send_until_cut_off(daemon, steady, window) == len(steady)

    killer = threading.Timer(rng.uniform(0, 0.004), daemon.signal, [signal.SIGKILL])
    killer.start()
    accepted = len(steady) + send_until_cut_off(daemon, racing, window)
    killer.join()
    assert daemon.wait() == -signal.SIGKILL
    return accepted


@pytest.mark.parametrize("destination_is_up, kills", [
    (True, scale(16, 1000)), (False, scale(8, 200))])
@pytest.mark.both_databases
def test_random_kills_give_the_results_of_an_unbroken_run(tmp_path, destination_is_up, kills):
    rng = random.Random(SEED)
    feed = ward_feed(kills * MESSAGES_PER_KILL)
    accepted, start_seconds, while_starting = 0, 0.02, 0
    with Destination(listening=destination_is_up) as ward:
        daemon = Daemon(tmp_path, site(ward, cache_records=rng.choice([5, 500])))
        for _ in range(kills):
            if rng.random() < 0.2:
                kill_while_starting(daemon, rng, start_seconds)
                while_starting += 1
                continue
            began = time.monotonic()
            daemon.start()
            start_seconds = time.monotonic() - began
            accepted += kill_under_load(daemon, rng, feed[accepted:-1])
        with daemon:
            send_with_retries(daemon, feed[accepted:], window=30)
            if not destination_is_up:
                ward.start()
            results = wait_for_last(ward)
    print(f"{kills} kills, {while_starting} of them while starting; {len(feed)} messages, "
          f"{len(results)} results, {len(ward.received) - len(results)} repeats")
    assert results == unbroken_run(tmp_path, feed)
    assert daemon.stored_ids() == list(map(control_id, feed))
    assert "quarantined" not in daemon.log()


@pytest.mark.parametrize("by_backup", [False, True], ids=["killed", "restored"])
@pytest.mark.both_databases
def test_every_acknowledged_message_is_still_known_when_it_comes_again(tmp_path, by_backup):
    """Fingerprints are indexed in batches, so the latest are only in the messages' own rows."""
    feed = ward_feed(1500)
    with Destination() as ward:
        daemon = Daemon(tmp_path / "first", site(ward)).start()
        assert send_until_cut_off(daemon, feed, window=30) == len(feed)
        if by_backup:
            daemon.acuity("backup", tmp_path / "copy.db")
        daemon.kill()
        if by_backup:
            daemon = Daemon(tmp_path / "second", site(ward))
            daemon.acuity("restore", tmp_path / "copy.db")
        with daemon:
            assert send_until_cut_off(daemon, feed, window=30) == len(feed)
            assert daemon.stored_ids() == list(map(control_id, feed))
            results = wait_for_last(ward)
    assert results == unbroken_run(tmp_path, feed)
