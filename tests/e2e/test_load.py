"""Crowds of connections, a lack of descriptors or memory, and very large inputs."""

import contextlib
import resource
import threading
import time

import pytest

from daemon import Daemon, Destination, field, frame, wait_until
from faults import preloaded
from messages import NORMAL, adt, message, obx, oru, pid, pv1
from programs import SANITIZED
from traffic import accepts, patients, pipeline, scale, site, vitals

MIB = 1 << 20
# AddressSanitizer reserves terabytes of address space, so it cannot run under a cap.
MEMORY_CAP = [] if SANITIZED else ["prlimit", f"--data={256 * MIB}"]


@contextlib.contextmanager
def crowd(daemon, count):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with contextlib.ExitStack() as links:
        yield [links.enter_context(daemon.connect()) for _ in range(count)]


def test_a_thousand_idle_or_dribbling_connections_do_not_stall_a_sender(tmp_path):
    with Destination() as ward, Daemon(tmp_path, site(ward)) as daemon:
        before, slow = daemon.memory(), vitals("SLOW")
        with crowd(daemon, 1000) as links, daemon.connect() as healthy:
            for n, byte in enumerate(frame(slow)[:30]):
                for link in links[::2]:
                    link.write(bytes([byte]))
                assert accepts(healthy.ask(text := vitals(n)), text)
            for link in links[::2]:
                link.write(frame(slow)[30:])
            assert all(accepts(link.read(), slow) for link in links[::2])
        assert len(ward.wait_for(31)) == 31
        assert SANITIZED or daemon.memory() - before < 16 * MIB


def test_a_crowd_that_writes_ahead_does_not_shut_out_a_sender(tmp_path):
    def flood(link):
        while not done.is_set():
            list(pipeline(link, [repeat] * 500))

    done, repeat = threading.Event(), vitals("FLOOD")
    with Daemon(tmp_path, site()) as daemon, crowd(daemon, 20) as links:
        before = daemon.memory()
        flooders = [threading.Thread(target=flood, args=[link], daemon=True) for link in links]
        for flooder in flooders:
            flooder.start()
        daemon.feed(map(vitals, range(10)))
        done.set()
        for flooder in flooders:
            flooder.join()
        assert SANITIZED or daemon.memory() - before < 16 * MIB


def test_a_large_batch_holds_up_only_its_own_sender(tmp_path):
    """A stalled flush stops the batch part of the way through, until the other message has come."""
    batch, stall = "".join(vitals(f"B{n}") for n in range(5000)), tmp_path / "stall"
    with Destination() as ward, Daemon(tmp_path, site(ward), preloaded(STALL=stall)) as daemon:
        with daemon.connect() as bulk, daemon.connect() as link:
            stall.touch()
            bulk.write(frame(batch) + frame(behind := vitals("BEHIND")))
            time.sleep(0.3)
            link.write(frame(urgent := vitals("URGENT")))
            stall.unlink()
            assert accepts(link.read(), urgent)
            assert accepts(bulk.read(), batch) and accepts(bulk.read(), behind)
        order = patients(ward.wait_for(5002))
    assert order.index("URGENT") < order.index("B4999") < order.index("BEHIND")


def test_idle_connections_cannot_use_up_the_descriptors(tmp_path):
    with Destination() as ward:
        with Daemon(tmp_path, site(ward), wrapper=["prlimit", "--nofile=128"]) as daemon:
            with daemon.connect() as old:
                assert accepts(old.ask(first := vitals(1)), first)
                with crowd(daemon, 400):
                    daemon.feed([vitals(2)])
                    assert accepts(old.ask(third := vitals(3)), third)
                    daemon.reload()
                    assert patients(ward.wait_for(3)) == ["1", "2", "3"]
    assert "reload refused" not in daemon.log()


def test_with_no_descriptor_at_all_it_serves_open_connections_and_does_not_spin(tmp_path):
    with Destination() as ward, Daemon(tmp_path, site(ward)) as daemon, daemon.connect() as old:
        assert accepts(old.ask(first := vitals(1)), first)
        ward.wait_for(1)
        pid, kind = daemon.process.pid, resource.RLIMIT_NOFILE
        limits = resource.prlimit(pid, kind)
        resource.prlimit(pid, kind, (3, limits[1]))
        assert accepts(old.ask(second := vitals(2)), second)
        with daemon.connect() as new:
            new.write(frame(third := vitals(3)))
            busy = daemon.busy_seconds()
            time.sleep(0.5)
            assert daemon.busy_seconds() - busy < 0.1
            resource.prlimit(pid, kind, limits)
            assert accepts(new.read(), third)
        assert patients(ward.wait_for(3)) == ["1", "2", "3"]


def padded(size):
    head = vitals(1) + "NTE|1||"
    return head + "x" * (size - len(head) - 1) + "\r"


def many_readings(count):
    return oru(0, NORMAL, *(obx("pulse", 60 + n % 30, n / 60) for n in range(count)), sent=count)


@pytest.mark.parametrize("make, code", [
    (lambda: padded(16 * MIB), "AA"),
    (lambda: padded(16 * MIB + 1), "AE"),
    (lambda: padded(scale(64, 1024) * MIB), "AE"),
    (lambda: many_readings(50_000), "AA"),
    (lambda: "MSH|^~\\&\r" * 100_001, "AE"),
    (lambda: vitals(1) + "Z|\r" * (5 * MIB), "AE"),
    (lambda: vitals(1) + "ZZZ" + "|" * (15 * MIB), None),
    (lambda: message("ADT^A08", 0, *map(pid, range(200_000))), None),
    (lambda: vitals("9" * MIB), "AE"),
], ids=["largest", "too large", "far too large", "50,000 OBX", "too many messages",
        "too many segments", "only separators", "200,000 patients", "long identifier"])
def test_each_limit_holds_under_a_memory_cap(tmp_path, make, code):
    with Destination() as ward, Daemon(tmp_path, site(ward), wrapper=MEMORY_CAP) as daemon:
        with daemon.connect() as link:
            assert field(link.ask(make()), "MSA", 1) in ([code] if code else ["AA", "AE"])
            assert accepts(link.ask(after := vitals("AFTER")), after)
        wait_until(lambda: "AFTER" in patients(ward.received[:]))


def test_many_large_frames_at_once_stay_under_a_memory_cap(tmp_path):
    def send(link):
        with contextlib.suppress(OSError):
            link.ask(large)

    large = padded(15 * MIB)
    with Daemon(tmp_path, site(), wrapper=MEMORY_CAP) as daemon:
        with crowd(daemon, scale(20, 100)) as links:
            senders = [threading.Thread(target=send, args=[link]) for link in links]
            for sender in senders:
                sender.start()
            daemon.feed([vitals(2)])
            for sender in senders:
                sender.join()
        daemon.feed([vitals(3)])


def test_a_patient_with_thousands_of_visits(tmp_path):
    feed = []
    for n in range(scale(500, 5000)):
        at, visit = n * 3000, pv1(f"V{n}", "EI"[n % 2])
        feed += [adt("A04", at, visit=visit),
                 oru(at + 5, NORMAL | {"triage_category": 3}, visit=visit),
                 adt("A03", at + 60, visit=visit)]
    with Daemon(tmp_path, site(), wrapper=MEMORY_CAP) as daemon, daemon.connect() as link:
        assert sum(map(accepts, pipeline(link, feed), feed)) == len(feed)
