"""Patients are worked out again after a mapping is mended, and imported history stays history."""

import json
import signal

import pytest

from daemon import Destination, wait_until
from faults import poisoned, preloaded
from messages import NORMAL, adt, obx, oru, pick, pid, pv1, standing
from programs import acuity, json_lines
from wards import (DAY, HOUR, ON_OXYGEN, ORDER_CODES, SICK, Hospital, Sent, chains,
                   discharge, in_local_time, now, on_file, order, totals_on_show)

UNMAPPED = {"observations": [{"code": "REFERRAL", "concept": "end_of_life"}]}
MENDED = {"observations": ORDER_CODES}


def named(patient, ward="W4"):
    return {"who": pid(patient), "visit": pv1(f"V{patient}", ward=ward)}


def on_scale_2(patient, *minutes_ago):
    """Each set scores 2 until the order's code is mapped, and then 5."""
    start = now() - max(minutes_ago) - HOUR
    return [adt("A01", start, **named(patient)), order(start + 10, "SCALE2", **named(patient)),
            *(oru(now() - ago, ON_OXYGEN, **named(patient)) for ago in minutes_ago)]


def stored_totals(hospital, patient):
    results = json_lines(hospital.daemon.acuity("export", "results", "--patient", patient).stdout)
    return pick([result for _, result in sorted(standing(results).items())
                 if result["score"] == "news2"], "value")


@pytest.fixture
def hospital(tmp_path):
    with Hospital(tmp_path, mapping=UNMAPPED) as running:
        yield running


@pytest.mark.parametrize("restarts", [False, True], ids=["reload", "restart"])
def test_a_mended_mapping_mends_the_patients_in_hospital(hospital, restarts):
    at = now()
    hospital.feed(adt("A01", at - 300, **named("A")), order(at - 290, "REFERRAL", **named("A")),
                  oru(at - 20, SICK, **named("A")), *on_scale_2("B", 20))
    if restarts:
        hospital.daemon.stop()
        hospital.daemon.configure(hospital.config(mapping=MENDED))
        hospital.daemon.start()
    else:
        hospital.mend(mapping=MENDED)
    results = hospital.wait_to_show({"A": 19, "B": 5})
    assert sorted((result.patient, result.alert) for result in on_file(results)) == [
        ("A", "HH"), ("B", "H")]
    assert len({result.id for result in results}) == len(results)


def test_a_day_of_results_is_replaced_and_only_the_current_one_is_flagged(hospital):
    hospital.feed(*on_scale_2("A", 26 * HOUR, 23 * HOUR, 2 * HOUR, 10))
    hospital.mend(mapping=MENDED)
    assert [[(result.total, result.alert) for result in chain]
            for chain in chains(hospital.wait_to_show({"A": 5}))] == [
        [(2, "")], [(2, ""), (5, "")], [(2, ""), (5, "")], [(2, ""), (5, "H")]]


def test_the_current_result_is_replaced_however_old(hospital):
    hospital.feed(*on_scale_2("A", 3 * DAY))
    hospital.mend(mapping=MENDED)
    assert hospital.wait_to_show({"A": 5})[-1].alert == "H"


def test_only_differences_are_sent_and_only_for_open_stays(hospital):
    before = hospital.feed(
        adt("A01", now() - 99, **named("SAME")), oru(now(), SICK, **named("SAME")),
        *on_scale_2("HOME", 60), discharge(now() - 30, who=pid("HOME"), visit="VHOME"),
        *on_scale_2("A", 10))
    hospital.mend(mapping=MENDED)
    results = hospital.wait_to_show({"SAME": 19, "HOME": 2, "A": 5})
    assert [result.patient for result in results[len(before):]] == ["A"]


@pytest.mark.parametrize("wrong_zone", ["UTC", "Asia/Dubai", "America/Chicago"])
def test_a_rebuild_that_sends_an_old_total_also_says_that_scoring_has_stopped(tmp_path, wrong_zone):
    at = now() - 15 * HOUR
    feed = [adt("A01", at), order(at + 10, "REFERRAL"), oru(at + 60, NORMAL),
            order(at + 200, "EOL", placer="P2"), oru(at + 210, SICK), oru(at + 410, SICK)]
    with Hospital(tmp_path, mapping=UNMAPPED, timezone=wrong_zone) as hospital:
        assert hospital.feed(*(in_local_time(text, "UTC") for text in feed)) == []
        hospital.mend(mapping=MENDED)
        assert "NEWS2_NOT_SCORED" in hospital.wait_to_show({"1001": None})[-1].lines


def test_a_mended_time_zone_moves_the_results(tmp_path):
    at = now() - 6 * HOUR
    feed = [adt("A01", at - HOUR), oru(at, SICK)]
    with Hospital(tmp_path) as hospital:
        hospital.feed(*(in_local_time(text, "Asia/Kolkata") for text in feed))
        hospital.mend(timezone="Asia/Kolkata")
        wait_until(lambda: [(result.time, result.alert) for result in on_file(hospital.received())]
                   == [(at, "HH")], "the result to move")


def test_an_edited_chart_is_applied_to_the_patients_in_hospital(tmp_path):
    def write_chart(fastest_normal):
        chart.write_text(json.dumps({
            "name": "pulse_only", "code": "PULSE_ONLY", "title": "Pulse alone",
            "for": {"from_age": 16},
            "bands": [{"name": "any", "from": 0, "observe_within_minutes": 60, "response": "None"}],
            "parameters": [{"input": "pulse", "round_to": 1, "rows": [
                {"to": fastest_normal, "points": 0}, {"from": fastest_normal + 1, "points": 1}]}],
            "examples": [{"inputs": {"pulse": 200}, "total": 1, "band": "any"}]}))

    def totals():
        return [result.lines["PULSE_ONLY"] for result in hospital.received()
                if result.score == "PULSE_ONLY" and result.patient == "1001"]

    chart = tmp_path / "pulse_only.yaml"
    write_chart(120)
    with Hospital(tmp_path, {"scores": ["news2", "pulse_only"]}, charts=[chart]) as hospital:
        hospital.feed(adt("A01", now() - 60), oru(now() - 10, NORMAL | {"pulse": 110}))
        write_chart(100)
        hospital.daemon.reload()
        wait_until(lambda: totals() == ["0", "1"], "the result to be replaced")


def test_no_id_carries_two_contents_however_often_the_mapping_changes(hospital):
    hospital.feed(*on_scale_2("A", 10))
    for mapping, total in [(MENDED, 5), (UNMAPPED, 2)] * 2:
        hospital.mend(mapping=mapping)
        results = hospital.wait_to_show({"A": total})
    chain, = chains(results)
    assert len({result.id for result in chain}) == len(chain) == 5


def test_a_difference_goes_to_whoever_had_the_result(tmp_path):
    with Hospital(tmp_path, {"only": {"wards": ["W4"]}}, mapping=UNMAPPED) as hospital:
        hospital.feed(*on_scale_2("A", 60), adt("A02", now() - 30, **named("A", "W9")))
        hospital.mend(mapping=MENDED)
        assert len(chains(hospital.wait_to_show({"A": 5}))) == 1


def test_a_shared_message_is_applied_to_the_rebuilt_patient_only(hospital):
    at = now() - 60
    shared = oru(at, ON_OXYGEN, pid("B"), pv1("VB"), *(obx(*each, at) for each in SICK.items()),
                 **named("A"))
    before = hospital.feed(*on_scale_2("A", 200), adt("A01", at - 99, **named("B")), shared,
                           oru(at, NORMAL, status="C", sent=at + 5, **named("B")))
    hospital.mend(mapping=MENDED)
    results = hospital.wait_to_show({"A": 5, "B": 0})
    assert {result.patient for result in results[len(before):]} == {"A"}


def test_an_imported_stay_is_rebuilt_and_still_sends_nothing(hospital):
    hospital.load(on_scale_2("IMPORTED", 10))
    hospital.feed(*on_scale_2("A", 10))
    hospital.mend(mapping=MENDED)
    wait_until(lambda: stored_totals(hospital, "IMPORTED") == [5], "the rebuild")
    assert {result.patient for result in hospital.wait_to_show({"A": 5})} == {"A"}


def test_what_came_from_a_redacted_message_is_kept(hospital):
    at = now() - 30
    hospital.feed(*on_scale_2("A", 200), oru(at, NORMAL, pid("A"), pv1("VA"),
                                             *(obx(*each, at) for each in ON_OXYGEN.items()),
                                             **named("ERASED")))
    hospital.daemon.acuity("erase", "--force", "ERASED")
    hospital.mend(mapping=MENDED)
    hospital.wait_to_show({"A": 5, "ERASED": 0})
    assert stored_totals(hospital, "A") == [5, 5]


def test_a_quarantined_message_is_skipped(hospital):
    daemon, poison = hospital.daemon, poisoned(oru(now() - 5, SICK, **named("A")))
    hospital.feed(*on_scale_2("A", 10))
    daemon.stop()
    daemon.env = preloaded(POISON="fault")
    for _ in range(2):
        with daemon.start().connect() as link:
            assert link.ask(poison) is None
        daemon.wait()
    daemon.env = {}
    daemon.start().feed([poison])
    hospital.mend(mapping=MENDED)
    assert 16 not in [result.total for result in hospital.wait_to_show({"A": 5})]


def test_a_patient_whose_rebuild_crashes_twice_is_left_as_they_were(hospital):
    """Until an operator asks for another try."""
    daemon = hospital.daemon
    hospital.feed(*on_scale_2("A", 10), *map(poisoned, on_scale_2("ODD", 10)), *on_scale_2("B", 10))
    daemon.stop()
    daemon.configure(hospital.config(mapping=MENDED))
    daemon.env = preloaded(POISON="fault")
    assert [daemon.spawn().wait() for _ in range(2)] == [-signal.SIGSEGV] * 2
    daemon.start()
    hospital.wait_to_show({"A": 5, "ODD": 2, "B": 5})
    wait_until(lambda: "RebuildAbandoned" in daemon.acuity("status", status=None).stdout)
    daemon.stop()
    daemon.env = {}
    daemon.start()
    assert totals_on_show(hospital.feed())["ODD"] == 2
    daemon.acuity("rescore", "ODD")
    hospital.wait_to_show({"A": 5, "ODD": 5, "B": 5})
    wait_until(lambda: "RebuildAbandoned" not in daemon.acuity("status", status=None).stdout)


def test_only_a_change_of_scoring_settings_starts_a_rebuild(hospital):
    """A rebuild would read the patient's messages again, which here crashes the daemon."""
    daemon = hospital.daemon
    hospital.feed(*map(poisoned, on_scale_2("ODD", 10)))
    daemon.stop()
    daemon.env = preloaded(POISON="fault")
    daemon.start()
    with Destination() as other:
        hospital.mend(mapping=UNMAPPED, monitoring={"feed_quiet_minutes": 5},
                      destinations=[hospital.destination.config(), other.config("other")])
        assert totals_on_show(hospital.feed(*on_scale_2("A", 10))) == {"ODD": 2, "A": 2}
        assert "ODD" not in totals_on_show(map(Sent, other.wait_for(2)))
    assert "poisoned" not in daemon.log()


def test_a_dry_run_lists_who_would_change_and_changes_nothing(hospital, tmp_path):
    before = hospital.feed(*on_scale_2("7001", 10), oru(now(), NORMAL, **named("7002")))
    draft = tmp_path / "draft.yaml"
    draft.write_text(json.dumps(hospital.daemon.config | {"mapping": MENDED}, default=str))
    listed = acuity("rescore", "--dry-run", "--config", draft).stdout
    assert "7001" in listed and "7002" not in listed
    assert len(hospital.feed()) == len(before) and stored_totals(hospital, "7001") == [2]


def test_an_import_sends_nothing_until_its_message_comes_live(hospital):
    sick = oru(now(), SICK)
    hospital.load([sick])
    assert hospital.feed() == []
    assert [(result.total, result.alert) for result in hospital.feed(sick, sick)] == [(19, "HH")]


def test_an_import_that_comes_live_is_sent_once_its_birth_date_is_confirmed(hospital):
    at, corrected = now(), pid(born="19581204")
    sick = oru(at - 2, SICK, who=corrected)
    hospital.feed(adt("A01", at - 99))
    hospital.load([sick])
    hospital.feed(sick, adt("A08", at, who=corrected))
    assert hospital.wait_to_show({"1001": 19})[-1].alert == "HH"


def test_a_test_message_is_not_imported(hospital):
    refused = hospital.load([oru(now(), SICK).replace("|P|2.5.1", "|T|2.5.1")], status=None)
    assert refused.returncode and "processing" in (refused.stdout + refused.stderr).lower()
    assert hospital.daemon.acuity("export", "results").stdout == ""
