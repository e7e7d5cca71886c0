"""The four COVID-19 scores, through HL7."""

import csv
import math

import pytest
from messages import NORMAL, adt, iso, message, oru, pid, pv1, replay, score, segment, stamp
from programs import public

HOUR, DAY = 60, 24 * 60
SCORES = {"m1": "covid_3d_news2", "m2": "covid_3d", "m3": "covid_14d_news2", "m4": "covid_14d"}
TESTS = {"crp": ("1988-5", "mg/L"), "egfr": ("98979-8", "mL/min"), "urea": ("14937-7", "mmol/L"),
         "bun": ("3094-0", "mg/dL"), "neutrophils": ("751-8", "10*9/L"),
         "lymphocytes": ("731-0", "10*9/L"), "creatinine": ("2160-0", "mg/dL"),
         "pcr": ("94500-6", ""), "antigen": ("94558-4", ""), "onset": ("65222-2", "")}
BLOODS = {"crp": 84, "egfr": 60, "urea": 8.4, "neutrophils": 5.8, "lymphocytes": 1.0}
NEWS2_OF_3 = NORMAL | {"spo2": 96, "oxygen_flow": 2, "pulse": 95}
WHO = pid(born="19570101")
# Worked out from the published constants, for a 69-year-old with those readings.
TYPICAL = {"covid_3d_news2": 0.1000270770, "covid_3d": 0.1291654992,
           "covid_14d_news2": 0.2979155904, "covid_14d": 0.2578057043}


def labs(at, values, who=WHO, visit=pv1(), status="F"):
    lines = [segment("OBX", {1: 1, 2: "ST", 3: f"{TESTS[name][0]}^^LN", 5: value, 6: TESTS[name][1],
                             11: status, 14: stamp(at)})
             for name, value in values.items() if value not in (None, "")]
    obr = segment("OBR", {1: 1, 3: f"L{at}", 4: "LAB^^L", 7: stamp(at)})
    return message("ORU^R01", at, who, visit, obr, *lines)


def positive(at=10, who=WHO, **more):
    return labs(at, {"pcr": "Detected"}, who, **more)


def case(*more, who=WHO, bloods=BLOODS, vitals=NEWS2_OF_3):
    return [adt("A01", 0, who=who), positive(who=who), oru(30, vitals, who=who),
            labs(60, bloods, who), *more]


def latest(messages):
    """A result whose time is corrected is withdrawn as well as issued anew, in either order."""
    return {result["score"]: result for result in score(messages)
            if "covid" in result["score"] and result.get("reason") != "time_changed"}


def vitals_scoring(total):
    """A complete set with that NEWS2."""
    choices = {"resp_rate": [16, 10, 22, 26], "spo2": [98, 94, 92, 90], "pulse": [70, 95, 120, 140],
               "systolic_bp": [120, 105, 95, 85], "temperature": [37, 38.5, 39.5, 34]}
    readings = dict(NORMAL)
    for name, value, points in ("consciousness", "V", 3), ("oxygen_flow", 1, 2):
        if total > 15:
            readings[name], total = value, total - points
    for name, values in choices.items():
        readings[name], total = values[min(total, 3)], max(total - 3, 0)
    return readings


def vector_messages(row):
    """Many vectors pair a NEWS2 with a saturation that it rules out, so those come first, alone."""
    who = pid(row["id"], f"{2026 - int(row['age'])}0101")
    first = {"spo2": row["spo2"]} | (
        {"oxygen_flow": row["oxygen_flow"]} if row["oxygen_flow"] else {"on_oxygen": "Oxygen"})
    complete = [oru(300, vitals_scoring(int(row["news2"])), who=who)] if row["news2"] else []
    return [adt("A01", 0, who=who), positive(who=who), oru(20, first, who=who),
            labs(60, {name: row[name] for name in BLOODS}, who), *complete]


def test_every_published_vector():
    rows = list(csv.DictReader(public("clinical/covid_vectors.csv").read_text().splitlines()))
    results = {(result["patient"], result["score"]): result
               for result in score([m for row in rows for m in vector_messages(row)])}
    names = {"oxsat": "spo2", "oxlt": "oxygen_flow", "estimatedgfr": "egfr"}
    assert len(rows) == 60
    for row in rows:
        for model, name in SCORES.items():
            result, expected = results[row["id"], name], row[f"{model}_live"]
            assert result["status"] == ("complete" if expected else "incomplete"), row["id"]
            assert result.get("probability") == (
                pytest.approx(float(expected), abs=1e-9) if expected else None), row["id"]
        if row["m4_live"]:
            result = results[row["id"], "covid_14d"]
            clamped = {names.get(name, name) for name in row["clamped"].split(";") if name}
            assert ("clamped" in result["flags"]) == bool(clamped)
            assert clamped == {name for name, value in result["inputs"].items()
                               if "clamped" in value.get("flags", [])}


def test_a_typical_patient():
    results = latest(case())
    assert {name: r["probability"] for name, r in results.items()} == pytest.approx(TYPICAL)
    for result in results.values():
        assert (result["time"], result["flags"]) == (iso(0), ["symptoms_unknown"])
        assert "spring 2020" in result["details"]["note"]
    assert results["covid_14d"]["inputs"]["nlr"]["value"] == 5.8


def test_the_oru_gives_a_percentage_and_the_year():
    last = [one for one in replay(case(), form="--hl7").split("MSH|") if "|COVID_14D^" in one][-1]
    assert "|25.8|%" in last and "spring 2020" in last


@pytest.mark.parametrize("messages", [
    [adt("A01", 0), labs(10, {"pcr": "Not detected"}, pid())],
    [adt("A01", 0), labs(10, {"pcr": "Inconclusive"}, pid())],
    [adt("A01", 0), labs(10, {"antigen": "Detected"}, pid())],
    [adt("A04", 0, visit=pv1("V1", "O")), positive(who=pid(), visit=pv1("V1", "O"))],
    [adt("A04", 0, visit=pv1("V1", "E")), positive(who=pid(), visit=pv1("V1", "E"))],
])
def test_outside_the_cohort(messages):
    assert latest(messages) == {}


def test_a_child_is_not_scored_and_an_unknown_age_is_flagged():
    assert {r["reason"] for r in latest(case(who=pid(born="20080311"))).values()} == {"under_age"}
    results = latest(case(who=pid(born="")))
    assert "age_unknown" in results["covid_3d"]["flags"] and "probability" in results["covid_3d"]
    assert results["covid_14d"]["missing"] == ["age"]


def test_a_deleted_test_withdraws_the_results():
    results = latest(case(positive(status="W")))
    assert [result["status"] for result in results.values()] == ["withdrawn"] * 4


def test_a_late_test_scores_the_readings_already_held():
    results = latest([*case()[:1], *case()[2:], positive(3 * DAY)])
    assert results["covid_14d"]["probability"] == pytest.approx(TYPICAL["covid_14d"])


@pytest.mark.parametrize("tested, onset, index, flags", [
    (10, -3 * DAY, 0, []),
    (4 * DAY, None, 0, ["symptoms_unknown"]),
    (10 * DAY, None, 6 * DAY, ["nosocomial", "symptoms_unknown"]),
    (10 * DAY, 9 * DAY, 9 * DAY, ["nosocomial"]),
    (10 * DAY, -DAY, 0, []),
])
def test_the_index_time(tested, onset, index, flags):
    told = [labs(tested + 5, {"onset": stamp(onset)})] if onset is not None else []
    result = latest([adt("A01", 0, who=WHO), oru(index - 2 * HOUR, NORMAL, who=WHO),
                     oru(index + HOUR, NEWS2_OF_3, who=WHO), positive(tested), *told])["covid_3d"]
    assert (result["time"], result["flags"]) == (iso(index), flags)
    assert result["probability"] == pytest.approx(TYPICAL["covid_3d"])


@pytest.mark.parametrize("at, status", [(48 * HOUR, "complete"), (48 * HOUR + 1, "incomplete")])
def test_the_window_includes_its_end(at, status):
    late = labs(at, {"crp": 84})
    assert latest(case(late, bloods=BLOODS | {"crp": None}))["covid_14d"]["status"] == status


def test_later_values_change_nothing_and_a_correction_does():
    first = case()
    later = [oru(600, vitals_scoring(12), who=WHO), labs(700, BLOODS | {"crp": 300})]
    assert latest(first + later) == latest(first)
    corrected = latest(case(labs(60, {"crp": 300}, status="C")))["covid_14d"]
    assert corrected["inputs"]["crp"]["value"] == 300
    assert corrected["probability"] > TYPICAL["covid_14d"]


def test_an_admission_inherits_its_emergency_visit():
    emergency, ward = pv1("E1", "E"), pv1("V2")
    results = score([adt("A04", 0, who=WHO, visit=emergency), positive(visit=emergency),
                     oru(30, NEWS2_OF_3, who=WHO, visit=emergency),
                     adt("A01", 200, who=WHO, visit=ward)], only="covid_3d")
    assert [(r["visit"], r["time"], r["status"]) for r in results] == [("V2", iso(0), "complete")]


@pytest.mark.parametrize("sex, egfr", [("F", 64.5), ("M", 86.2), ("U", None)])
def test_egfr_comes_from_creatinine(sex, egfr):
    who = pid(born="19660101", fields={8: sex})
    result = latest(case(who=who, bloods=BLOODS | {"egfr": None, "creatinine": "1.0"}))["covid_14d"]
    if egfr is None:
        assert result["missing"] == ["egfr"]
    else:
        assert result["inputs"]["egfr"]["value"] == pytest.approx(egfr, abs=0.05)
        assert "derived" in result["flags"]


def test_a_reported_egfr_beats_an_earlier_creatinine():
    result = latest(case(labs(15, {"creatinine": 4})))["covid_14d"]
    assert result["inputs"]["egfr"]["value"] == 60 and "derived" not in result["flags"]


def test_urea_nitrogen_is_converted():
    result = latest(case(bloods=BLOODS | {"urea": None, "bun": 8.4 * 2.801}))["covid_14d"]
    assert math.isclose(result["probability"], TYPICAL["covid_14d"], abs_tol=1e-6)


@pytest.mark.parametrize("change, missing", [
    ({"crp": "haemolysed"}, ["crp"]), ({"urea": None}, ["urea"]), ({"lymphocytes": 0}, ["nlr"]),
    ({"lymphocytes": None}, ["lymphocytes", "nlr"])])
def test_nothing_is_imputed(change, missing):
    result = latest(case(bloods=BLOODS | change))["covid_14d"]
    assert (result["status"], result["missing"]) == ("incomplete", missing)
    assert "probability" not in result


@pytest.mark.parametrize("first, later, flow", [
    ({"on_oxygen": "Room air"}, {"oxygen_flow": 6}, 0),
    ({"fio2": 21}, {"oxygen_flow": 6}, 0),
    ({"on_oxygen": "Oxygen"}, {"oxygen_flow": 6}, 6),
    ({"on_oxygen": "Oxygen"}, {"on_oxygen": "Room air"}, None),
    ({"fio2": 40}, {"oxygen_flow": 0}, None),
    ({"oxygen_flow": "lots"}, {"oxygen_flow": 0}, None),
])
def test_oxygen_of_unknown_flow_is_never_air(first, later, flow):
    result = latest(case(oru(300, later, who=WHO),
                         vitals=NORMAL | {"oxygen_flow": None} | first))["covid_3d"]
    if flow is None:
        assert "oxygen_flow" in result["missing"]
    else:
        assert result["inputs"]["oxygen_flow"]["value"] == flow
