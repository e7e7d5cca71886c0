"""`acuity validate feed`: which results count, with what outcome, and what is made of them."""

import csv
import json
import re
import tempfile
from pathlib import Path

import ktas
import numpy as np
import pytest
import statsmodels.api as sm
from daemon import Daemon
from messages import NORMAL, adt, oru, pid, pv1, score, segment, stamp
from programs import acuity, json_lines
from pytest import approx
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from test_covid import BLOODS, labs, positive
from test_readmission import dg1, stay

HOUR, DAY = 60, 24 * 60
CONFIG = ktas.CONFIG | {"intensive_care_wards": ["ICU"]}
ILL = NORMAL | {"resp_rate": 26, "pulse": 135, "spo2": 92}  # NEWS2 8
MUCH_LATER = adt("A28", 400 * DAY, who=pid("LAST"), visit=None)


def run(messages, *options, config=CONFIG, status=0):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "acuityd.yaml")
        path.write_text(json.dumps(config))
        return acuity("validate", "feed", "--bootstrap", 0, "--config", path, *options, "-",
                      stdin="".join(messages).encode(), status=status)


def validate(messages, *options, **more):
    return json.loads(run(messages, "--json", *options, **more).stdout)


def fate(name, messages, *options, end=MUCH_LATER):
    """How many results were followed by the outcome, were not, or were left out and why."""
    found = validate([*messages, end], *options)["scores"].get(name)
    if not found:
        return {}
    counts = {"yes": found["all"]["events"], "no": found["all"]["rows"] - found["all"]["events"]}
    counts |= {reason: tally["results"] for reason, tally in found["left_out"].items()}
    return {name: count for name, count in counts.items() if count}


def ed(fields=None, number="V1"):
    return pv1(number, "E", "ED", fields)


def triaged(at=0, who=pid(), category=3, vitals=NORMAL, visit=ed()):
    return [adt("A04", at, segment("PV2", {38: "O"}), who=who, visit=visit),
            oru(at + 5, vitals | {"triage_category": category}, who=who, visit=visit)]


def leaves(disposition, at=3 * HOUR, **more):
    return adt("A03", at, visit=ed({36: disposition}), **more)


def moves(ward, at, trigger="A02", **more):
    return adt(trigger, at, visit=pv1(ward=ward), **more)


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


def attendance(n, admitted, sex="F", ward="ED", category=3, born="19580412", vitals=NORMAL):
    who, at, visit = pid(f"MRN{n}X", born, fields={8: sex}), n * 5 * HOUR, f"VISIT{n}X"
    decision = (adt("A06", at + HOUR, who=who, visit=pv1(visit)) if admitted else
                adt("A03", at + HOUR, who=who, visit=pv1(visit, "E", ward, {36: "01"})))
    return [*triaged(at, who, category, vitals, pv1(visit, "E", ward)), decision]


@pytest.mark.parametrize("in_time, auc", [(True, 1), (False, 0.5)])
def test_a_correction_counts_only_if_it_came_before_the_outcome(in_time, auc):
    messages = []
    for n in range(20):
        *before, decision = attendance(n, n % 2)
        correction = oru(n * 5 * HOUR + 5, {"triage_category": 1 if n % 2 else 5}, status="C",
                         who=pid(f"MRN{n}X"), visit=ed(number=f"VISIT{n}X"))
        messages += before + ([correction, decision] if in_time else [decision, correction])
    assert validate(messages)["scores"]["gaps"]["all"]["auc"]["estimate"] == auc


def department(visits=500, seed=1):
    """An invented department. Its unit <b>A&E admits more than the others, and two are tiny."""
    random = np.random.default_rng(seed)
    messages, rows = [], []
    for n in range(visits):
        decade, category = int(random.integers(2, 10)), int(random.integers(1, 6))
        ward = {7: "TINY1", 8: "TINY2"}.get(n % 100) or ("<b>A\\T\\E", "MINORS", "MAJORS")[n % 3]
        points = decade + {1: 20, 2: 10, 3: 5}.get(category, 0)
        admitted = random.random() < expit(-3.3 + 0.188 * points + 2.5 * ward.startswith("<"))
        complete = n % 4 > 0
        messages += attendance(n, admitted, "FM"[n % 2], ward, category,
                               f"{2021 - 10 * decade}0101",
                               NORMAL | {"spo2": 98 if complete else None})
        rows.append((points, admitted, complete, n % 2, ward.startswith("<")))
    return messages, *np.array(rows).T


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    messages, *columns = department()
    folder = tmp_path_factory.mktemp("department")
    found = validate(messages, "--html", folder / "page.html", "--save-recalibrated",
                     folder / "local.yaml")
    return found, (folder / "page.html").read_text(), *columns


def test_all_results_and_complete_ones(checked):
    found, _, points, admitted, complete, male, _ = checked
    gaps = found["scores"]["gaps"]
    for figures, rows in ((gaps["all"], points > 0), (gaps["complete"], complete == 1),
                          (gaps["breakdowns"]["sex"][1], male == 1)):
        assert (figures["rows"], figures["events"]) == (rows.sum(), admitted[rows].sum())
        assert figures["auc"]["estimate"] == approx(roc_auc_score(admitted[rows], points[rows]))
    assert [cutoff["tp"] for cutoff in gaps["all"]["thresholds"]["at"]] == [
        admitted[points >= least].sum() for least in (8, 16, 26)]


def test_the_chi_squared_at_each_score(checked):
    found, _, points, admitted, *_ = checked
    test, risks, statistic = found["scores"]["gaps"]["by_score"], expit(-3.3 + 0.188 * points), 0
    for group in test["groups"]:
        ends = [int(end) for end in group["group"].split(" to ")]
        rows = (points >= ends[0]) & (points <= ends[-1])
        assert group["observed"] == admitted[rows].sum()
        statistic += (admitted - risks)[rows].sum() ** 2 / (risks * (1 - risks))[rows].sum()
    assert sum(group["rows"] for group in test["groups"]) == points.size
    assert test["p_value"] == approx(stats.chi2.sf(statistic, len(test["groups"])), rel=1e-6)


def test_case_mix_finds_the_unit_that_admits_more(checked):
    found, _, points, admitted, _, _, odd = checked
    gaps = found["scores"]["gaps"]
    local = sm.Logit(admitted, sm.add_constant(points)).fit(disp=False).predict()[odd == 1]
    unit = gaps["case_mix"]["unit"][0]
    assert (unit["group"], unit["funnel"]) == ("<b>A&E", "high")
    assert unit["ratio_to_hospital"] == approx(admitted[odd == 1].sum() / local.sum())
    assert unit["z"] == approx((admitted[odd == 1] - local).sum() / np.sqrt(local @ (1 - local)))
    assert "unusually high in <b>A&E" in gaps["verdict"]["text"]


def test_no_small_count_is_shown_or_left_over(checked):
    gaps = checked[0]["scores"]["gaps"]
    assert any(group["combined"] for group in gaps["breakdowns"]["unit"])
    for groups in gaps["breakdowns"].values():
        assert all(5 <= group["events"] <= group["rows"] - 5 for group in groups)
        assert sum(group["rows"] for group in groups) == gaps["all"]["rows"]
        hidden = [group for group in groups if group["sensitivity"]["estimate"] is None]
        caught = gaps["all"]["thresholds"]["at"][1]["tp"] - sum(
            round(group["sensitivity"]["estimate"] * group["events"])
            for group in groups if group not in hidden)
        assert not hidden or 5 <= caught <= sum(group["events"] for group in hidden) - 5


def test_neither_cut_offs_nor_curves_split_a_row_of_scores(checked):
    found, page, points, admitted, *_ = checked
    groups = found["scores"]["gaps"]["by_score"]["groups"]
    spans = [[int(end) for end in group["group"].split(" to ")] for group in groups]
    assert len(groups) < len(set(points))
    for band in (np.digitize(points, (8, 16, 26)) == n for n in range(4)):
        for span in spans:
            part = admitted[band & (points >= span[0]) & (points <= span[-1])]
            assert part.size in (0, band.sum()) or 5 <= part.sum() <= part.size - 5
    roc = page[page.index("ROC curve"):page.index("(calibration)")]
    corners = max(path.count("L") + 1 for path in re.findall(r' d="([^"]*)"', roc))
    assert corners == len(groups) + 1


def test_the_page_stands_alone_and_names_no_patient(checked):
    page = checked[1]
    assert page.index('class="verdict') < page.index("ROC curve") < page.index(
        "(calibration)") < page.index("decision curve") < page.index("Funnel plot by unit")
    assert not re.search(r"MRN\d|VISIT\d|SAMPLE|<script|<b>|\bsrc=|href=(?!.#)|url\(|\bnan\b", page)
    assert "&#60;b&#62;A&#38;E" in page


def test_the_gain_from_recalibration_is_measured_out_of_sample(checked):
    found, _, points, admitted, complete, *_ = checked
    fitted, rows = found["recalibration"], complete == 1
    in_sample = expit(fitted["intercept"] + fitted["slope"] * (-3.3 + 0.188 * points[rows]))
    assert fitted["held_out"]["rows"] == rows.sum()
    assert (fitted["before"]["brier"]["estimate"] > fitted["held_out"]["brier"]["estimate"]
            > np.mean((in_sample - admitted[rows]) ** 2) + 1e-5)


def test_a_model_is_not_judged_on_the_stays_that_it_was_fitted_to(tmp_path):
    messages = department(800)[0]
    run(messages[:1500], "--save-recalibrated", tmp_path / "local.yaml")
    config = CONFIG | {"models": {"gaps": str(tmp_path / "local.yaml")}}
    found = validate(messages, "--rows", tmp_path / "rows.csv", config=config)["scores"]["gaps"]
    counted = {int(row["visit"][5:-1]) for row in csv.DictReader(open(tmp_path / "rows.csv"))
               if row["score"] == "gaps" and row["complete"] == "1" and not row["left_out"]}
    assert min(counted) >= 500 and len(counted) > 100
    assert "fitted to stays in this feed" in found["verdict"]["text"]
    assert validate(messages[1500:], config=config)["scores"]["gaps"]["all"]["rows"] == 300


def test_a_short_period_shared_with_the_models_own_stays_is_noticed(tmp_path):
    messages = department(1500)[0]
    run(messages[:1500], "--save-recalibrated", tmp_path / "local.yaml")
    config = CONFIG | {"models": {"gaps": str(tmp_path / "local.yaml")}}
    shared, apart = (validate(messages[start:], "--bootstrap", 0, config=config)["scores"]["gaps"]
                     ["left_out"]["trained_on"]["results"] for start in (1380, 1500))
    assert shared >= 40 and apart == 0


def test_the_verdict_names_every_unit_outside_the_funnel():
    rates, messages = [0.5] * 4 + [0.5 - 0.35 * (-1) ** n for n in range(8)], []
    for n in range(12 * 50):
        messages += attendance(n, n // 12 < 50 * rates[n % 12], ward=f"U{n % 12}x")
    text = validate(messages)["scores"]["gaps"]["verdict"]["text"]
    named = re.findall(r"(high|low) in U(\d+)x", text)
    assert sorted(int(unit) for _, unit in named) == list(range(4, 12))


def test_frequent_attenders_make_no_outlier_and_no_chi_squared():
    messages = []
    for n in range(400):
        person = n % 20 if n < 200 else n
        messages += [text.replace(f"MRN{3 * n}X", f"MRN{person}X") for text in attendance(
            n * 3, person < 14 if n < 200 else n % 5 < 2, ward="OFTEN" if n < 200 else "ONCE")]
    gaps = validate(messages)["scores"]["gaps"]
    assert "p_value" not in gaps["by_score"]
    assert gaps["case_mix"]["unit"][0]["funnel"] == "within limits"


def test_too_few_patients_recalibrate_nothing(tmp_path):
    done = run(department(60)[0], "--save-recalibrated", tmp_path / "local.yaml", status=1)
    assert "too few events to recalibrate" in done.stderr and not list(tmp_path.iterdir())
    assert "cannot be judged yet" in " ".join(done.stdout.split())


def ward(patients=40, sets=6):
    """Each patient's sets are alike, and every other patient goes to intensive care."""
    messages = []
    for n in range(patients):
        who, vitals = pid(f"P{n}"), [NORMAL, ILL, NORMAL | {"consciousness": "V"}][n % 7 % 3]
        messages += [adt("A01", 0, who=who), *(oru(2 * HOUR * (k + 1), vitals, who=who)
                                               for k in range(sets))]
        messages += [moves("ICU", 20 * HOUR, who=who)] * (n % 2)
    return [*messages, MUCH_LATER]


def test_repeated_scores_do_not_pass_for_more_patients():
    once, often = (validate(ward(sets=sets))["scores"]["news2"] for sets in (1, 8))
    assert (often["all"]["rows"], often["all"]["patients"]) == (320, 40)
    assert often["all"]["auc"]["ci"] == approx(once["all"]["auc"]["ci"])
    assert often["verdict"]["rating"] == "unknown"
    urgent, _, any_alert = often["all"]["thresholds"]["at"]
    assert urgent["patients_alerted"]["x"] == sum(n % 7 % 3 == 1 for n in range(40))
    assert any_alert["patients_alerted"]["x"] == sum(n % 7 % 3 > 0 for n in range(40))


@pytest.mark.parametrize("wards, words", [
    ({}, "names no intensive_care_wards"),
    ({"intensive_care_wards": ["ITU"]}, "check their names")])
def test_unseen_intensive_care_is_owned_up_to(wards, words):
    found = validate(ward(), config=ktas.CONFIG | wards)
    assert words in found["scores"]["news2"]["verdict"]["text"]


def test_a_feed_without_results_says_so():
    assert "no results to validate" in run([adt("A01", 0)], status=1).stderr


def test_the_store_gives_what_the_files_give(tmp_path):
    messages = department(60)[0]
    with Daemon(tmp_path, CONFIG) as daemon:
        daemon.feed(messages)
        stored = daemon.acuity("validate", "feed", "--json", "--bootstrap", 0).stdout
    stored, from_files = json.loads(stored), validate(messages)
    assert stored.pop("provenance")["from_store"] and not from_files.pop("provenance")["from_store"]
    assert stored == from_files
    assert stored["scores"]["gaps"]["all"]["rows"] == 60


def test_the_ktas_visits():
    messages = ktas.feed()
    gaps = validate(messages, config=ktas.CONFIG)["scores"]["gaps"]
    points = {result["visit"]: result["value"]
              for result in score(messages, json.dumps(ktas.CONFIG), only="gaps")}
    known = [row for row in ktas.rows() if row["admitted"]]
    assert (gaps["all"]["rows"], gaps["all"]["events"]) == (1209, 412)
    assert round(gaps["all"]["auc"]["estimate"], 3) == 0.768
    assert gaps["all"]["auc"]["estimate"] == approx(roc_auc_score(
        [int(row["admitted"]) for row in known], [points[f"E{row['visit']}"] for row in known]))
    assert {unit["group"]: round(unit["auc"]["estimate"], 3)
            for unit in gaps["breakdowns"]["unit"]} == {"local_ed": 0.728, "regional_ed": 0.774}


def test_the_daemon_serves_a_recalibrated_model_that_fits_the_other_half(tmp_path):
    seen, unseen = ktas.rows()[::2], [row for row in ktas.rows()[1::2] if row["admitted"]]
    run([message for row in seen for message in ktas.visit_messages(row)], "--save-recalibrated",
        tmp_path / "local.yaml", config=ktas.CONFIG)
    with Daemon(tmp_path, ktas.CONFIG | {"models": {"gaps": "local.yaml"}}) as daemon:
        with daemon.connect() as link:
            for row in unseen:
                for message in list(ktas.visit_messages(row))[:2]:
                    assert "MSA|AA" in link.ask(message)
        results = json_lines(daemon.acuity("export", "results").stdout)
    served = {result["visit"]: result["probability_range"][0]
              for result in results if result["score"] == "gaps"}
    risks = np.array([served[f"E{row['visit']}"] for row in unseen])
    admitted = np.array([int(row["admitted"]) for row in unseen])
    assert 0.8 <= sm.Logit(admitted, sm.add_constant(logit(risks))).fit(disp=False).params[1] <= 1.2

    points = {int(result["visit"][1:]): result["value"]
              for result in score(ktas.feed(), json.dumps(ktas.CONFIG), only="gaps")}
    fit_x, fit_y = np.array([(points[int(row["visit"])], int(row["admitted"]))
                             for row in seen if row["admitted"]]).T
    smoothed = np.where(fit_y, 1 - 1 / (fit_y.sum() + 2), 1 / ((1 - fit_y).sum() + 2))
    line = sm.GLM(smoothed, sm.add_constant(fit_x), sm.families.Binomial()).fit().params
    assert risks == approx(
        [expit(line @ [1, points[int(row["visit"])]]) for row in unseen], abs=1e-6)
