"""Problems that take a crash, a wait or a full disk to bring about, in each view of the status."""

import re
from pathlib import Path

from daemon import Destination
from faults import preloaded
from test_disk import on_small_disk
from test_quarantine import POISON, crash
from test_status import Watched
from traffic import site, vitals

HOUR = 3600


def banner(daemon, name):
    """The page's words for the problem, or None. The other views must agree."""
    found = re.search(f"<p[^>]*>(.*) <small>{name}</small>", daemon.get("/"))
    listed = [problem["name"] for problem in daemon.status()["problems"]]
    assert (name in listed) == (name in daemon.get("/healthz")) == bool(found)
    return found and found[1]


def later(daemon, seconds):
    daemon.env = preloaded(AHEAD=seconds)
    return daemon


def test_a_quarantine_shows_for_a_day_whatever_restarts_come(tmp_path):
    daemon = Watched(tmp_path, site(), env=preloaded(POISON="fault"))
    assert crash(daemon) and crash(daemon)
    with later(daemon, 0):
        assert not banner(daemon, "MessageQuarantined")
        daemon.feed([POISON])
        daemon.kill()
    with daemon:
        assert "set aside unscored" in banner(daemon, "MessageQuarantined")
    with later(daemon, 23.5 * HOUR):
        assert "23 h" in banner(daemon, "MessageQuarantined")
    with later(daemon, 25 * HOUR):
        assert not banner(daemon, "MessageQuarantined")
        assert daemon.metrics()["store_quarantined_total"] == 1


def test_a_late_delivery_shows_until_it_is_made(tmp_path):
    with Destination(listening=False) as ward:
        with Watched(tmp_path, site(ward)) as daemon:
            daemon.feed([vitals(1)])
            assert not banner(daemon, "DeliveryLate")
        with later(daemon, 2 * HOUR):
            assert "for ward has waited 2 h" in banner(daemon, "DeliveryLate")
            ward.start()
            daemon.feed([vitals(2)])
            ward.wait_for(2)
            assert not banner(daemon, "DeliveryLate")


def test_a_low_disk_shows_while_messages_are_still_stored(tmp_path):
    with on_small_disk(tmp_path, site(), Watched, "32m") as daemon:
        filler = Path(f"/proc/{daemon.process.pid}/root{tmp_path}/disk/filler")
        assert not banner(daemon, "DiskLow")
        filler.write_bytes(bytes(int(daemon.metrics()["disk_free_bytes"]) - (2 << 20)))
        assert "left of" in banner(daemon, "DiskLow")
        daemon.feed([vitals(1)])
        filler.unlink()
        assert not banner(daemon, "DiskLow")
