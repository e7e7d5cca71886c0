"""Devices, laboratories and readings that could not be taken lower no score."""

import pytest

from messages import NORMAL, adt, obx, oru, pick, pid, pv1, score, stamp
from wards import (DAY, HOUR, MEDIUM, ON_OXYGEN, ORDER_CODES, SICK, coded, delivered,
                   last, mdc, monitor, news2, now, outcome, sent_by)

FAST_BREATHING = NORMAL | {"resp_rate": 26}


def without(*concepts, readings=NORMAL):
    return readings | dict.fromkeys(concepts)


def blood_gas(at, *lines):
    return sent_by("GAS", oru(at, {}, *lines, order=f"GAS{at}"))


@pytest.mark.parametrize("later, device, total", [
    (oru(5, {"resp_rate": 16}), None, 0), (oru(5, {"resp_rate": 16}, status="R"), None, 3),
    (monitor(5, {"resp_rate": 16}, "F"), None, 3), (oru(5, {"resp_rate": 16}), True, 3),
    (monitor(5, {"resp_rate": 16}, "F"), False, 0), (monitor(5, {"resp_rate": 16}), False, 0),
], ids=["charted", "status R", "MDC", "device: true", "device: false", "device: false and R"])
def test_a_device_never_lowers_the_points_of_a_charted_reading(later, device, total):
    senders = [] if device is None else [{"application": "BEDSIDE", "device": device}]
    later = sent_by("BEDSIDE", later.replace("|MONITOR|", "|EHR|", 1))
    result = last(oru(0, FAST_BREATHING), later, **({"senders": senders} if senders else {}))
    assert (result["status"], result["value"]) == ("complete", total)


def test_a_device_raises_them():
    assert outcome(last(oru(0, NORMAL), monitor(5, {"resp_rate": 26}, "F"))) == (3, "A")


@pytest.mark.parametrize("status, flags", [("R", ["unverified"]), ("P", ["unverified"]), ("F", [])])
def test_only_r_and_p_are_unverified(status, flags):
    assert last(oru(0, without("pulse"), mdc("pulse", 72, status)))["flags"] == flags


def test_a_probe_that_is_off_leaves_the_charted_points():
    rules = [{"code": "0002-4182", "concept": "pulse"}, {"code": "0002-4bb8", "concept": "spo2"}]
    probe_off = oru(5, {}, coded("0002-4bb8^SpO2^MDIL", "", "0004-0220^%^MDIL", "X"),
                    coded("0002-4182^HR^MDIL", 72, "0004-0aa0^bpm^MDIL"))
    result = last(oru(0, NORMAL | {"resp_rate": 22, "spo2": 90}), sent_by("BEDSIDE", probe_off),
                  mapping={"observations": ORDER_CODES + rules},
                  senders=[{"application": "BEDSIDE", "device": True}])
    assert (result["status"], outcome(result)) == ("complete", (5, "H"))


@pytest.mark.parametrize("beside, total", [([], 5), ([coded("8867-4^^LN", 72, "/min")], 2)])
def test_a_blood_gas_does_not_lower_the_nurse_s_saturation(beside, total):
    result = last(oru(0, NORMAL | {"resp_rate": 22, "spo2": 90}),
                  blood_gas(20, coded("2708-6^^LN", 96, "%"), *beside))
    assert (result["status"], result["value"]) == ("complete", total)


@pytest.mark.parametrize("later", [30, 5 * HOUR])
def test_an_analyser_s_default_fio2_takes_no_one_off_oxygen(later):
    result = last(oru(0, NORMAL | {"oxygen_flow": 4}), blood_gas(20, coded("3150-0^^LN", 21, "%")),
                  oru(later, without("oxygen_flow")))
    assert (result["status"], result["value"]) == ("complete", 2)


@pytest.mark.parametrize("concept, working, idle", [
    ("pulse", mdc("pulse", 72), mdc("oximeter_pulse", 0)),
    ("pulse", mdc("pulse", 72), mdc("oximeter_pulse", -1, fields={8: "INV"})),
    ("temperature", mdc("temperature", "36.8"), coded("150368^^MDC", "29.9", "Cel", "R")),
], ids=["zero", "invalid", "room temperature"])
def test_an_idle_second_source_is_ignored_with_a_flag(concept, working, idle):
    for lines in (working, idle), (idle, working):
        result = last(oru(0, without(concept), *lines))
        assert (result["status"], result["value"]) == ("complete", 0)
        assert set(result["flags"]) > {"unverified"}


@pytest.mark.parametrize("concept, lines", [
    ("pulse", [mdc("pulse", 0)]), ("pulse", [mdc("pulse", 0), mdc("oximeter_pulse", 0)]),
    ("pulse", [mdc("pulse", 72), mdc("oximeter_pulse", 35)]),
    ("temperature", [mdc("temperature", "29.0")]),
    ("temperature", [mdc("temperature", "36.8"), coded("150368^^MDC", "30.0", "Cel", "R")]),
], ids=["one zero", "two zeros", "slow pulse", "one cold probe", "30 degrees"])
def test_any_other_low_value_counts(concept, lines):
    assert outcome(last(oru(0, without(concept), *lines))) == (3, "A")


@pytest.mark.parametrize("concept", ["systolic_bp", "spo2", "pulse", "resp_rate"])
@pytest.mark.parametrize("value, status, alert", [
    ("Unrecordable", "F", "A"), ("Unable to obtain", "F", "A"), ("Unrecordable", "X", "A"),
    ("Refused", "F", ""), ("Not recorded", "F", ""), ("", "X", "")])
def test_a_sign_that_staff_could_not_get_escalates(concept, value, status, alert):
    code = {"systolic_bp": "8480-6", "spo2": "59408-5", "pulse": "8867-4", "resp_rate": "9279-1"}
    result = last(oru(0, without(concept), coded(f"{code[concept]}^^LN", value, status=status)))
    assert (result["status"], result["missing"], outcome(result)) == (
        "incomplete", [concept], (0, alert))


def test_an_unrecordable_temperature_does_not():
    assert outcome(last(oru(0, NORMAL | {"temperature": "Unrecordable"}))) == (0, "")


def test_a_collapse_reaches_a_destination_that_takes_only_what_escalates(tmp_path):
    collapse = NORMAL | {"resp_rate": 23, "pulse": 128, "spo2": "Unable to obtain",
                         "systolic_bp": "Unrecordable"}
    result, = delivered(tmp_path, oru(now(), collapse), record={"send_incomplete": "escalating"})
    assert (result.lines["NEWS2_PARTIAL"][:10], result.alert) == ("at least 4", "A")


@pytest.mark.parametrize("concept, first, second, after, is_rising", [
    ("oxygen_flow", 1, 5, HOUR, True), ("oxygen_flow", 1, "4.5", HOUR, False),
    ("oxygen_flow", 0, 4, HOUR, True), ("oxygen_flow", 1, 15, DAY, True),
    ("oxygen_flow", 1, 15, DAY + 1, False), ("oxygen_flow", 15, 1, HOUR, False),
    ("fio2", 28, 48, HOUR, True), ("fio2", 28, 47, HOUR, False)])
def test_a_rising_need_for_oxygen_escalates(concept, first, second, after, is_rising):
    result = last(oru(0, without("oxygen_flow") | {concept: first}),
                  oru(after, without("oxygen_flow") | {concept: second}))
    assert outcome(result) == (2, "A" if is_rising else "")
    assert ("oxygen_rising" in result["flags"]) == is_rising


def test_only_the_first_set_with_the_rise_escalates():
    results = news2(*(oru(2 * HOUR * n, NORMAL | {"oxygen_flow": flow})
                      for n, flow in enumerate([1, 3, 5, 5, 9])))
    assert pick(results, "alert") == ["", "", "A", "", "A"]


def test_rising_oxygen_lowers_no_flag():
    assert outcome(last(oru(0, ON_OXYGEN), oru(HOUR, SICK | {"oxygen_flow": 15}))) == (19, "HH")


@pytest.mark.parametrize("coma_score, total", [(8, 3), (12, 3), (13, 0), (15, 0)])
def test_alert_beside_a_low_coma_score_counts_as_the_worse(coma_score, total):
    result = last(oru(0, NORMAL | {"consciousness": "Alert", "gcs": coma_score}))
    assert (outcome(result), bool(result["flags"])) == ((total, "A" if total else ""), bool(total))


@pytest.mark.parametrize("before, code, total", [
    (NORMAL, "371825009", 2), (ON_OXYGEN, "722742002", 0)])
def test_oxygen_and_air_can_be_charted_by_their_code_alone(before, code, total):
    result = last(oru(0, before), oru(30, without("oxygen_flow"), coded(f"{code}^^SCT", "")))
    assert (result["status"], result["value"]) == ("complete", total)


def paced(folder, charted, *readings, **record):
    """The minutes of the results that are sent, of a charted set and then a monitor's readings."""
    start = now() - DAY
    results = delivered(
        folder, oru(start, charted), *(monitor(start + at, values) for at, values in readings),
        record=record,
        news2={"window_minutes": {"on_oxygen" if concept == "oxygen_flow" else concept: 600
                                  for concept in NORMAL}})
    return [result.time - start for result in results]


@pytest.mark.parametrize("charted, readings, sent", [
    (NORMAL, [(10, {"pulse": 95})], []),
    (NORMAL, [(10, {"pulse": 95}), (20, {"pulse": 115})], [20]),
    (NORMAL | {"resp_rate": 22, "pulse": 115}, [(10, {"spo2": 95})], [10]),
    (MEDIUM | {"oxygen_flow": 2}, [(10, {"pulse": 150}), (20, {"pulse": 150, "spo2": 78})], [20]),
    (NORMAL, [(59, {"pulse": 72}), (60, {"pulse": 73}), (61, {"pulse": 74})], [60]),
], ids=["1 above", "2 above", "the band rises", "2 above in one band", "an hour old"])
def test_a_monitor_s_rise_is_sent(tmp_path, charted, readings, sent):
    assert paced(tmp_path, charted, *readings) == [0, *sent]


@pytest.mark.parametrize("pulses, sent", [
    ({20: 70, 34: 70}, []), ({20: 70, 34: 70, 35: 70, 36: 70}, [35]),
    ({20: 70, 30: 140, 31: 70, 40: 70}, [])], ids=["14 minutes", "15 minutes", "broken"])
def test_a_monitor_s_fall_is_sent_once_it_has_held(tmp_path, pulses, sent):
    readings = [(at, {"pulse": pulse}) for at, pulse in ({10: 140} | pulses).items()]
    assert paced(tmp_path, NORMAL, *readings) == [0, 10, *sent]


def test_a_monitor_s_noise_is_not_sent(tmp_path):
    flicker = [(5 + n, {"resp_rate": 25 - n % 2}) for n in range(30)]
    assert paced(tmp_path, NORMAL, *flicker) == [0, 5]


@pytest.mark.parametrize("pulse, sent", [(115, False), (135, True)])
def test_a_monitor_s_incomplete_result_is_sent_if_above_the_last_total(tmp_path, pulse, sent):
    start = now() - DAY
    results = delivered(
        tmp_path, oru(start, NORMAL | {"resp_rate": 22, "spo2": 94, "systolic_bp": 100}),
        monitor(start + 30, {"spo2": 90, "pulse": pulse}),
        news2={"window_minutes": {"resp_rate": 10, "spo2": 10, "systolic_bp": 10}})
    assert [result.total for result in results] == [5] + [None] * sent


def test_a_charted_set_is_never_paced(tmp_path):
    start = now() - DAY
    assert len(delivered(tmp_path, *(oru(start + 10 * n, NORMAL) for n in range(4)))) == 4


@pytest.mark.parametrize("concept, codes, value, unit", [
    ("systolic_bp", ["150017", "150037"], 82, "266016^MDC_DIM_MMHG^MDC"),
    ("resp_rate", ["151570", "151594"], 26, "264928^MDC_DIM_RESP_PER_MIN^MDC"),
    ("temperature", ["150368", "188420", "188424", "188428", "188436"], "34.9",
     "268192^MDC_DIM_DEGC^MDC")])
def test_the_codes_of_common_monitors(concept, codes, value, unit):
    results = news2(*(oru(0, without(concept), coded(f"{code}^^MDC", value, unit, "R"),
                          who=pid(code), visit=pv1(code)) for code in codes))
    assert pick(results, "patient", "status", "value") == [(code, "complete", 3) for code in codes]


def test_the_nhs_s_code_for_oxygen_flow():
    result = last(oru(0, without("oxygen_flow"), coded("427081008^^SCT", 2, "L/min")))
    assert (result["status"], result["value"]) == ("complete", 2)


def test_a_misspelt_celsius():
    result = last(oru(0, without("temperature"), coded("8310-5^^LN", "34.9", "^celcius")))
    assert (result["status"], outcome(result)) == ("complete", (3, "A"))


@pytest.mark.parametrize("concept, code, value, unit, expected", [
    ("urea", "1000961000000100^^SCT", "8.4", "mmol/L", 8.4),
    ("urea", "1110281000000107^^SCT", "8.4", "mmol/L", 8.4),
    ("crp", "999651000000107^^SCT", 84, "mg/L", 84),
    *(("egfr", f"{code}^^LN", 60, "mL/min", 60) for code in ("69405-9", "88293-6", "88294-4"))])
def test_the_codes_of_common_laboratories(concept, code, value, unit, expected):
    assert covid_inputs(coded(code, value, unit))[concept]["value"] == expected


@pytest.mark.parametrize("code", ["1001011000000107", "1107001000000108"])
def test_the_nhs_s_codes_for_creatinine(code):
    by_snomed, by_loinc = (covid_inputs(coded(each, 96, "umol/L"))["egfr"]["value"]
                           for each in (f"{code}^^SCT", "2160-0^^LN"))
    assert by_snomed == by_loinc


def covid_inputs(line):
    results = score([adt("A01", 0), oru(10, {}, coded("94500-6^^LN", "Detected")),
                     oru(30, NORMAL), oru(60, {}, line)], only="covid_14d")
    return results[-1]["inputs"]


@pytest.mark.parametrize("value, status", [("", "X"), ("refused", "F")])
def test_a_reading_that_was_not_done_is_no_sign_of_recovery(value, status):
    rows = [obx(concept, value, 10, status) for concept in SICK if concept != "temperature"]
    recheck = oru(10, {"temperature": "39.5"}, *rows)
    assert outcome(last(oru(0, SICK), recheck)) == (19, "HH")
    assert outcome(last(recheck, oru(0, SICK, sent=15))) == (19, "HH")
    assert last(oru(0, NORMAL), recheck)["status"] == "incomplete"


def test_of_a_flow_and_a_concentration_in_one_set_the_worse_counts():
    venturi = oru(0, without("oxygen_flow") | {"fio2": 35}, obx("oxygen_flow", 0, 1))
    assert last(venturi)["value"] == 2
    assert last(venturi, oru(3, {"oxygen_flow": 0}))["value"] == 0


@pytest.mark.parametrize("later, expected", [(2, (3, "A")), (30, (0, ""))])
def test_a_coma_score_of_15_does_not_hide_confusion_charted_with_it(later, expected):
    confused = oru(0, NORMAL | {"consciousness": "C"})
    assert outcome(last(confused, oru(later, {"gcs": 15}))) == expected


def test_a_probe_that_is_off_hides_no_reading_that_was_just_charted():
    probe_off = monitor(1, {"spo2": ""}, "X")
    assert last(oru(0, NORMAL), probe_off)["status"] == "complete"


@pytest.mark.parametrize("since", [oru(70, {"temperature": "37.0"}), monitor(70, {"pulse": 70})])
def test_a_rise_in_oxygen_that_is_saved_late_still_alerts(since):
    result = last(oru(20, ON_OXYGEN), since, oru(60, NORMAL | {"oxygen_flow": 15}, sent=72))
    assert (outcome(result), "oxygen_rising" in result["flags"]) == ((2, "A"), True)


def test_a_late_set_on_a_monitored_patient_is_not_a_flood(tmp_path):
    start = now() - 2 * HOUR
    minutes = [monitor(start + n, {"pulse": 70}) for n in range(1, 40)]
    results = delivered(tmp_path, oru(start, NORMAL), *minutes,
                        oru(start + 10, MEDIUM, sent=start + 40))
    assert [(result.time - start, result.total, result.alert) for result in results] == [
        (0, 0, ""), (10, 5, ""), (39, 5, "H")]


def test_a_monitor_left_on_after_a_death_is_not_a_flood(tmp_path):
    start = now() - 2 * HOUR
    death = adt("A08", start + 1, who=pid(fields={29: stamp(start + 1), 30: "Y"}))
    minutes = [monitor(start + n, {"pulse": 30}) for n in range(2, 40)]
    results = delivered(tmp_path, oru(start, NORMAL), death, *minutes)
    assert [result.alert for result in results] == ["", ""]


@pytest.mark.parametrize("visit, age", [(pv1(), 45), (pv1("E1", "E"), None)])
def test_a_birth_date_of_today_does_not_silence_an_unknown_patient(visit, age):
    names = {"who": pid(born="20260310"), "visit": visit}
    result = last(adt("A04", 0, **names), oru(10, SICK | {"age": age}, **names))
    assert (outcome(result), result["flags"]) == ((19, "HH"), ["age_unknown"])
    assert last(oru(10, SICK, who=names["who"]))["reason"] == "under_age"
