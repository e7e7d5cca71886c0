"""NEWS2's chart and ward rules. Points are from the RCP's chart (2017)."""

import csv

import pytest

from messages import NORMAL, adt, iso, message, obx, oru, pick, pid, pv1, score, segment, stamp
from programs import public

SITE = """
mapping:
  observations:
    - {code: SCALE, concept: spo2_scale}
    - {code: TARGET88, concept: spo2_scale}
    - {code: EOL, concept: end_of_life}
"""


def news2(*messages, config=SITE):
    return score(messages, config, only="news2")


def local(code, value, at):
    return segment("OBX", {1: 1, 2: "ST", 3: f"{code}^^L", 5: value, 11: "F", 14: stamp(at)})


EDGES = {
    "resp_rate": {8: 3, 9: 1, 11: 1, 12: 0, 20: 0, "20.5": 2, 24: 2, 25: 3},
    "spo2": {91: 3, 92: 2, 93: 2, 94: 1, "95.49": 1, 96: 0},
    "systolic_bp": {90: 3, 91: 2, 100: 2, 101: 1, 110: 1, 111: 0, 219: 0, "219.5": 3},
    "pulse": {40: 3, 41: 1, 50: 1, 51: 0, 90: 0, 91: 1, 110: 1, 111: 2, 130: 2, 131: 3},
    "temperature": {"35.04": 3, "35.05": 1, "36.0": 1, "36.1": 0, "38.0": 0, "38.05": 1,
                    "39.0": 1, "39.1": 2},
    "oxygen_flow": {0: 0, "0.25": 2, 15: 2},
    "consciousness": {"A": 0, "C": 3, "V": 3, "P": 3, "U": 3},
}


@pytest.mark.parametrize("concept", EDGES)
def test_each_edge_of_the_chart(concept):
    results = news2(*(oru(120 * n, NORMAL | {concept: value})
                      for n, value in enumerate(EDGES[concept])))
    assert pick(results, "value") == list(EDGES[concept].values())
    assert pick(results, "band") == ["low-medium" if points == 3 else "low"
                                     for points in EDGES[concept].values()]


def test_published_vectors():
    """The 2012 score is what GAPS adds to the 6 points of a 67-year-old who needs no others."""
    with open(public("clinical/news_vectors.csv"), newline="") as file:
        rows = list(csv.DictReader(file))
    messages = []
    for row in rows:
        readings = {name: row[name] or None for name in NORMAL if name in row}
        readings["oxygen_flow"] = {"": None, "0": 0, "1": 2}[row["on_oxygen"]]
        messages.append(oru(0, readings | {"triage_category": 4},
                            local("SCALE", row["spo2_scale"] or 1, 0),
                            who=pid(row["id"]), visit=pv1("V1", "E")))
    results = {(result["patient"], result["score"]): result for result in score(messages, SITE)}
    assert len(rows) == 122
    for row in rows:
        if row["score"] == "NEWS2":
            found = results[row["id"], "news2"]
            assert (found["value"], found["band"]) == (int(row["expected_total"]),
                                                       row["expected_risk"]), row["id"]
        else:
            assert results[row["id"], "gaps"]["value"] - 6 == int(row["expected_total"]), row["id"]


@pytest.mark.parametrize("readings, expected", [
    ({"temperature": None}, (0, 3, "incomplete", ["temperature"])),
    ({"oxygen_flow": None}, (0, 2, "incomplete", ["on_oxygen"])),
    ({"consciousness": None, "resp_rate": 26}, (3, 6, "low-medium", ["consciousness"])),
    ({"spo2": None, "resp_rate": 26, "pulse": 120}, (5, 8, "medium", ["spo2"])),
])
def test_an_incomplete_set_is_a_range_and_never_low(readings, expected):
    results = news2(oru(0, NORMAL | readings))
    assert pick(results, "value", "value_max", "band", "missing") == [expected]
    assert results[0]["status"] == "incomplete"


@pytest.mark.parametrize("spo2, flow, least, most", [
    (88, 0, 0, None), (98, 0, 0, None), (87, 0, 1, None), (83, 0, 3, None), (92, 2, 2, None),
    (93, 2, 3, None), (95, 2, 4, None), (97, 2, 5, None), (98, None, 0, 5)])
def test_scale_2(spo2, flow, least, most):
    results = news2(oru(0, NORMAL | {"spo2": spo2, "oxygen_flow": flow}, local("SCALE", 2, 0)))
    assert pick(results, "value", "value_max") == [(least, most)]


def test_scale_2_holds_from_its_order_to_the_next_and_only_in_its_stay():
    low = NORMAL | {"spo2": 89}
    order = message("ORM^O01", 30, pid(), pv1(), "ORC|NW|P1",
                    segment("OBR", {1: 1, 2: "P1", 4: "TARGET88^Target 88-92%^L", 7: stamp(30)}))
    results = news2(oru(0, low), order, oru(5000, low), oru(6000, low, local("SCALE", 1, 6000)),
                    oru(5500, low, visit=pv1("V2")))
    assert pick(results, "value") == [3, 0, 3, 3]


def test_a_late_order_corrects_the_results_since_its_time():
    low = NORMAL | {"spo2": 89}
    results = news2(oru(0, low), oru(200, low), oru(400, low),
                    oru(100, {}, local("SCALE", 2, 100), sent=410))
    assert pick(results[3:], "time", "value") == [(iso(200), 0), (iso(400), 0)]


def test_an_unreadable_scale_is_not_taken_for_scale_1():
    results = news2(oru(0, NORMAL | {"oxygen_flow": 2}, local("SCALE", "?", 0)))
    assert pick(results, "status", "value", "value_max", "missing") == [
        ("incomplete", 2, 5, ["spo2_scale"])]


def test_readings_count_for_sixty_minutes_inclusive():
    rest = NORMAL | {"pulse": None}
    assert pick(news2(oru(0, {"pulse": 115}), oru(60, rest))[1:], "status", "value") == [
        ("complete", 2)]
    assert news2(oru(0, {"pulse": 115}), oru(61, rest))[1]["missing"] == ["pulse"]


def test_a_site_can_set_a_window():
    results = news2(oru(0, NORMAL), oru(200, NORMAL | {"temperature": None}),
                    config="news2: {window_minutes: {temperature: 240}}")
    assert results[1]["inputs"]["temperature"]["time"] == iso(0)


def test_oxygen_is_carried_for_a_day_and_air_is_not():
    rest = NORMAL | {"oxygen_flow": None}
    results = news2(oru(0, NORMAL | {"oxygen_flow": 2}), oru(1440, rest), oru(1441, rest),
                    oru(1500, NORMAL | {"oxygen_flow": 2}), oru(1600, NORMAL), oru(1700, rest))
    assert pick(results, "value", "missing", "flags") == [
        (2, [], []), (2, [], ["carried"]), (0, ["on_oxygen"], []),
        (2, [], []), (0, [], []), (0, ["on_oxygen"], [])]


def test_readings_within_five_minutes_are_one_set_timed_at_the_last():
    spread = [obx(concept, value, n * 5 / 6) for n, (concept, value) in enumerate(NORMAL.items())]
    assert pick(news2(oru(0, {}, *spread, sent=6)), "time", "status") == [(iso(5), "complete")]


def test_a_repeat_or_a_gap_starts_a_new_set_and_results_come_in_time_order():
    results = news2(oru(0, NORMAL, obx("temperature", 39.5, 9), obx("pulse", 135, 2), sent=10))
    assert pick(results, "time", "value") == [(iso(0), 0), (iso(2), 3), (iso(9), 5)]


def test_a_rejected_value_does_not_uncover_an_older_one():
    results = news2(oru(0, NORMAL), oru(10, {"pulse": 900}), oru(20, {"temperature": 37}))
    assert pick(results[1:], "missing") == [["pulse"], ["pulse"]]
    assert results[2]["rejected"]["pulse"]["reason"] == "implausible"


@pytest.mark.parametrize("concept, limit, expected", [
    ("pulse", ">200", ("complete", 3, None)), ("spo2", "<85", ("complete", 3, None)),
    ("spo2", ">90", ("incomplete", 0, 3)), ("systolic_bp", "<95", ("incomplete", 2, 3))])
def test_a_limit_is_used_only_as_far_as_it_fixes_the_points(concept, limit, expected):
    results = news2(oru(0, NORMAL | {concept: limit}))
    assert pick(results, "status", "value", "value_max") == [expected]


@pytest.mark.parametrize("first, second", [(70, 135), (135, 70)])
def test_of_two_values_at_one_time_the_higher_scoring_counts(first, second):
    other_code = obx("pulse", second, 0, fields={3: "8889-8^Oximeter pulse^LN"})
    other_probe = obx("pulse", second, 0, fields={4: "2"})
    for other in other_code, other_probe:
        assert pick(news2(oru(0, NORMAL | {"pulse": first}, other)), "value") == [3]


def test_a_normal_value_does_not_hide_an_unreadable_twin():
    twin = obx("pulse", "1x5", 0, fields={3: "8889-8^Oximeter pulse^LN"})
    assert pick(news2(oru(0, NORMAL, twin)), "missing") == [["pulse"]]


@pytest.mark.parametrize("device, flow, expected", [
    ("RA", "N/A", (0, [])), ("RA", "x2", (0, ["on_oxygen"])), (None, "N/A", (0, ["on_oxygen"])),
    ("NC", "N/A", (2, [])), ("NC", 0, (2, [])), ("RA", 2, (2, []))])
def test_a_device_and_a_flow_together(device, flow, expected):
    results = news2(oru(0, NORMAL | {"on_oxygen": device, "oxygen_flow": flow}))
    assert pick(results, "value", "missing") == [expected]


def test_a_monitor_raises_points_but_never_lowers_a_charted_reading():
    results = news2(oru(0, NORMAL | {"resp_rate": 26}), oru(10, {"resp_rate": 16}, status="R"),
                    oru(20, {"pulse": 135}, status="R"), oru(61, {"resp_rate": 16}, status="R"))
    assert [result["inputs"]["resp_rate"]["value"] for result in results] == [26, 26, 26, 16]
    assert pick(results[2:3], "value", "flags") == [(6, ["unverified"])]


def test_acvpu_beats_a_coma_score_only_within_one_set():
    same_set = news2(oru(0, NORMAL, obx("gcs", 13, 2), sent=2))
    later_set = news2(oru(0, NORMAL), oru(2, {"gcs": 13}))
    assert pick(same_set, "value") == [0]
    assert pick(later_set[1:], "value", "flags") == [(3, ["from_gcs"])]
    assert later_set[1]["inputs"]["consciousness"]["value"] == "V"


@pytest.mark.parametrize("born, status, flags", [
    ("20100311", "not_scored", []), ("20100310", "complete", []), ("", "complete", ["age_unknown"]),
    ("20300101", "complete", ["age_unknown"])])
def test_age(born, status, flags):
    assert pick(news2(oru(0, NORMAL, who=pid(born=born))), "status", "flags") == [(status, flags)]


def test_age_can_come_as_an_observation():
    results = news2(oru(0, NORMAL | {"age": 9}, who=pid(born="")))
    assert pick(results, "status", "reason") == [("not_scored", "under_age")]


YOUNG = pid(born="19960101")


def test_a_pregnancy_found_later_stops_scoring_and_withdraws_nothing():
    results = news2(oru(0, NORMAL, who=YOUNG),
                    oru(100, {"pregnant": "77386006^Pregnant^SCT"}, who=YOUNG),
                    oru(200, NORMAL, who=YOUNG))
    assert pick(results, "status", "reason", "time") == [
        ("complete", None, iso(0)), ("not_scored", "pregnant", iso(100)),
        ("not_scored", "pregnant", iso(200))]


def test_end_of_life_care_stops_scoring_from_then_on():
    results = news2(oru(0, NORMAL), oru(100, {}, local("EOL", "yes", 100)), oru(200, NORMAL))
    assert pick(results, "status", "reason", "time") == [
        ("complete", None, iso(0)), ("not_scored", "end_of_life", iso(100)),
        ("not_scored", "end_of_life", iso(200))]


def test_a_site_field_sets_the_scale_without_overruling_later_orders():
    config = SITE + "  fields: {spo2_scale: {from: ZWD-1, values: {S1: 1, S2: 2}}}"
    low = NORMAL | {"spo2": 89}
    results = news2(adt("A01", 0, "ZWD|S1"), oru(10, low), oru(100, low, local("SCALE", 2, 100)),
                    adt("A08", 150, "ZWD|S1"), oru(200, low), config=config)
    assert pick(results, "value") == [3, 0, 0]
    results = news2(adt("A01", 0, "ZWD|S2"), oru(10, low), adt("A08", 50, 'ZWD|""'), oru(200, low),
                    config=config)
    assert pick(results, "value") == [0, 3]


def test_a_result_is_history_after_a_later_complete_one_or_a_discharge():
    results = news2(adt("A01", 0), oru(300, {"pulse": 70}), oru(200, NORMAL, sent=310),
                    oru(100, NORMAL, sent=320), adt("A03", 400), oru(390, NORMAL, sent=410))
    assert pick(results, "flags") == [[], [], ["historical"], ["historical"]]


DIED = pid(fields={29: stamp(50), 30: "Y"})


@pytest.mark.parametrize("mistake, repair", [
    (oru(100, NORMAL), oru(100, NORMAL, status="W", sent=120)),
    (oru(100, NORMAL), oru(100, {"pulse": 70}, status="D", sent=120)),
    (adt("A03", 50), adt("A13", 120)),
    (adt("A03", 50, visit=pv1("V1", "E")), adt("A01", 120, visit=pv1("I1"))),
    (adt("A08", 55, who=DIED), adt("A08", 120, who=pid(fields={30: "N"})))])
def test_a_result_that_was_not_history_after_all_is_issued_again(mistake, repair):
    results = news2(adt("A04", 0, visit=pv1("V1", "E")), mistake,
                    oru(10, NORMAL | {"pulse": 135}, sent=110, visit=pv1("V1", "E")), repair)
    assert [result["flags"] for result in results if result["time"] == iso(10)] == [
        ["historical"], []]


@pytest.mark.parametrize("death", [{29: "29991231"}, {29: stamp(50), 30: "N"}])
def test_a_placeholder_for_the_date_of_death_silences_nothing(death):
    assert pick(news2(oru(10, NORMAL, who=pid(fields=death), sent=60)), "flags") == [[]]


def test_a_reading_from_the_future_makes_nothing_history():
    results = news2(oru(1440, NORMAL, sent=0), oru(10, NORMAL | {"pulse": 140}))
    assert pick(results, "flags") == [["future_time"], []]
