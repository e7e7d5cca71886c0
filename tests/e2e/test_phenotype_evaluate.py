"""PheValuator, against arithmetic and against a simulator's truth."""

import math
import random
import re
from statistics import mean

import pytest
from omop import INPATIENT, MI, STUDIES, Export, day
from phenotype_accuracy import MEASURES, Errors, World, simulated_trial
from phenotype_peer import evaluate as evaluate_by_scikit_learn
from programs import ACUITY, acuity

STUDY = {"algorithms": {"any": {"codes": "mi"}, "stay": {"codes": "mi", "visit": "inpatient"}},
         "xspec": {"codes": "mi", "visit": "inpatient"}, "xsens": {"codes": "mi"},
         "model": {"tables": ["condition_occurrence", "drug_exposure"]}}


def population(folder, cases=(180, 20), maybe=(40, 60), others=(50, 650)):
    """Each pair counts those with and without a drug, which is all that the model can go by."""
    export = Export(folder)
    for counts, kind in ((cases, INPATIENT), (maybe, 9202), (others, None)):
        for treated in [True] * counts[0] + [False] * counts[1]:
            person = export.person()
            if kind:
                export.diagnose(person, "I21.4", 0, kind)
            if treated:
                export.add("drug_exposure", person, day(0), "aspirin")
    return export


def corrected(cases, people, prevalence):
    odds = cases / (people - cases) * (prevalence / (1 - prevalence)) / (200 / 700)
    return odds / (1 + odds)


@pytest.mark.parametrize("stated, prevalence", [({}, 0.3), ({"prevalence": 0.1}, 0.1)])
def test_the_expected_matrix_follows_from_the_corrected_model(tmp_path, stated, prevalence):
    found = population(tmp_path).json(
        "evaluate", STUDY | stated | {"model": STUDY["model"] | {"penalty": 4}}, "--cut-point", 0.3)
    # With one feature, the penalty moves that many cases from the one group to the other.
    treated, untreated = corrected(180 - 4, 230, prevalence), corrected(20 + 4, 670, prevalence)
    tp, fn = 220 * treated + 80 * untreated, 50 * treated + 650 * untreated
    result = found["algorithms"]["any"]
    assert [predictor["name"] for predictor in found["model"]["predictors"]] == ["drug aspirin"]
    assert result["flagged"] == 300
    assert [result[cell] for cell in ("tp", "fp", "fn", "tn")] == pytest.approx(
        [tp, 300 - tp, fn, 700 - fn], abs=1e-3)
    assert [result[m]["estimate"] for m in ("sensitivity", "specificity", "ppv", "npv", "f1")] == \
        pytest.approx([tp / (tp + fn), (700 - fn) / (1000 - fn - tp), tp / 300, 1 - fn / 700,
                       2 * tp / (tp + 300 + fn)], abs=1e-5)
    cut = result["cut_points"][0]
    assert [cut[key] for key in ("cut_point", "tp", "fp", "fn", "tn")] == [0.3, 220, 80, 50, 650]

    def chance_of_at_least(x, n, p):
        return sum(math.comb(n, k) * p ** k * (1 - p) ** (n - k) for k in range(x, n + 1))

    low, high = result["ppv"]["ci"]
    assert chance_of_at_least(int(tp), 300, low) == pytest.approx(0.025, abs=1e-6)
    assert chance_of_at_least(int(tp) + 1, 300, high) == pytest.approx(0.975, abs=1e-6)


def test_the_correction_is_rogan_and_gladens(tmp_path):
    """The drug finds 95% of cases and 5% of others, so 41% means that 40% are cases."""
    export = population(tmp_path, (380, 20), (164, 236), (100, 1900))
    found = export.json("evaluate", STUDY)
    any_code, stay = (found["algorithms"][name]["corrected"] for name in ("any", "stay"))
    assert any_code["ppv"]["estimate"] == pytest.approx((400 + 0.4 * 400) / 800, abs=0.01)
    assert stay["ppv"]["estimate"] == 1 and found["algorithms"]["stay"]["ppv"]["estimate"] < 0.9
    assert any_code["fn"] == pytest.approx(found["algorithms"]["any"]["fn"])
    # The model expects few cases with no code, but there may be as many as the 560 with one.
    missed = any_code["fn"] + (1 - 0.1 ** 0.5) * (560 - any_code["fn"])
    assert stay["sensitivity"]["ci"][0] < 400 / (560 + missed) + 0.02
    assert not found["ranking"]["lead_is_clear"]
    for measure in MEASURES:
        low, high = any_code[measure]["ci"]
        assert 0 <= low < any_code[measure]["estimate"] < high <= 1


def test_a_range_allows_that_every_case_has_a_code(tmp_path):
    """Nobody outside xSens is a case, but the model expects many among the 200 with the drug."""
    found = population(tmp_path, (380, 20), (0, 100), (200, 1800)).json("evaluate", STUDY)
    assert found["algorithms"]["any"]["fn"] > 100
    for name in STUDY["algorithms"]:
        for measure in "sensitivity", "npv":
            assert found["algorithms"][name]["corrected"][measure]["ci"][1] > 0.99


def test_an_algorithm_that_misses_sure_cases_is_clearly_behind(tmp_path):
    export = population(tmp_path, (380, 20), (164, 236), (100, 1900))
    for person in range(1, 101):
        export.diagnose(person, "I21.4", 9)
    found = export.json("evaluate", STUDY | {"algorithms": {
        "nobody": {"codes": "mi", "min_count": 3}, "twice": {"codes": "mi", "min_count": 2},
        "stay": STUDY["algorithms"]["stay"]}})
    assert found["ranking"] == {"best": "stay", "lead_is_clear": True, "basis": "corrected",
                                "order": ["stay", "twice", "nobody"], "rivals": []}


def test_what_comes_with_a_hidden_visit_is_no_sign_of_the_condition(tmp_path):
    """The code is given by the toss of a coin, and every inpatient has the drug."""
    export, rng = Export(tmp_path), random.Random(1)
    for number in range(3000):
        person, kind = export.person(), INPATIENT if number % 8 == 0 else 9202
        export.diagnose(person, "I21.4" if rng.random() < 0.5 else "Z00", 0, kind)
        if kind == INPATIENT:
            export.add("drug_exposure", person, day(0), "heparin")
    study = STUDY | {"model": {"tables": ["drug_exposure"]}}
    found = export.json("evaluate", study)
    assert found["model"]["auc"]["estimate"] > 0.9 and found["model_is_weak"]
    assert found["model"]["auc_same_visits"]["estimate"] == pytest.approx(0.5, abs=0.07)
    assert "ranking" not in found and "corrected" not in found["algorithms"]["any"]
    assert "same kinds of visit" in export.run("evaluate", study).stdout


def test_attrition_gives_no_small_count_away(tmp_path):
    export, page = population(tmp_path, (181, 20), (1, 0)), tmp_path / "page.html"
    export.run("evaluate", STUDY, "--html", page)
    counts = [int(cell) for cell in re.findall(r"<td[^>]*>(\d+)</td>", page.read_text())]
    assert 200 in counts and all(count % 5 == 0 for count in counts)


def test_the_evaluation_cohort_is_apart_from_the_training_cohorts(tmp_path):
    export = population(tmp_path)
    whole = export.json("evaluate", STUDY)
    coded = export.json("evaluate", STUDY | {"evaluation": {"codes": "mi"}})
    assert (whole["evaluated"], coded["evaluated"]) == (1000, 300)
    assert coded["model"]["predictors"] == whole["model"]["predictors"]
    assert coded["algorithms"]["any"]["tp"] == pytest.approx(whole["algorithms"]["any"]["tp"])
    assert coded["algorithms"]["any"]["npv"]["estimate"] is None
    some = export.json("evaluate", STUDY | {"model": STUDY["model"] | {
        "most_evaluated": 400, "most_cases": 100, "most_non_cases": 300}})
    result = some["algorithms"]["any"]
    assert sum(result[cell] for cell in ("tp", "fp", "fn", "tn")) == pytest.approx(400)
    assert 90 < result["tp"] + result["fp"] < 150
    assert (some["model"]["cases"], some["model"]["non_cases"]) == (100, 300)


def test_noise_is_kept_out_and_cannot_flatter_those_held_out(tmp_path):
    export, rng = population(tmp_path, (0, 200), (0, 0), (0, 300)), random.Random(1)
    for person in range(1, 501):
        for drug in rng.sample(range(300), 20):
            export.add("drug_exposure", person, day(0), f"d{drug}")

    def run(**model):
        return export.json("evaluate", STUDY | {"model": STUDY["model"] | model})

    chosen, overfitted, held_out = run(), run(penalty=0.3), run(penalty=0.3, hold_out=True)
    assert len(chosen["model"]["predictors"]) < 30 and chosen["model_is_weak"]
    assert overfitted["algorithms"]["any"]["ppv"]["estimate"] > 0.7
    assert held_out["algorithms"]["any"]["ppv"]["estimate"] == pytest.approx(0.4, abs=0.08)
    assert "cannot stand in for reviewers" in export.run("evaluate", STUDY).stdout


def test_a_predictor_that_restates_the_definition_is_named_and_can_be_excluded(tmp_path):
    export = population(tmp_path)
    for person in range(1, 201):
        export.add("drug_exposure", person, day(0), "mi_pathway")
    assert export.json("evaluate", STUDY)["suspect_predictor"] == "drug mi_pathway"
    found = export.json("evaluate", STUDY | {"exclude": ["pathway"], "code_sets": MI | {
        "pathway": {"table": "drug_exposure", "codes": "mi_pathway"}}})
    assert "suspect_predictor" not in found
    assert [predictor["name"] for predictor in found["model"]["predictors"]] == ["drug aspirin"]


def test_too_little_to_train_on_is_refused(tmp_path):
    population(tmp_path / "a", cases=(90, 10)).run("evaluate", STUDY)
    error = population(tmp_path / "b", cases=(90, 9)).error("evaluate", STUDY)
    assert "xspec finds 99 people" in error and "at least 100" in error
    assert "99 people are outside xsens" in population(tmp_path / "c", others=(9, 90)).error(
        "evaluate", STUDY)
    export = population(tmp_path / "d")
    assert "needs the rules xspec and xsens" in export.error(
        "evaluate", {"algorithms": STUDY["algorithms"]})
    assert "evaluation cohort holds nobody" in export.error(
        "evaluate", STUDY | {"evaluation": {"codes": "mi", "min_count": 9}})
    (export.omop / "drug_exposure.csv").unlink()
    assert "table drug_exposure is missing" in export.error("evaluate", STUDY)


def test_every_form_of_the_report_says_where_it_is_biased(tmp_path):
    export = population(tmp_path, cases=(195, 5))  # an AUC well clear of the 0.9 that it needs
    text = export.run("evaluate", STUDY, "--html", tmp_path / "page.html").stdout
    page = (tmp_path / "page.html").read_text()
    for report in (text, page, " ".join(export.json("evaluate", STUDY)["known_biases"])):
        assert "PPV is understated" in report and "sampling error alone" in " ".join(report.split())
    assert page.count("<figure") == 4 and "drug aspirin" in page


def test_a_simulated_hospital(tmp_path):
    """A quick form of tests/bench/phenotype_accuracy.py."""
    trial = simulated_trial(ACUITY, tmp_path, 30_000, 41, World())
    assert trial.cohorts_are_exact()
    found, alone, combined = trial.run("evaluate"), Errors(), Errors()
    for name, estimates in found["algorithms"].items():
        alone.add(trial, name, estimates)
    corrected = Errors()
    corrected.add_report(trial, found, "corrected")
    assert all(all(corrected.covered[measure]) for measure in MEASURES)
    assert mean(corrected.sizes("ppv")) < 6 and mean(corrected.widths["ppv"]) < 35
    assert found["ranking"]["order"][:2] == sorted(
        trial.truth, key=lambda name: -trial.truth[name]["f1"])[:2]
    assert found["model"]["features"] == 119 - 3  # xSpec asks for a visit type
    assert "troponin above range" in str(found["model"]["predictors"][:2])
    # The published method is biased, so its figures are held to another program's, not the truth.
    for name, expected in evaluate_by_scikit_learn(trial.omop, penalty=3)["algorithms"].items():
        for measure, margin in zip(MEASURES, (0.015, 0.005, 0.0005, 0.001)):
            assert found["algorithms"][name][measure]["estimate"] == pytest.approx(
                expected[measure]["estimate"], abs=margin)
    assert mean(alone.sizes("sensitivity")) < 6.8
    for name, estimates in trial.review(0)["algorithms"].items():
        combined.add(trial, name, estimates["combined"])
    assert mean(combined.sizes("ppv")) < 4 and max(combined.sizes("sensitivity")) < 8

    rng = random.Random(1)
    for path in trial.omop.iterdir():
        header, *rows = path.read_text().splitlines(keepends=True)
        path.write_text(header + "".join(rng.sample(rows, len(rows))))
    assert trial.run("evaluate") == found


@pytest.mark.parametrize("world", [World(mi_log_odds=-2.5), World(miscoding=5, mi_log_odds=-2.5)])
def test_charts_give_the_true_ppv_and_honest_intervals(tmp_path, world):
    trial, errors = simulated_trial(ACUITY, tmp_path, 6000, 42, world), Errors()
    without_model = trial.study.read_text().split("# Almost")[0]
    trial.study = tmp_path / "study.yaml"
    trial.study.write_text(without_model)
    for seed in range(10):
        for name, estimates in trial.review(seed)["algorithms"].items():
            errors.add(trial, name, estimates)
    assert mean(errors.sizes("ppv")) < 4 and mean(errors.covered["ppv"]) >= 0.9


def test_wrong_usage():
    study = STUDIES / "diabetes.yaml"
    assert "--omop" in acuity("phenotype", "evaluate", study, status=2).stderr
    acuity("phenotype", "evaluate", study, "--omop", ".", "--cut-point", 50, status=2)
    acuity("phenotype", "sample", study, "--omop", ".", "--reviewers", 0, status=2)
    acuity("phenotype", "review", study, "sheet.csv", status=2)
