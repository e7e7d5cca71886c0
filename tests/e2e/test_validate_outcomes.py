"""`acuity validate feed`: which results count, and with what outcome."""

import pytest
from messages import NORMAL, adt, oru, pid, pv1, segment, stamp
from test_covid import BLOODS, labs, positive
from test_readmission import dg1, stay
from validation import (DAY, HOUR, ILL, MUCH_LATER, attendance, ed, fate, moves, run, triaged,
                        validate)


def leaves(disposition, at=3 * HOUR, **more):
    return adt("A03", at, visit=ed({36: disposition}), **more)


def dies(at):
    return adt("A31", at, who=pid(fields={29: stamp(at), 30: "Y"}), visit=None)


def merge(trigger, at, prior, **more):
    return adt(trigger, at, who=more.get("who", pid()) + "\r" + segment("MRG", prior),
               visit=more.get("visit"))


@pytest.mark.parametrize("then, expected", [
    ([leaves("01")], "no"),
    ([leaves("03")], "no"),
    ([leaves("")], "no"),
    ([leaves("09")], "yes"),
    ([leaves("20")], "yes"),
    ([leaves("", who=pid(fields={29: stamp(170), 30: "Y"}))], "yes"),
    ([adt("A06", 180)], "yes"),
    ([leaves(""), adt("A01", 8 * HOUR, visit=pv1("V2"))], "yes"),
    ([leaves("01"), adt("A01", 10 * HOUR, visit=pv1("V2"))], "no"),
    ([adt("A06", 100), adt("A11", 110, visit=ed()), leaves("01")], "no"),
    ([adt("A01", 100, visit=pv1("V2")), adt("A11", 110, visit=pv1("V2")), leaves("01")], "no"),
    ([leaves("01"), adt("A13", 190, visit=ed()), adt("A06", 200)], "yes"),
    ([adt("A01", 100, who=pid("2002"), visit=pv1("V2")),
      merge("A40", 120, {1: "1001^^^GENERAL^MR"}, who=pid("2002"))], "yes"),
    ([adt("A01", 100, visit=pv1("V2")), merge("A42", 120, {1: "1001^^^GENERAL^MR", 5: "V1"},
                                              visit=pv1("V2"))], "yes"),
    ([merge("A50", 60, {1: "1001^^^GENERAL^MR", 5: "V1"}, visit=ed(number="V9")),
      adt("A06", 180, visit=pv1("V9"))], "yes"),
    ([leaves("07")], "left_before_decision"),
    ([leaves("02")], "transferred"),
    ([], "no_decision"),
], ids=range(18))
def test_admission(then, expected):
    assert fate("gaps", triaged() + then) == {expected: 1}


def test_a_patient_who_is_still_waiting_is_left_out():
    assert fate("gaps", triaged(), end="") == {"follow_up_not_over": 1}


@pytest.mark.parametrize("lag, ended_before, expected", [
    (0, 0, "no"), (20, 20, "no"), (20, 10, "follow_up_not_over")])
def test_no_disposition_waits_only_as_long_as_admissions_take(lag, ended_before, expected):
    other, end = pid("2002"), 3 * HOUR + lag
    messages = [*triaged(), *triaged(who=other, visit=ed(number="V2")), leaves(""),
                adt("A03", end - ended_before, who=other, visit=ed(number="V2")),
                adt("A01", end, visit=pv1("V3"))]
    assert fate("gaps", messages, end="") == {"yes": 1, expected: 1}


def test_a_short_feed_is_not_said_to_have_lost_its_results():
    messages = [*triaged(), leaves("02")]
    for n in range(19):
        messages += triaged(who=pid(f"P{n}"), visit=ed(number=f"W{n}"))
    text = validate(messages)["scores"]["gaps"]["verdict"]["text"]
    assert "Follow-up is not over for most results" in text and "left out" not in text


def test_a_cancelled_visit_counts_nowhere():
    cancelled = [*triaged(), adt("A11", 30, visit=ed())]
    assert fate("gaps", cancelled + attendance(1, True)) == {"yes": 1}


def test_triage_that_arrives_after_the_decision_is_left_out():
    arrival, triage = triaged()
    for decision in adt("A06", 30), leaves("01", 30):
        assert fate("gaps", [arrival, decision, triage]) == {"after_outcome": 1}


@pytest.mark.parametrize("days, trigger, visit, expected", [
    (27, "A01", pv1("V2"), "yes"), (29, "A01", pv1("V2"), "no"), (5, "A04", ed(number="V2"), "no")])
def test_return_within_28_days(days, trigger, visit, expected):
    back = adt(trigger, days * DAY, visit=visit)
    assert fate("gaps_return", [*triaged(), leaves("01"), back]) == {expected: 1}


def test_only_those_sent_home_can_return():
    assert fate("gaps_return", [*triaged(), adt("A06", 180)]) == {}


DEAD_THAT_DAY = pid(fields={29: stamp(0)[:8], 30: "Y"})


@pytest.mark.parametrize("then, expected", [
    ([], {"no": 1}),
    ([moves("ICU", 25 * HOUR)], {"yes": 1}),
    ([moves("icu", 25 * HOUR + 1)], {"no": 1}),
    ([moves("W5", 2 * HOUR)], {"no": 1}),
    ([moves("ICU", 2 * HOUR), moves("W4", 3 * HOUR, "A12")], {"no": 1}),
    ([moves("W5", 9 * HOUR), moves("ICU", 2 * HOUR)], {"yes": 1}),
    ([moves("ICU", 2 * HOUR, "A08")], {"yes": 1}),
    ([moves("ICU", 2 * HOUR), oru(3 * HOUR, ILL), moves("W4", 3 * DAY), oru(4 * DAY, NORMAL)],
     {"yes": 1, "in_intensive_care": 1, "no": 1}),
    ([adt("A03", 5 * HOUR), adt("A01", 20 * HOUR, visit=pv1("V2", ward="ICU"))], {"yes": 1}),
    ([adt("A03", 5 * HOUR, visit=pv1(fields={36: "20"}))], {"yes": 1}),
    ([adt("A03", 5 * HOUR, visit=pv1(fields={36: "20"})), adt("A13", 6 * HOUR)], {"no": 1}),
    ([adt("A31", 9 * DAY, who=pid(fields={29: stamp(9 * HOUR), 30: "Y"}), visit=None)], {"yes": 1}),
    ([adt("A08", 5 * HOUR, who=DEAD_THAT_DAY)], {"yes": 1}),
    ([adt("A03", 5 * HOUR, visit=pv1(fields={36: "02"}))], {"transferred": 1}),
    ([oru(HOUR, ILL, status="D", sent=2 * HOUR), moves("ICU", 3 * HOUR)], {"withdrawn": 1}),
    ([moves("ICU", 3 * HOUR), oru(HOUR, ILL, status="D", sent=4 * HOUR)], {"yes": 1}),
    ([moves("ICU", 3 * HOUR), oru(170, ILL, sent=4 * HOUR)], {"yes": 1, "after_outcome": 1}),
    ([oru(170, ILL, sent=3 * DAY)], {"no": 1, "after_outcome": 1}),
    ([adt("A01", 2 * HOUR, who=pid("2002"), visit=pv1(ward="W4")),
      merge("A40", 3 * HOUR, {1: "1001^^^GENERAL^MR"}, who=pid("2002")),
      moves("ICU", 4 * HOUR, who=pid("2002"))], {"yes": 1}),
], ids=range(19))
def test_deterioration_within_24_hours(then, expected):
    assert fate("news2", [adt("A01", 0), oru(HOUR, ILL), *then]) == expected


def test_a_result_that_came_before_its_visit_counts_once():
    early = oru(HOUR, ILL, visit=None)
    assert fate("news2", [early, adt("A01", 0), moves("ICU", 2 * HOUR)]) == {"yes": 1}


def test_an_early_event_does_not_end_follow_up():
    messages = [adt("A01", 0), oru(HOUR, ILL), moves("ICU", 2 * HOUR)]
    assert fate("news2", messages, end="") == {"follow_up_not_over": 1}
    assert fate("news2", messages, "--until", "2026-03-10") == {"follow_up_not_over": 1}
    assert fate("news2", [*messages, oru(2 * DAY, ILL)], "--since", "2026-03-11") == {
        "in_intensive_care": 1}


def test_one_mistyped_year_does_not_end_follow_up():
    others = [adt("A28", HOUR + n, who=pid(f"P{n}"), visit=None) for n in range(20)]
    assert fate("news2", [adt("A01", 0), oru(HOUR, ILL), MUCH_LATER, *others], end="") == {
        "follow_up_not_over": 1}


def covid_case(bloods_at=HOUR):
    return [adt("A01", 0), positive(who=pid()), oru(30, NORMAL), labs(bloods_at, BLOODS, pid())]


@pytest.mark.parametrize("day, by_3, by_14",
                         [(2, "yes", "yes"), (4, "no", "yes"), (15, "no", "no")])
def test_covid_horizons(day, by_3, by_14):
    messages = [*covid_case(), moves("ICU", day * DAY)]
    assert fate("covid_3d", messages) == {by_3: 1} and fate("covid_14d", messages) == {by_14: 1}


def test_bloods_taken_in_intensive_care_are_not_used_even_if_the_transfer_is_told_late():
    messages = [*covid_case(20 * HOUR), moves("ICU", 10 * HOUR)]
    assert fate("covid_3d", messages) == {"yes": 1}
    assert fate("covid_14d", messages) == {"no_value": 1}


@pytest.mark.parametrize("then, expected", [
    ([], "no"),
    ([adt("A01", 33 * DAY, visit=pv1("V2"))], "yes"),
    ([adt("A01", 33 * DAY + 1, visit=pv1("V2"))], "no"),
    ([adt("A01", 9 * DAY, visit=pv1("V2")), adt("A11", 10 * DAY, visit=pv1("V2"))], "no"),
    ([adt("A13", 4 * DAY)], "withdrawn"),
    ([dies(20 * DAY)], "died_first"),
    ([dies(34 * DAY)], "no"),
    ([adt("A01", 9 * DAY, visit=pv1("V2")), dies(20 * DAY)], "yes"),
])
def test_readmission_within_30_days(then, expected):
    assert fate("readmission", stay() + then) == {expected: 1}


def test_a_return_from_another_hospital_is_no_readmission():
    back = adt("A01", 9 * DAY, visit=pv1("V2"))
    assert fate("readmission", [*stay(fields={36: "02"}), back]) == {"transferred": 1}


def test_one_who_dies_at_home_is_not_counted_as_never_returning():
    assert fate("gaps_return", [*triaged(), leaves("01"), dies(5 * DAY)]) == {"died_first": 1}


def test_diabetes_that_is_coded_after_the_readmission_is_left_out():
    coding, back = adt("A08", 6 * DAY, *dg1("E11.9")), adt("A01", 5 * DAY, visit=pv1("V2"))
    assert fate("readmission", [*stay(["I50.9"]), back, coding]) == {"after_outcome": 1}
    assert fate("readmission", [*stay(["I50.9"]), coding, back]) == {"yes": 1}


def test_outcomes_from_a_file(tmp_path):
    messages = [message for n in range(5)
                for message in stay(visit=f"V{min(n, 3)}", who=pid(f"P{n}"))]
    (tmp_path / "known.csv").write_text("Visit;Readmitted_30d\nV0;1\nV1;0\nV3;1\n")
    assert fate("readmission", messages, "--outcomes", tmp_path / "known.csv", end="") == {
        "yes": 1, "no": 1, "not_in_outcomes": 1, "ambiguous_visit": 2}
    assert "outcome of readmission, not of gaps" in run(
        messages, "--outcomes", tmp_path / "known.csv", "--score", "gaps", status=1).stderr


@pytest.mark.parametrize("in_time, auc", [(True, 1), (False, 0.5)])
def test_a_correction_counts_only_if_it_came_before_the_outcome(in_time, auc):
    messages = []
    for n in range(20):
        *before, decision = attendance(n, n % 2)
        correction = oru(n * 5 * HOUR + 5, {"triage_category": 1 if n % 2 else 5}, status="C",
                         who=pid(f"MRN{n}X"), visit=ed(number=f"VISIT{n}X"))
        messages += before + ([correction, decision] if in_time else [decision, correction])
    assert validate(messages)["scores"]["gaps"]["all"]["auc"]["estimate"] == auc
