"""Wrong clocks, repeated hours and messages out of order lose no alert."""

from datetime import datetime, timezone

import pytest

from messages import NORMAL, adt, iso, message, oru, pick, pid, pv1, segment, stamp, standing
from wards import (CLOCKS_GO_BACK, DAY, HOUR, MEDIUM, ON_OXYGEN, SICK, coded, delivered,
                   in_local_time, last, mdc, minutes_to, monitor, news2, now, order, outcome,
                   sent_by)

JULY = minutes_to(datetime(2026, 7, 10, 14, tzinfo=timezone.utc))


def in_london(*messages):
    return news2(*map(in_local_time, messages), timezone="Europe/London")


def totals_by_time(results):
    return {result["time"]: result["value"] for result in standing(results).values()}


@pytest.mark.parametrize("sent, alert", [(30, "HH"), (49, "HH"), (50, "")])
def test_a_set_timed_ahead_makes_nothing_history_until_its_time_has_come(sent, alert):
    results = news2(adt("A01", 0), oru(50, NORMAL, sent=5), oru(30, SICK, sent=sent))
    result = next(result for result in results if result["time"] == iso(30))
    assert outcome(result) == (19, alert)
    assert ("historical" in result["flags"]) == (not alert)


def test_a_monitor_with_tomorrow_s_date_silences_nothing():
    results = news2(adt("A01", 0), sent_by("SPOT", oru(DAY + HOUR, NORMAL)), oru(7 * HOUR, SICK))
    assert [outcome(result) for result in results if result["time"] == iso(7 * HOUR)] == [
        (19, "HH")]


@pytest.mark.parametrize("ahead, timed", [(DAY, DAY), (DAY + 1, 0), (9 * DAY, 0), (3650 * DAY, 0)])
def test_a_reading_dated_over_a_day_ahead_takes_its_message_s_time(ahead, timed):
    first, sick, *_ = news2(oru(ahead, NORMAL, sent=0), oru(4 * HOUR, SICK))
    assert (first["time"], first["value"], first["flags"]) == (iso(timed), 0, ["future_time"])
    assert (sick["time"], outcome(sick)) == (iso(4 * HOUR), (19, "HH"))


def test_no_total_depends_on_when_its_message_arrives(tmp_path):
    times = [now() + offset for offset in (-400 * DAY, 0, 400 * DAY)]
    results = delivered(tmp_path, *(
        text for at in times
        for text in (oru(at, {"pulse": 135}, who=pid(at)),
                     oru(at + 30, NORMAL | {"pulse": None}, who=pid(at)))))
    assert [(result.total, result.alert) for result in results if result.total] == [(3, "A")] * 3


@pytest.mark.parametrize("well, sick", [(-10, 10), (-50, -10), (-70, -10), (-10, 70)])
def test_the_repeated_hour_keeps_a_patient_s_sets_in_order(well, sick):
    well, sick = CLOCKS_GO_BACK + well, CLOCKS_GO_BACK + sick
    results = in_london(adt("A01", well - DAY), oru(well, NORMAL), oru(sick, SICK))
    assert pick(results, "time", "value", "alert") == [(iso(well), 0, ""), (iso(sick), 19, "HH")]


def test_once_a_patient_is_in_the_second_occurrence_they_stay_there():
    times = [CLOCKS_GO_BACK + minutes for minutes in (-20, 10, 50)]
    results = in_london(oru(times[0], NORMAL), oru(times[1], NORMAL), oru(times[2], SICK))
    assert pick(results, "time") == list(map(iso, times))
    assert outcome(results[-1]) == (19, "HH")


def test_one_patient_s_second_occurrence_is_not_another_s():
    results = in_london(oru(CLOCKS_GO_BACK - 10, NORMAL),
                        oru(CLOCKS_GO_BACK - 15, SICK, who=pid("1002"), visit=pv1("V2")))
    assert results[-1]["time"] == iso(CLOCKS_GO_BACK - 15)


def test_the_repeated_hour_keeps_transfers_in_order():
    results = in_london(adt("A01", CLOCKS_GO_BACK - DAY),
                        adt("A02", CLOCKS_GO_BACK - 10, visit=pv1(ward="ICU")),
                        adt("A02", CLOCKS_GO_BACK + 10, visit=pv1(ward="W7")),
                        oru(CLOCKS_GO_BACK + 90, SICK, visit=""))
    assert pick(results, "ward", "alert") == [("W7", "HH")]


@pytest.mark.parametrize("filler, status, is_new", [
    ("F2", "F", True), ("F1", "F", False), ("F2", "C", False)])
def test_a_new_set_at_the_same_local_time_is_no_correction(filler, status, is_new):
    first, second = CLOCKS_GO_BACK - 30, CLOCKS_GO_BACK + 30
    results = in_london(adt("A01", first - DAY), oru(first, SICK, order="F1"),
                        oru(second, NORMAL, order=filler, status=status))
    assert totals_by_time(results) == (
        {iso(first): 19, iso(second): 0} if is_new else {iso(first): 0})


@pytest.mark.parametrize("zone", ["America/Chicago", "Europe/London", "Asia/Tokyo"])
@pytest.mark.parametrize("readings_are_local", [True, False])
def test_under_a_header_in_utc_a_bare_time_is_the_nearest_before_it(zone, readings_are_local):
    header, body = oru(JULY, SICK, sent=JULY + 1).split("\r", 1)
    relayed = header + "\r" + in_local_time(body, zone if readings_are_local else "UTC")
    result = last(in_local_time(oru(JULY - HOUR, NORMAL), zone), relayed, timezone=zone)
    assert (result["time"], outcome(result)) == (iso(JULY), (19, "HH"))


@pytest.mark.parametrize("child, age, missing", [
    ("1.0.1.1", 3 * HOUR, ["systolic_bp"]), ("1.0.1.1", 20, []), ("1.0.2.1", 3 * HOUR, [])])
def test_a_pressure_takes_the_time_of_its_cuff(child, age, missing):
    cuff = coded("150020^MDC_PRESS_BLD_NONINV^MDC", "", status="X",
                 fields={4: "1.0.1", 14: stamp(-age)})
    result = last(oru(0, NORMAL | {"systolic_bp": None}, cuff,
                      mdc("systolic_bp", 126, fields={4: child})))
    assert (result["time"], result["missing"]) == (iso(0), missing)
    if not missing:
        assert result["inputs"]["systolic_bp"]["time"] == iso(-age if child == "1.0.1.1" else 0)


def test_a_backdated_transfer_is_still_news():
    icu = pv1(ward="ICU")
    backdated = message("ADT^A02", 630, f"EVN|A02|{stamp(540)}", pid(), pv1(ward="W7"))
    result = last(adt("A01", 0, visit=icu), adt("A08", 600, visit=icu), backdated,
                  oru(660, SICK, visit=""))
    assert (result["ward"], outcome(result)) == ("W7", (19, "HH"))


def test_an_older_adt_only_fills_gaps():
    result = last(adt("A02", 100, who=pid(born=""), visit=pv1(ward="W7")),
                  adt("A01", 0, visit=pv1(ward="ICU")),
                  oru(110, SICK, who=pid(born=""), visit=""))
    assert (result["ward"], result["flags"]) == ("W7", [])


@pytest.mark.parametrize("ahead, ward", [(45, "W9"), (75, "W7"), (400 * DAY, "W7")])
def test_an_adt_from_the_future_is_applied_and_shuts_out_no_later_one(tmp_path, ahead, ward):
    at = now()
    results = delivered(
        tmp_path, adt("A01", at - DAY), adt("A02", at + ahead, visit=pv1(ward="W9")),
        oru(at - 1, NORMAL, visit=pv1(ward="")), adt("A02", at, visit=pv1(ward="W7")),
        oru(at, SICK, visit=pv1(ward="")))
    assert [(result.ward, result.alert) for result in results] == [("W9", ""), (ward, "HH")]


@pytest.mark.parametrize("first, second, total", [
    ("F", "P", 19), ("C", "P", 19), ("P", "P", 0), ("P", "F", 0), ("F", "C", 0)])
@pytest.mark.parametrize("sent", [1, 30])
def test_a_preliminary_value_never_replaces_a_final_one(first, second, total, sent):
    result = last(oru(0, SICK, status=first, sent=20), oru(0, NORMAL, status=second, sent=sent))
    assert (result["status"], result["value"]) == ("complete", total)


@pytest.mark.parametrize("confirmed", [SICK, dict.fromkeys(SICK, "")])
def test_the_status_u_makes_a_value_final(confirmed):
    results = news2(oru(0, SICK, status="P"), oru(0, confirmed, status="U", sent=5),
                    oru(0, NORMAL, status="P", sent=9))
    assert pick(results, "value", "flags") == [(19, ["unverified"]), (19, [])]


@pytest.mark.parametrize("filler, status, left", [
    ("F1", "X", [200]), ("F2", "X", [0]), ("F3", "X", [0, 200]), ("F1", "F", [0, 200])])
def test_a_request_cancelled_in_obr_25_withdraws_its_values(filler, status, left):
    request = segment("OBR", {1: 1, 3: filler, 4: "VITALS^^L", 25: status,
                              7: stamp(200 if filler == "F2" else 0)})
    results = news2(oru(0, SICK, order="F1"), oru(200, NORMAL, order="F2"),
                    message("ORU^R01", 220, pid(), pv1(), request))
    assert sorted(totals_by_time(results)) == list(map(iso, left))


def test_a_lone_temperature_defers_nothing():
    result = last(oru(0, MEDIUM), oru(55, {"temperature": "37.5"}))
    assert (result["time"], result["value"], result["due"]) == (iso(55), 5, stamp(HOUR))


def test_a_monitor_defers_nothing():
    result = last(oru(0, MEDIUM), monitor(40, {"resp_rate": 23, "spo2": 94, "pulse": 115}))
    assert (result["value"], result["due"]) == (5, stamp(HOUR))


def test_carried_oxygen_and_orders_bring_nothing_forward():
    result = last(adt("A01", 0), order(5, "SCALE2"), oru(10, ON_OXYGEN),
                  oru(10 * HOUR, NORMAL | {"oxygen_flow": None}))
    assert (result["value"], result["due"]) == (5, stamp(11 * HOUR))


def test_a_correction_from_a_slow_clock_is_reported_no_earlier_than_its_result(tmp_path):
    first, corrected = delivered(tmp_path, oru(0, NORMAL, sent=50),
                                 oru(0, {"pulse": 135}, status="C", sent=20))
    assert (corrected.chain, corrected.total) == (first.chain, 3)
    assert corrected.reported >= first.reported == 50


@pytest.mark.parametrize("version, value_type", [("2.5.1", "TS"), ("2.6", "DTM"), ("2.8", "DTM")])
def test_a_time_is_sent_as_the_type_that_its_version_has(tmp_path, version, value_type):
    result, = delivered(tmp_path, oru(0, NORMAL), record={"oru": {"version": version}})
    assert f"|{value_type}|NEWS2_NEXT_DUE^" in result.text


@pytest.mark.parametrize("ahead", [20, 12 * HOUR])
def test_a_set_timed_ahead_does_not_override_one_taken_since(ahead):
    mistimed = oru(ahead, NORMAL, sent=0)
    sick, temperature = oru(ahead - 10, SICK), oru(ahead + 10, {"temperature": "39.5"})
    assert outcome(last(mistimed, sick, temperature)) == (19, "HH")
    late = oru(ahead - 10, SICK, sent=ahead + 15)
    assert outcome(last(mistimed, temperature, late)) == (19, "HH")


def test_a_set_that_may_be_in_either_of_autumn_s_hours_alerts():
    first = oru(CLOCKS_GO_BACK - 50, NORMAL, sent=CLOCKS_GO_BACK - 45)
    second = oru(CLOCKS_GO_BACK + 5, SICK, sent=CLOCKS_GO_BACK + 16)
    results = news2(in_local_time(first), in_local_time(second), timezone="Europe/London")
    assert (19, "HH") in map(outcome, results)


@pytest.mark.parametrize("fast, alert", [(30, "HH"), (-5, "")])
def test_a_result_timed_after_its_own_arrival_makes_nothing_history(tmp_path, fast, alert):
    results = delivered(tmp_path, oru(now() + fast, NORMAL),
                        oru(now() - 10, SICK, sent=now() + 40))
    assert [result.alert for result in results if result.total == 19] == [alert]
