"""Two daemons on one store, and an engine that feeds whichever of them will listen."""

import contextlib
import os
import signal
import socket
import threading
import time

from daemon import HOST, Destination, Link, control_id, frame, wait_until
from test_status import Watched
from traffic import accepts, site, unbroken_run, wait_for_last, ward_feed

LONGEST_PAUSE = 120  # seconds; reached only when a test fails


class Pair:
    """`first` starts as the active daemon. Each may have its own address for the store. As a
    context it kills both at the end, and prints their logs if the test has failed."""

    def __init__(self, folder, config, address, second_address=None, **more):
        self.both = self.first, self.second = [
            Watched(folder / name, config | {"store": {"postgresql": own}}, **more)
            for name, own in [("first", address), ("second", second_address or address)]]

    def __enter__(self):
        self.first.start().wait_until_active()
        self.second.start()
        return self

    def __exit__(self, failure, *_):
        for daemon in self.both:
            daemon.kill()
            if failure:
                print(f"{daemon.folder.name}:\n{daemon.log()[-5000:]}")

    def settled(self):
        """The active daemon and the standby, once each is in its role."""
        def roles():
            active = [daemon for daemon in self.both if daemon.is_active()]
            standbys = [daemon for daemon in self.both if daemon not in active
                        and daemon.status()["state"] == "standby"]
            return active and standbys and active + standbys
        return wait_until(roles, "an active daemon and a standby", LONGEST_PAUSE, 0.05)


class TimedDestination(Destination):
    """It notes when each result first came."""

    def __init__(self):
        super().__init__()
        self.arrivals, accept = {}, self.script

        def script(link, result):
            self.arrivals.setdefault(result, time.monotonic())
            accept(link, result)
        self.script = script


class Engine:
    """Sends a feed with corrections, in order, to the first port that answers. Whatever has had no
    reply for `patience` seconds is sent again."""

    def __init__(self, ports, most_messages, seed, window=4, per_second=80, patience=2):
        self.ports, self.window, self.patience = ports, window, patience
        self.interval = window / per_second
        *self.feed, self.last = ward_feed(most_messages, seed)
        self.acknowledged, self.bad_replies = [], []  # the first holds times
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._thread.join()

    def _run(self):
        while not self._ended.wait(0.02):
            self.ports.append(self.ports.pop(0))
            with contextlib.suppress(OSError):
                with Link(socket.create_connection((HOST, self.ports[0]), self.patience)) as link:
                    self._send(link)

    def _send(self, link):
        while not self._ended.wait(self.interval):
            sent = self.feed[len(self.acknowledged):len(self.acknowledged) + self.window]
            link.write(b"".join(map(frame, sent)))
            for message in sent:
                if (reply := link.read()) is None:
                    return
                if not accepts(reply, message):
                    self.bad_replies.append(reply)
                self.acknowledged.append(time.monotonic())

    def finish(self):
        """Ends the feed soon, with the message that wait_for_last() looks for."""
        assert len(self.acknowledged) + 500 < len(self.feed), "the feed was too short"
        self.feed[len(self.acknowledged) + 10 * self.window:] = [self.last]
        wait_until(lambda: len(self.acknowledged) == len(self.feed), "the feed", LONGEST_PAUSE)


def wait_for_flow(engine, ward):
    """Until new messages are acknowledged, and then new results are delivered."""
    acknowledged = len(engine.acknowledged) + 3 * engine.window
    wait_until(lambda: len(engine.acknowledged) > acknowledged, "messages", LONGEST_PAUSE)
    delivered = len(ward.arrivals) + 3
    wait_until(lambda: len(ward.arrivals) > delivered, "results", LONGEST_PAUSE)


def longest_pause(engine, ward, since):
    """In seconds, among new acknowledgements and among new results."""
    series = ([since, *(at for at in times if at > since)]
              for times in (engine.acknowledged[:], list(ward.arrivals.values())))
    return max(later - earlier for times in series for earlier, later in zip(times, times[1:]))


def check_against_unbroken_run(folder, engine, ward, daemon):
    """The order of each result's last copy shows that no stale one came after its correction."""
    engine.finish()
    results = wait_for_last(ward)
    expected = unbroken_run(folder, engine.feed)
    assert not engine.bad_replies
    assert results == expected
    assert list(dict.fromkeys(reversed(ward.received))) == expected[::-1]
    assert daemon.stored_ids() == list(map(control_id, engine.feed))
    print(f"{len(engine.feed)} messages, {len(results)} results, "
          f"{len(ward.received) - len(results)} repeats")


def waiting_for_standby(sql):
    """The server's processes that have committed, and wait for a standby to confirm it."""
    return [pid for pid, in sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'")]


@contextlib.contextmanager
def stalled_replication(sql, then=lambda: None):
    """Nothing leaves the server for its standbys. It begins once a daemon's commit has hung."""
    senders = [pid for pid, in sql("SELECT pid FROM pg_stat_replication")]
    for pid in senders:
        os.kill(pid, signal.SIGSTOP)
    try:
        then()
        wait_until(lambda: waiting_for_standby(sql), "a commit to hang")
        yield
    finally:
        for pid in senders:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def cancel_waits(sql):
    """Each such commit then succeeds with only a warning, and can be read on this server."""
    sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")


def site_for(ward, port=None):
    return site(ward.config(address=f"{HOST}:{port or ward.port}", first_retry_seconds=0.05,
                            longest_retry_seconds=0.5))
