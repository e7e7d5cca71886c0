"""The maternity chart, and the two examples of a site's own."""

import random

import pytest

from bedside import (CHARTS, MOTHER, SITE, TEENAGER, aged, charted, gave_birth, own, reference,
                     scored, vectors)
from messages import adt, iso, oru, pick, pid, pv1, stamp, standing
from pagers import rehearsed
from wards import DAY, HOUR, SICK, Hospital, coded, discharge, now

BORN = "19950412"
HER = pid(born=BORN)
PREGNANT = {"pregnant": "yes"}


def observed(at, changes=None, *more, **options):
    return charted(at, MOTHER | (changes or {}), *more, **{"who": HER} | options)


def charts_in_use(*messages, **settings):
    """The scores that have figures at each time, in the end."""
    return [(result["time"], result["score"], result["value"])
            for result in sorted(standing(scored(messages, **settings)).values(),
                                 key=lambda result: result["time"])
            if "value" in result and result["score"] in ("news2", "maternity", "pews")]


def check(cases):
    signs = ("resp_rate", "spo2", "temperature", "pulse", "systolic_bp", "diastolic_bp")
    feed = []
    for number, case in enumerate(cases):
        values = {name: case[name] for name in signs} | {"nurse": case["concern"]}
        hours = case["hours_since_birth"]
        feed.append(charted(0, values | (PREGNANT if hours == "" else {}),
                            hours != "" and gave_birth(-round(float(hours) * HOUR)),
                            **own(number, BORN)))
    for case, result in zip(cases, scored(feed, "maternity"), strict=True):
        assert (result["status"], result["value"], result["band"]) == (
            "complete", int(case["total"]), case["level"]), case


def test_every_vector_holds():
    check(vectors("maternity"))


def test_seeded_mothers_are_scored_as_the_reference_says():
    draw, model = random.Random(14), reference()
    cases = [{"hours_since_birth": draw.choice(["", draw.randrange(960) / 10]),
              "resp_rate": draw.randint(5, 28), "spo2": draw.randint(90, 100),
              "temperature": draw.randint(353, 378) / 10, "pulse": draw.randint(45, 130),
              "systolic_bp": draw.randint(88, 150), "diastolic_bp": draw.randint(50, 100),
              "concern": draw.randrange(2)} for _ in range(600)]
    check([case | model.maternity(case) for case in cases])


def check_examples(cases):
    feed = [oru(0, {name: case[name] for name in ("systolic_bp", "pulse", "resp_rate",
                                                  "temperature", "gcs")}
                | {"consciousness": case["avpu"]}, **own(number))
            for number, case in enumerate(cases)]
    for name in ("subbe_mews", "qsofa"):
        results = scored(feed, name, charts=[str(CHARTS / f"{name}.yaml")])
        assert pick(results, "status", "value") == [("complete", int(case[name])) for case in cases]


def test_every_vector_of_the_examples_holds():
    check_examples(vectors("adult"))


def test_seeded_adults_are_scored_on_the_examples_as_the_reference_says():
    draw, model = random.Random(14), reference()
    levels = [("A", 15), ("A", 15), ("A", 14), ("V", 12), ("P", 7), ("U", 3)]
    cases = [{"systolic_bp": draw.randint(60, 210), "pulse": draw.randint(35, 140),
              "resp_rate": draw.randint(6, 33), "temperature": draw.randint(345, 390) / 10,
              "paco2": 40, "wbc": 8, "bands": 0} | dict(zip(("avpu", "gcs"), draw.choice(levels)))
             for _ in range(500)]
    check_examples([case | model.adult(case) for case in cases])


@pytest.mark.parametrize("changes, expected", [
    ({"systolic_bp": 170, "diastolic_bp": 115}, (4, "low-medium")),
    ({"systolic_bp": 170, "diastolic_bp": 115, "nurse": "yes", "consciousness": "V"},
     (4, "medium")),
    ({"on_oxygen": "2L NC"}, (0, "low-medium")),
    ({"systolic_bp": 170, "nurse": "yes"}, (2, "low-medium")),
    ({"diastolic_bp": None}, (0, "incomplete")),
])
def test_a_set_in_pregnancy(changes, expected):
    assert pick(scored([observed(0, PREGNANT | changes)], "maternity"), "value", "band") == [
        expected]


def test_a_pregnancy_in_mid_stay_changes_the_chart_at_once():
    high = {"systolic_bp": 160, "diastolic_bp": 110}
    assert charts_in_use(observed(0, high), oru(20, PREGNANT, who=HER), observed(120)) == [
        (iso(0), "news2", 0), (iso(20), "maternity", 4), (iso(120), "maternity", 0)]


def test_news2_takes_over_when_the_postnatal_period_ends():
    end, fast = 60 + 28 * DAY, {"pulse": 110}
    feed = [observed(0, PREGNANT | fast), observed(90, fast, gave_birth(60)),
            *(observed(at, fast) for at in (60 + 48 * HOUR, end - 1, end, end + HOUR))]
    assert charts_in_use(*feed) == [
        (iso(0), "maternity", 0), (iso(90), "maternity", 0), (iso(60 + 48 * HOUR), "maternity", 2),
        (iso(end - 1), "maternity", 2), (iso(end), "news2", 1), (iso(end + HOUR), "news2", 1)]
    assert pick(scored(feed, "maternity")[-1:], "time", "reason") == [(iso(end), "chart_changed")]


def test_a_site_sets_the_postnatal_period(tmp_path):
    path = tmp_path / "maternity.yaml"
    path.write_text((CHARTS / path.name).read_text().replace("_days: 28", "_days: 42"))
    feed = [observed(0, {}, gave_birth(-30 * DAY))]
    assert charts_in_use(*feed) == [(iso(0), "news2", 0)]
    assert charts_in_use(*feed, charts=[str(path)]) == [(iso(0), "maternity", 0)]


def test_with_no_maternity_chart_news2_resumes_at_the_birth():
    assert charts_in_use(observed(0, PREGNANT), observed(90, {}, gave_birth(60)), charts=[]) == [
        (iso(90), "news2", 0)]


def test_a_mother_who_comes_back_is_still_on_the_chart():
    birth = [adt("A01", 0, who=HER), oru(90, {}, gave_birth(60), who=HER), discharge(DAY, who=HER)]
    back = [adt("A01", 9 * DAY, who=HER, visit=pv1("V2")),
            observed(9 * DAY, {"pulse": 110}, visit=pv1("V2"))]
    assert charts_in_use(*birth, *back) == [(iso(9 * DAY), "maternity", 2)]
    assert (iso(9 * DAY), "maternity", 2) in charts_in_use(*back, *birth)


def test_a_birth_that_is_entered_late_corrects_the_sets_since():
    assert charts_in_use(observed(0, PREGNANT), observed(3 * DAY, {"pulse": 110}),
                         oru(3 * DAY + 90, {}, gave_birth(60), who=HER))[-1][1:] == ("maternity", 2)


def test_a_birth_that_is_repeated_with_each_set_replaces_nothing():
    results = scored([observed(at, PREGNANT, gave_birth(-60)) for at in range(0, 600, 120)])
    assert pick(results, "replaces") == [None] * 10


@pytest.mark.parametrize("birth", [30 * DAY, -700 * DAY])
def test_an_expected_date_or_an_earlier_child_does_not_end_a_pregnancy(birth):
    fast = {"pulse": 110}
    assert charts_in_use(observed(0, PREGNANT | fast, gave_birth(birth)),
                         observed(20 * DAY, fast), observed(40 * DAY, fast)) == [
        (iso(at), "maternity", 0) for at in (0, 20 * DAY, 40 * DAY)]


def test_an_unreadable_time_of_birth_leaves_a_range():
    result, = scored([observed(0, PREGNANT | {"pulse": 110}, coded("93857-1^^LN", "Tuesday"))],
                     "maternity")
    assert pick([result], "value", "value_max", "missing") == [(0, 2, ["delivery_time"])]


def test_the_time_of_birth_can_come_from_a_field():
    mapping = {"fields": {"delivery_time": {"from": "ZOB-1"}}}
    assert charts_in_use(adt("A08", 0, f"ZOB|{stamp(-3 * DAY)}", who=HER),
                         observed(10, {"pulse": 110}), mapping=mapping) == [
        (iso(10), "maternity", 2)]


def test_a_baby_is_not_taken_for_her_mother():
    results = scored([observed(0, PREGNANT, gave_birth(-60), who=pid(born=aged(0)))])
    assert pick(results, "score") == ["news2", "pews"]


def test_a_pregnant_child_is_on_both_charts():
    feed = [charted(0, TEENAGER | PREGNANT | {"diastolic_bp": 70}, who=pid(born=aged(180)))]
    assert charts_in_use(*feed) == [(iso(0), "pews", 0), (iso(0), "maternity", 0)]


@pytest.mark.parametrize("scores, expected", [
    (["news2"], [("NEWS2", "A")]), (["news2", "maternity"], [("MATERNITY", "HH")])])
def test_every_destination_hears_of_a_sick_mother(tmp_path, scores, expected):
    with Hospital(tmp_path, {"scores": scores}, **SITE) as hospital:
        sent = hospital.feed(observed(now() - 5, SICK | {"diastolic_bp": 50, "on_oxygen": None},
                                      gave_birth(now() - 9 * DAY)))
    assert [(result.score, result.alert) for result in sent] == expected


def test_an_unknown_woman_with_a_placeholder_birth_date_is_on_the_chart():
    names = {"who": pid(born=aged(0)), "visit": pv1("E1", "E", "ED")}
    assert (iso(5), "maternity", 0) in charts_in_use(adt("A04", 0, **names),
                                                     observed(5, PREGNANT, **names))


PRE_ECLAMPSIA = {"systolic_bp": 170, "diastolic_bp": 115}  # NEWS2 gives it no points


@pytest.mark.parametrize("story", [
    [(0, PREGNANT | MOTHER | PRE_ECLAMPSIA)], [(0, PREGNANT), (5, {"diastolic_bp": 115})],
    [(0, MOTHER | PRE_ECLAMPSIA), (5, PREGNANT)], [(0, MOTHER | PRE_ECLAMPSIA), (0, PREGNANT)]],
    ids=["a set", "a sign that NEWS2 lacks", "pregnancy recorded later", "or in a later row"])
def test_a_destination_with_only_news2_hears_what_the_maternity_chart_finds(tmp_path, story):
    start = now() - 10
    feed = [charted(start + at, values, who=HER) for at, values in story]
    with Hospital(tmp_path, {"scores": ["news2"]}, **SITE) as hospital:
        last = hospital.feed(*feed)[-1]
    assert (last.total, last.alert) == (None, "A") and "NEWS2_NOT_SCORED" in last.lines
    for scores, paged in (["news2"], "news2"), (["news2", "maternity"], "maternity"):
        assert pick(rehearsed(tmp_path, feed, "--list", pagers=[{"scores": scores}], **SITE),
                    "score", "alert") == [(paged, "new")]


def first_stay(*more):
    return [adt("A01", 0, who=HER), oru(10, PREGNANT, who=HER), *more, discharge(DAY, who=HER)]


def return_on(day, changes=None):
    return [adt("A01", day * DAY, who=HER, visit=pv1("V2")),
            observed(day * DAY, PRE_ECLAMPSIA | (changes or {}), visit=pv1("V2"))]


@pytest.mark.parametrize("first, second, chart", [
    (first_stay(), return_on(14), "maternity"), (first_stay(), return_on(294), "maternity"),
    (first_stay(), return_on(295), "news2"),
    (first_stay(), return_on(14, {"pregnant": "unknown"}), "maternity"),
    (first_stay(), return_on(14, {"pregnant": "no"}), "news2"),
    (first_stay(oru(20, {"pregnant": "no"}, who=HER)), return_on(14), "news2"),
    (first_stay(oru(90, {}, gave_birth(60), who=HER)), return_on(40), "news2"),
    (first_stay(oru(90, {}, gave_birth(-700 * DAY), who=HER)), return_on(40), "maternity")])
def test_a_pregnancy_is_carried_past_a_discharge_until_it_ends(first, second, chart):
    assert [name for _, name, _ in charts_in_use(*first, *second)] == [chart]
    assert chart in [name for _, name, _ in charts_in_use(*second, *first)]


def test_a_carried_pregnancy_is_flagged_and_leaves_nobody_without_a_chart():
    feed = first_stay() + return_on(14)
    assert pick(scored(feed, "maternity"), "value", "flags") == [(4, ["pregnancy_carried"])]
    assert pick(scored(feed, "news2", charts=[]), "value", "flags") == [(0, ["pregnancy_carried"])]


def paged(tmp_path, feed, scores, **alerts):
    pager = {"scores": scores, "alerts": {"overdue": False} | alerts}
    return pick(rehearsed(tmp_path, feed, "--list", pagers=[pager], **SITE), "score", "alert")


@pytest.mark.parametrize("signs", [{"systolic_bp": 89}, {"systolic_bp": 225},
                                   {"systolic_bp": 105, "pulse": 112, "on_oxygen": "15L"}])
def test_a_pregnancy_that_may_have_ended_silences_no_news2(tmp_path, signs):
    """Each is medium or high on NEWS2, and below medium on the maternity chart."""
    feed = [*first_stay(), *return_on(200, MOTHER | signs | {"resp_rate": 21}),
            observed(200 * DAY + 30, visit=pv1("V2"))]
    assert paged(tmp_path, feed, ["news2", "maternity"], **{"from": "medium"}) == [
        ("news2", "new"), ("news2", "cleared")]


@pytest.mark.parametrize("scores, expected", [(["news2"], [("news2", "new")]),
                                              (["news2", "maternity"], [])])
def test_a_carried_pregnancy_s_chart_is_heard_beside_news2(tmp_path, scores, expected):
    """NEWS2 is low-medium, and so is the maternity chart."""
    feed = first_stay() + return_on(14, {"systolic_bp": 225})
    assert paged(tmp_path, feed, scores, **{"from": "high"}) == expected


def test_a_mild_notice_does_not_hide_a_grave_one(tmp_path):
    mild, grave = {"systolic_bp": 146}, {"systolic_bp": 85, "pulse": 135, "resp_rate": 30}
    feed = [observed(0, PREGNANT | mild), observed(10, mild), observed(20, grave),
            observed(30, grave), observed(40, mild), observed(50, grave)]
    assert paged(tmp_path, feed, ["news2"]) == [
        ("news2", kind) for kind in ("new", "worse", "worse")]
