"""GAPS. Points are from Cameron 2015, and probabilities from table 1 of Cameron 2017."""

import csv
import json

import pytest

import ktas
from daemon import Daemon, Destination, control_id
from messages import NORMAL, adt, iso, oru, pick, pid, pv1, score, segment, stamp, standing
from programs import public

SITE = """
triage_scale: manchester
history_since: 2020-01-01
gaps: {assessment_units: [AMU]}
mapping: {fields: {referral_source: {from: PV1-14, values: {GP: gp}, default: other}}}
"""
ED = pv1("E1", "E", "ED")
DAYS = 1440


def arrival(mode="F", referral="", at=0, who=pid()):
    return adt("A04", at, segment("PV2", {38: mode}), who=who,
               visit=pv1("E1", "E", "ED", {14: referral}))


def triage(category=4, at=10, who=pid(), status="F", **readings):
    return oru(at, NORMAL | {"triage_category": category} | readings, who=who, visit=ED,
               status=status)


def gaps(*messages, config=SITE):
    return score(messages, config, only="gaps")


def stay(days_ago, visit="OLD"):
    return [adt("A01", -days_ago * DAYS, visit=pv1(visit)),
            adt("A03", (2 - days_ago) * DAYS, visit=pv1(visit))]


@pytest.mark.parametrize("messages, value, band", [
    ([arrival(), triage(5)], 6, "very-unlikely"),
    ([arrival(), triage(4, pulse=115)], 8, "unlikely"),
    ([arrival(), triage(3)], 11, "unlikely"),
    ([arrival("A"), triage(4, resp_rate=25, pulse=95)], 15, "unlikely"),
    ([arrival(), triage(2)], 16, "likely"),
    ([arrival(referral="GP"), triage(4)], 16, "likely"),
    ([arrival(), triage(1)], 26, "very-likely"),
    ([arrival(), triage(4, consciousness="C")], 6, "very-unlikely"),
    ([arrival(), triage(4, consciousness="V")], 9, "unlikely"),
    ([*stay(300), arrival(), triage(4)], 11, "unlikely"),
    ([*stay(400), arrival(), triage(4)], 6, "very-unlikely"),
])
def test_points(messages, value, band):
    assert pick(gaps(*messages), "status", "value", "band", "flags") == [
        ("complete", value, band, [])]


def test_the_probability_passes_a_half_at_18():
    below, above = (gaps(arrival(), triage(2, pulse=pulse))[0] for pulse in (95, 115))
    assert (below["value"], above["value"]) == (17, 18)
    assert below["probability"] < 0.5 < above["probability"]
    odds = 2.718281828459045 ** (0.0933 * 18) / 80
    assert above["details"]["return_probability"] == pytest.approx(odds / (1 + odds), abs=1e-4)


def test_published_probabilities():
    with open(public("clinical/gaps_probability.csv"), newline="") as file:
        table = {int(row["gaps"]): row for row in csv.DictReader(file)}
    messages = []
    for decade in range(1, 10):
        for category in range(1, 5):
            for mode in "FA":
                who = pid(f"{decade}-{category}{mode}", f"{2019 - 10 * decade}0101")
                messages += [arrival(mode, who=who), triage(category, who=who)]
    for born in "1958", "1968":
        who = pid(born, born + "0412")
        messages += [arrival(referral="GP", who=who), triage(1, who=who)]
    found = {result["value"]: 100 * result["probability"] for result in gaps(*messages)}
    assert len(table) == 36
    for points, row in table.items():
        assert round(found[points], 1) == float(row["published_percent"]), points
        assert found[points] == pytest.approx(float(row["formula_percent"]), abs=5e-4)


def test_unknown_parts_widen_the_range():
    result, = gaps(adt("A04", 0, visit=ED), triage(3, temperature=None), config="")
    assert pick([result], "status", "value", "value_max", "band", "flags") == [
        ("incomplete", 11, 11 + 3 + 10 + 5 + 5, "incomplete", ["triage_scale"])]
    assert result["missing"] == ["temperature", "referral_source", "arrival_mode",
                                 "prior_admission"]
    assert "probability" not in result
    assert [round(100 * p, 1) for p in result["probability_range"]] == [22.6, 95.7]


def test_short_history_leaves_a_past_admission_unknown():
    config = SITE.replace("2020-01-01", "2025-06-01")
    assert gaps(arrival(), triage(), config=config)[0]["missing"] == ["prior_admission"]
    assert gaps(*stay(30), arrival(), triage(), config=config)[0]["status"] == "complete"


def test_only_the_first_readings_of_the_hour_after_triage_count():
    results = gaps(arrival(), triage(pulse=None, temperature=None),
                   oru(70, {"pulse": 135, "resp_rate": 30}, visit=ED),
                   oru(71, {"temperature": 40}, visit=ED))
    assert pick(results, "value", "missing", "time") == [
        (6, ["pulse", "temperature"], iso(10)), (9, ["temperature"], iso(10))]


def test_only_a_correction_changes_the_category():
    results = gaps(arrival(), triage(4), triage(1, at=40), triage(2, status="C"))
    assert pick(results, "value") == [6, 16]
    assert results[1]["replaces"] == results[0]["id"]


def test_who_is_scored():
    child = pid(born="20150101")
    assert gaps(oru(0, NORMAL | {"triage_category": 2})) == []
    assert gaps(arrival(), oru(0, NORMAL, visit=ED)) == []
    assert pick(gaps(arrival(who=child), triage(who=child)), "status") == ["not_scored"]
    assessed = oru(0, NORMAL | {"triage_category": 2}, visit=pv1("V1", "I", "AMU"))
    assert pick(gaps(assessed), "value") == [16]


@pytest.mark.parametrize("admission", [
    adt("A06", 120, visit=pv1("E1", "I")), adt("A01", 120, visit=pv1("I1", "I")),
    adt("A01", 120, visit=pv1("I1", "I", fields={44: stamp(0)[:8]}))])
def test_admission_neither_withdraws_it_nor_counts_as_an_earlier_one(admission):
    assert pick(gaps(arrival(), triage(), admission, adt("A08", 130, visit=pv1("E1", ""))),
                "value") == [6]


@pytest.mark.parametrize("trigger, number", [("A06", "E1"), ("A01", "I1")])
def test_an_admission_s_own_source_does_not_replace_how_the_patient_came(trigger, number):
    admission = adt(trigger, 120, segment("PV2", {38: "O"}), visit=pv1(number, fields={14: "ER"}))
    assert pick(gaps(arrival("A", "GP"), triage(), admission), "value") == [6 + 5 + 10]


def test_history_that_changes_replaces_the_result():
    results = gaps(arrival(), triage(), stay(30)[0], adt("A11", 20, visit=pv1("OLD")))
    assert pick(results, "value") == [6, 11, 6]


@pytest.mark.parametrize("earlier", [
    [adt("A05", -9000, visit=pv1("OLD"))],
    [adt("A05", -9000, visit=pv1("OLD")), adt("A08", -8000, visit=pv1("OLD"))],
    [adt("A08", -9000, visit=pv1("OLD"))],
    [adt("A04", -9000, visit=pv1("OLD", "O"))],
    [adt("A01", -9000, visit=pv1("OLD")), adt("A11", -8990, visit=pv1("OLD"))],
    [adt("A11", -8990, visit=pv1("OLD")), adt("A01", -9000, visit=pv1("OLD"))],
    [adt("A01", -9000, visit=pv1("OLD")), adt("A07", -8990, visit=pv1("OLD", "O"))],
    [adt("A01", -9000, visit=pv1("OLD")), adt("A23", -8990, visit=pv1("OLD"))],
    [adt("A28", -9000, visit=pv1("OLD"))],
])
def test_what_is_no_admission(earlier):
    assert pick(gaps(*earlier, arrival(), triage()), "value") == [6]


@pytest.mark.parametrize("trigger", ["A16", "A03"])
def test_a_high_scorer_s_discharge_home_is_reissued_for_review(trigger):
    def flags(category, disposition):
        leaving = adt(trigger, 200, visit=pv1("E1", "E", "ED", {36: disposition}))
        return pick(gaps(arrival(), triage(category), leaving), "flags")

    assert flags(1, "01") == [[], ["review_discharge"]]
    assert flags(2, "01") == flags(1, "09") == flags(1, "20") == flags(1, "02") == [[]]


def test_the_end_of_an_admission_is_not_reviewed():
    ward = pv1("E1", "I", "W1", {36: "01"})
    assert len(gaps(arrival(), triage(1), adt("A06", 99, visit=ward),
                    adt("A03", 3000, visit=ward))) == 1


def test_real_emergency_visits_through_the_daemon(tmp_path):
    """The sum and the AUC were worked out from the data by an independent program."""
    metrics = pytest.importorskip("sklearn.metrics")
    rows, messages = ktas.rows(), ktas.feed()
    with Destination() as ward, Daemon(tmp_path, ktas.CONFIG | {
            "destinations": [ward.config(scores=["gaps"], send_incomplete="always")]}) as daemon:
        daemon.feed(messages)
        expected = score(messages, json.dumps(ktas.CONFIG), only="gaps")
        received = ward.wait_for(len(expected))
    assert [control_id(result) for result in received] == pick(expected, "id")
    sent = {message.split("\rPID|1||")[1].split("^")[0]:
            int(message.split("||at least ")[1].split(";")[0]) for message in received}
    assert sent == {key[1]: result["value"] for key, result in standing(expected).items()}
    assert sum(sent.values()) == 14944
    known = [row for row in rows if row["admitted"]]
    auc = metrics.roc_auc_score([int(row["admitted"]) for row in known],
                                [sent[f"K{row['visit']}"] for row in known])
    assert round(auc, 3) == 0.768
