"""`acuity validate feed`: the figures, the verdict and the recalibrated model."""

import csv
import json
import re

import ktas
import numpy as np
import pytest
import statsmodels.api as sm
from daemon import Daemon
from messages import NORMAL, adt, oru, pid, score
from programs import json_lines
from pytest import approx
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from validation import CONFIG, HOUR, ILL, MUCH_LATER, attendance, department, moves, run, validate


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
