"""The live readmission score, through HL7."""

import csv

import pytest
from messages import adt, iso, message, oru, pid, pv1, replay, score, segment, stamp
from programs import public

HOUR, DAY = 60, 24 * 60
KNOWN_HISTORY = "history_since: 2020-01-01\n"


def dg1(*codes, system="I10"):
    return [segment("DG1", {1: n, 3: f"{code}^^{system}", 6: "F", 15: n})
            for n, code in enumerate(codes, 1)]


def stay(codes=("I50.9", "E11.9"), days=3, at=0, visit="V1", who=pid(), system="I10", fields=None,
         more=()):
    known = {4: "E", 10: "MED", 14: "7", 36: "01", 44: stamp(at)} | (fields or {})
    end = at + round(days * DAY)
    return [adt("A01", at, who=who, visit=pv1(visit, fields=known | {36: ""})),
            adt("A03", end, *dg1(*codes, system=system), *more, who=who,
                visit=pv1(visit, fields=known | {45: stamp(end)}))]


def past(days_ago, patient_class, codes=()):
    at, visit = -days_ago * DAY, pv1(f"{patient_class}{days_ago}", patient_class)
    return [adt("A01" if patient_class == "I" else "A04", at, visit=visit),
            adt("A03", at + 2 * HOUR, *dg1(*codes), visit=visit)]


def results(messages, config=KNOWN_HISTORY):
    return score(messages, config, only="readmission")


def last(messages, config=KNOWN_HISTORY):
    return results(messages, config)[-1]


def value(result, name):
    return result["inputs"][name]["value"]


def by_patient(stays):
    return {result["patient"]: result for result in results([m for one in stays for m in one])}


def lab(at, code, amount, unit):
    return oru(at, {}, segment("OBX", {1: 1, 2: "ST", 3: f"{code}^^LN", 5: amount, 6: unit, 11: "F",
                                       14: stamp(at)}))


def test_a_discharge_gives_one_result():
    [result] = results(stay())
    assert (result["status"], result["time"], result["flags"]) == ("complete", iso(3 * DAY), [])
    assert 0.03 < result["probability"] < 0.2
    assert (result["details"]["lace"], result["details"]["lae"]) == (3 + 3 + 2, 3 + 3)
    assert result["details"]["model"].startswith("diabetes-130-")


def test_the_oru_has_its_three_lines():
    text = replay(stay(), form="--hl7")
    assert all(f"|NM|{code}^" in text for code in ("READMISSION", "LACE", "LAE"))


@pytest.mark.parametrize("messages", [
    stay()[:1], stay(["I50.9"]), stay([]), past(1, "E", ["E11.9"]), past(1, "O", ["E11.9"]),
    stay(["E115"], system="I9"), stay(["250.00"], system="LOCAL"),
    stay(["I50.9"]) + stay(["E11.9"], at=50 * DAY, visit="V2")[:1]])
def test_outside_the_cohort(messages):
    assert results(messages) == []


def test_diabetes_in_any_earlier_visit_counts():
    assert last(past(2000, "O", ["E10.9"]) + stay(["I50.9"]))["status"] == "complete"


def test_diabetes_in_a_cancelled_visit_does_not():
    cancel = adt("A11", 4 * DAY, visit=pv1("I40", "I"))
    assert last(past(40, "I", ["E10.9"]) + stay(["I50.9"]) + [cancel])["status"] == "withdrawn"


@pytest.mark.parametrize("disposition, reason", [
    ("20", "died"), ("41", "died"), ("50", "hospice"), ("51", "hospice")])
def test_death_and_hospice_are_not_scored(disposition, reason):
    result = last(stay(fields={36: disposition}))
    assert (result["status"], result["reason"]) == ("not_scored", reason)
    assert "probability" not in result


def test_a_cancelled_discharge_withdraws_it():
    result = last(stay() + [adt("A13", 4 * DAY)])
    assert (result["status"], result["reason"]) == ("withdrawn", "discharge_cancelled")


@pytest.mark.parametrize("kind", ["ADT^A08", "BAR^P01"])
def test_late_coding_gives_or_replaces_the_result(kind):
    coding = message(kind, 9 * DAY, f"EVN||{stamp(9 * DAY)}", pid(), pv1(),
                     *dg1("I50.9", "E11.9"))
    expected = last(stay())["probability"]
    [only] = results(stay([]) + [coding])
    first, second = results(past(900, "O", ["E11.9"]) + stay([]) + [coding])
    assert "uncoded" in first["flags"] and "charlson" not in first["inputs"]
    assert (second["replaces"], second["flags"], second["time"]) == (first["id"], [], iso(3 * DAY))
    assert only["probability"] == second["probability"] == expected


def test_lace_follows_its_chart():
    days = {0.9: 0, 1: 1, 2: 2, 3: 3, 4: 4, 6: 4, 7: 5, 13: 5, 14: 7, 40: 7}
    found = by_patient(stay(["E11.9"], length, who=pid(length), fields={4: "C"}) for length in days)
    for length, points in days.items():
        result = found[str(length)]
        assert (result["details"]["lace"], result["details"]["lae"]) == (points + 1, int(length))
        assert ("stay_out_of_range" in result["flags"]) == (not 1 <= length <= 14)


@pytest.mark.parametrize("codes, index, points", [
    (["E11.9", "E11.22"], 2, 2), (["E11.9", "I21.0", "I22.1", "J44.9"], 3, 3),
    (["E11.9", "I13.2", "N18.5"], 4, 5), (["E11.9", "C50.9", "C78.0"], 7, 5),
    (["E11.9", "K74.6", "K72.9"], 4, 5)])
def test_charlson_counts_each_condition_once(codes, index, points):
    result = last(stay(codes))
    assert (value(result, "charlson"), result["details"]["lace"]) == (index, 6 + points)


def test_every_published_charlson_prefix():
    rows = list(csv.DictReader(public("clinical/charlson.csv").read_text().splitlines()))
    stays, expected = [], {}
    for column, system, diabetes in [("icd9_prefixes", "I9", "249"),
                                     ("icd10_prefixes", "I10", "E09")]:
        prefixes = {prefix for row in rows for prefix in row[column].split()}
        for code in {prefix[:-1] + digit for prefix in prefixes for digit in "0123456789"}:
            held = {row["condition"] for row in rows if code.startswith(tuple(row[column].split()))}
            expected[system + code] = sum(int(row["weight_1987"]) for row in rows
                                          if row["condition"] in held
                                          and row["superseded_by"] not in held)
            stays.append(stay([code, diabetes], who=pid(system + code), system=system))
    assert {who: value(r, "charlson") for who, r in by_patient(stays).items()} == expected


def test_past_visits_are_counted_by_kind_and_age():
    visits = [(366, "I"), (364, "I"), (300, "E"), (184, "E"), (182, "E"), (90, "O"), (20, "I")]
    result = last([m for visit in visits for m in past(*visit)] + stay())
    assert [value(result, name) for name in ("inpatient_stays", "emergency_visits",
                                             "outpatient_visits")] == [2, 3, 1]
    assert (result["details"]["lace"], result["details"]["lae"]) == (8 + 1, 6 + 3)
    assert result["details"]["drivers"][0] == "admissions in the past year (2)"
    assert result["probability"] > last(stay())["probability"]


def test_counts_of_visits_stop_at_50():
    result = last([m for day in range(120, 0, -1) for m in past(day, "O")] + stay())
    assert value(result, "outpatient_visits") == 50


def test_the_emergency_visit_that_led_to_the_stay_is_part_of_it():
    arrival = adt("A04", -4 * HOUR, visit=pv1("E1", "E"))
    result = last([arrival] + stay(days=2.9, fields={4: ""}))
    assert [value(result, name) for name in ("emergency_visits", "acute_admission",
                                             "length_of_stay")] == [0, 1, 3]


def test_history_that_arrives_late_replaces_the_result():
    first, second = results(stay() + past(30, "I"))
    assert second["replaces"] == first["id"] and value(second, "inpatient_stays") == 1
    assert "admissions in the past year (1)" in second["details"]["drivers"]


@pytest.mark.parametrize("config, short", [
    ("", True), ("history_since: 2025-03-11\n", True), ("history_since: 2025-03-10\n", False)])
def test_short_history_is_flagged(config, short):
    assert ("short_history" in last(stay(), config)["flags"]) == short


def test_the_clocks_going_forward_do_not_shorten_a_stay():
    times = {44: "202603281000", 45: "202603301000", 36: "01"}
    discharge = adt("A03", 21 * DAY, *dg1("E11.9"), visit=pv1(fields=times))
    assert value(last([discharge], "timezone: Europe/London\n"), "length_of_stay") == 2


def test_icd9_and_icd10_give_the_same_risk():
    pairs = [("428.0", "I50.9"), ("486", "J18.9"), ("584.9", "N17.9"), ("820.8", "S72.001A"),
             ("162.9", "C34.90"), ("250.13", "E10.10"), ("434.91", "I63.9"), ("682.6", "L03.115")]
    found = by_patient(stay([code, diabetes], who=pid(code), system=system) for pair in pairs
                       for code, diabetes, system in zip(pair, ["250.00", "E11.9"], ["I9", "I10"]))
    assert all(found[old]["probability"] == found[new]["probability"] for old, new in pairs)
    assert len({result["probability"] for result in found.values()}) == len(pairs)


def test_other_spellings_of_codes_give_the_same_risk():
    usual, other = last(stay()), last(stay(fields={4: "1", 10: "med", 14: "07", 36: "1"}))
    assert (other["probability"], other["flags"]) == (usual["probability"], [])


def test_an_unfamiliar_code_counts_as_average_and_is_flagged():
    home, rehab, odd = (last(stay(fields={36: code})) for code in ("01", "62", "ZZ"))
    assert home["probability"] < odd["probability"] < rehab["probability"]
    assert odd["flags"] == ["destination_unknown", "assumed"]
    assert odd["details"]["assumed"] == "discharge"
    assert "discharge destination (rehabilitation)" in rehab["details"]["drivers"]


def test_absent_fields_are_flagged():
    result = last(stay(fields={4: "", 10: "", 14: "", 36: ""}))
    assert result["status"] == "complete" and "acute_admission" not in result["inputs"]
    assert result["flags"] == ["urgency_unknown", "destination_unknown"]


@pytest.mark.parametrize("messages, missing", [
    (stay(who=pid(born="")), "age"), (stay(fields={44: ""})[1:], "length_of_stay")])
def test_it_is_incomplete_without_age_or_length(messages, missing):
    result = last(messages)
    assert (result["status"], result["missing"]) == ("incomplete", [missing])
    assert "probability" not in result


def test_the_highest_glucose_of_the_stay_counts():
    admit, discharge = stay()
    tests = [lab(at, "14749-6", amount, "mmol/L")
             for at, amount in [(60, 7), (120, 18), (180, 9), (4 * DAY, 30)]]
    assert value(last([admit, *tests[:3], discharge, tests[3]]), "glucose") == 18


def test_an_unreadable_test_is_not_a_normal_one():
    assert last(stay() + [lab(60, "4548-4", "clotted", "%")])["details"]["assumed"] == "hba1c"
