"""No message takes much memory, and no feed costs more than in proportion to its length."""

from pathlib import Path

import pytest

from daemon import Daemon, Destination, wait_until
from messages import NORMAL, adt, obx, oru, pid, pv1
from programs import SANITIZED
from traffic import accepts, pipeline, scale, site
from wards import SITE, now, order

MEMORY_LIMIT = 256 << 20

pytestmark = pytest.mark.skipif(SANITIZED, reason="the sanitizer's own costs hide the daemon's")


def send(daemon, messages):
    with daemon.connect() as link:
        assert sum(map(accepts, pipeline(link, messages), messages)) == len(messages)


def processor_seconds(daemon):
    threads = Path(f"/proc/{daemon.process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def wait_for_withdrawals(daemon, count):
    wait_until(lambda: daemon.acuity("export", "results").stdout.count('"withdrawn"') == count,
               "every withdrawal")


def test_deleting_a_very_long_stay_takes_little_memory(tmp_path):
    count, start = scale(40_000, 100_000), now() - 100_000
    with Daemon(tmp_path, site(Destination(listening=False))) as daemon:
        send(daemon, [oru(start + n, NORMAL) for n in range(count)])
        daemon.feed([adt("A29", now())])
        wait_for_withdrawals(daemon, count)
        assert daemon.memory() < MEMORY_LIMIT


def test_memory_does_not_grow_with_the_number_of_destinations(tmp_path):
    at, down = now(), [Destination(listening=False).config(f"ward{n}") for n in range(4)]
    readings = [obx("pulse", 140, at - 10 * n) for n in range(59_000, 0, -1)]
    with Daemon(tmp_path, site(*down)) as daemon:
        send(daemon, [oru(at, {"pulse": 140}, *readings)])
        wait_until(lambda: daemon.acuity("export", "results").stdout.count("\n") > 59_000,
                   "every result")
        assert daemon.memory() < MEMORY_LIMIT


def orders_of_one_time(count):
    yield adt("A01", 0)
    for n in range(count):
        yield order(5, "SCALE2", "NW" if n % 2 else "CA", f"P{n}")


def changing_birth_dates(count):
    for n in range(count):
        who = pid(born=f"{1930 + n % 60}0101")
        yield from (adt("A08", n, who=who), oru(n, NORMAL, who=who))


def a_chain_of_merges(count):
    for n in range(count):
        names = {"who": pid(f"P{n}"), "visit": pv1(f"V{n}")}
        yield from (adt("A01", 10 * n, **names), oru(10 * n + 1, NORMAL, **names),
                    adt("A03", 10 * n + 2, **names),
                    adt("A40", 10 * n + 3, f"MRG|P{n - 1}^^^GENERAL^MR", who=names["who"],
                        visit=""))


def arrivals_at_one_moment(count):
    return (adt("A04", 0, who=pid(f"P{n}"), visit=pv1(f"V{n}", "E")) for n in range(count))


@pytest.mark.parametrize("feed, count", [
    (changing_birth_dates, 500), (a_chain_of_merges, 250), (arrivals_at_one_moment, 5000),
    (orders_of_one_time, 1000)])
def test_cost_grows_no_faster_than_the_feed(tmp_path, feed, count):
    """Four times the feed would cost 16 times as much if each message looked at all the rest."""
    def cost(length):
        with Daemon(tmp_path / str(length), SITE) as daemon:
            before = processor_seconds(daemon)
            send(daemon, list(feed(length)))
            return processor_seconds(daemon) - before

    assert cost(4 * count) < 8 * cost(count)


def test_discarding_a_queue_does_not_grow_the_store(tmp_path):
    with Daemon(tmp_path, site(Destination(listening=False))) as daemon:
        send(daemon, [oru(n, NORMAL, who=pid(n % 500), visit=pv1(f"V{n % 500}"))
                      for n in range(scale(10_000, 40_000))])
    store = daemon.state_dir / "store.db"
    before = store.stat().st_size
    daemon.acuity("resend", "--discard", "--waiting", "--destination", "ward")
    assert store.stat().st_size < 1.2 * before
