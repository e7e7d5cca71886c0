"""The National PEWS. Points and levels are from NHS England's charts (2023)."""

import json
import random

import pytest

from bedside import SITE, TEENAGER, TODDLER, aged, charted, own, reference, scored, vectors
from messages import NORMAL, adt, iso, oru, pick, pid, pv1, standing
from programs import acuity
from wards import DAY, HOUR, SICK, Hospital, coded, monitor, now, order, sent_by

CHILD = pid(born=aged(30))


def toddler(at, changes=None, **options):
    return charted(at, TODDLER | (changes or {}), **{"who": CHILD} | options)


def pews(*messages, **settings):
    return scored(messages, "pews", **settings)


def span(result):
    return result["value"], result.get("value_max", result["value"]), result["band"]


def check(cases):
    results = pews(*(charted(0, {
        "resp_rate": case["resp_rate"], "pulse": case["pulse"], "spo2": case["spo2"],
        "systolic_bp": case["systolic_bp"], "on_oxygen": case["device"], "fio2": case["fio2"],
        "oxygen_flow": case["flow"], "distress": case["distress"], "refill": case["refill"],
        "consciousness": case["avpu"], "sepsis": case["suspicion"], "carer": case["carer"],
        "nurse": case["clinician"]}, **own(number, aged(int(case["age_months"]))))
        for number, case in enumerate(cases)))
    parts = {"resp_rate": "resp_rate", "pulse": "pulse", "systolic_bp": "systolic_bp",
             "spo2": "spo2", "on_oxygen": "oxygen", "respiratory_distress": "distress",
             "capillary_refill": "refill"}
    for case, result in zip(cases, results, strict=True):
        assert (result["status"], result["value"], result["band"]) == (
            "complete", int(case["total"]), case["level"]), case
        assert {name: result["inputs"][name]["points"] for name in parts} == {
            name: int(case[f"{column}_points"]) for name, column in parts.items()}, case
        assert "trigger_unknown" not in result["flags"]


def test_every_vector_holds():
    check(vectors("pews"))


def test_seeded_children_are_scored_as_the_reference_says():
    draw, model, cases = random.Random(14), reference(), []
    for _ in range(1000):
        device = draw.choice("air air air NP FM HB NRB HF BiP CP".split())
        amount = draw.choice([{"fio2": draw.randint(21, 100)}, {"flow": draw.randint(1, 99) / 10}])
        case = {"age_months": draw.randrange(192), "resp_rate": draw.randint(50, 900) / 10,
                "pulse": draw.randint(400, 2200) / 10, "spo2": draw.randint(880, 1000) / 10,
                "systolic_bp": draw.choice([*draw.sample(range(40, 160), 9), "NCO", "U0", "U4"]),
                "device": device, "fio2": "", "flow": "", "refill": draw.randint(10, 45) / 10,
                "distress": draw.choice(list(model.DISTRESS)),
                "avpu": draw.choice(["A"] * 12 + ["V", "P", "U", "asleep"]),
                "suspicion": draw.choice(["none"] * 12 + ["sepsis", "shock"]),
                "carer": draw.choice(("none",) * 12 + model.PEWS_LEVELS),
                "clinician": draw.choice(("none",) * 12 + model.PEWS_LEVELS)}
        case |= amount if device != "air" else {}
        cases.append(case | model.pews(case))
    check(cases)


# For each age in months, the least value that earns 2, 1, 0, 1, 2 and 4 points. Less earns 4.
EDGES = {
    "resp_rate": {0: "10 20 30 50 60 70", 12: "10 - 20 40 50 60", 60: "10 15 20 25 40 50",
                  156: "- 10 15 25 30 40"},
    "pulse": {0: "80 90 110 150 170 180", 12: "60 70 90 140 150 170", 60: "60 70 80 120 140 160",
              156: "50 60 70 100 120 130"},
    "systolic_bp": {0: "50 60 70 90 100 110", 12: "50 60 80 100 120 130",
                    60: "70 80 90 110 120 130", 156: "80 90 100 120 130 140"}}


@pytest.mark.parametrize("sign", EDGES)
def test_each_edge_of_each_age_s_table(sign):
    cases = []
    for months, edges in EDGES[sign].items():
        below = 4
        for edge, points in zip(edges.split(), (2, 1, 0, 1, 2, 4)):
            if edge != "-":
                cases += [(months, f"{int(edge) - 1}.99", below), (months, edge, points)]
                below = points
    results = pews(*(charted(0, {sign: value}, **own(number, aged(months)))
                     for number, (months, value, _) in enumerate(cases)))
    assert pick(results, "value") == [points for _, _, points in cases]


@pytest.mark.parametrize("changes, expected", [
    ({}, (0, 0, "none")),
    ({"pulse": "149.6", "spo2": "94.9"}, (2, 2, "low")),
    ({"resp_rate": 85, "distress": "severe", "refill": ">3"}, (10, 10, "high")),
    ({"refill": "<2"}, (0, 0, "none")),
    ({"refill": ">2"}, (0, 2, "incomplete")),
    ({"systolic_bp": None}, (0, 4, "incomplete")),
    ({"systolic_bp": "refused"}, (0, 4, "incomplete")),
    ({"systolic_bp": "NCO"}, (0, 0, "none")),
    ({"systolic_bp": "U0^Unsuccessful attempt (no concern)"}, (0, 0, "none")),
    ({"systolic_bp": "U4"}, (4, 4, "low")),
    ({"on_oxygen": "CPAP 21%"}, (4, 4, "low")),
    ({"on_oxygen": "2L NC"}, (2, 2, "low")),
    ({"on_oxygen": "FM", "fio2": 28, "oxygen_flow": 6}, (4, 4, "low")),
    ({"on_oxygen": "FM", "fio2": 40, "oxygen_flow": "N/A"}, (2, 2, "low")),
    ({"on_oxygen": "FM"}, (1, 4, "incomplete")),
    ({"on_oxygen": "FM", "oxygen_flow": "lots"}, (1, 4, "incomplete")),
    ({"on_oxygen": None, "fio2": 17}, (1, 1, "low")),
    ({"on_oxygen": None}, (0, 4, "incomplete")),
    ({"consciousness": "V"}, (0, 0, "high")),
    ({"consciousness": None, "gcs": 6}, (0, 0, "emergency")),
    ({"pupils": "abnormal"}, (0, 0, "emergency")),
    ({"carer": "yes", "nurse": "no"}, (0, 0, "medium")),
    ({"pulse": None, "sepsis": "shock"}, (0, 4, "high")),
])
def test_a_toddler_s_set(changes, expected):
    result, = pews(toddler(0, changes))
    assert span(result) == expected
    assert bool(result["missing"]) == (expected[0] != expected[1])


def test_an_infant_s_fast_breathing_is_real_and_an_adult_s_is_not():
    results = scored([toddler(0, {"resp_rate": 85}, **own(1, aged(2))),
                      oru(0, NORMAL | {"resp_rate": 85, "oxygen_flow": None, "fio2": 15})])
    assert pick(results, "score", "status") == [
        ("news2", "not_scored"), ("pews", "complete"), ("news2", "incomplete")]
    assert results[2]["missing"] == ["resp_rate", "on_oxygen"]


def test_a_trigger_that_is_missing_or_unreadable_is_flagged():
    for changes, flags in [({"consciousness": None}, ["trigger_unknown"]),
                           ({"carer": "very"}, ["trigger_unknown", "trigger_unreadable"]),
                           ({"consciousness": "not assessed"}, ["trigger_unknown"]),
                           ({"temperature": "warm", "carer": "same"}, []),
                           ({"consciousness": "asleep", "carer": "not recorded"}, [])]:
        assert pews(toddler(0, changes))[0]["flags"] == flags


def test_an_unreadable_trigger_alerts(tmp_path):
    with Hospital(tmp_path, {"scores": ["news2", "pews"]}, **SITE) as hospital:
        sent = hospital.feed(*(
            toddler(now() - 5, changes, **own(number, aged(30, now()))) for number, changes in
            enumerate([{"consciousness": "floppy"}, {"carer": "very worried"},
                       {"consciousness": "asleep"}])))
    assert [(result.lines["PEWS"], result.alert) for result in sent] == [
        ("0", "A"), ("0", "A"), ("0", "")]


def test_a_carer_s_worse_holds_through_same_and_ends_at_better():
    assert pick(pews(*(toddler(10 * number, {"carer": answer}) for number, answer in
                       enumerate(["Worse", "Same", "Better"]))), "band") == [
        "medium", "medium", "none"]


def test_a_fever_earns_no_points_but_prompts():
    result, = pews(toddler(0, {"temperature": 38}))
    assert result["value"] == 0 and "consider sepsis" in result["details"]["triggers"][0]


def test_a_nurse_s_answer_does_not_take_back_a_carer_s_concern():
    results = pews(toddler(0), charted(5, {"carer": "high"}, who=CHILD),
                   toddler(10, {"nurse": "no"}), toddler(20, {"carer": "no"}))
    assert pick(results, "band") == ["none", "high", "high", "none"]


def test_a_device_holds_until_another_is_charted():
    later = [{"fio2": 21}, {"on_oxygen": "yes", "fio2": 25}, {"on_oxygen": "NP", "oxygen_flow": 1},
             {}, {"fio2": 55}, {"oxygen_flow": 2}, {"on_oxygen": "air"}]
    sets = [toddler(2 * HOUR * number, {"on_oxygen": None} | changes)
            for number, changes in enumerate([{"on_oxygen": "CPAP"}, *later])]
    assert pick(pews(*sets), "value") == [4, 4, 4, 1, 1, 4, 2, 0]
    for seed in range(5):
        random.Random(seed).shuffle(sets)
        final = standing(pews(adt("A01", 0, who=CHILD), *sets))
        assert [final[key]["value"] for key in sorted(final)] == [4, 4, 4, 1, 1, 4, 2, 0]


def test_high_flow_holds_for_days_while_only_its_flow_is_charted():
    device = toddler(0, {"on_oxygen": "HFNP", "oxygen_flow": 4}, sent=3 * DAY)
    flows = [toddler(hours * HOUR, {"on_oxygen": None, "oxygen_flow": 4}) for hours in (20, 40, 60)]
    for feed in ([device, *flows], [*flows, device]):
        assert pick(standing(pews(adt("A01", 0, who=CHILD), *feed)).values(), "value") == [4] * 4


def test_a_ventilator_raises_the_points_for_oxygen_and_never_lowers_them():
    def after(fio2):
        machine = sent_by("VENTILATOR", oru(10, {"fio2": fio2}, who=CHILD, status="R"))
        return pews(toddler(0, {"on_oxygen": "FM 35%"}), machine,
                    monitor(12, {"pulse": 110}, who=CHILD))[-1]["value"]
    assert (after(60), after(25)) == (4, 2)


def test_a_corrected_device_corrects_the_points():
    results = pews(toddler(0, {"on_oxygen": "CPAP", "fio2": 25}),
                   charted(0, {"on_oxygen": "FM"}, who=CHILD, status="C", sent=9))
    assert pick(results, "value") == [4, 1] and results[1]["replaces"] == results[0]["id"]


def test_the_tables_change_on_a_birthday():
    who = pid(born=aged(12, DAY))  # a respiration rate of 45 is 0 for an infant, and then 1
    assert pick(pews(*(toddler(at, {"resp_rate": 45, "systolic_bp": 85}, who=who)
                       for at in (15 * HOUR + 59, 16 * HOUR))), "value") == [0, 1]


@pytest.mark.parametrize("years", [16, 18])
def test_news2_takes_over_on_a_birthday_with_no_gap(years):
    who = pid(born=aged(12 * years, DAY))
    results = scored([charted(at, TEENAGER, who=who) for at in (15 * HOUR, 16 * HOUR, 17 * HOUR)],
                     pews={"under_age": years})
    assert pick(results, "score", "time", "status", "reason") == [
        ("news2", iso(15 * HOUR), "not_scored", "under_age"),
        ("pews", iso(15 * HOUR), "complete", None), ("news2", iso(16 * HOUR), "complete", None),
        ("pews", iso(16 * HOUR), "not_scored", "chart_changed"),
        ("news2", iso(17 * HOUR), "complete", None)]


def test_a_corrected_birth_date_moves_the_results_to_the_other_chart():
    sets = [charted(at, TEENAGER) for at in (0, 60)]
    young = adt("A08", 70, who=pid(born=aged(170)))
    for feed, name in [([*sets, young], "pews"), ([*sets, young, adt("A08", 80)], "news2")]:
        assert pick(standing(scored(feed)).values(), "score", "status") == [(name, "complete")] * 2


def test_a_child_of_unknown_age_gets_the_range_across_all_ages():
    nobody = pid(born="")
    sick = {"resp_rate": 85, "pulse": 190, "distress": "severe", "systolic_bp": 85}
    result, = pews(toddler(0, sick, who=nobody))
    assert (*span(result), result["missing"], result["flags"]) == (
        12, 14, "high", ["age"], ["age_unknown"])
    assert pews(oru(0, NORMAL, who=nobody)) == []


def test_a_stated_age_of_a_child_counts_beside_an_adult_s_birth_date():
    results = scored([toddler(0, {"age": 2}, who=pid(born="19900101"))])
    assert pick(results, "score") == ["news2", "pews"] and results[1]["flags"] == ["age_unknown"]


def test_end_of_life_care_stops_it():
    results = pews(toddler(0), order(10, "EOL", who=CHILD), toddler(20))
    assert pick(results, "reason") == [None, "end_of_life", "end_of_life"]


def test_the_oru_has_the_level_and_its_cause(tmp_path):
    who, at = pid(born=aged(30, now())), now() - 5
    with Hospital(tmp_path, {"scores": ["news2", "pews"]}, **SITE) as hospital:
        sent, = hospital.feed(toddler(at, {"consciousness": "P", "systolic_bp": "U4"}, who=who))
        explained = hospital.daemon.acuity("explain", "1001").stdout
    assert (sent.lines["PEWS"], sent.lines["PEWS_BAND"], sent.alert) == ("4", "emergency", "HH")
    assert sent.lines["PEWS_SYSTOLIC_BP"] == "4" and "emergency team" in sent.lines["PEWS_RESPONSE"]
    for text in (sent.text, explained):
        assert "Trigger: consciousness (P)." in text and "charted as U4" in text


@pytest.mark.parametrize("scores, expected", [
    (["news2"], [("NEWS2", "A")]), (["news2", "pews"], [("PEWS", "HH")])])
def test_a_destination_with_only_news2_still_hears_of_a_sick_17_year_old(tmp_path, scores,
                                                                         expected):
    with Hospital(tmp_path, {"scores": scores}, **SITE, pews={"under_age": 18}) as hospital:
        sent = hospital.feed(oru(now() - 5, SICK, who=pid(born=aged(205, now()))))
    assert [(result.score, result.alert) for result in sent] == expected


@pytest.mark.parametrize("scores, expected", [
    (["news2"], [("NEWS2", "A")] * 2),
    (["news2", "pews"], [("PEWS", ""), ("PEWS", "HH"), ("PEWS", "H")])])
def test_a_destination_with_only_news2_hears_of_a_sick_child(tmp_path, scores, expected):
    well, sick, worrying = (own(number, aged(30, now())) for number in range(3))
    with Hospital(tmp_path, {"scores": scores}, **SITE) as hospital:
        sent = hospital.feed(toddler(now() - 5, **well),  # 4 on NEWS2's tables, with a 3
                             toddler(now() - 5, {"consciousness": "P"}, **sick),
                             charted(now() - 5, {"carer": "high"}, **worrying))
        status = json.loads(hospital.daemon.acuity("status", "--json").stdout)
    assert [(result.score, result.alert) for result in sent] == expected
    assert pick(status["problems"], "name") == ([] if "pews" in scores else ["ChartUnsent"])


def test_a_children_s_ward_is_not_called_broken(tmp_path):
    feed = [toddler(now() - 5, **own(number, aged(30, now()))) for number in range(40)]
    with Hospital(tmp_path, {"scores": ["news2", "pews"]}, **SITE) as hospital:
        assert len(hospital.feed(*feed)) == 40
        status = json.loads(hospital.daemon.acuity("status", "--json").stdout)
    assert status["problems"] == []


def test_inspect_guesses_the_codes_of_a_children_s_ward(tmp_path):
    rows = [("CRT^Capillary refill time", 2, "s"), ("WOB^Work of breathing", "Mild", ""),
            ("CQ^Parent concern", "No", "")]
    lines = [f"OBX|1|ST|{code}^L||{value}|{unit}|||||F" for code, value, unit in rows]
    feed = "".join(charted(0, TODDLER | {"distress": None, "refill": None}, *lines,
                           who=pid(number, aged(30)), visit=pv1(number)) for number in range(1, 30))
    (tmp_path / "feed.hl7").write_text(feed, newline="")
    report = acuity("inspect", tmp_path / "feed.hl7", status=None).stdout
    for concept in ("capillary_refill", "respiratory_distress", "concern"):
        assert f"concept: {concept}" in report


@pytest.mark.parametrize("value, doubted", [("2L NC", False), ("2", True)])
def test_inspect_doubts_air_or_oxygen_only_for_bare_numbers(tmp_path, value, doubted):
    feed = "".join(oru(0, NORMAL | {"oxygen_flow": None}, coded("AO^Air or oxygen^L", value),
                       **own(number)) for number in range(30))
    (tmp_path / "feed.hl7").write_text(feed, newline="")
    report = acuity("inspect", tmp_path / "feed.hl7", status=None).stdout
    assert "concept: on_oxygen" in report and ("values are numbers" in report) == doubted


@pytest.mark.parametrize("seed", range(8))
def test_the_order_of_arrival_changes_no_result(seed):
    draw = random.Random(seed)
    choices = {"on_oxygen": "air NP CPAP yes HF", "fio2": "21 28 55", "oxygen_flow": "0 1 7",
               "carer": "no high", "nurse": "no medium", "consciousness": "A A V asleep",
               "systolic_bp": "90 55 NCO U4 refused", "refill": "2 4", "pulse": "110 175"}
    who = pid(born=aged(30) if seed % 4 else "")
    feed = [charted(at, {name: draw.choice(choices[name].split())
                         for name in draw.sample(sorted(choices), 3)}, who=who, sent=DAY)
            for at in sorted(draw.sample(range(0, 400, 2), 40))]

    def ending():
        results = standing(scored([adt("A01", 0, who=who), *feed])).items()
        charts = {key: result for key, result in results if result["score"] == "pews"}
        if seed % 4:
            assert {key[1:] for key, result in results if "would_escalate" in result["flags"]} == {
                key[1:] for key, result in charts.items() if "unrecordable" in result["flags"] or
                result["band"] in ("medium", "high", "emergency")}
        return {key: (span(result), result["missing"]) for key, result in charts.items()}

    in_order = ending()
    draw.shuffle(feed)
    assert len(in_order) > 20 and ending() == in_order
