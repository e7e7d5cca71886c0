"""Values, codes, orders and site fields as senders write them, through `acuity score`."""

import csv
import json
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from messages import NORMAL, adt, iso, message, obx, oru, pid, pv1, score, segment, stamp
from programs import public

OXYGEN = ("oxygen_flow", "on_oxygen", "fio2")
REPLACES = {"gcs": "consciousness"} | dict.fromkeys(OXYGEN, "oxygen_flow")


def with_value(concept, value, fields=None, patient="1001", status="F"):
    """A normal set of observations, but for one."""
    others = NORMAL | {REPLACES.get(concept, concept): None}
    return oru(0, others, obx(concept, value, 0, status, fields), who=pid(patient))


def news2(messages, config=""):
    return score(messages, config, only="news2")


def by_row(messages, config=""):
    """The last NEWS2 of each patient, where patients are numbered from 1."""
    last = {int(result["patient"]): result for result in news2(messages, config)}
    return [last.get(number) for number in range(1, len(messages) + 1)]


# Concept, OBX-2, OBX-5, OBX-6, and the points on the NEWS2 chart. None is a rejected value.
FORMS = [
    ("pulse", "NM", "+0112.0", "{beats}/min", 2),
    ("pulse", "SN", "^131", "BPM", 3),
    ("pulse", "ST", "45 bpm", "", 1),
    ("pulse", "SN", ">^140", "/min", 3),
    ("pulse", "NM", "72~140", "/min", None),
    ("pulse", "NM", "-999", "/min", None),
    ("pulse", "NM", "1,234", "/min", None),
    ("pulse", "ST", "refused", "", None),
    ("pulse", "NM", "72", "kg", None),
    ("resp_rate", "NM", "20.5", "breaths/min", 2),
    ("spo2", "NM", "0.93", "1", 2),
    ("spo2", "ST", "91%", "", 3),
    ("spo2", "ST", "<85", "%", 3),
    ("spo2", "ST", ">90", "%", None),
    ("systolic_bp", "ST", "98/60", "mm Hg", 2),
    ("systolic_bp", "ST", "98/60/73", "", 2),
    ("systolic_bp", "ST", "25/10/2025", "", None),
    ("systolic_bp", "SN", "^88^/^50", "MMHG", 3),
    ("systolic_bp", "NM", "14", "kPa", 1),
    ("temperature", "ST", "38,5", "°C", 1),
    ("temperature", "NM", "38.5", "ºC", 1),
    ("temperature", "NM", "35.05", "Cel", 1),
    ("temperature", "NM", "35.04", "Cel", 3),
    ("temperature", "NM", "102.4", "[degF]", 2),
    ("temperature", "NM", "102.2", "", 1),
    ("temperature", "NM", "98.6", "Cel", None),
    ("on_oxygen", "ST", "2L NC", "", 2),
    ("on_oxygen", "ST", "2LNC", "", 2),
    ("on_oxygen", "ST", "V28", "", 2),
    ("on_oxygen", "ST", "RA", "", 0),
    ("on_oxygen", "ST", "R/A", "", 0),
    ("on_oxygen", "TX", "Room Air", "", 0),
    ("on_oxygen", "CWE", "336623009^^SCT", "", 2),
    ("on_oxygen", "ST", "not on room air", "", None),
    ("oxygen_flow", "ST", "2L NC", "", 2),
    ("oxygen_flow", "ST", "RA", "L/min", 0),
    ("fio2", "NM", "0.35", "", 2),
    ("consciousness", "CE", "V^Voice^L", "", 3),
    ("consciousness", "CWE", "248234008^Alert^SCT", "", 0),
    ("consciousness", "ST", "unresponsive", "", 3),
    ("consciousness", "ST", "not alert", "", None),
    ("consciousness", "ST", "responsive", "", None),
    ("consciousness", "CE", "A^Asleep^L", "", None),
    ("gcs", "NM", "15", "{score}", 0),
    ("gcs", "ST", "E4V4M6", "", 3),
]


def test_each_form_scores_its_points_or_is_missing():
    results = by_row([with_value(concept, value, {2: kind, 6: unit}, row)
                      for row, (concept, kind, value, unit, _) in enumerate(FORMS, 1)])
    found = [result["value"] if result["status"] == "complete" else None for result in results]
    assert [(*form[:4], points) for form, points in zip(FORMS, found)] == FORMS


def test_every_published_code_of_a_vital_sign_is_built_in():
    abnormal = {"resp_rate": (25, 3), "spo2": (93, 2), "systolic_bp": (105, 1), "pulse": (95, 1),
                "blood_pressure": ("95/60", 2), "temperature": (39.5, 2), "oxygen_flow": (4, 2),
                "fio2": (40, 2), "consciousness": ("P", 3), "gcs": (8, 3), "on_oxygen": ("NC", 2)}
    with public("clinical/codes.csv").open() as file:
        rows = [row for row in csv.DictReader(file)
                if row["role"] == "observation" and row["concept"] in abnormal]
    results = by_row([
        with_value(row["concept"].replace("blood_pressure", "systolic_bp"),
                   abnormal[row["concept"]][0],
                   {3: f"{row['code']}^^{row['system']}", 6: row["canonical_unit"]}, number)
        for number, row in enumerate(rows, 1)])
    assert len(rows) > 50
    for row, result in zip(rows, results):
        assert (result["status"], result["value"]) == ("complete", abnormal[row["concept"]][1]), row


def test_a_code_is_found_in_either_triplet_but_not_under_another_system():
    codes = {"8867-4": True, "8867-4^^loinc": True, "HR^Pulse^L^8867-4^^LN": True,
             "364075005^^SNM": True, "8867-4^^99WARD": False, "147842^^L": False}
    results = by_row([with_value("pulse", 70, {3: code}, row) for row, code in enumerate(codes, 1)])
    assert [result["status"] == "complete" for result in results] == list(codes.values())


def test_a_sites_rules_come_first():
    config = """mapping:
      observations:
        - {code: "8", system: EPIC, concept: pulse, unit: /min}
        - {code: LOC, concept: consciousness, values: {Awake: A, Muddled: C, Asleep: unknown}}
        - {code: 2708-6, concept: ignore}
    """
    results = by_row([
        with_value("pulse", 115, {3: "8^Pulse^epic", 6: ""}, 1),
        with_value("pulse", 115, {3: "8^Bed^OTHER", 6: ""}, 2),
        with_value("consciousness", "7^MUDDLED^L", {3: "LOC"}, 3),
        with_value("consciousness", "Voice", {3: "LOC"}, 4),
        with_value("consciousness", "Asleep", {3: "LOC"}, 5),
        with_value("spo2", 80, {3: "2708-6^^LN"}, 6)], config)
    assert [(result["value"], result.get("missing", [])) for result in results] == [
        (2, []), (0, ["pulse"]), (3, []), (3, []), (0, ["consciousness"]), (0, ["spo2"])]


def test_a_vital_sign_without_a_time_of_day_is_missing():
    """Unless its date is that of its set, whose time it then takes."""
    times = ["20260309", "10/03/2026 08:00", "20260230080000", "20260310"]
    results = by_row([with_value("pulse", 70, {14: time}, row)
                      for row, time in enumerate(times, 1)])
    assert [result["missing"] for result in results] == [["pulse"]] * 3 + [[]]


def test_a_monitor_feed():
    def row(code, sub_id, value, unit, status="R", flag=""):
        return segment("OBX", {2: "NM", 3: f"{code}^^MDC", 4: sub_id, 5: value, 6: f"{unit}^^MDC",
                               8: flag, 11: status})
    result = news2([oru(0, NORMAL), oru(
        10, {}, row(69965, "1.0.0.0", "", "", "X"), row(150020, "1.1.1.0", "", "", "X"),
        row(147842, "1.2.1.1", 115, 264864), row(149530, "1.3.1.1", 135, 264864),
        row(150456, "1.3.1.2", 93, 262688), row(150364, "1.4.1.1", 101.3, 266560))])[-1]
    assert (result["status"], result["value"]) == ("complete", 3 + 2 + 1)
    assert "unverified" in result["flags"]


def test_each_patient_of_a_message_gets_their_own_readings():
    def group(who, pulse):
        return [who, pv1(), segment("OBR", {7: stamp(0)}), obx("pulse", pulse, 0)]
    results = news2([message("ORU^R01", 0, *group(pid(1), 45), *group("PID|2", 200),
                             *group(pid(3), 115))])
    assert {result["patient"]: result["value"] for result in results} == {"1": 1, "3": 2}


@pytest.mark.parametrize("kind, lead", [
    ("ORU^R30", ["ORC|NW", segment("OBR", {7: stamp(0)})]),
    ("OUL^R22", [segment("SPM", {17: stamp(0)}), "OBR|1", "ORC|SC"]),
    ("ORU", [segment("OBR", {7: stamp(0)})]),
    ("ADT^A08", [f"EVN|A08|{stamp(20)}||||{stamp(0)}"])])
def test_other_messages_that_carry_observations(kind, lead):
    lines = [obx(concept, value, 0, fields={14: ""}) for concept, value in NORMAL.items()]
    [result] = news2([message(kind, 30, pid(), pv1(), *lead, *lines)])
    assert (result["status"], result["time"]) == ("complete", iso(0))


ORDERS = """mapping:
  observations:
    - {code: SATS, concept: spo2_scale}
    - {code: EOL, concept: end_of_life}
"""


def order(at, control, service="SATS^Oxygen target", *more, number="P1"):
    return message("ORM^O01", at, pid(), pv1(), segment("ORC", {1: control, 2: number}),
                   segment("OBR", {2: number, 4: service, 7: stamp(0)}), *more)


@pytest.mark.parametrize("orders, points", [
    ([], 3),
    ([order(0, "NW")], 0),
    ([order(0, "NW", "SATS^Target 94-98% on scale 1")], 3),
    ([order(0, "NW", "SATS", "OBX|1|ST|SATS||Scale 1")], 3),
    ([order(0, "NW"), order(10, "DC")], 3),
    ([order(0, "NW"), order(10, "CA")], 3),
    ([order(0, "NW"), order(10, "CA", number="")], 3),
    ([order(0, "NW"), order(40, "DC")], 0)])
def test_an_order_sets_scale_2(orders, points):
    """A saturation of 89% on air scores 3 on scale 1, and 0 on scale 2."""
    results = news2([adt("A01", 0), *orders, oru(30, NORMAL | {"spo2": 89})], ORDERS)
    assert results[-1]["value"] == points


def test_an_order_for_end_of_life_care_stops_scoring_until_it_ends():
    results = news2([order(0, "NW", "EOL"), oru(10, NORMAL), order(100, "DC", "EOL"),
                     oru(110, NORMAL)], ORDERS)
    assert [result["status"] for result in results] == ["not_scored", "complete"]


FIELDS = """history_since: 2020-01-01
mapping:
  fields:
    referral_source: {from: PV1-14, values: {GP: gp}, default: other}
    triage_category: {from: ZED-2.2}
    pregnant: {from: ZPD-1}
"""


@pytest.mark.parametrize("source, arrival, points", [
    ("GP", "A", 10 + 5), ("gp^Doctor", "F", 10), ("SELF", "H", 5), ("", "C", 0)])
def test_site_fields_feed_gaps(source, arrival, points):
    visit = pv1(patient_class="E", fields={14: source})
    results = score([adt("A04", 0, segment("PV2", {38: arrival}), "ZED|1|x^Orange", visit=visit),
                     oru(5, NORMAL, visit=pv1(patient_class="E"))], FIELDS, only="gaps")
    assert (results[-1]["status"], results[-1]["value"]) == ("complete", 6 + 10 + points)


def test_a_site_s_own_modes_of_arrival_are_read_from_the_usual_field():
    config = "mapping: {fields: {arrival_mode: {values: {Blue light: ambulance}}}}"
    [result] = score([adt("A04", 0, segment("PV2", {38: "BLUE LIGHT"}),
                          obx("triage_category", 4, 0), visit=pv1(patient_class="E"))], config)
    assert result["inputs"]["arrival_mode"]["points"] == 5


def test_an_empty_field_changes_nothing_and_a_null_clears():
    who = pid(born="19950412")
    results = news2([adt("A01", 0, "ZPD|Y", who=who), adt("A08", 5, "ZPD|", who=who),
                     oru(10, NORMAL, who=who), adt("A08", 100, 'ZPD|""', who=who),
                     oru(110, NORMAL, who=who)], FIELDS)
    assert [results[0]["status"], results[-1]["status"]] == ["not_scored", "complete"]


def timed(patient, observed, sent):
    body = with_value("pulse", 70, patient=patient).replace(stamp(0), sent, 1)
    return body.replace(stamp(0), observed)


@pytest.mark.parametrize("name", ["Europe/London", "America/New_York", "Australia/Lord_Howe",
                                  "Europe/Dublin", "Asia/Kathmandu"])
@pytest.mark.parametrize("year", [2026, 2045])
def test_local_times_across_clock_changes(name, year):
    """MSH-7's offset tells the two passes of the repeated hour apart."""
    zone, hour = ZoneInfo(name), timedelta(hours=1)
    start = datetime(year, 1, 1, tzinfo=timezone.utc)
    hours = [start + n * hour for n in range(365 * 24)]
    changes = [at for at in hours
               if at.astimezone(zone).utcoffset() != (at + hour).astimezone(zone).utcoffset()]
    instants = [at + timedelta(minutes=minutes) for at in [start, *changes]
                for minutes in range(-90, 180, 10)]
    local = [instant.astimezone(zone) for instant in instants]
    results = by_row([timed(row, f"{at:%Y%m%d%H%M}", f"{at:%Y%m%d%H%M%S%z}")
                      for row, at in enumerate(local, 1)], f"timezone: {name}")
    assert [result["time"] for result in results] == [f"{at:%Y-%m-%dT%H:%M:%SZ}" for at in instants]


def test_an_offset_that_the_zone_did_not_have_holds_for_the_whole_message():
    results = by_row([timed(1, "202607010800", "202607010805-0500"),
                      timed(2, "202601010800", "202607010805+0100")], "timezone: Europe/London")
    assert [result["time"] for result in results] == ["2026-07-01T13:00:00Z",
                                                      "2026-01-01T08:00:00Z"]


def test_a_diastolic_pressure_alone_makes_no_news2():
    diastolic = obx("systolic_bp", 60, 30, fields={3: "8462-4^^LN"})
    results = news2([oru(0, NORMAL), oru(30, {}, diastolic)])
    assert [result["time"] for result in results] == [iso(0)]


@pytest.mark.parametrize("born, status", [("19580412", "incomplete"), ("20260101", "not_scored")])
def test_a_respiration_rate_of_85_is_no_adult_s(born, status):
    [result] = news2([oru(0, NORMAL | {"resp_rate": 85}, who=pid(born=born))])
    assert result["status"] == status
    assert ("resp_rate" in result.get("rejected", {})) == (status == "incomplete")


def pressures(values, status="F", sent=None):
    lines = [obx("systolic_bp", value, 0, status) for value in values]
    return oru(0, NORMAL | {"systolic_bp": None}, *lines, sent=sent)


@pytest.mark.parametrize("values", [(82, 125), (125, 82), (125, 82, 130)])
def test_the_worst_of_one_row_sent_several_times_counts(values):
    """Lying and standing pressures share a code and a time. One of 90 or less scores 3."""
    assert news2([pressures(values)])[-1]["value"] == 3
    corrected = pressures([value + 40 for value in values], "C", sent=5)
    assert news2([pressures(values), corrected])[-1]["value"] == 0
    deleted = pressures(values, "D", sent=5)
    assert news2([pressures(values), deleted])[-1]["missing"] == ["systolic_bp"]


# As sent, and the flow in litres. None is oxygen at a flow that is not known.
FLOWS = [("1/2 L", 0.5), ("1/4L NC", 0.25), ("NC 1 / 8 l/min", 0.125), ("1 1/2 L", 1.5),
         ("2-4 L", 4), ("NRB 10 - 15L", 15), ("2 to 4 L", 4), ("2/3 L", 3), ("0-1 L", 1),
         ("0.5–1 L", 1), ("Venturi 28 4L", 4), ("Venturi 28%/4L", 4), ("BiPAP 12/5 4L", 4),
         ("3/4 L", None), ("4-2 L", None), ("1 5 L", None), ("2. 5 L", None), ("1:2 L", None)]


@pytest.mark.parametrize("concept", ["on_oxygen", "oxygen_flow"])
def test_a_fraction_or_a_range_of_oxygen_is_never_one_of_its_numbers(tmp_path, concept):
    """The chart gives a point for each eighth of a litre, up to 2, and then one for each litre."""
    steps = [eighths / 8 for eighths in range(17)] + list(range(3, 16))
    rows = [{"from": flow, "under": beyond, "points": points}
            for points, (flow, beyond) in enumerate(zip(steps, [*steps[1:], None]))]
    del rows[0]["from"], rows[-1]["under"]
    chart = tmp_path / "flow.yaml"
    chart.write_text(json.dumps({
        "name": "flow", "code": "FLOW", "title": "Flow", "for": {},
        "bands": [{"name": "any", "from": 0}],
        "examples": [{"inputs": {"oxygen_flow": 1}, "total": 8, "band": "any"}],
        "parameters": [{"input": "oxygen_flow", "rows": rows}]}))
    forms = FLOWS + [("1/2", 0.5), ("^1^/^2", 0.5), ("^2^-^4", 4)] * (concept == "oxygen_flow")
    feed = [with_value(concept, text, {2: "ST"}, row) for row, (text, _) in enumerate(forms, 1)]
    found = score(feed, f"charts: [{chart}]", only="flow")
    flows = {int(result["patient"]): steps[result["value"]] for result in found
             if result["status"] == "complete"}
    assert [(text, flows.get(row)) for row, (text, _) in enumerate(forms, 1)] == forms
    assert {(result["status"], result["value"]) for result in by_row(feed)} == {("complete", 2)}
