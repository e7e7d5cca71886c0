"""The warning of acute kidney injury."""

import json
import random
import statistics

import pytest

from bedside import SITE, aged, creatinine, own, reference, scored, vectors
from daemon import Daemon, wait_until
from faults import preloaded
from messages import adt, iso, message, oru, pick, pid, pv1, replay, standing
from stores import exported
from wards import DAY, HOUR, Hospital, Sent, coded, discharge, now

FLAGS = {"creatinine_high": "high", "creatinine_low": "low", "creatinine_rise": "rise"}


def aki(*messages, **settings):
    return scored(messages, "aki", **settings)


def stages(*messages, **settings):
    """By time, once every message has come."""
    return {result["time"]: result.get("value")
            for result in standing(aki(*messages, **settings)).values()}


def alerts(*messages):
    printed = [Sent(text) for text in replay(messages, json.dumps(SITE), "--hl7").split("\n")
               if text]
    return [(sent.lines.get("AKI"), sent.alert) for sent in printed if sent.score == "AKI"]


def check(cases):
    feed = []
    for number, case in enumerate(cases):
        who = pid(f"P{number}", aged(12 * int(case["age"])))
        earlier = [pair.split(":") for pair in case["earlier"].split()]
        for hours, value in [*sorted(earlier, key=lambda pair: -float(pair[0])),
                             (0, case["creatinine"])]:
            feed.append(creatinine(-round(float(hours) * HOUR), value, who=who,
                                   limits=f"{case['lower_limit']}-{case['upper_limit']}",
                                   visit=pv1(f"V{number}/{hours}", "O")))
    results = [result for result in aki(*feed) if result["time"] == iso(0)]
    for case, result in zip(cases, results, strict=True):
        assert str(result.get("value", "")) == str(case["stage"]), case
        assert [FLAGS[flag] for flag in result["flags"]] == case["flag"].split(), case
        if case["baseline"]:
            assert result["status"] == "complete"
            assert result["inputs"]["creatinine_baseline"]["value"] == float(case["baseline"])
        else:
            assert (result["status"], result["missing"]) == ("incomplete", ["creatinine_baseline"])


def test_every_vector_holds():
    check(vectors("aki"))


def test_seeded_histories_are_staged_as_the_reference_says():
    draw, model, cases = random.Random(14), reference(), []
    hours = [*range(6, 200, 6), *range(400, 8700, 400), 8760, 8761, 9500]
    for _ in range(500):
        usual = draw.choice([30, 60, 100, 240])
        case = {"age": draw.choice([5, 17, 18, 70]), "lower_limit": 25,
                "upper_limit": draw.choice([42, 104]),
                "creatinine": round(usual * draw.uniform(0.7, 3)),
                "earlier": " ".join(f"{before}:{round(usual * draw.uniform(0.8, 1.8))}"
                                    for before in draw.sample(hours, draw.randrange(7)))}
        cases.append(case | model.aki(case))
    check(cases)


def adult_stage(history, at):
    def within(least, most):
        return [value for time, value in history.items() if least < at - time <= most]

    week, year, value = within(0, 7 * DAY), within(7 * DAY, 365 * DAY), history[at]
    if not week and not year:
        return None
    baseline = min(week + [statistics.median(year)] if year else week)
    if 2 * value >= 3 * baseline:
        return 3 if value >= 3 * baseline or value > 354 else 1 + (value >= 2 * baseline)
    return int(value - min(within(0, 2 * DAY), default=value) > 26)


@pytest.mark.parametrize("seed", range(12))
def test_a_year_of_creatinine_in_any_order_ends_with_the_same_stages(seed):
    """Stays, clinics and results that name no visit, with their ADT in any order too."""
    draw, history, feed = random.Random(seed), {}, []
    for number, day in enumerate(sorted(draw.sample(range(-412, -12, 12), 14))):
        kind, start = draw.choice(["I", "I", "O", ""]), day * DAY
        visit = pv1(f"V{number}", kind) if kind else ""
        if kind == "I":
            feed += [adt("A01", start, visit=visit), discharge(start + 9 * DAY, visit=f"V{number}")]
        for hour in draw.sample(range(1, 200), draw.randint(1, 6) if kind == "I" else 1):
            history[start + hour * HOUR] = value = round(70 * draw.lognormvariate(0.2, 0.45))
            feed.append(creatinine(start + hour * HOUR, value, visit=draw.choice([visit, ""]),
                                   sent=draw.choice([None, 0])))
    expected = {iso(at): adult_stage(history, at) for at in history}
    assert len(set(expected.values())) >= 4
    for _ in range(4):
        assert stages(*feed) == expected
        assert len(standing(aki(*feed))) == len(history)
        draw.shuffle(feed)


def test_a_corrected_or_deleted_baseline_corrects_a_later_visit():
    feed = [creatinine(-90 * DAY, 190, visit=pv1("V0", "O")), creatinine(0, 200)]
    for change, stage in [({"value": 90, "status": "C"}, 2), ({"value": 190, "status": "W"}, None)]:
        late = creatinine(-90 * DAY, **change, visit=pv1("V0", "O"), sent=10)
        assert (stages(*feed)[iso(0)], stages(*feed, late)[iso(0)]) == (0, stage)


def test_merged_patients_share_a_baseline_until_the_merge_is_undone():
    feed = [adt("A04", -90 * DAY, **own(1)), creatinine(-90 * DAY, 80, **own(1)),
            adt("A01", 0, **own(2)), creatinine(0, 250, **own(2))]
    for survivor, retired in [(1, 2), (2, 1)]:
        merge = message("ADT^A40", 10, pid(f"P{survivor}"), f"MRG|P{retired}^^^GENERAL^MR")
        undo = message("ADT^A37", 20, pid("P1"), pid("P2"))
        assert [stages(*feed, *more)[iso(0)] for more in ([], [merge], [merge, undo])] == [
            None, 3, None]


def test_units_can_differ_from_one_result_to_the_next():
    assert stages(creatinine(0, "0.9", "mg/dL"), creatinine(DAY, "1.2", "mg/dL"),
                  creatinine(2 * DAY, "159.12"), creatinine(3 * DAY, "0.24", "mmol/L")) == {
        iso(0): None, iso(DAY): 1, iso(2 * DAY): 2, iso(3 * DAY): 3}


@pytest.mark.parametrize("value, unit", [("18", "mg/L"), ("1.8", "mg%")])
def test_other_units_of_mass(value, unit):
    result = aki(creatinine(0, "0.9", "mg/dL"), creatinine(DAY, value, unit))[-1]
    assert (result["value"], result["inputs"]["creatinine"]["value"]) == (2, 159.12)


def test_a_baseline_under_the_laboratory_s_limit_is_doubtful():
    assert aki(creatinine(0, "<20"), creatinine(DAY, 29))[-1]["flags"] == ["baseline_doubtful"]


def test_a_creatinine_that_cannot_be_read_is_never_no_warning():
    results = aki(creatinine(0, 80), creatinine(DAY, 9, "mg/24h"), creatinine(2 * DAY, 85))
    assert pick(results[1:], "status", "value", "flags") == [
        ("incomplete", None, []), ("complete", 0, ["baseline_doubtful"])]


@pytest.mark.parametrize("value, expected", [(">1500", (3, None)), (">130", (1, 3)),
                                             ("<20", (0, None))])
def test_a_limit_gives_what_it_can(value, expected):
    assert pick(aki(creatinine(0, 80), creatinine(DAY, value))[1:], "value", "value_max") == [
        expected]


def test_a_child_s_upper_limit_comes_from_the_laboratory_or_the_site():
    def stage(value=130, unit="umol/L", limits="", born=aged(72), **settings):
        who = pid(born=born)
        result = aki(creatinine(-9 * DAY, 80, who=who), creatinine(0, value, unit, limits, who=who),
                     **settings)[-1]
        return result["value"], result.get("value_max"), result["missing"]

    table = {"reference_intervals": [{"under_age": 5, "high": 60}, {"sex": "M", "high": 60},
                                     {"under_age": 9, "low": 25, "high": 42}]}
    assert stage() == stage(limits="42") == (1, 3, ["creatinine_upper_limit"])
    assert stage(limits="<42") == stage(1.47, "mg/dL", "(0.3 - 0.48)") == (3, None, [])
    assert (stage(aki=table), stage(limits="30-60", aki=table)) == ((3, None, []), (1, None, []))
    assert stage(limits="25-42", born="") == (1, 3, ["age"])


def test_a_high_creatinine_with_no_baseline_is_flagged_with_no_stage():
    assert alerts(creatinine(0, 900), creatinine(0, 80, **own(2))) == [(None, "A"), (None, "")]


def test_a_result_that_comes_after_the_patient_has_gone_home_alerts():
    feed = [creatinine(-90 * DAY, 80, visit=""), adt("A01", 0), discharge(60)]
    assert alerts(*feed, creatinine(30, 250, sent=5 * HOUR))[-1] == ("3", "HH")
    assert alerts(*feed, creatinine(30, 250, sent=8 * DAY))[-1] == ("3", "")


def test_an_old_stage_is_history_once_any_visit_has_a_later_creatinine():
    feed = [creatinine(-90 * DAY, 80, visit=pv1("V0", "O")), creatinine(0, 85)]
    assert alerts(*feed, creatinine(-5 * DAY, 170, visit=pv1("V2", "O"), sent=9))[2] == ("2", "")


def test_first_results_are_not_called_a_broken_feed(tmp_path):
    with Hospital(tmp_path, {"scores": ["news2", "aki"]}) as hospital:
        sent = hospital.feed(*(creatinine(now() - 9, 80, **own(number)) for number in range(40)),
                             creatinine(now() - 5, 165, **own(0)))
        status = json.loads(hospital.daemon.acuity("status", "--json").stdout)
    assert status["problems"] == [] and "baseline" in sent[0].lines["AKI_PARTIAL"]
    assert (sent[-1].alert, sent[-1].lines) == ("H", {
        "AKI": "2", "AKI_BAND": "stage-2", "AKI_CREATININE": "165", "AKI_BASELINE": "80",
        "AKI_RATIO": "2.06"})


@pytest.mark.parametrize("number", ["V1", "V2"])
def test_retention_keeps_the_baseline(tmp_path, number):
    """The later creatinine may name the old visit, as a laboratory's often does."""
    with Daemon(tmp_path, {"retention": {"messages_days": 30, "results_days": 30}}) as daemon:
        daemon.feed([adt("A01", 0), creatinine(5, 80), discharge(10)])
    daemon.env = preloaded(AHEAD=100 * DAY * 60)
    with daemon:
        daemon.feed([adt("A01", 100 * DAY, **own(2))])
        daemon.reload({"retention": {"messages_days": 31, "results_days": 31}})
        daemon.wait_for_log("messages deleted by retention")
        wait_until(lambda: not exported(daemon, "--patient", "1001"))
    with daemon:
        daemon.feed([creatinine(100 * DAY, 170, visit=pv1(number, "O"))])
        assert pick(exported(daemon, "--patient", "1001"), "score", "value", "flags") == [
            ("aki", 2, [])]


def test_a_mended_mapping_finds_the_baseline(tmp_path):
    at = now()
    feed = [adt("A01", at - 3 * DAY), oru(at - 2 * DAY, {}, coded("CREA^^L", 80, "umol/L")),
            creatinine(at - 5, 250)]
    with Hospital(tmp_path, {"scores": ["news2", "aki"]}) as hospital:
        first, = hospital.feed(*feed)
        hospital.mend(mapping={"observations": [{"code": "CREA", "concept": "creatinine"}]})
        wait_until(lambda: len(hospital.received()) > 1)
        assert [(sent.chain, sent.lines["AKI"], sent.alert) for sent in hospital.feed()[1:]] == [
            (first.chain, "3", "HH")]
