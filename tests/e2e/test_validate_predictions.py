"""`acuity validate predictions`, against published figures and other programs."""

import gzip
import hashlib
import json
import re

import numpy as np
import pytest
import statsmodels.api as sm
from programs import acuity, public
from pytest import approx
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score


def sample(rows, seed=1, shift=0.0, slope=1.0, spread=1.5, middle=-1.0):
    """Predictions, and outcomes whose true log-odds are shift + slope * theirs."""
    random = np.random.default_rng(seed)
    log_odds = random.normal(middle, spread, rows)
    return expit(log_odds), (random.random(rows) < expit(shift + slope * log_odds)).astype(int)


def table(*columns):
    header = ["probability", "outcome", "patient"][:len(columns)]
    lines = [header, *zip(*(np.asarray(column).tolist() for column in columns))]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def validate(text, *options):
    stdin = text if isinstance(text, bytes) else text.encode()
    done = acuity("validate", "predictions", "--json", *options, "-", stdin=stdin)
    return json.loads(done.stdout)


def quickly(*columns):
    return validate(table(*columns), "--bootstrap", 0)


def leaves(value, path=()):
    if isinstance(value, (dict, list)):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


def test_the_reference_figures():
    expected = json.loads(public("validation/metrics/expected.json").read_text())
    found = dict(leaves(validate(public("validation/metrics/predictions.csv").read_text())))
    for block in ("exact_intervals", "kappa", "weighted_chart_review"):  # these are of charts
        del expected[block]
    figures = {path: value for path, value in leaves(expected) if not isinstance(value, str)}
    assert len(figures) > 150
    for path, value in figures.items():
        is_p = str(path[-1]).startswith("p_value")
        assert found[path] == approx(value, rel=1e-6 * is_p, abs=1e-6 * (not is_p)), path


# The largest is past the size at which near values are pooled.
@pytest.mark.parametrize("rows, digits, shift, slope", [
    (60, 17, 0, 1), (3000, 3, -3, 0.3), (3000, 17, 4, 2.5), (90_000, 17, -0.4, 0.8)])
def test_agrees_with_statsmodels_and_scikit_learn(rows, digits, shift, slope):
    p, y = sample(rows, rows, shift, slope)
    p = np.round(p, digits).clip(1e-6, 1 - 1e-6)
    found = quickly(p, y)
    design, family = sm.add_constant(logit(p)), sm.families.Binomial()
    line = sm.GLM(y, design, family).fit(tol=1e-12)
    level = sm.GLM(y, np.ones(rows), family, offset=logit(p)).fit(tol=1e-12)
    smoothed = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / (rows - y.sum() + 2))
    platt = sm.GLM(smoothed, design, family).fit(tol=1e-12).params

    assert found["auc"]["estimate"] == approx(roc_auc_score(y, p), abs=1e-12)
    assert found["brier"]["estimate"] == approx(brier_score_loss(y, p), abs=1e-12)
    for name, fit, term in ("intercept", line, 0), ("slope", line, 1), ("in_the_large", level, 0):
        assert found["calibration"][name]["estimate"] == approx(fit.params[term], abs=1e-7)
        assert found["calibration"][name]["ci"] == approx(fit.conf_int()[term], abs=1e-6)
    assert found["platt"]["x_is_logit"] == approx({"B": -platt[0], "A": -platt[1]}, abs=1e-7)
    test = found["hosmer_lemeshow"]
    assert test["p_value_external"] == approx(
        stats.chi2.sf(test["statistic"], test["df_external"]), rel=1e-8)
    for cutoff in found["thresholds"]["at"]:
        alerts = p >= cutoff["threshold"]
        exact = stats.binomtest(int(y[alerts].sum()), int(alerts.sum())).proportion_ci()
        assert cutoff["ppv"]["ci"] == approx([exact.low, exact.high], abs=1e-8)
        assert cutoff["alerts_per_100_patients"] == approx(100 * alerts.mean())


def test_the_smooth_curve_follows_a_bend():
    random = np.random.default_rng(2)
    p = random.uniform(0.05, 0.95, 40_000)
    curve = quickly(p, (random.random(p.size) < p ** 2).astype(int))["calibration"]["curve"]
    assert len(curve) == 50
    assert [point["observed"] for point in curve] == approx(
        [point["predicted"] ** 2 for point in curve], abs=0.015)


def test_the_bootstrap_is_seeded_and_agrees_with_scipy():
    p, y = sample(300)
    p = p.round(2)
    first, again, other = (validate(table(p, y), "--seed", seed)["auc"]["bootstrap"]
                           for seed in (1, 1, 2))
    assert first == again and first["ci"] != other["ci"] and first["replicates"] == 10_000

    def auc(events, others, axis):
        wins = stats.mannwhitneyu(events, others, axis=axis).statistic
        return wins / events.shape[axis] / others.shape[axis]
    reference = stats.bootstrap((p[y == 1], p[y == 0]), auc, n_resamples=4000, method="percentile",
                                vectorized=True, random_state=1).confidence_interval
    assert first["ci"] == approx([reference.low, reference.high], abs=0.004)


def test_repeating_each_patient_adds_no_precision():
    p, y = sample(400)
    once = validate(table(p, y))
    repeated = validate(table(*(np.tile(column, 6) for column in (p, y, np.arange(400)))))
    assert (repeated["rows"], repeated["patients"]) == (2400, 400)
    assert repeated["auc"]["ci"] == approx(once["auc"]["ci"], abs=1e-9)
    assert repeated["auc"]["bootstrap"]["ci"] == approx(once["auc"]["bootstrap"]["ci"], abs=0.004)
    for few, many in zip(once["thresholds"]["at"], repeated["thresholds"]["at"]):
        assert many["sensitivity"]["ci"] == approx(few["sensitivity"]["ci"], abs=0.002)
        assert many["patients_alerted"] == few["patients_alerted"]


def test_clustered_errors_agree_with_statsmodels_and_the_jackknife():
    random = np.random.default_rng(3)
    patient = random.integers(0, 150, 900)
    frailty = random.normal(0, 1.2, 150)[patient]
    p = expit(frailty + random.normal(-1, 0.5, 900))
    y = (random.random(900) < expit(frailty + random.normal(-1, 1, 150)[patient])).astype(int)
    found = quickly(p, y, patient)
    fit = sm.GLM(y, sm.add_constant(logit(p)), sm.families.Binomial()).fit(
        cov_type="cluster", cov_kwds={"groups": patient, "use_correction": False}, tol=1e-12)
    patients = np.unique(patient)
    assert found["calibration"]["slope"]["se"] == approx(
        fit.bse[1] * np.sqrt(patients.size / (patients.size - 1)), rel=1e-6)
    without = [roc_auc_score(y[patient != one], p[patient != one]) for one in patients]
    assert found["auc"]["se"] == approx(np.std(without) * np.sqrt(patients.size - 1), rel=0.03)


def bent():
    """Right overall and in slope, but with one tenth of the range far out."""
    p, y = sample(40_000)
    y[(p > np.quantile(p, 0.4)) & (p < np.quantile(p, 0.5)) & (np.arange(p.size) % 2 == 0)] = 0
    return p, y


@pytest.mark.parametrize("data, rating, words", [
    (sample(8000), "good", "gives accurate risks"),
    (sample(8000, shift=1), "poor", "understates the risk"),
    (sample(8000, shift=-1), "poor", "overstates the risk"),
    (sample(8000, slope=0.6, middle=0), "poor", "too extreme"),
    (sample(8000, slope=-1, middle=0), "poor", "wrong way round"),
    (sample(8000, spread=0.2), "poor", "little better than chance"),
    (sample(8000, spread=0.6), "caution", "only weakly"),
    (sample(400), "caution", "not shown to give accurate risks"),
    (bent(), "caution", "part of the range"),
    (sample(150, spread=4), "unknown", "too few events"),
    (sample(200, shift=3, middle=-3), "poor", "understates the risk"),
    ((np.linspace(0.1, 0.9, 40), np.arange(40) // 20), "unknown", "too few"),
    ((np.full(1000, 0.3), np.arange(1000) % 10 // 7), "poor", "chance"),
])
def test_the_verdict(data, rating, words):
    verdict = quickly(*data)["verdict"]
    assert verdict["rating"] == rating and words in verdict["headline"], verdict


@pytest.mark.parametrize("p", [np.full(40, 0.3), np.linspace(0, 1, 40), np.arange(40) % 2,
                               np.arange(40) // 20, np.zeros(40)])
def test_degenerate_predictions_never_show_a_nan(p, tmp_path):
    shown = acuity("validate", "predictions", "--html", tmp_path / "page.html", "-",
                   stdin=table(p, np.arange(40) // 20).encode()).stdout
    assert "[Good]" not in shown
    page = (tmp_path / "page.html").read_text()
    assert not re.search(r"(?<![a-z])(nan|inf)(?![a-z])", shown + page)


CLEAN = table(sample(80)[0].round(3), sample(80)[1])
BODY = CLEAN.partition("\n")[2]


@pytest.mark.parametrize("saved", [
    CLEAN.replace(",", ";").replace(".", ","),
    CLEAN.replace(",", "\t").replace("\n", "\r"),
    "\ufeff" + CLEAN.upper().replace("\n", "\r\n"),
    'Export of "spring, 2026\n\nsep=,\n' + CLEAN.replace("\n", "\n,\n\n"),
    re.sub(r"0\.(\d+)", r'"0,\1"', CLEAN),
    re.sub(r"0\.\d+", lambda number: f"{float(number[0]):.1%}", CLEAN),
    CLEAN.replace(",1\n", ", TRUE\n").replace(",0\n", " ,no\n"),
    "note,Probability,Outcome,\n" + "".join(f'"a\n""b""",{line},\n' for line in BODY.split()),
    gzip.compress(CLEAN.encode()),
], ids=range(9))
def test_files_as_people_save_them(saved):
    assert validate(saved, "--bootstrap", 0) == validate(CLEAN, "--bootstrap", 0)


@pytest.mark.parametrize("text, cause", [
    ("probability,result\n0.1,0\n", 'the header in row 1 lacks the column "outcome"'),
    ("probability,outcome\n0.1,0\n\n1.7,1\n", 'row 4: probability "1.7" is not between 0 and 1'),
    ("probability,outcome\nNaN,0\n", "1 more had no probability, outcome or patient"),
    ("probability,outcome\ninf,0\n", 'row 2: probability "inf" is not a number'),
    ("probability,outcome\n0.1,2\n", 'row 2: outcome "2" is not 0 or 1'),
    ("probability,outcome\n0,1,1\n", "row 2: there are 3 cells, but the header has 2"),
    ("probability,outcome,stay_id\n0.1,1,7\n0.2,0,7\n", 'row 3: "stay_id" repeats'),
    ("probability,outcome\n" + "0.1,0\n" * 50, "single outcome class"),
    ("probability,outcome\n" + "0.1,0\n" * 50 + "0.5,1\n" * 4, "too few events"),
    ("probability,outcome\n", "with 0 rows"),
    ("", "has no header row"),
], ids=range(11))
def test_bad_input_names_its_cause(text, cause):
    done = acuity("validate", "predictions", "-", stdin=text.encode(), status=1)
    assert cause in done.stderr and done.stdout == ""


def test_thresholds_can_be_chosen():
    found = validate(CLEAN, "--thresholds", "0.05,0.3")["thresholds"]["at"]
    assert [cutoff["threshold"] for cutoff in found] == [0.05, 0.3]
    assert "between 0 and 1" in acuity("validate", "predictions", "--thresholds", "10", "-",
                                       status=2).stderr


REPEATED = table(*(np.tile(column, 6) for column in (*sample(60), np.arange(60))))


@pytest.mark.parametrize("name, options", [
    ("person_id", []), ("PatientID", []), ("Subject No.", []), ("MRN", []), ("NHS number", []),
    ("who", ["--patient", "Who"]), ("pat_id", ["--by", "pat_id"])])
def test_the_patient_column_is_found_by_any_usual_name(name, options):
    found = validate(REPEATED.replace("patient", name), "--bootstrap", 0, *options)
    assert (found["patients"], found["verdict"]["rating"]) == (60, "unknown")


@pytest.mark.parametrize("name", ["id", "hadm_id", "StudyID", "encounter"])
def test_a_column_that_might_be_the_patient_is_asked_about(name):
    text = REPEATED.replace("patient", name)
    assert "give --patient" in acuity("validate", "predictions", "-", stdin=text.encode(),
                                      status=1).stderr
    assert validate(text, "--bootstrap", 0, "--patient", "none")["patients"] == 360


def test_no_hosmer_lemeshow_test_is_made_of_repeated_patients():
    assert "hosmer_lemeshow" not in validate(REPEATED, "--bootstrap", 0)
    assert "Hosmer" not in acuity("validate", "predictions", "-", stdin=REPEATED.encode()).stdout


def test_rows_with_a_gap_are_left_out_and_counted():
    clean, found = validate(REPEATED), validate(REPEATED + "NA,1,7\n0.5,,7\n0.5,1,NA\n")
    assert (clean.pop("rows_left_out"), found.pop("rows_left_out")) == (0, 3)
    assert found == clean
    assert "may bias" in validate(REPEATED + "NA,1,7\n" * 50)["verdict"]["text"]


def frame(**columns):
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values())])


@pytest.mark.parametrize("patients", [300, 100])
def test_the_paired_comparison_agrees_with_the_jackknife(patients):
    p, y = sample(300)
    rival = expit(logit(p) + np.random.default_rng(5).normal(0, 1.5, 300))
    patient = np.arange(300) % patients
    found = validate(frame(probability=p, outcome=y, patient=patient, old=rival),
                     "--compare", "old", "--bootstrap", 0)["comparison"]
    for key, measure in ("auc", roc_auc_score), ("brier", brier_score_loss):
        def gap(rows):
            return measure(y[rows], p[rows]) - measure(y[rows], rival[rows])
        without = [gap(patient != one) for one in range(patients)]
        assert found["difference"][key]["estimate"] == approx(gap(patient >= 0))
        assert found["difference"][key]["se"] == approx(np.std(without) * np.sqrt(patients - 1),
                                                        rel=0.03)
    assert "probability ranks better than old" in found["text"]


def test_groups_and_the_change_since_an_earlier_file(tmp_path):
    p, y = sample(6000)
    (tmp_path / "earlier.csv").write_text(table(p, y))
    group = np.array(["a", "b", "c", "d", "e", "", "f"])[np.arange(6000) % 7]
    p = np.where(np.isin(group, list("abcde")), np.roll(p, 1), p)
    p[group == "a"] = 1 - sample(6000)[0][group == "a"]
    found = validate(frame(probability=p, outcome=y, site=group), "--by", "site", "--earlier",
                     tmp_path / "earlier.csv", "--bootstrap", 0)
    assert {row["group"]: row["auc"]["estimate"] for row in found["breakdowns"]["site"]} == approx(
        {name or "not recorded": roc_auc_score(y[group == name], p[group == name])
         for name in set(group)})
    assert found["change"]["auc"]["difference"]["estimate"] == approx(
        roc_auc_score(y, p) - roc_auc_score(y, sample(6000)[0]))
    assert "worse for a (" in found["verdict"]["text"] and "has fallen" in found["verdict"]["text"]
    assert found["provenance"]["inputs"] == [{"file": "-"}, {
        "file": str(tmp_path / "earlier.csv"), "bytes": (tmp_path / "earlier.csv").stat().st_size,
        "sha256": hashlib.sha256((tmp_path / "earlier.csv").read_bytes()).hexdigest()}]
