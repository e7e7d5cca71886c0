"""A result that a destination will not take blocks no other, and is tried again by itself."""

import json
import random
import threading

import pytest

from daemon import Daemon, Destination, ack, control_id, wait_until
from faults import preloaded
from messages import NORMAL, oru, pid, pv1
from scripts import accept, hang_up, refuse, reject, runs, say_nothing
from traffic import (HASTY, SEED, patient_of, patients, scale, site, unbroken_run, vitals,
                     ward_feed)
from wards import Sent, chains, on_file

FAULTS = [refuse, hang_up, say_nothing]
GOOD = [str(n) for n in range(8)]
FIRST_WAIT = 5  # seconds, before a parked result is tried again


class Fussy(Destination):
    """Treats the results for which `dislikes` holds with `fault`, and files the rest."""

    def __init__(self, fault, dislikes=lambda result: patient_of(result).startswith("BAD")):
        super().__init__(self._answer)
        self.fault, self.dislikes, self.filed = fault, dislikes, []

    def _answer(self, link, result):
        if self.dislikes(result):
            return self.fault(link, result)
        self.filed.append(result)
        return accept(link, result)

    def relent(self):
        self.dislikes = lambda result: False

    def tries(self, patient="BAD"):
        return patients(self.received[:]).count(patient)

    def wait_to_file(self, *wanted):
        wait_until(lambda: set(wanted) <= set(patients(self.filed[:])), f"{wanted} to be filed")


def sending_to(folder, ward, **settings):
    quick = HASTY | {"attempts_before_parking": 2}
    if ward.fault is say_nothing:
        quick["reply_timeout_seconds"] = 0.3
    return Daemon(folder, site(ward.config(**quick | settings)))


def status(daemon):
    return daemon.acuity("status", "--json", status=None).stdout


def parked(daemon):
    return json.loads(status(daemon))["queues"][0]["parked"]


def restart_later(daemon, seconds):
    """Its clock is then that far ahead of the real one."""
    daemon.stop()
    daemon.env = preloaded(AHEAD=seconds)
    daemon.start()


def of_bad(at, readings, **options):
    return oru(at, readings, who=pid("BAD"), visit=pv1("VBAD"), **options)


CORRECTION = of_bad(0, {"pulse": 135}, status="C", sent=5)


def is_uncorrected(result):
    return patient_of(result) == "BAD" and Sent(result).total == 0


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.both_databases
def test_a_bad_result_is_parked_and_named_and_blocks_no_other(tmp_path, fault):
    with Fussy(fault) as ward, sending_to(tmp_path, ward, attempts_before_parking=3) as daemon:
        daemon.feed(map(vitals, ["BAD", *GOOD]))
        ward.wait_to_file(*GOOD)
        assert patients(ward.received[:4]) == ["BAD"] * 3 + ["0"]
        assert runs(ward.filed) == GOOD
        wait_until(lambda: control_id(ward.received[0]) in status(daemon), "the status to name it")
        assert f"parked result {control_id(ward.received[0])}" in daemon.log()


@pytest.mark.parametrize("fault, count", [(refuse, 24), (hang_up, 24), (say_nothing, 3)])
def test_a_run_of_bad_results_blocks_no_other(tmp_path, fault, count):
    with Fussy(fault) as ward, sending_to(tmp_path, ward) as daemon:
        daemon.feed(map(vitals, [*(f"BAD{n}" for n in range(count)), *GOOD, "BADLAST"]))
        ward.wait_to_file(*GOOD)
        wait_until(lambda: parked(daemon) == count + 1, "every bad result to be parked")


def test_a_refusal_s_words_stay_out_of_the_log_and_an_operator_can_resend_at_once(tmp_path):
    def refuse_by_name(link, result):
        link.write(ack(result, "AE").replace(b"\r\x1c", b"|No bed for SAMPLE\r\x1c"))

    with Fussy(refuse_by_name) as ward, sending_to(tmp_path, ward) as daemon:
        daemon.feed(map(vitals, ["BAD", "0"]))
        ward.wait_to_file("0")
        restart_later(daemon, 3600)
        wait_until(lambda: ward.tries() > 2)
        assert "No bed for SAMPLE" in daemon.acuity("resend", "--list").stdout
        ward.relent()
        daemon.acuity("resend")
        ward.wait_to_file("BAD")
    assert "SAMPLE" not in daemon.log() and len(ward.distinct()) == 2


@pytest.mark.parametrize("restarts", [False, True], ids=["running", "restarted"])
def test_results_outlast_a_spell_of_refusals_with_no_new_result(tmp_path, restarts):
    with Fussy(reject, lambda result: True) as ward, sending_to(tmp_path, ward) as daemon:
        daemon.feed(map(vitals, GOOD))
        wait_until(lambda: parked(daemon) == len(GOOD), "all to be parked")
        assert "DestinationRefusing" in status(daemon)
        if restarts:
            restart_later(daemon, 7200)
        ward.relent()
        ward.wait_to_file(*GOOD)
        wait_until(lambda: not parked(daemon) and "DestinationRefusing" not in status(daemon))
    assert sorted(patients(ward.filed)) == GOOD


def test_however_long_a_spell_of_refusals_lasts_it_lengthens_no_wait(tmp_path):
    with Fussy(reject, lambda result: True) as ward, sending_to(tmp_path, ward) as daemon:
        daemon.feed([vitals("BAD")])
        wait_until(lambda: parked(daemon))
        for hours in range(1, 13):
            tries = ward.tries()
            restart_later(daemon, 3600 * hours)
            wait_until(lambda: ward.tries() > tries)
        ward.relent()
        restart_later(daemon, 3600 * 12 + FIRST_WAIT)
        ward.wait_to_file("BAD")


def test_one_bad_result_is_tried_ever_less_often_up_to_hourly_across_restarts(tmp_path):
    """A retry that is due goes between two fresh results, so they show whether it was."""
    def is_tried_at(seconds):
        tries, pair = ward.tries(), [f"{seconds}A", f"{seconds}B"]
        restart_later(daemon, seconds)
        for patient in pair:
            daemon.feed([vitals(patient)])
            ward.wait_to_file(patient)
        return ward.tries() > tries

    with Fussy(refuse) as ward, sending_to(tmp_path, ward) as daemon:
        daemon.feed([vitals("BAD")])
        wait_until(lambda: parked(daemon))
        assert all(is_tried_at(3700 * n) for n in range(1, 15))
        assert not any(is_tried_at(3700 * 14 + later) for later in (60, 1800, 3000))
        assert is_tried_at(3700 * 15)
        assert is_tried_at(0), "a clock that was set back stopped the retries"


def test_a_fresh_result_does_not_wait_for_a_retry_to_time_out(tmp_path):
    with Fussy(refuse) as ward, sending_to(tmp_path, ward, reply_timeout_seconds=3600) as daemon:
        daemon.feed(map(vitals, ["BAD1", "BAD2", "BAD3", "0"]))
        ward.wait_to_file("0")
        daemon.stop()
        ward.fault, before = say_nothing, len(ward.received)
        daemon.env = preloaded(AHEAD=3600)
        daemon.start()
        wait_until(lambda: len(ward.received) > before, "a retry")
        daemon.feed(map(vitals, GOOD[1:]))
        ward.wait_to_file(*GOOD)
        ward.stop()


@pytest.mark.parametrize("fault, count", [(hang_up, 60), (say_nothing, 4)])
def test_a_frozen_destination_keeps_its_queue_and_its_order(tmp_path, fault, count):
    """It cannot be told from one that dislikes a result but by being offered later ones, so the
    one that it happens to be offered as it wakes may arrive early."""
    queue = [str(n) for n in range(count)]
    with Fussy(fault, lambda result: True) as ward, sending_to(tmp_path, ward) as daemon:
        daemon.feed(map(vitals, queue))
        wait_until(lambda: ward.tries("0") > count / 3 + 2, "a long silence")
        assert parked(daemon) == 1
        ward.relent()
        ward.wait_to_file(*queue)
    early, *rest = dict.fromkeys(patients(ward.filed))
    assert rest == [patient for patient in queue if patient != early]
    assert daemon.log().count("parked result") == 1


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.both_databases
def test_a_parked_result_is_never_sent_after_its_correction(tmp_path, fault):
    with Fussy(fault, is_uncorrected) as ward:
        with sending_to(tmp_path, ward) as daemon:
            daemon.feed([of_bad(0, NORMAL), CORRECTION])
            ward.wait_to_file("BAD")
            ward.relent()
            restart_later(daemon, FIRST_WAIT)
            wait_until(lambda: not parked(daemon), "the stale result to be dropped")
            daemon.acuity("resend")
            daemon.feed([vitals(0)])
            ward.wait_to_file("0")
    assert {Sent(result).total for result in ward.filed if patient_of(result) == "BAD"} == {3}


@pytest.mark.both_databases
def test_a_correction_never_overtakes_the_result_that_it_corrects(tmp_path):
    """The destination is silent to all but the correction, until that has been offered."""
    with Fussy(hang_up, lambda result: Sent(result).total != 3) as ward:
        with sending_to(tmp_path, ward) as daemon:
            daemon.feed([vitals(0), of_bad(0, NORMAL), CORRECTION])
            wait_until(lambda: ward.tries() > 5)
            assert not ward.filed
            ward.relent()
            wait_until(lambda: len(ward.filed) == 3)
    assert [Sent(result).total for result in ward.filed if patient_of(result) == "BAD"] == [0, 3]


def test_a_correction_waits_while_the_destination_may_be_filing_an_abandoned_retry(tmp_path):
    fresh_is_filed = threading.Event()

    def file_slowly(link, result):
        """Once the retry has been abandoned, it takes a moment more."""
        fresh_is_filed.wait()
        threading.Event().wait(0.3)
        ward.filed.append(result)

    with Fussy(refuse, is_uncorrected) as ward:
        with sending_to(tmp_path, ward, reply_timeout_seconds=5) as daemon:
            daemon.feed([of_bad(0, NORMAL)])
            wait_until(lambda: parked(daemon))
            daemon.stop()
            ward.fault, tries, daemon.env = file_slowly, ward.tries(), preloaded(AHEAD=3600)
            daemon.start()
            wait_until(lambda: ward.tries() > tries)
            daemon.feed([vitals(0), CORRECTION])
            ward.wait_to_file("0")
            fresh_is_filed.set()
            wait_until(lambda: len(ward.filed) == 3)
    assert [Sent(result).total for result in ward.filed if patient_of(result) == "BAD"] == [0, 3]


def test_a_destination_that_missed_a_withdrawal_still_ends_right(tmp_path):
    with Fussy(refuse, lambda result: Sent(result).reported == 10) as ward:
        with sending_to(tmp_path, ward) as daemon:
            daemon.feed([of_bad(0, NORMAL), of_bad(0, {"pulse": 70}, status="W", sent=10)])
            wait_until(lambda: parked(daemon))
            daemon.feed([of_bad(0, {"resp_rate": 30}, status="C", sent=20)])
            wait_until(lambda: len(ward.filed) == 2)
    last, = on_file(map(Sent, ward.filed))
    assert {"NEWS2", "NEWS2_PULSE"} <= last.withdrawn and "NEWS2_PARTIAL" in last.lines


@pytest.mark.parametrize("seed", range(1000 * SEED, 1000 * SEED + scale(3, 60)))
def test_however_a_destination_misbehaves_its_record_ends_right(tmp_path, seed):
    """Its moods come and go: it takes all, none, or only some patients' results."""
    rng, feed, clock = random.Random(seed), ward_feed(240, seed), 0
    right = list(map(Sent, unbroken_run(tmp_path, feed)))

    def last_of_each_chain(results):
        return {chain[-1].id for chain in chains(results)}

    def has_caught_up():
        return last_of_each_chain(map(Sent, ward.filed[:])) == last_of_each_chain(right)

    with Fussy(refuse) as ward, sending_to(tmp_path, ward, longest_retry_seconds=0.01) as daemon:
        for start in range(0, len(feed), 20):
            share, tries = rng.choice([0, 0.3, 0.3, 1]), len(ward.received)
            disliked = {str(n) for n in range(30) if rng.random() < share}
            ward.fault = rng.choice([refuse, hang_up])
            ward.dislikes = lambda result, disliked=disliked: patient_of(result) in disliked
            daemon.feed(feed[start:start + 20])
            wait_until(lambda: len(ward.received) > tries + 4)
            if rng.random() < 0.3:
                restart_later(daemon, clock := clock + 600)
        ward.relent()
        restart_later(daemon, clock + 3600)
        wait_until(has_caught_up, "the last result of every chain")
    place = {result.id: n for n, result in enumerate(right)}
    for chain in chains(map(Sent, ward.filed)):
        places = [place[result.id] for result in chain]
        assert places == sorted(places), "a stale result overwrote its correction"
