"""Orders hold for as long as they were meant to, and no exclusion is silent."""

import pytest

from daemon import Destination
from messages import NORMAL, adt, iso, oru, pick, pid, pv1, segment, stamp, standing
from wards import (DAY, HOUR, MEDIUM, ON_OXYGEN, SICK, Hospital, coded, delivered, last, news2, now,
                   on_show, order, outcome)

YOUNG = pid(born="19960101")
PREGNANT = {"pregnant": "77386006^Pregnant^SCT"}


def scale_at(at, *orders):
    return last(adt("A01", 0), *orders, oru(at, ON_OXYGEN, sent=DAY))["details"]["spo2_scale"]


def is_notice(result):
    return "NEWS2_NOT_SCORED" in result.lines and result.total is None


@pytest.mark.parametrize("ended, scale", [([], 2), (["P1"], 2), (["P2"], 2), (["P1", "P2"], 1)])
def test_a_setting_holds_while_any_of_its_orders_does(ended, scale):
    assert scale_at(300, order(10, "SCALE2"), order(100, "SCALE2", placer="P2"),
                    *(order(101, "SCALE2", "DC", placer) for placer in ended)) == scale


def test_an_order_for_another_value_ends_them_all():
    orders = [order(10, "SCALE2"), order(20, "SCALE2", placer="P2"),
              order(100, "SCALE1", placer="P3"), order(200, "SCALE1", "DC", "P3")]
    assert [scale_at(at, *orders) for at in (50, 150, 250)] == [2, 1, 1]


@pytest.mark.parametrize("control", ["DC", "CA"])
@pytest.mark.parametrize("request_segment", ["", "OBR|1|P1||"])
def test_an_ending_needs_only_the_placer_number(control, request_segment):
    ending = order(100, None, control, "P1", request_segment)
    assert outcome(last(adt("A01", 0), order(10, "EOL"), ending, oru(200, SICK))) == (19, "HH")


def test_the_ending_of_some_other_order_changes_nothing():
    assert scale_at(200, order(10, "SCALE2"), order(100, None, "DC", "P9")) == 2


@pytest.mark.parametrize("timed", [
    order(10, "SCALE2", "NW", "P1", segment("TQ1", {1: 1, 7: stamp(100), 8: stamp(200)})),
    order(10, "SCALE2", fields={7: f"^^^{stamp(100)}^{stamp(200)}"})], ids=["TQ1", "ORC-7"])
def test_an_order_starts_and_runs_out_when_it_says(timed):
    assert [scale_at(at, timed) for at in (99, 101, 199, 201)] == [1, 2, 2, 1]


def test_a_low_saturation_alerts_once_scale_2_has_run_out():
    timed = order(60, "SCALE2", "NW", "P1", segment("TQ1", {1: 1, 7: stamp(60), 8: stamp(DAY)}))
    assert outcome(last(adt("A01", 0), timed, oru(2 * DAY, NORMAL | {"spo2": 89}))) == (3, "A")


def test_a_completed_order_has_ended():
    completed = order(100, "SCALE2", "SC", fields={5: "CM"})
    assert [scale_at(at, order(10, "SCALE2"), completed) for at in (99, 101)] == [2, 1]


def test_orc_15_dates_an_ending():
    ending = order(300, "SCALE2", "DC", fields={9: stamp(300), 15: stamp(100)})
    assert [scale_at(at, order(10, "SCALE2"), ending) for at in (99, 101)] == [2, 1]


@pytest.mark.parametrize("status", ["", "CM"])
@pytest.mark.parametrize("before", [[], [order(10, "SCALE2"), order(50, "SCALE2", "DC")]],
                         ids=["alone", "after its ending"])
def test_a_change_of_status_starts_nothing(before, status):
    assert scale_at(200, *before, order(100, "SCALE2", "SC", fields={5: status})) == 1


def test_a_change_of_status_ends_nothing_by_itself():
    assert scale_at(200, order(10, "SCALE2"), order(100, "SCALE2", "SC")) == 2


def test_the_record_is_told_once_when_scoring_stops(tmp_path):
    at = now()
    results = delivered(tmp_path, oru(at - 200, NORMAL), order(at - 100, "EOL"),
                        oru(at - 50, SICK), oru(at - 5, SICK))
    assert [(is_notice(result), result.alert) for result in results] == [(False, ""), (True, "")]
    assert is_notice(on_show(results)["1001"])


def test_the_record_is_told_each_time_that_scoring_stops(tmp_path):
    at = now() - DAY
    results = delivered(tmp_path, oru(at, NORMAL), order(at + 100, "EOL"), oru(at + 200, SICK),
                        order(at + 300, "EOL", "DC"), oru(at + 400, SICK),
                        order(at + 500, "EOL", placer="P2"), oru(at + 600, SICK))
    assert list(map(is_notice, results)) == [False, True, False, True]


def test_only_a_destination_that_had_a_result_is_told(tmp_path):
    at = now()
    assert delivered(tmp_path, adt("A01", at - 200), order(at - 100, "EOL"), oru(at, SICK)) == []


def test_a_ward_that_the_patient_has_left_is_told_too(tmp_path):
    at, hospice = now(), pv1(ward="W9")
    results = delivered(tmp_path, adt("A01", at - 300), oru(at - 200, NORMAL),
                        adt("A02", at - 150, visit=hospice), order(at - 100, "EOL", visit=hospice),
                        oru(at, SICK, visit=hospice), record={"only": {"wards": ["W4"]}})
    assert list(map(is_notice, results)) == [False, True]


def test_a_pregnancy_withdraws_no_earlier_result():
    results = news2(adt("A01", 0, who=YOUNG), oru(60, SICK, who=YOUNG),
                    oru(120, PREGNANT, who=YOUNG), oru(180, SICK, who=YOUNG))
    found = {result["time"]: result for result in standing(results).values()}
    assert (found[iso(60)]["status"], outcome(found[iso(60)])) == ("complete", (19, "HH"))
    assert (found[iso(180)]["status"], found[iso(180)]["reason"]) == ("not_scored", "pregnant")


def test_each_sick_set_of_a_pregnant_patient_sends_a_flagged_notice(tmp_path):
    at, sets = now() - DAY, [NORMAL, SICK, NORMAL, MEDIUM, MEDIUM]
    with Destination() as emergency, Hospital(tmp_path) as hospital:
        hospital.mend(destinations=[hospital.destination.config(),
                                    emergency.config("emergency", scores=["gaps"])])
        results = hospital.feed(oru(at, PREGNANT, who=YOUNG), *(
            oru(at + 100 * n, readings, who=YOUNG) for n, readings in enumerate(sets, 1)))
    assert [result.time - at for result in results if result.alert] == [200, 400, 500]
    assert all(map(is_notice, results)) and not emergency.received


@pytest.mark.parametrize("born, sex, is_scored", [
    ("19960101", "M", True), ("19400101", "M", True), ("19650101", "F", True),
    ("19660101", "F", False), ("19960101", "U", False)])
def test_a_doubtful_pregnancy_does_not_stop_news2(born, sex, is_scored):
    who = pid(born=born, fields={8: sex})
    result = last(adt("A01", 0, who=who), oru(60, PREGNANT, who=who), oru(180, SICK, who=who))
    if is_scored:
        assert outcome(result) == (19, "HH") and result["flags"]
    else:
        assert result["status"] == "not_scored"


@pytest.mark.parametrize("admission_type, expected", [
    ("N", ("not_scored", "under_age")), ("E", ("complete", None))])
def test_a_newborn_with_no_birth_date_is_not_scored_as_an_adult(admission_type, expected):
    who = pid(born="")
    results = news2(adt("A01", 0, who=who, visit=pv1(fields={4: admission_type})),
                    oru(60, SICK, who=who))
    assert pick(results, "status", "reason") == [expected]


@pytest.mark.parametrize("patient_class, is_cautioned", [("B", True), ("I", False)])
def test_an_obstetric_visit_is_scored_with_a_caution(tmp_path, patient_class, is_cautioned):
    visit = pv1("V1", patient_class)
    result, = delivered(tmp_path, adt("A01", now() - 60, who=YOUNG, visit=visit),
                        oru(now(), SICK, who=YOUNG, visit=visit))
    assert (result.total, result.alert, "pregnan" in result.text) == (19, "HH", is_cautioned)


@pytest.mark.parametrize("ending", [order(25, "EOL", "DC"), order(25, None, "DC"),
                                    oru(25, {}, coded("EOL^^L", "no"))])
def test_when_end_of_life_care_is_ended_the_set_just_taken_is_scored(ending):
    assert outcome(last(order(0, "EOL"), oru(20, SICK), ending)) == (19, "HH")
    assert last(order(-3 * HOUR, "EOL"), oru(-2 * HOUR, SICK), ending)["reason"] == "end_of_life"


@pytest.mark.parametrize("readings, alert", [(SICK, "A"), (NORMAL, "")])
def test_the_notice_of_a_pregnancy_keeps_the_flag_of_the_set_before_it(readings, alert):
    who = pid(born="19950101")
    notice = last(oru(0, readings, who=who), oru(5, {"pregnant": "yes"}, who=who))
    assert (notice["reason"], notice["alert"]) == ("pregnant", alert)
