"""Patients are worked out again after a mapping is mended."""

import json
import signal

import pytest

from daemon import Destination, wait_until
from faults import poisoned, preloaded
from messages import NORMAL, adt, obx, oru, pid, pv1
from programs import acuity
from rebuilds import (MENDED, UNMAPPED, an_account_of_two_stays, assert_a_rebuild_changes_nothing,
                      at_visit, named, on_scale_2, prior, settled, stored_totals, unlink)
from test_store_faults import spoil
from wards import (DAY, HOUR, ON_OXYGEN, SICK, Hospital, Sent, chains, discharge, in_local_time,
                   now, on_file, order, sent_by, totals_on_show)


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


def test_a_mended_order_is_carried_from_the_stay_before(hospital):
    at = now() - HOUR
    hospital.feed(adt("A01", at - 99), order(at - 90, "SCALE2"), discharge(at - 9),
                  adt("A01", at, visit=pv1("V2")), oru(at + 9, ON_OXYGEN, visit=pv1("V2")))
    hospital.mend(mapping=MENDED)
    assert hospital.wait_to_show({"1001": 5})[-1].alert == "H"


def test_a_late_order_is_carried_without_waiting_for_a_rebuild(tmp_path):
    at = now() - HOUR
    with Hospital(tmp_path) as hospital:
        results = hospital.feed(adt("A01", at - 99), discharge(at - 9),
                                adt("A01", at, visit=pv1("V2")),
                                oru(at + 9, ON_OXYGEN, visit=pv1("V2")), order(at - 90, "SCALE2"))
        assert [result.total for result in results] == [2, 5]
        assert_a_rebuild_changes_nothing(hospital)


def test_a_mended_mapping_reaches_a_visit_that_has_been_moved_twice(hospital):
    at = now() - HOUR
    hospital.feed(adt("A01", at, **at_visit("C", "V1")),
                  order(at + 1, "SCALE2", **at_visit("C", "V1")),
                  adt("A45", at + 5, prior("C", "V1"), **at_visit("B", "V1")),
                  adt("A45", at + 8, prior("B", "V1"), **at_visit("A", "V1")),
                  oru(at + 9, ON_OXYGEN, **at_visit("A", "V1")))
    hospital.mend(mapping=MENDED)
    hospital.wait_to_show({"A": 5})


def test_a_mended_time_zone_keeps_two_stays_of_one_account_apart(tmp_path):
    at = now() - 7 * HOUR
    with Hospital(tmp_path) as hospital:
        hospital.feed(*(in_local_time(text, "Asia/Kolkata")
                        for text in an_account_of_two_stays(at)))
        hospital.mend(timezone="Asia/Kolkata")
        assert [(result.time, result.total) for result in on_file(settled(hospital))] == [
            (at + 9, 19)]


def test_a_mended_pregnancy_code_takes_the_total_off_show(tmp_path):
    at, names = now() - HOUR, {"who": pid(born="19980412")}
    with Hospital(tmp_path) as hospital:
        hospital.feed(adt("A01", at, **names), order(at + 1, "ANTENATAL", **names),
                      oru(at + 5, NORMAL, **names))
        hospital.mend(mapping={"observations": [{"code": "ANTENATAL", "concept": "pregnant"}]})
        assert "NEWS2_NOT_SCORED" in hospital.wait_to_show({"1001": None})[-1].lines


def test_a_set_that_is_entered_after_end_of_life_care_began_is_followed_by_the_notice(tmp_path):
    at = now() - HOUR
    with Hospital(tmp_path) as hospital:
        total, notice = hospital.feed(adt("A01", at), order(at + 20, "EOL"),
                                      oru(at + 10, NORMAL, sent=at + 30))
        assert total.total == 0 and "NEWS2_NOT_SCORED" in notice.lines
        assert_a_rebuild_changes_nothing(hospital)


def test_a_mended_authority_gives_a_monitor_s_sets_to_their_patient(tmp_path):
    at = now() - HOUR
    with Hospital(tmp_path) as hospital:
        hospital.feed(adt("A01", at), order(at + 1, "SCALE2"),
                      sent_by("SPOT", oru(at + 9, ON_OXYGEN, who=pid(authority="BOX"), visit="")))
        hospital.mend(senders=[{"application": "SPOT", "authority": "GENERAL"}])
        assert [result.total for result in on_file(settled(hospital))] == [5]


def shared_with_the_erased(text):
    """The same, in one message with a set of somebody else's."""
    header, _, rest = text.partition("\r")
    return "\r".join([header, *oru(now() - 30, NORMAL, **named("ERASED")).split("\r")[1:-1], rest])


@pytest.mark.parametrize("status, totals", [("C", {"A": 19}), ("W", {})])
def test_a_redacted_correction_or_withdrawal_is_not_undone(tmp_path, status, totals):
    at = now() - HOUR
    change = oru(at + 5, SICK if status == "C" else NORMAL, status=status, sent=at + 9,
                 **named("A"))
    with Hospital(tmp_path) as hospital:
        results = hospital.feed(adt("A01", at, **named("A")), oru(at + 5, NORMAL, **named("A")),
                                shared_with_the_erased(change))
        assert totals_on_show(results) == totals | {"ERASED": 0}
        hospital.daemon.acuity("erase", "--force", "ERASED")
        assert_a_rebuild_changes_nothing(hospital)
        if totals:
            assert hospital.feed(oru(at + 10, {"pulse": 135}, **named("A")))[-1].total == 19


def test_a_redacted_bed_swap_is_not_undone(tmp_path):
    at = now() - HOUR
    with Hospital(tmp_path) as hospital:
        hospital.feed(adt("A01", at, **named("A", "W4")), adt("A01", at, **named("ERASED", "W9")),
                      adt("A17", at + 5, *named("ERASED", "W4").values(), **named("A", "W9")))
        hospital.daemon.acuity("erase", "--force", "ERASED")
        assert_a_rebuild_changes_nothing(hospital)
        assert hospital.feed(oru(at + 9, SICK, who=pid("A"), visit=""))[-1].ward == "W9"


def test_a_visit_that_was_moved_to_an_erased_patient_does_not_come_back(tmp_path):
    at = now() - HOUR
    with Hospital(tmp_path) as hospital:
        hospital.feed(adt("A01", at, **at_visit("A", "V1")),
                      oru(at + 3, SICK, **at_visit("A", "V1")),
                      adt("A45", at + 5, prior("A", "V1"), **at_visit("ERASED", "V1")),
                      adt("A01", at + 9, **at_visit("A", "V2")))
        hospital.daemon.acuity("erase", "--force", "ERASED")
        assert_a_rebuild_changes_nothing(hospital)


@pytest.mark.both_databases
def test_an_undone_merge_is_mended_whenever_the_daemon_is_killed(tmp_path):
    """The stranger's sets are more than one slice of the rebuild takes."""
    at = now() - 20 * HOUR
    with Hospital(tmp_path) as hospital:
        hospital.feed(adt("A01", at, **at_visit("A", "V1")),
                      adt("A40", at + 1, prior("B"), who=pid("A"), visit=""),
                      oru(at + 2, SICK, **at_visit("A")),
                      *(oru(at + 100 + n, {"pulse": 70}, **at_visit("B")) for n in range(1000)))
        hospital.daemon.feed([unlink(at + 1150, "A", "B")])
        for _ in range(3):
            hospital.daemon.kill()
            hospital.daemon.start()
        settled(hospital)
        assert stored_totals(hospital, "A") == [19] and len(stored_totals(hospital, "B")) == 1000


@pytest.mark.both_databases
def test_sets_that_come_during_a_rebuild_are_scored_once_and_kept(hospital):
    hospital.feed(*on_scale_2("A", *range(900, 100, -1)))
    hospital.mend(mapping=MENDED)
    hospital.feed(*(oru(now() - ago, ON_OXYGEN, **named("A")) for ago in range(90, 0, -3)))
    assert [result.total for result in on_file(settled(hospital))] == [5] * 830


@pytest.mark.both_databases
def test_a_damaged_patient_keeps_no_other_from_being_rebuilt(hospital):
    daemon = hospital.daemon
    hospital.feed(*on_scale_2("A", 10), *on_scale_2("ODD", 10), *on_scale_2("B", 10))
    daemon.stop()
    spoil(daemon, "SELECT sealed FROM records WHERE key = "
                  "(SELECT patient_key FROM results WHERE patient = 'ODD')")
    daemon.configure(hospital.config(mapping=MENDED))
    daemon.start()
    hospital.wait_to_show({"A": 5, "ODD": 2, "B": 5})
    wait_until(lambda: "RebuildAbandoned" in daemon.acuity("status", status=None).stdout)


def test_rescore_retries_an_abandoned_rebuild_after_the_patient_has_left(hospital):
    daemon, at = hospital.daemon, now() - 9 * DAY
    hospital.feed(poisoned(adt("A01", at)))
    daemon.stop()
    daemon.configure(hospital.config(mapping=MENDED))
    daemon.env = preloaded(POISON="fault")
    assert [daemon.spawn().wait() for _ in range(2)] == [-signal.SIGSEGV] * 2
    daemon.start()
    wait_until(lambda: "RebuildAbandoned" in daemon.acuity("status", status=None).stdout)
    daemon.stop()
    daemon.env = {}
    daemon.start()
    hospital.feed(discharge(at + DAY))
    daemon.acuity("rescore")
    assert "RebuildAbandoned" not in daemon.acuity("status", status=None).stdout


def test_a_rescore_of_a_stopped_store_under_other_settings_is_undone_at_the_start(hospital):
    hospital.feed(*on_scale_2("A", 10))
    hospital.mend(mapping=MENDED)
    hospital.wait_to_show({"A": 5})
    hospital.daemon.stop()
    hospital.daemon.configure(hospital.config(mapping=UNMAPPED))
    hospital.daemon.acuity("rescore")
    assert stored_totals(hospital, "A") == [2]
    hospital.daemon.configure(hospital.config(mapping=MENDED))
    hospital.daemon.start()
    wait_until(lambda: stored_totals(hospital, "A") == [5], "the rebuild")
