"""Discharges, deaths and other systems' visit numbers lose no alert."""

import json

import pytest

from messages import NORMAL, adt, message, oru, pick, pid, pv1, score, segment, stamp, standing
from wards import (DAY, HOUR, ON_OXYGEN, SICK, Hospital, coded, delivered, discharge, last, monitor,
                   news2, now, order, outcome, sent_by)

CREATININE = coded("2160-0^^LN", 96, "umol/L")
LABORATORY = pv1("LAB77", "I", "PATH")
DEATHS = [discharge(100, disposition="20"),
          adt("A08", 100, who=pid(fields={29: stamp(100), 30: "Y"}))]


def test_a_patient_discharged_in_error_still_alerts_days_later():
    results = news2(adt("A01", 0), discharge(DAY), adt("A02", DAY + HOUR),
                    oru(DAY + 2 * HOUR, SICK), oru(4 * DAY, SICK))
    assert pick(results, "value", "alert", "flags") == [(19, "HH", ["after_discharge"])] * 2


@pytest.mark.parametrize("timed, sent, flags", [
    (300, 300, []), (599, 599, []), (599, 601, ["historical"]), (300, 900, ["historical"]),
    (601, 601, ["after_discharge"]), (601, 900, ["after_discharge"])])
def test_a_discharge_takes_effect_at_its_stated_time(timed, sent, flags):
    result = last(adt("A01", 0), discharge(120, leaves=600), oru(timed, SICK, sent=sent))
    assert result["flags"] == flags
    assert outcome(result) == (19, "" if "historical" in flags else "HH")


def test_a_cancelled_admission_silences_nothing():
    assert outcome(last(adt("A01", 0), adt("A11", 10), oru(100, SICK))) == (19, "HH")


@pytest.mark.parametrize("timed, visit, flags", [(300, "V2", []), (50, "V1", ["historical"])])
def test_a_set_under_a_closed_visit_belongs_to_the_stay_that_covers_its_time(timed, visit, flags):
    result = last(adt("A01", 0), discharge(100), adt("A01", 200, visit=pv1("V2")),
                  oru(timed, SICK, sent=300))
    assert (result["visit"], result["flags"]) == (visit, flags)


@pytest.mark.parametrize("events, total", [
    ([order(10, "SCALE2"), discharge(100)], 5), ([discharge(100), order(150, "SCALE2")], 5),
    ([order(10, "SCALE2"), discharge(100), order(150, "SCALE2", "DC")], 2)])
def test_a_set_after_a_discharge_keeps_its_stay_s_orders(events, total):
    assert last(adt("A01", 0), *events, oru(200, ON_OXYGEN))["value"] == total


@pytest.mark.parametrize("status, later, authority", [
    ("F", 12 * HOUR - 1, "NORTH"), ("F", 12 * HOUR + 1, None), ("R", HOUR, None)])
def test_a_charted_set_after_a_discharge_counts_as_in_hospital(status, later, authority):
    """A bare number joins the only patient in hospital who has it."""
    north, south = pid(authority="NORTH"), pid(authority="SOUTH")
    result = last(adt("A01", 0, who=north), adt("A01", 0, who=south, visit=pv1("V2")),
                  discharge(100, who=north), discharge(100, who=south, visit="V2"),
                  oru(200, NORMAL, who=north, status=status),
                  oru(200 + later, SICK, who=pid(authority=""), visit=""))
    assert (result.get("authority") or None, outcome(result)) == (authority, (19, "HH"))


@pytest.mark.parametrize("death", DEATHS, ids=["disposition", "PID-29"])
@pytest.mark.parametrize("readings, alerts", [
    (oru(200, SICK), True), (oru(200, SICK | {"pulse": None}), False),
    (oru(200, SICK | {"pulse": 0}), False), (oru(200, SICK, status="R"), False),
    (monitor(200, {"pulse": 135, "resp_rate": 30}, "F"), False), (oru(90, SICK, sent=200), False),
], ids=["charted", "no pulse", "pulse of 0", "status R", "monitor", "late entry"])
def test_after_a_death_only_a_charted_set_with_a_pulse_alerts(death, readings, alerts):
    result = last(adt("A01", 0), death, readings)
    assert (bool(result["alert"]), "historical" in result["flags"]) == (alerts, not alerts)


def test_a_laboratory_s_visit_number_takes_no_sets_from_the_ward():
    results = news2(adt("A01", 0), order(30, "SCALE2"), oru(DAY, ON_OXYGEN, visit=""),
                    sent_by("LAB", oru(DAY + HOUR, {}, CREATININE, visit=LABORATORY)),
                    oru(DAY + 2 * HOUR, ON_OXYGEN, visit=""), oru(3 * DAY, SICK, visit=""))
    assert pick(results, "value", "visit", "ward") == [
        (5, "V1", "W4"), (5, "V1", "W4"), (16, "V1", "W4")]


@pytest.mark.parametrize("ending", [discharge(100), adt("A11", 100)], ids=["A03", "A11"])
def test_a_laboratory_s_visit_takes_no_sets_from_a_stay_that_was_ended_in_error(ending):
    result = last(adt("A01", 0), order(30, "SCALE2"), ending,
                  oru(300, {}, CREATININE, visit=LABORATORY), oru(500, ON_OXYGEN, visit=""))
    assert (result["visit"], outcome(result)) == ("V1", (5, "H"))


def test_a_monitor_s_visit_takes_no_sets_from_a_stay_that_was_ended_in_error():
    result = last(adt("A01", 0), discharge(100), monitor(300, {"pulse": 72}, visit=pv1("BED7")),
                  order(DAY, "SCALE2"), oru(DAY + 60, ON_OXYGEN, visit=""))
    assert (result["visit"], outcome(result)) == ("V1", (5, "H"))


def test_readings_under_a_monitor_s_visit_number_count_for_the_stay():
    results = news2(adt("A01", 0), order(30, "SCALE2"),
                    monitor(100, {"pulse": 135}, visit=pv1("BED7")),
                    oru(110, ON_OXYGEN | {"pulse": None}))
    assert pick(results, "status", "value", "visit")[-1] == ("complete", 8, "V1")


def test_a_set_under_another_system_s_visit_number_keeps_the_stay_s_orders():
    result = last(adt("A01", 0), order(30, "SCALE2"), oru(100, ON_OXYGEN, visit=pv1("CHART9")))
    assert outcome(result) == (5, "H")


def next_stay(code, gap, patient_class="I"):
    visit = pv1("V2", patient_class, fields={44: stamp(100 + gap)})
    return [adt("A01", 0), order(10, code), discharge(100),
            adt("A01" if patient_class == "I" else "A04", 100 + gap, visit=visit),
            oru(110 + gap, ON_OXYGEN, visit=visit)]


@pytest.mark.parametrize("gap, patient_class, total", [
    (0, "I", 5), (6 * HOUR, "I", 5), (6 * HOUR + 1, "I", 2), (HOUR, "O", 2)])
def test_scale_2_is_carried_to_a_stay_that_soon_follows(gap, patient_class, total):
    result = last(*next_stay("SCALE2", gap, patient_class))
    assert (result["value"], result["flags"]) == (total, ["carried"] if total == 5 else [])


def test_a_carried_scale_gives_way_to_a_new_order():
    *before, readings = next_stay("SCALE2", HOUR)
    assert last(*before, order(165, "SCALE1", placer="P2", visit=pv1("V2")), readings)["value"] == 2


def test_end_of_life_care_is_not_carried():
    assert pick(news2(*next_stay("EOL", HOUR)), "status", "value") == [("complete", 2)]


@pytest.mark.parametrize("ending", [discharge(500, visit="V2"), adt("A11", 500, visit=pv1("V2"))],
                         ids=["A03", "A11"])
def test_end_of_life_care_does_not_come_back_when_the_next_stay_ends(ending):
    assert outcome(last(*next_stay("EOL", HOUR), ending, oru(700, SICK))) == (19, "HH")


@pytest.mark.parametrize("by_adt, by_result, totals", [
    ("ICU", "W7", [19]), ("W7", "ICU", [19]), ("ICU", "W4", [])])
def test_a_late_transfer_hides_no_one_from_their_ward(tmp_path, by_adt, by_result, totals):
    results = delivered(tmp_path, adt("A01", now() - 300, visit=pv1(ward=by_adt)),
                        oru(now(), SICK, visit=pv1(ward=by_result)),
                        record={"only": {"wards": ["W7"]}})
    assert [result.total for result in results] == totals


@pytest.mark.parametrize("after, status", [
    (HOUR, "withdrawn"), (30 * DAY, "withdrawn"), (30 * DAY + 1, "complete"),
    (90 * DAY, "complete")])
def test_purging_an_old_visit_withdraws_nothing(after, status):
    result = last(adt("A01", 0), oru(120, SICK), discharge(4 * DAY), adt("A23", 4 * DAY + after))
    assert result["status"] == status


def diagnosis(code, identifier, action=""):
    return segment("DG1", {1: 1, 3: f"{code}^^I10", 6: "F", 20: f"{identifier}^EHR", 21: action})


def readmission(*messages, **settings):
    config = json.dumps({"history_since": "2020-01-01"} | settings)
    return score(messages, config, only="readmission")


def coded_stay(disposition="01"):
    """Diabetes has 1 point of Charlson's index, and heart failure 1."""
    return [adt("A01", 0, diagnosis("E11.9", "D1"), diagnosis("I50.0", "D2"),
                visit=pv1(fields={4: "E", 44: stamp(0)})),
            discharge(4 * DAY, disposition=disposition)]


@pytest.mark.parametrize("change, index", [
    (diagnosis("J18.9", "D3", "A"), 2), (diagnosis("J44.9", "D3", "A"), 3),
    (diagnosis("C50.9", "D2", "U"), 3), (diagnosis("I50.0", "D2", "D"), 1),
    (diagnosis("", "D2", "D"), 1)], ids=["pneumonia", "add", "change", "delete", "delete by id"])
def test_a_p12_changes_single_diagnoses(change, index):
    result = readmission(*coded_stay(), message("BAR^P12", 6 * DAY, pid(), pv1(), change))[-1]
    assert (result["status"], result["inputs"]["charlson"]["value"]) == ("complete", index)


def test_a_p12_that_deletes_the_diabetes_withdraws_the_result():
    deletion = message("BAR^P12", 6 * DAY, pid(), pv1(), diagnosis("E11.9", "D1", "D"))
    assert not standing(readmission(*coded_stay(), deletion))


@pytest.mark.parametrize("code, status, reason", [
    ("19", "complete", None), ("79", "not_scored", "died"), ("88", "not_scored", "hospice")])
def test_a_site_maps_its_own_discharge_codes(code, status, reason):
    nhs = {"19": "home", "79": "died", "88": "hospice"}
    result, = readmission(*coded_stay(code), mapping={"dispositions": nhs})
    assert (result["status"], result.get("reason")) == (status, reason)
    assert "destination_unknown" not in result.get("flags", [])


@pytest.mark.parametrize("patient_class, named", [("O", "D1"), ("I", "D1"), ("I", "V1")])
def test_the_end_of_a_day_case_does_not_make_an_inpatient_s_set_history(patient_class, named):
    side = pv1("D1", patient_class, "DIALYSIS")
    result = last(adt("A01", 0), adt("A04", 60, visit=side), adt("A03", 120, visit=side),
                  oru(115, SICK, sent=123, visit=side if named == "D1" else pv1()))
    assert outcome(result) == (19, "HH")


def test_a_set_saved_just_after_a_transfer_alerts_until_the_next_ward_has_one():
    transfer = [adt("A01", 0), discharge(120), adt("A01", 120, visit=pv1("V2"))]
    late = oru(115, SICK, sent=130)
    assert outcome(last(*transfer, late)) == (19, "HH")
    assert outcome(last(*transfer, oru(125, NORMAL, visit=pv1("V2")), late)) == (19, "")
    assert outcome(last(*transfer, oru(115, SICK, sent=DAY))) == (19, "")


def test_a_day_case_takes_none_of_the_ward_s_orders_or_sets():
    side = pv1("D1", "I", "ENDOSCOPY")
    result = last(adt("A01", 0), order(5, "SCALE2"), adt("A01", 60, visit=side),
                  order(70, "SCALE1", placer="P2"), oru(2 * DAY, NORMAL | {"spo2": 88}))
    assert (result["visit"], outcome(result)) == ("V1", (3, "A"))


@pytest.mark.parametrize("trigger", ["A03", "A08"])
def test_a_clinic_s_adt_with_no_visit_number_leaves_the_stay_alone(trigger):
    result = last(adt("A01", 0), adt(trigger, 30, visit=pv1("", "O", "XRAY")),
                  oru(25, SICK, sent=35, visit=""))
    assert (result["ward"], outcome(result)) == ("W4", (19, "HH"))


@pytest.mark.parametrize("gap", [4 * HOUR, 35 * DAY])
def test_a_visit_number_used_again_is_a_new_stay(gap):
    first = [adt("A01", 0), oru(5, NORMAL), order(10, "EOL"), discharge(DAY), adt("A01", DAY + gap)]
    assert outcome(last(*first, oru(DAY + gap + 30, SICK))) == (19, "HH")
    corrected = last(*first, oru(5, SICK, status="C", sent=DAY + gap + 40))
    assert (corrected["value"], "replaces" in corrected) == (19, True)


def test_a_stay_whose_discharge_was_lost_does_not_silence_a_new_visit():
    old = [adt("A01", 0), order(10, "EOL")]
    assert outcome(last(*old, oru(19 * DAY, SICK, visit=pv1("V2")))) == (19, "HH")
    assert last(*old, oru(DAY, SICK, visit=pv1("LAB1")))["reason"] == "end_of_life"


def test_an_imported_stay_with_no_discharge_takes_nothing_from_a_live_visit(tmp_path):
    at = now() - HOUR
    with Hospital(tmp_path) as hospital:
        hospital.feed(oru(at, SICK, visit=pv1("V2")))
        hospital.load([adt("A01", at - 10 * DAY), order(at - 9 * DAY, "EOL")])
        results = hospital.feed(oru(at + 20, SICK, visit=pv1("V2")))
    assert [(result.total, result.alert) for result in results] == [(19, "HH")] * 2


@pytest.mark.parametrize("before, change, after", [
    ("O", [adt("A06", 20, "MRG|||||V1", visit=pv1("V2"))], "I"),
    ("I", [adt("A07", 20, "MRG|||||V1", visit=pv1("V2", "O"))], "O"),
    ("I", [adt("A11", 20), adt("A01", 21, visit=pv1("V2"))], "I")], ids=["A06", "A07", "A11"])
def test_scale_2_outlasts_a_change_of_visit_number(before, change, after):
    visit = pv1("V1", before)
    assert outcome(last(adt("A01", 0, visit=visit), order(5, "SCALE2", visit=visit), *change,
                        oru(30, ON_OXYGEN, visit=pv1("V2", after)))) == (5, "H")


def test_a_monitor_does_not_make_history_of_a_set_that_shows_a_death_to_be_wrong():
    results = news2(adt("A01", 0), oru(5, NORMAL),
                    adt("A08", 10, who=pid(fields={29: stamp(10), 30: "Y"})),
                    monitor(42, {"pulse": 135}), oru(40, SICK, sent=42))
    assert (19, "HH") in map(outcome, results)


def test_a_pulse_charted_over_a_day_after_a_death_disproves_it():
    dead = [adt("A01", 0), adt("A08", 10, who=pid(fields={29: stamp(10), 30: "Y"}))]
    racing = monitor(3 * DAY, {"pulse": 140})
    assert outcome(last(*dead, racing)) == (3, "")
    assert outcome(last(*dead, oru(2 * DAY, NORMAL), racing)) == (3, "A")
