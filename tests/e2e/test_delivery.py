"""Results reach destinations in order, at least once, however those behave."""

import json
import time

import pytest

from daemon import PATIENCE, Daemon, Destination, ack, field, frame, wait_until
from messages import NORMAL, obx, oru, pid, pv1
from programs import SANITIZED
from scripts import (accept, accept_and_hang_up, accept_another_id, accept_no_id, accept_slowly,
                     accept_twice, at_first, close_mid_frame, hang_up, refuse, refuse_with_no_id,
                     reject, runs, say_nothing, talk_nonsense)
from traffic import (HASTY, accepts, patient_of, patients, pipeline, scale, site, unbroken_run,
                     vitals, wait_for_last, ward_feed)

FIVE = ["0", "1", "2", "3", "4"]


def failures(daemon):
    status = json.loads(daemon.acuity("status", "--json", status=None).stdout)
    return status["destinations"][0]["failures"]


@pytest.mark.parametrize("fault", [say_nothing, hang_up, close_mid_frame, accept_another_id,
                                   accept_no_id, talk_nonsense, refuse, reject, refuse_with_no_id])
def test_a_result_is_repeated_until_it_is_accepted(tmp_path, fault):
    with Destination(at_first(fault, "2", 2)) as ward:
        with Daemon(tmp_path, site(ward.config(reply_timeout_seconds=0.2, **HASTY))) as daemon:
            daemon.feed(map(vitals, FIVE))
            assert patients(ward.wait_for(5)) == FIVE
    assert runs(ward.received) == FIVE
    assert patients(ward.received).count("2") >= 3
    assert "parked" not in daemon.log()


@pytest.mark.parametrize("habit", [accept_twice, accept_and_hang_up, accept_slowly])
def test_odd_ways_of_accepting_bring_no_repeat_and_no_alarm(tmp_path, habit):
    with Destination(habit) as ward, Daemon(tmp_path, site(ward)) as daemon:
        daemon.feed(map(vitals, FIVE))
        ward.wait_for(5)
    assert patients(ward.received) == FIVE
    assert "warning" not in daemon.log()


def test_a_doubled_reply_is_not_taken_for_the_next_result(tmp_path):
    def script(link, result):
        first_sight = len(ward.received) == 2
        link.write(ack(ward.received[0] if first_sight else result))

    with Destination(script) as ward:
        with Daemon(tmp_path, site(ward.config(reply_timeout_seconds=0.5, **HASTY))) as daemon:
            daemon.feed(map(vitals, FIVE))
            ward.wait_for(5)
    assert patients(ward.received).count("1") >= 2
    assert "MSA-2" in daemon.log()


def test_an_outage_parks_nothing_and_is_logged_once(tmp_path):
    with Destination(listening=False) as ward, Daemon(tmp_path, site(ward)) as daemon:
        daemon.feed(map(vitals, FIVE))
        wait_until(lambda: failures(daemon) > 10)
        ward.start()
        ward.wait_for(5)
    assert patients(ward.received) == FIVE and "parked" not in daemon.log()
    assert daemon.log().count("will be sent again") == daemon.log().count("answering again") == 1


def test_retries_back_off(tmp_path):
    times = []
    with Destination(lambda *given: (times.append(time.monotonic()), hang_up(*given))) as ward:
        patient = ward.config(first_retry_seconds=0.02, attempts_before_parking=9)
        with Daemon(tmp_path, site(patient)) as daemon:
            daemon.feed([vitals(0)])
            wait_until(lambda: len(times) > 5)
    assert times[5] - times[0] > 0.9 * 0.02 * (1 + 2 + 4 + 8 + 16)


def test_a_destination_that_starts_late_gets_everything(tmp_path):
    feed = ward_feed(300)
    with Destination(listening=False) as ward, Daemon(tmp_path, site(ward)) as daemon:
        daemon.feed(feed)
        daemon.wait_for_log("refused")
        ward.start()
        wait_for_last(ward)
    assert ward.received == unbroken_run(tmp_path, feed)


def test_dead_and_silent_destinations_delay_no_other(tmp_path):
    with Destination(say_nothing) as silent, Destination() as ward:
        dead = Destination(listening=False)
        config = site(silent.config("silent", reply_timeout_seconds=3600), dead.config("dead"),
                      ward.config())
        with Daemon(tmp_path, config) as daemon:
            daemon.feed(map(vitals, range(200)))
            ward.wait_for(200)
            assert patients(silent.wait_for(1)) == ["0"]
            silent.stop()


def test_a_backlog_is_paced(tmp_path):
    with Destination(listening=False) as ward:
        with Daemon(tmp_path, site(ward.config(max_per_second=50, **HASTY))) as daemon:
            daemon.feed(map(vitals, range(41)))
            began = time.monotonic()
            ward.start()
            ward.wait_for(41)
            assert time.monotonic() - began > 0.99 * 40 / 50


def test_a_flood_of_messages_does_not_starve_delivery(tmp_path):
    """A sender keeps intake full for as long as it takes to deliver a backlog."""
    flood = [vitals("FLOOD")] * 5000
    with Destination(listening=False) as ward, Daemon(tmp_path, site(ward)) as daemon:
        daemon.feed(map(vitals, range(300)))
        ward.start()
        with daemon.connect() as link:
            wait_until(lambda: list(pipeline(link, flood)) and len(ward.received) >= 300)
    assert patients(ward.received[:300]) == [str(n) for n in range(300)]


def test_a_lone_sender_does_not_starve_delivery(tmp_path):
    """It sends each message as soon as the last is answered, until a backlog has drained."""
    with Destination(listening=False) as ward, Daemon(tmp_path, site(ward)) as daemon:
        daemon.feed(map(vitals, range(300)))
        ward.start()
        sent = 300
        with daemon.connect() as link:
            while len(ward.received) < 600:
                assert sent < 100_000, "delivery was starved"
                link.write(frame(message := vitals(sent)))
                assert accepts(link.read(), message)
                sent += 1
        assert patients(ward.wait_for(sent)) == [str(n) for n in range(sent)]


def test_a_huge_backlog_drains_in_order_in_flat_memory(tmp_path):
    sets, rounds = 10, 20
    count = scale(2000 if SANITIZED else 20_000, 1_000_000)
    later = [obx(concept, value, 10 * n) for n in range(1, sets)
             for concept, value in NORMAL.items()]
    template = oru(0, NORMAL, *later, who=pid("<N>"), visit=pv1("V<N>"), sent=10 * sets)
    seen = {"count": 0, "last": (), "out of order": 0}

    def check_order(link, result):
        ward.received.clear()
        place = (int(patient_of(result)), field(result, "OBR", 7))
        seen["out of order"] += place <= seen["last"]
        seen.update(count=seen["count"] + 1, last=place)
        accept(link, result)

    with Destination(check_order, listening=False) as ward:
        with Daemon(tmp_path, site(ward, cache_records=1000)) as daemon:
            idle, each = daemon.memory(), count // sets // rounds
            with daemon.connect() as link:
                for start in range(0, each * rounds, each):
                    feed = [template.replace("<N>", str(start + n)) for n in range(each)]
                    assert sum(map(accepts, pipeline(link, feed), feed)) == each
            filling = daemon.memory() - idle
            daemon.stop()
            daemon.start()
            ward.start()
            wait_until(lambda: seen["count"] >= count, "the backlog", PATIENCE + count / 500)
            draining = daemon.memory() - idle
    print(f"{count} results: {filling >> 20} MiB more to queue, {draining >> 20} MiB to drain")
    assert (seen["count"], seen["out of order"]) == (count, 0)
    assert SANITIZED or (filling < 48 << 20 and draining < 16 << 20)
